"""The integer index: a graph's edges, sorted so that kernels can join them.

Every predicate is stored in both directions. An *arrow* is a predicate with a direction: arrow
2p leads from subject to object, and arrow 2p + 1 back. A *slot* is an entity with one arrow, and
holds the sorted entities that the arrow leads to. Links and types have arrows but no slots: they
are held apart, in `LinksAndTypes`.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.edges import Edges
from sparqlmine.runtime.arrays import (
    Flags,
    Ints,
    distinct,
    flags_at,
    is_first,
    joined,
    offsets,
    spread,
    unpack,
)
from sparqlmine.runtime.building import built_once

if TYPE_CHECKING:
    from sparqlmine.graph.index.digraph import Digraph
    from sparqlmine.graph.index.links_and_types import LinksAndTypes

MAX_EDGES = (1 << 30) - 1  # both directions must fit a 32-bit offset


class Slots(NamedTuple):
    """Facts, sorted by entity, arrow and target."""

    first_slot: Ints
    arrow: Ints
    first_target: Ints
    target: Ints


class Neighbours(NamedTuple):
    """Facts between IRIs, or those with a literal, sorted by entity, neighbour and arrow."""

    first: Ints
    neighbour: Ints
    arrow: Ints


class Index:
    def __init__(self, edges: Edges, like: "Index | None" = None) -> None:
        """`like` is the same graph with more facts. Its links and types are shared."""
        self.edges = edges
        if like and like.edges.links is edges.links:
            self.shared = like.shared
        self.size = len(edges.terms)
        self._link_ways: dict[str, Ints] = {}
        self.relations = list(edges.facts)
        self.relation_arrow = {relation: 2 * p for p, relation in enumerate(self.relations)}
        self.link_arrow = 2 * len(self.relations)
        self.type_arrow = self.link_arrow + 2
        self.empty_arrow = self.link_arrow + 4
        """Stands for any predicate that the graph lacks."""
        self.arrows = self.link_arrow + 6

        self._entity_bits, self._arrow_bits = self.size.bit_length(), self.arrows.bit_length()
        every = sum(map(len, [edges.links, *edges.members.values(), *edges.facts.values()]))
        if every > MAX_EDGES or 2 * self._entity_bits + self._arrow_bits > 63:
            raise SparqlmineError(
                "The graph is too large for the index. Narrow it with --include or --exclude, "
                "or load it into a store and use --engine sparql."
            )

    @built_once
    def slots(self) -> Slots:
        (subjects, arrows, objects), bits = self._facts(), (self._arrow_bits, self._entity_bits)
        keys = _sorted_keys([(subjects, arrows, objects), (objects, arrows + 1, subjects)], *bits)
        target = _take_low(keys, self._entity_bits)
        starts = np.flatnonzero(is_first(keys))
        first_target = np.append(starts, len(keys)).astype(np.int32)
        keys = keys[starts]
        arrow = _take_low(keys, self._arrow_bits)
        return Slots(offsets(keys, self.size), arrow, first_target, target)

    @built_once
    def neighbours(self) -> Neighbours:
        return self._neighbours(with_literal=False)

    @built_once
    def literals(self) -> Neighbours | None:
        """The facts whose object is a literal. They are kept apart, since no variable takes one."""
        return self._neighbours(with_literal=True) if self.edges.literal_count else None

    def release(self) -> None:
        """Free the sorted facts until they are next needed, to make room for those of a fold."""
        for name in ("slots", "neighbours", "by_arrow", "sieve"):
            vars(self).pop(name, None)

    @built_once
    def shared(self) -> "LinksAndTypes":
        from sparqlmine.graph.index.links_and_types import LinksAndTypes  # Numba is slow to import

        return LinksAndTypes(self.edges)

    def digraph_of(self, arrow: int) -> "tuple[Digraph, int] | None":
        """For an arrow of the links or the types: their digraph, and the arrow's way in it."""
        if not self.link_arrow <= arrow < self.empty_arrow:
            return None
        return self.shared.links if arrow < self.type_arrow else self.shared.types, 1 + arrow % 2

    def id_of(self, iri: str) -> int:
        """The IRI's id, or -1 if the graph does not have it."""
        return self.edges.terms.find(iri)

    def sources(self, arrow: int) -> Ints:
        """The sorted entities that the arrow leads from."""
        if apart := self.digraph_of(arrow):
            return self.shared.sources(*apart)
        return self.by_arrow[1][self.by_arrow[0][arrow] : self.by_arrow[0][arrow + 1]]

    def has_arrow(self, arrow: int) -> Flags:
        """The same as a flag for each entity."""
        return flags_at(self.sources(arrow), self.size)

    def link_ways(self, relation: str) -> Ints:
        """For each of the relation's facts, the ways in which links join its two ends."""
        if relation not in self._link_ways:
            self._link_ways[relation] = self.shared.links.ways(self.edges.facts[relation])
        return self._link_ways[relation]

    def targets(self, entities: Ints, arrow: int) -> Ints:
        """The sorted entities that the arrow leads to from any of these."""
        entities = entities[entities >= 0]
        if apart := self.digraph_of(arrow):
            batches = apart[0].around(entities, apart[1])
            return distinct(joined([unpack(pairs)[1] for pairs, _ in batches]))
        first_slot, arrows, first_target, target = self.slots
        slots = spread(first_slot[entities], first_slot[entities + 1])[1]
        slots = slots[arrows[slots] == arrow]
        return distinct(target[spread(first_target[slots], first_target[slots + 1])[1]])

    @built_once
    def sieve(self) -> Ints:
        from sparqlmine.graph.index.sieve import sieve_of

        return sieve_of(self.neighbours.first, self.neighbours.neighbour)

    @built_once
    def fact_degrees(self) -> Ints:
        return np.diff(self.neighbours.first)

    @built_once
    def second_degrees(self) -> Ints:
        """For each entity, the sum of its neighbours' degrees."""
        degrees = self.fact_degrees[self.neighbours.neighbour]
        totals = np.append(0, np.cumsum(degrees, dtype=np.int64))
        return np.diff(totals[self.neighbours.first])

    @built_once
    def fan_out(self) -> list[float]:
        """For each arrow, the size of the slot that a typical fact lies in. Hubs dominate it."""
        sizes, squares = np.diff(self.slots.first_target).astype(float), np.zeros(self.arrows)
        np.add.at(squares, self.slots.arrow, np.square(sizes, out=sizes))
        edges = np.ones(self.arrows)
        edges[: self.link_arrow] = np.repeat(list(map(len, self.edges.facts.values())), 2)
        return list((squares / edges).tolist())

    @built_once
    def by_arrow(self) -> tuple[Ints, Ints]:
        """Where each arrow's sources start, and the sources of all arrows."""
        arrows = self.slots.arrow
        slots = np.argsort(arrows.astype(np.min_scalar_type(self.arrows)), kind="stable")
        entities = np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.slots.first_slot))
        return offsets(arrows, self.arrows), entities[slots]

    def _facts(self) -> list[Ints]:
        """The subject, arrow and object of every fact."""
        facts = list(self.edges.facts.values())
        subjects, objects = unpack(joined(facts).astype(np.int64, copy=False))
        arrows = np.arange(0, self.link_arrow, 2, dtype=np.int32).repeat(list(map(len, facts)))
        return [subjects, arrows, objects]

    def _neighbours(self, *, with_literal: bool) -> Neighbours:
        subjects, arrows, objects = self._facts()
        if self.edges.literal_count:
            kept = (objects < self.edges.literal_count) == with_literal
            subjects, arrows, objects = subjects[kept], arrows[kept], objects[kept]
        bits = self._entity_bits, self._arrow_bits
        keys = _sorted_keys([(subjects, objects, arrows), (objects, subjects, arrows + 1)], *bits)
        arrow = _take_low(keys, self._arrow_bits)
        neighbour = _take_low(keys, self._entity_bits)
        return Neighbours(offsets(keys, self.size), neighbour, arrow)


def _sorted_keys(halves: list[tuple[Ints, Ints, Ints]], middle_bits: int, low_bits: int) -> Ints:
    """Rows of three columns as sorted 64-bit keys, built in place to spare memory."""
    keys = np.empty((len(halves), len(halves[0][0])), np.int64)
    for half, (high, middle, low) in zip(keys, halves, strict=True):
        half[:] = high
        half <<= middle_bits
        half |= middle
        half <<= low_bits
        half |= low
    flat = keys.reshape(-1)
    flat.sort()
    return flat


def _take_low(keys: Ints, bits: int) -> Ints:
    """Remove the lowest bits from every key, in place, and return them."""
    low = keys.astype(np.int32)
    low &= (1 << bits) - 1
    keys >>= bits
    return low
