"""Triples as integer arrays, before a scope gives them their roles."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple, Protocol

import numpy as np

from sparqlmine.runtime.arrays import (
    Flags,
    Ints,
    chained,
    contains,
    distinct,
    pack,
    swapped,
    unpack,
)
from sparqlmine.sources.labels import Labels
from sparqlmine.terms.arena import Terms
from sparqlmine.terms.names import RDF
from sparqlmine.terms.paths import FILLERS, ON_PROPERTY, SUBCLASS_OF, NamedPath, Restriction
from sparqlmine.terms.scope import Patterns


class Tally(NamedTuple):
    """How many triples one predicate has, by the kind of their subject and object."""

    between_iris: int
    with_blank_nodes: int
    with_literals: int


class Catalogue(Protocol):
    """What can be asked of a graph without holding its edges: in memory, or in a database."""

    def census(self) -> Mapping[str, Tally]:
        """How many triples each predicate has."""

    def part(self, predicates: Iterable[str]) -> "Triples":
        """The triples of some predicates, such as those of the schema, and perhaps of others."""

    def mentions(self, iri: str) -> bool:
        """Whether the source has the IRI as a subject or an object."""

    def instances(self, of_class: str) -> list[str]:
        """The IRIs that have this very class as their rdf:type."""

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        """The labels of those IRIs that have one."""

    def namesakes(self, iris: Iterable[str]) -> set[str]:
        """Those of the IRIs whose label, in its language, is also that of another."""


@dataclass(frozen=True)
class Triples:
    """Ids follow the order of the IRIs, so nothing depends on the order of the input.

    Literals are among the terms only after `with_literals`. They then come first, and their
    triples count as being between IRIs.
    """

    terms: Terms
    by_predicate: dict[str, Ints]
    """Each predicate's distinct (subject, object) pairs, packed and sorted."""
    not_held: dict[str, Tally]
    """Triples with a literal, and those that the scope dropped while they were read."""
    label_choice: Labels
    excluded: frozenset[str]
    """The IRIs that were excluded by name, and met."""

    def with_literals(self, subjects: Mapping[str, Mapping[str, Collection[str]]]) -> "Triples":
        """With more predicates, given the subjects that have each of their literal terms."""
        added = {
            t for by_value in subjects.values() for v, iris in by_value.items() for t in (v, *iris)
        }
        number = dict(zip(added, self.terms.ids(added).tolist(), strict=True))
        new = sorted(term for term in added if number[term] < 0)
        terms, new_id = self.terms.with_more(new)
        number = {term: int(new_id[old]) for term, old in number.items() if old >= 0}
        number.update(zip(new, np.delete(np.arange(len(terms)), new_id).tolist(), strict=True))
        by_predicate = {
            predicate: pack(*(new_id[ends] for ends in unpack(keys)))
            for predicate, keys in self.by_predicate.items()
        }
        not_held = dict(self.not_held)
        for predicate, by_value in subjects.items():
            keys = [number[iri] << 32 | number[v] for v, iris in by_value.items() for iri in iris]
            earlier = by_predicate.get(predicate, np.zeros(0, np.int64))
            by_predicate[predicate] = distinct(np.append(earlier, np.array(keys, np.int64)))
            left = max(0, not_held[predicate].with_literals - len(keys))
            not_held[predicate] = not_held[predicate]._replace(with_literals=left)
        labels = self.label_choice.renumbered(terms, new_id)
        return Triples(terms, by_predicate, not_held, labels, self.excluded)

    @cached_property
    def blank_nodes(self) -> range:
        return self.terms.blank_nodes

    @property
    def sizes(self) -> dict[str, int]:
        return {predicate: len(keys) for predicate, keys in self.by_predicate.items()}

    def of(self, predicate: str) -> Ints:
        return self.by_predicate.get(predicate, np.zeros(0, np.int64))

    def ids(self, iris: Sequence[str]) -> Ints:
        return self.terms.ids(iris)

    def are_iris(self, ids: Ints) -> Flags:
        return (ids < self.blank_nodes.start) | (ids >= self.blank_nodes.stop)

    def matching(self, patterns: Patterns) -> Flags:
        return self.terms.matching(patterns.iris, patterns.namespaces)

    def along(self, path: NamedPath) -> Ints:
        """The distinct pairs that a path joins, through any nodes."""
        if isinstance(path, Restriction):
            nodes, properties = unpack(self.of(ON_PROPERTY))
            nodes = nodes[properties == self.terms.find(path.relation)]
            fillers = distinct(np.concatenate([self.of(filler) for filler in FILLERS]))
            return chained(self.of(SUBCLASS_OF), fillers[contains(nodes, unpack(fillers)[0])])
        steps = [distinct(swapped(self.of(p))) if back else self.of(p) for p, back in path.steps]
        return reduce(chained, steps)

    def between_iris(self, predicate: str) -> Ints:
        keys = self.of(predicate)
        if not self.blank_nodes:
            return keys
        ends = keys.view(np.int32)  # which spares a copy of each end
        kept = self.are_iris(ends[0::2]) & self.are_iris(ends[1::2])
        return keys if kept.all() else keys[kept]

    def named(self, keys: Ints) -> list[tuple[str, str]]:
        subjects, objects = (ends.tolist() for ends in unpack(keys))
        return [(self.terms[s], self.terms[o]) for s, o in zip(subjects, objects, strict=True)]

    def census(self) -> dict[str, Tally]:
        return self._census

    @cached_property
    def _census(self) -> dict[str, Tally]:
        tallies = {}
        for predicate in sorted({*self.by_predicate, *self.not_held}):
            named = len(self.between_iris(predicate))
            other = self.not_held.get(predicate, Tally(0, 0, 0))
            blank = len(self.of(predicate)) - named
            tallies[predicate] = Tally(
                named + other.between_iris, blank + other.with_blank_nodes, other.with_literals
            )
        return tallies

    def pairs(self, predicate: str) -> list[tuple[str, str]]:
        return self.named(self.between_iris(predicate))

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        return self.label_choice.of(iris)

    def namesakes(self, iris: Iterable[str]) -> set[str]:
        return self.label_choice.namesakes(iris)

    def part(self, predicates: Iterable[str]) -> "Triples":
        return self

    def instances(self, of_class: str) -> list[str]:
        if of_class not in self.terms:
            return []
        entities, classes = unpack(self.between_iris(RDF + "type"))
        return [self.terms[e] for e in entities[classes == self.terms.find(of_class)].tolist()]

    def mentions(self, iri: str) -> bool:
        return iri in self.excluded or iri in self.terms
