"""What the page asks for, and what it changes. Each public method is one of its calls."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from functools import cached_property, lru_cache

import numpy as np

from sparqlmine.arrays import Ints
from sparqlmine.errors import UsageError
from sparqlmine.evaluation.sampling import Draw, drawn, latest_draw
from sparqlmine.formats.change_set import ChangeSet
from sparqlmine.formats.fact_export import as_triple
from sparqlmine.formats.prediction_reading import PredictionFile
from sparqlmine.formats.prediction_table import as_json
from sparqlmine.formats.verdict_history import VerdictHistory
from sparqlmine.formats.verdicts import ACCEPTED, NEVER, OUTCOMES, REJECTED, UNREAD, Verdict
from sparqlmine.predictions.record import WRONG, Claim
from sparqlmine.review_page.listing import OPEN, REPAIRS, STATES, Filter, Json, Listing
from sparqlmine.terms.graph_choice import DEFAULT_GRAPH, graph_name
from sparqlmine.terms.names import Names

GROUP_SAMPLE = 20
"""How many of a relation's repairs are read before the rest can be accepted."""
_MOST_RIVALS = 8
_DBPEDIA = re.compile(r"https?://(?:([a-z-]+)\.)?dbpedia\.org/resource/(.+)")


def page_of(iri: str) -> str | None:
    """Where a person can read about a resource. Only http(s) IRIs are links."""
    if found := _DBPEDIA.fullmatch(iri):
        return f"https://{found[1] or 'en'}.wikipedia.org/wiki/{found[2]}"
    return iri if iri.startswith(("http://", "https://")) else None


class Desk:
    """One thread at a time may call it."""

    def __init__(self, predictions: PredictionFile, history: VerdictHistory, reviewer: str) -> None:
        self._predictions, self._history, self._reviewer = predictions, history, reviewer
        self._prediction = lru_cache(1000)(predictions.__getitem__)
        self._listing, self._version = Listing(predictions), 0
        self._draws = lru_cache(1)(lambda samples: latest_draw(predictions, samples))
        self.owner = f"{history.own and history.own.resolve()} {reviewer}"
        """Whose verdicts these are, and where they go."""

    def status(self) -> Json:
        """Take in what anyone has saved. `version` changes whenever a verdict does."""
        history = self._history
        history.refresh()
        if history.changed:
            self._listing.update(history.changed, history.standing)
            history.changed.clear()
            self._version += 1
        return {"version": self._version, "progress": self._listing.progress()}

    def places(self, **wanted: object) -> Json:
        return {"places": self._places(Filter(**wanted)).tolist()}  # type: ignore[arg-type]

    def cards(self, places: Iterable[int]) -> Json:
        return {"cards": list(map(self._card, places))}

    def overview(self) -> Json:
        history = self._history
        return self._listing.tables() | {
            "owner": self.owner,
            "file": str(history.own),
            "reviewer": self._reviewer,
            "read": history.note,
            "taught_by": self._listing.taught[0].verdicts,
            "sample": asdict(self._draw.report(history.standing)) if self._draw else None,
            "actions": list(filter(None, map(self._action, history.unread_actions()))),
        }

    def judge(self, claim: Sequence[str], outcome: str, alone: bool = False) -> Json:
        """The verdict also covers the predictions that are tied to this one, unless `alone`."""
        place = self._place_of(claim)
        before = self._judged(own_claim := self._predictions.claims[place])
        places = [place] if alone else [place, *self._tied_to(place)]
        verdicts = [self._verdict(own, outcome) for own in places]
        saved = self._save([one._replace(twins="") for one in verdicts] if alone else verdicts)
        labels = {"labels": self._predictions.labels(place)}
        return saved | {"before": before, "after": self._judged(own_claim) | labels}

    def judge_premise(self, claim: Sequence[str], premise: Sequence[str], outcome: str) -> Json:
        """`accepted` says that the premise is wrong, as it does of a finding."""
        fault = Claim(*premise[:3])._replace(kind=WRONG)
        if fault.fact not in self._predictions.premises(self._prediction(self._place_of(claim))):
            raise UsageError("This prediction no longer has that premise. Reload the page.")
        return self._save([Verdict(NEVER, fault, outcome, self._reviewer)])

    def left_of_rule(self, rule: str, wanted: Json) -> Json:
        left = self._left_of_rule(rule)
        outside = np.setdiff1d(left, self._places(Filter(**wanted)))
        return {"left": len(left), "outside": len(outside)}

    def reject_rule(self, rule: str) -> Json:
        return self._save_unread(self._left_of_rule(rule), REJECTED)

    def group(self, relation: str) -> Json:
        """How far the sample of a relation's repairs is read, and how many others are left."""
        state, sample = self._listing.state, self._group_sample(relation)
        states = [STATES[own] for own in state[sample]]
        unread = sum(map(states.count, (STATES[OPEN], *UNREAD.values())))
        left = self._listing.places(Filter(relation, verdict="open", kind=REPAIRS), None)
        counts = {"size": len(sample), "unread": unread, "accepted": states.count(ACCEPTED)}
        return counts | {"left": len(np.setdiff1d(left, sample))}

    def accept_group(self, relation: str) -> Json:
        if (group := self.group(relation))["accepted"] < group["size"]:
            raise UsageError("A group is accepted only once all of its sample is. Read that first.")
        left = self._listing.places(Filter(relation, verdict="open", kind=REPAIRS), None)
        return self._save_unread(left, ACCEPTED)

    def undo(self, time: str) -> Json:
        self._history.undo(datetime.fromisoformat(time))
        return {}

    def changes(self) -> Json:
        changes = ChangeSet(self._history, self._predictions.routes)
        return {
            "added": len(changes.added),
            "deleted": len(changes.deleted),
            "notes": changes.notes,
        }

    def download(self, name: str, graph: str) -> Json:
        changes = ChangeSet(self._history, self._predictions.routes)
        if name.endswith(".ru"):
            named = graph_name(graph.strip() or DEFAULT_GRAPH, Names())
            write = changes.undo if name == "undo.ru" else changes.update
            return {"text": "".join(write(None if named == DEFAULT_GRAPH else named))}
        facts = [changes.deleted] if name == "deletions.nt" else changes.added_triples()
        triples = sorted({triple for fact in facts for triple in fact})
        return {"text": "".join(f"{as_triple(triple)} .\n" for triple in triples)}

    @property
    def _draw(self) -> Draw | None:
        return self._draws(tuple(self._history.samples))

    def _places(self, wanted: Filter) -> Ints:
        sample = None
        if wanted.order == "sample" and self._draw:
            sample = np.array([place for unit in self._draw.units for place in unit], int)
        elif wanted.order == "group":
            sample = self._group_sample(wanted.relation)
        return self._listing.places(wanted, sample)

    def _group_sample(self, relation: str) -> Ints:
        members = self._listing.relation.where(relation) & self._listing.kind.where(REPAIRS)
        places = {" ".join(self._predictions.claims[n]): n for n in np.flatnonzero(members)}
        return np.array([places[key] for key in drawn(places, GROUP_SAMPLE, seed=0)], int)

    def _left_of_rule(self, rule: str) -> Ints:
        return np.flatnonzero(self._listing.rule.where(rule) & (self._listing.state == OPEN))

    def _place_of(self, claim: Sequence[str]) -> int:
        if (place := self._predictions.places.get(Claim(*claim))) is None:
            raise UsageError("This prediction is no longer in the file. Reload the page.")
        return place

    def _verdict(self, place: int, outcome: str, *, unread: bool = False) -> Verdict:
        claim = self._predictions.claims[place]
        # A rejected prediction changes no graph, so its evidence need not be read for its twins.
        twins = self._prediction(place).twins if outcome == ACCEPTED else ""
        via = self._predictions.routes.get(claim.fact, "")
        return Verdict(NEVER, claim, outcome, self._reviewer, unread, via, twins)

    def _save_unread(self, places: Ints, outcome: str) -> Json:
        verdicts = [self._verdict(place, outcome, unread=True) for place in places.tolist()]
        return {"time": self._history.record(verdicts).isoformat(), "count": len(verdicts)}

    def _save(self, verdicts: list[Verdict]) -> Json:
        """The page sends a verdict again if it got no answer, so a repeated one is saved once."""
        if (outcome := verdicts[0].outcome) not in OUTCOMES:
            raise UsageError(f"There is no verdict {outcome!r}.")
        held = [self._history.standing.get(verdict.claim) for verdict in verdicts]
        times = [
            own.time
            for own in held
            if own and (own.words, own.decisive.reviewer) == (outcome, self._reviewer)
        ]
        time = times[0] if len(times) == len(verdicts) else self._history.record(verdicts)
        self.status()
        return {"time": time.isoformat()}

    def _action(self, verdicts: list[Verdict]) -> Json | None:
        """A rule's rejection or a group's acceptance, if it concerns these predictions."""
        known = self._predictions.places
        if (place := next((known[v.claim] for v in verdicts if v.claim in known), None)) is None:
            return None
        first, about = verdicts[0], f"The repairs of {self._predictions.labels(place)[1]}"
        if first.outcome == REJECTED:
            about = self._predictions.rule_in_words(self._predictions.rules[place])
        figures = {"count": len(verdicts), "words": first.words, "reviewer": first.reviewer}
        return figures | {"time": first.time.isoformat(), "about": about}

    def _tied_to(self, place: int) -> list[int]:
        tie = self._predictions.ties[place]
        return [other for other in self._by_tie[tie] if other != place] if tie else []

    def _card(self, place: int) -> Json:
        found, claims = self._prediction(place), self._predictions.claims
        tied = self._tied_to(place)
        others = [p for p in self._by_subject[found.subject] if p != place and p not in tied]
        same_pair = [p for p in others if found.object and claims[p].object == found.object]
        same_relation = [p for p in others if claims[p].predicate == found.predicate]
        premises = self._predictions.premises(found).items()
        return {
            **as_json(found),
            **self._line(place),
            "stated": found.confidence,
            "evidence": found.evidence,
            "rule_words": self._predictions.rule_in_words(found.rule),
            "premises": [{"labels": own, **self._judged(Claim(*f, WRONG))} for f, own in premises],
            "subject_page": page_of(found.subject),
            "object_page": page_of(found.object),
            "tied": list(map(self._line, tied)),
            "same_pair": list(map(self._line, same_pair[:_MOST_RIVALS])),
            "same_relation": list(map(self._line, same_relation[:_MOST_RIVALS])),
        }

    def _line(self, place: int) -> Json:
        return {
            "place": place,
            "labels": self._predictions.labels(place),
            "confidence": self._listing.taught[1].item(place),
            **self._judged(self._predictions.claims[place]),
        }

    def _judged(self, claim: Claim) -> Json:
        own = self._history.standing.get(claim)
        verdicts = [(one.words, one.reviewer) for one in own.verdicts] if own else []
        return {"claim": claim, "state": own.words if own else STATES[OPEN], "verdicts": verdicts}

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
