"""An inverted index: for each key, the places in a long array that have it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparqlmine.graph.index.counts import Counts
from sparqlmine.runtime.arrays import Flags, Ints, slices, spread, unpack

_PLACES_AT_A_TIME = 500_000


class Postings(NamedTuple):
    counts: Counts
    first: Ints
    places: Ints
    """Those of each key, in order. They start at its place in `first`."""

    @classmethod
    def of(cls, entries: Ints) -> "Postings":
        """From packed pairs of a key and a place, which are sorted where they lie."""
        entries.sort()
        keys, places = unpack(entries)
        return cls._with(Counts(keys), places)

    @classmethod
    def joined(cls, parts: list["Postings"]) -> "Postings":
        """Empties the list, so that the places are not held twice."""
        counts = Counts.summed([part.counts for part in parts])
        whole = cls._with(counts, np.empty(counts.counts.sum(), np.int32))
        free = whole.first.copy()
        while parts:
            part_counts, _, places = parts.pop(0)
            rows = counts.keys.searchsorted(part_counts.keys)
            whole.places[spread(free[rows], free[rows] + part_counts.counts)[1]] = places
            free[rows] += part_counts.counts
        return whole

    @classmethod
    def _with(cls, counts: Counts, places: Ints) -> "Postings":
        return cls(counts, np.append(0, counts.counts.cumsum()), places)

    def of_key(self, key: int) -> Ints:
        low, high = self.first[self.counts.keys.searchsorted((key, key + 1))]
        return self.places[low:high]

    def of_keys(self, is_wanted: Flags) -> Iterator[Ints]:
        """In batches, the places of the keys that are flagged."""
        rows = np.flatnonzero(is_wanted[self.counts.keys])
        for run in slices(self.counts.counts[rows], _PLACES_AT_A_TIME):
            starts, ends = self.first[rows[run]], self.first[rows[run] + 1]
            if len(starts) > 1:
                yield self.places.take(spread(starts, ends)[1])
            else:  # one key may have most of the places
                for start in range(starts[0], ends[0], _PLACES_AT_A_TIME):
                    yield self.places[start : min(start + _PLACES_AT_A_TIME, ends[0])]
