"""What one relation's rules propose on the open links, found only for the owners that are asked.

A rare relation may have a confident rule that holds on nearly every link, so listing all that the
rules propose would cost links times relations. A *key* is a pair with its owner first.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from sparqlmine.candidates.open_links import NO_ENTITIES, Cells, OpenLinks
from sparqlmine.graph.index.counts import ABSENT, Counts
from sparqlmine.graph.index.digraph import ALONG, BOTH
from sparqlmine.results.conclusions import (
    Conclusions,
    lower_bound,
    smoothed_confidence,
    stated_share,
    strength,
)
from sparqlmine.results.matching import takes_loops
from sparqlmine.rules.rule import Atom, MeasuredRule, Rule, X, Y, Z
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
from sparqlmine.runtime.compiling import kernel

_SUGGESTED = -1
"""It stands for the suggested pairs where bodies go by their numbers."""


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
    """The `Candidates` of one relation on the open links."""

    def __init__(
        self,
        links: OpenLinks,
        head: str,
        rules: list[MeasuredRule],
        suggested: Ints,
        least_share: float,
    ) -> None:
        """A rule, or a known object, needs facts on the `least_share` of its links."""
        evidence = links.evidence
        self._evidence = evidence
        self._links = links
        self._head = head
        self._end = evidence.edges.relations[head].functional_end
        self.suggested = suggested
        self._suggested_keys = self._keys(suggested)
        self._linked = evidence.linked_ends(head)
        objects = evidence.ends(head)[1].keys
        self._bodies = [
            body
            for body in (self._body(measured, objects) for measured in rules)
            if body.measured.support >= least_share * body.size or body.kind is _Kind.KNOWN_OBJECT
        ]
        self._bodies.sort(key=lambda one: (-strength(one.measured, one.size), one.measured.rule))
        # An object that is known without a link still counts for half of one.
        linked = np.maximum(self._linked[1][objects], 0.5)
        self._is_likely = linked >= least_share * evidence.links.incoming[objects]
        uses_objects = any(body.kind is _Kind.KNOWN_OBJECT for body in self._bodies)
        self._objects = objects[self._is_likely] if uses_objects else NO_ENTITIES

    def owners(self, least_prior: float = 0) -> Ints:
        """The owners of the suggested pairs, and of the links on which a rule or the value has
        this prior precision."""
        links = self._links
        end = self._end
        shared = self._evidence.engine.index.shared
        if not least_prior:
            return shared.sources(shared.links, ALONG + end)
        bodies = [b for b in self._bodies if stated_share(b.measured, b.size) >= least_prior]
        found = flags_at(self._suggested_keys >> 32, self._evidence.size)
        for body in bodies:
            if body.kind is _Kind.FACTS:
                found[unpack(links.pairs(body.cells, body.rest))[end]] = True
        for pairs in links.within_cells(b.cells for b in bodies if b.kind is _Kind.NOTHING):
            found[unpack(pairs)[end]] = True
        if any(body.kind is _Kind.KNOWN_OBJECT for body in bodies):
            for _, keys in links.around(self._objects, 1, [Cells()]):
                found[unpack(keys)[1 - end]] = True
        # These values have the relation on so many of their links, whatever the rule.
        values = self._linked[1 - end]
        degrees = shared.links.degrees(ALONG + 1 - end)[values.keys]
        likely = values.keys[values.counts >= least_prior * (degrees + 1)]
        for _, keys in links.around(likely, 1 - end, [Cells()]):
            found[keys & 0xFFFFFFFF] = True
        return np.flatnonzero(found)

    def of(self, owners: Ints) -> Iterator[Conclusions]:
        """The candidates of these sorted owners, in batches."""
        is_asked = flags_at(owners, self._evidence.size)
        listed = {_SUGGESTED: self._suggested_keys[is_asked[self._suggested_keys >> 32]]}
        for number, body in enumerate(self._bodies):
            if body.kind is _Kind.FACTS:
                pairs = self._links.pairs(body.cells, body.rest)
                listed[number] = self._keys(pairs.compress(is_asked.take(unpack(pairs)[self._end])))
        cells = [body.cells for body in self._bodies if body.kind is _Kind.NOTHING]
        first_key = 0
        for last_owner, around in self._links.around(owners, self._end, cells, self._objects):
            end_key = (last_owner + 1) << 32
            in_batch = {
                number: keys[slice(*keys.searchsorted((first_key, end_key)))]
                for number, keys in listed.items()
            }
            first_key = end_key
            keys = distinct(joined([around, *in_batch.values()]))
            if len(keys):
                yield self._concluded(keys, in_batch)

    def _concluded(self, keys: Ints, listed: dict[int, Ints]) -> Conclusions:
        """`listed` has the keys of each body with facts, by its number, and the suggested ones."""
        evidence = self._evidence
        within = self._links.within
        pairs = swapped(keys) if self._end else keys
        xs, ys = unpack(pairs)
        ways = evidence.links.ways(keys)

        # The rows are grouped by their cell, in which a rule without facts holds on all or none.
        cell_of_row = evidence.engine.index.shared.cells(pairs, ways)
        cells = Counts(cell_of_row)
        numbers = cells.places(cell_of_row).astype(np.min_scalar_type(len(cells)))
        groups = cells.keys, np.append(0, cells.counts.cumsum()), np.argsort(numbers, kind="stable")
        best_merits = np.full((len(cells), 4), -1.0)
        scratch = np.empty(len(keys), np.int64)

        is_candidate = flags_at(keys.searchsorted(listed[_SUGGESTED]), len(keys))
        places = []
        for number, body in enumerate(self._bodies):
            of_x, of_y, returned = body.cells
            if body.kind is _Kind.FACTS:
                rows = keys.searchsorted(listed[number])
                is_candidate[rows] = True
            elif body.kind is _Kind.KNOWN_OBJECT:
                known = evidence.ends(self._head)[1].places(ys)
                holds = known != ABSENT
                if returned:
                    holds &= ways == BOTH
                for names, ends in ((of_x, xs), (of_y, ys)):
                    if names:
                        holds &= within(names)[evidence.classes.of[ends]]
                rows = np.flatnonzero(holds)
                is_candidate |= holds & self._is_likely[known]
            else:
                wanted = within(of_x), within(of_y), returned
                count = _improve(*wanted, body.merits, *groups, best_merits, scratch)
                rows = scratch[:count].copy()
                is_candidate[rows] = True
            places.append(rows)
        is_candidate &= (xs != ys) | takes_loops(evidence.edges.relations[self._head])
        rules = tuple(body.measured for body in self._bodies)
        sizes = tuple(body.size for body in self._bodies)
        found = Conclusions(self._head, pairs, rules, tuple(places), sizes).only(is_candidate)
        return Conclusions.joined([found]) if self._end else found

    def _body(self, measured: MeasuredRule, objects: Ints) -> _Body:
        cells, rest = self._links.parts(measured.rule)
        if rest.body == (Atom(Z, self._head, Y),) and rest.unequal == ((X, Z),):
            kind = _Kind.KNOWN_OBJECT
            size = self._links.count_to(objects)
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
            if is_better:
                for row in rows[first[cell] : first[cell + 1]]:
                    places[found] = row
                    found += 1
    return found
