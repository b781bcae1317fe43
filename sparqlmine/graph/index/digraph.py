"""Directed edges with no regard to their relations, held once for each end in 32 bits."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparqlmine.runtime.arrays import Flags, Ints, slices
from sparqlmine.runtime.compiling import AHEAD, kernel, prefetch

ALONG, BACK, BOTH = 1, 2, 3
"""The *ways* in which an entity is joined to a neighbour: by its own edge, by theirs, or both."""
_EDGES_AT_A_TIME = 500_000


class Lists(NamedTuple):
    """Each entity's neighbours in order. An entry is four times the neighbour, plus the ways."""

    first: Ints
    entries: Ints


NO_LISTS = Lists(np.zeros(0, np.int32), np.zeros(0, np.int32))


class Digraph:
    """`outgoing` and `incoming` are each entity's number of edges."""

    def __init__(self, pairs: Ints, entities: int) -> None:
        """`pairs` are packed, distinct and sorted."""
        self.outgoing, self.incoming = self._degrees = np.zeros((2, entities), np.int32)
        first, entries = np.zeros(entities + 1, np.int32), np.empty(2 * len(pairs), np.int32)
        if len(pairs):  # a view that cannot be written has one type, wherever the pairs lie
            _fill(np.broadcast_to(pairs, pairs.shape), self.outgoing, self.incoming, first, entries)
        self.lists = Lists(first, entries[: first[-1]])

    def degrees(self, way: int) -> Ints:
        """Of every entity, for ALONG or BACK."""
        return self._degrees[way - 1]  # type: ignore[no-any-return]

    def neighbour_counts(self, entities: Ints) -> Ints:
        return self.lists.first[1:].take(entities) - self.lists.first.take(entities)

    def ways(self, pairs: Ints) -> Ints:
        """How the first entity of each pair is joined to the second; 0 if it is not."""
        found = np.empty(len(pairs), np.int8)
        _find_ways(self.lists, np.ascontiguousarray(pairs), found)
        return found

    def has(self, pairs: Ints) -> Flags:
        ways = self.ways(pairs)
        return np.bitwise_and(ways, ALONG, out=ways).view(bool)

    def runs(self, entities: Ints, size: int = _EDGES_AT_A_TIME) -> Iterator[Ints]:
        """The entities, in parts that have about `size` neighbours together."""
        for start in range(0, len(entities), 8 * size):
            some = entities[start : start + 8 * size].astype(np.int32, copy=False)
            yield from (some[run] for run in slices(self.neighbour_counts(some), size))

    def around(self, entities: Ints, way: int) -> Iterator[tuple[Ints, Ints]]:
        """In batches: the pairs of each entity and a neighbour that way, and all of their ways."""
        for some in self.runs(entities):
            room = self.neighbour_counts(some).sum()
            pairs, ways = np.empty(room, np.int64), np.empty(room, np.int8)
            found = _list_pairs(self.lists, some, way, pairs, ways)
            yield pairs[:found], ways[:found]

    def common_neighbours(self, xs: Ints, ys: Ints) -> Ints:
        counts = np.zeros(len(xs), np.int32)
        _count_common(self.lists, xs, ys, counts)
        return counts


@kernel
def lower_bound(values: Ints, low: int, high: int, wanted: int) -> int:
    """The first place in the sorted values[low:high] that holds `wanted` or more."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def ways_to(lists: Lists, entity: int, other: int) -> int:
    high = lists.first[entity + 1]
    place = lower_bound(lists.entries, lists.first[entity], high, other << 2)
    return lists.entries[place] & BOTH if place < high and lists.entries[place] >> 2 == other else 0


@kernel
def prefetch_list(first: Ints, entries: Ints, entities: Ints, row: int) -> None:
    """For a loop over the entities: prefetch one's list, and where that of a later one starts."""
    if row + 2 * AHEAD < len(entities):
        prefetch(first, entities[row + 2 * AHEAD])
        prefetch(entries, first[entities[row + AHEAD]])


@kernel
def _fill(pairs: Ints, outgoing: Ints, incoming: Ints, first: Ints, entries: Ints) -> None:
    """Each entity's sources go to the end of its room, and are then merged with its targets."""
    for pair in pairs:
        outgoing[pair >> 32] += 1
        incoming[pair & 0xFFFFFFFF] += 1
    end = 0
    for entity in range(len(outgoing)):
        first[entity] = end + outgoing[entity]
        end = first[entity] + incoming[entity]
    for pair in pairs:
        entries[first[pair & 0xFFFFFFFF]] = pair >> 32
        first[pair & 0xFFFFFFFF] += 1
    written = next_pair = 0
    for entity in range(len(outgoing)):
        their_end = first[entity]
        pairs_end = next_pair + outgoing[entity]
        theirs = their_end - incoming[entity]
        first[entity] = written
        while next_pair < pairs_end or theirs < their_end:
            target = pairs[next_pair] & 0xFFFFFFFF if next_pair < pairs_end else len(outgoing)
            source = entries[theirs] if theirs < their_end else len(outgoing)
            along = target <= source
            back = source <= target
            entries[written] = min(target, source) << 2 | ALONG * along | BACK * back
            written += 1
            next_pair += along
            theirs += back
    first[-1] = written


@kernel
def _find_ways(lists: Lists, pairs: Ints, found: Ints) -> None:
    for row in range(len(pairs)):
        if row + 6 * AHEAD < len(pairs):  # further ahead, since an entity has several rows
            prefetch(lists.first, pairs[row + 6 * AHEAD] >> 32)
            prefetch(lists.entries, lists.first[pairs[row + 3 * AHEAD] >> 32])
        found[row] = ways_to(lists, pairs[row] >> 32, pairs[row] & 0xFFFFFFFF)


@kernel
def _list_pairs(lists: Lists, entities: Ints, way: int, pairs: Ints, ways: Ints) -> int:
    found = 0
    for row, entity in enumerate(entities):
        prefetch_list(lists.first, lists.entries, entities, row)
        for entry in lists.entries[lists.first[entity] : lists.first[entity + 1]]:
            pairs[found], ways[found] = np.int64(entity) << 32 | entry >> 2, entry & BOTH
            found += entry & way > 0
    return found


@kernel
def _count_common(lists: Lists, xs: Ints, ys: Ints, counts: Ints) -> None:
    """Two lists of like length are merged. Otherwise the longer one is searched."""
    first, entries = lists
    for pair in range(len(xs)):
        low, high = first[xs[pair]], first[xs[pair] + 1]
        place, end = first[ys[pair]], first[ys[pair] + 1]
        if high - low > end - place:
            low, high, place, end = place, end, low, high
        searching, common = end - place > 16 * (high - low), 0
        while low < high and place < end:
            if searching:
                place = min(lower_bound(entries, place, end, entries[low] & ~BOTH), end - 1)
            few, many = entries[low] >> 2, entries[place] >> 2
            common += few == many
            low, place = low + (few <= many), place + (many <= few)
        counts[pair] = common
