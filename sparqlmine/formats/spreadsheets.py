"""Reads a CSV of predictions as a spreadsheet saves it."""

from collections.abc import Iterator
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.files.data_file import DataFile, extension
from sparqlmine.sources.files.table import Table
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


def checked_fact(place: str, *iris: str) -> Atom:
    for iri in iris:
        if not is_iri(iri):
            raise SparqlmineError(
                f"{place}: {iri!r} is no IRI, and a row needs three IRIs. Mend it."
            )
    return Atom(*iris)
