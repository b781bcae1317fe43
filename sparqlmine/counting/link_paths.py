"""The links, indexed by the paths of two facts that run beside them.

A join would walk such a path through its hubs, for every rule anew. This walks each link once.
"""

import threading

import numpy as np

from sparqlmine.arrays import Ints, contains, joined, swapped, unpack
from sparqlmine.counting.joins import Joiner
from sparqlmine.counting.neighbourhoods import affordable, between
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z, is_variable


class LinkPaths:
    def __init__(self, joiner: Joiner) -> None:
        self._joiner, self._index, self._lock = joiner, joiner.index, threading.Lock()
        link = joiner.scope.link_predicate
        self._links = Atom(X, link, Y), Atom(Y, link, X)
        self._table: Ints | None = None

    def pairs(self, rule: Rule) -> tuple[Ints, Ints] | None:
        """The x and y of the body's pairs, if it is a link, a path and perhaps classes."""
        if len(rule.body) < 3 or rule.body[0] not in self._links or rule.unequal or rule.constant:
            return None
        link, first, second, *types = rule.body
        joiner, index = self._joiner, self._index
        if (first.variables, second.variables) != ({X, Z}, {Y, Z}) or not all(
            predicate == joiner.scope.type_predicate and end in (X, Y) and not is_variable(value)
            for end, predicate, value in types
        ):
            return None
        a, b = joiner.arrow(first, X), joiner.arrow(second, Z)
        if max(a, b) >= index.link_arrow:
            return None
        pattern = a * index.arrows + b if link.subject == X else (b ^ 1) * index.arrows + (a ^ 1)
        low, high = self._patterns().searchsorted((pattern << 32, (pattern + 1) << 32))
        xs, ys = unpack(index.edges.links[self._patterns()[low:high].astype(np.int32)])
        xs, ys = (xs, ys) if link.subject == X else (ys, xs)
        for end, _, of_class in types:
            kept = contains(index.edges.members.get(of_class, xs[:0]), xs if end == X else ys)
            xs, ys = xs[kept], ys[kept]
        return xs, ys

    def _patterns(self) -> Ints:
        """Packed and sorted: two arrows, and the place of a link whose ends they join."""
        with self._lock:
            if self._table is None:
                links, nothing = self._index.edges.links, np.zeros(0, np.int32)
                parts = [
                    swapped(between(self._index, links[run], nothing)[1]) + run.start
                    for run in affordable(self._index, links)
                ]
                self._table = np.sort(joined(parts).astype(np.int64))
            return self._table
