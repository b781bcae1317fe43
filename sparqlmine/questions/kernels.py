"""The Numba kernels that apply rules to one question."""

from typing import NamedTuple

import numpy as np

from sparqlmine.counting.kernels import targets_of, tick
from sparqlmine.graph.index.digraph import lower_bound
from sparqlmine.graph.index.index import Slots
from sparqlmine.results.conclusions import UNSEEN_CASES
from sparqlmine.runtime.arrays import Floats, Ints
from sparqlmine.runtime.compiling import kernel

KIND_NAMES = (
    "direct",
    "path",
    "chain",
    "own_value",
    "their_value",
    "walk",
    "own_closed",
    "local",
    "share",
)
KINDS = range(len(KIND_NAMES))
DIRECT, PATH, CHAIN, OWN_VALUE, THEIR_VALUE, WALK, OWN_VALUE_CLOSED, LOCAL, SHARE = KINDS
"""Kinds of evidence. The first six each cite a rule: chains of one, two and more facts, rules with
a constant that the entity or its known answers have, and the paths of a random walk. The others
weigh those rules differently: over all entities and not only those with a value, by the chain's
record for this very entity, and by the chance that a walk along the chain ends at the answer."""
CITED = 6
MEASURES = BEST, SECOND, SUM, GROUPED, GROUP_BEST, GROUP = range(6)
"""What is kept for each kind. GROUPED adds up only the best rule of each group of like rules."""
MEASURE_NAMES = ("best", "second", "sum", "grouped")
"""The measures that are features. The other two only serve to work out GROUPED."""

MOST_STEPS = 30_000
_STEPS_PER_LOOKUP = 8
_MOST_HOLDERS = 3_000
_LOCAL_PRIOR = 4
_WEAKEST = 0.003


class Work(NamedTuple):
    """One thread's arrays. The candidates of a question have rows, in the order of their coming."""

    stamps: Ints
    stack: Ints
    path_chances: Floats
    """For each depth of the stack, the chance that a random walk gets there."""
    reached: Ints
    counts: Ints
    chances: Floats
    """Like `counts`, this has a cell for each entity, which is valid under its stamp."""
    weights: Floats
    slot_counts: Ints
    """Like `weights`, this has a cell for each slot, which is zero between calls."""
    slots_met: Ints
    row_of: Ints
    """-1 between questions. The last cell is the number of rows."""
    candidates: Ints
    evidence: Floats
    """By row, kind and measure."""
    cited: Ints
    """By row and kind: what the best rule was."""


@kernel
def _follow(slots: Slots, start: int, arrows: Ints, work: Work) -> tuple[int, int, int]:
    """Follow a chain through entities that all differ. One that takes too many steps leads nowhere.

    Returns the number of entities that it leads to, the steps taken, and how many of its first
    arrows are known to lead nowhere, or 0. The entities are stamped and put in `reached`, and
    `chances` has the chance that a random walk along the chain ends at each.
    """
    nodes = work.stack[0]
    cursors = work.stack[1]
    ends = work.stack[2]
    chances = work.path_chances
    depth = 0
    deepest = 0
    found = 0
    steps = 0
    node = start
    tick(work.stamps)
    while depth >= 0:
        if node >= 0:  # just reached
            low, high = targets_of(slots, node, arrows[depth])
            nodes[depth] = node
            cursors[depth] = low
            ends[depth] = high
            chances[depth] = (chances[depth - 1] if depth else 1.0) / max(1, high - low)
            steps = steps + high - low + _STEPS_PER_LOOKUP
            deepest = max(deepest, depth)
            if steps > MOST_STEPS:
                return 0, MOST_STEPS, 0
            if depth + 1 == len(arrows) or arrows[depth + 1] < 0:
                found = _reach(slots.target, low, high, depth, found, work)
                cursors[depth] = high
        if cursors[depth] == ends[depth]:
            depth = depth - 1
            node = -1
            continue
        node = slots.target[cursors[depth]]
        cursors[depth] += 1
        for n in range(depth + 1):
            node = -1 if node == nodes[n] else node
        depth += node >= 0
    return found, steps, 0 if found else deepest + 1


@kernel
def _reach(targets: Ints, low: int, high: int, depth: int, found: int, work: Work) -> int:
    """Take a chain's last step. Returns the new number of entities that have been reached."""
    stamps = work.stamps
    chances = work.chances
    reached = work.reached
    path = work.stack[0]
    stamp = stamps[-1]
    chance = work.path_chances[depth]
    while low < high:
        # The targets are sorted, so all up to the next entity of the path need no check.
        skipped = len(stamps)
        last = targets[low]
        for n in range(depth + 1):
            skipped = path[n] if last <= path[n] < skipped else skipped
        while low < high and targets[np.uint32(low)] < skipped:
            node = np.uint32(targets[np.uint32(low)])  # unsigned indices are not checked for a sign
            is_new = stamps[node] != stamp
            chances[node] = chance if is_new else chances[node] + chance
            stamps[node] = stamp
            reached[np.uint32(found)] = node
            found = found + is_new
            low = low + 1
        low += low < high and targets[low] == skipped
    return found


@kernel
def _known_among(
    slots: Slots, entity: int, arrow: int, found: int, work: Work
) -> tuple[int, float]:
    """How many of the entities just reached are stated answers, and the chance of the others."""
    known = 0
    others = 0.0
    for other in work.reached[:found]:
        others += work.chances[other]
    low, high = targets_of(slots, entity, arrow)
    for answer in slots.target[low:high]:
        if work.stamps[answer] == work.stamps[-1]:
            known = known + 1
            others = others - work.chances[answer]
    return known, max(others, 1e-12)


@kernel
def _next_chain(chains: Ints, number: int, dead_end: int) -> int:
    """The next of the sorted chains that does not start with this one's first `dead_end` arrows."""
    for other in range(number + 1, len(chains)):
        if dead_end == 0:
            return other
        for place in range(dead_end):
            if chains[other, place] != chains[number, place]:
                return other
    return len(chains)


@kernel
def sample_chains(
    slots: Slots, arrow: int, sources: Ints, chains: Ints, budget: int, work: Work, counts: Floats
) -> None:
    """Try each of the sorted chains on as many of the sources as its budget of steps allows.

    The rows of `counts` get its support, its PCA body size, the facts that a walk along it is
    expected to find if each is hidden in turn, the facts that it is tried on, and its steps.
    """
    for source in sources:
        low, high = targets_of(slots, source, arrow)
        number = 0
        tried = False
        while number < len(chains):
            if counts[4, number] > budget:
                number += 1
                continue
            found, steps, dead_end = _follow(slots, source, chains[number], work)
            tried = True
            counts[4, number] += steps
            if found > 0:
                known, others = _known_among(slots, source, arrow, found, work)
                counts[0, number] += known
                counts[1, number] += found
                for answer in slots.target[low:high]:
                    if work.stamps[answer] == work.stamps[-1]:
                        counts[2, number] += work.chances[answer] / (work.chances[answer] + others)
                counts[3, number] += high - low if found > known else known
                counts[4, number] += high - low
            number = _next_chain(chains, number, dead_end)
        if not tried:
            return


@kernel
def row_for(work: Work, entity: int) -> int:
    """The candidate's row, which is added if it is new. -1 if there is no room."""
    row: int = work.row_of[entity]
    if row < 0 and work.row_of[-1] < len(work.candidates):
        row = work.row_of[-1]
        work.row_of[entity] = row
        work.row_of[-1] += 1
        work.candidates[row] = entity
    return row


@kernel
def add_evidence(work: Work, row: int, kind: int, group: int, value: float, rule: int) -> None:
    """Count a rule with this value for a candidate. A group's rules must come one after another."""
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
        cell[GROUP] = group
        cell[GROUP_BEST] = 0
    if value > cell[GROUP_BEST]:
        cell[GROUPED] += value - cell[GROUP_BEST]
        cell[GROUP_BEST] = value


@kernel
def _by_chains(
    slots: Slots,
    entity: int,
    arrow: int,
    chains: Ints,
    confidence: Floats,
    hit_rate: Floats,
    work: Work,
) -> None:
    """The chains are sorted, and those with the same first arrow are a group."""
    following = 0
    while following < len(chains):
        number = following
        chain = chains[following]
        found, _, dead_end = _follow(slots, entity, chain, work)
        following = _next_chain(chains, number, dead_end)
        if found == 0:
            continue
        kind = DIRECT if chain[1] < 0 else PATH if chain[2] < 0 else CHAIN
        known, others = _known_among(slots, entity, arrow, found, work)
        usual = confidence[number]
        if known == found:
            continue
        local = (known + _LOCAL_PRIOR * usual) / (found + _LOCAL_PRIOR)
        for place in range(found):
            other = work.reached[place]
            row = row_for(work, other)
            add_evidence(work, row, kind, chain[0] + 1, usual, number)
            add_evidence(work, row, LOCAL, chain[0] + 1, local, number)
            share = hit_rate[number] * work.chances[other] / others
            add_evidence(work, row, SHARE, chain[0] + 1, share, number)


@kernel
def _by_own_values(slots: Slots, entity: int, arrow: int, work: Work) -> None:
    """The rules a(x,d) ⇒ h(x,c), counted as they are needed: what do the others with d have?"""
    for slot in range(slots.first_slot[entity], slots.first_slot[entity + 1]):
        body_arrow = slots.arrow[slot]
        group = body_arrow + 1
        for edge in range(slots.first_target[slot], slots.first_target[slot + 1]):
            low, high = targets_of(slots, slots.target[edge], body_arrow ^ 1)
            stamp = tick(work.stamps)
            found = 0
            holders = 0
            with_value = 0
            for place in range(low, high, (high - low) // _MOST_HOLDERS + 1):
                if slots.target[place] == entity:
                    continue
                begin, end = targets_of(slots, slots.target[place], arrow)
                holders += 1
                with_value += begin < end
                for at in range(begin, min(end, begin + _MOST_HOLDERS)):
                    value = slots.target[at]
                    if work.stamps[value] != stamp:
                        work.stamps[value] = stamp
                        work.counts[value] = 0
                        work.reached[found] = value
                        found += 1
                    work.counts[value] += 1
            rule = (body_arrow << 32) | slots.target[edge]
            for place in range(found):
                support = work.counts[work.reached[place]]
                if support > _WEAKEST * (with_value + UNSEEN_CASES):
                    row = row_for(work, work.reached[place])
                    pca_confidence = support / (with_value + UNSEEN_CASES)
                    add_evidence(work, row, OWN_VALUE, group, pca_confidence, rule)
                    confidence = support / (holders + UNSEEN_CASES)
                    add_evidence(work, row, OWN_VALUE_CLOSED, group, confidence, 0)


@kernel
def _by_their_values(slots: Slots, entity: int, arrow: int, order: Ints, work: Work) -> None:
    """The rules a(y,d) ⇒ h(c,y): what do the known answers have, and who else has that?

    `order` has the rank of each slot by arrow, and its entity and slot by that rank.
    """
    low, high = targets_of(slots, entity, arrow)
    stride = (high - low) // _MOST_HOLDERS + 1
    met = 0
    for place in range(low, high, stride):
        answer = slots.target[place]
        for slot in range(slots.first_slot[answer], slots.first_slot[answer + 1]):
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
        value = order[1, work.slots_met[place]]
        back = order[2, work.slots_met[place]]
        begin = slots.first_target[back]
        end = slots.first_target[back + 1]
        support = min(work.slot_counts[back], end - begin)
        work.slot_counts[back] = 0
        if support < end - begin and support > _WEAKEST * (end - begin + UNSEEN_CASES):
            body_arrow = slots.arrow[back] ^ 1
            rule = (body_arrow << 32) | value
            confidence = support / (end - begin + UNSEEN_CASES)
            for at in range(begin, end):
                row = row_for(work, slots.target[at])
                add_evidence(work, row, THEIR_VALUE, body_arrow + 1, confidence, rule)


@kernel
def _sort(values: Ints, size: int) -> None:
    """Shell's sort, since NumPy's would need Numba's runtime."""
    gap = 1
    while gap < size // 3:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, size):
            value = values[start]
            place = start
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place = place - gap
            values[place] = value
        gap //= 3


@kernel
def gather(
    slots: Slots,
    order: Ints,
    entity: int,
    arrow: int,
    chains: Ints,
    confidence: Floats,
    hit_rate: Floats,
    usual: Ints,
    work: Work,
) -> None:
    """Start a question, and add the evidence of rules. `usual` are candidates that need no rule."""
    for row in range(work.row_of[-1]):
        work.row_of[work.candidates[row]] = -1
        work.evidence[row] = 0
    work.row_of[-1] = 0
    row_for(work, entity)
    for other in usual:
        row_for(work, other)
    _by_chains(slots, entity, arrow, chains, confidence, hit_rate, work)
    _by_own_values(slots, entity, arrow, work)
    _by_their_values(slots, entity, arrow, order, work)


@kernel
def rough_scores(slots: Slots, entity: int, arrow: int, work: Work, scores: Floats) -> None:
    """Sum up the evidence in each row. A stated answer gets -1."""
    for row in range(len(scores)):
        scores[row] = 0
        for kind in range(work.evidence.shape[1]):
            scores[row] += work.evidence[row, kind, BEST] + 0.2 * work.evidence[row, kind, GROUPED]
    low, high = targets_of(slots, entity, arrow)
    for place in range(low, high):
        if work.row_of[slots.target[place]] >= 0:
            scores[work.row_of[slots.target[place]]] = -1
