"""Tells cheaply which candidates cannot reach a confidence, unless a text speaks for them.

Two things are tested: a candidate's promise (see `FeatureSource.PROMISING`), and then an estimate
of its confidence from the quick columns. The estimate and both limits are fitted to the confidences
that the model gives its own training examples.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sparqlmine.arrays import Flags, Floats
from sparqlmine.features.evidence import Columns
from sparqlmine.model.trees import Boosting, Trees

LEVELS = np.append(0, 2 ** np.arange(-9, 0, 0.5))
"""The confidences for which there are limits."""
_LEAST_EXAMPLES = 500
_MISSED, _MARGIN = 0.001, 0.8
"""A limit is a little below what all but a thousandth of the examples at its level have."""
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

    @classmethod
    def fit(cls, quick: Columns, confidence: Floats, seed: int) -> Self:
        wanted = np.maximum(confidence, _HOPELESS)
        rows = np.random.default_rng(seed).random(len(wanted)) < wanted * _MOST_ROWS / wanted.sum()
        trees = Trees.fit(quick, np.log(wanted), np.ones(len(wanted)), rows, _BOOSTING, seed)
        measures, limits = (
            np.array([quick["promise"], trees.odds(quick)]),
            np.zeros((2, len(LEVELS))),
        )
        for place, level in list(enumerate(LEVELS))[1:]:
            measures, confidence = measures[:, confidence >= level], confidence[confidence >= level]
            if len(confidence) >= _LEAST_EXAMPLES:
                limits[:, place] = _MARGIN * np.quantile(measures, _MISSED, axis=1)
        return cls(trees, *np.maximum.accumulate(limits, axis=1))

    def least_promise(self, confidence: float) -> float:
        return float(self.promise[LEVELS.searchsorted(confidence, "right") - 1])

    def passes(self, quick: Columns, confidence: Floats) -> Flags:
        """Which rows may reach the confidence that each needs."""
        level = LEVELS.searchsorted(confidence, "right") - 1
        passes = (quick["promise"] >= self.promise[level]) & (confidence <= 1)
        rows = np.flatnonzero(passes)
        passes[rows] = self.trees.odds(quick, rows) >= self.odds[level[rows]]
        return passes
