"""Measures of an undirected graph: from networkx if it is small, or else from seeded pivots."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sparqlmine.candidates.triads import kernels
from sparqlmine.graph.index.digraph import Digraph
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    distinct,
    hash_to_unit_interval,
    place_in_run,
    swapped,
    unpack,
)
from sparqlmine.runtime.parallel import run_tasks

EXACT_UP_TO = 250_000
"""Nodes times edges."""
PIVOTS = 128
_PARTS = 8  # fixed, so that the sums do not depend on the number of threads
_DAMPING = 0.85
_PAGERANK_ROUNDS = 40


class Centrality(NamedTuple):
    """Three measures of how central a node is, each with a value for every node."""

    closeness: Floats
    betweenness: Floats
    pagerank: Floats


class Network:
    """An undirected graph of the given pairs, without loops. Nodes are numbers below `size`."""

    def __init__(self, pairs: Ints, size: int) -> None:
        pairs = pairs[pairs != swapped(pairs)]
        self.pairs = distinct(np.concatenate([pairs, swapped(pairs)]))
        self.size = size
        self._graph = Digraph(self.pairs, size)
        self._neighbours = unpack(self.pairs)[1]
        self.degree = self._graph.outgoing

    def centrality(self, seed: int, jobs: int) -> Centrality:
        """The nodes' centralities, which are exact if the graph is small enough."""
        if self.size * len(self.pairs) // 2 <= EXACT_UP_TO:
            return self.exact_centrality()
        return self.estimated_centrality(seed, jobs)

    def exact_centrality(self) -> Centrality:
        """The nodes' centralities as networkx computes them."""
        import networkx

        graph: Any = networkx.empty_graph(self.size)
        graph.add_edges_from(np.column_stack(unpack(self.pairs)).tolist())
        measures = networkx.closeness_centrality, networkx.betweenness_centrality, networkx.pagerank
        return Centrality(*(np.array(list(measure(graph).values())) for measure in measures))

    def estimated_centrality(self, seed: int, jobs: int) -> Centrality:
        """The nodes' centralities on networkx's scales, from searches that start at pivots."""
        others, mean_distance, dependency = self._from_pivots(seed, jobs)
        closeness = others / max(self.size - 1, 1) / np.maximum(mean_distance, 1)
        pairs = max((self.size - 1) * (self.size - 2), 1)
        return Centrality(closeness, dependency / pairs, self._pagerank())

    def mean_path_length(self, seed: int, jobs: int) -> float:
        """The mean length of a shortest path, over the pairs that some path joins."""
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
            work = np.full((2, self.size), -1, np.int32)
            flow = np.zeros((2, self.size))
            sums = np.zeros((2, self.size))
            starts = np.ascontiguousarray(pivots[part::_PARTS])
            kernels.spread_from(self._graph.lists.first, self._neighbours, starts, work, flow, sums)
            return sums

        parts = run_tasks(search, range(_PARTS), jobs, "Measuring paths")
        distance, dependency = np.sum(parts, axis=0)
        others = np.bincount(component)[component] - 1
        sources = np.minimum(others + 1, PIVOTS)
        sources[pivots] -= 1
        sources = np.maximum(sources, 1)
        return others, distance / sources, dependency * others / sources

    def _pagerank(self) -> Floats:
        matrix = self._matrix()
        rank = np.full(self.size, 1 / self.size)
        for _ in range(_PAGERANK_ROUNDS):
            rank = _DAMPING * (matrix @ (rank / np.maximum(self.degree, 1)))
            rank += (1 - rank.sum()) / self.size
        return rank
