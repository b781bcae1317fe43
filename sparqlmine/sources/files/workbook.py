"""Reads the table in an Excel workbook, through calamine."""

import datetime
import io
from collections.abc import Callable
from typing import Any, NamedTuple

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.files.data_file import DataFile

TITLE_ROWS = 30
"""A header is looked for in so many rows at the top of a table."""


class Worksheet(NamedTuple):
    """The cells of one sheet as texts, from its first row and column."""

    name: str
    rows: list[list[str]]
    others: list[str]
    """The names of the workbook's other sheets that are not empty."""

    @property
    def description(self) -> str:
        """Which sheet was read and which were not, for the summary."""
        unread = f" (not read: {', '.join(map(repr, self.others))})" if self.others else ""
        return f"sheet {self.name!r}{unread}"


def read_worksheet(file: DataFile, is_header: Callable[[list[str]], bool]) -> Worksheet:
    """The visible sheet that has the header or, if none has it, the one with three columns.

    A workbook with several such sheets is refused, since taking one would drop the others' rows.
    """
    sheets, hidden = _filled_sheets(file)
    visible = [name for name in sheets if name not in hidden]
    if not visible:
        raise SparqlmineError(f"{file.name} is empty. Export it again, or leave it out.")
    with_header = [name for name in visible if any(map(is_header, sheets[name][:TITLE_ROWS]))]
    wide = [name for name in visible if any(sum(map(bool, row)) >= 3 for row in sheets[name])]
    name, *rivals = with_header or wide or visible[:1]
    if rivals:
        raise SparqlmineError(
            f"{file.name} has a table on each of the sheets {name!r} and {rivals[0]!r}. "
            "Put the rows on one sheet, or hide the sheets that are not to be read."
        )
    return Worksheet(name, sheets[name], [other for other in sheets if other != name])


def _filled_sheets(file: DataFile) -> tuple[dict[str, list[list[str]]], set[str]]:
    """The rows of each sheet that has any, and the names of the hidden sheets."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
    except ImportError:
        raise SparqlmineError(
            f"{file.name} is a workbook, which needs python-calamine. "
            'Install it: pip install ".[excel]" in the clone. Or save the table as CSV.'
        ) from None
    with file.open() as stream:
        content = stream.read()
    if not content:
        return {}, set()
    sheets = {}
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            listed = workbook.sheets_metadata
            for entry in listed:
                if entry.typ == SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=True)
                    sheets[entry.name] = _rows(sheet)
    except CalamineError as error:
        raise SparqlmineError(
            f"{file.name}: damaged, locked with a password, or not a workbook ({error}). "
            "Save it again, as .xlsx or CSV."
        ) from None
    hidden = {entry.name for entry in listed if entry.visible != SheetVisibleEnum.Visible}
    return {name: rows for name, rows in sheets.items() if any(map(any, rows))}, hidden


def _rows(sheet: Any) -> list[list[str]]:
    """A cell that is merged over several rows holds for each of them. An error is an empty cell."""
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row):
                row[column] = rows[top][column]
    return rows


def _text(value: object) -> str:
    """A workbook has no integers: it keeps the id 7 as the number 7.0."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return str(value)
