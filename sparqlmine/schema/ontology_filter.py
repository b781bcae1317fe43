"""Finds the proposals that are already known or entailed, or that contradict the ontology."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cached_property, lru_cache

import numpy as np

from sparqlmine.graph.graph import Graph
from sparqlmine.graph.slices.slice import COMPLETE_SUBJECT
from sparqlmine.rules.rule import Atom
from sparqlmine.runtime.arrays import Flags, Ints, contains, distinct, joined, pack, swapped, unpack
from sparqlmine.schema.aliases import Aliases
from sparqlmine.schema.ontology import Ontology
from sparqlmine.schema.proposed_types import are_disjoint, are_general
from sparqlmine.schema.taxonomy import Taxonomy, taxonomy_of
from sparqlmine.sources.triples import Triples
from sparqlmine.terms.hierarchy import Hierarchy
from sparqlmine.terms.paths import Step
from sparqlmine.terms.scope import ALIAS_PREDICATES
from sparqlmine.vocabularies import owl, wikibase


class Finding(IntEnum):
    NEW = 0
    ENTAILED = 1
    KNOWN_UNDER_AN_ALIAS = 2
    AGAINST_DISJOINTNESS = 3
    AGAINST_FUNCTIONALITY = 4
    OUTSIDE_THE_SLICE = 5
    REJECTED_BEFORE = 6
    CLOSING_A_CYCLE = 7
    SKIPPING_A_LEVEL = 8
    DEPRECATED = 9
    STATED_TO_HAVE_NO_VALUE = 10

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


class OntologyFilter:
    """A missing type is never held against a proposal: most entities lack their declared range."""

    def __init__(
        self,
        graph: Graph,
        ontology: Ontology,
        rejected: Iterable[Atom] = (),
        *,
        with_hierarchies: bool = False,
    ) -> None:
        """`with_hierarchies` needs the edges in memory, and ids that are theirs."""
        self._with_hierarchies = with_hierarchies
        self.graph, self.ontology = graph, ontology
        self._rejected: dict[str, set[tuple[str, str]]] = {}
        for subject, relation, value in rejected:
            self._rejected.setdefault(relation, set()).add((subject, value))
        self._census = graph.catalogue.census()
        self._complete = set(graph.catalogue.instances(COMPLETE_SUBJECT))
        self._members: dict[str, set[str]] = {}
        self._hierarchies: dict[str, Taxonomy | None] = {}

    def findings(self, relation: str, pairs: Ints, terms: Sequence[str]) -> Ints:
        """A `Finding` for each proposed pair, whose ids are places in `terms`."""
        found = self._by_schema(relation, pairs, terms)
        if hierarchy := self._hierarchy(relation):
            is_implied, closes_a_cycle = hierarchy.judged(*unpack(pairs))
            implied = Finding.ENTAILED if hierarchy.is_declared else Finding.SKIPPING_A_LEVEL
            found[is_implied & (found == Finding.NEW)] = implied
            found[closes_a_cycle] = Finding.CLOSING_A_CYCLE
        if self._with_hierarchies and relation == self.graph.scope.type_predicate:
            edges = self.graph.edges
            found[are_disjoint(edges, self.ontology, pairs)] = Finding.AGAINST_DISJOINTNESS
        if len(pairs):
            self._mark_by_vocabularies(relation, pairs, terms, found)
        if self._complete:  # of other subjects a slice has only some facts, so nothing is missing
            partial = [terms[subject] not in self._complete for subject in (pairs >> 32).tolist()]
            found[np.array(partial, bool)] = Finding.OUTSIDE_THE_SLICE
        if rejected := self._rejected.get(relation):
            ends = zip(*(end.tolist() for end in unpack(pairs)), strict=True)
            is_rejected = [(terms[x], terms[y]) in rejected for x, y in ends]
            found[np.array(is_rejected, bool)] = Finding.REJECTED_BEFORE
        return found

    def follow_from_others(self, relation: str, pairs: Ints) -> Flags:
        """Which of the sorted pairs that are proposed together follow from another of them."""
        if self._with_hierarchies and relation == self.graph.scope.type_predicate:
            return are_general(self.graph.edges, self.ontology, pairs)
        return np.zeros(len(pairs), bool)

    def _mark_by_vocabularies(
        self, relation: str, pairs: Ints, terms: Sequence[str], found: Ints
    ) -> None:
        """Marks what OWL or a Wikibase has deprecated, and what a Wikibase says has no value."""
        claims = wikibase.Claims(self.graph.catalogue, relation)
        refuted, without_value = claims.deprecated(), claims.without_value()
        if not (refuted or without_value or owl.DEPRECATED in self._census):
            return
        named = [(terms[pair >> 32], terms[pair & 0xFFFFFFFF]) for pair in pairs.tolist()]
        deprecated = self.graph.deprecated({end for ends in named for end in ends})
        for row, ends in enumerate(named):
            if ends in refuted or not deprecated.isdisjoint(ends):
                found[row] = Finding.DEPRECATED
            elif ends[0] in without_value:
                found[row] = Finding.STATED_TO_HAVE_NO_VALUE

    def _hierarchy(self, relation: str) -> Taxonomy | None:
        if not self._with_hierarchies or relation not in self.graph.edges.facts:
            return None
        if relation not in self._hierarchies:
            self._hierarchies[relation] = taxonomy_of(self.graph, relation)
        return self._hierarchies[relation]

    def _by_schema(self, relation: str, pairs: Ints, terms: Sequence[str]) -> Ints:
        found, ends = np.zeros(len(pairs), np.int8), unpack(pairs)
        if not len(pairs):
            return found
        ontology = self.ontology
        for end, entities in enumerate(ends):
            for name in ontology.barred_classes(relation, end).intersection(self.graph.class_sizes):
                found[self._are_members(name, entities, terms)] = Finding.AGAINST_DISJOINTNESS
        implying, barred = ontology.implying(relation), ontology.barred_relations(relation)
        chained = [step for step in implying if step.predicate in ontology.transitive]
        single = [
            (step, end)
            for step in ontology.implied_by(relation)
            for end, declared in enumerate((ontology.functional, ontology.inverse_functional))
            if step.predicate in declared
        ]
        others = {step.predicate for step in (implying | barred) - {Step(relation, False)}}
        if not (chained or single or self._census.keys() & {*others, *ALIAS_PREDICATES}):
            return found

        functional = {s.predicate for step, _ in single for s in ontology.implying(step.predicate)}
        known = self._known({relation, *others, *functional})
        subjects, objects = (known.numbers(entities, terms) for entities in ends)
        proposed = pack(subjects, objects)
        found[contains(known.facts(barred), proposed)] = Finding.AGAINST_DISJOINTNESS
        for (name, backward), end in single:
            has_one = distinct(unpack(known.facts(ontology.implying(name)))[end])
            owners = (subjects, objects)[end ^ backward]
            found[contains(has_one, owners)] = Finding.AGAINST_FUNCTIONALITY
        entailed = contains(known.facts(implying), proposed)
        for name, backward in chained:
            start, goal = (objects, subjects) if backward else (subjects, objects)
            entailed |= _reaches(known.facts(ontology.implying(name)), start, goal)
        found[entailed] = Finding.ENTAILED
        stated = known.facts({Step(relation, False)})
        found[contains(stated, proposed)] = Finding.KNOWN_UNDER_AN_ALIAS
        return found

    def _are_members(self, name: str, entities: Ints, terms: Sequence[str]) -> Flags:
        if self.graph.in_memory and terms is self.graph.edges.terms:
            return contains(self.graph.edges.members[name], entities)
        if name not in self._members:
            self._members[name] = set(self.graph.members(name))
        return np.array([terms[entity] in self._members[name] for entity in entities.tolist()])

    def _known(self, relations: set[str]) -> "_Known":
        if self.graph.in_memory:
            return self._everything
        paths = [self.graph.scope.path_of[r] for r in relations if r in self.graph.scope.path_of]
        steps = [step.predicate for path in paths for step in path.steps]
        triples = self.graph.catalogue.part([*relations, *steps, *ALIAS_PREDICATES])
        return _Known(triples, self.graph)

    @cached_property
    def _everything(self) -> "_Known":
        return _Known(self.graph.read(), self.graph)


class _Known:
    """The stated facts, in scope or not, with one number for all aliases of an entity."""

    def __init__(self, triples: Triples, graph: Graph) -> None:
        self._triples, self._aliases, self._paths = triples, Aliases(triples), graph.scope.path_of

    def numbers(self, entities: Ints, terms: Sequence[str]) -> Ints:
        if terms is not self._triples.terms:
            entities = self._triples.ids([terms[entity] for entity in entities.tolist()])
        return self._aliases.entities(entities)

    def facts(self, steps: set[Step]) -> Ints:
        parts = []
        for relation, backward in steps:
            path = self._paths.get(relation)
            keys = self._triples.along(path) if path else self._triples.of(relation)
            parts.append(swapped(keys) if backward else keys)
        return self._aliases.facts(joined(parts).astype(np.int64))


def _reaches(edges: Ints, starts: Ints, goals: Ints) -> Flags:
    """Whether a chain of edges leads from each start to its goal, which is another entity."""
    chains: Hierarchy[int] = Hierarchy(zip(*(ends.tolist() for ends in unpack(edges)), strict=True))
    reached, found = lru_cache(1)(chains.above), np.zeros(len(starts), bool)
    for place in np.argsort(starts).tolist():
        start, goal = starts.item(place), goals.item(place)
        found[place] = start != goal and goal in reached(start)
    return found
