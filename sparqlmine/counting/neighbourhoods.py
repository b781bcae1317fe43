"""What joins the two ends of given pairs: their common neighbours, and the arrows through those."""

from collections.abc import Iterator

import numpy as np

from sparqlmine.counting import kernels
from sparqlmine.graph.index.index import Index
from sparqlmine.runtime.arrays import Floats, Ints, distinct, slices, unpack

_NEIGHBOURS_AT_A_TIME = 1_000_000
_NO_DEGREES = np.zeros(0, np.int32)


def affordable(index: Index, pairs: Ints) -> Iterator[slice]:
    """Runs of pairs whose patterns fit in memory together."""
    costs = np.minimum(*(index.fact_degrees.take(ends) for ends in unpack(pairs)))
    return slices(costs + 1, _NEIGHBOURS_AT_A_TIME)


def between(index: Index, pairs: Ints, degree: Ints = _NO_DEGREES) -> tuple[Floats, Ints]:
    """The sums and the distinct, sorted patterns of `kernels.describe_pairs`."""
    room, found = -1, 4 * len(pairs)
    while found > room:
        room = found
        sums, patterns = np.zeros((4, len(pairs))), np.empty(room, np.int64)
        found = kernels.describe_pairs(
            index.neighbours, index.sieve, degree, index.arrows, *unpack(pairs), sums, patterns
        )
    return sums, distinct(patterns[:found])
