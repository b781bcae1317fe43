"""Scores a method's candidates one relation at a time, since all of them may not fit in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Generic, TypeVar

from sparqlmine.candidates.method import Method, RulesByHead
from sparqlmine.counting.protocol import Engine
from sparqlmine.mining.budget import Reach
from sparqlmine.results.conclusions import FORMULAS, Conclusions, Scored
from sparqlmine.results.matching import matcher_for
from sparqlmine.rules.rule import MeasuredRule, best_first
from sparqlmine.runtime.arrays import Floats
from sparqlmine.runtime.workers import Workers

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Outcome(Generic[Kept]):
    """What is left of a run over all relations."""

    scorer: str
    """The one that made the numbers: `bound` if the calibrated one had too little to learn from."""
    rules_by_head: RulesByHead
    terms: Sequence[str]
    reach: Reach | None
    kept: list[Kept]
    """What was kept of each relation's candidates."""

    @cached_property
    def rules(self) -> list[MeasuredRule]:
        """The rules of all relations, best first."""
        return best_first(chain.from_iterable(self.rules_by_head.values()))


def by_formula(
    method: Method, engine: Engine, keep: Callable[[Scored], Kept], workers: Workers
) -> Outcome[Kept]:
    """Score by the rules' counts alone, which needs no model and which either engine can do."""
    engine = workers.sent(engine)
    method, mined, reach = method.within_budget(engine, workers.jobs)
    rules = mined or method.rules_by_head(engine, method.heads(engine), workers)
    matcher = workers.shared(matcher_for, engine, on_open_links=method.on_links)

    def score(head: str) -> tuple[Conclusions, Floats]:
        conclusions = Conclusions.of(head, rules[head], matcher)
        return conclusions, FORMULAS[method.scorer](conclusions).round(6)

    kept = score_relations(score, partial(Scored, matcher=matcher), keep, rules, workers)
    return Outcome(method.scorer, rules, matcher.terms, reach, kept)


def score_relations(
    score: Callable[[str], tuple[Conclusions, Floats]],
    explainable: Callable[[Conclusions, Floats], Scored],
    keep: Callable[[Scored], Kept],
    rules: RulesByHead,
    workers: Workers,
) -> list[Kept]:
    """Score each head of the rules, and keep something of each that has any candidates.

    `score` may run on a cluster. The others run here, for they may query the graph's source.
    """

    def keep_any(scored: tuple[Conclusions, Floats]) -> list[Kept]:
        triples, confidence = scored
        return [keep(explainable(triples, confidence))] if len(confidence) else []

    sizes = [1 + sum(rule.support for rule in of_head) for of_head in rules.values()]
    kept = workers.run_and_keep(score, keep_any, list(rules), "Scoring candidates", sizes)
    return list(chain.from_iterable(kept))
