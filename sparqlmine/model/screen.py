"""Tells cheaply which candidates cannot reach the stated odds that a confidence needs.

Two things are tested: a candidate's promise, and then the odds that a few trees give it from the
quick columns. The limits on both are fitted to the model's own odds for its training examples.
See `FeatureSource.PROMISING` for the promise, and `Signals.stated_odds`.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sparqlmine.arrays import Flags, Floats
from sparqlmine.features.evidence import Columns
from sparqlmine.model.examples import rows_of, share_kept
from sparqlmine.model.trees import Trees

LEVELS = np.append(0, 2 ** np.arange(-9, 4.5, 0.5))
"""The stated odds for which there are limits."""
_LEAST_EXAMPLES = 500
_MISSED, _MARGIN = 0.001, 0.8
"""A limit is a little below what all but a thousandth of the examples at its level have."""


@dataclass(frozen=True)
class Screen:
    trees: Trees
    promise: Floats
    odds: Floats
    """With `promise`, the limits for each of the LEVELS."""

    @classmethod
    def fit(cls, trees: Trees, columns: Columns, stated_odds: Floats) -> Self:
        measures = np.array([columns["promise"], _odds(trees, columns)])
        limits = np.zeros((2, len(LEVELS)))
        for place, level in list(enumerate(LEVELS))[1:]:
            measures, stated_odds = (
                measures[:, stated_odds >= level],
                stated_odds[stated_odds >= level],
            )
            if len(stated_odds) >= _LEAST_EXAMPLES:
                limits[:, place] = _MARGIN * np.quantile(measures, _MISSED, axis=1)
        return cls(trees, *np.maximum.accumulate(limits, axis=1))

    def least_promise(self, stated_odds: float) -> float:
        return float(self.promise[LEVELS.searchsorted(stated_odds, "right") - 1])

    def passes(self, quick: Columns, stated_odds: Floats) -> Flags:
        """Which rows may reach the stated odds that each needs."""
        level = LEVELS.searchsorted(stated_odds, "right") - 1
        passes = quick["promise"] >= self.promise[level]
        rows = np.flatnonzero(passes)
        needed = {name: quick[name] for name in ("promise", *self.trees.features) if name in quick}
        passes[rows] = _odds(self.trees, rows_of(needed, rows)) >= self.odds[level[rows]]
        return passes


def _odds(trees: Trees, columns: Columns) -> Floats:
    return trees.odds(columns) * share_kept(columns)
