"""The integer index: a graph's edges, sorted so that kernels can join them.

Every predicate is stored in both directions. An *arrow* is a predicate with a direction: arrow
2p leads from subject to object, and arrow 2p + 1 back. A *slot* is an entity with one arrow, and
holds the sorted entities that the arrow leads to.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Ints, distinct, is_first, joined, offsets, pack, spread, unpack
from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.edges import Edges

MAX_EDGES = (1 << 30) - 1  # both directions must fit a 32-bit offset


class Slots(NamedTuple):
    """Facts, links and types, sorted by entity, arrow and target."""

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
    def __init__(self, edges: Edges) -> None:
        self.edges = edges
        self.size = len(edges.terms)
        self.relations = list(edges.facts)
        self.relation_arrow = {relation: 2 * p for p, relation in enumerate(self.relations)}
        self.link_arrow = 2 * len(self.relations)
        self.type_arrow = self.link_arrow + 2
        self.empty_arrow = self.link_arrow + 4
        """Stands for any predicate that the graph lacks."""
        self.arrows = self.link_arrow + 6

        types = [pack(ids, np.full_like(ids, self.id_of(c))) for c, ids in edges.members.items()]
        groups = [*edges.facts.values(), edges.links, joined(types).astype(np.int64)]
        self._entity_bits, self._arrow_bits = self.size.bit_length(), self.arrows.bit_length()
        sizes = [len(group) for group in groups]
        if sum(sizes) > MAX_EDGES or 2 * self._entity_bits + self._arrow_bits > 63:
            raise SparqlmineError(
                "The graph is too large for the index. Narrow it with --include or --exclude, "
                "or load it into a store and use --engine sparql."
            )
        subjects, objects = unpack(np.concatenate(groups))
        arrows = np.repeat(np.arange(0, 2 * len(groups), 2, dtype=np.int32), sizes)
        facts = [column[: sum(sizes[:-2])] for column in (subjects, arrows, objects)]
        self.literals: Neighbours | None = None
        """The facts whose object is a literal. They are kept apart, since no variable takes one."""
        if edges.literal_count:
            is_literal = facts[2] < edges.literal_count
            self.literals = self._neighbours(*(column[is_literal] for column in facts))
            facts = [column[~is_literal] for column in facts]
        self.neighbours = self._neighbours(*facts)
        self.slots = self._slots(subjects, arrows, objects)

    def id_of(self, iri: str) -> int:
        """The IRI's id, or -1 if the graph does not have it."""
        return self.edges.terms.find(iri)

    def sources(self, arrow: int) -> Ints:
        """The sorted entities that the arrow leads from."""
        return self.by_arrow[1][self.by_arrow[0][arrow] : self.by_arrow[0][arrow + 1]]

    def targets(self, entities: Ints, arrow: int) -> Ints:
        """The sorted entities that the arrow leads to from any of these."""
        starts, ends = self._ranges(entities, np.full_like(entities, arrow))
        return distinct(self.slots.target[spread(starts, ends)[1]])

    def slot_sizes(self, entities: Ints, arrows: Ints) -> Ints:
        """How many entities each arrow leads to from its entity."""
        starts, ends = self._ranges(entities, arrows)
        return ends - starts

    def _ranges(self, entities: Ints, arrows: Ints) -> tuple[Ints, Ints]:
        keys, first, slots = pack(entities, arrows), self.slots.first_target, self._slot_keys
        return first[slots.searchsorted(keys)], first[slots.searchsorted(keys, "right")]

    @cached_property
    def _slot_keys(self) -> Ints:
        entities = np.repeat(np.arange(self.size), np.diff(self.slots.first_slot))
        return pack(entities, self.slots.arrow)

    @cached_property
    def fact_degrees(self) -> Ints:
        return np.diff(self.neighbours.first)

    @cached_property
    def second_degrees(self) -> Ints:
        """For each entity, the sum of its neighbours' degrees."""
        degrees = self.fact_degrees[self.neighbours.neighbour]
        totals = np.append(0, np.cumsum(degrees, dtype=np.int64))
        return np.diff(totals[self.neighbours.first])

    @cached_property
    def fan_out(self) -> list[float]:
        """For each arrow, the size of the slot that a typical edge lies in. Hubs dominate it."""
        sizes = np.diff(self.slots.first_target).astype(float)
        squares = np.bincount(self.slots.arrow, sizes * sizes, self.arrows)
        edges = np.bincount(self.slots.arrow, sizes, self.arrows)
        return list((squares / np.maximum(edges, 1)).tolist())

    @cached_property
    def by_arrow(self) -> tuple[Ints, Ints]:
        """Where each arrow's sources start, and the sources of all arrows."""
        arrows = self.slots.arrow
        slots = np.argsort(arrows.astype(np.min_scalar_type(self.arrows)), kind="stable")
        entities = np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.slots.first_slot))
        return offsets(arrows, self.arrows), entities[slots]

    def _slots(self, subjects: Ints, arrows: Ints, objects: Ints) -> Slots:
        bits = self._arrow_bits, self._entity_bits
        keys = _sorted_keys([(subjects, arrows, objects), (objects, arrows + 1, subjects)], *bits)
        target = _take_low(keys, self._entity_bits)
        starts = np.flatnonzero(is_first(keys))
        first_target = np.append(starts, len(keys)).astype(np.int32)
        keys = keys[starts]
        arrow = _take_low(keys, self._arrow_bits)
        return Slots(offsets(keys, self.size), arrow, first_target, target)

    def _neighbours(self, subjects: Ints, arrows: Ints, objects: Ints) -> Neighbours:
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
