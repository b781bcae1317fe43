"""Reads from a file of predictions what it takes to list them, and their evidence only on demand.

Most of a file is evidence. If its checksum shows that it is laid out as we wrote it, a pattern
finds each prediction's outline, and the parser gets each distinct term of the outlines only once.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from pyoxigraph import RdfFormat, parse

from sparqlmine.formats.overwriting import is_unchanged
from sparqlmine.formats.spreadsheets import checked_claim
from sparqlmine.formats.turtle import STATEMENT_CLASSES, Records, source_term
from sparqlmine.predictions.record import Claim
from sparqlmine.sources.files.data_file import is_our_output
from sparqlmine.terms.names import PROV, RDF, SM

_OPTIONAL = ("share", "entailed", "repair", "tie", "via", "firstRule", "constraint")
_COLUMNS = (*_OPTIONAL, "knownValueCount")
_OUTLINE = re.compile(
    (
        r"<([^>]+)> a rdf:Statement, sm:(?:Prediction|Finding) ;\n(?:    sm:kind (.*) ;\n)?"
        r"    rdf:subject (\S+) ; rdf:predicate (\S+)(?: ; rdf:object (.*))? ;\n"
        r"    sm:confidence (\S+) ;\n"
        + "".join(rf"(?:    sm:{name} (.*) ;\n)?" for name in _OPTIONAL)
        + r"    sm:rank (?:.*\n)+?    sm:knownValueCount (\d+)"
    ).encode()
)


class Outlines(NamedTuple):
    """Its sequences have an item for each prediction, in the order of the file."""

    names: Sequence[str]
    claims: Sequence[Claim]
    confidences: Sequence[float]
    columns: dict[str, Sequence[str]]
    """The optional properties by their local names, and `run`. A value that is absent is empty."""
    records: Records
    """At least those of the runs, rules and labels."""
    records_of: Callable[[str], Records]
    """At least those of the prediction with this name, and of its reasons."""


def read_outlines(path: Path) -> Outlines:
    return (is_our_output(path) and is_unchanged(path) and _by_layout(path)) or _by_parsing(path)


def _by_layout(path: Path) -> Outlines | None:
    header, *blocks = path.read_bytes().split(b"\n\n")
    rows, block_of, others = [], {}, []
    for block in blocks:
        if found := _OUTLINE.match(block):
            rows.append(found.groups())
            block_of[found[1].decode()] = block
        else:
            others.append(block)

    def parsed(*parts: bytes) -> Records:
        return Records(path, parse(b"\n".join([header, *parts]), RdfFormat.TURTLE, lenient=True))

    def values(column: Sequence[bytes | None], predicate: str = RDF + "value") -> list[str]:
        written = [term for term in set(column) if term]
        listed = b"<a:> <%b> %b ." % (predicate.encode(), b", ".join(written))
        read = parsed(listed).all("a:", predicate) if written else []
        value_of = dict(zip([None, *written], ["", *map(source_term, read)], strict=True))
        return [value_of[term] for term in column]

    records = parsed(*others)
    if not rows or records.of_class(*STATEMENT_CLASSES):
        return None
    _, kinds, subjects, relations, objects, confidences, *optional = zip(*rows, strict=True)
    ends = values(subjects), values(relations), values(objects, RDF + "object")
    columns: dict[str, Sequence[str]] = dict(zip(_COLUMNS, map(values, optional), strict=True))
    columns["run"] = records.of_class(SM + "Run") * len(rows)  # we write one run to a file
    return Outlines(
        list(block_of),
        list(map(Claim, *ends, values(kinds))),
        list(map(float, confidences)),
        columns,
        records,
        lambda name: parsed(block_of[name]),
    )


def reasons_of(records: Records, name: str) -> list[str]:
    reasons = records.all(name, SM + "reason")
    return sorted(reasons, key=lambda reason: int(records.one(reason, SM + "order")))


def _by_parsing(path: Path) -> Outlines:
    records = Records(path)
    names = records.of_class(*STATEMENT_CLASSES)

    def claim(name: str) -> Claim:
        subject, relation = (records.one(name, RDF + part) for part in ("subject", "predicate"))
        value, kind = (records.optional(name, own) or "" for own in (RDF + "object", SM + "kind"))
        return checked_claim(str(path), subject, relation, value, kind)

    def first_rule(name: str) -> str:  # which format 1 has only in the reason
        return "".join(records.column(reasons_of(records, name)[:1], SM + "rule"))

    columns: dict[str, Sequence[str]] = {own: records.column(names, SM + own) for own in _COLUMNS}
    columns["run"] = [records.one(name, PROV + "wasGeneratedBy") for name in names]
    columns["firstRule"] = list(map(first_rule, names))
    confidences = [float(records.one(name, SM + "confidence")) for name in names]
    return Outlines(
        names, list(map(claim, names)), confidences, columns, records, lambda _: records
    )
