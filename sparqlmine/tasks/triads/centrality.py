"""Measures of an undirected graph: from networkx if it is small, or else from seeded pivots."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sparqlmine.arrays import (
    Floats,
    Ints,
    distinct,
    hash_to_unit_interval,
    place_in_run,
    swapped,
    unpack,
)
from sparqlmine.graph.digraph import Digraph
from sparqlmine.parallel import run_tasks
from sparqlmine.tasks.triads import kernels

EXACT_UP_TO = 250_000
"""Nodes times edges."""
PIVOTS = 128
_PARTS = 8  # fixed, so that the sums do not depend on the number of threads
_DAMPING = 0.85


class Centrality(NamedTuple):
    closeness: Floats
    betweenness: Floats
    pagerank: Floats


class Network:
    """Nodes are numbers below `size`. Direction, repeats and loops are dropped."""

    def __init__(self, pairs: Ints, size: int) -> None:
        pairs = pairs[pairs != swapped(pairs)]
        self.pairs, self.size = distinct(np.concatenate([pairs, swapped(pairs)])), size
        self._graph, self._neighbours = Digraph(self.pairs, size), unpack(self.pairs)[1]
        self.degree = self._graph.outgoing

    def centrality(self, seed: int, jobs: int) -> Centrality:
        if self.size * len(self.pairs) // 2 <= EXACT_UP_TO:
            return self.exact_centrality()
        return self.estimated_centrality(seed, jobs)

    def exact_centrality(self) -> Centrality:
        import networkx

        graph: Any = networkx.empty_graph(self.size)
        graph.add_edges_from(zip(*(ends.tolist() for ends in unpack(self.pairs)), strict=True))
        measures = networkx.closeness_centrality, networkx.betweenness_centrality, networkx.pagerank
        return Centrality(*(np.array(list(measure(graph).values())) for measure in measures))

    def estimated_centrality(self, seed: int, jobs: int) -> Centrality:
        """On networkx's scales."""
        others, mean_distance, dependency = self._from_pivots(seed, jobs)
        closeness = others / max(self.size - 1, 1) / np.maximum(mean_distance, 1)
        pairs = max((self.size - 1) * (self.size - 2), 1)
        return Centrality(closeness, dependency / pairs, self._pagerank())

    def mean_path_length(self, seed: int, jobs: int) -> float:
        """Over the pairs that some path joins."""
        others, mean_distance, _ = self._from_pivots(seed, jobs)
        return float(mean_distance @ others / max(others.sum(), 1))

    def clustering(self) -> float:
        """The mean local clustering coefficient of the nodes that have an edge."""
        xs, ys = unpack(self.pairs)
        closed = np.bincount(xs, self._graph.common_neighbours(xs, ys), self.size)
        possible = np.maximum(self.degree * (self.degree - 1.0), 1)
        return float((closed / possible).sum() / max(np.count_nonzero(self.degree), 1))

    def _matrix(self) -> Any:
        cells = np.ones(len(self.pairs)), self._neighbours, self._graph.lists.first
        return csr_array(cells, shape=(self.size, self.size))

    def _from_pivots(self, seed: int, jobs: int) -> tuple[Ints, Floats, Floats]:
        """How many others each node reaches, how far they are on average, and its dependency.

        Each component has its own pivots, so one of up to PIVOTS nodes is measured exactly.
        """
        component = connected_components(self._matrix(), directed=False)[1]
        order = np.lexsort((hash_to_unit_interval(np.arange(self.size), seed), component))
        pivots = order[place_in_run(component[order]) < PIVOTS]

        def search(part: int) -> Floats:
            work, (flow, sums) = np.full((2, self.size), -1, np.int32), np.zeros((2, 2, self.size))
            own = np.ascontiguousarray(pivots[part::_PARTS])
            kernels.spread_from(self._graph.lists.first, self._neighbours, own, work, flow, sums)
            return sums

        distance, dependency = np.sum(run_tasks(search, range(_PARTS), jobs, "Measuring paths"), 0)
        others = np.bincount(component)[component] - 1
        sources = np.minimum(others + 1, PIVOTS)
        sources[pivots] -= 1
        sources = np.maximum(sources, 1)
        return others, distance / sources, dependency * others / sources

    def _pagerank(self) -> Floats:
        matrix, rank = self._matrix(), np.full(self.size, 1 / self.size)
        for _ in range(40):
            rank = _DAMPING * (matrix @ (rank / np.maximum(self.degree, 1)))
            rank += (1 - rank.sum()) / self.size
        return rank
