"""Joins verdicts to the cards that they concern, to learn which edits the curators accepted."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sparqlmine.curation.history import VerdictHistory
from sparqlmine.formats.predictions.reading import PredictionFile
from sparqlmine.formats.turtle import STORED_NAMES
from sparqlmine.formats.verdicts.verdict import ACCEPTED, DISPUTED, Verdict
from sparqlmine.results.edits import Change, Edit
from sparqlmine.results.insertions import assumed_edit
from sparqlmine.results.record import WRONG, Claim
from sparqlmine.results.wording import Wording
from sparqlmine.terms.scope import Scope

_DISPUTED = "facts on which reviewers disagree"
_OF_OTHER_CARDS = "accepted verdicts that concern no card of this file"
_OUTDATED = "findings that no longer offer the edit that was accepted; review them again"
_NOT_IN_THE_SHEET = "findings whose edit the sheet does not hold; save the audit as .ttl"
_NO_EDIT = "confirmed faults for which no edit was known or typed"


class Decision(NamedTuple):
    """An accepted card, and what it changes."""

    verdict: Verdict
    edit: Edit


class Decisions:
    """The accepted edits of one file's cards, and of the premises that those cards show."""

    def __init__(
        self,
        history: VerdictHistory,
        cards: PredictionFile | None,
        takes: Callable[[Claim], bool] = lambda claim: True,
        *,
        only_cards: bool = True,
    ) -> None:
        """Without `only_cards`, a verdict that has no card stands for the edit that it records."""
        self._history = history
        self._cards = cards
        self._only_cards = only_cards
        self.wording = cards.wording if cards else Wording({}, STORED_NAMES, Scope())
        self.left_out: Counter[str] = Counter()
        """How many verdicts change nothing, by the reason."""
        self.accepted = list(self._accepted(takes))

    def is_of_a_path(self, verdict: Verdict) -> bool:
        """Whether the verdict accepts a new fact of a named path."""
        place = self._cards.places.get(verdict.claim) if self._cards else None
        route = self._cards[place].via if self._cards and place is not None else verdict.via
        return bool(route) and not verdict.claim.kind

    def _accepted(self, takes: Callable[[Claim], bool]) -> Iterator[Decision]:
        true, false = self._history.true_and_false()
        for claim, standing in sorted(self._history.standing.items()):
            if standing.outcome not in (ACCEPTED, DISPUTED) or not takes(claim):
                continue
            verdict = standing.decisive
            edits = self._edits_offered(verdict)
            if edits is None:
                self.left_out[_OF_OTHER_CARDS] += standing.outcome == ACCEPTED
            elif standing.outcome == DISPUTED:
                self.left_out[_DISPUTED] += 1
            elif not edits:
                self.left_out[_NOT_IN_THE_SHEET] += 1
            elif (choice := verdict.choice_among(edits)) is None:
                self.left_out[_OUTDATED] += 1
            elif claim.fact not in (true if claim.kind == WRONG else false):
                edit = self._as_decided(edits[choice], verdict)
                self.left_out[_NO_EDIT] += not edit.changes
                yield Decision(verdict, edit)

    def _edits_offered(self, verdict: Verdict) -> tuple[Edit, ...] | None:
        """The edits of the verdict's card, or None if there is no such card."""
        cards, claim = self._cards, verdict.claim
        if cards and (place := cards.places.get(claim)) is not None:
            edits = cards.edits(place)
            if cards.ties[place] and verdict.edit is None and not verdict.twins:
                # This is how format 2 records a verdict that does not cover the tied facts.
                return (Edit(edits[0].changes[:1]),)
            return edits
        if cards and (place := cards.resting_on(claim)) is not None:
            return (cards.premises(place)[claim],)
        if self._only_cards:
            return None
        return (verdict.edit or assumed_edit(claim, verdict.twins, verdict.via),)

    def _as_decided(self, edit: Edit, verdict: Verdict) -> Edit:
        """Nothing that the curator was not shown, and no twin that has another verdict."""
        if verdict.edit is not None:
            edit = edit.limited_to(verdict.edit)
        edit = edit.with_value(verdict.value)

        def is_wanted(change: Change) -> bool:
            if change is edit.changes[0] or len(change.quads) > 1:
                return True
            claim = Claim.of(change.quads[0].triple, WRONG if change.deleted else "")
            standing = self._history.standing.get(claim)
            return standing is None or standing.outcome == ACCEPTED

        return edit.keeping(is_wanted)
