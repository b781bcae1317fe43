"""Gradient-boosted trees: fitted by scikit-learn, and then held and applied as plain arrays.

Arrays can be saved without a pickle, and applying them needs no import of scikit-learn.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints
from sparqlmine.compiling import kernel
from sparqlmine.features.evidence import Columns

LEAF = -1
_LEAST_OF_EACH_LABEL = 5
_ROWS_AT_A_TIME = 4_096


class Nodes(NamedTuple):
    """The nodes of all trees, a row each. A node's children come after it."""

    feature: Ints
    """The column that the node tests, or LEAF."""
    value: Floats
    """The highest value that goes left; or a leaf's share of the log-odds."""
    left: Ints
    right: Ints
    missing: Ints
    """The child that NaN goes to."""


@dataclass(frozen=True)
class Boosting:
    """The settings of scikit-learn's HistGradientBoostingClassifier that our uses differ in."""

    max_iter: int
    learning_rate: float
    max_leaf_nodes: int
    min_samples_leaf: int
    l2_regularization: float


@dataclass(frozen=True)
class Trees:
    """Gives the odds that a row of features is labelled true."""

    features: tuple[str, ...]
    nodes: Nodes
    roots: Ints

    @classmethod
    def fit(
        cls,
        columns: Columns,
        labels: Flags,
        weights: Floats,
        rows: Flags,
        boosting: Boosting,
        seed: int,
    ) -> "Trees":
        """Learn from the chosen rows. With too few of one label, the odds are constant."""
        from sklearn.ensemble import HistGradientBoostingClassifier

        labels, weights = labels[rows], weights[rows]
        if min(labels.sum(), (~labels).sum()) < _LEAST_OF_EACH_LABEL:
            odds = (weights @ labels + 1) / (weights @ ~labels + 1)
            return cls._constant(float(np.log(odds)))
        features = tuple(name for name, own in columns.items() if not np.isnan(own[rows]).all())
        fitted = HistGradientBoostingClassifier(
            **vars(boosting),
            max_features=0.3,
            max_bins=63,
            early_stopping=False,
            random_state=seed % 2**32,
        )
        with one_thread():
            fitted.fit(_table(columns, features, rows, np.float64), labels, weights)
        trees = [cls._constant(fitted._baseline_prediction.item())]
        for (predictor,) in fitted._predictors:
            own = predictor.nodes
            nodes = Nodes(
                np.where(own["is_leaf"], LEAF, own["feature_idx"]),
                np.where(own["is_leaf"], own["value"], np.minimum(own["num_threshold"], 1e300)),
                own["left"],
                own["right"],
                np.where(own["missing_go_to_left"], own["left"], own["right"]),
            )
            trees.append(cls(features, nodes, np.zeros(1, int)))
        return cls._summed(trees, 1)

    @classmethod
    def average(cls, members: Sequence["Trees"]) -> "Trees":
        """The trees whose log-odds are the mean of the members' log-odds."""
        return cls._summed(members, 1 / len(members))

    def odds(self, columns: Columns) -> Floats:
        """A feature that the columns lack counts as missing."""
        log_odds = np.zeros(len(next(iter(columns.values()))))
        for start in range(0, len(log_odds), _ROWS_AT_A_TIME):
            rows = slice(start, start + _ROWS_AT_A_TIME)
            _add_leaves(
                self.nodes, self.roots, _table(columns, self.features, rows), log_odds[rows]
            )
        return np.exp(np.clip(log_odds, -30, 30))

    @classmethod
    def _constant(cls, log_odds: float) -> "Trees":
        zero = np.zeros(1, np.int32)
        return cls((), Nodes(zero + LEAF, np.array([log_odds]), zero, zero, zero), zero)

    @classmethod
    def _summed(cls, members: Sequence["Trees"], factor: float) -> "Trees":
        features = tuple(dict.fromkeys(name for member in members for name in member.features))
        parts, roots, start = [], [], 0
        for member in members:
            feature, value, *children = member.nodes
            renumbered = np.array([*map(features.index, member.features), LEAF], np.int32)
            scaled = np.where(feature == LEAF, value * factor, value)
            moved = [own.astype(np.int32) + start for own in children]
            parts.append((renumbered[feature], scaled, *moved))
            roots.append(member.roots.astype(np.int32) + start)
            start += len(feature)
        nodes = Nodes(*map(np.concatenate, zip(*parts, strict=True)))
        return cls(features, nodes, np.concatenate(roots))


def _table(
    columns: Columns, features: Sequence[str], rows: slice | Flags, dtype: type = np.float32
) -> Floats:
    size = len(next(iter(columns.values()))[rows])
    table: Floats = np.empty((size, len(features)), dtype)
    for place, name in enumerate(features):
        table[:, place] = columns[name][rows] if name in columns else np.nan
    return table


@kernel
def _add_leaves(nodes: Nodes, roots: Ints, table: Floats, log_odds: Floats) -> None:
    """Walk one tree at a time, so that its nodes stay in the processor's cache."""
    feature, value, left, right, missing = nodes
    for root in roots:
        for row in range(len(table)):
            node = root
            while feature[node] != LEAF:
                own = table[row, feature[node]]
                if own != own:
                    node = missing[node]
                else:
                    node = left[node] if own <= value[node] else right[node]
            log_odds[row] += value[node]


def one_thread() -> Any:
    """Callers fit one model on each core, and a sum in one thread is the same every time."""
    return _threads().limit(limits=1)


@cache
def _threads() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")
