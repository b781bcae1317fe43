"""The Numba kernels of the index engine."""

import math

from sparqlmine.graph.index.digraph import Lists, lower_bound, prefetch_list, ways_to
from sparqlmine.graph.index.index import Neighbours, Slots
from sparqlmine.graph.index.sieve import sieve_bits
from sparqlmine.runtime.arrays import Floats, Ints
from sparqlmine.runtime.compiling import kernel, unsigned

EXPAND, CHECK, DIFFER = range(3)
"""The kinds of step in a join's plan."""
FACTS, LINKS, TYPES = range(3)
"""Where a step finds its edges."""


@kernel
def targets_of(slots: Slots, entity: int, arrow: int) -> tuple[int, int]:
    """The range of `slots.target` that the arrow leads to from the entity."""
    end = slots.first_slot[entity + 1]
    slot = lower_bound(slots.arrow, slots.first_slot[entity], end, arrow)
    if slot < end and slots.arrow[slot] == arrow:
        return slots.first_target[slot], slots.first_target[slot + 1]
    return 0, 0


@kernel
def tick(stamps: Ints) -> int:
    """A stamp that no entity carries yet, so that the array never needs clearing."""
    stamps[-1] += 1
    return stamps[-1]  # type: ignore[no-any-return]


@kernel
def join(
    slots: Slots,
    links: Lists,
    types: Lists,
    plan: Ints,
    seeds: Ints,
    last: int,
    limit: int,
    state: Ints,
    stamps: Ints,
    rows: Ints,
) -> int:
    """Count the distinct pairs that satisfy a plan, up to `limit`, and write one match of each.

    A step is its kind, an arrow or a way, the places of its source and target, and where its edges
    are. A row of `seeds` gives the first values of the binding, `state[0]`.

    The steps run depth first.
    Step `last` binds the pair's other end (-1 if the seeds hold both), and after a match the search
    goes straight back there. So each match written is its pair's smallest in the plan's order.
    """
    binding, cursor, end = state[0], state[1], state[2]
    found, stamped = 0, last if last > 0 else -1  # the first step meets no entity twice
    for seed in range(len(seeds)):
        for column in range(seeds.shape[1]):
            binding[column] = seeds[seed, column]
        stamp, depth, entering = tick(stamps), 0, True
        while depth >= 0:
            if depth == len(plan):
                if found < len(rows):
                    for column in range(rows.shape[1]):
                        rows[found, column] = binding[column]
                found += 1
                if found >= limit:
                    return found
                if stamped > 0:
                    stamps[binding[plan[last, 3]]] = stamp
                depth, entering = last, False
                continue
            kind, arrow, source, target = (
                plan[depth, 0],
                plan[depth, 1],
                plan[depth, 2],
                plan[depth, 3],
            )
            holds, lists = False, links if plan[depth, 4] == LINKS else types
            if plan[depth, 4] != FACTS and kind == EXPAND:
                if entering:
                    cursor[depth] = lists.first[binding[source]]
                    end[depth] = lists.first[binding[source] + 1]
                while not holds and cursor[depth] < end[depth]:
                    entry = lists.entries[cursor[depth]]
                    binding[target] = entry >> 2
                    cursor[depth] += 1
                    holds = entry & arrow > 0 and (depth != stamped or stamps[entry >> 2] != stamp)
            elif plan[depth, 4] != FACTS:
                holds = entering and ways_to(lists, binding[source], binding[target]) & arrow > 0
            elif kind == EXPAND:
                if entering:
                    cursor[depth], end[depth] = targets_of(slots, binding[source], arrow)
                while not holds and cursor[depth] < end[depth]:
                    binding[target] = slots.target[cursor[depth]]
                    cursor[depth] += 1
                    holds = depth != stamped or stamps[binding[target]] != stamp
            elif entering and kind == CHECK:
                low, high = targets_of(slots, binding[source], arrow)
                place = lower_bound(slots.target, low, high, binding[target])
                holds = place < high and slots.target[place] == binding[target]
            elif entering:
                holds = binding[source] != binding[target]
            depth += 1 if holds else -1
            entering = holds
    return found


@kernel
def count_arrows(slots: Slots, entities: Ints, counts: Ints) -> None:
    """Count, for each arrow, the listed entities that have it."""
    for entity in entities:
        for slot in range(slots.first_slot[entity], slots.first_slot[entity + 1]):
            counts[slots.arrow[slot]] += 1


@kernel
def count_closings(graph: Neighbours, xs: Ints, ys: Ints, counts: Ints) -> None:
    """Count, for each arrow, the pairs that it leads along."""
    for pair in range(len(xs)):
        prefetch_list(graph.first, graph.neighbour, xs, pair)
        end = graph.first[xs[pair] + 1]
        place = lower_bound(graph.neighbour, graph.first[xs[pair]], end, ys[pair])
        while place < end and graph.neighbour[place] == ys[pair]:
            counts[graph.arrow[place]] += 1
            place += 1


@kernel
def count_paths(
    graph: Neighbours,
    hubs: Ints,
    ends: Ints,
    hub_row: Ints,
    end_column: Ints,
    places: Ints,
    seen: Ints,
    counts: Ints,
) -> None:
    """Count, for each two arrows, the pairs (hub, end) that they lead to a common neighbour.

    The pairs are sorted by hub, the end with more neighbours, and only the other end's list is
    walked. Where it pays, the hub's neighbours are first entered in `places`; entries left by other
    hubs point outside its list or at another neighbour. An arrow's row or column is -1 if it is too
    rare to matter. `seen` holds the last pair counted in each cell.
    """
    first, neighbour, arrow = graph
    pair = 0
    while pair < len(hubs):
        hub, stop, lookups = hubs[pair], pair, 0
        while stop < len(hubs) and hubs[stop] == hub:
            lookups += first[ends[stop] + 1] - first[ends[stop]]
            stop += 1
        low, high = first[hub], first[hub + 1]
        entered = 16 * lookups > high - low
        if entered:
            for place in range(high - 1, low - 1, -1):
                places[unsigned(neighbour[unsigned(place)])] = place
        for current in range(pair, stop):
            for edge in range(first[ends[current]], first[ends[current] + 1]):
                middle = unsigned(neighbour[unsigned(edge)])
                place = places[middle] if entered else lower_bound(neighbour, low, high, middle)
                while unsigned(place - low) < high - low and neighbour[unsigned(place)] == middle:
                    row = hub_row[unsigned(arrow[unsigned(place)])]
                    column = end_column[unsigned(arrow[unsigned(edge)])]
                    if row >= 0 and column >= 0:
                        cell = unsigned(row), unsigned(column)
                        counts[cell] += seen[cell] != current + 1
                        seen[cell] = current + 1
                    place += 1
        pair = stop


@kernel
def describe_pairs(
    graph: Neighbours,
    sieve: Ints,
    degree: Ints,
    arrows: int,
    xs: Ints,
    ys: Ints,
    sums: Floats,
    patterns: Ints,
) -> int:
    """Walk the common neighbours of each pair, and return how many patterns there are.

    `sums` gets their number, the number that lie on a path from x to y, Σ 1/degree and
    Σ 1/log degree; `degree` may be empty if those are not wanted.
    `patterns` gets the pair's place and both arrows, as far as there is room.
    """
    first, neighbour, arrow = graph
    found = 0
    for pair in range(len(xs)):
        for ends in (xs, ys):
            prefetch_list(first, neighbour, ends, pair)
            prefetch_list(first, sieve, ends, pair)
            prefetch_list(first, arrow, ends, pair)
        few, many = xs[pair], ys[pair]
        turned = first[few + 1] - first[few] > first[many + 1] - first[many]
        if turned:
            few, many = many, few
        start, high, last, on_path = first[many], first[many + 1], -1, -1
        for edge in range(first[few], first[few + 1]):
            middle = neighbour[edge]
            place, bits = sieve_bits(start, high, middle)
            if sieve[unsigned(place)] & bits != bits:
                continue
            place = lower_bound(neighbour, start, high, middle)
            while place < high and neighbour[place] == middle:
                a, b = (arrow[place], arrow[edge]) if turned else (arrow[edge], arrow[place])
                b ^= 1  # from the middle to y
                if middle != last and len(degree):
                    last = middle
                    sums[0, pair] += 1
                    sums[2, pair] += 1 / degree[middle]
                    sums[3, pair] += 1 / math.log(degree[middle])
                if middle != on_path and (a | b) & 1 == 0:
                    on_path = middle
                    sums[1, pair] += 1
                if found < len(patterns):
                    patterns[found] = (pair << 32) | (a * arrows + b)
                found += 1
                place += 1
    return found
