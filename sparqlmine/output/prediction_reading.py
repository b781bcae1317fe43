"""Reads a predictions file back, with no need of the graph."""

import csv
from collections.abc import Iterator
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.files import extension, open_text
from sparqlmine.graph.names import PROV, RDF, SM, Names
from sparqlmine.graph.scope import Scope
from sparqlmine.output.prediction_writing import LABEL_COLUMNS, REASON_COLUMNS
from sparqlmine.output.rule_reading import rules_in
from sparqlmine.output.turtle import STORED_NAMES, Records
from sparqlmine.output.wording import Explanation, Wording
from sparqlmine.prediction.proposals import Prediction, Reason
from sparqlmine.rules.rule import MeasuredRule
from sparqlmine.rules.syntax import parse_atom

_TRIPLE = ("subject", "predicate", "object")
_REMEDY = "Give a file from `sparqlmine semantify` or `sparqlmine predict`."


def read_explanations(path: Path) -> list[Explanation]:
    """The file's predictions, best first."""
    found = _from_csv(path) if extension(path) == ".csv" else _from_turtle(path)
    try:
        return sorted(found, key=lambda e: (-e.confidence, e.subject, e.predicate, e.object))
    except (KeyError, IndexError, TypeError, ValueError, csv.Error) as error:
        raise SparqlmineError(f"{path} is damaged or incomplete ({error}). {_REMEDY}") from None


def _from_csv(path: Path) -> Iterator[Explanation]:
    with open_text(path) as text:
        header = text.readline()
        delimiter = ";" if header.count(";") > header.count(",") else ","
        columns = [
            "_".join(cell.lower().split())
            for cell in next(csv.reader([header], delimiter=delimiter), [])
        ]
        if missing := [name for name in (*_TRIPLE, "confidence") if name not in columns]:
            raise SparqlmineError(
                f"{path} has no column {missing[0]!r} in its first line. {_REMEDY}"
            )
        rows = csv.reader(text, delimiter=delimiter)
        for cells in rows:
            if any(cell.strip() for cell in cells):
                row = dict(
                    zip(columns, (cell.strip().removeprefix("'") for cell in cells), strict=False)
                )
                yield _explanation(row, f"{path}, line {rows.line_num + 1}")


def _explanation(row: dict[str, str], place: str) -> Explanation:
    subject, predicate, value = triple = [row.get(name, "") for name in _TRIPLE]
    try:
        confidence = float(row.get("confidence", "").replace(",", "."))
        rank = int(float(row.get("rank", "").replace(",", ".") or 1))
    except (ValueError, OverflowError):
        confidence = rank = -1
    if not 0 <= confidence <= 1 or not all(triple):
        raise SparqlmineError(
            f"{place}: a row needs three IRIs, a confidence from 0 to 1 and a whole rank. Mend it."
        )
    labels = [
        row.get(c) or STORED_NAMES.label(iri) for c, iri in zip(LABEL_COLUMNS, triple, strict=True)
    ]
    return Explanation(
        subject,
        predicate,
        value,
        confidence,
        rank,
        subject_label=labels[0],
        predicate_label=labels[1],
        object_label=labels[2],
        reasons=tuple(filter(None, map(row.get, REASON_COLUMNS))),
        known_values=row.get("known_values", "not in this file"),
        evidence=row.get("evidence", ""),
        rule=row.get("rule", ""),
        scorer=row.get("scorer", "unknown scorer"),
        known_iris=tuple(row.get("known_iris", "").split()),
        entailed=row.get("entailed", "").lower() == "true",
    )


def _from_turtle(path: Path) -> Iterator[Explanation]:
    records = Records(path)
    labels = dict(records.pairs(SM + "label"))
    wordings = {
        run: Wording(
            labels,
            Names(records.one(run, SM + "base")),
            Scope(records.one(run, SM + "linkPredicate"), records.one(run, SM + "typePredicate")),
        )
        for run in records.of_class(SM + "Run")
    }
    if not wordings:
        raise SparqlmineError(f"{path} holds no predictions. {_REMEDY}")
    rules = {name: stated.measured() for name, stated in rules_in(records).items()}
    for name in records.of_class(SM + "Prediction"):
        run = records.one(name, PROV + "wasGeneratedBy")
        yield wordings[run].explain(
            _prediction(records, name, rules), records.one(run, SM + "scorer")
        )


def _prediction(records: Records, name: str, rules: dict[str, MeasuredRule]) -> Prediction:
    reasons = []
    for own in sorted(records.all(name, SM + "reason"), key=lambda r: records.one(r, SM + "order")):
        measured = rules[records.one(own, SM + "rule")]
        facts = [parse_atom(text, STORED_NAMES) for text in records.all(own, SM + "fact")]
        reasons.append(Reason(measured, tuple(facts)))
    uses, returned = (records.optional(name, SM + p) for p in ("objectUses", "linkReturned"))
    subject, predicate, value = (records.one(name, RDF + part) for part in _TRIPLE)
    return Prediction(
        subject,
        predicate,
        value,
        confidence=float(records.one(name, SM + "confidence")),
        rank=int(records.one(name, SM + "rank")),
        rules=tuple(rules[rule] for rule in records.all(name, PROV + "wasDerivedFrom")),
        reasons=tuple(reasons),
        known_values=tuple(sorted(records.all(name, SM + "knownValue"))),
        known_value_count=int(records.one(name, SM + "knownValueCount")),
        object_uses=None if uses is None else int(uses),
        link_returned=None if returned is None else returned in ("true", "1"),
        entailed=records.optional(name, SM + "entailed") in ("true", "1"),
    )
