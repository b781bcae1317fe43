"""The verdicts in a spreadsheet, where each row also records what it said when it was exported."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.spreadsheets import claim_in, sheet_rows
from sparqlmine.formats.verdict_file import file_state
from sparqlmine.formats.verdicts import (
    ACCEPTED,
    DISPUTED,
    NEVER,
    REJECTED,
    UNREAD,
    UNSURE,
    Standing,
    Verdict,
)
from sparqlmine.predictions.record import Claim

VERDICT_COLUMNS = _EXPORTED, _VERDICT = "verdict_when_exported", "verdict"
_WORDS = {
    **dict.fromkeys((ACCEPTED, "accept", "a", "yes", "y", "true", "1", "ok"), ACCEPTED),
    **dict.fromkeys((REJECTED, "reject", "r", "no", "n", "false", "0"), REJECTED),
    **dict.fromkeys((UNSURE, "u", "maybe", "?", ""), UNSURE),  # a cell that was cleared is unsure
    **{words: outcome for outcome, words in UNREAD.items()},
}


def verdict_cells(standing: Standing | None) -> dict[str, str]:
    if standing is None:
        return dict.fromkeys(VERDICT_COLUMNS, "")
    return {_EXPORTED: f"{standing.words} at {standing.time.isoformat()}", _VERDICT: standing.words}


class Cell(NamedTuple):
    verdict: Verdict
    exported: str | None
    """The verdict that the row was exported with. None if the sheet has no such column."""

    def is_news(self, recorded: Collection[Verdict]) -> bool:
        """`recorded` are the claim's verdicts in files, oldest first, even if they were undone."""
        own = self.verdict
        copies = [one for one in recorded if one.seen == own.seen]
        if of_this_sheet := [one for one in copies if one.reviewer == own.reviewer]:
            return of_this_sheet[-1].words != own.words
        if self.exported == own.words:  # it counts only if its file of verdicts is not at hand
            return all(one.time < (own.seen or NEVER) for one in recorded)
        repeated = recorded if self.exported is None else copies if own.is_anonymous else ()
        return all(one.words != own.words for one in repeated)


class VerdictSheet:
    """It is only ever read."""

    def __init__(self, path: Path, *needed: str) -> None:
        """`needed` are columns that it must have."""
        self.path, self._needed, self._state = path, needed, (-1, -1)
        self.by_claim: dict[Claim, Cell] = {}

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
        for place, row in sheet_rows(self.path, *self._needed):
            cell = self._cell(row, place) if _VERDICT in row else None
            held = cell and cells.setdefault(cell.verdict.claim, cell)
            if cell and held and held.verdict.words != cell.verdict.words:
                raise SparqlmineError(
                    f"{place}: an earlier row has another verdict on this fact. Keep one."
                )
            if cell and cell.exported != cell.verdict.words:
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
        verdict = Verdict(
            seen + timedelta(microseconds=1),
            claim_in(row, place),
            _WORDS[word],
            row.get("reviewer") or self.path.name,
            unread=word in UNREAD.values(),
            via=row.get("via", ""),
            twins=row.get("twins", ""),
            seen=seen,
        )
        return Cell(verdict, exported if _EXPORTED in row else None)
