"""Evidence from the values of the entities that are most like a triple's owner.

This is user-based collaborative filtering. A *trait* is a relation in one direction with a value,
such as "plays the guitar". Two entities are as similar as the cosine of their traits, in which a
rare trait counts for more. It finds what no rule without constants can, as that guitarists sing.
"""

import numpy as np

from sparqlmine.features.evidence import Columns, Evidence, FeatureSource, per_relation
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.runtime.arrays import Floats, Ints, is_first, joined, offsets, pack, swapped, unpack
from sparqlmine.runtime.compiling import kernel

_MOST_SIMILAR = 200
"""How many similar entities are kept for each entity, if `_MOST_KEPT` allows it."""
_MOST_KEPT = 4_000_000
_MOST_FACTS = 1_000_000
"""A larger graph goes without this evidence, since too little of it would be affordable."""
_MOST_COMPARISONS = 20_000_000
"""The commonest traits are left out until no more pairs of entities share one."""
_POWER = 4
"""An entity's vote counts as this power of its similarity. Powers from 1 to 6 were tried."""
_WITHOUT_VALUE = 0.05
"""A similar entity that has no value at all counts this much against every value."""
_HIGHEST_SHARE = 0.8
"""Training hides a tenth of the facts, so it meets too few higher shares to learn from them."""


class SimilarityFeatures(FeatureSource):
    """Lets the entities most like an owner vote for its value."""

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        facts = list(evidence.edges.facts.values())
        self._similar = _most_similar(
            facts if sum(map(len, facts)) <= _MOST_FACTS else [], evidence.size
        )

    def columns(self, triples: Conclusions) -> Columns:
        """The `shares`, up to the highest that training meets often enough."""
        shares = self.shares(triples.relation, triples.pairs)
        return {"share_of_similar": np.minimum(shares, _HIGHEST_SHARE)}

    def shares(self, relation: str, pairs: Ints) -> Floats:
        """For each triple, the weighted share of the entities like its owner with its value."""
        edges = self.evidence.edges
        shares = np.zeros(len(pairs), np.float32)
        if not self._similar[1].size:
            return shares
        pairs = swapped(pairs) if edges.relations[relation].functional_end else pairs
        known = self._known_values(relation)
        votes = np.zeros(len(edges.terms))
        _vote(*self._similar, *known, *unpack(pairs), np.argsort(pairs), votes, shares)
        return shares

    @per_relation
    def _known_values(self, relation: str) -> tuple[Ints, Ints]:
        """Where each owner's values start, and the values."""
        facts = self.evidence.edges.facts[relation]
        size = self.evidence.edges.relations[relation]
        owners, values = unpack(np.sort(swapped(facts)) if size.functional_end else facts)
        return offsets(owners, self.evidence.size), values


def _most_similar(facts: list[Ints], size: int) -> tuple[Ints, Ints, Floats]:
    """Each entity's row, or -1; and in each row the most similar entities and their weights."""
    groups = [*facts, *(np.sort(swapped(pairs)) for pairs in facts)]
    starts = joined([is_first(pairs >> 32) for pairs in groups])  # type: ignore[misc]
    traits = np.cumsum(starts) - 1
    holders = unpack(joined(groups))[1]
    sizes = np.bincount(traits)
    ordered = np.sort(sizes)
    too_common = ordered[np.cumsum(ordered * (ordered - 1)) > _MOST_COMPARISONS].min(initial=size)
    kept = ((sizes > 1) & (sizes < too_common))[traits]
    traits = traits[kept]
    holders = holders[kept]
    entities = np.unique(holders)
    row_of = np.full(size, -1, np.int32)
    row_of[entities] = range(len(entities))
    rarity = np.log((len(entities) + 1) / sizes)
    lengths = np.sqrt(np.bincount(holders, rarity[traits], size))
    shape = len(entities), min(_MOST_SIMILAR, _MOST_KEPT // max(len(entities), 1))
    similar = np.zeros(shape, np.int32)
    cosines = np.zeros(shape, np.float32)
    if len(entities):
        by_holder = offsets(holders, size), unpack(np.sort(pack(holders, traits)))[1]
        by_trait = offsets(traits, len(sizes)), holders
        scratch = np.zeros(size), np.zeros(size, np.int32)
        _find_similar(entities, *by_holder, *by_trait, rarity, lengths, *scratch, similar, cosines)
    return row_of, similar, cosines**_POWER


@kernel
def _find_similar(
    entities: Ints,
    first_trait: Ints,
    traits: Ints,
    first_holder: Ints,
    holders: Ints,
    rarity: Floats,
    lengths: Floats,
    overlap: Floats,
    met: Ints,
    similar: Ints,
    cosines: Floats,
) -> None:
    """Visits only the entities that share a trait. Each row is a heap with its lowest first."""
    for row, entity in enumerate(entities):
        count = 0
        for trait in traits[first_trait[entity] : first_trait[entity + 1]]:
            for other in holders[first_holder[trait] : first_holder[trait + 1]]:
                if overlap[other] == 0:
                    met[count] = other
                    count += 1
                overlap[other] += rarity[trait]
        heap = cosines[row]
        for other in met[:count]:
            cosine = overlap[other] / (lengths[entity] * lengths[other])
            overlap[other] = 0
            if other == entity or cosine <= heap[0]:
                continue
            place = 0
            child = 1
            while child < len(heap):
                child += child + 1 < len(heap) and heap[child + 1] < heap[child]
                if heap[child] >= cosine:
                    break
                heap[place] = heap[child]
                similar[row, place] = similar[row, child]
                place = child
                child = 2 * child + 1
            heap[place] = cosine
            similar[row, place] = other


@kernel
def _vote(
    row_of: Ints,
    similar: Ints,
    weights: Floats,
    first_value: Ints,
    known_values: Ints,
    owners: Ints,
    values: Ints,
    by_owner: Ints,
    votes: Floats,
    shares: Floats,
) -> None:
    """The votes are counted once for all triples of an owner, and then cleared."""
    start = 0
    while start < len(by_owner):
        owner = owners[by_owner[start]]
        end = start
        while end < len(by_owner) and owners[by_owner[end]] == owner:
            end += 1
        row = row_of[owner]
        total = 0.0
        if row >= 0:
            for place, other in enumerate(similar[row]):
                its_values = known_values[first_value[other] : first_value[other + 1]]
                total += weights[row, place] * (1 if len(its_values) else _WITHOUT_VALUE)
                for value in its_values:
                    votes[value] += weights[row, place]
            for triple in by_owner[start:end]:
                shares[triple] = votes[values[triple]] / total
            for other in similar[row]:
                for value in known_values[first_value[other] : first_value[other + 1]]:
                    votes[value] = 0
        start = end
