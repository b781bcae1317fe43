"""The links, indexed by the paths of two facts that run beside them.

A join would walk such a path through its hubs, for every rule anew. This walks each link once.
"""

import threading
from itertools import product
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Ints, joined, spread, swapped, unpack
from sparqlmine.counting.joins import Joiner
from sparqlmine.counting.neighbourhoods import affordable, between
from sparqlmine.graph.counts import Counts
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z, is_variable

_PARTS, _LEAST_PART = 32, 250_000


class _Part(NamedTuple):
    """The patterns beside a run of links."""

    patterns: Counts
    first: Ints
    links: Ints
    """For each pattern from its place in `first`: the places of its links among all."""

    @classmethod
    def of(cls, patterns: Counts, links: Ints) -> "_Part":
        return cls(patterns, np.append(0, patterns.counts.cumsum()), links)

    @classmethod
    def joined(cls, parts: list["_Part"]) -> "_Part":
        """Empties the list, so that the links are not held twice."""
        patterns = Counts.summed([own.patterns for own in parts])
        whole = cls.of(patterns, np.empty(patterns.counts.sum(), np.int32))
        free = whole.first.copy()
        while parts:
            own, _, links = parts.pop(0)
            places = patterns.keys.searchsorted(own.keys)
            whole.links[spread(free[places], free[places] + own.counts)[1]] = links
            free[places] += own.counts
        return whole

    def links_of(self, pattern: int) -> Ints:
        low, high = self.first[self.patterns.keys.searchsorted((pattern, pattern + 1))]
        return self.links[low:high]


class LinkPaths:
    def __init__(self, joiner: Joiner) -> None:
        self._joiner, self._index = joiner, joiner.index
        link = joiner.scope.link_predicate
        self._links = Atom(X, link, Y), Atom(Y, link, X)
        links = len(self._index.edges.links)
        self._starts = range(0, links, max(_LEAST_PART, links // _PARTS + 1))
        self._locks = {start: threading.Lock() for start in self._starts}
        self._parts: dict[int, _Part] = {}
        self._built: set[int] = set()
        self._whole: _Part | None = None
        self._joining = threading.Lock()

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
        xs, ys = unpack(index.edges.links[self._table().links_of(pattern)])
        xs, ys = (xs, ys) if link.subject == X else (ys, xs)
        for end, _, of_class in types:
            classes = index.shared.classes
            kept = classes.within(of_class)[classes.of[xs if end == X else ys]]
            xs, ys = xs[kept], ys[kept]
        return xs, ys

    def _table(self) -> _Part:
        """All threads that need it build it together. Each first takes the parts that are free."""
        if self._whole is None:
            for waits, (start, lock) in product((False, True), self._locks.items()):
                if lock.acquire(waits):
                    try:
                        if start not in self._built:
                            self._parts[start] = self._part(start)
                            self._built.add(start)
                    finally:
                        lock.release()
            with self._joining:
                self._whole = self._whole or _Part.joined(list(map(self._parts.pop, self._starts)))
        return self._whole

    def _part(self, start: int) -> _Part:
        links = self._index.edges.links[start : start + self._starts.step]
        keys = joined(
            [
                swapped(between(self._index, links[run])[1]) + (start + run.start)
                for run in affordable(self._index, links)
            ]
        )
        keys.sort()
        patterns, places = unpack(keys)
        return _Part.of(Counts(patterns), places)
