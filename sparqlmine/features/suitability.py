"""Does an entity suit a role, such as being the object of `director`?

For each role, a logistic regression tells its holders from other entities. It reads an entity's
classes, other roles, links, namespace, label and the first words of its text, so it also works for
an entity that has no type.
"""

from typing import NamedTuple

import numpy as np

from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.features.membership import Membership
from sparqlmine.features.names.descriptions import Descriptions
from sparqlmine.features.traits import Kind, Traits, as_table, split
from sparqlmine.mining.companions import find_companions
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    as_chance,
    contains,
    distinct,
    hash_to_unit_interval,
    unpack,
)
from sparqlmine.runtime.building import built_once

_LEAST_HOLDERS = 5
_MOST_HOLDERS = 3_000
_OTHERS = 4_000
"""A regression learns from at most so many holders, and from about so many other entities."""


class _Role(NamedTuple):
    holders: Membership
    usual: float
    """The mean chance that the regression gives the holders."""


class Suitability:
    """The regressions of one graph's roles, which are fitted when they are first needed."""

    def __init__(self, engine: IndexEngine, descriptions: Descriptions | None) -> None:
        self._engine = engine
        self._descriptions = descriptions
        self._roles: dict[tuple[str, int], _Role | None] = {}

    def of(self, relation: str, end: int, entities: Ints) -> Floats:
        """How well each entity suits the role of the relation's subject (end 0) or object.

        It is the chance that such an entity has the role, divided by that of the role's holders.
        So 1 is usual, and 0.01 is most unlike them. An entity's own role is no evidence for it.
        """
        if not len(entities):
            return np.zeros(0)
        if (relation, end) not in self._roles:
            self._roles[relation, end] = self._fit(relation, end)
        role = self._roles[relation, end]
        if role is None:
            return np.ones(len(entities))
        asked = distinct(entities)
        odds = role.holders.odds(asked, *self._without_role(relation, end, *self._traits(asked)))
        return as_chance(odds)[asked.searchsorted(entities)] / role.usual

    def _fit(self, relation: str, end: int) -> _Role | None:
        holders = distinct(unpack(self._engine.index.edges.facts[relation])[end])
        others = self._sample[~contains(holders, self._sample)]
        if min(len(holders), len(others)) < _LEAST_HOLDERS:
            return None
        drawn = holders[hash_to_unit_interval(holders, 1) * len(holders) < _MOST_HOLDERS]
        examples = distinct(np.append(drawn, others))
        has_role = contains(holders, examples)
        traits = self._without_role(relation, end, *self._traits_of_examples(examples))
        regression = Membership(examples, has_role, *traits)
        odds = regression.odds(examples, *traits)[has_role]
        return _Role(regression, float(np.mean(as_chance(odds))))

    def _traits_of_examples(self, examples: Ints) -> tuple[Ints, Ints]:
        """As `_traits`. Those of the sample are listed once for all roles."""
        rows, traits = self._traits_of_sample
        others = examples[~contains(self._sample, examples)]
        other_rows, other_traits = self._traits(others)
        is_example = contains(examples, self._sample)[rows]
        places = np.append(
            examples.searchsorted(self._sample)[rows[is_example]],
            examples.searchsorted(others)[other_rows],
        )
        order = np.argsort(places, kind="stable")
        return places[order], np.append(traits[is_example], other_traits)[order]

    def _traits(self, entities: Ints) -> tuple[Ints, Ints]:
        """The distinct traits of some entities, each beside its entity's place, in that order."""
        listed = Traits(self._engine.index, self._descriptions, entities)
        return as_table(listed.own(), listed.classes(), listed.link_counts())

    def _without_role(self, relation: str, end: int, rows: Ints, traits: Ints) -> tuple[Ints, Ints]:
        kinds, arrows = split(traits)
        is_given_away = (kinds == Kind.ROLE) & np.isin(arrows, self._same_roles(relation, end))
        return rows[~is_given_away], traits[~is_given_away]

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
    def _traits_of_sample(self) -> tuple[Ints, Ints]:
        return self._traits(self._sample)

    @built_once
    def _sample(self) -> Ints:
        """Entities of any kind: those with a fact, a link or a type."""
        index = self._engine.index
        is_entity = np.diff(index.slots.first_slot) > 0
        is_entity |= np.diff(index.shared.links.lists.first) > 0
        is_entity[unpack(index.edges.types)[0]] = True
        entities = np.flatnonzero(is_entity)
        return entities[hash_to_unit_interval(entities, 0) * len(entities) < _OTHERS]
