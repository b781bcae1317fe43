"""Finds the chains of arrows that lead from x to y through entities that all differ."""

import numpy as np

from sparqlmine.counting.protocol import UNLIMITED
from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.index.index import Index, Neighbours
from sparqlmine.runtime.arrays import Ints
from sparqlmine.runtime.compiling import kernel

_MOST_CELLS = 1 << 26
_MIX = np.uint64(0x9E3779B97F4A7C15)


def longest_chain(index: Index) -> int:
    """The most arrows that fit in one key."""
    return 62 // (index.arrows + 1).bit_length()


def chain_supports(
    index: Index, xs: Ints, ys: Ints, lengths: range, places: Ints, most_steps: int = UNLIMITED
) -> tuple[Ints, Ints]:
    """Each chain that joins some of the pairs, as a row of arrows filled up with -1; and how many.

    The search from one pair gives up after `most_steps`. `places` is scratch, a cell per entity.
    """
    turned = index.second_degrees[xs] > index.second_degrees[ys]
    ends = np.array([np.where(turned, ys, xs), np.where(turned, xs, ys), turned], np.int32)
    base, size, stack = index.arrows + 1, 1 << 14, np.zeros((3, lengths[-1] + 1), np.int64)
    while True:
        table = np.zeros((size, 3), np.int64)
        if _search(
            index.neighbours, ends, lengths[0], lengths[-1], base, most_steps, places, stack, table
        ):
            break
        if (size := size * 8) > _MOST_CELLS:
            raise SparqlmineError(
                "A relation has too many chains to count. Use --include, or a lower --max-atoms."
            )
    keys, supports, _ = table[table[:, 0] > 0].T
    order = np.argsort(keys)
    return (keys[order, None] // base ** np.arange(lengths[-1]) % base - 1).astype(
        np.int32
    ), supports[order]


@kernel
def _note(table: Ints, key: int, pair: int) -> int:
    """Count the pair once for the key. 1 if the key is new."""
    slot = np.int64((np.uint64(key) * _MIX) >> np.uint64(32)) & (len(table) - 1)
    while table[slot, 0] != key and table[slot, 0] != 0:
        slot = (slot + 1) & (len(table) - 1)
    new = table[slot, 0] == 0
    if table[slot, 2] != pair + 1:
        table[slot, 0], table[slot, 1], table[slot, 2] = key, table[slot, 1] + 1, pair + 1
    return int(new)


@kernel
def _search(
    graph: Neighbours,
    ends: Ints,
    shortest: int,
    longest: int,
    base: int,
    most_steps: int,
    places: Ints,
    stack: Ints,
    table: Ints,
) -> bool:
    """Walk from one end, and look the last step up among the other's neighbours.

    False if the table is too small.
    """
    first, neighbour, arrow = graph
    nodes, cursors, taken, used = stack[0], stack[1], stack[2], 0
    for pair in range(ends.shape[1]):
        start, goal, turned = ends[0, pair], ends[1, pair], ends[2, pair]
        low, high = first[goal], first[goal + 1]
        for place in range(high - 1, low - 1, -1):
            places[neighbour[place]] = place
        depth, steps, node = 0, 0, start
        while start != goal and depth >= 0 and steps < most_steps:
            if node >= 0:  # just reached
                nodes[depth], cursors[depth], place = node, first[node], places[node]
                while depth + 1 >= shortest and low <= place < high and neighbour[place] == node:
                    taken[depth], key = arrow[place] ^ 1, 0
                    for n in range(depth + 1):
                        key = key * base + 1 + (taken[n] ^ 1 if turned else taken[depth - n])
                    used += _note(table, key, pair)
                    if 2 * used > len(table):
                        return False
                    place, steps = place + 1, steps + 1
            edge, end, node = cursors[depth], first[nodes[depth] + 1], -1
            while depth + 1 < longest and edge < end and node < 0:
                node = neighbour[edge]
                edge, steps = edge + 1, steps + 1
                place = places[node]
                is_dead_end = depth + 2 == longest and not (
                    low <= place < high and neighbour[place] == node
                )
                if is_dead_end or node == goal:
                    node = -1
                else:
                    for n in range(depth + 1):
                        node = -1 if node == nodes[n] else node
            if node >= 0:
                cursors[depth], taken[depth] = edge, arrow[edge - 1]
            depth += 1 if node >= 0 else -1
    return True
