"""The candidates of `semantify` and `predict`: what rules conclude, and what texts say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from sparqlmine.arrays import Flags, Ints, contains, unpack
from sparqlmine.features.evidence import Evidence, FeatureSource
from sparqlmine.features.similar import SimilarityFeatures
from sparqlmine.features.sources import SOURCES, WITHOUT_RULES, Features
from sparqlmine.mining.workers import Workers
from sparqlmine.model.folds import Unit
from sparqlmine.parallel import available_cores
from sparqlmine.predictions.candidates import Candidates, Listed
from sparqlmine.predictions.conclusions import Conclusions, lower_bound
from sparqlmine.predictions.matching import IndexMatcher, takes_loops
from sparqlmine.rules.sparql import Measure
from sparqlmine.tasks.links.candidates import LinkCandidates
from sparqlmine.tasks.links.open_links import OpenLinks
from sparqlmine.tasks.method import Method, RulesByHead

_MOST_CASES_PER_FACT = 1_000
"""A rule whose body holds so often for each fact that it explains makes no candidates. Around a
hub, such a rule would propose every pair of the hub's neighbours."""
_MOST_LINKS_PER_FACT = 300
"""The same for the open links on which a rule holds, and for the links to a known object."""
_LEAST_RULES = 100
"""A relation uses its best rules, as many as it has facts or else this many. A small, dense graph
has thousands for each relation by chance."""


def sources_for(method: Method) -> Sequence[type[FeatureSource]]:
    """A link already narrows the values down to a few, so similar entities are not asked."""
    sources = SOURCES if method.with_rule_evidence else WITHOUT_RULES
    return [own for own in sources if not (method.on_links and own is SimilarityFeatures)]


@dataclass(frozen=True)
class RuleTask:
    """The `Task` of the open links, or of all other pairs."""

    method: Method
    heads: Sequence[str]
    workers: Workers
    rules_only: bool = False
    """Leave out what only a text speaks for, and nothing that a rule concludes."""

    @property
    def unit(self) -> Unit:
        return Unit.LINK if self.method.on_links else Unit.PAIR

    @property
    def sources(self) -> Sequence[type[FeatureSource]]:
        return sources_for(self.method)

    def candidates(self, features: Features) -> Callable[[str], Candidates]:
        engine = self.workers.shared(lambda: features.evidence.engine)
        heads = [head for head in self.heads if head in engine.relations]
        rules = self.method.rules_by_head(engine, heads, self.workers)
        return self.workers.shared(self.applying, rules, features)

    def applying(self, rules: RulesByHead, features: Features) -> Callable[[str], Candidates]:
        evidence, engine = features.evidence, features.evidence.engine
        links = OpenLinks(evidence) if self.method.on_links else None

        def candidates(relation: str) -> Candidates:
            own, suggested = rules.get(relation, []), evidence.edges.links[:0]
            if not self.rules_only:
                suggested = features.suggestions(relation)
                suggested = suggested[self._are_wanted(evidence, relation, suggested)]
            if links:
                least = 0 if self.rules_only else 1 / _MOST_LINKS_PER_FACT
                return LinkCandidates(links, relation, own, suggested, least)
            if not self.rules_only:
                most_rules = max(_LEAST_RULES, len(evidence.edges.facts[relation]))
                own = sorted(own, key=lambda m: (-lower_bound(m), m.rule))[:most_rules]
                limits = [_MOST_CASES_PER_FACT * measured.support for measured in own]
                sizes = engine.count([m.rule for m in own], Measure.BODY_SIZE, limits)
                own = [m for m, size, most in zip(own, sizes, limits, strict=True) if size < most]
            triples = Conclusions.of(relation, own, IndexMatcher(engine, on_open_links=False))
            return Listed(triples.including(suggested), engine.relations[relation].functional_end)

        # `predict` asks for a relation's candidates on links once for each of its own batches.
        return lru_cache(2 * available_cores())(candidates) if links else candidates

    def _are_wanted(self, evidence: Evidence, relation: str, pairs: Ints) -> Flags:
        edges, (xs, ys) = evidence.edges, unpack(pairs)
        wanted = ~contains(edges.facts[relation], pairs)
        wanted &= (xs != ys) | takes_loops(edges.relations[relation])
        if subject_class := evidence.engine.scope.subject_class:
            wanted &= contains(edges.members[subject_class], xs)
        return wanted & edges.are_open_links(pairs) if self.method.on_links else wanted
