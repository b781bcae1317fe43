"""Groups the entities that belong to exactly the same sets, such as the same classes.

There are far fewer such *signatures* than memberships, so rates are computed for each signature.
"""

from collections.abc import Sequence

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, distinct, joined


class Signatures:
    def __init__(self, sets: Sequence[Ints], entities: int) -> None:
        hashes = np.zeros(entities, np.uint64)
        random = np.random.default_rng(0).bit_generator
        for members in sets:
            hashes[members] += np.uint64(random.random_raw())
        unique, numbers = np.unique(hashes, return_inverse=True)
        self.count = len(unique)
        self.of = numbers.astype(np.int32)
        """The number of each entity's signature."""
        self._within = [distinct(self.of[members]) for members in sets]
        self._signature = joined(self._within)
        self._set = np.repeat(np.arange(len(sets)), [len(own) for own in self._within]).astype(int)

    def within(self, number: int) -> Flags:
        """Which signatures lie in the set with this number."""
        inside = np.zeros(self.count, bool)
        inside[self._within[number]] = True
        return inside

    def totals(self, entities: Ints) -> Floats:
        """How many of the listed entities, repeats included, each set has."""
        counts = np.bincount(self.of[entities], minlength=self.count)
        return np.bincount(self._set, counts[self._signature], len(self._within)).astype(float)

    def summary(self, values: Floats) -> Floats:
        """For each signature, the lowest, mean and highest of its sets' values, as three rows.

        A value of NaN is left out. A signature with no value gets NaN.
        """
        known = ~np.isnan(values[self._set])
        signatures, own = self._signature[known], values[self._set[known]]
        result = np.full((3, self.count), np.nan, np.float32)
        np.fmin.at(result[0], signatures, own.astype(np.float32))
        np.fmax.at(result[2], signatures, own.astype(np.float32))
        sizes = np.bincount(signatures, minlength=self.count)
        np.divide(np.bincount(signatures, own, self.count), sizes, result[1], where=sizes > 0)
        return result
