"""The part of the index that hiding facts leaves as it is, so that folds can share it."""

from functools import cache

import numpy as np

from sparqlmine.graph.edges import Edges
from sparqlmine.graph.index.counts import Counts
from sparqlmine.graph.index.digraph import ALONG, BOTH, Digraph
from sparqlmine.graph.index.postings import Postings
from sparqlmine.graph.index.signatures import Signatures
from sparqlmine.runtime.arrays import Ints, distinct, joined, pack, unpack
from sparqlmine.runtime.building import BuiltTogether, built_once


class LinksAndTypes:
    """Each structure is built when it is first needed."""

    def __init__(self, edges: Edges) -> None:
        self._terms, self._links, self._members = edges.terms, edges.links, edges.members
        self.size = len(edges.terms)
        self.sources = cache(_sources)
        """The sorted entities that have an edge that way in one of the two digraphs."""
        self.fan_out = cache(_fan_out)
        self._by_cell = BuiltTogether(len(self._links), Postings.joined)

    @built_once
    def links(self) -> Digraph:
        return Digraph(self._links, self.size)

    @built_once
    def types(self) -> Digraph:
        """The edges from entities to their classes."""
        members = self._members.items()
        pairs = [pack(ids, np.full_like(ids, self._terms.find(name))) for name, ids in members]
        return Digraph(distinct(joined(pairs).astype(np.int64)), self.size)

    @built_once
    def classes(self) -> Signatures:
        return Signatures(self._members, self.size)

    def cells(self, pairs: Ints, ways: Ints | int = 0) -> Ints:
        """A *cell* is the class signatures of two ends, and whether links join them both ways."""
        subjects, objects = (self.classes.of.take(ends) for ends in unpack(pairs))
        return pack(subjects, objects) << 1 | (ways == BOTH)

    def cells_of(self, links: Ints) -> Ints:
        return self.cells(links, self.links.ways(links))

    @built_once
    def link_cells(self) -> Counts:
        """How many links each cell has."""
        batches = self.links.around(self.sources(self.links, ALONG), ALONG)
        return Counts.of_batches(self.cells(*batch) for batch in batches)

    @property
    def links_by_cell(self) -> Postings:
        """A key is a cell's place in `link_cells`."""

        def part(rows: slice) -> Postings:
            keys = self.link_cells.places(self.cells_of(self._links[rows]))
            return Postings.of(pack(keys, rows.start + np.arange(len(keys))))

        return self._by_cell.value(part)


def _sources(graph: Digraph, way: int) -> Ints:
    return np.flatnonzero(graph.degrees(way)).astype(np.int32)


def _fan_out(graph: Digraph, way: int) -> float:
    entities = np.bincount(graph.degrees(way)).astype(float)
    degrees = np.arange(len(entities))
    return float(entities @ degrees**2 / max(entities @ degrees, 1))
