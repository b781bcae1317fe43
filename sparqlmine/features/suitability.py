"""Does an entity suit a role, such as being the object of `director`?

For each role, a logistic regression tells its holders from other entities. It reads an entity's
classes, other roles, links, namespace, label and the first words of its text, so it also works for
an entity that has no type.
"""

from typing import NamedTuple

import numpy as np

from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.features.logistic import fit_logistic
from sparqlmine.features.names.descriptions import TEXT_WORDS, Descriptions
from sparqlmine.graph.index.counts import ABSENT, Counts
from sparqlmine.mining.companions import find_companions
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    hash_to_unit_interval,
    offsets,
    pack,
    spread,
    unpack,
)
from sparqlmine.runtime.building import built_once

_LEAST_HOLDERS = 5
_MOST_HOLDERS = 3_000
_OTHERS = 4_000
"""A regression learns from at most so many holders, and from about so many other entities."""
_MOST_CLASSES = 12
_BIAS, _ROLE, _CLASS, _TYPE, _LINKS, _TRAIT = (kind << 26 for kind in range(6))
"""Each kind of trait has its own range of numbers."""


class _Regression(NamedTuple):
    traits: Counts
    weights: Floats
    """For each of the traits, and then a 0 for any other."""
    learned_from: Counts
    own_parts: Floats
    """What each of those entities added to its own log-odds, and then a 0 for any other."""
    usual: float
    """The mean chance of the holders."""


class Suitability:
    """The regressions of one graph's roles, which are fitted when they are first needed."""

    def __init__(self, engine: IndexEngine, descriptions: Descriptions | None) -> None:
        self._engine = engine
        self._descriptions = descriptions
        self._regressions: dict[tuple[str, int], _Regression | None] = {}

    def of(self, relation: str, end: int, entities: Ints) -> Floats:
        """How well each entity suits the role of the relation's subject (end 0) or object.

        It is the chance that such an entity has the role, divided by that of the role's holders.
        So 1 is usual, and 0.01 is most unlike them. An entity's own role is no evidence for it.
        """
        if not len(entities):
            return np.zeros(0)
        if (relation, end) not in self._regressions:
            self._regressions[relation, end] = self._fit(relation, end)
        regression = self._regressions[relation, end]
        if regression is None:
            return np.ones(len(entities))
        asked = Counts(entities)
        rows, traits = self._traits(relation, end, asked.keys)
        chances = _chances(regression, asked.keys, rows, traits)
        return chances[asked.places(entities)] / regression.usual

    def _fit(self, relation: str, end: int) -> _Regression | None:
        holders = distinct(unpack(self._engine.index.edges.facts[relation])[end])
        others = self._sample[~contains(holders, self._sample)]
        if min(len(holders), len(others)) < _LEAST_HOLDERS:
            return None
        drawn = holders[hash_to_unit_interval(holders, 1) * len(holders) < _MOST_HOLDERS]
        entities = Counts(np.append(drawn, others))
        has_role = contains(holders, entities.keys)
        rows, traits = self._traits(relation, end, entities.keys)
        uses = Counts(traits)
        shared = Counts(uses.keys[uses.counts > 1])
        cells = shared.places(traits)
        starts = offsets(rows[cells != ABSENT], len(entities))
        weights, residuals = fit_logistic(starts, cells[cells != ABSENT], has_role, len(shared))
        # Leaving a row out takes its residual from each of its weights. The rows that share a
        # common trait would make up for that, so only the part of rare traits is counted.
        rarity = np.bincount(rows, (cells != ABSENT) / np.sqrt(uses[traits]), len(entities))
        own_parts = np.append(residuals * rarity, 0)
        regression = _Regression(shared, np.append(weights, 0), entities, own_parts, 1)
        chances = _chances(regression, entities.keys, rows, traits)
        return regression._replace(usual=float(chances[has_role].mean()))

    def _traits(self, relation: str, end: int, entities: Ints) -> tuple[Ints, Ints]:
        """The distinct traits of some entities, each beside its entity's place, in that order."""
        index = self._engine.index
        every = np.arange(len(entities))
        found = [pack(every, np.full(len(entities), _BIAS))]

        first_slot = index.slots.first_slot
        rows, slots = spread(first_slot[entities], first_slot[entities + 1])
        arrows = index.slots.arrow[slots]
        is_other = ~np.isin(arrows, self._same_roles(relation, end))
        found.append(pack(rows, _ROLE + arrows)[is_other])

        classes = index.shared.classes
        starts = classes.first[classes.of[entities]]
        ends = np.minimum(classes.first[classes.of[entities] + 1], starts + _MOST_CLASSES)
        rows, places = spread(starts, ends)
        found.append(pack(rows, _CLASS + classes.classes[places]))
        types = index.edges.types
        starts, ends = (types.searchsorted((entities + step) << 32) for step in (0, 1))
        rows, places = spread(starts, np.minimum(ends, starts + _MOST_CLASSES))
        found.append(pack(rows, _TYPE + (types[places] & (_ROLE - 1))))

        links = index.shared.links
        for side, degrees in enumerate((links.outgoing, links.incoming)):
            sizes = np.log2(degrees[entities] + 1).astype(int)
            found.append(pack(every, _LINKS + 2 * sizes + side))

        if self._descriptions is not None:
            table = self._descriptions.traits[entities]
            rows, columns = np.nonzero(table)
            kinds = np.minimum(columns, TEXT_WORDS) << 16
            found.append(pack(rows, _TRAIT + kinds + table[rows, columns]))
        return unpack(distinct(np.concatenate(found)))

    def _same_roles(self, relation: str, end: int) -> list[int]:
        """The arrows of the role and of its twins and inverses, which would give it away."""
        arrow_of = self._engine.index.relation_arrow
        same = [(relation, False), *self._companions.get(relation, ())]
        return [arrow_of[other] + (end ^ is_inverse) for other, is_inverse in same]

    @built_once
    def _companions(self) -> dict[str, list[tuple[str, bool]]]:
        found: dict[str, list[tuple[str, bool]]] = {}
        for first, second, is_inverse, _ in find_companions(self._engine):
            found.setdefault(first, []).append((second, is_inverse))
            found.setdefault(second, []).append((first, is_inverse))
        return found

    @built_once
    def _sample(self) -> Ints:
        """Entities of any kind: those with a fact, a link or a type."""
        index = self._engine.index
        is_entity = np.diff(index.slots.first_slot) > 0
        is_entity |= np.diff(index.shared.links.lists.first) > 0
        is_entity[unpack(index.edges.types)[0]] = True
        entities = np.flatnonzero(is_entity)
        return entities[hash_to_unit_interval(entities, 0) * len(entities) < _OTHERS]


def _chances(regression: _Regression, entities: Ints, rows: Ints, traits: Ints) -> Floats:
    weights = regression.weights[regression.traits.places(traits)]
    log_odds = np.bincount(rows, weights, len(entities))
    own_parts = regression.own_parts[regression.learned_from.places(entities)]
    chances: Floats = 1 / (1 + np.exp(own_parts - log_odds))
    return chances
