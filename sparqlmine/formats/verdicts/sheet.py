"""The verdicts in a spreadsheet, where each row also records what it said when it was exported."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats.predictions.edit_text import in_ascii, parse_value, terms_text
from sparqlmine.formats.predictions.spreadsheets import (
    CHOICE,
    RIGHT_VALUE,
    claim_in,
    edits_in,
    sheet_rows,
)
from sparqlmine.formats.verdicts.file import file_state
from sparqlmine.formats.verdicts.verdict import (
    ACCEPTED,
    DISPUTED,
    NEVER,
    REJECTED,
    UNREAD,
    UNSURE,
    Standing,
    Verdict,
)
from sparqlmine.results.edits import Edit
from sparqlmine.results.record import Claim, digest_of
from sparqlmine.results.typed_values import typed_term
from sparqlmine.terms.names import Names

VERDICT_COLUMNS = _EXPORTED, _VERDICT = "verdict_when_exported", "verdict"
FINDING_VERDICT_COLUMNS = _EXPORTED, CHOICE, RIGHT_VALUE, _VERDICT
_WORDS = {
    **dict.fromkeys((ACCEPTED, "accept", "a", "yes", "y", "true", "1", "ok"), ACCEPTED),
    **dict.fromkeys((REJECTED, "reject", "r", "no", "n", "false", "0"), REJECTED),
    **dict.fromkeys((UNSURE, "u", "maybe", "?", ""), UNSURE),  # a cell that was cleared is unsure
    **{words: outcome for outcome, words in UNREAD.items()},
}


def verdict_cells(standing: Standing | None, edits: Sequence[Edit] = ()) -> dict[str, str]:
    """The cells that show what holds for a card with these edits."""
    cells = dict.fromkeys(FINDING_VERDICT_COLUMNS, "")
    if standing is None:
        return cells
    verdict, words = standing.decisive, standing.words
    if standing.outcome == ACCEPTED and verdict.claim.kind and edits:
        choice = verdict.choice_among(edits)
        if choice is None:  # the edit that was accepted is no longer offered
            return cells
        cells[CHOICE] = str(choice + 1) if choice else ""
        cells[RIGHT_VALUE] = in_ascii(terms_text([verdict.value]))
        words = _in_full(words, choice, verdict.value)
    return cells | {_EXPORTED: f"{words} at {standing.time.isoformat()}", _VERDICT: standing.words}


def _in_full(words: str, choice: int, value: str) -> str:
    """A verdict's words, with whatever else tells it from another verdict on the same row."""
    if choice:
        words += f", edit {choice + 1}"
    if value:
        words += f", value {zlib.crc32(value.encode()):08x}"
    return words


class Cell(NamedTuple):
    """The verdict that a row gives."""

    verdict: Verdict
    is_changed: bool
    """It differs from the verdict that the row was exported with."""
    knows_export: bool
    """The sheet has the column that records this."""

    def is_news(self, recorded: Collection[Verdict]) -> bool:
        """`recorded` are the claim's verdicts in files, oldest first, even if they were undone."""
        verdict = self.verdict
        copies = [one for one in recorded if one.seen == verdict.seen]
        if of_this_sheet := [one for one in copies if one.reviewer == verdict.reviewer]:
            return not self.repeats(of_this_sheet[-1])
        if not self.is_changed:  # it counts only if its file of verdicts is not at hand
            return all(one.time < (verdict.seen or NEVER) for one in recorded)
        if not self.knows_export:
            return not any(map(self.repeats, recorded))
        return not (verdict.is_anonymous and any(map(self.repeats, copies)))

    def repeats(self, other: Verdict) -> bool:
        return other.words == self.verdict.words and other.agrees_with(self.verdict)


class VerdictSheet:
    """It is only ever read."""

    def __init__(self, path: Path, *needed: str) -> None:
        """`needed` are columns that it must have."""
        self.path, self._needed, self._state = path, needed, (-1, -1)
        self.by_claim: dict[Claim, Cell] = {}
        self._digest = ""

    def refresh(self) -> set[Claim]:
        """Read it again if it was saved, and return the claims whose verdicts may have changed."""
        if (state := file_state(self.path)) == self._state:
            return set()
        cells = self._read()
        changed = cells.keys() | self.by_claim.keys()
        self._state, self.by_claim = state, cells
        return changed

    def _read(self) -> dict[Claim, Cell]:
        cells: dict[Claim, Cell] = {}
        tied_rows, changed_in_tie = [], {}
        rows = list(sheet_rows(self.path, *self._needed))
        self._digest = digest_of(_fact_in(row) for _, row in rows)
        for place, row in rows:
            cell = self._cell(row, place) if _VERDICT in row else None
            held = cell and cells.setdefault(cell.verdict.claim, cell)
            if cell and held and not cell.repeats(held.verdict):
                raise SparqlmineError(
                    f"{place}: an earlier row has another verdict on this fact. Keep one."
                )
            if cell and cell.is_changed:
                changed_in_tie[row.get("tie")] = row
            elif row.get("tie"):
                tied_rows.append((place, row))
        for place, row in tied_rows:
            if judged := changed_in_tie.get(row["tie"]):
                given = {_VERDICT: judged[_VERDICT], "reviewer": judged.get("reviewer", "")}
                if cell := self._cell(row | given, place):
                    cells[cell.verdict.claim] = cell
        return cells

    def _cell(self, row: Mapping[str, str], place: str) -> Cell | None:
        word = row[_VERDICT].lower()
        exported, _, time = row.get(_EXPORTED, "").partition(" at ")
        if not word and not exported and (row.get(CHOICE) or row.get(RIGHT_VALUE)):
            word = ACCEPTED
        if word == DISPUTED or not (word or exported):
            return None
        if word not in _WORDS:
            raise SparqlmineError(
                f"{place}: the verdict {row[_VERDICT]!r} is unclear. "
                "Write accept, reject or unsure."
            )
        try:
            seen = datetime.fromisoformat(time).astimezone(UTC) if exported else NEVER
        except ValueError:
            raise SparqlmineError(
                f"{place}: {_EXPORTED} was changed. Restore it, and write under {_VERDICT}."
            ) from None
        outcome, choice = _WORDS[word], 0
        verdict = Verdict(
            seen + timedelta(microseconds=1),
            claim_in(row, place),
            outcome,
            row.get("reviewer") or self.path.name,
            unread=word in UNREAD.values(),
            seen=seen,
            cards=self._digest,
        )
        edits = edits_in(row, place) if outcome == ACCEPTED else None
        if edits:
            choice, value = _decision(row, edits, place)
            verdict = verdict._replace(edit=edits[choice], value=value)
        elif outcome == ACCEPTED and (row.get(CHOICE) or row.get(RIGHT_VALUE)):
            raise SparqlmineError(
                f"{place}: the sheet does not hold this row's edits, so it cannot take a {CHOICE} "
                f"or a {RIGHT_VALUE}. Clear them, or review this finding in the page."
            )
        else:
            verdict = verdict._replace(via=row.get("via", ""), twins=row.get("twins", ""))
        is_changed = exported != _in_full(verdict.words, choice, verdict.value)
        return Cell(verdict, is_changed, _EXPORTED in row)


def _fact_in(row: Mapping[str, str]) -> tuple[str, ...]:
    try:
        return claim_in(row, "").fact
    except SparqlmineError:  # which matters only if the row has a verdict
        return ()


def _decision(row: Mapping[str, str], edits: Sequence[Edit], place: str) -> tuple[int, str]:
    """The place of the edit that an accepted row chooses, and the term that was typed for it.

    With no choice, a typed value goes to the first edit that takes one.
    """
    word, typed = row.get(CHOICE, "").lower(), row.get(RIGHT_VALUE, "")
    numbered = {str(number + 1): number for number in range(len(edits))}
    deleting = [number for number, edit in enumerate(edits) if edit.is_deletion]
    takers = [number for number, edit in enumerate(edits) if edit.open_value]
    meanings = numbered | {"": takers[0] if typed and takers else 0}
    if deleting:
        meanings["delete"] = deleting[0]
    if word not in meanings:
        raise SparqlmineError(
            f"{place}: the {CHOICE} {row[CHOICE]!r} is unclear. Leave it empty, or write one of "
            f"{', '.join(filter(None, meanings))}."
        )
    choice = meanings[word]
    with suppress(ValueError):  # as it was exported
        typed = terms_text([parse_value(typed)])
    try:
        return choice, typed_term(typed, edits[choice], Names())
    except UsageError as error:
        raise SparqlmineError(f"{place}: {error}") from None
