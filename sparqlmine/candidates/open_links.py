"""What the bodies of link rules say about the open links, whatever their heads."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial, reduce
from typing import NamedTuple

import numpy as np

from sparqlmine.candidates.batches import BATCH
from sparqlmine.features.evidence import Evidence
from sparqlmine.graph.index.counts import Counts
from sparqlmine.graph.index.digraph import ALONG, BOTH, Lists, prefetch_list
from sparqlmine.graph.index.signatures import Signatures
from sparqlmine.results.matching import body_pairs
from sparqlmine.rules.rule import Atom, Rule, X, Y, is_variable
from sparqlmine.runtime.arrays import (
    Flags,
    Floats,
    Ints,
    distinct,
    flags_at,
    joined,
    swapped,
    unpack,
)
from sparqlmine.runtime.compiling import AHEAD, kernel, prefetch

_NO_HEAD = Rule.empty("").head
NO_ENTITIES = np.zeros(0, np.int64)
_LINKS_PER_VISIT = 3
"""So many links are listed by their cells in the time that it takes to visit one entity."""
_LEAST_ROOM = 4_000_000


class Cells(NamedTuple):
    """The part of a body that depends only on a link's cell; see `LinksAndTypes.cells`."""

    subject_classes: tuple[str, ...] = ()
    object_classes: tuple[str, ...] = ()
    returned: bool = False

    def at(self, end: int) -> tuple[str, ...]:
        """The classes of the subject (end 0) or of the object."""
        return self.object_classes if end else self.subject_classes


class OpenLinks:
    """Finds and counts the links that no fact explains and on which a rule's body holds."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        shared = evidence.engine.index.shared
        self.link = Atom(X, evidence.engine.scope.link_predicate, Y)
        self._shared = shared
        every = shared.link_cells
        explained = evidence.edges.links.compress(evidence.is_explained)
        counts = every.counts - Counts(shared.cells_of(explained))[every.keys]
        self.within = lru_cache(4096)(partial(_within, shared.classes))
        """Which signatures lie in all of some classes."""
        self._links_from = lru_cache(512)(partial(_links_from, shared.classes, every.keys, counts))
        self._kept: dict[tuple[Cells, Rule], Ints] = {}
        """Many heads share a body, and one with few pairs can still take long to match."""
        self._room = len(evidence.edges.links) // 8 + _LEAST_ROOM
        self._sizes: dict[tuple[Cells, Rule], int] = {}

    def parts(self, rule: Rule) -> tuple[Cells, Rule]:
        """What the body asks of the cell, and its other atoms but the link."""
        if rule.constant:
            return Cells(), rule
        back = Atom(Y, self.link.predicate, X)
        has_type = self.evidence.engine.scope.type_predicate
        types = [a for a in rule.body if a.predicate == has_type and not is_variable(a.object)]
        types = [atom for atom in types if atom.subject in (X, Y)]
        of_x, of_y = (tuple(a.object for a in types if a.subject == end) for end in (X, Y))
        others = tuple(atom for atom in rule.body if atom not in (self.link, back, *types))
        return Cells(of_x, of_y, back in rule.body), Rule(_NO_HEAD, others, rule.unequal)

    def pairs(self, cells: Cells, rest: Rule) -> Ints:
        """The open links on which a body holds, if it has more than its cells. They are sorted."""
        pairs = self._kept.get((cells, rest))
        if pairs is None:
            pairs = self._match(cells, rest)
            if len(pairs) < self._room // 100:
                self._kept[cells, rest] = pairs
                self._room = self._room - len(pairs)
        return pairs

    def _match(self, cells: Cells, rest: Rule) -> Ints:
        evidence = self.evidence
        rule = rest if rest.constant else rest.extended(self.link)
        places = evidence.engine.link_paths.places(rule)
        if places is not None:
            pairs = self._open_at(places)
        else:
            pairs = body_pairs(evidence.engine, rule)
            pairs = pairs[~evidence.facts.has(pairs)]
        if rest.constant or cells.returned:
            needed = BOTH if cells.returned else ALONG
            pairs = pairs[evidence.links.ways(pairs) & needed == needed]
        for end, names in enumerate(cells[:2]):
            if names:
                pairs = pairs[self.within(names)[evidence.classes.of[unpack(pairs)[end]]]]
        return pairs

    def size(self, cells: Cells, rest: Rule) -> int:
        """On how many open links the body holds."""
        if (cells, rest) not in self._sizes:
            if rest.body or rest.unequal:
                self._sizes[cells, rest] = len(self.pairs(cells, rest))
            else:
                by_object = self._links_from(cells.subject_classes, cells.returned)
                self._sizes[cells, rest] = int(by_object[self.within(cells.object_classes)].sum())
        return self._sizes[cells, rest]

    def count_to(self, objects: Ints) -> int:
        """How many open links lead to these entities."""
        explained = self.evidence.explained_links[1][objects]
        return int((self.evidence.links.incoming[objects] - explained).sum())

    def within_cells(self, cells: Iterable[Cells]) -> Iterator[Ints]:
        """In batches, the open links in the cells, and a few others."""
        return self._within_flagged(self._flags(*self._bits(cells)))

    def _within_flagged(self, cells: Flags) -> Iterator[Ints]:
        if cells.any():
            yield from map(self._open_at, self._shared.links_by_cell.of_keys(cells))

    def _open_at(self, places: Ints) -> Ints:
        is_open = ~self.evidence.is_explained.take(places)
        return self.evidence.edges.links.take(places.compress(is_open))

    def _flags(self, bits: Ints, one_way: int) -> Flags:
        """For each of the graph's cells, whether its subject and its object share a bit."""
        keys = self._shared.link_cells.keys
        shared = bits[0].take(keys >> 33) & bits[1].take(keys >> 1 & 0xFFFFFFFF)
        return shared & (one_way | -(keys & 1)) != 0  # type: ignore[no-any-return]

    def _bits(self, cells: Iterable[Cells], end: int = 0) -> tuple[Ints, int]:
        """A mask for each signature at this end and at the other, and the bits that need no link
        back. The two ends of a link in one of the cells share a bit.

        Cells with the same classes at this end have the same bit. After 63, bits are used again.
        """
        bits = np.zeros((2, self.evidence.classes.count), np.int64)
        one_way = 0
        numbers: dict[object, int] = {}
        for wanted in cells:
            number = numbers.setdefault((wanted.at(end), wanted.returned), len(numbers))
            bit = 1 << (number % 63)
            if not wanted.returned:
                one_way |= bit
            bits[end] |= self.within(wanted.subject_classes) * bit
            bits[1 - end] |= self.within(wanted.object_classes) * bit
        return bits, one_way

    def around(
        self, entities: Ints, end: int, cells: Iterable[Cells], objects: Ints = NO_ENTITIES
    ) -> Iterator[tuple[int, Ints]]:
        """Open links that have one of the sorted entities at this end, which is written first. They
        come in batches, each after the last entity that it covers.

        Among them are all that lie in the cells or lead to the objects, and few others. They are
        found from the entities, or from the cells and the objects if that is quicker.
        """
        evidence = self.evidence
        links = self.evidence.links
        bits, one_way = self._bits(cells, end)
        if _LINKS_PER_VISIT * len(entities) > len(self._shared.link_cells):
            flags = self._flags(bits[::-1] if end else bits, one_way)
            count = self._shared.link_cells.counts @ flags + links.incoming[objects].sum()
            if count < min(_LINKS_PER_VISIT * len(entities), 4 * BATCH):
                to_objects = (swapped(keys) for _, keys in self.around(objects, 1, [Cells()]))
                pairs = joined([*self._within_flagged(flags), *to_objects]).astype(np.int64)
                pairs = pairs.compress(flags_at(entities, evidence.size).take(unpack(pairs)[end]))
                yield int(entities[-1]), distinct(swapped(pairs) if end else pairs)
                return
        is_object = flags_at(objects, evidence.size if len(objects) else 0)
        graph = links.lists, evidence.facts.lists, evidence.classes.of
        parts: list[Ints] = []
        for some in links.runs(entities, BATCH):
            keys = np.empty(links.degrees(ALONG + end)[some].sum() + 1, np.int64)
            parts.append(keys[: _select(*graph, some, end, bits, one_way, is_object, keys)].copy())
            if 2 * sum(map(len, parts)) >= BATCH or some[-1] == entities[-1]:
                yield int(some[-1]), joined(parts)
                parts = []


def _within(classes: Signatures, names: tuple[str, ...]) -> Flags:
    return reduce(np.logical_and, map(classes.within, names), np.ones(classes.count, bool))


def _links_from(
    classes: Signatures, cells: Ints, counts: Ints, names: tuple[str, ...], returned: bool
) -> Floats:
    """For each signature, the links to it from the members of all these classes."""
    subjects, objects = unpack(cells >> 1)
    kept = _within(classes, names)[subjects] & (cells & 1 >= returned)
    return np.bincount(objects[kept], counts[kept], classes.count).astype(float)


@kernel
def _select(
    links: Lists,
    facts: Lists,
    signature: Ints,
    entities: Ints,
    end: int,
    bits: Ints,
    one_way: int,
    is_object: Flags,
    keys: Ints,
) -> int:
    """Write each entity's open links whose two ends share a bit, or that lead to an object, and
    return their number. The inner loops have no branch, since none could be predicted."""
    found = 0
    way = ALONG + end
    for row, entity in enumerate(entities):
        prefetch_list(links.first, links.entries, entities, row)
        prefetch_list(facts.first, facts.entries, entities, row)
        if row + AHEAD < len(entities):
            soon = entities[row + AHEAD // 2]
            prefetch(signature, soon)
            for entry in links.entries[links.first[soon] : links.first[soon + 1]][: 4 * AHEAD]:
                prefetch(signature, (entry >> 2) * (entry & way > 0))
        entity_bits = bits[0, signature[entity]]
        start = found
        name = np.int64(entity) << 32
        entries = links.entries[links.first[entity] : links.first[entity + 1]]
        by_object = len(is_object) > 0 and end == 0
        every = len(is_object) > 0 and end == 1 and is_object[entity]
        if entity_bits or every:
            for entry in entries:
                other = np.uint64((entry >> 2) * (entry & way > 0))  # 0 spares a read from memory
                usable_bits = one_way | -(entry >> 1 & entry & 1)  # all, if the link is returned
                allowed = entity_bits & bits[1, signature[other]] & usable_bits
                wanted = (allowed != 0) | every | (by_object and is_object[other])
                keys[found] = name | entry >> 2
                found += wanted & (entry & way > 0)
        elif by_object:
            for entry in entries:
                keys[found] = name | entry >> 2
                found += is_object[np.uint64((entry >> 2) * (entry & way))] & (entry & way > 0)
        stop = found
        found = start
        place = facts.first[entity]
        last = facts.first[entity + 1] - 1
        for key in keys[start:stop]:  # leave out those with a fact, by merging the two lists
            while place < last and facts.entries[place] >> 2 < key - name:
                place += 1
            entry = facts.entries[place] if place <= last else 0
            keys[found] = key
            found += (entry >> 2 != key - name) | (entry & way == 0)
    return found
