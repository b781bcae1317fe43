"""Each entity's few nearest look-alikes by name or by text, and their votes for its values."""

from typing import NamedTuple

import numpy as np

from sparqlmine.features.lookalikes import Lookalikes
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    is_first,
    matching,
    pack,
    swapped,
    unpack,
)

NEAREST = 10
"""So many look-alikes of each entity vote."""
_POWER = 3
"""A vote counts as this power of its cosine."""
_ABSTENTION = 0.02
"""The weight of one more vote, which is for no value, so that distant look-alikes prove little."""


class Table(NamedTuple):
    """Some numbers for each of the sorted pairs, a row for each kind of number."""

    pairs: Ints
    numbers: Floats

    def of(self, pairs: Ints) -> Floats:
        """The numbers of any pairs. They are 0 for one that is not here."""
        numbers = np.zeros((len(self.numbers), len(pairs)), np.float32)
        found = contains(self.pairs, pairs)
        numbers[:, found] = self.numbers[:, self.pairs.searchsorted(pairs[found])]
        return numbers


class Nearest:
    """Finds them by the entities' traits, given as pairs of an entity and a hash."""

    def __init__(self, traits: Ints, size: int) -> None:
        hashes, holders = unpack(distinct(swapped(traits)))
        lookalikes = Lookalikes.of(np.cumsum(is_first(hashes)) - 1, holders, size, NEAREST)
        pairs, cosines = lookalikes.listed()
        self.cosines = Table(pairs, cosines[None])
        """For each pair of an entity and one of its nearest."""
        self._entities, self._others = unpack(pairs)
        self._by_other = np.argsort(self._others, kind="stable")
        self._sorted_others = self._others[self._by_other]

    def around(self, entities: Ints) -> tuple[Ints, Ints]:
        """The nearest of some entities, each beside the place of its entity."""
        rows, places = matching(self._entities, entities)
        return rows, self._others[places]

    def voters(self, facts: Ints, pairs: Ints) -> tuple[Ints, Ints]:
        """The owner's look-alikes that have each pair's value, beside the place of the pair.

        Both `pairs` and the sorted `facts` have the owner first.
        """
        owners, values = unpack(pairs)
        rows, others = self.around(owners)
        agrees = contains(facts, pack(others, values[rows]))
        return rows[agrees], others[agrees]

    def votes(self, facts: Ints) -> Table:
        """For each owner and a value of its look-alikes: their weighted share among those with any
        value, their number, and the cosine of the nearest."""
        holders, values = unpack(facts)
        rows, places = self._near_to(holders)
        pairs = pack(self._entities[places], values[rows])
        order = np.argsort(pairs, kind="stable")
        cosines = self.cosines.numbers[0, places[order]]
        starts = np.flatnonzero(is_first(pairs[order]))
        if not len(starts):
            return Table(pairs, np.zeros((3, 0), np.float32))
        pairs = pairs[order[starts]]

        _, voting = self._near_to(distinct(holders))
        totals = np.bincount(self._entities[voting], self.cosines.numbers[0, voting] ** _POWER)
        shares = np.add.reduceat(cosines**_POWER, starts) / (totals[pairs >> 32] + _ABSTENTION)
        counts = np.diff(starts, append=len(cosines))
        numbers = shares, counts, np.maximum.reduceat(cosines, starts)
        return Table(pairs, np.array(numbers, np.float32))

    def pairs_with(self, others: Ints) -> Ints:
        """The pairs of an entity and one of these, where that is among its nearest."""
        return self.cosines.pairs[self._near_to(others)[1]]

    def _near_to(self, others: Ints) -> tuple[Ints, Ints]:
        rows, places = matching(self._sorted_others, others)
        return rows, self._by_other[places]
