"""AMIE's search: candidates by support, then PCA confidence, then the skyline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations

from sparqlmine.counting.protocol import Engine, head_size
from sparqlmine.mining.languages import Language
from sparqlmine.mining.thresholds import Thresholds
from sparqlmine.mining.workers import Workers
from sparqlmine.rules.rule import MeasuredRule, Rule, Z, best_first, is_variable
from sparqlmine.rules.sparql import Measure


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

    def run(self, engine: Engine, workers: Workers) -> list[MeasuredRule]:
        """The rules, best first. Heads are independent, and the largest are started first."""
        heads = self.large_heads(engine)
        found = workers.for_heads(self.rules_of, engine, heads, "Mining rules")
        return best_first(chain.from_iterable(found))

    def head_sizes(self, engine: Engine) -> dict[str, int]:
        possible = (
            r for r in engine.relations if engine.scope.is_head(r) and r not in self.mirrors
        )
        return {r: head_size(engine, r) for r in self.heads or possible if r in engine.relations}

    def large_heads(self, engine: Engine) -> list[str]:
        least = max(1, self.thresholds.min_head_size, self.thresholds.min_support)
        sizes = self.head_sizes(engine)
        return sorted((head for head in sizes if sizes[head] >= least), key=lambda h: -sizes[h])

    def rules_of(self, engine: Engine, head: str) -> list[MeasuredRule]:
        size, thresholds = head_size(engine, head), self.thresholds
        functional = engine.relations[head].functional_variable
        supports = self.language(
            engine, head, thresholds.support_needed(size), thresholds.max_atoms
        )
        if self.doubles:
            supports = {
                rule: n for rule, n in supports.items() if not self._has_double_in_path(rule)
            }
        limits = [thresholds.first_failing_pca_size(support) for support in supports.values()]
        pca_sizes = engine.count(list(supports), Measure.PCA_BODY_SIZE, limits)
        rules = [
            MeasuredRule(rule, support, pca_size, size, functional)
            for (rule, support), pca_size, limit in zip(
                supports.items(), pca_sizes, limits, strict=True
            )
            if pca_size < limit
        ]
        if self.with_skyline:
            rules = skyline(rules, engine.scope.link_predicate)
        if self.with_body_size:
            sizes = engine.count([measured.rule for measured in rules], Measure.BODY_SIZE)
            rules = [replace(m, body_size=n) for m, n in zip(rules, sizes, strict=True)]
        return rules + (self.also.rules_of(engine, head) if self.also else [])

    def _has_double_in_path(self, rule: Rule) -> bool:
        return any(a.predicate in self.doubles and Z in (a.subject, a.object) for a in rule.body)


def skyline(rules: Sequence[MeasuredRule], link_predicate: str) -> list[MeasuredRule]:
    """The rules whose PCA confidence is strictly above that of each of their sub-rules.

    A sub-rule that is not in `rules` is not closed, or failed the threshold that the rule passed.
    """
    by_rule = {measured.rule: measured for measured in rules}

    def beats(measured: MeasuredRule, other: MeasuredRule | None) -> bool:
        return (
            other is None
            or measured.support * other.pca_body_size > other.support * measured.pca_body_size
        )

    return [
        measured
        for measured in rules
        if all(
            beats(measured, by_rule.get(sub)) for sub in _sub_rules(measured.rule, link_predicate)
        )
    ]


def _sub_rules(rule: Rule, link_predicate: str) -> Iterator[Rule]:
    """Those that keep the rule's link and types, and fewer of its other atoms."""
    optional = [a for a in rule.body if a.predicate != link_predicate and is_variable(a.object)]
    for size in range(1, len(optional) + 1):
        yield from map(rule.without, combinations(optional, size))
