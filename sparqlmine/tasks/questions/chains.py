"""The chains that answer a relation's questions, with sampled confidences."""

from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Floats, Ints, hash_to_unit_interval, unpack
from sparqlmine.counting.chains import chain_supports, longest_chain
from sparqlmine.graph.index import Index
from sparqlmine.predictions.conclusions import UNSEEN_CASES
from sparqlmine.tasks.questions import kernels

LONGEST = 5
SHORT = 2
_WALKS_PER_FACT = 150_000
_STEPS_PER_FACT = 300_000
_STEPS_PER_RELATION = 60_000_000
_MOST_FACTS = 5_000
_ROUNDS = ((2_000, 15_000), (500, 300_000))
"""How many chains each round of sampling takes in, and the steps that it spends on each."""
_KEPT = 300
_WEAKEST = 0.002


class Chains(NamedTuple):
    arrows: Ints
    """A row for each chain, filled up with -1, and sorted."""
    confidence: Floats


def affordable_length(index: Index) -> int:
    """Sparse graphs get longer chains, for as long as few walks start at a typical fact."""
    graph, walks, length = index.neighbours, index.fact_degrees.astype(float), 2
    owners = np.repeat(np.arange(index.size), index.fact_degrees)
    while length < min(LONGEST, longest_chain(index)):
        walks = np.bincount(owners, walks[graph.neighbour], index.size)
        if (
            length > 2
            and np.minimum(walks[owners], walks[graph.neighbour]).mean() > _WALKS_PER_FACT
        ):
            break
        length += 1
    return length


def learn_chains(
    index: Index, arrow: int, length: int, seed: int, work: kernels.Work
) -> tuple[Chains, Chains]:
    """For a relation's forward arrow, the chains that lead to its objects and to its subjects."""
    facts = index.edges.facts[index.relations[arrow // 2]]
    xs, ys = unpack(facts[np.argsort(hash_to_unit_interval(facts, seed))[:_MOST_FACTS]])
    costs = np.minimum(index.second_degrees[xs], index.second_degrees[ys]) * 4 ** max(length - 3, 0)
    count = (
        int(np.searchsorted(np.cumsum(np.minimum(costs, _STEPS_PER_FACT)), _STEPS_PER_RELATION)) + 1
    )
    found, supports = chain_supports(
        index, xs[:count], ys[:count], range(1, length + 1), work.counts, _STEPS_PER_FACT
    )
    forward = np.pad(found, ((0, 0), (0, LONGEST - length)), constant_values=-1)
    wanted = (supports > 1) & ((forward[:, 0] != arrow) | (forward[:, 1] >= 0))
    forward, supports = forward[wanted], supports[wanted]
    places = (forward >= 0).sum(axis=1)[:, None] - 1 - np.arange(LONGEST)
    backward = np.where(places >= 0, np.take_along_axis(forward, places, 1) ^ 1, -1)
    return _best(index, arrow, forward, supports, seed, work), _best(
        index, arrow ^ 1, backward, supports, seed, work
    )


def _best(
    index: Index, arrow: int, chains: Ints, supports: Ints, seed: int, work: kernels.Work
) -> Chains:
    """Short chains always get a chance; of the others, those that explain much in few steps."""
    sources = index.sources(arrow)
    sources = sources[np.argsort(hash_to_unit_interval(sources, seed))]
    spread = np.append(np.sqrt(index.fan_out), 1)[chains].prod(axis=1)
    merit: Floats = supports / spread * np.where(chains[:, SHORT] < 0, 100, 1)
    for most, budget in _ROUNDS:
        chains = chains[np.argsort(-merit, kind="stable")[:most]]
        counts = np.zeros((2, len(chains)), np.int64)
        kernels.sample_chains(index.slots, arrow, sources, chains, budget, work, counts)
        confidence = counts[0] / (counts[1] + UNSEEN_CASES)
        merit = (confidence + _WEAKEST) * np.where(chains[:, SHORT] < 0, 4, 1)
    kept = np.argsort(-merit, kind="stable")[:_KEPT]
    kept = kept[confidence[kept] >= _WEAKEST]
    kept = kept[np.lexsort(chains[kept].T[::-1])]
    return Chains(chains[kept], confidence[kept])
