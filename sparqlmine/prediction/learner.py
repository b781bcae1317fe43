"""Learns the odds that a proposal is a hidden fact."""

from functools import cache
from typing import Any

import numpy as np

from sparqlmine.arrays import Flags, Floats

_LEAST_OF_EACH_KIND = 5


class Odds:
    """Gradient-boosted trees; or a constant, when nearly all examples are of one kind."""

    def __init__(self, rows: Floats, right: Flags, seed: int) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        self._constant = (right.sum() + 1) / ((~right).sum() + 1)
        self._trees = None
        if min(right.sum(), (~right).sum()) >= _LEAST_OF_EACH_KIND:
            # Each tree's leaves must be large, or they would single out the very facts that are
            # missing, which it meets as wrong examples.
            leaf = int(np.clip(right.sum() // 15, 10, 150))
            self._trees = HistGradientBoostingClassifier(
                max_iter=80,
                learning_rate=0.15,
                max_leaf_nodes=24,
                min_samples_leaf=leaf,
                l2_regularization=leaf / 5,
                max_features=0.3,
                max_bins=127,
                early_stopping=False,
                random_state=seed,
            )
            with one_thread():
                self._trees.fit(rows, right)

    def __call__(self, rows: Floats) -> Floats:
        if self._trees is None or not len(rows):
            return np.full(len(rows), self._constant)
        with one_thread():
            return np.exp(self._trees.decision_function(rows))  # type: ignore[no-any-return]


def one_thread() -> Any:
    """Callers run one model on each core, and a sum in one thread is the same every time."""
    return _threads().limit(limits=1)


@cache
def _threads() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")
