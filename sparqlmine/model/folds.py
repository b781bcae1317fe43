"""Splits a graph's facts into tenths that can be hidden without leaving a trace."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from sparqlmine.arrays import (
    Ints,
    contains,
    distinct,
    hash_to_unit_interval,
    is_first,
    joined,
    unordered,
)
from sparqlmine.graph.edges import Edges
from sparqlmine.mining.companions import Companion
from sparqlmine.terms.hierarchy import Hierarchy

FOLDS = 10
NO_FOLD = -1


class Folds:
    """Facts are hidden in *units*, and each unit lies in one fold.

    A unit is a fact with its twins and stored inverses, which would otherwise give it away. With
    `by_link` it is all facts from a to b, so that their link looks unexplained, together with those
    from b to a if one of them is a stored inverse.
    """

    def __init__(
        self, edges: Edges, companions: Iterable[Companion], seed: int, *, by_link: bool
    ) -> None:
        self._edges, self._seed, self._by_link = edges, seed, by_link
        companions = list(companions)
        pairs = [(c.relation, c.companion) for c in companions]
        together = Hierarchy(pairs + [pair[::-1] for pair in pairs])
        self._two_way = {r for c in companions if c.inverse for r in together.above(c.relation)}
        self._group = {
            relation: "" if by_link else min(together.above(relation))
            for relation in edges.facts
            if any(map(edges.heads.allows, together.above(relation)))  # others are only evidence
        }
        two_way = self._two_way.intersection(self._group) if by_link else ()
        self._two_way_pairs = distinct(joined([edges.facts[relation] for relation in two_way]))
        self._members: dict[str, list[str]] = defaultdict(list)
        for relation, group in self._group.items():
            self._members[group].append(relation)

        random = np.random.default_rng(seed)
        self._folds: dict[str, tuple[Ints, Ints]] = {}
        for group, relations in self._members.items():
            units = distinct(joined([self._units(r, self._findable(r)) for r in relations]))
            folds = (random.permutation(len(units)) + random.integers(FOLDS)) % FOLDS
            self._folds[group] = units, folds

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

    def hidden_alone(self, fold: int) -> dict[str, tuple[Ints, Ints]]:
        """One part from each unit of the opposite fold, with how many parts that unit has.

        Real graphs also lack facts whose twin or inverse they have. Hiding these lets the model
        learn to tell such a gap from a true exception. Units of a single part are left out.
        """
        result, opposite = {}, self.hidden((fold + FOLDS // 2) % FOLDS)
        for relations in self._members.values():
            pairs = joined([opposite[r] for r in relations]).astype(np.int64)
            units = joined([self._units(r, opposite[r]) for r in relations])
            numbers = np.repeat(np.arange(len(relations)), [len(opposite[r]) for r in relations])
            # A part is one fact, or with `by_link` all the facts in one direction.
            keys = np.unique(pairs, return_inverse=True)[1] * len(relations)
            parts = hash_to_unit_interval(keys + numbers * (not self._by_link), self._seed)
            order = np.lexsort((parts, units))
            unit = np.cumsum(is_first(units[order])) - 1
            sizes, chosen = np.zeros((2, len(pairs)), np.int64)
            sizes[order] = np.bincount(unit, is_first(parts[order]))[unit]
            chosen[order] = parts[order] == parts[order][is_first(unit)][unit]
            for number, relation in enumerate(relations):
                own = (numbers == number) & (chosen > 0) & (sizes > 1)
                result[relation] = pairs[own], sizes[own]
        return result

    def _findable(self, relation: str) -> Ints:
        pairs = self._edges.facts[relation]
        return pairs[contains(self._edges.links, pairs)] if self._by_link else pairs

    def _units(self, relation: str, pairs: Ints) -> Ints:
        """An ordered pair stands for itself, and an unordered one is told apart by its sign."""
        two_way = relation in self._two_way or contains(self._two_way_pairs, pairs)
        return np.where(two_way, -1 - unordered(pairs), pairs)
