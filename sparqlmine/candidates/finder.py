"""The candidates of `semantify` and `predict`: what rules conclude, and what texts suggest."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from sparqlmine.candidates.batches import Candidates, Listed
from sparqlmine.candidates.links import LinkCandidates
from sparqlmine.candidates.method import RulesByHead
from sparqlmine.candidates.open_links import OpenLinks
from sparqlmine.features.evidence import Evidence
from sparqlmine.features.sources import Features
from sparqlmine.results.conclusions import Conclusions, lower_bound
from sparqlmine.results.matching import IndexMatcher, takes_loops
from sparqlmine.rules.rule import MeasuredRule
from sparqlmine.rules.sparql import Measure
from sparqlmine.runtime.arrays import Ints, contains, distinct, unpack
from sparqlmine.runtime.parallel import available_cores

_MOST_CASES_PER_FACT = 1_000
"""A rule whose body holds so often for each fact that it explains makes no candidates. Around a
hub, such a rule would propose every pair of the hub's neighbours."""
_MOST_LINKS_PER_FACT = 300
"""The same for the open links on which a rule holds, and for the links to a known object."""
_LEAST_RULES = 100
"""A relation uses its best rules, as many as it has facts or else this many. A small, dense graph
has thousands for each relation by chance."""
_FACTS_TIMES_KEPT = 100_000_000
"""The relations whose candidates stay in memory, times the graph's facts, are at most so many."""
_NO_PAIRS = np.zeros(0, np.int64)


class CandidateFinder:
    """Applies rules to a graph, either on its open links or on any pairs.

    With `rules_only`, the candidates are exactly what the rules conclude: a text adds none, and no
    rule is dropped for being too weak.
    """

    def __init__(
        self, features: Features, rules: RulesByHead, *, on_links: bool, rules_only: bool
    ) -> None:
        self._edges = features.evidence.edges
        self._find: Callable[[str], Candidates]
        if on_links:
            links = OpenLinks(features.evidence)
            find = partial(_on_links, links, features, rules, rules_only)
            # `predict` asks for a relation's candidates on links once for each of its batches.
            self._find = lru_cache(2 * available_cores())(find)
        else:
            self._find = partial(_on_any_pairs, features, rules, rules_only)

    def of_relation(self, relation: str) -> Candidates:
        """The relation's candidates, to be listed in batches."""
        return self._find(relation)

    def batches(self, relation: str, least_prior: float, always: Ints) -> Iterator[Conclusions]:
        """The candidates of all owners that may have one with this prior precision, and of the
        owners of the pairs `always`."""
        candidates = self._find(relation)
        owners = candidates.owners(least_prior)
        if len(always):
            owners = np.union1d(owners, unpack(always)[self._owner_end(relation)])
        return (batch for batch in candidates.of(owners) if len(batch.pairs))

    def all(self, relation: str) -> Conclusions:
        """All of the relation's candidates at once."""
        candidates = self._find(relation)
        return _joined(relation, candidates.of(candidates.owners()))

    def rivals_of(self, relation: str, pairs: Ints) -> Conclusions:
        """The candidates that have the same owner as one of these pairs."""
        owners = distinct(unpack(pairs)[self._owner_end(relation)])
        return _joined(relation, self._find(relation).of(owners))

    def among(self, relation: str, pairs: Ints) -> Conclusions:
        """Those of the sorted pairs that are candidates."""
        rivals = self.rivals_of(relation, pairs)
        return rivals.only(contains(pairs, rivals.pairs))

    def pairs_at(self, relation: str, end: int, entities: Ints) -> Ints:
        """The candidates whose subject (end 0) or object (end 1) is one of the sorted entities."""
        if end == self._owner_end(relation):
            return _joined(relation, self._find(relation).of(entities)).pairs
        pairs = self.all(relation).pairs
        return pairs[contains(entities, unpack(pairs)[end])]

    def remember(self) -> None:
        """Keep the candidates for later calls. A large graph keeps those of a few relations."""
        facts = sum(map(len, self._edges.facts.values()))
        self._find = lru_cache(max(4, _FACTS_TIMES_KEPT // facts))(self._find)

    def _owner_end(self, relation: str) -> int:
        return self._edges.relations[relation].functional_end


def _joined(relation: str, batches: Iterator[Conclusions]) -> Conclusions:
    listed = list(batches)
    return Conclusions.joined(listed) if listed else Conclusions(relation, _NO_PAIRS)


def _on_links(
    links: OpenLinks, features: Features, rules: RulesByHead, rules_only: bool, relation: str
) -> Candidates:
    applied = rules.get(relation, [])
    if rules_only:
        return LinkCandidates(links, relation, applied, _NO_PAIRS, least_share=0)
    suggested = _suggested(features, relation)
    suggested = suggested[features.evidence.edges.are_open_links(suggested)]
    return LinkCandidates(links, relation, applied, suggested, 1 / _MOST_LINKS_PER_FACT)


def _on_any_pairs(
    features: Features, rules: RulesByHead, rules_only: bool, relation: str
) -> Candidates:
    engine = features.evidence.engine
    applied = rules.get(relation, [])
    suggested: Ints = _NO_PAIRS
    if not rules_only:
        applied = _affordable(features.evidence, relation, applied)
        suggested = _suggested(features, relation)
    concluded = Conclusions.of(relation, applied, IndexMatcher(engine, on_open_links=False))
    return Listed(concluded, suggested, engine.relations[relation].functional_end)


def _affordable(evidence: Evidence, relation: str, rules: list[MeasuredRule]) -> list[MeasuredRule]:
    """The best rules, less those that conclude far more than they explain."""
    most_rules = max(_LEAST_RULES, len(evidence.edges.facts[relation]))
    best = sorted(rules, key=lambda measured: (-lower_bound(measured), measured.rule))[:most_rules]
    limits = [_MOST_CASES_PER_FACT * measured.support for measured in best]
    sizes = evidence.engine.count([measured.rule for measured in best], Measure.BODY_SIZE, limits)
    return [rule for rule, size, limit in zip(best, sizes, limits, strict=True) if size < limit]


def _suggested(features: Features, relation: str) -> Ints:
    """The pairs that the feature sources suggest, if they are new and within the scope."""
    edges = features.evidence.edges
    pairs = features.suggestions(relation)
    subjects, objects = unpack(pairs)
    wanted = ~contains(edges.facts[relation], pairs)
    wanted &= (subjects != objects) | takes_loops(edges.relations[relation])
    if subject_class := features.evidence.engine.scope.subject_class:
        wanted &= contains(edges.members[subject_class], subjects)
    return pairs[wanted]
