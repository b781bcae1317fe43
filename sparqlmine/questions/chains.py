"""The chains that answer a relation's questions, with sampled confidences."""

from typing import NamedTuple

import numpy as np

from sparqlmine.counting.chains import chain_supports, longest_chain
from sparqlmine.graph.index.index import Index
from sparqlmine.questions import kernels
from sparqlmine.results.conclusions import UNSEEN_CASES
from sparqlmine.runtime.arrays import Floats, Ints, hash_to_unit_interval, unpack

LONGEST = 5
USUAL = 3
SHORT = 2
_WALKS_PER_FACT = 150_000
_WALKS_PER_FACT_OF_GRAPH = 10
_STEPS_PER_FACT = 300_000
_STEPS_PER_RELATION = 30_000_000
_STEPS_PER_EDGE = 300
_MOST_FACTS = 5_000
_MOST_SOURCES = 20_000
_CHAINS_PER_FACT = 10
"""A relation with few facts cannot tell the good chains among many from the lucky ones."""
_WEAKEST = 0.001
_LEAST_STEPS = 3_000
_EDGES_PER_STEP = 8
"""A small graph gets fewer steps for each chain, so that the time grows with the graph."""


class _Sampling(NamedTuple):
    rounds: tuple[tuple[int, int], ...]
    """How many chains each round takes in, and the steps that it spends on each."""
    kept: int


_DENSE = _Sampling(((2_000, 6_000), (500, 100_000)), kept=300)
_SPARSE = _Sampling(((4_000, 4_000), (2_000, 30_000)), kept=1_500)
"""Most chains of a sparse graph lead nowhere from a given entity, so it can afford many more."""


class Chains(NamedTuple):
    """Rules whose body is a path of facts from the asked entity to the answer."""

    arrows: Ints
    """A row for each chain, filled up with -1, and sorted."""
    confidence: Floats
    hit_rate: Floats
    """The chance that a random walk along the chain, if it leads anywhere, finds a hidden fact."""

    def renumbered(self, arrows: Ints) -> "Chains":
        """For another index, given its number for each arrow. Those with -1 lose their chains."""
        new = np.append(arrows, -1)[self.arrows]
        kept = np.flatnonzero(((new < 0) == (self.arrows < 0)).all(axis=1))
        kept = kept[np.lexsort(new[kept].T[::-1])]
        return Chains(new[kept].astype(np.int32), self.confidence[kept], self.hit_rate[kept])


def affordable_length(index: Index) -> int:
    """Chains get longer for as long as the search from a typical fact has few walks to try.

    Few means few beside the size of the graph, too. Where a handful of entities are joined in many
    ways, short chains already join every two, and longer ones would only be many more.
    """
    graph = index.neighbours
    walks = index.fact_degrees.astype(float)
    length = SHORT
    owners = np.repeat(np.arange(index.size), index.fact_degrees)
    few = _WALKS_PER_FACT_OF_GRAPH * len(owners) // 2
    while length < min(LONGEST, longest_chain(index)) and len(owners):
        walks = np.bincount(owners, walks[graph.neighbour], index.size)
        typical = np.minimum(walks[owners], walks[graph.neighbour]).mean()
        if typical > few or (typical > _WALKS_PER_FACT and length >= USUAL):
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
    steps_so_far = np.cumsum(np.minimum(costs, _STEPS_PER_FACT))
    most_steps = min(_STEPS_PER_RELATION, _STEPS_PER_EDGE * len(index.slots.target))
    count = int(np.searchsorted(steps_so_far, most_steps)) + 1
    found, supports = chain_supports(
        index, xs[:count], ys[:count], range(1, length + 1), work.counts, _STEPS_PER_FACT
    )
    forward = np.pad(found, ((0, 0), (0, LONGEST - length)), constant_values=-1)
    wanted = (supports > 1) & ((forward[:, 0] != arrow) | (forward[:, 1] >= 0))
    forward = forward[wanted]
    supports = supports[wanted]
    places = (forward >= 0).sum(axis=1)[:, None] - 1 - np.arange(LONGEST)
    backward = np.where(places >= 0, np.take_along_axis(forward, places, 1) ^ 1, -1)
    sampling = _SPARSE if length > USUAL else _DENSE
    return (
        _best(index, arrow, forward, supports, sampling, seed, work),
        _best(index, arrow ^ 1, backward, supports, sampling, seed, work),
    )


def _best(
    index: Index,
    arrow: int,
    chains: Ints,
    supports: Ints,
    sampling: _Sampling,
    seed: int,
    work: kernels.Work,
) -> Chains:
    """Short chains always get a chance; of the others, those that explain much in few steps."""
    sources = index.sources(arrow)
    sources = sources[np.argsort(hash_to_unit_interval(sources, seed))[:_MOST_SOURCES]]
    spread = np.append(np.sqrt(index.fan_out), 1)[chains].prod(axis=1)
    merit: Floats = supports / spread * np.where(chains[:, SHORT] < 0, 100, 1)
    affordable = _CHAINS_PER_FACT * len(index.edges.facts[index.relations[arrow // 2]])
    most_steps = max(_LEAST_STEPS, len(index.slots.target) // _EDGES_PER_STEP)
    for most, steps in sampling.rounds:
        budget = min(steps, most_steps)
        chains = chains[np.argsort(-merit, kind="stable")[: min(most, affordable)]]
        chains = chains[np.lexsort(chains.T[::-1])]
        counts = np.zeros((5, len(chains)))
        kernels.sample_chains(index.slots, arrow, sources, chains, budget, work, counts)
        support, body_size, hits, tries, _ = counts
        confidence = support / (body_size + UNSEEN_CASES)
        hit_rate = hits / (tries + UNSEEN_CASES)
        merit = (confidence + 2 * _WEAKEST) * np.where(chains[:, SHORT] < 0, 4, 1)
    kept = np.sort(np.argsort(-merit, kind="stable")[: sampling.kept])
    kept = kept[confidence[kept] >= _WEAKEST]
    return Chains(chains[kept], confidence[kept], hit_rate[kept])
