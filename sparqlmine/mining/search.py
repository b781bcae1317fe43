"""AMIE's search: candidates by support, then PCA confidence, then the skyline."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, combinations

from sparqlmine.counting.protocol import UNLIMITED, Engine, functional_variable, head_size
from sparqlmine.mining.budget import Budget, Reach
from sparqlmine.mining.languages import Language
from sparqlmine.mining.thresholds import Thresholds, first_failing_sizes
from sparqlmine.rules.rule import MeasuredRule, Rule, Z, best_first, is_variable
from sparqlmine.rules.sparql import Measure
from sparqlmine.runtime.workers import Workers
from sparqlmine.sources.database import batches

Step = tuple[int, str]
"""The place of a language, and a head."""
_COUNTS_AT_A_TIME = 500


@dataclass(frozen=True)
class Search:
    language: Language
    thresholds: Thresholds
    heads: tuple[str, ...] = ()
    """The relations to find rules for; all possible heads if empty."""
    with_body_size: bool = False
    with_skyline: bool = True
    mirrors: frozenset[str] = frozenset()
    """Relations that are no heads unless named, since they restate another."""
    doubles: frozenset[str] = frozenset()
    """Relations that are left out of paths, since another covers nearly the same pairs."""
    also: "Search | None" = None
    """Another language with other thresholds, searched for the same heads."""
    richer: tuple[Language, ...] = ()
    """More languages with the same thresholds."""
    reached: frozenset[Step] | None = None
    """The only steps to take, after a budget has cut the search short."""

    def within(
        self, budget: Budget, engine: Engine, jobs: int
    ) -> tuple["Search", list[MeasuredRule], Reach]:
        """The search that the budget allows, and its rules.

        All heads get the first language before any gets the next. The smallest come first, since
        they give the most rules for their time.
        """
        heads = self.large_heads(engine)[::-1]
        steps = [(stage, head) for stage in range(len(self.richer) + 1) for head in heads]
        over = threading.Event()  # tells the steps that are still running to stop
        try:
            found, reach = budget.run(
                lambda step: self._step(engine, *step, over.is_set), steps, jobs, "Mining rules"
            )
        finally:
            over.set()
        rules = best_first(set(chain.from_iterable(found)))
        return replace(self, reached=frozenset(steps[: reach.steps])), rules, reach

    def run(self, engine: Engine, workers: Workers) -> list[MeasuredRule]:
        """The rules, best first. Heads are independent, and the largest are started first."""
        heads = self.large_heads(engine)
        found = rules_of_heads(self.rules_of, engine, heads, workers)
        return best_first(chain.from_iterable(found))

    def head_sizes(self, engine: Engine) -> dict[str, int]:
        in_scope = filter(engine.scope.is_head, engine.relations)
        possible = (relation for relation in in_scope if relation not in self.mirrors)
        return {r: head_size(engine, r) for r in self.heads or possible if r in engine.relations}

    def large_heads(self, engine: Engine) -> list[str]:
        least = max(1, self.thresholds.min_head_size, self.thresholds.min_support)
        sizes = self.head_sizes(engine)
        return sorted((head for head in sizes if sizes[head] >= least), key=lambda h: -sizes[h])

    def rules_of(self, engine: Engine, head: str) -> list[MeasuredRule]:
        every = range(len(self.richer) + 1)
        stages = [n for n in every if self.reached is None or (n, head) in self.reached]
        found = [measured for stage in stages for measured in self._step(engine, stage, head)]
        return list(dict.fromkeys(found)) if self.richer else found

    def _step(
        self, engine: Engine, stage: int, head: str, is_late: Callable[[], bool] | None = None
    ) -> list[MeasuredRule]:
        size = head_size(engine, head)
        thresholds = self.thresholds
        supports = (self.language, *self.richer)[stage](
            engine, head, thresholds.support_needed(size), thresholds.max_atoms
        )
        if self.doubles:
            supports = {r: n for r, n in supports.items() if not self._has_double_in_path(r)}
        limits = first_failing_sizes(supports.values(), thresholds.min_pca)
        candidates = list(supports)
        pca_sizes = []
        for part in batches(range(len(limits)), _COUNTS_AT_A_TIME if is_late else UNLIMITED):
            if is_late and is_late():
                return []
            span = slice(part[0], part[-1] + 1)
            pca_sizes += engine.count(candidates[span], Measure.PCA_BODY_SIZE, limits[span])
        rules = [
            MeasuredRule(rule, support, pca_size, size, functional_variable(engine, rule))
            for (rule, support), pca_size, limit in zip(
                supports.items(), pca_sizes, limits, strict=True
            )
            if pca_size < limit
        ]
        if self.with_skyline:
            rules = skyline(rules, engine.scope.link_predicate)
        if self.with_body_size or thresholds.min_standard_confidence is not None:
            rules = _with_body_sizes(engine, rules, thresholds.min_standard_confidence or 0)
        return rules + (self.also.rules_of(engine, head) if self.also and not stage else [])

    def _has_double_in_path(self, rule: Rule) -> bool:
        return any(a.predicate in self.doubles and Z in (a.subject, a.object) for a in rule.body)


def _with_body_sizes(engine: Engine, rules: list[MeasuredRule], least: float) -> list[MeasuredRule]:
    """Those that reach a standard confidence. Counting stops once a body is too large for it."""
    limits = first_failing_sizes((measured.support for measured in rules), least)
    sizes = engine.count([measured.rule for measured in rules], Measure.BODY_SIZE, limits)
    return [
        replace(measured, body_size=size)
        for measured, size, limit in zip(rules, sizes, limits, strict=True)
        if size < limit
    ]


def skyline(rules: Sequence[MeasuredRule], link_predicate: str) -> list[MeasuredRule]:
    """The rules whose PCA confidence is strictly above that of each of their sub-rules.

    A sub-rule that is not in `rules` is not closed, or failed the threshold that the rule passed.
    """
    if all(measured.rule.constant for measured in rules):
        return list(rules)  # these have no closed sub-rule
    by_rule = {Rule(m.rule.head, m.rule.body) if m.rule.unequal else m.rule: m for m in rules}

    def beats_its_sub_rules(one: MeasuredRule) -> bool:
        shorter = filter(None, map(by_rule.get, _sub_rules(one.rule, link_predicate)))
        return all(one.support * s.pca_body_size > s.support * one.pca_body_size for s in shorter)

    return list(filter(beats_its_sub_rules, rules))


def _sub_rules(rule: Rule, link_predicate: str) -> list[Rule]:
    """The rule without some of its body atoms. A rule with a link keeps that, and its classes.

    Sub-rules are looked up without their inequalities.
    """
    head, body, _ = rule
    bodies = [kept for size in range(1, len(body)) for kept in combinations(body, size)]
    if link_predicate in [atom.predicate for atom in body]:
        fixed = {a for a in body if a.predicate == link_predicate or not is_variable(a.object)}
        bodies = list(filter(fixed.issubset, bodies))
    return [Rule(head, kept) for kept in bodies]


def rules_of_heads(
    rules_of: Callable[[Engine, str], list[MeasuredRule]],
    engine: Engine,
    heads: Sequence[str],
    workers: Workers,
) -> list[list[MeasuredRule]]:
    """Each head is a task of its own."""
    sizes = [engine.relations[head].facts for head in heads]
    return workers.run(partial(rules_of, workers.sent(engine)), heads, "Mining rules", sizes)
