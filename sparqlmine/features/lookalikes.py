"""Finds the entities that are most like each entity, and lets them vote for its values.

Two entities are as similar as the cosine of their *traits*, in which a rare trait counts for more.
Only entities that share a trait are compared, and the commonest traits are left out, so the work
is bounded.
"""

from typing import NamedTuple, Self

import numpy as np

from sparqlmine.runtime.arrays import Floats, Ints, offsets, pack, unpack
from sparqlmine.runtime.compiling import kernel

_MOST_KEPT = 4_000_000
"""So many look-alikes are kept for all entities together."""
_MOST_COMPARISONS = 20_000_000
"""The commonest traits are left out until no more pairs of entities share one."""
_POWER = 4
"""An entity's vote counts as this power of its similarity. Powers from 1 to 6 were tried."""
_WITHOUT_VALUE = 0.05
"""A similar entity that has no value at all counts this much against every value."""


class Values(NamedTuple):
    """The values that entities have for one relation."""

    first: Ints
    """For each entity, where its values start."""
    values: Ints

    @classmethod
    def of(cls, pairs: Ints, size: int) -> Self:
        """From the sorted pairs of an entity and a value, in a graph of `size` entities."""
        owners, values = unpack(pairs)
        return cls(offsets(owners, size), values)


class Lookalikes(NamedTuple):
    """The most similar entities of each entity that shares a trait with another."""

    row_of: Ints
    """Each entity's row, or -1."""
    similar: Ints
    weights: Floats
    """The weight of each one's vote. It is 0 for a place that is empty."""

    @classmethod
    def of(cls, traits: Ints, holders: Ints, size: int, most: int) -> Self:
        """Up to `most` for each entity. The traits are numbered from 0 and sorted, and each stands
        beside one of its holders."""
        sizes = np.bincount(traits)
        ordered = np.sort(sizes)
        comparisons = np.cumsum(ordered * (ordered - 1))
        too_common = ordered[comparisons > _MOST_COMPARISONS].min(initial=size)
        kept = ((sizes > 1) & (sizes < too_common))[traits]
        traits = traits[kept]
        holders = holders[kept]
        entities = np.unique(holders)
        row_of = np.full(size, -1, np.int32)
        row_of[entities] = range(len(entities))
        rarity = np.log((len(entities) + 1) / sizes)
        lengths = np.sqrt(np.bincount(holders, rarity[traits], size))
        shape = len(entities), min(most, _MOST_KEPT // max(len(entities), 1))
        similar = np.zeros(shape, np.int32)
        cosines = np.zeros(shape, np.float32)
        if len(entities):
            by_holder = offsets(holders, size), unpack(np.sort(pack(holders, traits)))[1]
            by_trait = offsets(traits, len(sizes)), holders
            scratch = np.zeros(size), np.zeros(size, np.int32)
            found = similar, cosines
            _find_similar(entities, *by_holder, *by_trait, rarity, lengths, *scratch, *found)
        return cls(row_of, similar, cosines**_POWER)

    def shares(self, known: Values, pairs: Ints) -> Floats:
        """For each owner and value, the weighted share of the owner's look-alikes that have it."""
        shares = np.zeros(len(pairs), np.float32)
        if self.similar.size:
            votes = np.zeros(len(self.row_of))
            _vote(*self, *known, *unpack(pairs), np.argsort(pairs), votes, shares)
        return shares

    def listed(self) -> tuple[Ints, Floats]:
        """The sorted pairs of an entity and one of its look-alikes, and their cosines."""
        entities = np.flatnonzero(self.row_of >= 0)
        is_filled = self.weights > 0
        pairs = pack(entities[:, None], self.similar)[is_filled]
        order = np.argsort(pairs)
        return pairs[order], self.weights[is_filled][order] ** (1 / _POWER)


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
