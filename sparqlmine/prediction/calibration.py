"""The calibrated scorer, which teaches itself by hiding known facts. See docs/confidence.md."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, contains, distinct, unpack
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.counting.protocol import Engine
from sparqlmine.graph.index import Index
from sparqlmine.parallel import run_tasks
from sparqlmine.prediction.companions import find_companions
from sparqlmine.prediction.conclusions import Conclusions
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
from sparqlmine.prediction.learner import Odds
from sparqlmine.prediction.matching import IndexMatcher
from sparqlmine.prediction.scores import LEAST_EXAMPLES, Scores
from sparqlmine.rules.rule import MeasuredRule, Y

RuleFinder = Callable[[Engine, str], list[MeasuredRule]]
"""Gives a head's rules with their counts on the engine's graph."""


_ENOUGH_EXAMPLES = 8_000
_MOST_ROWS = 400_000
_WRONG_ROWS_KEPT = 0.03
_PRIOR_FACTS = 10
_HOPELESS = 0.01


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
        self._evidence = Evidence(edges, self._links, self._scope.link_predicate)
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
        while self._rounds < FOLDS and self.examples < _ENOUGH_EXAMPLES:
            for head, (head_closed, head_choice) in self._hide(self._rounds, jobs).items():
                closed.append(head_closed)
                choices.append(head_choice)
                self.examples += int(head_closed.right.sum())
                self._found_again[head, False] += int(head_choice.right.sum())
                self._found_again[head, True] += int(
                    head_closed.right.sum() - head_choice.right.sum()
                )
            self._rounds += 1
        if self.examples < LEAST_EXAMPLES:
            return False
        seed = self._lesson.seed
        random = np.random.default_rng(seed)
        every, choice = _Examples.joined(closed, random), _Examples.joined(choices, random)
        lessons = [
            (every.rows, every.right),
            (every.rows[np.ix_(every.judged, self._pair_columns)], every.right[every.judged]),
            (choice.rows, choice.right),
        ]
        self._missing, self._evidence_odds, self._choice = run_tasks(
            lambda lesson: Odds(*lesson, seed), lessons, jobs, "Fitting the scorer"
        )
        return True

    def __call__(self, conclusions: Conclusions) -> Scores:
        columns = self._columns(self._evidence, conclusions)
        rows = _as_rows(columns, slice(None))
        kept = _share_kept(columns)
        missing = self._missing(rows) * kept * FOLDS * MISSING_PER_KNOWN
        accompanied = self._folds.fold_of(conclusions.relation, conclusions.pairs) != NO_FOLD
        has_value = columns["has_value"].astype(bool)
        further, first = has_value, ~has_value
        for own, kind in ((further, True), (first, False)):
            missing[own] *= self._restraint(
                conclusions.relation, kind, np.tanh(missing[own & ~accompanied]).sum()
            )

        confidence = np.zeros(len(rows))
        confidence[further] = further_value(missing[further])
        confidence[first] = expectedness(missing[first], np.ones(1))
        first &= confidence > _HOPELESS  # the other models cost time, and would change little
        evidence = (
            self._evidence_odds(rows[np.ix_(first, self._pair_columns)]) * kept[first] * FOLDS
        )
        confidence[first] = first_value(missing[first], evidence, self._choice(rows[first]))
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

    def _hide(self, fold: int, jobs: int) -> dict[str, tuple[_Examples, _Examples]]:
        """Examples from a graph without the fold, whose rules and counts know nothing of it."""
        hidden = self._folds.hidden(fold)
        visible = self._edges.without(hidden)
        engine = IndexEngine(Index(visible), self._scope)
        matcher = IndexMatcher(engine, self._lesson.on_links)
        links = self._links
        if links is not None and visible.links is not links.pairs:
            links = Ties(visible.links, len(visible.terms))
        evidence = Evidence(visible, links, self._scope.link_predicate)

        def examples(head: str) -> tuple[_Examples, _Examples] | None:
            conclusions = Conclusions.of(head, self._lesson.find_rules(engine, head), matcher)
            pairs = conclusions.pairs
            if not len(pairs):
                return None
            columns, right = self._columns(evidence, conclusions), contains(hidden[head], pairs)
            # A proposal beside its companion is never a hidden fact, so it teaches nothing.
            fair = np.isin(self._folds.fold_of(head, pairs), (NO_FOLD, fold))
            random = np.random.default_rng([self._lesson.seed, fold, self._place[head]])
            closed = fair & (right | (random.random(len(pairs)) < _share_kept(columns)))
            end = int(visible.relations[head].functional_variable == Y)
            ends = unpack(pairs)[end]
            has_value = columns["has_value"].astype(bool)
            lost_its_value = contains(distinct(unpack(hidden[head])[end]), ends) & ~has_value
            judged, choice = has_value | lost_its_value, fair & lost_its_value
            self._pair_columns = ~np.array([tells_of_subject(name) for name in columns])
            return (
                _Examples(_as_rows(columns, closed), right[closed], judged[closed]),
                _Examples(_as_rows(columns, choice), right[choice], judged[choice]),
            )

        heads = [head for head in self._lesson.heads if head in visible.facts]
        found = run_tasks(examples, heads, jobs, f"Learning from hidden facts, round {fold + 1}")
        return {head: pair for head, pair in zip(heads, found, strict=True) if pair}

    def _columns(self, evidence: Evidence, conclusions: Conclusions) -> Columns:
        relation, pairs = conclusions.relation, conclusions.pairs
        size = self._edges.relations[relation]
        of_relation = {
            "relation": self._place[relation],
            "values_per_subject": size.facts / size.subjects,
            "subjects_per_object": size.facts / size.objects,
        }
        columns: Columns = {name: np.full(len(pairs), value) for name, value in of_relation.items()}
        columns |= evidence.of_entities(relation, pairs)
        if self._lesson.with_rule_evidence:
            columns |= evidence.of_rules(conclusions)
        return columns


def _as_rows(columns: Columns, chosen: Flags | slice) -> Floats:
    places: Ints | slice = chosen if isinstance(chosen, slice) else np.flatnonzero(chosen)
    return np.array([column[places] for column in columns.values()], np.float32).T


def _share_kept(columns: Columns) -> Floats:
    """The share of wrong examples that training keeps: more of those that look right."""
    promise = np.maximum(columns.get("rule_yield", 0), columns["share_of_object_ties"])
    kept: Floats = np.minimum(_WRONG_ROWS_KEPT * (1 + 20 * promise), 1)
    return kept
