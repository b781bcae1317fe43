"""Writes Turtle for people to read, and reads our own files back as records."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from pyoxigraph import Literal, Quad

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.files.data_file import SIGNATURE, DataFile
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.names import DEFAULT_BASE, PREFIXES, RDF, SM, Names

FORMAT_VERSION = 1
"""Of files of rules."""
VERDICTS_VERSION = 3
"""In version 1, every verdict was on a prediction, and the latest held whoever gave it. In
version 2, a verdict did not record its edit."""
PREDICTIONS_VERSION = 3
"""In version 1, every prediction had a reason, and every reason was a rule. In version 2, a
prediction or a finding did not carry its edit."""
STORED_NAMES = Names()
"""Spells the rules and facts that are kept as text, so that they need no declarations."""
TRUE = ("true", "1")
NEXT_PROPERTY, NEXT_VALUE = " ;\n    ", ",\n        "
STATEMENT_CLASSES = (SM + "Prediction", SM + "Finding")

_BLANK_NODES = "urn:sparqlmine:blank:"
"""A blank node of the source is written as an IRI, since a parser would give it a new label."""
_HOLDING_TERMS = {RDF + "object", SM + "knownValue"}
"""The properties whose values are the graph's own terms, so that a literal keeps its quotes."""
_OWN_PREFIXES = {name: PREFIXES[name] for name in ("rdf", "rdfs", "prov", "sm")}
# Narrower than the grammar allows: rdflib and Oxigraph disagree on escapes in local names.
_PREFIX = re.compile(r"([A-Za-z][A-Za-z0-9_-]*)?")
_LOCAL = re.compile(r"[A-Za-z0-9_À-ÖØ-öø-ɏ]([A-Za-z0-9_À-ÖØ-öø-ɏ.-]*[A-Za-z0-9_À-ÖØ-öø-ɏ-])?")


def minted(kind: str, *parts: str) -> str:
    """The name of one of our resources, made from what it is."""
    return f"urn:sparqlmine:{kind}:{hashlib.sha256(chr(10).join(parts).encode()).hexdigest()[:20]}"


def full_term(term: str) -> str:
    """An IRI or a literal, as N-Triples writes it. An empty term stays empty."""
    if term.startswith(BLANK):
        return f"<{_BLANK_NODES}{quote(term.removeprefix(BLANK), safe='')}>"
    return term if is_literal(term) or not term else f"<{term}>"


def source_term(term: str) -> str:
    """The source's own term for one that was read from a file of ours."""
    is_blank = term.startswith(_BLANK_NODES)
    return BLANK + unquote(term.removeprefix(_BLANK_NODES)) if is_blank else term


def string(text: str) -> str:
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'  # which is several times as fast
    return str(Literal(text))


def strings(texts: Iterable[str]) -> str:
    """Several values of one property, a line each."""
    return NEXT_VALUE.join(map(string, texts))


def long_string(text: str) -> str:
    """A string that keeps its line breaks."""
    return '"""' + "\n".join(string(line)[1:-1] for line in text.split("\n")) + '"""'


def lines_string(text: str) -> str:
    """A string of one line, or of several that stay apart."""
    return long_string(text) if "\n" in text else string(text)


def decimal(number: float) -> str:
    digits = f"{number:.6f}".rstrip("0")
    return digits + "0" if digits.endswith(".") else digits


def block(name: str, properties: Iterable[tuple[str, str]]) -> str:
    """One resource and its properties, less those whose value is empty."""
    return (
        f"\n<{name}> "
        + NEXT_PROPERTY.join([f"{p} {value}" for p, value in properties if value])
        + " .\n"
    )


def declarations(prefixes: Mapping[str, str]) -> str:
    return "".join(sorted(f"@prefix {name}: <{space}> .\n" for name, space in prefixes.items()))


class Prefixes:
    """The prefixes that a file needs for the given IRIs."""

    def __init__(self, known: Mapping[str, str], iris: Iterable[str] = ()) -> None:
        spaces = {_split(iri)[0] for iri in iris}
        candidates = {"name": DEFAULT_BASE, **known}
        self._prefix = {
            space: name
            for name, space in sorted(candidates.items(), reverse=True)
            if space in spaces and _PREFIX.fullmatch(name) and name not in _OWN_PREFIXES
        } | {space: name for name, space in _OWN_PREFIXES.items()}
        self.used = {name: space for space, name in self._prefix.items() if space in spaces}
        self.term = lru_cache(1 << 16)(self._term)

    def header(self, remark: str) -> str:
        return f"{SIGNATURE}. {remark}\n" + declarations({p: s for s, p in self._prefix.items()})

    def _term(self, iri: str) -> str:
        space, local = _split(iri)
        if space in self._prefix and _LOCAL.fullmatch(local):
            return f"{self._prefix[space]}:{local}"
        return full_term(iri)


def _split(iri: str) -> tuple[str, str]:
    space, slash, local = iri.rpartition("/")
    if "#" not in local and ":" not in local:
        return space + slash, local
    end = max(map(iri.rfind, "#:")) + 1
    return iri[:end], iri[end:]


class Records:
    """The resources of a file that we wrote, each with the values of its properties."""

    def __init__(self, path: Path, quads: Iterable[Quad] | None = None) -> None:
        """`quads` are a part of the file, if not all of it is wanted."""
        self.path = path
        self._values: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        """By property, and then by resource."""
        for quad in DataFile.at(path).quads(DEFAULT_BASE) if quads is None else quads:
            predicate, term = quad.predicate.value, quad.object
            if predicate in _HOLDING_TERMS and isinstance(term, Literal):
                value = str(term)
            else:
                value = getattr(term, "value", "")
            self._values[predicate][getattr(quad.subject, "value", "")].append(value)
        for _, version in self.pairs(SM + "formatVersion"):
            if version not in map(str, range(1, PREDICTIONS_VERSION + 1)):
                raise SparqlmineError(
                    f"{path} has format version {version}. Upgrade sparqlmine to read it."
                )

    def __bool__(self) -> bool:
        return any(self._values.values())

    def of_class(self, *names: str) -> list[str]:
        wanted = set(names)
        return [
            s for s, classes in self._values[RDF + "type"].items() if not wanted.isdisjoint(classes)
        ]

    def pairs(self, predicate: str) -> list[tuple[str, str]]:
        return [(s, v) for s, values in self._values[predicate].items() for v in values]

    def all(self, name: str, predicate: str) -> list[str]:
        return self._values[predicate].get(name, [])

    def optional(self, name: str, predicate: str) -> str | None:
        return next(iter(self.all(name, predicate)), None)

    def column(self, names: Iterable[str], predicate: str) -> list[str]:
        """A value of the property for each resource, or an empty string if it has none."""
        values = self._values[predicate]
        return [values[name][0] if name in values else "" for name in names]

    def one(self, name: str, predicate: str) -> str:
        values = self._values[predicate].get(name, [])
        if not values or values.count(values[0]) < len(values):
            raise SparqlmineError(
                f"{self.path}: <{name}> has {len(set(values))} values for "
                f"{STORED_NAMES.short(predicate)} and needs one. Write the file again."
            )
        return values[0]
