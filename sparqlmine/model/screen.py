"""Tells cheaply which candidates cannot reach a confidence, so that they need not be described.

A candidate passes if its prior precision (see `FeatureSource.PRECISIONS`) is itself that high. Any
other must reach two limits: one for the prior precision, and one for an estimate of its confidence
from the quick columns. The estimate and both limits are fitted to the confidences that the model
gives its training examples. The screen never changes a confidence.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from sparqlmine.features.evidence import Columns
from sparqlmine.model.trees import Boosting, Trees
from sparqlmine.runtime.arrays import Flags, Floats, Ints

LEVELS = np.append(0, 2 ** np.arange(-9, 0, 0.5))
"""The confidences for which there are limits."""
_LEAST_EXAMPLES = 500
"""A level that fewer examples reach has the limits of the level below."""
_MISSED = 0.001
_MARGIN = 0.8
"""A limit is this share of what all but `_MISSED` of the examples at its level have."""
_HALFWAY = 25
"""A relation's limit rises halfway to its lowest example if so many reach the level."""
_BOOSTING = Boosting(
    num_iterations=48,
    learning_rate=0.4,
    num_leaves=16,
    max_depth=4,
    min_data_in_leaf=20,
    lambda_l2=0,
    feature_fraction=0.5,
    objective="regression",
)
_MOST_ROWS = 40_000
_HOPELESS = 0.007
"""The trees learn from few examples below this confidence, and need not tell them apart."""


@dataclass(frozen=True)
class Screen:
    """The limits that a candidate must reach to be described in full."""

    trees: Trees
    """They estimate the confidence from the quick columns."""
    usual: Floats
    """For each of the LEVELS, the least prior precision, and in a second row the least estimate."""
    by_relation: dict[str, Floats]
    """The same for each relation whose examples ask for other limits."""

    @classmethod
    def fit(
        cls, quick: Columns, prior: Floats, confidence: Floats, rows: Mapping[str, Ints], seed: int
    ) -> Self:
        """Learn from the training examples. `rows` has the places of each relation's."""
        wanted = np.maximum(confidence, _HOPELESS)
        drawn = np.random.default_rng(seed).random(len(wanted)) < wanted * _MOST_ROWS / wanted.sum()
        trees = Trees.fit(quick, np.log(wanted), np.ones(len(wanted)), drawn, _BOOSTING, seed)
        measures = np.array([prior, trees.odds(quick)])
        usual = _usual_limits(measures, confidence)
        by_relation = {}
        for relation, places in rows.items():
            limits = _limits_of_relation(measures[:, places], confidence[places], usual)
            if (limits != usual).any():
                by_relation[relation] = limits
        return cls(trees, usual, by_relation)

    def least_prior(self, relation: str, confidence: float) -> float:
        """The prior precision below which a candidate of the relation misses this confidence."""
        limit = float(self.by_relation.get(relation, self.usual)[0, _level(confidence)])
        return min(limit, confidence)

    def passes(self, relation: str, quick: Columns, needed: Floats) -> Flags:
        """Which rows may reach the confidence that each needs."""
        least_prior, least_estimate = self.by_relation.get(relation, self.usual)
        level = _level(needed)
        prior = quick["prior_precision"]
        # The trees have no say here. From few examples they may learn values that only the folds
        # have, and then misjudge the best candidates of the whole graph.
        passes: Flags = prior >= needed
        rows = np.flatnonzero(~passes & (prior >= least_prior[level]) & (needed <= 1))
        passes[rows] = self.trees.odds(quick, rows) >= least_estimate[level[rows]]
        return passes


def _level(confidence: Floats | float) -> Ints:
    return np.asarray(LEVELS.searchsorted(confidence, "right") - 1)


def _usual_limits(measures: Floats, confidence: Floats) -> Floats:
    limits = np.zeros((2, len(LEVELS)))
    for place, level in enumerate(LEVELS[1:], 1):
        reaches = confidence >= level
        if reaches.sum() >= _LEAST_EXAMPLES:
            limits[:, place] = _MARGIN * np.quantile(measures[:, reaches], _MISSED, axis=1)
    return np.maximum.accumulate(limits, axis=1)


def _limits_of_relation(measures: Floats, confidence: Floats, usual: Floats) -> Floats:
    """The usual limits are lowered to let all of a relation's examples pass, down to those of the
    level below. They are raised towards its lowest example, the further the more it has."""
    order = np.argsort(-confidence, kind="stable")
    reaching = np.searchsorted(-confidence[order], -LEVELS, "right")
    reaching_the_level_below = np.append(reaching[0], reaching[:-1])
    # Column n has the lowest measures of the n most confident examples.
    best_first = np.insert(measures[:, order], 0, np.inf, axis=1)
    lowest = _MARGIN * np.minimum.accumulate(best_first, axis=1)
    lowered = np.minimum(usual, lowest[:, reaching_the_level_below])
    raised = np.where(reaching, lowest[:, reaching], 0) * reaching / (reaching + _HALFWAY)
    raised[:, 0] = 0
    return np.maximum.accumulate(np.maximum(lowered, raised), axis=1)
