"""Finds what rules propose on open links, without listing the proposals that have no chance.

A rare relation may have a confident rule that holds on nearly every link. Scoring all those would
cost links times relations.
"""

from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Flags, Ints, contains, distinct, joined, unpack
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.graph.signatures import Signatures
from sparqlmine.predictions.conclusions import (
    Conclusions,
    lower_bound,
    smoothed_confidence,
    stated_share,
    strength,
)
from sparqlmine.predictions.matching import takes_loops
from sparqlmine.rules.rule import Atom, MeasuredRule, X, Y, Z
from sparqlmine.tasks.links.open_links import Groups, OpenLinks

_ALL_AFFORDABLE = 50_000_000
_PROMISE_PER_LINK = 4e-8
_MOST_PROMISE = 0.05


def least_promise(links: int, relations: int) -> float:
    """The share of known facts, among the links like it, that a proposal needs to be scored."""
    if links * relations <= _ALL_AFFORDABLE:
        return 0
    return min(links * _PROMISE_PER_LINK, _MOST_PROMISE)


class _Body(NamedTuple):
    """Where a rule holds: on some rows; or else in some cells, perhaps for known objects alone."""

    measured: MeasuredRule
    size: int
    cells: Flags | None
    rows: Ints | None = None
    known_object: bool = False


class Shortlist:
    def __init__(self, engine: IndexEngine, classes: Signatures, least: float) -> None:
        self._links, self._least, self._edges = (
            OpenLinks(engine, classes),
            least,
            engine.index.edges,
        )
        self._links_to = np.bincount(unpack(self._edges.links)[1], minlength=engine.index.size)

    def __call__(self, head: str, rules: list[MeasuredRule]) -> Conclusions:
        links, objects = self._links, distinct(unpack(self._edges.facts[head])[1])
        bodies = [self._body(measured, objects) for measured in rules]
        chosen = self._promising(head, bodies)
        if not takes_loops(self._edges.relations[head]):
            chosen = chosen[~links.loops[chosen]]
        cell = links.cell[chosen]
        places = self._by_cells(bodies, cell)
        for number, body in enumerate(bodies):
            if body.rows is not None:
                few, many = sorted((body.rows, chosen), key=len)
                places[number] = np.searchsorted(chosen, few[contains(many, few)]).astype(np.int32)
            elif body.known_object:
                holds = contains(objects, links.targets[chosen])
                places[number] = np.flatnonzero(
                    holds if body.cells is None else holds & body.cells[cell]
                )
        firings = ((body.measured, places[n], body.size) for n, body in enumerate(bodies))
        return Conclusions.ordered(head, links.pairs[chosen], firings)

    def _body(self, measured: MeasuredRule, objects: Ints) -> _Body:
        links, (cells, rest) = self._links, self._links.parts(measured.rule)
        if not rest.body and not rest.unequal:
            cells = np.ones(links.cells, bool) if cells is None else cells
            return _Body(measured, links.by_cell.size(np.flatnonzero(cells)), cells)
        if rest.body == (Atom(Z, measured.rule.head.predicate, Y),) and rest.unequal == ((X, Z),):
            return _Body(measured, links.by_target.size(objects), cells, known_object=True)
        rows = links.rows(rest, cells)
        return _Body(measured, len(rows), None, rows)

    def _promising(self, head: str, bodies: list[_Body]) -> Ints:
        links, parts, cells = self._links, [], np.zeros(self._links.cells, bool)
        for measured, size, own_cells, rows, known_object in bodies:
            if known_object:
                rows = links.by_target.rows(self._likely_objects(head))
                parts.append(rows if own_cells is None else rows[own_cells[links.cell[rows]]])
            elif measured.support < self._least * (measured.support + size):
                continue
            elif rows is not None:
                parts.append(rows)
            elif own_cells is not None:
                cells |= own_cells
        return distinct(joined([*parts, links.by_cell.rows(np.flatnonzero(cells))]))

    def _likely_objects(self, head: str) -> Ints:
        facts = self._edges.facts[head]
        objects, places = np.unique(unpack(facts)[1], return_inverse=True)
        # An object that is known without a link still counts for half of one.
        linked = np.maximum(np.bincount(places, contains(self._edges.links, facts)), 0.5)
        return objects[linked >= self._least * self._links_to[objects]]

    def _by_cells(self, bodies: list[_Body], cell: Ints) -> dict[int, Ints]:
        """The places of the rules that have only links and classes, which come in many variants.

        Each is kept only in the cells where it is, by some measure, better than all stronger ones.
        """
        used, numbers = np.unique(cell, return_inverse=True)
        groups, best, places = Groups(numbers, len(used)), np.full((4, len(used)), -1.0), {}
        order = sorted(
            enumerate(bodies),
            key=lambda b: (-strength(b[1].measured, b[1].size), b[1].measured.rule),
        )
        for number, (measured, size, cells, rows, known_object) in order:
            if cells is not None and rows is None and not known_object:
                merits = np.array([-1, -1, stated_share(measured, size), lower_bound(measured)])[
                    :, None
                ]
                merits[int(measured.rule.body[0].subject == X)] = smoothed_confidence(measured)
                own = np.flatnonzero(cells[used])
                own = own[(merits > best[:, own]).any(axis=0)]
                best[:, own] = np.maximum(best[:, own], merits)
                places[number] = groups.rows(own)
        return places
