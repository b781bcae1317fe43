"""Tells cheaply which candidates cannot reach a confidence, unless a text speaks for them.

Two things are tested: a candidate's promise (see `FeatureSource.PROMISING`), and then an estimate
of its confidence from the quick columns. The estimate and both limits are fitted to the confidences
that the model gives its own training examples.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints
from sparqlmine.features.evidence import Columns
from sparqlmine.model.trees import Boosting, Trees

LEVELS = np.append(0, 2 ** np.arange(-9, 0, 0.5))
"""The confidences for which there are limits."""
_LEAST_EXAMPLES = 500
_MISSED, _MARGIN = 0.001, 0.8
"""A limit is a little below what all but a thousandth of the examples at its level have."""
_HALF_TRUSTED = 25
"""A relation's own limit on the promise counts half if so many of its examples reach the level."""
_BOOSTING = Boosting(48, 0.4, 16, 4, 20, lambda_l2=0, feature_fraction=0.5, objective="regression")
_MOST_ROWS = 40_000
_HOPELESS = 0.007
"""The trees learn from few examples below this confidence, and need not tell them apart."""


@dataclass(frozen=True)
class Screen:
    trees: Trees
    promise: Floats
    odds: Floats
    """With `promise`, the limits for each of the LEVELS."""
    own_promise: dict[str, Floats]
    """Higher limits, for the relations whose confident examples all have more promise."""

    @classmethod
    def fit(cls, quick: Columns, confidence: Floats, rows: Mapping[str, Ints], seed: int) -> Self:
        """`rows` has the places of each relation's examples."""
        wanted = np.maximum(confidence, _HOPELESS)
        drawn = np.random.default_rng(seed).random(len(wanted)) < wanted * _MOST_ROWS / wanted.sum()
        trees = Trees.fit(quick, np.log(wanted), np.ones(len(wanted)), drawn, _BOOSTING, seed)
        promise, odds = (_limits(own, confidence) for own in (quick["promise"], trees.odds(quick)))
        own = {r: _own_limits(quick["promise"][own], confidence[own]) for r, own in rows.items()}
        higher = {r: np.maximum(own[r], promise) for r in own if (own[r] > promise).any()}
        return cls(trees, promise, odds, higher)

    def least_promise(self, relation: str, confidence: float) -> float:
        return float(self.own_promise.get(relation, self.promise)[_level(confidence)])

    def passes(self, relation: str, quick: Columns, confidence: Floats) -> Flags:
        """Which rows may reach the confidence that each needs."""
        level, promise = _level(confidence), self.own_promise.get(relation, self.promise)
        passes: Flags = (quick["promise"] >= promise[level]) & (confidence <= 1)
        rows = np.flatnonzero(passes)
        passes[rows] = self.trees.odds(quick, rows) >= self.odds[level[rows]]
        return passes


def _level(confidence: Floats | float) -> Ints:
    return np.asarray(LEVELS.searchsorted(confidence, "right") - 1)


def _limits(measure: Floats, confidence: Floats) -> Floats:
    limits = np.zeros(len(LEVELS))
    for place, level in enumerate(LEVELS[1:], 1):
        if len(own := measure[confidence >= level]) >= _LEAST_EXAMPLES:
            limits[place] = _MARGIN * np.quantile(own, _MISSED)
    return np.maximum.accumulate(limits)


def _own_limits(promise: Floats, confidence: Floats) -> Floats:
    """Below the lowest promise of each level's examples, and far below it if they are few."""
    limits = np.zeros(len(LEVELS))
    for place, level in enumerate(LEVELS[1:], 1):
        if len(own := promise[confidence >= level]):
            limits[place] = _MARGIN * own.min() * len(own) / (len(own) + _HALF_TRUSTED)
    return np.maximum.accumulate(limits)
