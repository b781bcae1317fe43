"""Step two: by which relation? Apriori rules, mined on the data set dbp3."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sparqlmine.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    draw_seed,
    hash_to_unit_interval,
    joined,
    matching,
    pack,
    place_in_run,
    spread,
    unpack,
)
from sparqlmine.tasks.triads.apriori import Itemsets
from sparqlmine.tasks.triads.pair_scores import Training
from sparqlmine.tasks.triads.triad_graph import Triads

MOST_CLASSES = 60
ITEMS_PER_CLASS = 4_000
UNCONNECTED_ITEMS = 10_000
UNCONNECTED = -1
_LEAST_SUPPORT = 2


class BalancedSample(NamedTuple):
    """dbp3. A pair with several relations may have a row for each."""

    triads: Triads
    classes: Ints
    """The number of the relation from A to C, or UNCONNECTED."""
    weights: Floats
    """How many of its class each row stands for."""

    @classmethod
    def of(cls, training: Training, wanted: Container[str]) -> "BalancedSample":
        known, relations = training.triads, training.graph.index.relations
        rows, classes = training.graph.facts_between(known.pairs)
        sizes = np.bincount(classes, minlength=len(relations))
        sizes[[relation not in wanted for relation in relations]] = 0
        sizes[np.argsort(-sizes, kind="stable")[MOST_CLASSES:]] = 0
        unconnected = np.flatnonzero(~known.closed)
        rows = np.append(rows[sizes[classes] > 0], unconnected)
        classes = np.append(classes[sizes[classes] > 0], np.full(len(unconnected), UNCONNECTED))
        order = np.lexsort(
            (hash_to_unit_interval(known.pairs[rows], draw_seed(training.seed, "dbp3")), classes)
        )
        most = np.where(classes[order] == UNCONNECTED, UNCONNECTED_ITEMS, ITEMS_PER_CLASS)
        drawn = order[place_in_run(classes[order]) < most]
        totals = np.bincount(classes + 1, training.weights[rows])
        weights = totals[classes[drawn] + 1] / np.bincount(classes[drawn] + 1)[classes[drawn] + 1]
        return cls(known.only(rows[drawn]), classes[drawn], weights)


class RelationRules:
    """Rules `itemset ⇒ rel(A,C)`. Support is counted on the balanced sample, so that rare
    relations have rules too, and confidence with its weights, so that it favours none."""

    def __init__(self, training: Training, wanted: Container[str]) -> None:
        self._graph, sample = training.graph, BalancedSample.of(training, wanted)
        triads, connected = sample.triads, sample.classes != UNCONNECTED
        rows, classes = self._graph.facts_between(triads.pairs)
        named = contains(distinct(sample.classes), classes)
        rows, classes = rows[named], classes[named]
        weights = sample.weights / np.maximum(np.bincount(rows, minlength=len(triads)), 1)
        shape = len(triads), len(self._graph.index.relations)
        self._itemsets = Itemsets(triads.only(np.flatnonzero(connected)).items, _LEAST_SUPPORT)
        contained = list(self._itemsets.contained(triads.items))
        row, itemset = (joined([part[n] for part in contained]) for n in (0, 1))
        has = csr_array((np.ones(len(row)), (itemset, row)), (len(self._itemsets), len(triads)))
        self._support = has @ csr_array((weights[rows], (rows, classes)), shape)
        self._cases = has @ (weights * connected)
        pattern_rows, patterns = unpack(triads.forward_patterns)
        places, at = matching(rows, pattern_rows)
        self._closings = distinct(pack(patterns[places], classes[at]))

    def candidates(self, triads: Triads) -> Ints:
        """Packed and sorted: a pair's row, and a relation that once closed one of its paths."""
        rows, patterns = unpack(triads.forward_patterns)
        places, at = matching(self._closings >> 32, patterns)
        return distinct(pack(rows[places], unpack(self._closings[at])[1]))

    def confidence(self, triads: Triads, candidates: Ints) -> Floats:
        """The best smoothed confidence of the rules with two items or more that apply."""
        best, table = np.zeros(len(candidates)), self._support
        for rows, sets in self._itemsets.contained(triads.items):
            rows, sets = (own[self._itemsets.lengths[sets] > 1] for own in (rows, sets))
            firing, cells = spread(table.indptr[sets], table.indptr[sets + 1])
            keys = pack(rows[firing], table.indices[cells])
            shares, kept = (
                table.data[cells] / (self._cases[sets[firing]] + 2),
                contains(candidates, keys),
            )
            np.maximum.at(best, np.searchsorted(candidates, keys[kept]), shares[kept])
        return best
