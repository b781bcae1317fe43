"""Step two as in the paper: Apriori's rules name the relation. They are mined on dbp3."""

from collections.abc import Container
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from sparqlmine.candidates.triads.apriori import NO_ITEM, Itemsets
from sparqlmine.candidates.triads.pair_scores import Training
from sparqlmine.candidates.triads.triad_graph import Triads, items_of, leads_to_c, relation_of
from sparqlmine.results.conclusions import UNSEEN_CASES
from sparqlmine.results.remarks import Argument
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    draw_seed,
    hash_to_unit_interval,
    is_first,
    joined,
    place_in_run,
    unpack,
)

MOST_CLASSES = 60
ITEMS_PER_CLASS = 4_000
UNCONNECTED_ITEMS = 10_000
UNCONNECTED = -1
_MIN_SUPPORT = 2


class BalancedSample(NamedTuple):
    """The data set dbp3. A pair with several relations may have a row for each."""

    triads: Triads
    classes: Ints
    """The number of the relation from A to C, or UNCONNECTED."""
    weights: Floats
    """How many of its class each row stands for."""

    @classmethod
    def of(cls, training: Training, wanted: Container[str]) -> Self:
        """Draw open pairs, and closed ones for each of the commonest `wanted` relations."""
        known = training.triads
        relations = training.graph.index.relations
        rows, classes = training.graph.facts_between(known.pairs)
        sizes = np.bincount(classes, minlength=len(relations))
        sizes[[relation not in wanted for relation in relations]] = 0
        sizes[np.argsort(-sizes, kind="stable")[MOST_CLASSES:]] = 0
        is_common = sizes[classes] > 0
        open_rows = np.flatnonzero(~known.closed)
        rows = np.append(rows[is_common], open_rows)
        classes = np.append(classes[is_common], np.full(len(open_rows), UNCONNECTED))

        draws = hash_to_unit_interval(known.pairs[rows], draw_seed(training.seed, "dbp3"))
        order = np.lexsort((draws, classes))
        limits = np.where(classes[order] == UNCONNECTED, UNCONNECTED_ITEMS, ITEMS_PER_CLASS)
        drawn = order[place_in_run(classes[order]) < limits]

        groups = classes - UNCONNECTED
        totals = np.bincount(groups, training.weights[rows])
        drawn_counts = np.bincount(groups[drawn])
        weights = totals[groups[drawn]] / drawn_counts[groups[drawn]]
        return cls(known.only(rows[drawn]), classes[drawn], weights)


class RelationRules:
    """The rules `itemset ⇒ rel(A,C)`, numbered from the worst to the best.

    An itemset must have a relation from A and one to C, and it names the relation that most of its
    pairs have. Step one has already judged whether a pair is connected, so the best rule is the
    one that is most often right among connected pairs. A rule's confidence counts the open pairs
    too. Itemsets are found on the balanced sample, so that rare relations have rules, and counted
    with its weights, so that no relation is favoured.
    """

    def __init__(self, training: Training, wanted: Container[str]) -> None:
        sample = BalancedSample.of(training, wanted)
        connected_rows = np.flatnonzero(sample.classes != UNCONNECTED)
        self._names = training.graph.index.relations
        self._are_estimates = bool((sample.weights > 1).any())
        self._itemsets = Itemsets(sample.triads.only(connected_rows).items, _MIN_SUPPORT)
        by_relation, connected, cases = _count(training, sample, self._itemsets)
        itemsets, relations, support = _commonest(by_relation)

        is_item = self._itemsets.table[itemsets] != NO_ITEM
        to_c = leads_to_c(self._itemsets.table[itemsets])
        has_both_steps = (is_item & to_c).any(axis=1) & (is_item & ~to_c).any(axis=1)
        confidence = support / (cases[itemsets] + UNSEEN_CASES)
        if_connected = support / (connected[itemsets] + UNSEEN_CASES)
        # Of two rules that are as good, the shorter comes later.
        order = np.lexsort((-itemsets, confidence.round(9), if_connected.round(9)))
        order = order[has_both_steps[order]]

        self.relations: Ints = relations[order]
        """For each rule, the number of the relation that it names."""
        self.confidence: Floats = confidence[order]
        self._itemset_of_rule = itemsets[order]
        self._counts = np.column_stack([support, connected[itemsets], cases[itemsets]])[order]
        self._rule_of_itemset = np.full(len(self._itemsets), -1)
        self._rule_of_itemset[self._itemset_of_rule] = np.arange(len(order))

    def best(self, triads: Triads) -> tuple[Ints, Ints]:
        """The rows of the pairs that any rule applies to, and the best rule for each."""
        rules = np.full(len(triads), -1)
        for rows, itemsets in self._itemsets.contained(triads.items):
            np.maximum.at(rules, rows, self._rule_of_itemset[itemsets])
        named = np.flatnonzero(rules >= 0)
        return named, rules[named]

    def matching_patterns(self, triads: Triads, rules: Ints) -> Ints:
        """Given a rule for each pair, the pattern of the pair's path that has most of its items."""
        rows, patterns = unpack(triads.forward_patterns)
        rule_items = self._itemsets.table[self._itemset_of_rule[rules[rows]]]
        matches = np.zeros(len(rows), int)
        for items in items_of(patterns, triads.arrows):
            matches += (rule_items == items[:, None]).any(axis=1)
        order = np.lexsort((-matches, rows))
        return patterns[order[is_first(rows[order])]]

    def explanation(self, rule: int) -> Argument:
        """The rule and its counts as a sentence, which is shown as a prediction's reason."""
        items = np.array(self._itemsets.items(int(self._itemset_of_rule[rule])))
        slots = np.array([f"“{{{place}}}”" for place in range(len(items))])
        first_steps = " and ".join(slots[~leads_to_c(items)])
        second_steps = " and ".join(slots[leads_to_c(items)])
        support, connected, cases = (round(count) for count in self._counts[rule].tolist())
        about = "about " if self._are_estimates else ""
        return Argument(
            f"Apriori's rule gives “{{relation}}” to pairs whose paths start with {first_steps} "
            f"and end with {second_steps} (right for {about}{support:,} of {cases:,} such pairs, "
            f"and for {support / connected:.0%} of those that are connected)",
            tuple(self._names[number] for number in relation_of(items).tolist()),
        )


def _count(
    training: Training, sample: BalancedSample, itemsets: Itemsets
) -> tuple[csr_array, Floats, Floats]:
    """For each itemset, how many of its pairs have each relation, are connected, and exist."""
    size = len(sample.triads)
    rows, relations = training.graph.facts_between(sample.triads.pairs)
    is_class = contains(distinct(sample.classes), relations)
    rows = rows[is_class]
    relations = relations[is_class]
    # A pair has a row for each of its relations, and together these count once.
    weights = sample.weights / np.maximum(np.bincount(rows, minlength=size), 1)
    shape = size, len(training.graph.index.relations)
    has_relation = csr_array((weights[rows], (rows, relations)), shape)

    contained = list(itemsets.contained(sample.triads.items))
    holders = joined([part_rows for part_rows, _ in contained])
    numbers = joined([part_numbers for _, part_numbers in contained])
    has_itemset = csr_array((np.ones(len(holders)), (numbers, holders)), (len(itemsets), size))
    connected = has_itemset @ (weights * (sample.classes != UNCONNECTED))
    return has_itemset @ has_relation, connected, has_itemset @ weights


def _commonest(counts: csr_array) -> tuple[Ints, Ints, Floats]:
    """The row, the column and the value of each row's largest cell. A tie goes to the first."""
    cells = counts.tocoo()
    order = np.lexsort((cells.col, -cells.data.round(9), cells.row))
    largest = order[is_first(cells.row[order])]
    return cells.row[largest], cells.col[largest], cells.data[largest]
