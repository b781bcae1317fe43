"""A predictions file as a list that opens fast, and explains a prediction only when asked to."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pyoxigraph import RdfFormat, parse

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.prediction_reading import Explainer, read_explanations
from sparqlmine.formats.turtle import Records
from sparqlmine.predictions.wording import Explanation
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.files.data_file import DataFile, is_our_output, open_bytes
from sparqlmine.terms.names import DEFAULT_BASE, is_iri

_BLOCK = re.compile(
    r"<urn:sparqlmine:prediction:\w+> a rdf:Statement, sm:Prediction ;\n[^\n]+\n"
    r"    rdf:subject (\S+) ; rdf:predicate (\S+) ; rdf:object (\S+) ;\n"
    r"    sm:confidence ([01]\.[0-9]+) ;\n    sm:rank ([0-9]+) ;\n"
)
_FIRST_RULE = re.compile(r"> sm:order 1 ; sm:rule <([^>]+)>")


class Entry(NamedTuple):
    fact: Atom
    confidence: float
    rank: int
    rule: str
    """The strongest reason's."""


@dataclass(frozen=True)
class Listing:
    """Best first."""

    entries: list[Entry]
    explanation: Callable[[int], Explanation]
    sentence: Callable[[int], str]

    @cached_property
    def by_pair(self) -> bool:
        """Whether the predictions answer what joins two entities, as for a link."""
        return bool(self.entries) and self.explanation(0).command in ("semantify", "triads")

    @cached_property
    def digest(self) -> str:
        """The same for the Turtle and the CSV of one run."""
        facts = sorted(" ".join(entry.fact) for entry in self.entries)
        return hashlib.sha256("\n".join(facts).encode()).hexdigest()[:20]


def read_listing(path: Path) -> Listing:
    if is_our_output(path) and (listing := _by_blocks(path)):
        return listing
    found = read_explanations(path)
    entries = [Entry(e.triple, e.confidence, e.rank, e.rule) for e in found]
    return Listing(entries, found.__getitem__, lambda place: found[place].sentence)


def _by_blocks(path: Path) -> Listing | None:
    """Reads the first lines of each block alone. None unless they are laid out as we write them."""
    with open_bytes(path) as stream:
        header, *blocks = stream.read().decode().split("\n\n")
    own = [(block, start) for block in blocks if (start := _BLOCK.match(block))]
    rest = "\n".join(block for block in blocks if not _BLOCK.match(block))
    if "sm:Prediction" in header + rest or any(b.count("sm:Prediction") > 1 for b, _ in own):
        return None
    file = DataFile.at(path)
    prefixes = file.prefixes(DEFAULT_BASE)

    def records(text: str) -> Records:
        return Records(path, parse(f"{header}\n{text}", RdfFormat.TURTLE))

    def iri(term: str) -> str:
        prefix, _, local = term.partition(":")
        return term[1:-1] if term[0] == "<" else prefixes[prefix] + local

    try:
        explainer = Explainer(records(rest))
        (wording,) = explainer.wordings.values()
        texts = {name: wording.rule(measured.rule) for name, measured in explainer.rules.items()}
        rows = [
            (
                Entry(
                    Atom(*map(iri, start.groups()[:3])),
                    float(start[4]),
                    int(start[5]),
                    texts[_FIRST_RULE.findall(block)[0]],
                ),
                block,
            )
            for block, start in own
        ]
    except (SparqlmineError, SyntaxError, LookupError, ValueError):
        return None
    if not all(map(is_iri, {term for entry, _ in rows for term in entry.fact})):
        return None
    rows.sort(key=lambda row: (-row[0].confidence, row[0].fact))

    def explanation(place: int) -> Explanation:
        try:
            return next(explainer.explanations(records(rows[place][1])))
        except (SyntaxError, LookupError, ValueError) as error:
            raise SparqlmineError(f"{path} is damaged ({error}). Write it again.") from None

    return Listing(
        [entry for entry, _ in rows], explanation, lambda place: wording.fact(rows[place][0].fact)
    )
