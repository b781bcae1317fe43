"""Reads a table of predictions as a spreadsheet saves it."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.predictions.edit_text import (
    edits_text,
    in_ascii,
    parse_edits,
    parse_fact,
    terms_text,
)
from sparqlmine.formats.turtle import source_term
from sparqlmine.results.edits import Edit
from sparqlmine.results.record import KINDS, NO_PROPOSALS, Claim
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.files.data_file import DataFile, extension
from sparqlmine.sources.files.table import Table
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import comparable, is_literal, parse_literal
from sparqlmine.terms.names import is_iri

REMEDY = "Give a file from `sparqlmine semantify`, `predict`, `triads` or `audit`."
CHOICE, RIGHT_VALUE = "choice", "right_value"
_ID = re.compile("card-[0-9a-f]{12}")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_LONGEST_CELL = 32_000
"""Excel keeps 32,767 characters in a cell."""
_MOST_EDIT_COLUMNS = 200
_TOO_LONG = "too long for a sheet"


def is_sheet(path: Path) -> bool:
    """Whether the name is that of a workbook, or of a table that a spreadsheet saved as text."""
    return extension(path) in (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")


def sheet_rows(path: Path, *needed: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each proposal's row by its columns' names, with its place in the file for messages.

    A row that has an id gets its subject, predicate and object back as they were written.
    """
    table = Table(DataFile.at(path, "table"), column="predicate")
    if missing := [name for name in (*Atom._fields, *needed) if name not in table.column_names]:
        raise SparqlmineError(
            f"{path} has no column {missing[0]!r}. The columns subject, predicate and object "
            f"must stay in the sheet, since labels do not identify a fact. {REMEDY}"
        )
    for number, cells in table.records():
        if cells.get("status") in NO_PROPOSALS:
            continue
        place = f"{path}, line {number}"
        row = {name: cell.removeprefix("'") for name, cell in cells.items()}
        has_id = "id" in row and ("fact" in row or _ID.fullmatch(row["id"]))
        if has_id:
            row |= _original_fact(row, place)
        if not table.encoding.lower().startswith("utf"):
            _require_intact(row, [RIGHT_VALUE] if has_id else [*Atom._fields], place)
        yield place, row


def identity_cells(fact: Atom, kind: str) -> dict[str, str]:
    """The cells by which a row is matched to its card. Every encoding keeps them as they are."""
    text = in_ascii(terms_text(fact))
    digest = hashlib.blake2b(f"{text} {kind}".encode(), digest_size=6).hexdigest()
    return {"fact": text, "id": f"card-{digest}"}


def _original_fact(row: Mapping[str, str], place: str) -> dict[str, str]:
    """The fact of the card with the row's id. Its cells may have lost letters, but nothing else."""
    _require_kind(row, place)
    shown = Atom(*(row[name] for name in Atom._fields))
    with suppress(ValueError, IndexError):
        fact = Atom(*parse_fact(row["fact"])) if "fact" in row else shown
        is_known = identity_cells(fact, row.get("kind", ""))["id"] == row["id"]
        if is_known and all(map(_is_damaged_copy, shown, fact)):
            return fact._asdict()
    raise SparqlmineError(
        f"{place}: this row matches no card, since it was added, or its id, fact, subject, "
        "predicate or object was changed. Restore it or delete it. To correct a finding's value, "
        f"write under {RIGHT_VALUE}."
    )


def _is_damaged_copy(cell: str, term: str) -> bool:
    """Whether the cell is the term, perhaps with something else for what is not ASCII."""
    if cell == term or term.isascii():
        return cell == term
    position = 0
    for part in _NOT_ASCII.split(term):
        position = cell.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return True


def _require_intact(row: Mapping[str, str], columns: list[str], place: str) -> None:
    """A spreadsheet saves a question mark for each letter that its code page lacks."""
    for column in columns:
        if "?" in row.get(column, ""):
            raise SparqlmineError(
                f"{place}: {row[column]!r} seems to have lost letters when the sheet was saved. "
                "Type them again, and save it as CSV UTF-8 or as a workbook."
            )


def edit_cells(edits: Sequence[Edit], columns: int = 1) -> dict[str, str]:
    """A card's edits, cut into as many cells as a spreadsheet needs. Those left over are empty."""
    text = in_ascii(edits_text(edits, " "))
    if columns == 1 and len(text) <= _LONGEST_CELL:
        return {"edit": text}
    parts = _cut(text)
    if len(parts) > columns:
        parts = [_TOO_LONG]
    return dict(zip_longest(edit_columns(columns), parts, fillvalue=""))


def edit_columns(count: int) -> list[str]:
    return ["edit", *(f"edit_part_{number}" for number in range(2, count + 1))]


def edit_columns_needed(cards: Iterable[Sequence[Edit]]) -> int:
    """How many columns hold the edits of all these cards, apart from any that are too long."""
    sizes = (len(_cut(in_ascii(edits_text(edits, " ")))) for edits in cards)
    return max((size for size in sizes if size <= _MOST_EDIT_COLUMNS), default=1)


def _cut(text: str) -> list[str]:
    """Each part is set between bars, so that no program trims it or takes it for a formula."""
    if len(text) <= _LONGEST_CELL:
        return [text]
    return [f"|{text[at : at + _LONGEST_CELL]}|" for at in range(0, len(text), _LONGEST_CELL)]


def edits_in(row: Mapping[str, str], place: str) -> tuple[Edit, ...] | None:
    """The edits of a row's card, or None if the sheet does not hold them."""
    if row.get("edit", _TOO_LONG) == _TOO_LONG:
        return None
    text = row["edit"]
    if text.startswith("|"):
        text = "".join(row.get(name, "")[1:-1] for name in edit_columns(_MOST_EDIT_COLUMNS))
    try:
        return parse_edits(text)
    except ValueError as error:
        raise SparqlmineError(f"{place}: {error}. Restore the row's `edit`.") from None


def claim_in(row: Mapping[str, str], place: str) -> Claim:
    _require_kind(row, place)
    return checked_claim(place, *(row.get(name, "") for name in Claim._fields))


def _require_kind(row: Mapping[str, str], place: str) -> None:
    if "kind" not in row and row.get("command") == "audit":
        raise SparqlmineError(f"{place}: a finding needs its column `kind`. Put that back.")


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
            value = comparable(str(parse_literal(value)))
        except ValueError as error:
            raise SparqlmineError(f'{place}: {error}. Write it like "m"@en.') from None
    return Claim(subject, predicate, value, kind)
