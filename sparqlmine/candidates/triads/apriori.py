"""Frequent itemsets, found level by level as in Apriori."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from sparqlmine.runtime.arrays import (
    Ints,
    contains,
    joined,
    pack,
    place_in_run,
    slices,
    spread,
    unpack,
)

LONGEST = 4
MOST_ITEMS = 12
"""Of a longer transaction only the rarest items count, since its subsets would be too many."""
NO_ITEM = -1
_MOST_SUBSETS = 800
"""A transaction of MOST_ITEMS has nearly so many subsets of up to LONGEST items."""
_SUBSETS_AT_A_TIME = 4_000_000


class Itemsets:
    """The sets of up to LONGEST items that occur in at least `min_support` transactions.

    Transactions are given as sorted, packed pairs of a row and an item. The itemsets are numbered
    from 0, the shorter ones first. Each is stored as a key that packs the itemset without its last
    item (that one's number plus 1, or 0 if it is empty) and the last item.
    """

    def __init__(self, transactions: Ints, min_support: int) -> None:
        self._item_counts = np.bincount(unpack(transactions)[1])
        self._levels: list[Ints] = []
        for _ in range(LONGEST):
            self._levels.append(self._next_level(transactions, min_support))
        self._keys = np.concatenate(self._levels)
        self.lengths = np.repeat(np.arange(1, LONGEST + 1), [len(keys) for keys in self._levels])

    def __len__(self) -> int:
        return len(self._keys)

    @cached_property
    def table(self) -> Ints:
        """A row for each itemset, with its items in order and then NO_ITEM."""
        prefixes, last_items = unpack(self._keys)
        table = np.full((len(self), LONGEST), NO_ITEM)
        for length in range(1, LONGEST + 1):
            rows = self.lengths == length
            if length > 1:
                table[rows] = table[prefixes[rows] - 1]
            table[rows, length - 1] = last_items[rows]
        return table

    def items(self, number: int) -> tuple[int, ...]:
        """The items of one itemset, in order."""
        return tuple(self.table[number, : self.lengths[number]].tolist())

    def contained(self, transactions: Ints) -> Iterator[tuple[Ints, Ints]]:
        """Rows beside the numbers of the itemsets that they contain, some rows at a time."""
        for part in self._parts(transactions):
            rows, keys = map(np.concatenate, zip(*self._candidates(part), strict=True))
            frequent = contains(self._keys, keys)
            yield rows[frequent], np.searchsorted(self._keys, keys[frequent])

    def _next_level(self, transactions: Ints, min_support: int) -> Ints:
        """The sorted keys of the frequent itemsets that are one item longer than those so far."""
        found: list[Ints] = []
        counts: list[Ints] = []
        for part in self._parts(transactions):
            *_, (_, longest) = self._candidates(part)
            keys_in_part, counts_in_part = np.unique(longest, return_counts=True)
            found.append(keys_in_part)
            counts.append(counts_in_part)
        keys, places = np.unique(joined(found), return_inverse=True)
        supports = np.bincount(places, joined(counts))
        return keys[supports >= min_support].astype(np.int64)

    def _candidates(self, transactions: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For each level, the rows and keys of the candidates: frequent sets with a later item."""
        rows, items = unpack(transactions)
        row_ends = np.searchsorted(rows, rows, side="right")
        last_places: Ints = np.arange(len(rows))
        keys: Ints = items.astype(np.int64)
        first_prefix = 1
        yield rows, keys
        for level in self._levels[: LONGEST - 1]:
            frequent = contains(level, keys)
            prefixes = np.searchsorted(level, keys[frequent]) + first_prefix
            last_places = last_places[frequent]
            extended, last_places = spread(last_places + 1, row_ends[last_places])
            keys = pack(prefixes[extended], items[last_places])
            first_prefix += len(level)
            yield rows[last_places], keys

    def _parts(self, transactions: Ints) -> Iterator[Ints]:
        """The transactions, cut to their rarest items, in runs whose subsets fit in memory."""
        transactions = transactions[unpack(transactions)[1] < len(self._item_counts)]
        rows, items = unpack(transactions)
        rarest_first = np.lexsort((self._item_counts[items], rows))
        kept = rarest_first[place_in_run(rows) < MOST_ITEMS]
        transactions = np.sort(transactions[kept])
        sizes = np.bincount(unpack(transactions)[0])
        starts = np.append(0, np.cumsum(sizes))
        subsets = np.minimum(2**sizes, _MOST_SUBSETS)
        for part in slices(subsets, _SUBSETS_AT_A_TIME):
            yield transactions[starts[part.start] : starts[part.stop]]
