"""Predictions beside their verdicts: what the page asks for, and what it changes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np

from sparqlmine.arrays import Flags, Ints
from sparqlmine.errors import UsageError
from sparqlmine.evaluation.metrics import BANDS, Share
from sparqlmine.evaluation.sampling import Draw
from sparqlmine.formats.prediction_reading import PredictionFile
from sparqlmine.formats.prediction_table import as_json
from sparqlmine.formats.verdicts import BY_RULE, OUTCOMES, REJECTED, Verdict, VerdictFile, latest
from sparqlmine.predictions.wording import plain
from sparqlmine.rules.rule import Atom

Json = dict[str, Any]
PAGE_ROWS = 50
STATES = ("open", *OUTCOMES, BY_RULE)
_OPEN, _ACCEPTED, _REJECTED, _UNSURE, _BY_RULE = range(len(STATES))
_KINDS = {"discoveries": 0, "repairs": 1}
_MOST_RIVALS = 8
_DBPEDIA = re.compile(r"https?://(?:([a-z-]+)\.)?dbpedia\.org/resource/(.+)")


@dataclass(frozen=True)
class Filter:
    relation: str = ""
    rule: str = ""
    verdict: str = ""
    kind: str = ""
    search: str = ""
    low: float = 0
    high: float = 1
    sample: bool = False


def page_of(iri: str) -> str | None:
    """Where a person can read about a resource. Only http(s) IRIs are links."""
    if found := _DBPEDIA.fullmatch(iri):
        return f"https://{found[1] or 'en'}.wikipedia.org/wiki/{found[2]}"
    return iri if iri.startswith(("http://", "https://")) else None


class Desk:
    """One thread at a time may call it."""

    def __init__(
        self,
        predictions: PredictionFile,
        file: VerdictFile,
        others: Iterable[Verdict],
        reviewer: str,
        draw: Draw | None,
    ) -> None:
        """`others` are verdicts that came with the predictions, from a spreadsheet."""
        self._predictions, self._file, self._others = predictions, file, latest(others)
        self._reviewer, self._draw = reviewer, draw
        self._facts = facts = predictions.facts
        self._place = {fact: place for place, fact in enumerate(facts)}
        self._confidence = np.array(predictions.confidences)
        self._relations, self._relation = _numbered(fact.predicate for fact in facts)
        self._rules, self._rule = _numbered(predictions.rules)
        self._kind = np.array(predictions.repairs, int)
        self._by_subject = _places_by(fact.subject for fact in facts)
        self._by_tie = _places_by(predictions.ties)
        self._state = np.zeros(len(facts), np.int8)
        self._update([*file.current, *self._others])

    def catch_up(self) -> None:
        if self._file.refresh():
            self._state[:] = _OPEN
            self._update([*self._file.current, *self._others])

    def page(self, wanted: Filter, after: int) -> Json:
        """`after` is a place in the order, which verdicts do not shift."""
        order = np.arange(len(self._state))
        if wanted.sample and self._draw:
            order = np.array([place for unit in self._draw.units for place in unit], int)
        chosen = np.flatnonzero(self._matching(wanted)[order])
        shown = chosen[chosen > after][:PAGE_ROWS].tolist()
        return {
            "total": len(chosen),
            "rows": [self._card(order.item(n)) | {"position": n} for n in shown],
        }

    def states(self, facts: Iterable[Atom]) -> list[str]:
        return [STATES[self._state[self._place_of(fact)]] for fact in facts]

    def progress(self) -> Json:
        return self._tally(np.bincount(self._state, minlength=len(STATES)))

    def judge(self, fact: Atom, outcome: str, *, alone: bool = False) -> datetime:
        """The verdict also covers the predictions that are tied to the fact, unless `alone`."""
        if outcome not in OUTCOMES:
            raise UsageError(f"There is no verdict {outcome!r}.")
        tied = self._tied_to(self._place_of(fact))
        facts = [fact] if alone else [fact, *(self._facts[place] for place in tied)]
        # A spreadsheet's verdict is copied first, so that saving the sheet again cannot revive it.
        if in_sheet := [self._others[own] for own in facts if own in self._others]:
            self._file.add(self._file.news_among(in_sheet))
        time = self._file.record(dict.fromkeys(facts, outcome), self._reviewer)
        self._update(facts)
        return time

    def left_of(self, rule: str) -> list[Atom]:
        left = self._is(self._rules, self._rule, rule) & (self._state == _OPEN)
        return [self._facts[place] for place in np.flatnonzero(left).tolist()]

    def reject_rule(self, rule: str) -> datetime:
        facts = self.left_of(rule)
        time = self._file.record(dict.fromkeys(facts, REJECTED), self._reviewer, by_rule=True)
        self._update(facts)
        return time

    def undo(self, time: datetime) -> None:
        self._update(self._file.undo(time))

    def overview(self) -> Json:
        def table(names: Iterable[str], groups: Ints, size: int) -> list[Json]:
            counts = np.bincount(groups * len(STATES) + self._state, minlength=size * len(STATES))
            rows = zip(names, counts.reshape(size, len(STATES)), strict=True)
            return [{"key": name, **self._tally(row)} for name, row in rows if row.any()]

        def largest_first(names: Mapping[str, int], groups: Ints) -> list[Json]:
            return sorted(table(names, groups, len(names)), key=lambda row: -row["total"])

        band = np.minimum((self._confidence * BANDS).astype(int), BANDS - 1)
        verdicts = (
            latest([*self._file.current.values(), *self._others.values()]) if self._draw else {}
        )
        return {
            "file": self._file.path.name,
            "reviewer": self._reviewer,
            "progress": self.progress(),
            "sample": asdict(self._draw.report(verdicts)) if self._draw else None,
            "relations": [
                row | {"label": self._relation_labels[row["key"]]}
                for row in largest_first(self._relations, self._relation)
            ],
            "rules": [row for row in largest_first(self._rules, self._rule) if row["key"]],
            "kinds": table(_KINDS, self._kind, len(_KINDS)),
            "bands": table((f"{n / BANDS}" for n in range(BANDS)), band, BANDS)[::-1],
        }

    def _tally(self, counts: Ints) -> Json:
        """What was rejected unread says nothing of precision."""
        right, wrong = counts.item(_ACCEPTED), counts.item(_REJECTED)
        return {
            "total": int(counts.sum()),
            **dict(zip(STATES, counts.tolist(), strict=True)),
            "precision": asdict(Share.among(right, right + wrong)),
        }

    def _place_of(self, fact: Atom) -> int:
        if fact not in self._place:
            raise UsageError("This prediction is no longer in the file. Reload the page.")
        return self._place[fact]

    def _update(self, facts: Iterable[Atom]) -> None:
        for fact in facts:
            if (place := self._place.get(fact)) is not None:
                both = filter(None, (self._file.current.get(fact), self._others.get(fact)))
                verdict = max(both, default=None)
                self._state[place] = STATES.index(verdict.words) if verdict else _OPEN

    def _matching(self, wanted: Filter) -> Flags:
        found = (self._confidence >= wanted.low) & (self._confidence <= wanted.high)
        if wanted.relation:
            found &= self._is(self._relations, self._relation, wanted.relation)
        if wanted.rule:
            found &= self._is(self._rules, self._rule, wanted.rule)
        if wanted.kind and not wanted.sample:  # a sample is of both kinds
            found &= self._is(_KINDS, self._kind, wanted.kind)
        if wanted.verdict:
            states = [n for n, state in enumerate(STATES) if state.startswith(wanted.verdict)]
            # A sample needs each of its predictions read.
            states += [_BY_RULE] * (wanted.sample and wanted.verdict == "open")
            found &= np.isin(self._state, states)
        for word in plain(wanted.search).split():
            found &= np.array([word in sentence for sentence in self._sentences], bool)
        return found

    @staticmethod
    def _is(names: Mapping[str, int], column: Ints, name: str) -> Flags:
        return column == names.get(name, -1)  # type: ignore[no-any-return]

    def _tied_to(self, place: int) -> list[int]:
        tie = self._predictions.ties[place]
        return [other for other in self._by_tie[tie] if other != place] if tie else []

    def _card(self, place: int) -> Json:
        found, facts = self._predictions[place], self._facts
        tied = self._tied_to(place)
        others = [p for p in self._by_subject[found.subject] if p != place and p not in tied]
        same_pair = [p for p in others if facts[p].object == found.object]
        same_relation = [p for p in others if facts[p].predicate == found.predicate]
        return {
            **as_json(found),
            **self._line(place),
            "evidence": found.evidence,
            "subject_page": page_of(found.subject),
            "object_page": page_of(found.object),
            "tied": list(map(self._line, tied)),
            "same_pair": list(map(self._line, same_pair[:_MOST_RIVALS])),
            "same_relation": list(map(self._line, same_relation[:_MOST_RIVALS])),
        }

    def _line(self, place: int) -> Json:
        return {
            "fact": self._facts[place],
            "sentence": self._sentence(place),
            "confidence": self._confidence.item(place),
            "state": STATES[self._state[place]],
        }

    def _sentence(self, place: int) -> str:
        return " → ".join(self._predictions.labels(place))

    @cached_property
    def _sentences(self) -> list[str]:
        return [plain(self._sentence(place)) for place in range(len(self._facts))]

    @cached_property
    def _relation_labels(self) -> dict[str, str]:
        places = {fact.predicate: place for place, fact in enumerate(self._facts)}
        return {iri: self._predictions.labels(place)[1] for iri, place in places.items()}


def _places_by(keys: Iterable[str]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return places


def _numbered(values: Iterable[str]) -> tuple[dict[str, int], Ints]:
    numbers: dict[str, int] = {}
    return numbers, np.array([numbers.setdefault(value, len(numbers)) for value in values], int)
