"""How often each key occurs, in time and memory that do not depend on the size of the graph."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from sparqlmine.runtime.arrays import Ints, is_first, joined
from sparqlmine.runtime.compiling import kernel, unsigned

ABSENT = -1
_FEW_KEYS = 1_000_000
_MIX, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Counts:
    """`counts[keys]` gives the count of each key, which is 0 for one that never occurred."""

    def __init__(self, keys: Ints, weights: Ints | None = None) -> None:
        order = None if weights is None else np.argsort(keys, kind="stable")
        ordered = np.sort(keys) if order is None else keys[order]
        starts = np.flatnonzero(is_first(ordered))
        self.keys = ordered[starts].astype(np.int64, copy=False)
        """Distinct and sorted."""
        self._padded = np.zeros(len(starts) + 1, np.int64)
        self.counts = self._padded[:-1]
        self._table: Ints | None = None
        if weights is None:
            self.counts[:] = np.diff(starts, append=len(keys))
        elif len(keys):
            self.counts[:] = np.add.reduceat(weights[order], starts)

    @classmethod
    def of_batches(cls, batches: Iterable[Ints]) -> Self:
        """Parts are merged as they come, so that memory grows only with the distinct keys."""
        parts: list[Self] = []
        for keys in batches:
            parts.append(cls(keys))
            if sum(map(len, parts[1:])) > max(len(parts[0]), _FEW_KEYS):
                parts = [cls.summed(parts)]
        return parts[0] if len(parts) == 1 else cls.summed(parts)

    @classmethod
    def summed(cls, parts: Sequence["Counts"]) -> Self:
        return cls(joined([part.keys for part in parts]), joined([part.counts for part in parts]))

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, keys: Ints) -> Ints:
        return self._padded.take(self.places(keys))

    def places(self, keys: Ints) -> Ints:
        """The place of each key in `self.keys`, or ABSENT."""
        if self._table is None:  # a hash table of the keys' places, at most a quarter full
            table = np.full(4 << len(self.keys).bit_length(), ABSENT, np.int32)
            _enter(table, self.keys)
            self._table = table
        found = np.empty(len(keys), np.int64)
        _look_up(self._table, self.keys, np.ascontiguousarray(keys, np.int64), found)
        return found


@kernel
def _cell(table: Ints, keys: Ints, key: int) -> int:
    """The cell that holds the key's place, or the empty one that would."""
    cell = np.int64((np.uint64(key) * _MIX >> _HALF) * np.uint64(len(table)) >> _HALF)
    while table[unsigned(cell)] != ABSENT and keys[unsigned(table[unsigned(cell)])] != key:
        cell = (cell + 1) & (len(table) - 1)
    return cell  # type: ignore[return-value]


@kernel
def _enter(table: Ints, keys: Ints) -> None:
    for place in range(len(keys)):
        table[_cell(table, keys, keys[place])] = place


@kernel
def _look_up(table: Ints, keys: Ints, wanted: Ints, found: Ints) -> None:
    for row in range(len(wanted)):
        found[row] = table[unsigned(_cell(table, keys, wanted[row]))]
