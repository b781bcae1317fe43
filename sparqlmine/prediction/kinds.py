"""Entities that have the same classes are of one kind. There are far fewer kinds than types."""

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, distinct, highest, joined
from sparqlmine.graph.edges import Edges


class Kinds:
    def __init__(self, edges: Edges) -> None:
        marks = np.zeros(len(edges.terms), np.uint64)
        random = np.random.default_rng(0).bit_generator
        for members in edges.members.values():
            marks[members] += np.uint64(random.random_raw())
        kinds, kind = np.unique(marks, return_inverse=True)
        self.count, self.of = len(kinds), kind.astype(np.int32)
        self._within = {name: distinct(self.of[members]) for name, members in edges.members.items()}
        sizes = [len(own) for own in self._within.values()]
        self._cells = (
            joined(list(self._within.values())),
            np.repeat(np.arange(len(sizes)), sizes).astype(int),
        )

    def within(self, of_class: str) -> Flags:
        """Which kinds lie in the class."""
        inside = np.zeros(self.count, bool)
        inside[self._within.get(of_class, [])] = True
        return inside

    def totals(self, entities: Ints) -> Floats:
        """How many of the listed entities, repeats included, each class has."""
        kinds, classes = self._cells
        return np.bincount(classes, np.bincount(self.of[entities], minlength=self.count)[kinds])  # type: ignore[return-value]

    def best_rate(self, hits: Ints, chances: Floats, entities: Ints) -> Floats:
        """For each entity, the highest rate of hits among its classes."""
        kinds, classes = self._cells
        return highest(kinds, (self.totals(hits) / chances)[classes], self.count)[self.of[entities]]
