"""Corrects confidences by a curator's verdicts, the only real labels that a graph has.

The correction is a Bayesian logistic regression. It adds a shift and a change of slope to a
confidence's log-odds, once for all relations and once more for each. Their priors are centred on
zero, so a few verdicts change little. It conditions on the confidence and the relation, so the
verdicts need not be a random sample: they may come from the top of a list, or from one relation.
"""

from collections.abc import Sequence

import numpy as np

from sparqlmine.arrays import Floats, Ints, place_in_run

_PRIOR_SHARED = (0.5, 0.1)
_PRIOR_OF_RELATION = (1.0, 0.25)
"""The standard deviations of the shift and of the slope. docs/review.md has the range tried.

The shared ones are small, since one relation's verdicts say little of another.
"""
_SUREST = 0.999
"""Only a verdict makes a fact certain."""
_LEAST_SLOPE = 0.1
"""Keeps the order within a relation."""
_MOST_STEPS = 50


def _log_odds(confidence: Floats) -> Floats:
    clipped = np.clip(confidence, 1 - _SUREST, _SUREST)
    return np.log(clipped / (1 - clipped))


def _chance(log_odds: Floats) -> Floats:
    chance: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return chance


class Correction:
    """Relations are given as numbers from 0 to `relation_count`."""

    def __init__(
        self, relation_count: int, relations: Ints, confidence: Floats, right: Sequence[bool]
    ) -> None:
        """Fit it to the judged predictions: their relations, confidences and verdicts."""
        self.verdicts = len(right)
        judged, number = np.unique(relations, return_inverse=True)
        # Weights come in pairs of shift and slope: the shared pair, one for each judged relation,
        # and a last one that stays at its prior and serves all other relations.
        self._pair = np.full(relation_count, len(judged) + 1)
        self._pair[judged] = np.arange(len(judged)) + 1
        prior = np.array([_PRIOR_SHARED, *[_PRIOR_OF_RELATION] * (len(judged) + 1)]).ravel() ** -2
        odds, rows = _log_odds(confidence), np.arange(len(right))
        inputs = np.zeros((len(right), len(judged) + 2, 2))
        inputs[:, 0] = inputs[rows, number + 1] = np.column_stack([np.ones(len(odds)), odds])
        design = inputs.reshape(len(right), len(prior))
        weights, self._covariance = _fitted(design, odds, np.array(right, float), prior)
        self._weights = weights.reshape(-1, 2)

    def __call__(self, relations: Ints | int, confidence: Floats) -> Floats:
        if not self.verdicts:
            return confidence
        shift, slope = (self._weights[0] + self._weights[self._pair[relations]]).T
        corrected = _chance(shift + np.fmax(1 + slope, _LEAST_SLOPE) * _log_odds(confidence))
        return np.fmin(corrected, _SUREST).round(6)

    def most_telling(self, relations: Ints, confidence: Floats) -> Ints:
        """These predictions' places, with those first whose verdicts would teach most.

        A verdict tells much if its outcome is open and the correction is unsure about its like.
        It matters as much as its relation has doubtful predictions, and less after each like it.
        """
        chance, odds = self(relations, confidence), _log_odds(confidence)
        doubt, pair = chance * (1 - chance), 2 * self._pair[relations]
        terms = ((0, 1.0), (1, odds), (pair, 1.0), (pair + 1, odds))
        variance = sum(self._covariance[i, j] * a * b for i, a in terms for j, b in terms)
        gain = doubt * variance
        order = np.lexsort((-gain, relations))
        gain, relations = gain[order], relations[order]
        stake = np.bincount(relations, doubt[order])[relations]
        return order[np.argsort(-stake * gain / (1 + gain * place_in_run(relations)) ** 2)]


def _fitted(design: Floats, offset: Floats, right: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """The most probable weights and their covariance, by Newton's method."""
    weights = np.zeros(len(prior))
    for _ in range(_MOST_STEPS):
        chance = _chance(offset + design @ weights)
        curvature = (design.T * chance * (1 - chance)) @ design + np.diag(prior)
        step = np.linalg.solve(curvature, design.T @ (right - chance) - prior * weights)
        largest = np.abs(design @ step).max(initial=0)
        weights += step / max(largest, 1)  # a full step overshoots where confidences are far off
        if largest < 1e-6:
            break
    return weights, np.linalg.inv(curvature)
