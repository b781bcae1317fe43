"""Counts, on the index, the rules whose head has a constant."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from sparqlmine.graph.index.index import Index, Neighbours
from sparqlmine.runtime.arrays import Ints, distinct, offsets, pack, slices, spread, unpack

FREE = -1
_CELLS_AT_A_TIME = 5_000_000

Found = tuple[int, int, int, int, int]
"""The head's constant, a first arrow or -1, the last arrow, where it ends or FREE; the support."""


def constant_supports(
    index: Index, owners: Ints, constants: Ints, least: int, *, through: bool
) -> Iterator[Found]:
    """The rules that reach a support, given the head's facts as owners and their constants.

    A body is one arrow from the owner, or with `through` any arrow and then a forward one.
    """
    common = np.bincount(constants)[constants] >= least
    owners, rows = np.unique(owners[common], return_inverse=True)
    if not len(owners):
        return
    has = _matrix(constants[common], rows, (index.size, len(owners)))
    row, arrow, end = _edges(index.neighbours, owners)
    if through:
        yield from _two_steps(index, has, row, arrow, end, least)
        return
    last_row, last_arrow, last_end = _last_steps(index, owners)
    bodies = np.append(pack(last_end, last_arrow), pack(np.full_like(end, FREE), arrow))
    for constant, body, support in _supports(has, np.append(last_row, row), bodies, least):
        yield constant, -1, body & 0xFFFFFFFF, body >> 32, support


def _two_steps(
    index: Index, has: csr_array, row: Ints, arrow: Ints, middle: Ints, least: int
) -> Iterator[Found]:
    """Last steps that start from the same middle entities hold for the same owners.

    So each such group is counted once. Otherwise a hub with n facts in and n out would cost n².
    """
    middles, middle = np.unique(middle, return_inverse=True)
    source, last_arrow, end = _last_steps(index, middles)
    forward = last_arrow % 2 == 0
    source = source[forward]
    last_steps, step = np.unique(pack(last_arrow, end)[forward], return_inverse=True)
    # Two different sets of middles have the same sum of random numbers once in 2^64 times.
    weights = np.random.default_rng(0).integers(1 << 64, size=len(middles), dtype=np.uint64)
    sums = np.zeros(len(last_steps), np.uint64)
    np.add.at(sums, step, weights[source])
    _, leaders, group_of = np.unique(sums, return_index=True, return_inverse=True)
    by_group, starts = last_steps[np.argsort(group_of)], offsets(group_of, len(leaders))

    leads = leaders[group_of[step]] == step
    sources = _matrix(group_of[step[leads]], source[leads], (len(leaders), len(middles)))
    first_steps, first_step = np.unique(pack(arrow, row), return_inverse=True)
    arrivals = _matrix(middle, first_step, (len(middles), len(first_steps)))
    for part in slices(sources @ np.diff(arrivals.indptr).astype(np.int64), _CELLS_AT_A_TIME):
        reached = (sources[part] @ arrivals).tocoo()
        first_arrow, owner = unpack(first_steps[reached.col])
        bodies = pack(reached.row + part.start, first_arrow)
        for constant, body, support in _supports(has, owner, bodies, least):
            group, first = divmod(body, 1 << 32)
            for last in by_group[starts[group] : starts[group + 1]].tolist():
                yield constant, first, last >> 32, last & 0xFFFFFFFF, support


def _supports(
    has: csr_array, owners: Ints, bodies: Ints, least: int
) -> Iterator[tuple[int, int, int]]:
    """Each constant and body that `least` owners share or more, with their number."""
    keys, places = np.unique(bodies, return_inverse=True)
    owner, body = unpack(distinct(pack(owners, places)))
    frequent = np.bincount(body)[body] >= least
    holds = _matrix(owner[frequent], body[frequent], (has.shape[1], len(keys)))
    for part in slices(has @ np.diff(holds.indptr).astype(np.int64), _CELLS_AT_A_TIME):
        product = (has[part] @ holds).tocoo()
        kept = product.data >= least
        columns = product.row[kept] + part.start, keys[product.col[kept]], product.data[kept]
        yield from zip(*(column.tolist() for column in columns), strict=True)


def _matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.int32), (rows, columns)), shape)


def _last_steps(index: Index, entities: Ints) -> tuple[Ints, Ints, Ints]:
    """The entities' edges that can end in a constant, which include those to a literal."""
    found = _edges(index.neighbours, entities)
    if index.literals is None:
        return found
    more = _edges(index.literals, entities)
    forward = more[1] % 2 == 0
    rows, arrows, ends = (np.append(a, b[forward]) for a, b in zip(found, more, strict=True))
    return rows, arrows, ends


def _edges(graph: Neighbours, entities: Ints) -> tuple[Ints, Ints, Ints]:
    """The place among the entities, the arrow and the other end of all their facts."""
    rows, edges = spread(graph.first[entities], graph.first[entities + 1])
    return rows, graph.arrow[edges], graph.neighbour[edges]
