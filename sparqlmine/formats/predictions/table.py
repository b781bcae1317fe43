"""A prediction as a row of a table or as a JSON object, and back from a row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.files import csv_rows
from sparqlmine.formats.predictions.edit_text import edits_text
from sparqlmine.formats.predictions.spreadsheets import (
    claim_in,
    edit_cells,
    edit_columns,
    edit_columns_needed,
    edits_in,
    identity_cells,
)
from sparqlmine.formats.turtle import STORED_NAMES, decimal
from sparqlmine.formats.verdicts.sheet import (
    FINDING_VERDICT_COLUMNS,
    VERDICT_COLUMNS,
    verdict_cells,
)
from sparqlmine.formats.verdicts.verdict import Standing
from sparqlmine.results.insertions import assumed_edit
from sparqlmine.results.record import NEW, Claim, Prediction, Reason
from sparqlmine.runtime.forking import texts_of
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.names import is_iri

LABEL_COLUMNS = ("subject_label", "predicate_label", "object_label")
_REASON_COLUMNS = ("reason", "reason_2", "reason_3")
COLUMNS = (
    *("subject", "predicate", "object", "confidence", "rank"),
    *LABEL_COLUMNS,
    *_REASON_COLUMNS,
    *("known_values", "evidence", "rule", "scorer", "known_iris", "entailed", "command"),
    *("mention", "share", "repair", "tie", "twins", "edit"),
)
ANSWER_COLUMNS = (*COLUMNS[:4], "row", "status", *COLUMNS[4:])
FINDING_COLUMNS = (
    *("subject", "predicate", "object", "kind", "confidence"),
    *LABEL_COLUMNS,
    *_REASON_COLUMNS,
    *("correction", "evidence", "rule", "scorer", "command", "repair", "tie", "twins"),
    *("rule_label", "edit"),
)
_USUAL_COLUMNS = {*COLUMNS, *FINDING_COLUMNS}
_ALL_COLUMNS = {*_USUAL_COLUMNS, *ANSWER_COLUMNS}
_NO_REASONS = (Reason(""),) * len(_REASON_COLUMNS)
_FORMULA_STARTS = frozenset("=+-@'")


def as_json(prediction: Prediction) -> dict[str, Any]:
    """The columns of the table, with lists for the reasons and the known IRIs."""
    fields = _fields_of(prediction)
    columns = _ALL_COLUMNS if prediction.row else _USUAL_COLUMNS
    return {name: fields[name] for name in vars(prediction) if name in columns} | {
        "reasons": [reason.text for reason in prediction.reasons],
        "mention": fields["mention"],
        "known_iris": fields["known_iris"].split(),
        "edit": edits_text(prediction.edits),
    }


def as_row(prediction: Prediction) -> dict[str, Any]:
    columns = _ALL_COLUMNS if prediction.row else _USUAL_COLUMNS
    fields = _fields_of(prediction) | {"edit": edits_text(prediction.edits, " ")}
    return {name: value for name, value in fields.items() if name in columns}


def _fields_of(prediction: Prediction) -> dict[str, Any]:
    """A value for every column of any table, beside the record's other fields."""
    first, second, third, *_ = (*prediction.reasons, *_NO_REASONS)
    return vars(prediction) | {
        "reason": first.text,
        "reason_2": second.text,
        "reason_3": third.text,
        "mention": first.mention,
        "known_values": prediction.known_labels,
        "known_iris": " ".join(filter(is_iri, prediction.known_values)),
        "evidence": "; ".join(prediction.evidence),
    }


def as_csv(
    predictions: Iterable[Prediction],
    verdicts: Mapping[Claim, Standing],
    columns: Sequence[str],
    *,
    has_paths: bool,
) -> Iterator[str]:
    """The text of a sheet. `columns` must end in `edit`, which a finding may need several of."""
    are_findings = "kind" in columns
    width = 1
    if are_findings:
        predictions = list(predictions)
        width = edit_columns_needed(one.edits for one in predictions)
    header = [*columns[:-1], *edit_columns(width)]
    if has_paths:
        header.append("via")
    header += ["fact", "id", *(FINDING_VERDICT_COLUMNS if are_findings else VERDICT_COLUMNS)]
    in_order = itemgetter(*header)
    unjudged = verdict_cells(None)

    def cells(one: Prediction) -> list[str]:
        row = _fields_of(one)
        row |= edit_cells(one.edits, width)
        row |= identity_cells(one.triple, one.kind)
        row |= verdict_cells(verdicts.get(one.claim), one.edits) if verdicts else unjudged
        return [_cell(value) if value != "" else "" for value in in_order(row)]

    return chain(csv_rows([header]), texts_of(lambda some: csv_rows(map(cells, some)), predictions))


def _cell(value: str | float | None) -> str:
    if isinstance(value, str):  # an apostrophe keeps a spreadsheet from taking text for a formula
        return "'" + value if value.lstrip()[:1] in _FORMULA_STARTS else value
    if value is None or isinstance(value, bool):
        return "true" if value else ""
    return decimal(value) if isinstance(value, float) else str(value)


def from_row(row: Mapping[str, str], place: str) -> Prediction:
    """Only the fact and its confidence are required. A decimal comma is read as a point."""
    claim = claim_in(row, place)
    try:
        confidence, rank, share = (
            float(row[name].replace(",", ".")) if row.get(name) else None
            for name in ("confidence", "rank", "share")
        )
        whole_rank = int(rank or 1)
    except (ValueError, OverflowError):
        confidence = None
    if confidence is None or not 0 <= confidence <= 1:
        raise SparqlmineError(
            f"{place}: a row needs a confidence from 0 to 1, and its rank and share must be "
            "numbers. Mend it."
        )
    subject, relation, value = (
        row.get(column) or STORED_NAMES.label(term)
        for column, term in zip(LABEL_COLUMNS, claim.fact, strict=True)
    )
    asked_in = int(row["row"]) if row.get("row", "").isdecimal() else 0
    mentions = (row.get("mention", ""), "", "")
    known = tuple(row.get("known_iris", "").split())
    edits = edits_in(row, place)
    if edits is None and not (claim.kind and "fact" in row):  # a finding's edit cannot be guessed
        edits = (assumed_edit(claim, row.get("twins", ""), row.get("via", "")),)
    return Prediction(
        claim.subject,
        claim.predicate,
        row["object"] if is_literal(claim.object) else claim.object,
        confidence,
        subject,
        relation,
        value,
        scorer=row.get("scorer", "unknown scorer"),
        command=row.get("command", ""),
        rank=whole_rank,
        reasons=tuple(
            Reason(row[column], mention=mention)
            for column, mention in zip(_REASON_COLUMNS, mentions, strict=True)
            if row.get(column)
        ),
        evidence=(row["evidence"],) if row.get("evidence") else (),
        rule=row.get("rule", ""),
        known_values=known,
        known_value_count=len(known),
        known_labels=row.get("known_values", "not in this file"),
        share=share,
        entailed=row.get("entailed", "").lower() == "true",
        repair=row.get("repair", "").lower() == "true",
        tie=row.get("tie", ""),
        via=row.get("via", ""),
        twins=row.get("twins", ""),
        kind=claim.kind,
        correction=row.get("correction", ""),
        row=asked_in,
        status=NEW if asked_in else "",
        rule_label=row.get("rule_label", ""),
        edits=edits or (),
    )
