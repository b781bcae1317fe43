"""Counts, on the index, the rules whose head has a constant."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from sparqlmine.arrays import Ints, distinct, pack, slices, spread, unpack
from sparqlmine.graph.index import Index

FREE = -1
_CELLS_AT_A_TIME = 20_000_000

Found = tuple[int, int, int, int, int]
"""The head's constant, a first arrow or -1, the last arrow, where it ends or FREE; the support."""


def constant_supports(
    index: Index, owners: Ints, constants: Ints, least: int, *, through: bool
) -> Iterator[Found]:
    """Each owner has the head's fact with the constant beside it.

    A body is one arrow from the owner, or with `through` any arrow and then a forward one.
    """
    common = np.bincount(constants)[constants] >= least
    owners, rows = np.unique(owners[common], return_inverse=True)
    if not len(owners):
        return
    has = csr_array(
        (np.ones(len(rows), np.int32), (constants[common], rows)), (index.size, len(owners))
    )
    row, arrow, end = _edges(index, owners)
    if through:
        middles, place = np.unique(end, return_inverse=True)
        own, second, value = _edges(index, middles)
        own, second, value = (column[second % 2 == 0] for column in (own, second, value))
        edge, at = spread(np.searchsorted(own, place), np.searchsorted(own, place, side="right"))
        row, arrows, end = (
            row[edge],
            (arrow[edge].astype(np.int64) + 1) * index.arrows + second[at],
            value[at],
        )
    else:
        row, arrows, end = (
            np.tile(row, 2),
            np.tile(arrow, 2),
            np.append(end, np.full_like(end, FREE)),
        )
    bodies, places = np.unique(
        arrows.astype(np.int64) * (index.size + 1) + end + 1, return_inverse=True
    )
    row, body = unpack(distinct(pack(row, places)))
    frequent = np.bincount(body)[body] >= least
    holds = csr_array(
        (np.ones(frequent.sum(), np.int32), (row[frequent], body[frequent])),
        (len(owners), len(bodies)),
    )
    for part in slices(has @ np.diff(holds.indptr).astype(np.int64), _CELLS_AT_A_TIME):
        product = (has[part] @ holds).tocoo()
        kept = product.data >= least
        arrows, end = np.divmod(bodies[product.col[kept]], index.size + 1)
        first, last = np.divmod(arrows, index.arrows)
        columns = product.row[kept] + part.start, first - 1, last, end - 1, product.data[kept]
        yield from zip(*(column.tolist() for column in columns), strict=True)


def _edges(index: Index, entities: Ints) -> tuple[Ints, Ints, Ints]:
    """The place among the entities, the arrow and the other end of all their facts."""
    graph = index.neighbours
    rows, edges = spread(graph.first[entities], graph.first[entities + 1])
    return rows, graph.arrow[edges], graph.neighbour[edges]
