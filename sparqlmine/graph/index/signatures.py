"""Groups the entities that belong to exactly the same classes.

There are far fewer such *signatures* than memberships, so rates are computed for each signature.
"""

from collections.abc import Mapping

import numpy as np

from sparqlmine.graph.index.counts import Counts
from sparqlmine.runtime.arrays import Flags, Floats, Ints, distinct, joined, offsets


class Signatures:
    def __init__(self, members: Mapping[str, Ints], entities: int) -> None:
        hashes = np.zeros(entities, np.int64)
        random = np.random.default_rng(0)
        for ids in members.values():
            hashes[ids] += random.integers(-(1 << 63), 1 << 63)
        signatures = Counts(hashes)
        self.count = len(signatures)
        self.of = signatures.places(hashes).astype(np.int32)
        """The number of each entity's signature."""
        self.numbers = {name: number for number, name in enumerate(members)}
        """The number of each class."""
        self._within = [distinct(self.of[ids]) for ids in members.values()]
        inside = joined(self._within)
        order = np.argsort(inside, kind="stable")
        self._signature = inside[order]
        self.first = offsets(inside, self.count)
        self.classes = np.repeat(np.arange(len(members)), list(map(len, self._within)))[order]
        """Those of each signature, which start at its place in `first`."""

    def within(self, of_class: str) -> Flags:
        """Which signatures lie in the class."""
        inside = np.zeros(self.count, bool)
        if of_class in self.numbers:
            inside[self._within[self.numbers[of_class]]] = True
        return inside

    def totals(self, entities: Ints | slice, weights: Ints | None = None) -> Floats:
        """How many of the listed entities, repeats included, each class has."""
        return self.by_class(np.bincount(self.of[entities], weights, self.count))

    def by_class(self, counts: Ints | Floats) -> Floats:
        """The sum of each class's signatures' counts."""
        return np.bincount(self.classes, counts[self._signature], len(self._within)).astype(float)

    def extremes(self, values: Floats) -> Floats:
        """For each signature, the lowest and highest of its classes' values; NaN if it has none."""
        result, typed = np.full((2, self.count), np.nan, np.float32), np.diff(self.first) > 0
        for row, extreme in zip(result, (np.minimum, np.maximum), strict=True):
            row[typed] = extreme.reduceat(values[self.classes], self.first[:-1][typed])
        return result
