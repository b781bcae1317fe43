"""Triples as integer arrays, before a scope gives them their roles."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from sparqlmine.arrays import Flags, Ints, unpack
from sparqlmine.graph.labels import LabelChoice

BLANK = "_:"


def id_among(terms: list[str], iri: str) -> int:
    """The IRI's place in the sorted terms, or -1."""
    place = bisect_left(terms, iri)
    return place if terms[place : place + 1] == [iri] else -1


class Tally(NamedTuple):
    """The triples of one predicate, by what they join."""

    between_iris: int
    with_blank_nodes: int
    with_literals: int


class Catalogue(Protocol):
    """What can be asked of a graph without holding its edges: in memory, or in a database."""

    def census(self) -> Mapping[str, Tally]:
        """Each predicate's triples."""

    def pairs(self, predicate: str) -> list[tuple[str, str]]:
        """The subjects and objects of a small predicate, such as one of the schema."""

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        """The labels of those IRIs that have one."""


@dataclass(frozen=True)
class Triples:
    """Ids follow the order of the IRIs, so nothing depends on the order of the input."""

    terms: list[str]
    blank_nodes: range
    by_predicate: dict[str, Ints]
    """Each predicate's distinct (subject, object) pairs, packed and sorted."""
    literal_counts: Counter[str]
    unread_counts: Counter[str]
    """Triples that the scope dropped while they were read."""
    label_choice: LabelChoice

    def of(self, predicate: str) -> Ints:
        return self.by_predicate.get(predicate, np.zeros(0, np.int64))

    def ids(self, iris: Sequence[str]) -> Ints:
        return np.array([id_among(self.terms, iri) for iri in iris], np.int32)

    def are_iris(self, ids: Ints) -> Flags:
        return (ids < self.blank_nodes.start) | (ids >= self.blank_nodes.stop)

    def between_iris(self, predicate: str) -> Ints:
        keys = self.of(predicate)
        if not self.blank_nodes:
            return keys
        subjects, objects = unpack(keys)
        return keys[self.are_iris(subjects) & self.are_iris(objects)]

    def named(self, keys: Ints) -> list[tuple[str, str]]:
        subjects, objects = (ends.tolist() for ends in unpack(keys))
        return [(self.terms[s], self.terms[o]) for s, o in zip(subjects, objects, strict=True)]

    def census(self) -> dict[str, Tally]:
        tallies = {}
        for predicate in sorted({*self.by_predicate, *self.literal_counts, *self.unread_counts}):
            named = len(self.between_iris(predicate))
            tallies[predicate] = Tally(
                named + self.unread_counts[predicate],
                len(self.of(predicate)) - named,
                self.literal_counts[predicate],
            )
        return tallies

    def pairs(self, predicate: str) -> list[tuple[str, str]]:
        return self.named(self.between_iris(predicate))

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        return self.label_choice.of(iris)
