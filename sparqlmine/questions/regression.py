"""Scores answers by ridge regression on everything that an entity has.

Each entity is a row of a binary table, with a column for each *trait*: an arrow and the entity that
it leads to, such as "born in Linz". The traits of a relation are regressed on all traits, as in the
recommender EASE (Steck, 2019). Unlike a sum over rules, that counts correlated traits only once,
and it learns which traits speak against an answer.

A trait has the number of the slot that lists its holders. The regression is solved in its dual
form, among a bounded number of entities, so its cost does not grow with the graph.
"""

import threading
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from sparqlmine.graph.index.digraph import lower_bound
from sparqlmine.graph.index.index import Index, Slots
from sparqlmine.runtime.arrays import Floats, Ints, unpack
from sparqlmine.runtime.compiling import kernel

_MOST_ENTITIES = 1_500
_MOST_CELLS = 500_000
_PENALTY = 2.0
"""For rows of unit length. Values from 1 to 3 did equally well on validation splits."""
_ONE_INVERSION = threading.Lock()


class _Lists(NamedTuple):
    """List n is `items[first[n] : first[n + 1]]`."""

    first: Ints
    items: Ints


class _Fit(NamedTuple):
    """The regression among some of the entities that an arrow leads from."""

    traits: Ints
    """Those that any of the entities has, sorted."""
    holders: _Lists
    """For each of those traits, the places of its holders among the entities."""
    inverse: Floats
    """The inverse of the entities' penalised Gram matrix."""


class Regressions:
    """Fits the regression of each arrow when it is first needed, and keeps the latest ones."""

    def __init__(self, index: Index) -> None:
        from scipy.sparse import csc_array  # SciPy is slow to import

        self._index = index
        slots = index.slots
        cells = np.ones(len(slots.target), bool), slots.target, slots.first_target
        self._table = csc_array(cells, (index.size, len(slots.arrow))).tocsr()
        self._traits = _Lists(self._table.indptr, self._table.indices)
        self._fit = lru_cache(16)(self._solve)

    def scores(self, entity: int, arrow: int, answers: Ints, weights: Floats) -> Floats:
        """For each answer, how much the entity is expected to have it, and it to have the entity.

        `weights` is scratch, with a zero for each slot.
        """
        scores = np.zeros((len(answers), 2), np.float32)
        graph = self._index.slots, self._traits
        fits = self._fit(arrow), self._fit(arrow ^ 1)
        duals = np.empty((2, _MOST_ENTITIES), np.float32)
        _score(*graph, *fits, entity, arrow, answers, duals, weights, scores)
        return scores

    def _solve(self, arrow: int) -> _Fit:
        """The entities with the most facts of the arrow are taken, as many as the limits allow."""
        from scipy.linalg.lapack import spotrf, spotri

        pairs = self._index.edges.facts[self._index.relations[arrow // 2]]
        entities, facts = np.unique(unpack(pairs)[arrow % 2], return_counts=True)
        entities = entities[np.argsort(-facts, kind="stable")[:_MOST_ENTITIES]]
        sizes = self._traits.first[entities + 1] - self._traits.first[entities]
        count = max(1, int(np.searchsorted(np.cumsum(sizes), _MOST_CELLS)))
        rows = self._table[entities[:count]]
        traits = np.unique(rows.indices)
        columns = rows[:, traits].tocsc()
        holders = _Lists(columns.indptr, columns.indices)
        gram = np.diag(_PENALTY * sizes[:count]).astype(np.float32)
        _add_shared_traits(holders, gram)
        # One thread sums in the same order every time. The limit is global, hence the lock.
        with _ONE_INVERSION, _thread_pools().limit(limits=1, user_api="blas"):
            upper = spotri(spotrf(gram)[0])[0]
        return _Fit(traits, holders, np.ascontiguousarray(upper + np.triu(upper, 1).T))


@cache
def _thread_pools() -> Any:
    """Those of the libraries that are loaded. Finding them takes longer than a small regression."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@kernel
def _add_shared_traits(holders: _Lists, gram: Floats) -> None:
    for trait in range(len(holders.first) - 1):
        of_trait = holders.items[holders.first[trait] : holders.first[trait + 1]]
        for one in of_trait:
            for other in of_trait:
                gram[one, other] += 1


@kernel
def _holders(fit: _Fit, trait: int) -> slice:
    """Where the trait's holders are listed."""
    place = lower_bound(fit.traits, 0, len(fit.traits), trait)
    if place == len(fit.traits) or fit.traits[place] != trait:
        return slice(0, 0)
    return slice(fit.holders.first[place], fit.holders.first[place + 1])


@kernel
def _trait(slots: Slots, arrow: int, value: int) -> int:
    """The trait of having the value by the arrow, or -1 if no entity has it."""
    end = slots.first_slot[value + 1]
    slot = lower_bound(slots.arrow, slots.first_slot[value], end, arrow ^ 1)
    return slot if slot < end and slots.arrow[slot] == arrow ^ 1 else -1


@kernel
def _multiply(inverse: Floats, vector: Floats, product: Floats) -> None:
    """Most of the vector is zero, and the matrix is symmetric, so rows are added up."""
    product[:] = 0
    for row in range(len(inverse)):
        factor = vector[row]
        if factor != 0:
            cells = inverse[row]
            for column in range(len(cells)):
                product[column] += factor * cells[column]


@kernel
def _total(values: Floats, places: Ints) -> float:
    total = 0.0
    for place in places:
        total += values[np.uint32(place)]  # unsigned, so that no check for a negative index runs
    return total


@kernel
def _score(
    slots: Slots,
    traits: _Lists,
    forward: _Fit,
    backward: _Fit,
    entity: int,
    arrow: int,
    answers: Ints,
    duals: Floats,
    weights: Floats,
    scores: Floats,
) -> None:
    """With table X and inverse G, a row x is expected to have trait t by x Xᵀ G X[:, t].

    Forward, x is the same for all answers, and backward t is. That side is multiplied out first.
    """
    vector = duals[0]
    dual = duals[1]
    vector[:] = 0
    for trait in traits.items[traits.first[entity] : traits.first[entity + 1]]:
        for holder in forward.holders.items[_holders(forward, trait)]:
            vector[holder] += 1
    _multiply(forward.inverse, vector, dual)
    for row in range(len(answers)):
        listed = _holders(forward, _trait(slots, arrow, answers[row]))
        scores[row, 0] = _total(dual, forward.holders.items[listed])

    known = backward.holders.items[_holders(backward, _trait(slots, arrow ^ 1, entity))]
    if len(known) == 0:
        return
    vector[:] = 0
    for holder in known:
        vector[holder] = 1
    _multiply(backward.inverse, vector, dual)
    first, holders = backward.holders
    for place in range(len(backward.traits)):
        weights[backward.traits[place]] = _total(dual, holders[first[place] : first[place + 1]])
    for row in range(len(answers)):
        of_answer = traits.items[traits.first[answers[row]] : traits.first[answers[row] + 1]]
        scores[row, 1] = _total(weights, of_answer)
    for trait in backward.traits:
        weights[trait] = 0
