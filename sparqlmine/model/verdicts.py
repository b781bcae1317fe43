"""Corrects confidences by a curator's verdicts, the only real labels that a graph has.

The correction is a Bayesian logistic regression. It adds to a confidence's log-odds a smooth curve
for the prediction's group, and a small one that all groups share. A curve is a sum of overlapping
bumps whose priors are centred on zero, so a verdict moves only predictions with a confidence near
its own. The verdicts therefore need not be a random sample: they may come from the top of a list.
"""

from collections.abc import Sequence

import numpy as np

from sparqlmine.runtime.arrays import Flags, Floats, Ints, place_in_run

_PRIOR_SHARED = 0.1
_PRIOR_OF_GROUP = 1.5
"""The curves' standard deviations. One group's verdicts say little of another."""
_CENTRES = np.linspace(-4.5, 4.5, 7)
_WIDTH = 1.0
"""Of the bumps, in log-odds."""
_SUREST = 0.999
"""Only a verdict makes a fact certain."""
_MOST_STEPS = 50


def _log_odds(confidence: Floats) -> Floats:
    clipped = np.clip(confidence, 1 - _SUREST, _SUREST)
    return np.log(clipped / (1 - clipped))


def _chance(log_odds: Floats) -> Floats:
    chance: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return chance


def _bumps(confidence: Floats) -> Floats:
    """A row for each confidence, of length 1 so that the prior is the same everywhere."""
    heights = np.exp(-(((_log_odds(confidence)[:, None] - _CENTRES) / _WIDTH) ** 2) / 2)
    scaled: Floats = heights / np.linalg.norm(heights, axis=1, keepdims=True)
    return scaled


def groups_of(relations: Ints | int, has_value: Flags) -> Ints:
    """Two groups for each relation, since a fact whose subject has a value is far less sure."""
    return np.asarray(2 * relations + has_value)


class Correction:
    """Maps a confidence to a corrected one. Groups are numbers below `group_count`."""

    def __init__(
        self, group_count: int, groups: Ints, confidence: Floats, right: Sequence[bool]
    ) -> None:
        """Fit it to the judged predictions: their groups, confidences and verdicts."""
        self.verdicts = len(right)
        judged, number = np.unique(groups, return_inverse=True)
        # The curves are the shared one, one for each judged group, and a last one that stays at
        # its prior and serves all other groups.
        self._curve = np.full(group_count, len(judged) + 1)
        self._curve[judged] = np.arange(len(judged)) + 1
        spreads = [_PRIOR_SHARED, *[_PRIOR_OF_GROUP] * (len(judged) + 1)]
        prior = np.repeat(spreads, len(_CENTRES)) ** -2
        shape = (len(spreads), len(_CENTRES))
        inputs = np.zeros((len(right), *shape))
        inputs[:, 0] = _bumps(confidence)
        inputs[np.arange(len(right)), number + 1] = inputs[:, 0]
        design = inputs.reshape(len(right), len(prior))
        weights, covariance = _fitted(design, _log_odds(confidence), np.array(right, float), prior)
        self._weights = weights.reshape(shape)
        self._variances = np.diag(covariance).reshape(shape)

    def __call__(self, groups: Ints, confidence: Floats) -> Floats:
        """The corrected confidence of each prediction, given its group."""
        if not self.verdicts:
            return confidence
        weights = self._weights[0] + self._weights[self._curve[groups]]
        corrected = _chance(_log_odds(confidence) + (weights * _bumps(confidence)).sum(axis=1))
        # Below the lowest log-odds, confidences are scaled, so that they keep their order.
        corrected *= np.minimum(1, confidence / (1 - _SUREST))
        return np.fmin(corrected, _SUREST).round(6)

    def most_telling(self, groups: Ints, confidence: Floats) -> Ints:
        """These predictions' places, with those first whose verdicts would teach most.

        A verdict tells much if its outcome is open and the correction is unsure about its like.
        It matters as much as its group has doubtful predictions, and less after each like it.
        """
        chance = self(groups, confidence)
        doubt = chance * (1 - chance)
        gain = doubt * (self._variances[self._curve[groups]] * _bumps(confidence) ** 2).sum(axis=1)
        order = np.lexsort((-gain, groups))
        gain = gain[order]
        groups = groups[order]
        stake = np.bincount(groups, doubt[order])[groups]
        return order[np.argsort(-stake * gain / (1 + gain * place_in_run(groups)) ** 2)]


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
