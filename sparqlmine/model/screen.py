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
"""A relation's limit rises halfway to its own lowest example if so many reach the level."""
_BOOSTING = Boosting(48, 0.4, 16, 4, 20, lambda_l2=0, feature_fraction=0.5, objective="regression")
_STRONG_PROMISE = 0.5
"""The trees never turn down a candidate with so much. From few examples they may learn values that
only the folds have, and then misjudge the best candidates of the whole graph."""
_MOST_ROWS = 40_000
_HOPELESS = 0.007
"""The trees learn from few examples below this confidence, and need not tell them apart."""


@dataclass(frozen=True)
class Screen:
    trees: Trees
    usual: Floats
    """For each of the LEVELS, the least promise, and in a second row the least estimate."""
    by_relation: dict[str, Floats]
    """The same for each relation whose own examples ask for other limits."""

    @classmethod
    def fit(
        cls,
        quick: Columns,
        promise: Floats,
        confidence: Floats,
        rows: Mapping[str, Ints],
        seed: int,
    ) -> Self:
        """`promise` is that of `Examples`, and `rows` has the places of each relation's."""
        wanted = np.maximum(confidence, _HOPELESS)
        drawn = np.random.default_rng(seed).random(len(wanted)) < wanted * _MOST_ROWS / wanted.sum()
        trees = Trees.fit(quick, np.log(wanted), np.ones(len(wanted)), drawn, _BOOSTING, seed)
        measures = np.array([promise, trees.odds(quick)])
        usual = _usual_limits(measures, confidence)
        own = {r: _own_limits(measures[:, own], confidence[own], usual) for r, own in rows.items()}
        return cls(trees, usual, {r: own[r] for r in own if (own[r] != usual).any()})

    def least_promise(self, relation: str, confidence: float) -> float:
        return float(self.by_relation.get(relation, self.usual)[0, _level(confidence)])

    def passes(self, relation: str, quick: Columns, confidence: Floats) -> Flags:
        """Which rows may reach the confidence that each needs."""
        level, (promise, estimate) = _level(confidence), self.by_relation.get(relation, self.usual)
        passes: Flags = (quick["promise"] >= promise[level]) & (confidence <= 1)
        rows = np.flatnonzero(passes & (quick["promise"] < _STRONG_PROMISE))
        passes[rows] = self.trees.odds(quick, rows) >= estimate[level[rows]]
        return passes


def _level(confidence: Floats | float) -> Ints:
    return np.asarray(LEVELS.searchsorted(confidence, "right") - 1)


def _usual_limits(measures: Floats, confidence: Floats) -> Floats:
    limits = np.zeros((2, len(LEVELS)))
    for place, level in enumerate(LEVELS[1:], 1):
        if (reaches := confidence >= level).sum() >= _LEAST_EXAMPLES:
            limits[:, place] = _MARGIN * np.quantile(measures[:, reaches], _MISSED, axis=1)
    return np.maximum.accumulate(limits, axis=1)


def _own_limits(measures: Floats, confidence: Floats, usual: Floats) -> Floats:
    """The usual limits are lowered to let all of a relation's examples pass, down to those of the
    level below. They are raised towards its lowest example, the further the more it has."""
    order = np.argsort(-confidence, kind="stable")
    counts = np.searchsorted(-confidence[order], -LEVELS, "right")
    lowest = _MARGIN * np.minimum.accumulate(np.insert(measures[:, order], 0, np.inf, 1), axis=1)
    lowered = np.minimum(usual, lowest[:, np.append(counts[0], counts[:-1])])
    raised = np.where(counts, lowest[:, counts], 0) * counts / (counts + _HALF_TRUSTED)
    return np.maximum.accumulate(np.maximum(lowered, raised * (LEVELS > 0)), axis=1)
