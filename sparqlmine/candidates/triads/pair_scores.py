"""Step one: should A and C be connected? Each method learns from closed against open pairs."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from sparqlmine.candidates.triads.apriori import Itemsets
from sparqlmine.candidates.triads.pair_features import PairFeatures
from sparqlmine.candidates.triads.triad_graph import TriadGraph, Triads
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    contains,
    draw_seed,
    hash_to_unit_interval,
    highest,
    unpack,
)

Ranker = Callable[[Triads], Floats]
"""Gives each pair a score from 0 to 1, which is higher the more it looks like a closed one."""

_PRIOR_PAIRS = 5
_MIN_SUPPORT = 10
_SINGLE_ITEM_WEIGHT = 0.1
"""One item says nothing of the path, so its rule only breaks ties and fills gaps."""
_CLUSTERS = 32
_CLUSTERED_ITEMS = 40
_CLUSTERED_ROWS = 100_000


@dataclass(frozen=True)
class Training:
    """The pairs that both steps learn from: all closed ones, and a sample of the open ones."""

    graph: TriadGraph
    triads: Triads
    weights: Floats
    """How many pairs each row stands for."""
    seed: int
    jobs: int

    @property
    def closed_share(self) -> float:
        """The share of all pairs that are closed, kept off 0 and 1 by Laplace's rule."""
        return float((self.weights @ self.triads.closed + 1) / (self.weights.sum() + 2))

    def smoothed(self, closed: Floats, total: Floats) -> Floats:
        """The shares `closed / total`, each with a few average pairs added to its group."""
        added = _PRIOR_PAIRS * self.weights.max(initial=1)  # a sample knows less
        shares: Floats = (closed + added * self.closed_share) / (total + added)
        return shares


class ClosureRates:
    """The smoothed share of closed pairs among the training pairs that have each key.

    `rows` and `keys` say which pair has which key. A pair may have several.
    """

    def __init__(self, training: Training, rows: Ints, keys: Ints) -> None:
        self._keys, places = np.unique(keys, return_inverse=True)
        weights = training.weights[rows]
        closed = np.bincount(places, weights * training.triads.closed[rows]).astype(float)
        total = np.bincount(places, weights).astype(float)
        self._rates = training.smoothed(closed, total)
        self._rate_of_unseen = training.closed_share

    def __call__(self, keys: Ints) -> Floats:
        rates = np.full(len(keys), self._rate_of_unseen)
        seen = contains(self._keys, keys)
        rates[seen] = self._rates[np.searchsorted(self._keys, keys[seen])]
        return rates


def combined(training: Training) -> Ranker:
    """Score a pair by the geometric mean of Apriori's score and that of a logistic regression.

    The regression weighs two things that Apriori cannot see. One is how often the pair's best
    pattern is closed, also where that runs against the direction of a fact. The other is the
    resource allocation index, for which hubs count less as common neighbours.

    It learns which pairs are closed, but is asked which open pairs are related, and on some graphs
    its weights do not carry over. So Apriori's score keeps a fixed weight. The ends' classes are
    left out for the same reason: they mostly tell which entities the graph describes in full.
    """
    from sklearn.linear_model import LogisticRegression

    known = training.triads
    by_itemset = apriori(training)
    by_pattern = ClosureRates(training, *unpack(known.patterns))
    without_rule = _SINGLE_ITEM_WEIGHT * training.closed_share

    def features(triads: Triads) -> Floats:
        rows, patterns = unpack(triads.patterns)
        best_pattern = highest(rows, by_pattern(patterns), len(triads))
        nearness = triads.resource_allocation / (1 + triads.resource_allocation)
        return np.column_stack([logit(best_pattern), np.log(nearness)])

    if not known.closed.any():
        return lambda triads: expit(features(triads).sum(axis=1))
    regression = LogisticRegression().fit(features(known), known.closed, training.weights)

    def rank(triads: Triads) -> Floats:
        best_rule = np.maximum(by_itemset(triads), without_rule)
        scores: Floats = np.sqrt(best_rule * regression.predict_proba(features(triads))[:, 1])
        return scores

    return rank


def apriori(training: Training) -> Ranker:
    """Score a pair by the best confidence of the rules `itemset ⇒ closed` that apply to it."""
    known = training.triads
    itemsets = Itemsets(known.items, _MIN_SUPPORT)
    closed = np.zeros(len(itemsets))
    total = np.zeros(len(itemsets))
    for rows, numbers in itemsets.contained(known.items):
        weights = training.weights[rows]
        closed += np.bincount(numbers, weights * known.closed[rows], len(itemsets))
        total += np.bincount(numbers, weights, len(itemsets))
    confidence = training.smoothed(closed, total)
    confidence[itemsets.lengths == 1] *= _SINGLE_ITEM_WEIGHT

    def rank(triads: Triads) -> Floats:
        best = np.zeros(len(triads))
        for rows, numbers in itemsets.contained(triads.items):
            np.maximum.at(best, rows, confidence[numbers])
        return best

    return rank


def kmeans(training: Training) -> Ranker:
    """Score a pair by the share of closed pairs in its cluster.

    Pairs are clustered by the commonest items, and by the quantiles of their graph features.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import QuantileTransformer
    from threadpoolctl import ThreadpoolController

    # A sum in one thread is the same every time.
    one_thread = partial(ThreadpoolController().limit, limits=1, user_api="openmp")
    sample = _even_sample(training)
    known = sample.triads
    item_counts = np.bincount(unpack(known.items)[1])
    common_items = np.sort(np.argsort(-item_counts, kind="stable")[:_CLUSTERED_ITEMS])
    features = PairFeatures(training.graph, training.seed, training.jobs)
    quantiles = QuantileTransformer(n_quantiles=min(100, len(known)), subsample=None)
    quantiles.fit(features(known))

    def vectors(triads: Triads) -> Floats:
        rows, items = unpack(triads.items)
        is_common = contains(common_items, items)
        present = np.zeros((len(triads), len(common_items)))
        present[rows[is_common], np.searchsorted(common_items, items[is_common])] = 1
        return np.hstack([present, quantiles.transform(features(triads))])

    count = min(_CLUSTERS, len(known) // _MIN_SUPPORT + 1)
    with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        clusters = KMeans(count, n_init=1, random_state=training.seed).fit(vectors(known))
    by_cluster = ClosureRates(sample, np.arange(len(known)), clusters.labels_)

    def rank(triads: Triads) -> Floats:
        with one_thread():
            return by_cluster(clusters.predict(vectors(triads)))

    return rank


def _even_sample(training: Training) -> Training:
    """About _CLUSTERED_ROWS pairs at most, among which the closed ones have their true share."""
    seed = draw_seed(training.seed, "clustered pairs")
    draws = hash_to_unit_interval(training.triads.pairs, seed)
    chances = _CLUSTERED_ROWS * training.weights / training.weights.sum()
    triads = training.triads.only(np.flatnonzero(draws < chances))
    return replace(training, triads=triads, weights=np.ones(len(triads)))


METHODS: dict[str, Callable[[Training], Ranker]] = {
    "combined": combined,
    "apriori": apriori,
    "kmeans": kmeans,
}
