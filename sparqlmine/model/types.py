"""Gives the chance that an entity belongs to a class, from its traits.

Each class has a logistic regression, which learns from the entities that have a type. Those that
really lack one are mostly only mentioned by others, so each example is also shown without its own
facts, links and text.

An entity may also belong to none of the graph's classes. So a second regression tells the typed
entities from the untyped ones, and the chance falls where entities of a kind seldom have a type.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from sparqlmine.features.evidence import Evidence
from sparqlmine.features.logistic import fit_logistic
from sparqlmine.features.membership import Membership
from sparqlmine.features.traits import Kind, Traits, as_table, split
from sparqlmine.graph.index.counts import ABSENT, Counts
from sparqlmine.model.calibration import HIGHEST, MISSING_SHARE
from sparqlmine.results.conclusions import Conclusions, Scored
from sparqlmine.results.matching import IndexMatcher
from sparqlmine.results.remarks import NO_REMARK, Argument, RemarkColumn
from sparqlmine.runtime.arrays import (
    Flags,
    Floats,
    Ints,
    as_chance,
    contains,
    distinct,
    flags_at,
    hash_to_unit_interval,
    is_first,
    joined,
    offsets,
    pack,
    unpack,
)
from sparqlmine.runtime.building import built_once
from sparqlmine.runtime.parallel import run_tasks
from sparqlmine.vocabularies import owl

_LEAST_MEMBERS = 4
_MOST_CLASSES = 300
"""Only the largest classes are proposed."""
_MOST_EXAMPLES = 15_000
_ENTITIES_AT_A_TIME = 20_000
_MOST_MISSING = 2
"""Among entities of one kind, at most so many lack their type for each that has it."""
_LEAST_LISTED = 0.01
"""Every entity has some chance of every class, so a lower one makes no proposal."""
_OWN_KINDS = Kind.TEXT_WORD, Kind.LINKS_TO, Kind.FACTS_TO
"""With the roles of a subject, these are the traits that only an entity's own page gives it."""
_IN_WORDS = {
    Kind.NAMESPACE: "that are in the namespace of {subject}",
    Kind.SHAPE: "whose names have as many words and capitals as that of {subject}",
    Kind.FIRST_WORD: "whose names begin like that of {subject}",
    Kind.LAST_WORD: "whose names end like that of {subject}",
    Kind.QUALIFIER: "whose names have the same words in brackets as that of {subject}",
    Kind.TEXT_WORD: "whose texts begin with a word that the text of {subject} has",
    Kind.ANY: "in the graph",
    Kind.LINKS_TO: "that link to the same kind of thing as {subject}",
    Kind.LINKED_FROM: "that are linked from the same kind of thing as {subject}",
    Kind.FACTS_TO: "that have the same kind of value as {subject}",
    Kind.FACTS_FROM: "that are values of the same kind of thing as {subject}",
}


class TypeModel:
    """It learns from the graph's own types when it is made."""

    def __init__(self, evidence: Evidence, jobs: int = 1, held_out: Flags | bool = False) -> None:
        """It learns no class from the entities that are `held_out`."""
        self._evidence = evidence
        self._index = evidence.engine.index
        self.relation = evidence.engine.scope.type_predicate
        members = evidence.edges.members
        self._is_typed = flags_at(joined(list(members.values())), evidence.size)
        large = sorted(name for name in members if len(members[name]) >= _LEAST_MEMBERS)
        names = sorted(sorted(large, key=lambda name: -len(members[name]))[:_MOST_CLASSES])
        self.classes = evidence.edges.terms.ids(names)
        """The sorted ids of the classes that it knows."""
        signatures = evidence.classes
        inside = [signatures.within(name) for name in names]
        self._inside = np.array(inside, bool).reshape(len(names), signatures.count).T
        """For each signature, the classes that it lies in."""
        self._implies = ~(self._inside.T @ ~self._inside)
        """For each class, those that have all of its members too."""
        if names:
            self._learn_classes(jobs, held_out)

    def _learn_classes(self, jobs: int, held_out: Flags | bool) -> None:
        examples = _sample(np.flatnonzero(self._is_typed > held_out))
        rows, traits = self._traits(examples)
        uses = Counts(traits)
        self._known = Counts(uses.keys[uses.counts > 1])
        is_member = self._inside[self._evidence.classes.of[examples]]
        whole = self._table(rows, traits, len(examples))
        self._uses = whole.sum(axis=0)
        self._member_uses = whole.T @ is_member.astype(np.float32)

        is_own = _are_of_own_page(traits)
        with_page = distinct(rows[is_own])
        mentioned = self._table(rows[~is_own], traits[~is_own], len(examples))[with_page]
        table = vstack([whole, mentioned], format="csr")
        columns, same_as = np.unique(is_member.T, axis=0, return_inverse=True)

        def weights(column: Flags) -> Floats:
            labels = np.append(column, column[with_page])
            return fit_logistic(table.indptr, table.indices, labels, len(self._known)).weights

        fitted = run_tasks(weights, list(columns), jobs, "Learning types")
        self._weights = np.array(fitted)[same_as].T

    @built_once
    def _typed_ones(self) -> list[Membership]:
        """Tell typed entities from others: by all traits, and by those that need no page."""
        examples = _sample(np.flatnonzero(self._may_be_typed))
        return [
            Membership(examples, self._is_typed[examples], *view)
            for view in _both_views(*self._traits(examples))
        ]

    def confidence(self, pairs: Ints) -> Floats:
        """The chance of each pair of an entity and a class; 0 for a class that is too small."""
        entities, classes = unpack(pairs)
        confidence = np.zeros(len(pairs))
        rows = np.flatnonzero(contains(self.classes, classes))
        for some, chances in self._in_parts(distinct(entities[rows])):
            places = rows[contains(some, entities[rows])]
            cells = some.searchsorted(entities[places]), self.classes.searchsorted(classes[places])
            confidence[places] = chances[cells]
        return confidence

    def proposals(self, least: float, always: Ints) -> Scored:
        """The classes that entities lack and that reach the `least` confidence, or are `always`
        wanted. An entity that has a class gets only narrower ones."""
        signature_of = self._evidence.classes.of
        is_narrower = ~(self._inside @ ~self._implies.T) & ~self._inside
        is_known = (self._inside.sum(axis=1) > 0)[signature_of] | ~self._is_typed
        may_get_one = self._may_be_typed & is_known & is_narrower.any(axis=1)[signature_of]
        found = [always[contains(self.classes, unpack(always)[1])]]
        confidences = [self.confidence(found[0])]
        for some, chances in self._in_parts(np.flatnonzero(may_get_one)):
            is_likely = chances >= max(least, _LEAST_LISTED)
            rows, columns = np.nonzero(is_likely & is_narrower[signature_of[some]])
            found.append(pack(some[rows], self.classes[columns]))
            confidences.append(chances[rows, columns])
        pairs, places = np.unique(np.concatenate(found), return_index=True)
        matcher = IndexMatcher(self._evidence.engine, on_open_links=False)
        confidence = np.concatenate(confidences)[places]
        return Scored(Conclusions(self.relation, pairs), confidence, matcher, self.remarks)

    def likely(self, entities: Ints) -> Ints:
        """The sorted pairs of these sorted entities and the classes that they may have."""
        pairs = pack(np.repeat(entities, len(self.classes)), np.tile(self.classes, len(entities)))
        pairs = pairs[~contains(self._evidence.edges.types, pairs)]
        return pairs[self.confidence(pairs) >= _LEAST_LISTED]

    def against(self, pairs: Ints) -> tuple[Floats, Ints, Floats]:
        """For each of the sorted pairs of an entity and its stated class: the chance of that class,
        the likeliest class that shares no member with it, and the chance of that one."""
        entities, classes = unpack(pairs)
        is_apart = ~(self._inside.T @ self._inside)
        of_stated, of_rival = np.ones(len(pairs)), np.zeros(len(pairs))
        rivals = np.zeros(len(pairs), np.int32)
        known = np.flatnonzero(contains(self.classes, classes))
        for first in range(0, len(known), _ENTITIES_AT_A_TIME):
            rows = known[first : first + _ENTITIES_AT_A_TIME]
            some = distinct(entities[rows])
            odds = self._odds(self._traits(some), len(some))[some.searchsorted(entities[rows])]
            chances = as_chance(odds)
            columns = self.classes.searchsorted(classes[rows])
            of_stated[rows] = chances[np.arange(len(rows)), columns]
            chances *= is_apart[columns]
            rivals[rows] = self.classes[chances.argmax(axis=1)]
            of_rival[rows] = chances.max(axis=1)
        return of_stated, rivals, of_rival

    def remarks(self, relation: str, pairs: Ints) -> list[RemarkColumn]:
        """The reason for each type: the entity's trait that speaks most for the class."""
        entities, classes = unpack(pairs)
        asked = distinct(entities)
        if not len(asked) or not len(self.classes):
            return []
        table = self._table(*self._traits(asked), len(asked))[asked.searchsorted(entities)]
        rows = np.repeat(np.arange(len(pairs)), np.diff(table.indptr))
        columns = self.classes.searchsorted(classes).clip(max=len(self.classes) - 1)[rows]
        shares = self._member_uses[table.indices, columns] / (self._uses[table.indices] + 5)
        is_role = split(self._known.keys[table.indices])[0] == Kind.ROLE
        order = np.lexsort((-shares * np.where(is_role, 1.1, 1), rows))
        best = order[is_first(rows[order])]
        keys = table.indices[best].astype(np.int64) * len(self.classes) + columns[best]
        keys[~contains(self.classes, classes)] = NO_REMARK
        return [RemarkColumn(keys, self._argument, tuple(self._index.relations))]

    def _argument(self, key: int) -> Argument:
        trait, column = divmod(key, len(self.classes))
        kind, arrow = map(int, split(self._known.keys[trait]))
        properties: tuple[str, ...] = ()
        if kind == Kind.ROLE:
            words = (
                f"that are the {'object' if arrow % 2 else 'subject'} of '{{0}}', like {{subject}},"
            )
            properties = (self._index.relations[arrow // 2],)
        else:
            words = _IN_WORDS[Kind(kind)]
        counts = f"{self._member_uses[trait, column]:,.0f} of {self._uses[trait]:,.0f}"
        return Argument(f"{counts} typed entities {words} are of class {{object}}", properties)

    @cached_property
    def _may_be_typed(self) -> Flags:
        """Which terms are entities with a fact or a link, and neither classes nor properties."""
        evidence = self._evidence
        has_edge = np.diff(self._index.slots.first_slot) > 0
        has_edge |= np.diff(evidence.links.lists.first) > 0
        has_edge[: evidence.edges.literal_count] = False
        stated, classes = unpack(evidence.edges.types)
        general = np.sort(evidence.edges.terms.ids(owl.ANY_INDIVIDUAL))
        has_edge[stated[~self._is_typed[stated] & ~contains(general, classes)]] = False
        has_edge[classes] = False
        if subject_class := evidence.engine.scope.subject_class:
            has_edge &= flags_at(evidence.edges.members[subject_class], evidence.size)
        return has_edge

    def _in_parts(self, entities: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Some of the sorted entities at a time, with their chance of each class."""
        for first in range(0, len(entities), _ENTITIES_AT_A_TIME):
            some = entities[first : first + _ENTITIES_AT_A_TIME]
            traits = self._traits(some)
            odds = self._odds(traits, len(some))
            # Those with a type were the negative examples. Most of them rightly lack the class.
            odds[self._is_typed[some]] *= MISSING_SHARE
            views = zip(self._typed_ones, _both_views(*traits), strict=True)
            typed_odds = np.max([typed.odds(some, *view) for typed, view in views], axis=0)
            has_a_class = np.where(self._is_typed[some], 1, _MOST_MISSING * typed_odds).clip(max=1)
            has_a_class[self._have_only_new_roles(*traits, len(some))] *= MISSING_SHARE
            yield some, (has_a_class[:, None] * as_chance(odds)).clip(max=HIGHEST).round(6)

    def _have_only_new_roles(self, rows: Ints, traits: Ints, size: int) -> Flags:
        """Which entities have roles, but none that typed entities have, as a thesaurus's editors.

        A few of them are too few for the second regression to learn that they have no class.
        """
        is_role = split(traits)[0] == Kind.ROLE
        is_known = self._known.places(traits) != ABSENT
        return flags_at(rows[is_role], size) & ~flags_at(rows[is_role & is_known], size)

    def _odds(self, traits: tuple[Ints, Ints], size: int) -> Floats:
        odds: Floats = np.exp((self._table(*traits, size) @ self._weights).clip(-30, 30))
        return odds

    def _traits(self, entities: Ints) -> tuple[Ints, Ints]:
        listed = Traits(self._index, self._evidence.descriptions, entities)
        rows, traits = as_table(listed.own(), listed.neighbours())
        if self.relation in self._index.relation_arrow:  # the user named it as a relation
            kinds, arrows = split(traits)
            is_type = (kinds == Kind.ROLE) & (arrows == self._index.relation_arrow[self.relation])
            return rows[~is_type], traits[~is_type]
        return rows, traits

    def _table(self, rows: Ints, traits: Ints, size: int) -> csr_array:
        """A row for each entity, and a column for each trait that several examples have."""
        columns = self._known.places(traits)
        is_known = columns != ABSENT
        starts = offsets(rows[is_known], size)
        cells = np.ones(starts[-1], np.float32), columns[is_known], starts
        return csr_array(cells, shape=(size, len(self._known)))


def _sample(entities: Ints) -> Ints:
    return entities[hash_to_unit_interval(entities, 0) * len(entities) < _MOST_EXAMPLES]


def _both_views(rows: Ints, traits: Ints) -> list[tuple[Ints, Ints]]:
    is_own = _are_of_own_page(traits)
    return [(rows, traits), (rows[~is_own], traits[~is_own])]


def _are_of_own_page(traits: Ints) -> Flags:
    kinds, numbers = split(traits)
    is_a_subject: Flags = (kinds == Kind.ROLE) & (numbers % 2 == 0)
    return np.isin(kinds, _OWN_KINDS) | is_a_subject
