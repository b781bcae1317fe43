"""Constraints with classes: those of a property's ends, and what a class's members all have."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import exp
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import pdtrc

from sparqlmine.auditing.checks import (
    DECLARED,
    FEWEST_CASES,
    NO_VALUE,
    Check,
    Suspect,
    fault_chance,
    nearly_holds,
    share,
    unlike_chance,
)
from sparqlmine.auditing.remedies import Remedy
from sparqlmine.auditing.statements import Statements
from sparqlmine.graph.edges import class_finder
from sparqlmine.results.record import MISSING, WRONG
from sparqlmine.results.typed_values import placeholder_like
from sparqlmine.rules.constraint import Constraint
from sparqlmine.rules.rule import X, Z
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    is_first,
    joined,
    swapped,
    unpack,
)

_LARGEST_GAP = 0.25
"""If more of a class lack a property than nearly_holds allows, up to this share is one finding."""
_FEWEST_FOR_A_GAP, _GAP_CONFIDENCE = 1000, 0.3
_STEADY = 0.05
"""The number of values counts as fixed if no more than this share have another."""
_MOST_GROUPS = 200
"""Properties that stand in for classes. Pairs of them are compared, so they are the largest."""


class Role(NamedTuple):
    """One end of a property: the entity at that end of each fact, and what is at the other."""

    predicate: str
    backward: bool
    near: Ints
    other: Ints

    def atom(self, near: str, other: str) -> tuple[str, str, str]:
        return (other, self.predicate, near) if self.backward else (near, self.predicate, other)


class Groups:
    """Sets of peers: the classes, and the subjects of a property where they have no class."""

    def __init__(self, data: Statements) -> None:
        # Of classes with the same members, the most specific stands for all.
        above = class_finder(data.graph.read(), data.scope)
        by_members = defaultdict(list)
        for name, members in data.members.items():
            by_members[members.tobytes()].append(name)
        self.names = sorted(
            names[0] if len(names) == 1 else max(reversed(names), key=lambda n: len(above(n)))
            for names in by_members.values()
        )
        self.members = [data.members[name] for name in self.names]
        self.classes = len(self.names)
        subjects = {p: distinct(unpack(keys)[0]) for p, keys in data.pairs.items()}
        untyped = [p for p, holders in subjects.items() if data.is_typed[holders].mean() < 0.1]
        untyped = list({subjects[p].tobytes(): p for p in reversed(untyped)}.values())
        for p in sorted(untyped, key=lambda p: -len(subjects[p]))[:_MOST_GROUPS]:
            self.names.append(p)
            self.members.append(subjects[p])
        self.sizes = np.array([len(group) for group in self.members], int)
        self.of_entity = _incidence(self.members, data.size)
        traits = [*self.members[: self.classes], *subjects.values()]
        for keys in data.pairs.values():
            values, owners = unpack(np.sort(swapped(keys)))
            starts = np.append(np.flatnonzero(is_first(values)), len(values))
            common = np.flatnonzero(np.diff(starts) >= max(FEWEST_CASES, len(keys) / 100))
            traits += [owners[starts[at] : starts[at + 1]] for at in common]
        self._traits = _incidence(traits, data.size)

    def unexplained(self, exceptions: Ints, members: Ints) -> Floats:
        """For each exception, a factor that is low if it has a class, a property or a common value
        which mostly goes with being an exception, as being an archipelago goes with no latitude."""
        if not len(exceptions):
            return np.zeros(0)
        traits = self._traits[exceptions]
        rates = (traits.sum(axis=0) - 0.5) / self._traits[members].sum(axis=0).clip(min=1)
        highest = traits.multiply(rates).max(axis=1).toarray().ravel()
        return np.asarray(np.interp(highest, [_LARGEST_GAP, 0.8], [1, 0]))

    def counts(self, entities: Ints) -> Ints:
        """How many of these entities each group has."""
        return np.bincount(self.of_entity[entities].indices, minlength=len(self.sizes))

    def narrowest_class(self, entity: int) -> int:
        starts = self.of_entity.indptr
        groups = self.of_entity.indices[starts[entity] : starts[entity + 1]]
        return int(min(groups[groups < self.classes], key=self.sizes.__getitem__))


def _incidence(sets: list[Ints], entities: int) -> csr_array:
    """A row for each entity and a column for each set."""
    cells = joined(sets), np.repeat(np.arange(len(sets)), [len(members) for members in sets])
    return csr_array((np.ones(len(cells[0]), np.int32), cells), (entities, len(sets)))


def _roles(data: Statements) -> Iterator[Role]:
    for p, keys in data.pairs.items():
        subjects, objects = unpack(keys)
        yield Role(p, False, subjects, objects)
        if p in data.relations:
            yield Role(p, True, objects, subjects)


def class_constraints(data: Statements) -> Iterator[Check]:
    groups = Groups(data)
    for role in _roles(data):
        yield from _class_of_end(data, groups, role)
        yield from _barred_classes(data, role)
        yield from _required(data, groups, role)


def _facts_of(role: Role, entities: Ints) -> Iterator[tuple[int, int, int]]:
    """The first fact of each entity: the entity, and the fact's subject and object."""
    rows = np.flatnonzero(contains(entities, role.near))
    for row in rows[np.unique(role.near[rows], return_index=True)[1]]:
        entity = int(role.near[row])
        other = int(role.other[row])
        yield (entity, other, entity) if role.backward else (entity, entity, other)


def _end(data: Statements, role: Role) -> str:
    return f"{'values' if role.backward else 'subjects'} of {data.name(role.predicate)}"


def _barred_classes(data: Statements, role: Role) -> Iterator[Check]:
    barred = data.ontology.barred_classes(role.predicate, int(role.backward))
    for name in sorted(barred & data.members.keys()):
        entities = distinct(role.near)
        if len(found := entities[contains(data.members[name], entities)]):
            description = f"The ontology allows no {data.name(name)} among the {_end(data, role)}"
            reason = f"{description[0].lower()}{description[1:]}, but that is the class of "
            reason += share(len(found), len(entities))
            facts = [(subject, value) for _, subject, value in _facts_of(role, found)]
            remedy = Remedy()
            if len(found) >= len(entities) / 2:  # then the ontology may be what is wrong
                remedy = Remedy(alike=tuple(data.fact(s, role.predicate, o) for s, o in facts[1:]))
                del facts[1:]
            suspects = [
                Suspect(WRONG, subject, role.predicate, value, DECLARED, reason, remedy)
                for subject, value in facts
            ]
            head = [(X, data.scope.type_predicate, name)]
            constraint = Constraint.of([role.atom(X, "?v")], head, negated=True)
            yield Check.of(constraint, len(entities), len(found), description, suspects)


def _class_of_end(data: Statements, groups: Groups, role: Role) -> Iterator[Check]:
    """Entities with no class are exceptions too, but say nothing against the constraint."""
    entities = distinct(role.near)
    typed = data.is_typed[entities].sum()
    counts = groups.counts(entities)
    if not groups.classes:
        return
    best = int(np.lexsort((groups.sizes[: groups.classes], -counts[: groups.classes]))[0])
    if not nearly_holds(typed, typed - counts[best]):
        return
    outside = entities[~contains(groups.members[best], entities)]
    name = data.name(groups.names[best])
    p = role.predicate
    usual = f"{share(counts[best], len(entities))} {_end(data, role)} are of class {name}"

    def suspects() -> Iterator[Suspect]:
        misplaced = fault_chance(typed, typed - counts[best])
        # In a graph where many entities have no class, one more says little.
        usual_gap = 1 - data.is_typed.sum() / data.is_described.sum()
        untyped = fault_chance(len(entities), len(entities) - typed) * max(0.5, 1 - 4 * usual_gap)
        for entity, subject, value in _facts_of(role, outside):
            if data.is_typed[entity]:
                # A small class whose members often have this role has it by right.
                narrowest = groups.narrowest_class(entity)
                ratio = (
                    counts[narrowest]
                    / groups.sizes[narrowest]
                    / (counts[best] / groups.sizes[best])
                )
                reason = (
                    f"{data.name(entity)} is of class {data.name(groups.names[narrowest])}; {usual}"
                )
                yield Suspect(WRONG, subject, p, value, misplaced / (1 + 10 * ratio), reason)
            elif not nearly_holds(len(entities), len(entities) - typed):
                continue
            elif data.is_described[entity]:
                reason = f"it has no class; {usual}"
                predicate = data.scope.type_predicate
                yield Suspect(MISSING, entity, predicate, NO_VALUE, untyped, reason)
            elif data.is_deprecated[entity]:
                reason = f"{data.name(entity)} is deprecated; {usual} and are not deprecated"
                yield Suspect(WRONG, subject, p, value, untyped, reason)
            else:
                reason = f"the graph says nothing about {data.name(entity)}; {usual}"
                yield Suspect(WRONG, subject, p, value, untyped, reason)

    head = [(X, data.scope.type_predicate, groups.names[best])]
    description = f"The {_end(data, role)} are of class {name}"
    constraint = Constraint.of([role.atom(X, "?v")], head)
    yield Check.of(constraint, len(entities), len(outside), description, suspects())


def _required(data: Statements, groups: Groups, role: Role) -> Iterator[Check]:
    """The groups whose members nearly all have this role, or have it towards some class."""
    counts = groups.counts(distinct(role.near))
    likely = (counts >= (1 - _LARGEST_GAP) * groups.sizes) & (groups.sizes >= FEWEST_CASES)
    for group in np.flatnonzero(likely).tolist():
        if groups.names[group] == role.predicate and not role.backward:
            continue
        members = groups.members[group]
        rows = contains(members, role.near)
        near = role.near[rows]
        other = role.other[rows]
        yield from _lacking(data, groups, group, role, near, None)
        towards = groups.counts(other)[: groups.classes]
        for target in np.flatnonzero((towards >= 0.9 * len(members)) & (towards < 0.9 * len(near))):
            holders = near[contains(groups.members[target], other)]
            if nearly_holds(len(members), len(members) - len(distinct(holders))):
                yield from _lacking(data, groups, group, role, holders, groups.names[target])


def _usual_value(data: Statements, role: Role) -> str:
    """A value of the commonest kind: an IRI, or a literal with some datatype or language."""
    sample = list(data.terms.take(role.other[:: len(role.other) // 100 + 1]))
    kinds = Counter(map(placeholder_like, sample))
    return max(sample, key=lambda term: kinds[placeholder_like(term)])


def _lacking(
    data: Statements, groups: Groups, group: int, role: Role, holders: Ints, target: str | None
) -> Iterator[Check]:
    """`holders` has a member of the group once for each value that it has."""
    members = groups.members[group]
    peer = groups.names[group]
    is_a = data.scope.type_predicate
    having, sizes = np.unique(holders, return_counts=True)
    lacking = members[~contains(having, members)]
    p = role.predicate
    peers = f"{'of class' if group < groups.classes else 'with'} {data.name(peer)}"
    what = "incoming " * role.backward + data.name(p)
    what += f" of class {data.name(target)}" if target else ""
    reason = f"it has no {what}; {share(len(having), len(members))} entities {peers} have one"
    frequencies = np.bincount(sizes)
    varies = max(0, 1 - frequencies.max() / len(having) - _STEADY)

    def suspects(chance: float) -> Iterator[Suspect]:
        chances = chance * groups.unexplained(lacking, members)
        chances[data.need_no_value(p, backward=role.backward)[lacking]] = 0
        remedy = Remedy(example=_usual_value(data, role), is_incoming=role.backward)
        for entity, confidence in zip(lacking.tolist(), chances.tolist(), strict=True):
            yield Suspect(MISSING, entity, p, NO_VALUE, confidence, reason, remedy)

    if nearly_holds(len(members), len(lacking)):
        # Where the number of values varies, some have none by chance: as many as a Poisson
        # distribution gives, or in a skewed one as many as have one value.
        by_chance = min(1, 4 * varies) * max(frequencies[1], len(members) * exp(-sizes.mean()))
        chance = fault_chance(len(members), len(lacking), 0.5 if group < groups.classes else 0.3)
        chance *= unlike_chance(pdtrc(max(len(lacking) - 1, 0), 2 * by_chance))
        body = (X, is_a, peer) if group < groups.classes else (X, peer, "?v")
        constraint = Constraint.of(
            [body], [role.atom(X, Z), *[(Z, is_a, target or "")] * bool(target)]
        )
        description = f"Every entity {peers} has some {what}"
        found = suspects(chance)
        yield Check.of(constraint, len(members), len(lacking), description, found)
    elif len(members) >= _FEWEST_FOR_A_GAP and not varies:
        reason += f", and {len(lacking):,} lack it"
        yield Check(None, [max(suspects(_GAP_CONFIDENCE), key=lambda one: one.confidence)])
