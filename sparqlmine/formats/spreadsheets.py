"""Reads a CSV of predictions as a spreadsheet saves it, with commas or semicolons."""

import csv
from collections.abc import Iterator
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.files.data_file import open_text
from sparqlmine.terms.names import is_iri

REMEDY = "Give a file from `sparqlmine semantify`, `predict` or `triads`."


def sheet_rows(path: Path, *needed: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row by its columns' names, with its place in the file for messages."""
    with open_text(path) as text:
        header = text.readline()
        delimiter = max(",;\t", key=header.count)
        try:
            names = next(csv.reader([header], delimiter=delimiter), [])
            columns = ["_".join(cell.lower().split()) for cell in names]
            if missing := [name for name in (*Atom._fields, *needed) if name not in columns]:
                raise SparqlmineError(
                    f"{path} has no column {missing[0]!r} in its first line. {REMEDY}"
                )
            rows = csv.reader(text, delimiter=delimiter, strict=True)
            for cells in rows:
                row: dict[str, str] = {}
                for column, cell in zip(columns, cells, strict=False):
                    row[column] = row.get(column) or cell.strip().removeprefix("'")
                if any(row.values()):
                    yield f"{path}, line {rows.line_num + 1}", row
        except csv.Error as error:
            raise SparqlmineError(
                f"{path} is damaged or incomplete ({error}). Check its quotes, and save it again."
            ) from None


def checked_fact(place: str, *iris: str) -> Atom:
    for iri in iris:
        if not is_iri(iri):
            raise SparqlmineError(
                f"{place}: {iri!r} is no IRI, and a row needs three IRIs. Mend it."
            )
    return Atom(*iris)
