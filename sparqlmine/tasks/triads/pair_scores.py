"""Step one: should A and C be connected? Each method learns from closed against open pairs."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sparqlmine.arrays import (
    Flags,
    Floats,
    Ints,
    contains,
    draw_seed,
    hash_to_unit_interval,
    highest,
    pack,
    unpack,
)
from sparqlmine.tasks.triads.apriori import Itemsets
from sparqlmine.tasks.triads.pair_features import PairFeatures
from sparqlmine.tasks.triads.triad_graph import TriadGraph, Triads

Ranker = Callable[[Triads], Floats]

_PRIOR = 5
_LEAST_SUPPORT = 10
_CLUSTERS = 32
_CLUSTERED_ITEMS = 40
_CLUSTERED_ROWS = 100_000


@dataclass(frozen=True)
class Training:
    graph: TriadGraph
    triads: Triads
    weights: Floats
    """How many pairs each row stands for."""
    seed: int
    jobs: int

    def mean(self, hits: Flags) -> float:
        return float((self.weights @ hits + 1) / (self.weights.sum() + 2))


class Rates:
    """The share of hits among the pairs with each key, drawn towards that among all pairs."""

    def __init__(
        self, training: Training, hits: Flags, rows: Ints, keys: Ints, prior: int = _PRIOR
    ) -> None:
        self._keys, places = np.unique(keys, return_inverse=True)
        weights, usual = training.weights[rows], training.mean(hits)
        prior_weight = prior * training.weights.max(initial=1)  # a sample knows less
        found, total = (np.bincount(places, w) for w in (weights * hits[rows], weights))
        self._rates = np.append((found + prior_weight * usual) / (total + prior_weight), usual)

    def __call__(self, keys: Ints) -> Floats:
        return self._rates[
            np.where(contains(self._keys, keys), np.searchsorted(self._keys, keys), -1)
        ]

    def best(self, packed: Ints, size: int) -> Floats:
        rows, keys = unpack(packed)
        return highest(rows, self(keys), size)


def combined(training: Training) -> Ranker:
    """A logistic regression on the logarithms of three things: how often the pair's best pattern
    is closed, how few and how small the hubs between its ends are, and how often pairs of the same
    two classes are closed."""
    from sklearn.linear_model import LogisticRegression

    known, kind = training.triads, training.graph.kind

    def kinds(triads: Triads) -> Ints:
        return pack(*(kind[ends] for ends in unpack(triads.pairs)))

    by_pattern = Rates(training, known.closed, *unpack(known.patterns))
    by_kinds = Rates(training, known.closed, np.arange(len(known)), kinds(known), 4 * _PRIOR)

    def logarithms(triads: Triads) -> Floats:
        near = triads.allocation / (1 + triads.allocation)
        return np.log(
            [by_pattern.best(triads.patterns, len(triads)), near, by_kinds(kinds(triads))]
        ).T

    if not known.closed.any():
        return lambda triads: np.exp(logarithms(triads).sum(axis=1))
    fitted = LogisticRegression().fit(logarithms(known), known.closed, training.weights)
    return lambda triads: fitted.predict_proba(logarithms(triads))[:, 1]


def apriori(training: Training) -> Ranker:
    """The best confidence of the rules `itemset ⇒ closed` that apply."""
    known = training.triads
    itemsets = Itemsets(known.items, _LEAST_SUPPORT)
    found, total = np.zeros((2, len(itemsets)))
    for rows, sets in itemsets.contained(known.items):
        total += np.bincount(sets, training.weights[rows], len(itemsets))
        found += np.bincount(sets, training.weights[rows] * known.closed[rows], len(itemsets))
    prior = _PRIOR * training.weights.max(initial=1)
    confidence = (found + prior * training.mean(known.closed)) / (total + prior)
    # One item says nothing of the path, so it only breaks ties and fills gaps.
    confidence[itemsets.lengths == 1] /= 10

    def rank(triads: Triads) -> Floats:
        best = np.zeros(len(triads))
        for rows, sets in itemsets.contained(triads.items):
            np.maximum.at(best, rows, confidence[sets])
        return best

    return rank


def kmeans(training: Training) -> Ranker:
    """The share of closed pairs in the pair's cluster."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import QuantileTransformer
    from threadpoolctl import ThreadpoolController

    # A sum in one thread is the same every time.
    one_thread = partial(ThreadpoolController().limit, limits=1, user_api="openmp")
    weights, seed = training.weights, training.seed
    features = PairFeatures(training.graph, seed, training.jobs)
    drawn = (
        hash_to_unit_interval(training.triads.pairs, draw_seed(seed, "clustered pairs"))
        * weights.sum()
        < _CLUSTERED_ROWS * weights
    )
    known = training.triads.only(np.flatnonzero(drawn))
    common = np.sort(
        np.argsort(-np.bincount(unpack(known.items)[1]), kind="stable")[:_CLUSTERED_ITEMS]
    )
    scale = QuantileTransformer(n_quantiles=min(100, len(known)), subsample=None).fit(
        features(known)
    )

    def vectors(triads: Triads) -> Floats:
        rows, items = unpack(triads.items[contains(common, unpack(triads.items)[1])])
        present = np.zeros((len(triads), len(common)))
        present[rows, np.searchsorted(common, items)] = 1
        return np.hstack([present, scale.transform(features(triads))])

    with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        count = min(_CLUSTERS, len(known) // _LEAST_SUPPORT + 1)
        clusters = KMeans(count, n_init=1, random_state=seed).fit(vectors(known))
    evenly = Training(training.graph, known, np.ones(len(known)), seed, training.jobs)
    rates = Rates(evenly, known.closed, np.arange(len(known)), clusters.labels_)

    def rank(triads: Triads) -> Floats:
        with one_thread():
            return rates(clusters.predict(vectors(triads)))

    return rank


METHODS: dict[str, Callable[[Training], Ranker]] = {
    "combined": combined,
    "apriori": apriori,
    "kmeans": kmeans,
}
