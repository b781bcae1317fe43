"""Evidence from the paths of two facts that join the two ends, whether or not a rule has them.

A *pattern* is the two relations of such a path, with their directions. Among the pairs that some
fact joins, each pattern goes with some relations more than with others. That says which relation a
pair would have, even where too few pairs with the pattern have any for a rule to be mined.
"""

import numpy as np

from sparqlmine.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    highest,
    joined,
    offsets,
    spread,
    swapped,
    unpack,
)
from sparqlmine.counting.neighbourhoods import affordable, between
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource
from sparqlmine.predictions.conclusions import Conclusions

_UNSEEN_PAIRS = 2


class PathFeatures(FeatureSource):
    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        facts = evidence.facts.pairs
        self._connected = distinct(np.concatenate([facts, swapped(facts)]))
        _, rows, patterns = self._paths(self._connected)
        self._first = offsets(rows, len(self._connected))
        self._patterns, self._numbers, self._cases = np.unique(
            patterns, return_inverse=True, return_counts=True
        )

    def columns(self, triples: Conclusions) -> Columns:
        known = self.evidence.edges.facts[triples.relation]
        places = np.searchsorted(self._connected, known[contains(self._connected, known)])
        own = spread(self._first[places], self._first[places + 1])[1]
        facts = np.bincount(self._numbers[own], minlength=len(self._patterns))
        (_, forward, by_rarity, _), rows, patterns = self._paths(triples.pairs)
        seen = contains(self._patterns, patterns)
        rows, numbers = rows[seen], np.searchsorted(self._patterns, patterns[seen])
        support, cases, size = facts[numbers], self._cases[numbers], len(triples.pairs)
        shares = support / (cases + _UNSEEN_PAIRS)
        total = np.bincount(rows, shares, size)
        return {
            "paths_forward": forward,
            "paths_by_rarity": by_rarity,
            "pattern_best_share": highest(rows, shares, size),
            "pattern_share_sum": total,
            "pattern_mean_share": total / np.maximum(np.bincount(rows, minlength=size), 1),
        }

    def _paths(self, pairs: Ints) -> tuple[Floats, Ints, Ints]:
        """The sums of `between`, and each pattern beside the place of its pair."""
        index = self.evidence.engine.index
        sums: list[Floats] = [np.zeros((4, 0))]
        patterns: list[Ints] = []
        for run in affordable(index, pairs):
            own_sums, own = between(index, pairs[run], index.fact_degrees + 1)
            sums.append(own_sums)
            patterns.append(own + (run.start << 32))
        rows, numbers = unpack(joined(patterns).astype(np.int64))
        return np.hstack(sums), rows, numbers
