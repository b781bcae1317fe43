"""Sorted adjacency lists, for degrees and common neighbours."""

import numpy as np

from sparqlmine.arrays import Ints, distinct, offsets, swapped, unpack
from sparqlmine.counting import kernels


class Adjacency:
    """For each entity, the sorted right ends of the pairs whose left end it is."""

    def __init__(self, pairs: Ints, entities: int) -> None:
        left, self.right = unpack(pairs)
        self.first = offsets(left, entities)
        self.degree = np.diff(self.first)

    @classmethod
    def undirected(cls, pairs: Ints, entities: int) -> "Adjacency":
        return cls(distinct(np.concatenate([pairs, swapped(pairs)])), entities)

    def shared_with(self, other: "Adjacency", xs: Ints, ys: Ints) -> Ints:
        """For each x and y, how many entities are both in x's list here and in y's list there."""
        counts = np.zeros(len(xs), np.int32)
        kernels.count_shared(self.first, self.right, other.first, other.right, xs, ys, counts)
        return counts
