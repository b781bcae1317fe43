"""What the page asks for, and what it changes. Each public method is one of its calls."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np

from sparqlmine.curation.change_export import DELETIONS, INSERTIONS, change_file
from sparqlmine.curation.change_set import ChangeSet
from sparqlmine.curation.decisions import Decisions
from sparqlmine.curation.history import VerdictHistory
from sparqlmine.curation.page.card_view import CardView
from sparqlmine.curation.page.edit_view import edit_view, name_of
from sparqlmine.curation.page.listing import OPEN, REPAIRS, STATES, TYPES, Filter, Json, Listing
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.evaluation.sampling import Draw, drawn, latest_draw
from sparqlmine.formats.predictions.edit_text import terms_text
from sparqlmine.formats.predictions.reading import PredictionFile
from sparqlmine.formats.verdicts.verdict import ACCEPTED, NEVER, OUTCOMES, REJECTED, UNREAD, Verdict
from sparqlmine.results.edits import Edit
from sparqlmine.results.record import WRONG, Claim
from sparqlmine.results.typed_values import typed_term
from sparqlmine.runtime.arrays import Ints
from sparqlmine.terms.graph_choice import DEFAULT_GRAPH, graph_name
from sparqlmine.terms.names import Names
from sparqlmine.terms.quads import UNKNOWN_GRAPH

GROUP_SAMPLE = 20
"""So many of a relation's repairs, or of a class's types, are read before accepting the rest."""
_SIDES = {"additions": INSERTIONS, "deletions": DELETIONS}


class Desk:
    """One thread at a time may call it.

    A call that gives a verdict may have `given`, the time of the key press in milliseconds since
    1970. By that the desk knows a verdict that is sent twice, and one that arrives too late.
    """

    def __init__(self, predictions: PredictionFile, history: VerdictHistory, reviewer: str) -> None:
        self._predictions = predictions
        self._history = history
        self._reviewer = reviewer
        self._listing = Listing(predictions)
        self._view = CardView(predictions, history, self._listing)
        self._version = 0
        self._draws = lru_cache(1)(lambda samples: latest_draw(predictions, samples))
        self.owner = f"{history.destination and history.destination.resolve()} {reviewer}"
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
        """The places of the cards that match a filter, in order."""
        return {"places": self._places(Filter(**wanted)).tolist()}  # type: ignore[arg-type]

    def matches(self, **wanted: object) -> Json:
        """How many cards match a filter, and how many more match its search alone."""
        chosen = Filter(**wanted)  # type: ignore[arg-type]
        found = len(self._places(chosen))
        is_searching = bool(chosen.search.strip())
        everywhere = len(self._places(Filter(search=chosen.search))) if is_searching else found
        return {"found": found, "hidden": everywhere - found}

    def cards(self, places: Iterable[int]) -> Json:
        return {"cards": list(map(self._view.card, places))}

    def whole_edit(self, claim: Sequence[str], edit: str) -> Json:
        """All the lines of an edit, of which a card shows only the first."""
        chosen = self._edit(self._place_of(claim), edit) or Edit()
        return {"edit": edit_view(chosen, Claim(*claim), self._predictions.wording, whole=True)}

    def check_value(self, claim: Sequence[str], edit: str, value: str) -> Json:
        """Refuse a typed value that does not suit the edit, while its card is still in front."""
        return {"value": terms_text([self._term(self._edit(self._place_of(claim), edit), value)])}

    def overview(self) -> Json:
        history = self._history
        return self._listing.tables() | {
            "owner": self.owner,
            "file": str(history.destination),
            "reviewer": self._reviewer,
            "read": history.note,
            "taught_by": self._listing.taught[0].verdicts,
            "sample": asdict(self._draw.report(history.standing)) if self._draw else None,
            "actions": list(filter(None, map(self._action, history.unread_actions()))),
        }

    def judge(
        self,
        claim: Sequence[str],
        outcome: str,
        alone: bool = False,
        edit: str = "",
        value: str = "",
        given: int | None = None,
    ) -> Json:
        """The verdict also covers the predictions that are tied to this one, unless `alone`.

        `edit` names the chosen edit, if it is not the default, and `value` is what was typed.
        """
        place = self._place_of(claim)
        verdict = self._verdict(place, outcome)
        if outcome == ACCEPTED:
            chosen = self._edit(place, edit)
            if alone and chosen:
                chosen = Edit(chosen.changes[:1])
            verdict = verdict._replace(edit=chosen, value=self._term(chosen, value))
        tied = [] if alone else self._view.tied_to(place)
        before = self._view.judged(verdict.claim)
        saved = self._save([verdict, *(self._verdict(other, outcome) for other in tied)], given)
        after = self._view.judged(verdict.claim) | {"labels": self._predictions.labels(place)}
        return saved | {"before": before, "after": after}

    def judge_premise(
        self, claim: Sequence[str], premise: Sequence[str], outcome: str, given: int | None = None
    ) -> Json:
        """`accepted` says that the premise is wrong, as it does of a finding."""
        fault = Claim(*premise[:3])._replace(kind=WRONG)
        premises = self._predictions.premises(self._place_of(claim))
        if fault not in premises:
            raise UsageError("This prediction no longer has that premise. Reload the page.")
        edit = premises[fault] if outcome == ACCEPTED else None
        digest = self._predictions.digest
        verdict = Verdict(NEVER, fault, outcome, self._reviewer, edit=edit, cards=digest)
        return self._save([verdict], given)

    def left_of_rule(self, rule: str, wanted: Json) -> Json:
        left = self._left_of_rule(rule)
        outside = np.setdiff1d(left, self._places(Filter(**wanted)))
        return {"left": len(left), "outside": len(outside)}

    def reject_rule(self, rule: str) -> Json:
        return self._save_unread(self._left_of_rule(rule), REJECTED)

    def group(self, relation: str) -> Json:
        """How far the sample of a relation's repairs is read, and how many others are left."""
        sample = self._group_sample(relation)
        states = [STATES[state] for state in self._listing.state[sample]]
        return {
            "size": len(sample),
            "unread": sum(map(states.count, (STATES[OPEN], *UNREAD.values()))),
            "accepted": states.count(ACCEPTED),
            "left": len(np.setdiff1d(self._left_of_group(relation), sample)),
        }

    def accept_group(self, relation: str) -> Json:
        group = self.group(relation)
        if not 0 < group["size"] == group["accepted"]:
            raise UsageError("A group is accepted only once all of its sample is. Read that first.")
        return self._save_unread(self._left_of_group(relation), ACCEPTED)

    def undo(self, time: str | None = None) -> Json:
        """Withdraw the action of that time, or else this reviewer's last one on these cards.

        The file of verdicts is the history, so it outlasts a reload and knows whose each is.
        """
        if time is not None:
            self._history.undo(datetime.fromisoformat(time))
            return {}
        predictions = self._predictions
        verdicts = self._history.latest_action(self._reviewer, predictions.concerns)
        if not verdicts:
            return {"undone": None}
        first = verdicts[0]
        self._history.undo(first.time)
        claims = [verdict.claim for verdict in verdicts]
        places = sorted(predictions.places[one] for one in claims if one in predictions.places)
        undone = {
            "places": places if places else [predictions.resting_on(first.claim) or 0],
            "premise": None if places else first.claim,
            "labels": predictions.wording.labels_of(first.claim.fact),
            "unread": first.words if first.unread else None,
            "count": len(verdicts),
        }
        return {"undone": undone}

    def changes(self) -> Json:
        changes = ChangeSet(Decisions(self._history, self._predictions))
        return {
            "added": len(changes.added),
            "deleted": len(changes.deleted),
            "notes": changes.notes,
            "graphs": sorted(changes.graphs - {"", UNKNOWN_GRAPH}),
            "needs_graph": not changes.graphs.isdisjoint(("", UNKNOWN_GRAPH)),
        }

    def download(self, name: str, graph: str) -> Json:
        """One of the files that the view of the change set offers."""
        stem, format = name.split(".")
        decisions = Decisions(self._history, self._predictions)
        target = None
        if self.changes()["needs_graph"]:
            target = graph_name(graph.strip() or DEFAULT_GRAPH, Names())
        try:
            side = _SIDES.get(stem, "")
            file = change_file(decisions, format, side=side, undo=stem == "undo", graph=target)
        except SparqlmineError as error:  # trying again would not help
            raise UsageError(str(error)) from None
        return {"text": "".join(file.text)}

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

    def _group_members(self, relation: str) -> Ints:
        listing = self._listing
        is_grouped = listing.kind.where(REPAIRS) | listing.kind.where(TYPES)
        return np.flatnonzero(listing.relation.where(relation) & is_grouped)

    def _group_sample(self, relation: str) -> Ints:
        claims = self._predictions.claims
        places = {" ".join(claims[place]): place for place in self._group_members(relation)}
        return np.array([places[key] for key in drawn(places, GROUP_SAMPLE, seed=0)], int)

    def _left_of_group(self, relation: str) -> Ints:
        members = self._group_members(relation)
        return np.compress(self._listing.state[members] == OPEN, members)

    def _left_of_rule(self, rule: str) -> Ints:
        return np.flatnonzero(self._listing.rule.where(rule) & (self._listing.state == OPEN))

    def _place_of(self, claim: Sequence[str]) -> int:
        place = self._predictions.places.get(Claim(*claim))
        if place is None:
            raise UsageError("This prediction is no longer in the file. Reload the page.")
        return place

    def _edit(self, place: int, name: str = "") -> Edit | None:
        """A card's edit of this name, or else its default, if it has any."""
        edits = self._predictions.edits(place)
        chosen = next((edit for edit in edits if not name or name_of(edit) == name), None)
        if name and chosen is None:
            raise UsageError("This card no longer has that edit. Reload the page.")
        return chosen

    def _term(self, edit: Edit | None, typed: str) -> str:
        return typed_term(typed, edit or Edit(), self._predictions.wording.names)

    def _verdict(self, place: int, outcome: str, *, unread: bool = False) -> Verdict:
        claim = self._predictions.claims[place]
        edit = self._edit(place) if outcome == ACCEPTED else None
        digest = self._predictions.digest
        return Verdict(NEVER, claim, outcome, self._reviewer, unread, edit=edit, cards=digest)

    def _save_unread(self, places: Ints, outcome: str) -> Json:
        verdicts = [self._verdict(place, outcome, unread=True) for place in places.tolist()]
        self._history.record(verdicts)
        return {"count": len(verdicts)}

    def _save(self, verdicts: list[Verdict], given: int | None) -> Json:
        """`late` says that the reviewer has given a later verdict since, which stands."""
        if verdicts[0].outcome not in OUTCOMES:
            raise UsageError(f"There is no verdict {verdicts[0].outcome!r}.")
        time = None if given is None else NEVER + timedelta(milliseconds=given)
        verdicts = [verdict._replace(given=time) for verdict in verdicts]
        saved = self._history.outdates(verdicts[0])
        if saved is None:
            self._history.record([one for one in verdicts if not self._history.outdates(one)])
        self.status()
        return {"late": saved is not None and saved.given != time}

    def _action(self, verdicts: list[Verdict]) -> Json | None:
        """A rule's rejection or a group's acceptance, if it concerns these predictions."""
        known = self._predictions.places
        place = next((known[one.claim] for one in verdicts if one.claim in known), None)
        if place is None:
            return None
        first = verdicts[0]
        about = f"The group of {self._listing.group_label(place)}"
        if first.outcome == REJECTED:
            about = self._predictions.rule_in_words(self._predictions.rules[place])
        figures = {"count": len(verdicts), "words": first.words, "reviewer": first.reviewer}
        return figures | {"time": first.time.isoformat(), "about": about}
