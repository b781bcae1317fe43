"""A logistic regression on features that are either present or absent, with a unit prior.

A run fits thousands of these. With scikit-learn's liblinear, `predict` took 11% longer on a million
facts and 21% longer on DocRED. Its dual solver is faster, but all threads share its random number
generator, so a seed would no longer fix the result.
"""

from typing import NamedTuple

import numpy as np

from sparqlmine.runtime.arrays import Flags, Floats, Ints
from sparqlmine.runtime.compiling import kernel

_EPOCHS = 10


class Fit(NamedTuple):
    """A feature's weight is the sum of the residuals of the rows that have it."""

    weights: Floats
    residuals: Floats
    """For each row, its label minus its predicted chance."""


def fit_logistic(starts: Ints, cells: Ints, right: Flags, features: int) -> Fit:
    """Learn which rows are `right`. A row's features are `cells[starts[row] : starts[row + 1]]`."""
    fit = Fit(np.zeros(features, np.float32), np.zeros(len(right), np.float32))
    table = starts.astype(np.int64, copy=False), cells.astype(np.int32, copy=False)
    random = np.random.default_rng(0)
    for _ in range(_EPOCHS):  # in one fixed order, it converges far more slowly
        _ascend(*table, right, random.permutation(len(right)), fit.residuals, fit.weights)
    return fit


@kernel
def logistic(log_odds: float) -> float:
    """The chance that has these log-odds."""
    return 1 / (1 + np.exp(-log_odds))  # type: ignore[no-any-return]


@kernel
def _ascend(
    starts: Ints, cells: Ints, right: Flags, order: Ints, residuals: Floats, weights: Floats
) -> None:
    """One pass of dual coordinate ascent for the logistic loss plus half the squared weights.

    A weight is the sum of the residuals of the examples with its feature. At the optimum, a
    residual is the label minus the predicted chance. Each step moves one residual towards that,
    as far as the steepest slope of the logistic curve on the way allows without overshooting.
    """
    for row in order:
        features = cells[starts[row] : starts[row + 1]]
        total = 0.0
        for feature in features:
            total += weights[feature]
        predicted = logistic(total)
        implied = right[row] - residuals[row]
        steepest = min(max(0.5, min(predicted, implied)), max(predicted, implied))
        step = (implied - predicted) / (1 + len(features) * steepest * (1 - steepest))
        residuals[row] += step
        for feature in features:
            weights[feature] += step
