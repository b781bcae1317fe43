"""Reads a table of predictions as a spreadsheet saves it."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.turtle import source_term
from sparqlmine.predictions.record import KINDS, NO_PROPOSALS, Claim
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.files.data_file import DataFile, extension
from sparqlmine.sources.files.table import Table
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import is_literal, literal_term, parse_literal
from sparqlmine.terms.names import is_iri

REMEDY = "Give a file from `sparqlmine semantify`, `predict`, `triads` or `audit`."


def is_sheet(path: Path) -> bool:
    """Whether the name is that of a workbook, or of a table that a spreadsheet saved as text."""
    return extension(path) in (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


def sheet_rows(path: Path, *needed: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each proposal's row by its columns' names, with its place in the file for messages."""
    table = Table(DataFile.at(path, "table"), column="predicate")
    if missing := [name for name in (*Atom._fields, *needed) if name not in table.column_names]:
        raise SparqlmineError(
            f"{path} has no column {missing[0]!r}. The columns subject, predicate and object "
            f"must stay in the sheet, since labels do not identify a fact. {REMEDY}"
        )
    for number, row in table.records():
        if row.get("status") not in NO_PROPOSALS:
            cells = {name: cell.removeprefix("'") for name, cell in row.items()}
            yield f"{path}, line {number}", cells


def claim_in(row: Mapping[str, str], place: str) -> Claim:
    if "kind" not in row and row.get("command") == "audit":
        raise SparqlmineError(f"{place}: a finding needs its column `kind`. Put that back.")
    return checked_claim(place, *(row.get(name, "") for name in Claim._fields))


def checked_claim(place: str, subject: str, predicate: str, value: str, kind: str) -> Claim:
    """A literal is put in its canonical form. Only a finding may have a blank or empty end."""
    iris = [subject, predicate] if is_literal(value) else [subject, predicate, value]
    if kind:
        if kind not in KINDS:
            raise SparqlmineError(f"{place}: the kind {kind!r} is none of {', '.join(KINDS)}.")
        subject, value = source_term(subject), source_term(value)
        ends = (end for end in (subject, value) if not (end.startswith(BLANK) or is_literal(end)))
        iris = [predicate, *filter(None, ends)]
    for iri in iris:
        if not is_iri(iri):
            raise SparqlmineError(
                f"{place}: {iri!r} is no IRI. A fact has three IRIs, or as its object a literal "
                'in quotes, such as "m"@en. Mend it.'
            )
    if is_literal(value):
        try:
            value = literal_term(parse_literal(value))
        except ValueError as error:
            raise SparqlmineError(f'{place}: {error}. Write it like "m"@en.') from None
    return Claim(subject, predicate, value, kind)
