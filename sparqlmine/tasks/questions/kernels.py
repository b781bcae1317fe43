"""The Numba kernels that apply rules to one question."""

from typing import NamedTuple

from sparqlmine.arrays import Floats, Ints
from sparqlmine.compiling import kernel
from sparqlmine.counting.kernels import lower_bound, targets_of, tick
from sparqlmine.graph.index import Slots
from sparqlmine.predictions.conclusions import UNSEEN_CASES

KINDS = DIRECT, PATH, CHAIN, OWN_VALUE, THEIR_VALUE, OWN_VALUE_CLOSED, LOCAL, SHARE = range(8)
KIND_NAMES = ("direct", "path", "chain", "own_value", "their_value", "own_closed", "local", "ways")
"""Kinds of evidence. The first five are kinds of rule: chains of one, two and more facts, and rules
with a constant that the entity or its known answers have. The others weigh those differently: over
all entities and not only those with a value, by the chain's record for this very entity, and by the
share of the chain's paths that lead to the answer."""
CITED = 5
MEASURES = BEST, SECOND, SUM, GROUPED, GROUP_BEST, GROUP = range(6)
"""What is kept for each kind. GROUPED adds up only the best rule of each group of like rules."""
MEASURE_NAMES = ("best", "second", "sum", "grouped")
"""The measures that are features. The other two only serve to work out GROUPED."""

ALWAYS = 1000.0
"""Added to the rough score of a candidate that is shortlisted whatever the rules say."""
MOST_STEPS = 30_000
_MOST_HOLDERS = 3_000
_LOCAL_PRIOR = 4
_WEAKEST = 0.003


class Work(NamedTuple):
    """One thread's arrays. The candidates of a question have rows, in the order of their coming."""

    stamps: Ints
    stack: Ints
    reached: Ints
    counts: Ints
    """For each entity; valid under its stamp."""
    slot_counts: Ints
    """Zero between calls."""
    slots_met: Ints
    row_of: Ints
    """-1 between questions. The last cell is the number of rows."""
    candidates: Ints
    evidence: Floats
    """By row, kind and measure."""
    cited: Ints
    """By row and kind: what the best rule was."""


@kernel
def _walk(slots: Slots, start: int, arrows: Ints, work: Work) -> tuple[int, int]:
    """How many entities the chain leads to, through entities that all differ; and the steps taken.

    They are stamped and put in `reached`, and `counts` has the number of ways to each.
    """
    stamps, nodes, cursors, ends = work.stamps, work.stack[0], work.stack[1], work.stack[2]
    stamp, depth, found, steps, nodes[0] = tick(stamps), 0, 0, 1, start
    cursors[0], ends[0] = targets_of(slots, start, arrows[0])
    while depth >= 0 and steps <= MOST_STEPS:
        is_last = depth + 1 == len(arrows) or arrows[depth + 1] < 0
        place, node = cursors[depth], -1
        while place < ends[depth] and node < 0:
            node, place, steps = slots.target[place], place + 1, steps + 1
            for n in range(depth + 1):
                node = -1 if node == nodes[n] else node
            if is_last and node >= 0:
                if stamps[node] != stamp:
                    stamps[node], work.counts[node], work.reached[found] = stamp, 0, node
                    found += 1
                work.counts[node] += 1
                node = -1
        cursors[depth] = place
        depth += 1 if node >= 0 else -1
        if node >= 0:
            nodes[depth], steps = node, steps + 8
            cursors[depth], ends[depth] = targets_of(slots, node, arrows[depth])
    return found, steps


@kernel
def _known_among(slots: Slots, entity: int, arrow: int, stamps: Ints) -> int:
    low, high = targets_of(slots, entity, arrow)
    known = 0
    for place in range(low, high):
        known += stamps[slots.target[place]] == stamps[-1]
    return known


@kernel
def sample_chains(
    slots: Slots, arrow: int, sources: Ints, chains: Ints, budget: int, work: Work, counts: Ints
) -> None:
    """Each chain's support and PCA body size, among as many of the sources as its budget allows."""
    for chain in range(len(chains)):
        spent = 0
        for source in sources:
            found, steps = _walk(slots, source, chains[chain], work)
            if found > 0 and steps <= MOST_STEPS:
                counts[0, chain] += _known_among(slots, source, arrow, work.stamps)
                counts[1, chain] += found
            spent += steps
            if spent > budget:
                break


@kernel
def _row(work: Work, entity: int) -> int:
    """-1 if there is no room."""
    row: int = work.row_of[entity]
    if row < 0 and work.row_of[-1] < len(work.candidates):
        row = work.row_of[entity] = work.row_of[-1]
        work.row_of[-1] += 1
        work.candidates[row] = entity
    return row


@kernel
def _add(work: Work, row: int, kind: int, group: int, value: float, rule: int) -> None:
    if row < 0:
        return
    cell = work.evidence[row, kind]
    if value > cell[BEST]:
        cell[BEST], cell[SECOND] = value, cell[BEST]
        if kind < CITED:
            work.cited[row, kind] = rule
    elif value > cell[SECOND]:
        cell[SECOND] = value
    cell[SUM] += value
    if cell[GROUP] != group:
        cell[GROUP], cell[GROUP_BEST] = group, 0
    if value > cell[GROUP_BEST]:
        cell[GROUPED] += value - cell[GROUP_BEST]
        cell[GROUP_BEST] = value


@kernel
def _by_chains(
    slots: Slots, entity: int, arrow: int, chains: Ints, confidence: Floats, work: Work
) -> None:
    """The chains are sorted, and those with the same first arrow are a group."""
    for number in range(len(chains)):
        chain = chains[number]
        found, steps = _walk(slots, entity, chain, work)
        if found == 0 or steps > MOST_STEPS:
            continue
        kind = DIRECT if chain[1] < 0 else PATH if chain[2] < 0 else CHAIN
        known, usual = _known_among(slots, entity, arrow, work.stamps), confidence[number]
        local = (known + _LOCAL_PRIOR * usual) / (found + _LOCAL_PRIOR)
        ways = 0
        for place in range(found):
            ways += work.counts[work.reached[place]]
        for place in range(found):
            other = work.reached[place]
            row = _row(work, other)
            _add(work, row, kind, chain[0] + 1, usual, number)
            _add(work, row, LOCAL, chain[0] + 1, local, number)
            _add(work, row, SHARE, chain[0] + 1, usual * work.counts[other] / ways, number)


@kernel
def _by_own_values(slots: Slots, facts: int, entity: int, arrow: int, work: Work) -> None:
    """The rules a(x,d) ⇒ h(x,c), counted as they are needed: what do the others with d have?"""
    for slot in range(slots.first_slot[entity], slots.first_slot[entity + 1]):
        own = slots.arrow[slot]
        if own >= facts:
            break
        for edge in range(slots.first_target[slot], slots.first_target[slot + 1]):
            low, high = targets_of(slots, slots.target[edge], own ^ 1)
            stamp, found, holders, with_value = tick(work.stamps), 0, 0, 0
            for place in range(low, high, (high - low) // _MOST_HOLDERS + 1):
                if slots.target[place] == entity:
                    continue
                begin, end = targets_of(slots, slots.target[place], arrow)
                holders, with_value = holders + 1, with_value + (begin < end)
                for at in range(begin, min(end, begin + _MOST_HOLDERS)):
                    value = slots.target[at]
                    if work.stamps[value] != stamp:
                        work.stamps[value], work.counts[value], work.reached[found] = (
                            stamp,
                            0,
                            value,
                        )
                        found += 1
                    work.counts[value] += 1
            for place in range(found):
                support = work.counts[work.reached[place]]
                if support > _WEAKEST * (with_value + UNSEEN_CASES):
                    row = _row(work, work.reached[place])
                    _add(
                        work,
                        row,
                        OWN_VALUE,
                        own + 1,
                        support / (with_value + UNSEEN_CASES),
                        (own << 32) | slots.target[edge],
                    )
                    _add(
                        work, row, OWN_VALUE_CLOSED, own + 1, support / (holders + UNSEEN_CASES), 0
                    )


@kernel
def _by_their_values(
    slots: Slots, facts: int, entity: int, arrow: int, order: Ints, work: Work
) -> None:
    """The rules a(y,d) ⇒ h(c,y): what do the known answers have, and who else has that?

    `order` has the rank of each slot by arrow, and its entity and slot by that rank.
    """
    low, high = targets_of(slots, entity, arrow)
    stride, met = (high - low) // _MOST_HOLDERS + 1, 0
    for place in range(low, high, stride):
        answer = slots.target[place]
        for slot in range(slots.first_slot[answer], slots.first_slot[answer + 1]):
            if slots.arrow[slot] >= facts:
                break
            for edge in range(slots.first_target[slot], slots.first_target[slot + 1]):
                value = slots.target[edge]
                back = lower_bound(
                    slots.arrow,
                    slots.first_slot[value],
                    slots.first_slot[value + 1],
                    slots.arrow[slot] ^ 1,
                )
                if work.slot_counts[back] == 0:
                    work.slots_met[met] = order[0, back]
                    met += 1
                work.slot_counts[back] += stride
    _sort(work.slots_met, met)
    for place in range(met):
        value, back = order[1, work.slots_met[place]], order[2, work.slots_met[place]]
        begin, end = slots.first_target[back], slots.first_target[back + 1]
        support, work.slot_counts[back], own = (
            min(work.slot_counts[back], end - begin),
            0,
            slots.arrow[back] ^ 1,
        )
        if support < end - begin and support > _WEAKEST * (end - begin + UNSEEN_CASES):
            for at in range(begin, end):
                _add(
                    work,
                    _row(work, slots.target[at]),
                    THEIR_VALUE,
                    own + 1,
                    support / (end - begin + UNSEEN_CASES),
                    (own << 32) | value,
                )


@kernel
def _sort(values: Ints, size: int) -> None:
    """Shell's sort, since NumPy's would need Numba's runtime."""
    gap = 1
    while gap < size // 3:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, size):
            value, place = values[start], start
            while place >= gap and values[place - gap] > value:
                values[place], place = values[place - gap], place - gap
            values[place] = value
        gap //= 3


@kernel
def gather(
    slots: Slots,
    facts: int,
    order: Ints,
    entity: int,
    arrow: int,
    chains: Ints,
    confidence: Floats,
    usual: Ints,
    work: Work,
    promise: Floats,
) -> int:
    """The evidence for every candidate of one question, and a rough score. Returns their number.

    The arrows of facts are those below `facts`. `usual` are candidates that need no rule.
    """
    for row in range(work.row_of[-1]):
        work.row_of[work.candidates[row]] = -1
        work.evidence[row] = 0
    work.row_of[-1] = 0
    _row(work, entity)
    for other in usual:
        _row(work, other)
    _by_chains(slots, entity, arrow, chains, confidence, work)
    _by_own_values(slots, facts, entity, arrow, work)
    _by_their_values(slots, facts, entity, arrow, order, work)
    for row in range(work.row_of[-1]):
        promise[row] = ALWAYS * (row <= len(usual))
        for kind in range(work.evidence.shape[1]):
            promise[row] += work.evidence[row, kind, BEST] + 0.2 * work.evidence[row, kind, GROUPED]
    low, high = targets_of(slots, entity, arrow)
    for place in range(low, high):
        if work.row_of[slots.target[place]] >= 0:
            promise[work.row_of[slots.target[place]]] = -1
    return work.row_of[-1]  # type: ignore[no-any-return]
