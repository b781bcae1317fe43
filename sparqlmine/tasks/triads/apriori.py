"""Frequent itemsets, found level by level as in Apriori."""

from collections.abc import Iterator

import numpy as np

from sparqlmine.arrays import Ints, contains, joined, pack, place_in_run, slices, spread, unpack

LONGEST = 4
MOST_ITEMS = 12
"""Of a longer transaction only the rarest items count, since its subsets would be too many."""
_SUBSETS_AT_A_TIME = 4_000_000


class Itemsets:
    """Transactions are given as sorted, packed pairs of a row and an item.

    An itemset is a shorter one with one more item, and is numbered after all shorter ones.
    """

    def __init__(self, transactions: Ints, least: int) -> None:
        self._counts = np.bincount(unpack(transactions)[1])
        self._levels: list[Ints] = []
        for _ in range(LONGEST):
            parts = [
                np.unique(list(self._grown(part))[-1][1], return_counts=True)
                for part in self._parts(transactions)
            ]
            keys, places = np.unique(joined([part[0] for part in parts]), return_inverse=True)
            counts = np.bincount(places, joined([part[1] for part in parts]))
            self._levels.append(keys[counts >= least].astype(np.int64))
        self.lengths = np.repeat(np.arange(1, LONGEST + 1), [len(keys) for keys in self._levels])

    def __len__(self) -> int:
        return len(self.lengths)

    def items(self, number: int) -> tuple[int, ...]:
        shorter, item = divmod(int(np.concatenate(self._levels)[number]), 1 << 32)
        return (*(self.items(shorter - 1) if shorter else ()), item)

    def contained(self, transactions: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Rows beside the itemsets that they contain, some rows at a time."""
        everything = np.concatenate(self._levels)
        for part in self._parts(transactions):
            rows, keys = map(np.concatenate, zip(*self._grown(part), strict=True))
            frequent = contains(everything, keys)
            yield rows[frequent], np.searchsorted(everything, keys[frequent])

    def _grown(self, transactions: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For each level, the rows and keys of the candidates: frequent sets with a later item."""
        rows, items = unpack(transactions)
        ends = np.searchsorted(rows, rows, side="right")
        last: Ints = np.arange(len(rows))
        keys: Ints = items.astype(np.int64)
        numbered = 1
        yield rows, keys
        for level in self._levels[: LONGEST - 1]:
            frequent = contains(level, keys)
            numbers = np.searchsorted(level, keys[frequent]) + numbered
            source, last = spread(last[frequent] + 1, ends[last[frequent]])
            keys, numbered = pack(numbers[source], items[last]), numbered + len(level)
            yield rows[last], keys

    def _parts(self, transactions: Ints) -> Iterator[Ints]:
        transactions = transactions[unpack(transactions)[1] < len(self._counts)]
        rows, items = unpack(transactions)
        order = np.lexsort((self._counts[items], rows))
        transactions = np.sort(transactions[order[place_in_run(rows) < MOST_ITEMS]])
        sizes = np.bincount(transactions >> 32)
        starts = np.append(0, np.cumsum(sizes))
        for part in slices(np.minimum(1 << sizes, 800), _SUBSETS_AT_A_TIME):
            yield transactions[starts[part.start] : starts[part.stop]]
