"""What one relation's rules propose on the open links, found only for the owners that are asked.

A rare relation may have a confident rule that holds on nearly every link, so listing all that the
rules propose would cost links times relations. A *key* is a pair with its owner first.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    joined,
    offsets,
    spread,
    swapped,
    unpack,
)
from sparqlmine.graph.counts import Counts
from sparqlmine.graph.digraph import ALONG
from sparqlmine.predictions.conclusions import (
    Conclusions,
    lower_bound,
    smoothed_confidence,
    stated_share,
    strength,
)
from sparqlmine.predictions.matching import takes_loops
from sparqlmine.rules.rule import Atom, MeasuredRule, Rule, X, Y, Z
from sparqlmine.tasks.links.open_links import Cells, OpenLinks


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


class LinkCandidates:
    def __init__(
        self, links: OpenLinks, head: str, rules: list[MeasuredRule], suggested: Ints, least: float
    ) -> None:
        """A rule, or a known object, needs facts on the `least` share of its links."""
        self._links, self._head, self._evidence = links, head, links.evidence
        self._end = self._evidence.edges.relations[head].functional_end
        self._suggested = self._keys(suggested)
        facts, graph = self._evidence.edges.facts[head], self._evidence.links
        self._linked = [Counts(ends) for ends in unpack(facts[graph.has(facts)])]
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
        self._objects = None
        if any(own.kind is _Kind.KNOWN_OBJECT for own in bodies):
            # An object that is known without a link still counts for half of one.
            linked = np.maximum(self._linked[1][objects], 0.5)
            self._objects = objects[linked >= least * graph.incoming[objects]]

    def owners(self, least_promise: float = 0) -> Ints:
        links, end, shared = self._links, self._end, self._evidence.engine.index.shared
        every = shared.sources(shared.links, ALONG + end)
        if not least_promise:
            return every
        bodies = [b for b in self._bodies if stated_share(b.measured, b.size) >= least_promise]
        found = np.zeros(self._evidence.size, bool)
        found[self._suggested >> 32] = True
        for body in bodies:
            if body.kind is _Kind.FACTS:
                found[unpack(links.pairs(body.cells, body.rest))[end]] = True
        if cells := [body.cells for body in bodies if body.kind is _Kind.NOTHING]:
            for _, keys in links.around(every, end, cells):
                found[keys >> 32] = True
        # These values have the relation on so many of their links, whatever the rule.
        values = self._linked[1 - end]
        degrees = shared.links.degrees(ALONG + 1 - end)[values.keys]
        likely = values.keys[values.counts >= least_promise * (degrees + 1)]
        for _, keys in links.around(likely, 1 - end, [Cells()]):
            found[keys & 0xFFFFFFFF] = True
        return np.flatnonzero(found)

    def of(self, owners: Ints) -> Iterator[Conclusions]:
        is_asked = np.zeros(self._evidence.size, bool)
        is_asked[owners] = True
        listed = {-1: self._suggested[is_asked[self._suggested >> 32]]}
        for number, body in enumerate(self._bodies):
            if body.kind is _Kind.FACTS:
                pairs = self._links.pairs(body.cells, body.rest)
                listed[number] = self._keys(pairs[is_asked[unpack(pairs)[self._end]]])
        cells = [body.cells for body in self._bodies if body.kind is _Kind.NOTHING]
        for some, keys in self._links.around(owners, self._end, cells, self._objects):
            bounds = int(some[0]) << 32, int(some[-1]) + 1 << 32
            own = {n: every[slice(*every.searchsorted(bounds))] for n, every in listed.items()}
            if len(keys := distinct(joined([keys, *own.values()]))):
                yield self._concluded(keys, own)

    def _concluded(self, keys: Ints, listed: dict[int, Ints]) -> Conclusions:
        """`listed` has the keys of each body with facts, and at -1 those that are suggested."""
        evidence, pairs = self._evidence, swapped(keys) if self._end else keys
        xs, ys = unpack(pairs)
        ways = evidence.links.ways(keys)
        cells = Counts(by_row := evidence.engine.index.shared.cells(pairs, ways))
        ends = (*unpack(cells.keys >> 1), cells.keys & 1 > 0)
        cell = cells.places(by_row)
        first, rows = (
            offsets(cell, len(cells)),
            np.argsort(cell.astype(np.min_scalar_type(len(cells))), kind="stable"),
        )
        places, best = [], np.full((4, len(cells)), -1.0)
        is_candidate = contains(listed[-1], keys)
        for number, body in enumerate(self._bodies):
            if body.kind is _Kind.FACTS:
                own = np.searchsorted(keys, listed[number])
            elif body.kind is _Kind.KNOWN_OBJECT:
                holds = self._links.allows(body.cells, *ends)[cell]
                own = np.flatnonzero(holds & (evidence.ends(self._head)[1][ys] > 0))
            else:
                # Such rules come in many variants. Each is kept only in the cells where it is, by
                # some measure, better than all stronger ones.
                merits, own = _merits(body), np.flatnonzero(self._links.allows(body.cells, *ends))
                own = own[(merits > best[:, own]).any(axis=0)]
                best[:, own] = np.maximum(best[:, own], merits)
                own = rows[spread(first[own], first[own + 1])[1]] if len(own) else own
            places.append(own)
            if body.kind is _Kind.KNOWN_OBJECT and self._objects is not None:
                own = own[contains(self._objects, ys[own])]
            is_candidate[own] = True
        is_candidate &= (xs != ys) | takes_loops(evidence.edges.relations[self._head])
        rules = tuple(body.measured for body in self._bodies)
        sizes = tuple(body.size for body in self._bodies)
        found = Conclusions(self._head, pairs, rules, tuple(places), sizes).only(is_candidate)
        return Conclusions.joined([found]) if self._end else found

    def _body(self, measured: MeasuredRule, objects: Ints) -> _Body:
        cells, rest = self._links.parts(measured.rule)
        if rest.body == (Atom(Z, self._head, Y),) and rest.unequal == ((X, Z),):
            return _Body(measured, self._links.count_to(objects), _Kind.KNOWN_OBJECT, cells, rest)
        kind = _Kind.FACTS if rest.body or rest.unequal else _Kind.NOTHING
        return _Body(measured, self._links.size(cells, rest), kind, cells, rest)

    def _keys(self, pairs: Ints) -> Ints:
        return np.sort(swapped(pairs)) if self._end else pairs


def _merits(body: _Body) -> Floats:
    """As a column: its confidence if its link leads back, or along, and two cautious measures."""
    measured = body.measured
    merits = np.array([-1, -1, stated_share(measured, body.size), lower_bound(measured)])
    merits[int(measured.rule.body[0].subject == X)] = smoothed_confidence(measured)
    return merits[:, None]
