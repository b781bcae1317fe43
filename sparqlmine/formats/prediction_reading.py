"""Reads a predictions file back, with no need of the graph."""

from collections.abc import Iterator
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.prediction_writing import LABEL_COLUMNS, REASON_COLUMNS
from sparqlmine.formats.rule_reading import rules_in
from sparqlmine.formats.spreadsheets import REMEDY, checked_fact, is_sheet, sheet_rows
from sparqlmine.formats.turtle import STORED_NAMES, Records
from sparqlmine.predictions.proposals import Prediction, Reason
from sparqlmine.predictions.wording import Explanation, Wording
from sparqlmine.rules.rule import Atom, MeasuredRule
from sparqlmine.rules.syntax import parse_atom
from sparqlmine.terms.names import PROV, RDF, SM, Names
from sparqlmine.terms.scope import Scope


def read_explanations(path: Path) -> list[Explanation]:
    """The file's predictions, best first."""
    found = _from_csv(path) if is_sheet(path) else _from_rdf(path)
    try:
        return sorted(found, key=lambda e: (-e.confidence, e.subject, e.predicate, e.object))
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise SparqlmineError(f"{path} is damaged or incomplete ({error}). {REMEDY}") from None


def _from_csv(path: Path) -> Iterator[Explanation]:
    return (_explanation(row, place) for place, row in sheet_rows(path, "confidence"))


def _explanation(row: dict[str, str], place: str) -> Explanation:
    subject, predicate, value = triple = checked_fact(
        place, *(row.get(name, "") for name in Atom._fields)
    )
    try:
        confidence = float(row.get("confidence", "").replace(",", "."))
        rank = int(float(row.get("rank", "").replace(",", ".") or 1))
    except (ValueError, OverflowError):
        confidence = rank = -1
    if not 0 <= confidence <= 1:
        raise SparqlmineError(
            f"{place}: a row needs a confidence from 0 to 1 and a whole rank. Mend it."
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
        command=row.get("command", ""),
    )


def _from_rdf(path: Path) -> Iterator[Explanation]:
    records = Records(path)
    yield from Explainer(records).explanations(records)


class Explainer:
    """Knows a file's runs, rules and labels, and so can word any of its predictions."""

    def __init__(self, records: Records) -> None:
        labels, self._records = dict(records.pairs(SM + "label")), records
        self.wordings = {
            run: Wording(
                labels,
                Names(records.one(run, SM + "base")),
                Scope(
                    records.one(run, SM + "linkPredicate"), records.one(run, SM + "typePredicate")
                ),
            )
            for run in records.of_class(SM + "Run")
        }
        if not self.wordings:
            raise SparqlmineError(f"{records.path} holds no predictions. {REMEDY}")
        self.rules = {name: stated.measured() for name, stated in rules_in(records).items()}

    def explanations(self, records: Records) -> Iterator[Explanation]:
        for name in records.of_class(SM + "Prediction"):
            run = records.one(name, PROV + "wasGeneratedBy")
            made_by = (self._records.one(run, SM + part) for part in ("scorer", "command"))
            yield self.wordings[run].explain(_prediction(records, name, self.rules), *made_by)


def _prediction(records: Records, name: str, rules: dict[str, MeasuredRule]) -> Prediction:
    reasons = []
    for own in sorted(records.all(name, SM + "reason"), key=lambda r: records.one(r, SM + "order")):
        measured = rules[records.one(own, SM + "rule")]
        facts = [parse_atom(text, STORED_NAMES) for text in records.all(own, SM + "fact")]
        reasons.append(Reason(measured, tuple(facts)))
    subject, predicate, value = checked_fact(
        str(records.path), *(records.one(name, RDF + part) for part in Atom._fields)
    )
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
        entailed=records.optional(name, SM + "entailed") in ("true", "1"),
    )
