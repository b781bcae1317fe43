"""The open links, indexed by the bodies that hold on them. A *row* is a place among those links."""

from functools import lru_cache

import numpy as np

from sparqlmine.arrays import Flags, Ints, contains, offsets, spread, swapped, unpack
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.graph.signatures import Signatures
from sparqlmine.predictions.matching import pairs_on_open_links
from sparqlmine.rules.rule import Atom, Rule, X, Y, is_variable

_NO_HEAD = Rule.empty("").head


class Groups:
    """Rows by a number that each has."""

    def __init__(self, numbers: Ints, size: int) -> None:
        self._first = offsets(numbers, size)
        self._rows = np.argsort(numbers, kind="stable").astype(np.int32)

    def size(self, numbers: Ints) -> int:
        return int((self._first[numbers + 1] - self._first[numbers]).sum())

    def rows(self, numbers: Ints) -> Ints:
        return self._rows[spread(self._first[numbers], self._first[numbers + 1])[1]]


class OpenLinks:
    """A *cell* holds the returned links between two class signatures, or the others."""

    def __init__(self, engine: IndexEngine, classes: Signatures) -> None:
        self._engine = engine
        edges, link = engine.index.edges, engine.scope.link_predicate
        self.link, self._back = Atom(X, link, Y), Atom(Y, link, X)
        self.pairs = edges.links[edges.are_open_links(edges.links)]
        xs, self.targets = unpack(self.pairs)
        self.loops: Flags = xs == self.targets
        self.by_target = Groups(self.targets, engine.index.size)
        returned = contains(np.sort(swapped(edges.links)), self.pairs)
        keys = (
            classes.of[xs].astype(np.int64) * classes.count + classes.of[self.targets]
        ) * 2 + returned
        cells, cell = np.unique(keys, return_inverse=True)
        self.cell: Ints = cell.astype(np.int32)
        self.by_cell, self.cells = Groups(self.cell, len(cells)), len(cells)
        ends = dict(zip((X, Y), np.divmod(cells // 2, classes.count), strict=True))
        self._cells_with = lru_cache(1024)(
            lambda atom: (
                cells % 2 == 1
                if atom == self._back
                else classes.within(atom.object)[ends[atom.subject]]
            )
        )
        self._rows = lru_cache(None)(self._find_rows)

    def parts(self, rule: Rule) -> tuple[Flags | None, Rule]:
        """The cells that the rule's classes and link back allow, if any; and its other atoms."""
        if rule.constant:
            return None, rule
        cells, others = None, []
        for atom in rule.body:
            is_class = atom.predicate == self._engine.scope.type_predicate and not is_variable(
                atom.object
            )
            if atom == self._back or (is_class and atom.subject in (X, Y)):
                cells = self._cells_with(atom) if cells is None else cells & self._cells_with(atom)
            elif atom != self.link:
                others.append(atom)
        return cells, Rule(_NO_HEAD, tuple(others), rule.unequal)

    def rows(self, rest: Rule, cells: Flags | None) -> Ints:
        rows = self._rows(rest)
        return rows if cells is None else rows[cells[self.cell[rows]]]

    def _find_rows(self, rule: Rule) -> Ints:
        pairs = pairs_on_open_links(
            self._engine, rule if rule.constant else rule.extended(self.link)
        )
        return np.searchsorted(self.pairs, pairs).astype(np.int32)
