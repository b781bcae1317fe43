"""A graph's facts, links and types as integer arrays, after the scope has been applied."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sparqlmine.runtime.arrays import (
    Flags,
    Ints,
    contains,
    distinct,
    is_first,
    joined,
    swapped,
    unpack,
)
from sparqlmine.sources.triples import Triples
from sparqlmine.terms.arena import BLANK, Terms
from sparqlmine.terms.hierarchy import Hierarchy
from sparqlmine.terms.scope import Patterns, Scope

_PAIRS_AT_A_TIME = 1 << 20


class RelationSize(NamedTuple):
    facts: int
    subjects: int
    objects: int
    loops: int

    @property
    def functional_variable(self) -> str:
        """The end with more distinct values, which comes closer to determining the other."""
        return "?x" if self.subjects >= self.objects else "?y"

    @property
    def functional_end(self) -> int:
        """The same end as a number: 0 for the subject, and 1 for the object."""
        return int(self.subjects < self.objects)


@dataclass(frozen=True)
class Edges:
    """Every array holds distinct pairs of ids, packed and sorted."""

    terms: Terms
    facts: dict[str, Ints]
    links: Ints
    members: dict[str, Ints]
    """The sorted ids of each class's members, those of its subclasses included."""
    heads: Patterns
    """The relations whose facts explain a link; empty for all."""
    paper_links: bool
    types: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The pairs of an entity and a stated type, whether or not that is a class in scope."""

    @property
    def literal_count(self) -> int:
        """The ids below this are literals. One is only ever an object, and a constant in a rule."""
        return self.terms.literal_count

    @cached_property
    def relations(self) -> dict[str, RelationSize]:
        sizes = {}
        for relation, keys in self.facts.items():
            subjects, objects = unpack(keys)
            sizes[relation] = RelationSize(
                len(keys),
                int(is_first(subjects).sum()),
                len(distinct(objects)),
                int((subjects == objects).sum()),
            )
        return sizes

    @cached_property
    def classes(self) -> list[str]:
        """The classes that rules may use. Of several with the same members, only the first."""
        first: dict[bytes, str] = {}
        for name, members in sorted(self.members.items()):
            first.setdefault(members.tobytes(), name)
        return list(first.values())

    @cached_property
    def related_pairs(self) -> Ints:
        """The pairs (a, b) with some fact r(a, b) of a possible head."""
        head_facts = [keys for relation, keys in self.facts.items() if self.heads.allows(relation)]
        return distinct(joined(head_facts).astype(np.int64, copy=False))

    @cached_property
    def open_link_count(self) -> int:
        """How many links are unsemantified, having no fact in the same direction."""
        return len(self.links) - int(contains(self.links, self.related_pairs).sum())

    def are_open_links(self, pairs: Ints) -> Flags:
        return contains(self.links, pairs) & ~contains(self.related_pairs, pairs)

    def without(self, hidden: Mapping[str, Ints]) -> "Edges":
        """The same graph less some facts, given as sorted pairs for each relation."""
        facts = {r: k[~contains(hidden[r], k)] if r in hidden else k for r, k in self.facts.items()}
        facts = {relation: keys for relation, keys in facts.items() if len(keys)}
        links = self.links
        if self.paper_links:  # a link to an entity with no fact left would reveal a hidden fact
            links = _between_facts(links, facts, len(self.terms))
        return replace(self, facts=facts, links=links)


def scoped_edges(triples: Triples, scope: Scope) -> Edges:
    entity = ~triples.matching(scope.unwanted_entities)
    if scope.only_entities:
        entity &= triples.matching(scope.only_entities)
    entity[: triples.terms.literal_count] = True
    entity[triples.blank_nodes.start : triples.blank_nodes.stop] = False
    all_in = bool(entity.all())

    def in_scope(keys: Ints) -> Ints:
        return keys if all_in else _between(keys, entity)

    pairs = triples.by_predicate | {path.relation: triples.along(path) for path in scope.paths}
    facts = {
        predicate: keys
        for predicate in sorted(pairs)
        if scope.why_not_a_relation(predicate) is None and len(keys := in_scope(pairs[predicate]))
    }
    links = in_scope(triples.of(scope.link_predicate))
    if scope.paper_links:
        links = _between_facts(links, facts, len(triples.terms))
    stated = triples.of(scope.type_predicate)
    members = class_members(stated[entity[stated >> 32]], triples.terms, triples, scope)
    types = triples.between_iris(scope.type_predicate)
    types = types if all_in else types[entity[unpack(types)[0]]]
    return Edges(triples.terms, facts, links, members, scope.heads, scope.paper_links, types)


def _between_facts(links: Ints, facts: Mapping[str, Ints], entities: int) -> Ints:
    in_a_fact = np.zeros(entities, bool)
    for keys in facts.values():
        in_a_fact[np.concatenate(unpack(keys))] = True
    return _between(links, in_a_fact)


def _between(pairs: Ints, entities: Flags) -> Ints:
    """The pairs with both ends among the entities. They are copied only if some have not."""
    ends = pairs.view(np.int32).reshape(-1, 2)
    kept = np.ones(len(pairs), bool)
    for start in range(0, len(pairs), _PAIRS_AT_A_TIME):
        rows = slice(start, start + _PAIRS_AT_A_TIME)
        kept[rows] = entities[ends[rows, 0]] & entities[ends[rows, 1]]
    return pairs if kept.all() else pairs[kept]


def class_finder(triples: Triples, scope: Scope) -> Callable[[str], list[str]]:
    """Gives the classes in scope that a stated type makes an entity a member of.

    A blank node is no class, but a chain of subclasses may pass through one.
    """
    hierarchy = Hierarchy(triples.named(triples.of(scope.subclass_predicate)))
    return lambda stated: [
        c for c in hierarchy.above(stated) if scope.is_class(c) and not c.startswith(BLANK)
    ]


def class_members(types: Ints, terms: Terms, triples: Triples, scope: Scope) -> dict[str, Ints]:
    """The members of each class in scope, by these pairs of an entity and a stated class.

    The pairs are numbers into `terms`, and `triples` has the subclasses.
    """
    classes, entities = unpack(np.sort(swapped(types)))
    starts = np.flatnonzero(is_first(classes))
    stated = dict(zip(terms.take(classes[starts]), np.split(entities, starts)[1:], strict=True))
    members = Hierarchy(triples.named(triples.of(scope.subclass_predicate))).gathered(stated)
    names = (name for name in members if scope.is_class(name) and not name.startswith(BLANK))
    return {name: members[name] for name in sorted(names)}
