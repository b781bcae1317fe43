"""The traits by which an entity's kind shows: its roles, classes, links, label and text.

A trait is a number. Its high bits give its `Kind`, and its low bits say which one of that kind.
"""

from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from sparqlmine.features.names.descriptions import TEXT_WORDS, Descriptions
from sparqlmine.graph.index.counts import Counts
from sparqlmine.graph.index.digraph import ALONG, BACK
from sparqlmine.graph.index.index import Index
from sparqlmine.runtime.arrays import Ints, distinct, joined, pack, spread, unpack

_LOW_BITS = 26
_MOST_CLASSES = 12
_SHARES = 0, 0.2, 0.5
"""An entity has a trait for each of these shares that one set of classes has of its neighbours."""


class Kind(IntEnum):
    """The first six are the columns of `Descriptions.traits`."""

    NAMESPACE = 0
    SHAPE = 1
    FIRST_WORD = 2
    LAST_WORD = 3
    QUALIFIER = 4
    TEXT_WORD = 5
    ANY = 6
    ROLE = 7
    CLASS = 8
    TYPE = 9
    LINK_COUNT = 10
    LINKS_TO = 11
    LINKED_FROM = 12
    FACTS_TO = 13
    FACTS_FROM = 14


def split(traits: Ints) -> tuple[Ints, Ints]:
    """Each trait's kind, and its number within that kind. That of a role is its arrow."""
    return traits >> _LOW_BITS, traits & ((1 << _LOW_BITS) - 1)


class Traits:
    """Lists the traits of some entities, as pairs of an entity's place and a trait."""

    def __init__(self, index: Index, descriptions: Descriptions | None, entities: Ints) -> None:
        self._index = index
        self._descriptions = descriptions
        self._entities = entities.astype(np.int64)

    def own(self) -> Ints:
        """Its roles, label and text, and one trait that all entities have."""
        entities = self._entities
        slots = self._index.slots
        rows, places = spread(slots.first_slot[entities], slots.first_slot[entities + 1])
        found = [
            _pairs(np.arange(len(entities)), Kind.ANY, np.zeros(len(entities), int)),
            _pairs(rows, Kind.ROLE, slots.arrow[places]),
        ]
        if self._descriptions is not None:
            table = self._descriptions.traits[entities]
            rows, columns = np.nonzero(table)
            found.append(_pairs(rows, np.minimum(columns, TEXT_WORDS), table[rows, columns]))
        return np.concatenate(found)

    def classes(self) -> Ints:
        """Its classes in scope, and its stated types, which may be such as `rdf:Property`."""
        entities = self._entities
        classes = self._index.shared.classes
        starts, ends = (classes.first[classes.of[entities] + step] for step in (0, 1))
        rows, places = spread(starts, np.minimum(ends, starts + _MOST_CLASSES))
        in_scope = _pairs(rows, Kind.CLASS, classes.classes[places])
        types = self._index.edges.types
        starts, ends = (types.searchsorted((entities + step) << 32) for step in (0, 1))
        rows, places = spread(starts, np.minimum(ends, starts + _MOST_CLASSES))
        return np.append(in_scope, _pairs(rows, Kind.TYPE, types[places]))

    def link_counts(self) -> Ints:
        """About how many links it has in each direction."""
        links = self._index.shared.links
        rows = np.arange(len(self._entities))
        sizes = (
            np.log2(links.degrees(way)[self._entities] + 1).astype(int) for way in (ALONG, BACK)
        )
        return joined(
            [_pairs(rows, Kind.LINK_COUNT, 2 * size + side) for side, size in enumerate(sizes)]
        )

    def neighbours(self) -> Ints:
        """The classes of the entities that links and facts join it to. The entities are sorted."""
        found = []
        for kind, rows, others in self._neighbourhoods():
            signatures = self._index.shared.classes.of[others]
            counts = Counts(pack(rows, signatures))
            places, kinds_of_thing = unpack(counts.keys)
            shares = counts.counts / np.bincount(rows)[places]
            for level, least in enumerate(_SHARES):
                numbers = len(_SHARES) * kinds_of_thing + level
                found.append(_pairs(places, kind, numbers)[shares >= least])
        return joined(found).astype(np.int64)

    def _neighbourhoods(self) -> Iterator[tuple[Kind, Ints, Ints]]:
        entities = self._entities
        for kind, way in ((Kind.LINKS_TO, ALONG), (Kind.LINKED_FROM, BACK)):
            for pairs, _ in self._index.shared.links.around(entities, way):
                sources, others = unpack(pairs[pairs >> 32 != pairs & 0xFFFFFFFF])
                yield kind, entities.searchsorted(sources), others
        slots = self._index.slots
        rows, places = spread(slots.first_slot[entities], slots.first_slot[entities + 1])
        for kind, side in ((Kind.FACTS_TO, 0), (Kind.FACTS_FROM, 1)):
            chosen = slots.arrow[places] % 2 == side
            some = places[chosen]
            runs, targets = spread(slots.first_target[some], slots.first_target[some + 1])
            yield kind, rows[chosen][runs], slots.target[targets]


def as_table(*parts: Ints) -> tuple[Ints, Ints]:
    """The distinct pairs of all parts, as sorted places and their traits."""
    return unpack(distinct(np.concatenate(parts)))


def _pairs(rows: Ints, kind: Kind | Ints, numbers: Ints) -> Ints:
    return pack(rows, (kind << _LOW_BITS) + split(numbers.astype(np.int64))[1])
