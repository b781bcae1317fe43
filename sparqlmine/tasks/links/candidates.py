"""What one relation's rules propose on the open links, found only for the owners that are asked.

A rare relation may have a confident rule that holds on nearly every link, so listing all that the
rules propose would cost links times relations. A *key* is a pair with its owner first.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import (
    Flags,
    Floats,
    Ints,
    contains,
    distinct,
    flags_at,
    joined,
    swapped,
    unpack,
)
from sparqlmine.compiling import kernel
from sparqlmine.graph.counts import ABSENT, Counts
from sparqlmine.graph.digraph import ALONG, BOTH
from sparqlmine.predictions.conclusions import (
    Conclusions,
    lower_bound,
    smoothed_confidence,
    stated_share,
    strength,
)
from sparqlmine.predictions.matching import takes_loops
from sparqlmine.rules.rule import Atom, MeasuredRule, Rule, X, Y, Z
from sparqlmine.tasks.links.open_links import NO_ENTITIES, Cells, OpenLinks


class _Kind(Enum):
    """What a body has besides its link and its cells."""

    NOTHING = auto()
    KNOWN_OBJECT = auto()
    FACTS = auto()


class _Body(NamedTuple):
    measured: MeasuredRule
    size: int
    kind: _Kind
    cells: Cells
    rest: Rule
    merits: Floats
    """Its confidence if its link leads back, or else -1; the same if it leads along; its stated
    share; and the lower bound of its confidence."""


class LinkCandidates:
    def __init__(
        self, links: OpenLinks, head: str, rules: list[MeasuredRule], suggested: Ints, least: float
    ) -> None:
        """A rule, or a known object, needs facts on the `least` share of its links."""
        self._links, self._head, self._evidence = links, head, links.evidence
        self._end = self._evidence.edges.relations[head].functional_end
        self._suggested = self._keys(suggested)
        graph, self._linked = self._evidence.links, self._evidence.linked_ends(head)
        objects = self._evidence.ends(head)[1].keys
        bodies = [self._body(measured, objects) for measured in rules]
        self._bodies = sorted(
            (
                own
                for own in bodies
                if own.measured.support >= least * own.size or own.kind is _Kind.KNOWN_OBJECT
            ),
            key=lambda own: (-strength(own.measured, own.size), own.measured.rule),
        )
        # An object that is known without a link still counts for half of one.
        linked = np.maximum(self._linked[1][objects], 0.5)
        self._is_likely = linked >= least * graph.incoming[objects]
        uses_objects = any(own.kind is _Kind.KNOWN_OBJECT for own in bodies)
        self._objects = objects[self._is_likely] if uses_objects else NO_ENTITIES

    def owners(self, least_promise: float = 0) -> Ints:
        links, end, shared = self._links, self._end, self._evidence.engine.index.shared
        if not least_promise:
            return shared.sources(shared.links, ALONG + end)
        bodies = [b for b in self._bodies if stated_share(b.measured, b.size) >= least_promise]
        found = flags_at(self._suggested >> 32, self._evidence.size)
        for body in bodies:
            if body.kind is _Kind.FACTS:
                found[unpack(links.pairs(body.cells, body.rest))[end]] = True
        for pairs in links.within_cells(own.cells for own in bodies if own.kind is _Kind.NOTHING):
            found[unpack(pairs)[end]] = True
        if any(own.kind is _Kind.KNOWN_OBJECT for own in bodies):
            for _, keys in links.around(self._objects, 1, [Cells()]):
                found[unpack(keys)[1 - end]] = True
        # These values have the relation on so many of their links, whatever the rule.
        values = self._linked[1 - end]
        degrees = shared.links.degrees(ALONG + 1 - end)[values.keys]
        likely = values.keys[values.counts >= least_promise * (degrees + 1)]
        for _, keys in links.around(likely, 1 - end, [Cells()]):
            found[keys & 0xFFFFFFFF] = True
        return np.flatnonzero(found)

    def need_promise(self, pairs: Ints) -> Flags:
        return ~contains(self._suggested, swapped(pairs) if self._end else pairs)

    def of(self, owners: Ints) -> Iterator[Conclusions]:
        is_asked = flags_at(owners, self._evidence.size)
        listed = {-1: self._suggested[is_asked[self._suggested >> 32]]}
        for number, body in enumerate(self._bodies):
            if body.kind is _Kind.FACTS:
                pairs = self._links.pairs(body.cells, body.rest)
                listed[number] = self._keys(pairs.compress(is_asked.take(unpack(pairs)[self._end])))
        cells = [body.cells for body in self._bodies if body.kind is _Kind.NOTHING]
        start = 0
        for last, keys in self._links.around(owners, self._end, cells, self._objects):
            bounds, start = (start, last + 1 << 32), last + 1 << 32
            own = {n: every[slice(*every.searchsorted(bounds))] for n, every in listed.items()}
            if len(keys := distinct(joined([keys, *own.values()]))):
                yield self._concluded(keys, own)

    def _concluded(self, keys: Ints, listed: dict[int, Ints]) -> Conclusions:
        """`listed` has the keys of each body with facts, and at -1 those that are suggested."""
        evidence, pairs = self._evidence, swapped(keys) if self._end else keys
        xs, ys = unpack(pairs)
        ways, within = evidence.links.ways(keys), self._links.within
        cells = Counts(by_row := evidence.engine.index.shared.cells(pairs, ways))
        numbers = cells.places(by_row).astype(np.min_scalar_type(len(cells)))
        groups = cells.keys, np.append(0, cells.counts.cumsum()), np.argsort(numbers, kind="stable")
        best, room = np.full((len(cells), 4), -1.0), np.empty(len(keys), np.int64)
        is_candidate, places = flags_at(keys.searchsorted(listed[-1]), len(keys)), []
        for number, (_, _, kind, (of_x, of_y, returned), _, merits) in enumerate(self._bodies):
            if kind is _Kind.FACTS:
                own = keys.searchsorted(listed[number])
                is_candidate[own] = True
            elif kind is _Kind.KNOWN_OBJECT:
                known = evidence.ends(self._head)[1].places(ys)
                holds = (known != ABSENT) & ((ways == BOTH) | (not returned))
                for names, ends in ((of_x, xs), (of_y, ys)):
                    holds &= within(names)[evidence.classes.of[ends]] if names else True
                own = np.flatnonzero(holds)
                is_candidate |= holds & self._is_likely[known]
            else:
                wanted = within(of_x), within(of_y), returned
                own = room[: _improve(*wanted, merits, *groups, best, room)].copy()
                is_candidate[own] = True
            places.append(own)
        is_candidate &= (xs != ys) | takes_loops(evidence.edges.relations[self._head])
        rules = tuple(body.measured for body in self._bodies)
        sizes = tuple(body.size for body in self._bodies)
        found = Conclusions(self._head, pairs, rules, tuple(places), sizes).only(is_candidate)
        return Conclusions.joined([found]) if self._end else found

    def _body(self, measured: MeasuredRule, objects: Ints) -> _Body:
        cells, rest = self._links.parts(measured.rule)
        if rest.body == (Atom(Z, self._head, Y),) and rest.unequal == ((X, Z),):
            kind, size = _Kind.KNOWN_OBJECT, self._links.count_to(objects)
        else:
            kind = _Kind.FACTS if rest.body or rest.unequal else _Kind.NOTHING
            size = self._links.size(cells, rest)
        merits = np.array([-1, -1, stated_share(measured, size), lower_bound(measured)])
        merits[int(measured.rule.body[0].subject == X)] = smoothed_confidence(measured)
        return _Body(measured, size, kind, cells, rest, merits)

    def _keys(self, pairs: Ints) -> Ints:
        return np.sort(swapped(pairs)) if self._end else pairs


@kernel
def _improve(
    subjects: Flags,
    objects: Flags,
    returned: bool,
    merits: Floats,
    cells: Ints,
    first: Ints,
    rows: Ints,
    best: Floats,
    places: Ints,
) -> int:
    """Find the places of a rule that has only a link and classes, and return their number.

    Such rules come in many variants. Each is kept only in the cells where it is, by some measure,
    better than all stronger ones.
    """
    found = 0
    for cell, key in enumerate(cells):
        if subjects[key >> 33] and objects[key >> 1 & 0xFFFFFFFF] and key & 1 >= returned:
            is_better = False
            for measure in range(len(merits)):
                is_better |= merits[measure] > best[cell, measure]
                best[cell, measure] = max(best[cell, measure], merits[measure])
            for row in rows[first[cell] : first[cell + 1] if is_better else 0]:
                places[found] = row
                found += 1
    return found
