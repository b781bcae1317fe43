"""Evidence from the values of the entities whose facts are most like those of a triple's owner.

This is user-based collaborative filtering. A *trait* is a relation in one direction with a value,
such as "plays the guitar". It finds what no rule without constants can, as that guitarists sing.
"""

import numpy as np

from sparqlmine.features.evidence import Columns, Evidence, FeatureSource
from sparqlmine.features.lookalikes import Lookalikes
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.runtime.arrays import Floats, Ints, is_first, joined, swapped, unpack

_MOST_SIMILAR = 200
"""How many similar entities are kept for each entity, if memory allows it."""
_MOST_FACTS = 1_000_000
"""A larger graph goes without this evidence, since too little of it would be affordable."""
_HIGHEST_SHARE = 0.8
"""Training hides a tenth of the facts, so it meets too few higher shares to learn from them."""


class SimilarityFeatures(FeatureSource):
    """Lets the entities most like an owner vote for its value."""

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        facts = list(evidence.edges.facts.values())
        if sum(map(len, facts)) > _MOST_FACTS:
            facts = []
        groups = [*facts, *(np.sort(swapped(pairs)) for pairs in facts)]
        starts = joined([is_first(pairs >> 32) for pairs in groups])  # type: ignore[misc]
        holders = unpack(joined(groups))[1]
        self._similar = Lookalikes.of(np.cumsum(starts) - 1, holders, evidence.size, _MOST_SIMILAR)

    def columns(self, triples: Conclusions) -> Columns:
        """The `shares`, up to the highest that training meets often enough."""
        shares = self.shares(triples.relation, triples.pairs)
        return {"share_of_similar": np.minimum(shares, _HIGHEST_SHARE)}

    def shares(self, relation: str, pairs: Ints) -> Floats:
        """For each triple, the weighted share of the entities like its owner with its value."""
        evidence = self.evidence
        if not self._similar.similar.size:
            return np.zeros(len(pairs), np.float32)
        return self._similar.shares(
            evidence.values(relation), evidence.owner_first(relation, pairs)
        )
