"""The calibrated scorer, which teaches itself by hiding known facts. See docs/confidence.md."""

import gc
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, contains, distinct, lottery, unpack
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.counting.protocol import Engine
from sparqlmine.graph.index import Index
from sparqlmine.parallel import run_tasks
from sparqlmine.prediction.companions import find_companions
from sparqlmine.prediction.confidence import (
    MISSING_PER_KNOWN,
    NEAR_CERTAIN,
    by_rules_alone,
    expectedness,
    first_value,
    further_value,
)
from sparqlmine.prediction.evidence import Columns, Evidence, Ties, tells_of_subject
from sparqlmine.prediction.folds import FOLDS, NO_FOLD, Folds
from sparqlmine.prediction.kinds import Kinds
from sparqlmine.prediction.learner import Odds
from sparqlmine.prediction.shortlist import Shortlist, least_promise
from sparqlmine.predictions.conclusions import Concluder, Conclusions
from sparqlmine.predictions.matching import IndexMatcher
from sparqlmine.predictions.scores import ENOUGH_EXAMPLES, LEAST_EXAMPLES, Scores
from sparqlmine.rules.rule import MeasuredRule, Y

RuleFinder = Callable[[Engine, Sequence[str]], dict[str, list[MeasuredRule]]]
"""Gives each head's rules with their counts on the engine's graph."""


_MOST_HIDDEN = 30_000
_ROWS_AT_A_TIME = 20_000
_MOST_ROWS = 400_000
_WRONG_ROWS_KEPT = 0.03
_PRIOR_FACTS = 10
_HOPELESS = 0.01
_MANY_ENTITIES = 100_000


class _Examples(NamedTuple):
    rows: Floats
    right: Flags
    judged: Flags
    """The whole graph has a value for the functional end."""

    @classmethod
    def joined(cls, parts: Sequence["_Examples"], random: np.random.Generator) -> "_Examples":
        rows, right, judged = (np.concatenate(column) for column in zip(*parts, strict=True))
        kept = random.random(len(right)) * len(right) < _MOST_ROWS
        return cls(rows[kept], right[kept], judged[kept])


class _Lessons(NamedTuple):
    """What one head and one fold teach."""

    closed: _Examples
    choice: _Examples
    found_first: int
    """The hidden facts that were proposed again, for an end that was left with no value."""
    found_further: int


@dataclass(frozen=True)
class Lesson:
    """What the scorer is to learn."""

    find_rules: RuleFinder
    heads: Sequence[str]
    on_links: bool
    seed: int
    with_rule_evidence: bool = True


class CalibratedScorer:
    def __init__(self, engine: IndexEngine, lesson: Lesson) -> None:
        self._scope, self._lesson = engine.scope, lesson
        edges = self._edges = engine.index.edges
        self._folds = Folds(edges, find_companions(engine), lesson.seed, on_links=lesson.on_links)
        self._links = Ties(edges.links, len(edges.terms)) if lesson.on_links else None
        self.engine, self._kinds = engine, Kinds(edges)
        self._least_promise = least_promise(len(edges.open_links), len(edges.relations))
        by_size = sorted(edges.relations, key=lambda relation: -edges.relations[relation].facts)
        self._place = {relation: place for place, relation in enumerate(by_size)}
        self._rounds = 0
        self._pair_columns: Flags = np.zeros(0, bool)
        self._found_again: Counter[tuple[str, bool]] = Counter()
        self.examples = 0
        """How many hidden facts the rules found again, and the scorer learned from."""

    def learn(self, jobs: int) -> bool:
        """Hide one fold after another and fit the models. False if there is too little to go by."""
        closed: list[_Examples] = []
        choices: list[_Examples] = []
        while self._rounds < FOLDS and self.examples < ENOUGH_EXAMPLES:
            for head, lessons in self._hide(self._rounds, jobs).items():
                closed.append(lessons.closed)
                choices.append(lessons.choice)
                self.examples += lessons.found_first + lessons.found_further
                self._found_again.update(
                    {(head, False): lessons.found_first, (head, True): lessons.found_further}
                )
            self._rounds += 1
            if len(self._edges.terms) > _MANY_ENTITIES:
                gc.collect()  # the round's index hangs in a cycle, through its engine's caches
        if self.examples < LEAST_EXAMPLES:
            return False
        seed = self._lesson.seed
        random = np.random.default_rng(seed)
        every, choice = _Examples.joined(closed, random), _Examples.joined(choices, random)
        models = [
            (every.rows, every.right),
            (every.rows[np.ix_(every.judged, self._pair_columns)], every.right[every.judged]),
            (choice.rows, choice.right),
        ]
        self._missing, self._evidence_odds, self._choice = run_tasks(
            lambda lesson: Odds(*lesson, seed), models, jobs, "Fitting the scorer"
        )
        self._evidence = Evidence(self._edges, self._links, self._scope.link_predicate, self._kinds)
        self.conclude = self._concluder(self.engine)
        return True

    def _concluder(self, engine: IndexEngine) -> Concluder:
        if self._lesson.on_links:
            return Shortlist(engine, self._kinds, self._least_promise)
        return partial(Conclusions.of, matcher=IndexMatcher(engine, on_open_links=False))

    def __call__(self, conclusions: Conclusions) -> Scores:
        columns = self._columns(self._evidence, conclusions, slice(None))
        kept, every = _share_kept(columns), np.ones(len(conclusions.pairs), bool)
        missing = _odds(self._missing, columns, every) * kept * FOLDS * MISSING_PER_KNOWN
        accompanied = self._folds.fold_of(conclusions.relation, conclusions.pairs) != NO_FOLD
        has_value = columns["has_value"].astype(bool)
        further, first = has_value, ~has_value
        for own, kind in ((further, True), (first, False)):
            missing[own] *= self._restraint(
                conclusions.relation, kind, np.tanh(missing[own & ~accompanied]).sum()
            )

        confidence = np.zeros(len(every))
        confidence[further] = further_value(missing[further])
        confidence[first] = expectedness(missing[first], np.ones(1))
        first &= confidence > _HOPELESS  # the other models cost time, and would change little
        of_pair = {name: own for name, own in columns.items() if not tells_of_subject(name)}
        evidence = _odds(self._evidence_odds, of_pair, first) * kept[first] * FOLDS
        confidence[first] = first_value(
            missing[first], evidence, _odds(self._choice, columns, first)
        )
        confidence = np.maximum(confidence, by_rules_alone(conclusions, NEAR_CERTAIN))
        if accompanied.any():
            # Hiding never leaves a twin or inverse behind, so the models know nothing of that.
            doubt = (1 - confidence) * (1 - by_rules_alone(conclusions))
            confidence[accompanied] = 1 - doubt[accompanied]
        return Scores(
            np.minimum(confidence, 0.99).round(5),
            columns["object_uses"].astype(np.int32),
            columns["link_returned"].astype(bool) if self._links else None,
        )

    def _restraint(self, head: str, has_value: bool, promised: float) -> float:
        """A factor that keeps a relation from promising more facts than hiding bore out.

        The whole graph is denser than the ones learned from, so all its proposals look better.
        """
        found = self._found_again[head, has_value] * MISSING_PER_KNOWN * FOLDS
        return min(1.0, (found + _PRIOR_FACTS) / (promised * self._rounds + _PRIOR_FACTS))

    def _hide(self, fold: int, jobs: int) -> dict[str, _Lessons]:
        """Examples from a graph without the fold, whose rules and counts know nothing of it."""
        hidden = self._folds.hidden(fold)
        visible = self._edges.without(hidden)
        engine = IndexEngine(Index(visible), self._scope)
        conclude = self._concluder(engine)
        share = min(1.0, _MOST_HIDDEN / max(sum(map(len, hidden.values())), 1))
        links = self._links
        if links is not None and visible.links is not links.pairs:
            links = Ties(visible.links, len(visible.terms))
        evidence = Evidence(visible, links, self._scope.link_predicate, self._kinds)

        def examples(head: str) -> _Lessons | None:
            conclusions = conclude(head, rules[head])
            end = int(visible.relations[head].functional_variable == Y)
            found = unpack(conclusions.pairs[contains(hidden[head], conclusions.pairs)])[end]
            further = int(contains(distinct(unpack(visible.facts[head])[end]), found).sum())
            if not len(conclusions.pairs):
                return None
            # All of a subject's proposals are drawn together, since they are each other's rivals.
            drawn = np.flatnonzero(lottery(conclusions.pairs >> 32, self._lesson.seed) < share)
            pairs, columns = conclusions.pairs[drawn], self._columns(evidence, conclusions, drawn)
            right = contains(hidden[head], pairs)
            # A proposal beside its companion is never a hidden fact, so it teaches nothing.
            fair = np.isin(self._folds.fold_of(head, pairs), (NO_FOLD, fold))
            random = np.random.default_rng([self._lesson.seed, fold, self._place[head]])
            closed = fair & (right | (random.random(len(pairs)) < _share_kept(columns)))
            ends = unpack(pairs)[end]
            has_value = columns["has_value"].astype(bool)
            lost_its_value = contains(distinct(unpack(hidden[head])[end]), ends) & ~has_value
            judged, choice = has_value | lost_its_value, fair & lost_its_value
            self._pair_columns = ~np.array([tells_of_subject(name) for name in columns])
            return _Lessons(
                _Examples(_as_rows(columns, closed), right[closed], judged[closed]),
                _Examples(_as_rows(columns, choice), right[choice], judged[choice]),
                len(found) - further,
                further,
            )

        heads = [head for head in self._lesson.heads if head in visible.facts]
        rules = self._lesson.find_rules(engine, heads)
        found = run_tasks(examples, heads, jobs, f"Learning from hidden facts, round {fold + 1}")
        return {head: pair for head, pair in zip(heads, found, strict=True) if pair}

    def _columns(
        self, evidence: Evidence, conclusions: Conclusions, drawn: Ints | slice
    ) -> Columns:
        relation, pairs = conclusions.relation, conclusions.pairs[drawn]
        size = self._edges.relations[relation]
        of_relation = {
            "relation": self._place[relation],
            "values_per_subject": size.facts / size.subjects,
            "subjects_per_object": size.facts / size.objects,
        }
        columns: Columns = {
            name: np.broadcast_to(np.float32(value), len(pairs))
            for name, value in of_relation.items()
        }
        columns |= evidence.of_entities(relation, pairs)
        if self._lesson.with_rule_evidence:
            columns |= {name: own[drawn] for name, own in evidence.of_rules(conclusions).items()}
        return columns


def _as_rows(columns: Columns, chosen: Flags | Ints) -> Floats:
    return np.array([column[chosen] for column in columns.values()], np.float32).T


def _odds(model: Odds, columns: Columns, chosen: Flags) -> Floats:
    places = np.flatnonzero(chosen)
    parts = np.array_split(places, len(places) // _ROWS_AT_A_TIME + 1)
    return np.concatenate([model(_as_rows(columns, part)) for part in parts])


def _share_kept(columns: Columns) -> Floats:
    """The share of wrong examples that training keeps: more of those that look right."""
    promise = np.maximum(columns.get("rule_yield", 0), columns["share_of_object_ties"])
    kept: Floats = np.minimum(_WRONG_ROWS_KEPT * (1 + 20 * promise), 1)
    return kept
