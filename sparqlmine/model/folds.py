"""Splits a graph's facts into tenths that can be hidden without leaving a trace."""

from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.graph.index.digraph import ALONG
from sparqlmine.mining.companions import find_companions
from sparqlmine.runtime.arrays import (
    Flags,
    Floats,
    Ints,
    contains,
    distinct,
    hash_to_unit_interval,
    is_first,
    joined,
    unordered,
)
from sparqlmine.terms.hierarchy import Hierarchy

FOLDS = 10
NO_FOLD = -1


class Unit(Enum):
    """What is hidden together, so that no part of it gives another away."""

    FACT = auto()
    """A fact with its twins and stored inverses."""
    LINK = auto()
    """All facts from a to b, so that their link looks unexplained. Those from b to a go with them
    if one is a stored inverse."""
    PAIR = auto()
    """All facts between two entities, in either direction."""


class HiddenAlone(NamedTuple):
    """One relation's facts that are hidden while the rest of their units stays."""

    pairs: Ints
    unit_sizes: Ints
    """For each of them, how many parts its unit has."""


class Folds:
    """Each unit of a graph's facts lies in one fold."""

    def __init__(self, engine: IndexEngine, unit: Unit, seed: int) -> None:
        edges = engine.index.edges
        self._edges = edges
        self._index = engine.index
        self._seed = seed
        self._by_link = unit is Unit.LINK
        companions = find_companions(engine)
        pairs = [(one.relation, one.companion) for one in companions]
        together = Hierarchy(pairs + [pair[::-1] for pair in pairs])
        # The facts of a group's relations between the same two entities are one unit.
        self._group = {
            relation: min(together.above(relation)) if unit is Unit.FACT else ""
            for relation in edges.facts
            if any(map(edges.heads.allows, together.above(relation)))  # others are only evidence
        }
        self._two_way = {r for c in companions if c.inverse for r in together.above(c.relation)}
        if unit is Unit.PAIR:
            self._two_way = set(self._group)
        two_way = self._two_way.intersection(self._group) if self._by_link else ()
        self._two_way_pairs = distinct(joined([edges.facts[relation] for relation in two_way]))
        self._members: dict[str, list[str]] = defaultdict(list)
        for relation, group in self._group.items():
            self._members[group].append(relation)

        random = np.random.default_rng(seed)
        self._folds: dict[str, tuple[Ints, Ints]] = {}
        for group, relations in self._members.items():
            units = distinct(joined([self._units(r, self._findable(r)) for r in relations]))
            folds = (random.permutation(len(units)) + random.integers(FOLDS)) % FOLDS
            self._folds[group] = units, folds.astype(np.int8)
        self._fold_of_fact = {r: self.fold_of(r, edges.facts[r]) for r in self._group}

    def fold_of(self, relation: str, pairs: Ints) -> Ints:
        """The fold of each pair's unit, or NO_FOLD where the graph has no fact of that unit."""
        known, folds = self._folds[self._group[relation]]
        units = self._units(relation, pairs)
        if not len(known):
            return np.full(len(pairs), NO_FOLD, np.int8)
        places = known.searchsorted(units).clip(max=len(known) - 1)
        return np.where(known[places] == units, folds[places], NO_FOLD)

    def hidden(self, fold: int) -> dict[str, Ints]:
        """For each relation, its facts in the fold."""
        facts = self._edges.facts
        return {name: facts[name][folds == fold] for name, folds in self._fold_of_fact.items()}

    def hidden_alone(self, fold: int) -> dict[str, HiddenAlone]:
        """One part from each unit of the opposite fold. Units of a single part are left out.

        Real graphs also lack facts whose twin or inverse they have. Hiding these lets the model
        learn to tell such a gap from a true exception.
        """
        opposite = self.hidden((fold + FOLDS // 2) % FOLDS)
        result = {}
        for relations in self._members.values():
            pairs = joined([opposite[r] for r in relations]).astype(np.int64)
            units = joined([self._units(r, opposite[r]) for r in relations])
            numbers = np.repeat(np.arange(len(relations)), [len(opposite[r]) for r in relations])
            # A part is one fact, or for a link all the facts in one direction.
            parts = np.unique(pairs, return_inverse=True)[1] * len(relations)
            if not self._by_link:
                parts += numbers
            is_chosen, sizes = _one_part_of_each(units, hash_to_unit_interval(parts, self._seed))
            for number, relation in enumerate(relations):
                rows = (numbers == number) & is_chosen & (sizes > 1)
                result[relation] = HiddenAlone(pairs[rows], sizes[rows])
        return result

    def _findable(self, relation: str) -> Ints:
        pairs = self._edges.facts[relation]
        return pairs[self._index.link_ways(relation) & ALONG > 0] if self._by_link else pairs

    def _units(self, relation: str, pairs: Ints) -> Ints:
        """An ordered pair stands for itself, and an unordered one is told apart by its sign."""
        two_way = relation in self._two_way or contains(self._two_way_pairs, pairs)
        return np.where(two_way, -1 - unordered(pairs), pairs)


def _one_part_of_each(units: Ints, draws: Floats) -> tuple[Flags, Ints]:
    """Which facts have the lowest draw of their unit, and how many draws each one's unit has."""
    order = np.lexsort((draws, units))
    ordered = draws[order]
    starts_unit = is_first(units[order])
    unit = np.cumsum(starts_unit) - 1
    sizes = np.zeros(len(units), np.int64)
    sizes[order] = np.bincount(unit, is_first(ordered))[unit]
    is_chosen = np.zeros(len(units), bool)
    is_chosen[order] = ordered == ordered[starts_unit][unit]
    return is_chosen, sizes
