"""Scores the candidates of a method, one relation at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Generic, TypeVar

from sparqlmine.counting.protocol import Engine
from sparqlmine.mining.budget import Reach
from sparqlmine.mining.workers import Workers
from sparqlmine.parallel import run_tasks
from sparqlmine.predictions.conclusions import FORMULAS, Conclusions, Scored
from sparqlmine.predictions.matching import matcher_for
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
    method, rules, reach = method.within_budget(engine, workers.jobs)
    by_head = rules or method.rules_by_head(engine, method.heads(engine), workers)
    matcher = matcher_for(engine, on_open_links=method.on_links)

    def score(head: str) -> Scored:
        conclusions = Conclusions.of(head, by_head[head], matcher)
        return Scored(conclusions, FORMULAS[method.scorer](conclusions).round(6), matcher)

    kept = _kept(score, keep, by_head, workers.jobs)
    return Outcome(method.scorer, _listed(by_head), matcher.terms, reach, kept)


def by_model(predictor: "Predictor", keep: Callable[[Scored], Kept], jobs: int) -> Outcome[Kept]:
    task = predictor.task

    def score(head: str) -> Scored:
        candidates = task.candidates(head)
        return predictor.scored(candidates, candidates)

    kept, terms = _kept(score, keep, task.rules, jobs), predictor.features.evidence.edges.terms
    return Outcome(predictor.scorer, _listed(task.rules), terms, task.reach, kept)


def _kept(
    score: Callable[[str], Scored], keep: Callable[[Scored], Kept], rules: RulesByHead, jobs: int
) -> list[Kept]:
    def work(head: str) -> list[Kept]:
        scored = score(head)
        return [keep(scored)] if len(scored.confidence) else []

    return list(chain.from_iterable(run_tasks(work, list(rules), jobs, "Scoring candidates")))


def _listed(rules: RulesByHead) -> list[MeasuredRule]:
    return best_first(chain.from_iterable(rules.values()))
