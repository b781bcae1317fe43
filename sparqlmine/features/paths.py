"""Evidence from the paths of two facts that join the two ends, whether or not a rule has them.

A *pattern* is the two relations of such a path, with their directions. Among the pairs that some
fact joins, each pattern goes with some relations more than with others. That says which relation a
pair would have, even where too few pairs with the pattern have any for a rule to be mined.
"""

import numpy as np

from sparqlmine.counting.neighbourhoods import affordable, between
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource, per_relation
from sparqlmine.graph.index.counts import Counts
from sparqlmine.graph.index.digraph import BOTH
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.runtime.arrays import Floats, Ints, highest, joined, swapped, unpack
from sparqlmine.runtime.building import BuiltTogether, built_once

_UNSEEN_PAIRS = 2


class PathFeatures(FeatureSource):
    """Counts the paths between the two ends, and how often their patterns go with the relation."""

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._index = evidence.engine.index
        self._all_cases = BuiltTogether(len(evidence.edges.related_pairs), Counts.summed)

    def columns(self, triples: Conclusions) -> Columns:
        """How many paths each triple has, and the shares of their patterns."""
        sums, rows, patterns = self._paths(triples.pairs)
        _, forward, by_rarity, _ = sums
        size = len(triples.pairs)
        cases = self._all_cases.value(self._cases)[patterns]
        is_known = cases > 0
        rows = rows[is_known]
        patterns = patterns[is_known]
        cases = cases[is_known]
        shares = self._support(triples.relation)[patterns] / (cases + _UNSEEN_PAIRS)
        total = np.bincount(rows, shares, size)
        return {
            "paths_forward": forward,
            "paths_by_rarity": by_rarity,
            "pattern_best_share": highest(rows, shares, size),
            "pattern_share_sum": total,
            "pattern_mean_share": total / np.maximum(np.bincount(rows, minlength=size), 1),
        }

    @built_once
    def _degree(self) -> Ints:
        return self._index.fact_degrees + 1

    def _cases(self, rows: slice) -> Counts:
        """The patterns of some pairs that have a fact, in both directions. Two entities are walked
        only once, since the other direction has the same paths reversed."""
        pairs = self.evidence.edges.related_pairs[rows]
        arrows = self._index.arrows
        turned = swapped(pairs)
        has_no_return = self.evidence.facts.ways(pairs) != BOTH
        along = self._patterns_of(pairs[has_no_return | (pairs < turned)])
        first, second = divmod(along.keys, arrows)
        back = Counts((second ^ 1) * arrows + (first ^ 1), along.counts)
        return Counts.summed([along, back, self._patterns_of(pairs[pairs == turned])])

    @per_relation
    def _support(self, relation: str) -> Counts:
        facts = self.evidence.edges.facts[relation]
        return self._patterns_of(facts[self.evidence.facts.ways(facts) > 0])

    def _patterns_of(self, pairs: Ints) -> Counts:
        """How many of the pairs have each pattern."""
        runs = (pairs[run] for run in affordable(self._index, pairs))
        return Counts.of_batches(unpack(between(self._index, some)[1])[1] for some in runs)

    def _paths(self, pairs: Ints) -> tuple[Floats, Ints, Ints]:
        """The sums of `between`, and each pattern beside the place of its pair."""
        sums: list[Floats] = [np.zeros((4, 0))]
        patterns: list[Ints] = []
        for run in affordable(self._index, pairs):
            run_sums, run_patterns = between(self._index, pairs[run], self._degree)
            sums.append(run_sums)
            patterns.append(run_patterns + (run.start << 32))
        rows, numbers = unpack(joined(patterns).astype(np.int64))
        return np.hstack(sums), rows, numbers
