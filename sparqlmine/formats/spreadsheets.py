"""Reads a CSV of predictions as a spreadsheet saves it."""

from collections.abc import Iterator
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.files.data_file import DataFile, extension
from sparqlmine.sources.files.table import Table
from sparqlmine.terms.literals import is_literal, literal_term, parse_literal
from sparqlmine.terms.names import is_iri

REMEDY = "Give a file from `sparqlmine semantify`, `predict` or `triads`."


def is_sheet(path: Path) -> bool:
    """A spreadsheet saves text with tabs as .txt or .tsv."""
    return extension(path) in (".csv", ".tsv", ".txt")


def sheet_rows(path: Path, *needed: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row by its columns' names, with its place in the file for messages."""
    table = Table(DataFile.at(path, "table"), column="predicate")
    if missing := [name for name in (*Atom._fields, *needed) if name not in table.column_names]:
        raise SparqlmineError(
            f"{path} has no column {missing[0]!r}. The columns subject, predicate and object "
            f"must stay in the sheet, since labels do not identify a fact. {REMEDY}"
        )
    for number, row in table.records():
        yield f"{path}, line {number}", {name: cell.removeprefix("'") for name, cell in row.items()}


def checked_fact(place: str, *terms: str) -> Atom:
    """The object may be a literal, which is put in its canonical form."""
    subject, predicate, value = terms
    for iri in terms[:2] if is_literal(value) else terms:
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
    return Atom(subject, predicate, value)
