"""Splits a graph's facts into tenths that can be hidden without leaving a trace."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from sparqlmine.arrays import Ints, contains, distinct, joined, unordered
from sparqlmine.graph.edges import Edges
from sparqlmine.prediction.companions import Companion
from sparqlmine.terms.hierarchy import Hierarchy

FOLDS = 10
NO_FOLD = -1


class Folds:
    """Facts are hidden in *units*, of which each lies in one fold.

    A unit is a fact with its companions. On links it is all facts from a to b, so that the link
    looks unsemantified, with those from b to a if one of them is a stored inverse.
    """

    def __init__(
        self, edges: Edges, companions: Iterable[Companion], seed: int, *, on_links: bool
    ) -> None:
        self._edges = edges
        companions = list(companions)
        pairs = [(c.relation, c.companion) for c in companions]
        together = Hierarchy(pairs + [pair[::-1] for pair in pairs])
        self._two_way = {r for c in companions if c.inverse for r in together.above(c.relation)}
        self._group = {
            relation: "" if on_links else min(together.above(relation))
            for relation in edges.facts
            if any(map(edges.heads.allows, together.above(relation)))  # others are only evidence
        }
        self._two_way_pairs = self._pairs_of(
            self._two_way.intersection(self._group) if on_links else ()
        )

        parts: dict[str, list[Ints]] = defaultdict(list)
        for relation in self._group:
            keys = edges.facts[relation]
            linked = keys[contains(edges.links, keys)] if on_links else keys
            parts[self._group[relation]].append(self._units(relation, linked))
        random = np.random.default_rng(seed)
        self._folds: dict[str, tuple[Ints, Ints]] = {}
        for group, own in parts.items():
            units = distinct(joined(own))
            self._folds[group] = (
                units,
                (random.permutation(len(units)) + random.integers(FOLDS)) % FOLDS,
            )

    def fold_of(self, relation: str, pairs: Ints) -> Ints:
        """The fold of each pair's unit, or NO_FOLD where the graph has no fact of that unit."""
        known, folds = self._folds[self._group[relation]]
        units = self._units(relation, pairs)
        found = contains(known, units)
        result = np.full(len(pairs), NO_FOLD)
        result[found] = folds[np.searchsorted(known, units[found])]
        return result

    def hidden(self, fold: int) -> dict[str, Ints]:
        """For each relation, its facts in the fold."""
        facts = self._edges.facts
        return {r: facts[r][self.fold_of(r, facts[r]) == fold] for r in self._group}

    def _units(self, relation: str, pairs: Ints) -> Ints:
        """An ordered pair stands for itself; an unordered one is told apart by its sign."""
        two_way = relation in self._two_way or contains(self._two_way_pairs, pairs)
        return np.where(two_way, -1 - unordered(pairs), pairs)

    def _pairs_of(self, relations: Iterable[str]) -> Ints:
        return distinct(joined([self._edges.facts[relation] for relation in relations]))
