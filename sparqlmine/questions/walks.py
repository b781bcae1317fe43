"""A random walk that imitates a relation's chains, and so also takes paths that no chain has.

The walk is a Markov chain over arrows: its next arrow, or its end, depends on the arrow before, as
it does in the chains that find answers most often.
"""

from typing import NamedTuple

import numpy as np

from sparqlmine.graph.index.index import Slots
from sparqlmine.questions.chains import Chains
from sparqlmine.questions.kernels import MOST_STEPS, WALK, Work, add_evidence, row_for
from sparqlmine.runtime.arrays import Floats, Ints
from sparqlmine.runtime.compiling import kernel

_SMOOTHING = 0.01
_LEAST_CHANCES = (1e-3, 1e-4, 1e-5, 1e-6, 1e-7)


class Walker(NamedTuple):
    """The Markov chain of one arrow's walk."""

    states: Ints
    """The state that each arrow leads to. State 0 is the start and the end, and is also given for
    the arrows that no chain has."""
    transitions: Floats
    """The chance of going from one state to another."""
    length: int
    """The most arrows in a path."""

    @classmethod
    def imitating(cls, chains: Chains, arrows: int, length: int) -> "Walker":
        """The walk that takes each turn as often as these chains do, weighted by their hits."""
        used = np.unique(chains.arrows[chains.arrows >= 0])
        states = np.zeros(arrows + 1, np.int32)  # the last is for the -1 that fills up a chain
        states[used] = np.arange(1, len(used) + 1)
        paths = np.pad(states[chains.arrows], ((0, 0), (1, 1)))
        counts = np.zeros((len(used) + 1, len(used) + 1), np.float32)
        np.add.at(counts, (paths[:, :-1], paths[:, 1:]), np.sqrt(chains.hit_rate)[:, None])
        counts[0, 0] = 0
        counts += _SMOOTHING * counts.sum(axis=0) + np.finfo(np.float32).tiny
        return cls(states, counts / counts.sum(axis=1, keepdims=True), length)


def path_arrows(key: int, arrows: int) -> list[int]:
    """The arrows of a path that `walk` has cited, in an index with this many arrows."""
    path: list[int] = []
    while key:
        key, digit = divmod(key, arrows + 1)
        path.insert(0, digit - 1)
    return path


@kernel
def walk(slots: Slots, start: int, walker: Walker, work: Work) -> None:
    """Add the chance of each path as evidence for its end, down to the least affordable chance."""
    affordable = 1.0
    for least in _LEAST_CHANCES:
        if not _visit(slots, start, walker, least, False, work):
            break
        affordable = least
    _visit(slots, start, walker, affordable, True, work)


@kernel
def _visit(
    slots: Slots, start: int, walker: Walker, least: float, record: bool, work: Work
) -> bool:
    """Visit the paths of at least this chance, depth first. False if they take too many steps."""
    nodes = work.stack[0]
    edges = work.stack[1]
    at_slot = work.stack[2]
    chances = work.path_chances
    depth = 0
    nodes[0] = start
    chances[0] = 1.0
    at_slot[0] = slots.first_slot[start]
    edges[0] = slots.first_target[at_slot[0]]
    for _ in range(MOST_STEPS):
        slot = at_slot[depth]
        if slot == slots.first_slot[nodes[depth] + 1]:
            if depth == 0:
                return True
            depth -= 1
            continue
        before = walker.states[slots.arrow[at_slot[depth - 1]]] if depth else 0
        state = walker.states[slots.arrow[slot]]
        end = slots.first_target[slot + 1]
        chance = chances[depth] * walker.transitions[before, state]
        chance /= end - slots.first_target[slot]
        if edges[depth] == end or state == 0 or chance < least:
            at_slot[depth] = slot + 1
            edges[depth] = end
            continue
        node = slots.target[edges[depth]]
        key = 0
        is_new = True
        edges[depth] += 1
        for n in range(depth + 1):
            is_new &= nodes[n] != node
            key = key * len(walker.states) + slots.arrow[at_slot[n]] + 1
        if is_new and record:
            group = slots.arrow[at_slot[0]] + 1
            ending = walker.transitions[state, 0]
            add_evidence(work, row_for(work, node), WALK, group, chance * ending, key)
        if is_new and depth + 1 < walker.length:
            depth += 1
            nodes[depth] = node
            chances[depth] = chance
            at_slot[depth] = slots.first_slot[node]
            edges[depth] = slots.first_target[at_slot[depth]]
    return False
