"""Scores the candidates of a method, one relation at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from sparqlmine.arrays import Floats, Ints
from sparqlmine.counting.protocol import Engine
from sparqlmine.mining.budget import Reach
from sparqlmine.mining.workers import Workers
from sparqlmine.predictions.conclusions import FORMULAS, Conclusions, Scored
from sparqlmine.predictions.matching import IndexMatcher, matcher_for
from sparqlmine.rules.rule import MeasuredRule, best_first
from sparqlmine.tasks.method import Method, RulesByHead

if TYPE_CHECKING:
    from sparqlmine.tasks.predictor import Predictor

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Outcome(Generic[Kept]):
    scorer: str
    """The one that made the numbers: `bound` if the calibrated one had too little to learn from."""
    rules: list[MeasuredRule]
    terms: Sequence[str]
    reach: Reach | None
    kept: list[Kept]
    """What was kept of each relation's candidates. All the candidates would not fit in memory."""


def by_formula(
    method: Method, engine: Engine, keep: Callable[[Scored], Kept], workers: Workers
) -> Outcome[Kept]:
    """Score by the rules' counts alone, which either engine can do."""
    engine = workers.sent(engine)
    method, rules, reach = method.within_budget(engine, workers.jobs)
    by_head = rules or method.rules_by_head(engine, method.heads(engine), workers)
    matcher = workers.shared(matcher_for, engine, on_open_links=method.on_links)

    def score(head: str) -> tuple[Conclusions, Floats]:
        conclusions = Conclusions.of(head, by_head[head], matcher)
        return conclusions, FORMULAS[method.scorer](conclusions).round(6)

    kept = _kept(score, partial(Scored, matcher=matcher), keep, by_head, workers)
    return Outcome(method.scorer, _listed(by_head), matcher.terms, reach, kept)


def by_model(
    predictor: "Predictor",
    least: float,
    always: Mapping[str, Ints],
    keep: Callable[[Scored], Kept],
    workers: Workers,
) -> Outcome[Kept]:
    """`keep` gets the candidates with the `least` confidence, and those among `always`."""
    task, features = predictor.task, predictor.features
    matcher = IndexMatcher(features.evidence.engine, on_open_links=False)

    def score(head: str) -> tuple[Conclusions, Floats]:
        return predictor.proposed(head, least, always.get(head, np.zeros(0, np.int64)))

    explainable = partial(Scored, matcher=matcher, remarks=features.remarks)
    kept = _kept(score, explainable, keep, task.rules, workers)
    return Outcome(predictor.scorer, _listed(task.rules), matcher.terms, task.reach, kept)


def _kept(
    score: Callable[[str], tuple[Conclusions, Floats]],
    explainable: Callable[[Conclusions, Floats], Scored],
    keep: Callable[[Scored], Kept],
    rules: RulesByHead,
    workers: Workers,
) -> list[Kept]:
    """`score` may run on a cluster. The others run here, for they may query the graph's source."""

    def keep_any(scored: tuple[Conclusions, Floats]) -> list[Kept]:
        triples, confidence = scored
        return [keep(explainable(triples, confidence))] if len(confidence) else []

    sizes = [1 + sum(one.support for one in own) for own in rules.values()]
    kept = workers.run_and_keep(score, keep_any, list(rules), "Scoring candidates", sizes)
    return list(chain.from_iterable(kept))


def _listed(rules: RulesByHead) -> list[MeasuredRule]:
    return best_first(chain.from_iterable(rules.values()))
