"""A prediction or a finding as the page shows it, with its neighbours and its verdicts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from sparqlmine.curation.history import VerdictHistory
from sparqlmine.curation.page.edit_view import edit_view
from sparqlmine.curation.page.listing import OPEN, STATES, Json, Listing, group_of
from sparqlmine.formats.predictions.edit_text import terms_text
from sparqlmine.formats.predictions.reading import PredictionFile
from sparqlmine.formats.predictions.table import as_json
from sparqlmine.formats.verdicts.verdict import ACCEPTED
from sparqlmine.results.record import Claim, Prediction

_MOST_RIVALS = 8
_DBPEDIA = re.compile(r"https?://(?:([a-z-]+)\.)?dbpedia\.org/resource/(.+)")


def page_of(iri: str) -> str | None:
    """Where a person can read about a resource. Only http(s) IRIs are links."""
    if found := _DBPEDIA.fullmatch(iri):
        return f"https://{found[1] or 'en'}.wikipedia.org/wiki/{found[2]}"
    return iri if iri.startswith(("http://", "https://")) else None


class CardView:
    """Describes the cards of one file to the page."""

    def __init__(
        self, predictions: PredictionFile, history: VerdictHistory, listing: Listing
    ) -> None:
        self._predictions = predictions
        self._history = history
        self._listing = listing
        self.prediction = lru_cache(1000)(predictions.__getitem__)
        self._unchanging = lru_cache(1000)(self._without_verdicts)

    def card(self, place: int) -> Json:
        found = self.prediction(place)
        claims = self._predictions.claims
        tied = self.tied_to(place)
        others = [one for one in self._by_subject[found.subject] if one not in (place, *tied)]
        value = claims[place].object
        same_pair = [one for one in others if value and claims[one].object == value]
        same_relation = [one for one in others if claims[one].predicate == found.predicate]
        card = self._unchanging(place)
        return {
            **card,
            **self._line(place),
            **self._accepted_edit(found),
            "premises": [one | self.judged(one["claim"]) for one in card["premises"]],
            "tied": list(map(self._line, tied)),
            "same_pair": list(map(self._line, same_pair[:_MOST_RIVALS])),
            "same_relation": list(map(self._line, same_relation[:_MOST_RIVALS])),
        }

    def judged(self, claim: Claim) -> Json:
        """What holds for a claim, and who said so."""
        standing = self._history.standing.get(claim)
        if standing is None:
            return {"claim": claim, "state": STATES[OPEN], "verdicts": []}
        verdicts = [(verdict.words, verdict.reviewer) for verdict in standing.verdicts]
        return {"claim": claim, "state": standing.words, "verdicts": verdicts}

    def tied_to(self, place: int) -> list[int]:
        """The places of the predictions that say the same as this one."""
        tie = self._predictions.ties[place]
        return [other for other in self._by_tie[tie] if other != place] if tie else []

    def _without_verdicts(self, place: int) -> Json:
        found = self.prediction(place)
        wording = self._predictions.wording
        premises = [
            {
                "claim": claim,
                "labels": wording.labels_of(claim.fact),
                "edit": edit_view(edit, claim, wording),
            }
            for claim, edit in self._predictions.premises(place).items()
        ]
        fields = as_json(found)
        del fields["edit"]  # whose text may be very long
        return {
            **fields,
            "stated": found.confidence,
            "group": group_of(found.claim),
            "evidence": found.evidence,
            "rule_words": self._predictions.rule_in_words(found.rule),
            "edits": [edit_view(edit, found.claim, wording) for edit in found.edits],
            "premises": premises,
            "subject_page": page_of(found.subject),
            "object_page": page_of(found.object),
        }

    def _accepted_edit(self, found: Prediction) -> Json:
        """The edit and the value that the card was accepted with, or else its default."""
        standing = self._history.standing.get(found.claim)
        if standing is None or standing.outcome != ACCEPTED:
            return {"choice": 0, "value": "", "alone": False, "outdated": False}
        verdict = standing.decisive
        choice = verdict.choice_among(found.edits)
        is_cut = verdict.edit is not None and len(verdict.edit.changes) < len(found.edit.changes)
        return {
            "choice": choice or 0,
            "value": terms_text([verdict.value]) if choice is not None else "",
            "alone": bool(found.tie) and is_cut,
            "outdated": choice is None,
        }

    def _line(self, place: int) -> Json:
        return {
            "place": place,
            "labels": self._predictions.labels(place),
            "confidence": self._listing.taught[1].item(place),
            **self.judged(self._predictions.claims[place]),
        }

    @cached_property
    def _by_subject(self) -> dict[str, list[int]]:
        return _places_by(claim.subject for claim in self._predictions.claims)

    @cached_property
    def _by_tie(self) -> dict[str, list[int]]:
        return _places_by(self._predictions.ties)


def _places_by(keys: Iterable[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return places
