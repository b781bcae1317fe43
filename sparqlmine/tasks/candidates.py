"""The candidates of `semantify` and `predict`: what rules conclude, and what texts say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from sparqlmine.arrays import Flags, Ints, contains, unpack
from sparqlmine.features.evidence import Evidence
from sparqlmine.features.sources import Features
from sparqlmine.mining.workers import Workers
from sparqlmine.model.folds import Unit
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.matching import IndexMatcher, takes_loops
from sparqlmine.tasks.links.shortlist import Shortlist
from sparqlmine.tasks.method import Method, RulesByHead


@dataclass(frozen=True)
class RuleTask:
    """The `Task` of the open links, or of all other pairs."""

    method: Method
    heads: Sequence[str]
    workers: Workers
    least_promise: float = 0
    """On links, see `shortlist.least_promise`."""
    rules_only: bool = False
    """Leave out what only a text speaks for."""

    @property
    def unit(self) -> Unit:
        return Unit.LINK if self.method.on_links else Unit.PAIR

    @property
    def with_rule_evidence(self) -> bool:
        return self.method.with_rule_evidence

    def candidates(self, features: Features) -> Callable[[str], Conclusions]:
        engine = features.evidence.engine
        heads = [head for head in self.heads if head in engine.relations]
        return self.applying(self.method.rules_by_head(engine, heads, self.workers), features)

    def applying(self, rules: RulesByHead, features: Features) -> Callable[[str], Conclusions]:
        evidence = features.evidence
        conclude = (
            Shortlist(evidence.engine, evidence.classes, self.least_promise)
            if self.method.on_links
            else partial(Conclusions.of, matcher=IndexMatcher(evidence.engine, on_open_links=False))
        )

        def candidates(relation: str) -> Conclusions:
            conclusions = conclude(relation, rules.get(relation, []))
            if self.rules_only:
                return conclusions
            suggested = features.suggestions(relation)
            return conclusions.including(suggested[self._are_wanted(evidence, relation, suggested)])

        return candidates

    def _are_wanted(self, evidence: Evidence, relation: str, pairs: Ints) -> Flags:
        edges, (xs, ys) = evidence.edges, unpack(pairs)
        wanted = ~contains(edges.facts[relation], pairs)
        wanted &= (xs != ys) | takes_loops(edges.relations[relation])
        if subject_class := evidence.engine.scope.subject_class:
            wanted &= contains(edges.members[subject_class], xs)
        return wanted & contains(edges.open_links, pairs) if self.method.on_links else wanted
