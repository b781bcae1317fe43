"""The links, indexed by the paths of two facts that run beside them.

A join would walk such a path through its hubs, for every rule anew. This walks each link once.
"""

import threading
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Ints, is_first, joined, swapped, unpack
from sparqlmine.counting.joins import Joiner
from sparqlmine.counting.neighbourhoods import affordable, between
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z, is_variable

_PARTS, _LEAST_PART = 32, 250_000


class _Part(NamedTuple):
    """The patterns beside a run of links."""

    patterns: Ints
    first: Ints
    links: Ints
    """For each pattern from its place in `first`: the places of its links among all."""

    def links_of(self, pattern: int) -> Ints:
        low, high = self.first[self.patterns.searchsorted((pattern, pattern + 1))]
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
        xs, ys = unpack(index.edges.links[joined([own.links_of(pattern) for own in self._table()])])
        xs, ys = (xs, ys) if link.subject == X else (ys, xs)
        for end, _, of_class in types:
            classes = index.shared.classes
            kept = classes.within(of_class)[classes.of[xs if end == X else ys]]
            xs, ys = xs[kept], ys[kept]
        return xs, ys

    def _table(self) -> list[_Part]:
        """All threads that need it build it together. Each first takes the parts that are free."""
        for waits in (False, True) if len(self._parts) < len(self._starts) else ():
            for start, lock in self._locks.items():
                if lock.acquire(waits):
                    try:
                        self._parts[start] = self._parts.get(start) or self._part(start)
                    finally:
                        lock.release()
        return [self._parts[start] for start in self._starts]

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
        starts = np.flatnonzero(is_first(patterns))
        return _Part(patterns[starts].astype(np.int64), np.append(starts, len(keys)), places)
