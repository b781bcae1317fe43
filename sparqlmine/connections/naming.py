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
    highest,
    joined,
    lottery,
    pack,
    place_in_run,
    spread,
    unpack,
)
from sparqlmine.connections.apriori import Itemsets
from sparqlmine.connections.ranking import Training
from sparqlmine.connections.triads import Triads
from sparqlmine.predictions.conclusions import wilson_interval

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
        order = np.lexsort((lottery(known.pairs[rows], training.seed + 2), classes))
        most = np.where(classes[order] == UNCONNECTED, UNCONNECTED_ITEMS, ITEMS_PER_CLASS)
        drawn = order[place_in_run(classes[order]) < most]
        totals = np.bincount(classes + 1, training.weights[rows])
        weights = totals[classes[drawn] + 1] / np.bincount(classes[drawn] + 1)[classes[drawn] + 1]
        return cls(known.only(rows[drawn]), classes[drawn], weights)


class Candidates(NamedTuple):
    """Relations that some rule names for some pairs, sorted by the pair's row."""

    rows: Ints
    relations: Ints
    bound: Floats
    """What the best rule's counts vouch for, among connected and unconnected triads alike."""
    evidence: Floats
    """A row for each. The first column is the best rule's confidence among connected triads."""


class RelationRules:
    """Rules `itemset ⇒ rel(A,C)`. Support is counted on the balanced sample, so that rare
    relations have rules too, and confidence with its weights, so that it favours none."""

    def __init__(self, training: Training, wanted: Container[str]) -> None:
        self._graph, sample = training.graph, BalancedSample.of(training, wanted)
        triads, connected = sample.triads, sample.classes != UNCONNECTED
        self._relations = len(self._graph.index.relations)
        rows, classes = self._graph.facts_between(triads.pairs)
        named = contains(distinct(sample.classes), classes)
        rows, classes = rows[named], classes[named]
        weights = sample.weights / np.maximum(np.bincount(rows, minlength=len(triads)), 1)
        labels = csr_array((weights[rows], (rows, classes)), (len(triads), self._relations))

        def table(parts: list[tuple[Ints, Ints]], keys: int) -> tuple[csr_array, Floats, Floats]:
            """For each key, the weight of each class, of the connected rows and of all rows."""
            row, key = (joined([part[n] for part in parts]) for n in (0, 1))
            has = csr_array((np.ones(len(row)), (key, row)), (keys, len(triads)))
            return has @ labels, has @ (weights * connected), has @ weights

        self._itemsets = Itemsets(triads.only(np.flatnonzero(connected)).items, _LEAST_SUPPORT)
        self._by_itemset = table(list(self._itemsets.contained(triads.items)), len(self._itemsets))
        pattern_rows, patterns = unpack(triads.patterns)
        self._patterns = distinct(patterns)
        places = np.searchsorted(self._patterns, patterns)
        self._by_pattern = table([(pattern_rows, places)], len(self._patterns))
        self._prior = labels.sum(axis=0) / max(weights @ connected, 1)

    def __call__(self, triads: Triads) -> Candidates:
        """A relation is a candidate if one of the pair's own paths was ever closed by it."""
        keys = distinct(self._fired(self._by_pattern, *self._known(triads.forward_patterns))[0])
        rows, relations = unpack(keys)

        def gathered(table: tuple[csr_array, Floats, Floats], *firing: Ints) -> Floats:
            fired, counts = self._fired(table, *firing)
            places = np.searchsorted(keys, fired[kept := contains(keys, fired)])
            right, connected, total = counts[:, kept]
            share = right / (connected + 2)
            best = [
                highest(places, v, len(keys)) for v in (share, wilson_interval(right, total)[0])
            ]
            return np.array([*best, np.bincount(places, share, len(keys))])

        by_itemset = np.zeros((3, len(keys)))
        for row, sets in self._itemsets.contained(triads.items):
            long = self._itemsets.lengths[sets] > 1
            by_itemset += gathered(self._by_itemset, row[long], sets[long])
        by_pattern = gathered(self._by_pattern, *self._known(triads.patterns))
        shares = [by_itemset[0], by_itemset[2], by_pattern[0], by_pattern[2]]
        columns = [shares[0], shares[2], by_itemset[1], self._prior[relations]]
        columns += [
            share / np.maximum(highest(rows, share, len(triads))[rows], 1e-9) for share in shares
        ]
        columns += self._roles(triads, rows, relations)
        return Candidates(rows, relations, by_itemset[1], np.array(columns, np.float32).T)

    def paths(self, triads: Triads, rows: Ints, relations: Ints) -> tuple[Ints, Ints]:
        """For candidates, their places beside the patterns of their paths that speak for them."""
        own, patterns = unpack(triads.forward_patterns)
        places, at = spread(np.searchsorted(own, rows), np.searchsorted(own, rows, side="right"))
        key, relation = self._by_pattern[0].nonzero()
        closing = np.sort(pack(self._patterns[key], relation))
        kept = contains(closing, pack(patterns[at], relations[places]))
        return places[kept], patterns[at][kept]

    def _known(self, patterns: Ints) -> tuple[Ints, Ints]:
        rows, keys = unpack(patterns[contains(self._patterns, unpack(patterns)[1])])
        return rows, np.searchsorted(self._patterns, keys)

    @staticmethod
    def _fired(
        table: tuple[csr_array, Floats, Floats], rows: Ints, keys: Ints
    ) -> tuple[Ints, Floats]:
        classes, connected, total = table
        firing, cells = spread(classes.indptr[keys], classes.indptr[keys + 1])
        counts = np.array([classes.data[cells], connected[keys[firing]], total[keys[firing]]])
        return pack(rows[firing], classes.indices[cells]), counts

    def _roles(self, triads: Triads, rows: Ints, relations: Ints) -> list[Floats]:
        """How often each end already has the relation, as its subject and as its object."""
        index, columns = self._graph.index, []
        for ends in unpack(triads.pairs[rows]):
            for backward in (0, 1):
                count = index.slot_sizes(ends, 2 * relations + backward).astype(float)
                columns += [count, count / index.fact_degrees[ends]]
        return columns
