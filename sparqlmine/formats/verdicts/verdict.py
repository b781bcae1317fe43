"""A verdict, and what several verdicts on one claim amount to."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from sparqlmine.formats.predictions.spreadsheets import is_sheet
from sparqlmine.formats.turtle import minted
from sparqlmine.results.edits import Edit
from sparqlmine.results.record import Claim

OUTCOMES = ACCEPTED, REJECTED, UNSURE = "accepted", "rejected", "unsure"
DISPUTED = "disputed"
UNREAD = {ACCEPTED: "accepted as a group", REJECTED: "rejected by rule"}
SUFFIX = ".verdicts.ttl"
NEVER = datetime.fromtimestamp(0, UTC)


class Verdict(NamedTuple):
    """On a finding, `accepted` means that the fault is real."""

    time: datetime
    """Shared by the verdicts of one action."""
    claim: Claim
    outcome: str
    reviewer: str
    unread: bool = False
    """It was given to a whole group at once."""
    via: str = ""
    twins: str = ""
    """These two are the prediction's. Formats 1 and 2 have them in place of the edit."""
    seen: datetime | None = None
    """For a verdict from a sheet, the time of the latest verdict that its row was exported with."""
    edit: Edit | None = None
    """The edit that was accepted, as its card showed it. If None, the card's default is meant."""
    value: str = ""
    """The term that the curator typed for that edit's open value."""
    cards: str = ""
    """The digest of the predictions or findings that were being reviewed."""
    given: datetime | None = None
    """When the key was pressed, by the browser's clock. The page may deliver it much later."""

    @property
    def words(self) -> str:
        return UNREAD[self.outcome] if self.unread else self.outcome

    @property
    def name(self) -> str:
        return minted("verdict", *filter(None, self.claim), self.time.isoformat())

    @property
    def is_anonymous(self) -> bool:
        """A sheet with no `reviewer` column gives its own name as the reviewer."""
        return is_sheet(Path(self.reviewer))

    def agrees_with(self, other: "Verdict") -> bool:
        """Whether both have the same outcome and, on a finding, call for the same edit."""
        if self.outcome != other.outcome:
            return False
        if self.edit is None or other.edit is None or not self.claim.kind:
            return True
        return (self.edit.signature, self.value) == (other.edit.signature, other.value)

    def choice_among(self, edits: Sequence[Edit]) -> int | None:
        """The place of the accepted edit among a card's, or None if the card no longer has it."""
        if self.edit is None:
            return 0
        signatures = [edit.signature for edit in edits]
        return signatures.index(self.edit.signature) if self.edit.signature in signatures else None

    def replaces(self, earlier: "Verdict") -> bool:
        """People replace their own verdicts, and a sheet replaces what its row showed."""
        if self.unread and not earlier.unread:
            return False
        is_own = earlier.reviewer == self.reviewer
        if self.seen is None:
            return is_own or earlier.is_anonymous
        was_shown = earlier.time <= self.seen
        if is_own:
            return was_shown or earlier.seen is not None
        return was_shown and (self.is_anonymous or earlier.is_anonymous)


class Standing(NamedTuple):
    """The verdicts on a claim that no later one has replaced."""

    verdicts: tuple[Verdict, ...]
    decisive: Verdict
    """The latest of those that count most: read before unread, and decided before unsure."""
    outcome: str
    """That verdict's, or `disputed`."""

    @classmethod
    def of(cls, oldest_first: Iterable[Verdict]) -> "Standing":
        held: list[Verdict] = []
        for verdict in oldest_first:
            held = [*(one for one in held if not verdict.replaces(one)), verdict]
        read = [one for one in held if not one.unread] or held
        decided = [one for one in read if one.outcome != UNSURE] or read
        agree = all(one.agrees_with(decided[-1]) for one in decided)
        return cls(tuple(held), decided[-1], decided[-1].outcome if agree else DISPUTED)

    @property
    def words(self) -> str:
        return DISPUTED if self.outcome == DISPUTED else self.decisive.words

    @property
    def time(self) -> datetime:
        return max(verdict.time for verdict in self.verdicts)
