"""Gradient-boosted trees: fitted by LightGBM, and then held and applied as plain arrays.

Every tree is filled up to the same depth, so that a saved tree can be checked by its shape alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparqlmine.errors import SparqlmineError
from sparqlmine.features.evidence import Columns
from sparqlmine.runtime.arrays import Flags, Floats, Ints
from sparqlmine.runtime.compiling import kernel

_MISSING = -1e30
"""Stands for NaN. It is below every real value, so one split sets the missing ones apart."""
_ROWS_AT_A_TIME = 8_192
_ROWS_IN_CACHE = 512
_FIXED = {
    "max_bin": 63,
    "bin_construct_sample_cnt": 50_000,
    "num_threads": 1,  # callers fit one model on each core, and one thread sums the same way always
    "force_col_wise": True,
    "verbosity": -1,
}


@dataclass(frozen=True)
class Boosting:
    """The parameters of LightGBM in which our uses differ."""

    num_iterations: int
    learning_rate: float
    num_leaves: int
    max_depth: int
    min_data_in_leaf: int
    lambda_l2: float
    feature_fraction: float = 0.3
    objective: str = "binary"
    """With `regression`, the labels are the logarithms of what `Trees.odds` should give."""


@dataclass(frozen=True)
class Trees:
    """Gives the odds that a row of features is labelled true.

    Each array has a row for each tree. The children of node n are the nodes 2n + 1 and 2n + 2.
    """

    features: tuple[str, ...]
    tested: Ints
    """For each inner node, the place of its feature."""
    thresholds: Floats
    """For each inner node, the highest value that goes to the first child."""
    leaves: Floats
    """Each leaf's part of the log-odds."""

    @classmethod
    def fit(
        cls,
        columns: Columns,
        labels: Flags | Floats,
        weights: Floats,
        draws: Flags,
        boosting: Boosting,
        seed: int,
        offsets: Floats | None = None,
    ) -> "Trees":
        """Learn from the rows that `draws` marks.

        `offsets` are a known part of each row's log-odds, and the trees learn only the rest.
        """
        try:
            import lightgbm
        except OSError:
            raise SparqlmineError(
                "LightGBM needs the OpenMP library, which this system lacks. Install it, with "
                "`apt-get install libgomp1` or `brew install libomp`, or use --scorer noisy-or."
            ) from None
        features = tuple(columns)
        table = _table(columns, features, np.flatnonzero(draws))
        data = lightgbm.Dataset(
            np.fmax(table, _MISSING, out=table).T,
            labels[draws],
            weight=weights[draws],
            init_score=None if offsets is None else offsets[draws],
        )
        booster = lightgbm.train(_FIXED | vars(boosting) | {"seed": seed % 2**31}, data)
        fitted = booster.dump_model()["tree_info"]
        inner = 2**boosting.max_depth - 1
        tested = np.zeros((len(fitted), inner), np.int32)
        values = np.zeros((len(fitted), 2 * inner + 1))  # the thresholds, and then the leaves

        def fill(tree: int, place: int, node: Mapping[str, Any]) -> None:
            if place >= inner:
                values[tree, place] = node["leaf_value"]
                return
            # Below a leaf that is not at the full depth, both children are that leaf.
            tested[tree, place] = node.get("split_feature", 0)
            values[tree, place] = node.get("threshold", 0)
            fill(tree, 2 * place + 1, node.get("left_child", node))
            fill(tree, 2 * place + 2, node.get("right_child", node))

        for number, tree in enumerate(fitted):
            fill(number, 0, tree["tree_structure"])
        return cls(features, tested, values[:, :inner].copy(), values[:, inner:].copy())

    @classmethod
    def average(cls, members: Sequence["Trees"]) -> "Trees":
        """The mean of the members' log-odds. They must have the same features and depth."""
        return cls(
            members[0].features,
            np.vstack([member.tested for member in members]),
            np.vstack([member.thresholds for member in members]),
            np.vstack([member.leaves for member in members]) / len(members),
        )

    def odds(self, columns: Columns, rows: Ints | None = None) -> Floats:
        """The odds for all rows, or for those at these places."""
        if lacking := sorted(set(self.features).difference(columns)):
            raise SparqlmineError(
                f"The model was trained on evidence that this graph lacks ({lacking[-1]}). Give "
                "the same kinds of links, dates and texts, and the same --lang, or drop --model."
            )
        log_odds = np.zeros(len(next(iter(columns.values())) if rows is None else rows))
        trees = self.tested, _rounded_down(self.thresholds), self.leaves.astype(np.float32)
        nodes = 2 * self.leaves.shape[1]
        scratch = np.empty(nodes, np.float32), np.empty((nodes, _ROWS_IN_CACHE), np.float32)
        for start in range(0, len(log_odds), _ROWS_AT_A_TIME):
            run = slice(start, min(start + _ROWS_AT_A_TIME, len(log_odds)))
            table = _table(columns, self.features, run if rows is None else rows[run])
            _add_leaves(*trees, table, *scratch, log_odds[run])
        return np.exp(np.clip(log_odds, -30, 30))


def _table(columns: Columns, features: Sequence[str], rows: slice | Ints) -> Floats:
    """A row for each feature."""
    size = rows.stop - rows.start if isinstance(rows, slice) else len(rows)
    table = np.empty((len(features), size), np.float32)
    for row, name in zip(table, features, strict=True):
        row[:] = columns[name][rows]
    return table


def _rounded_down(thresholds: Floats) -> Floats:
    """In single precision, like the features, each of which stays on the same side."""
    nearest = thresholds.clip(2 * _MISSING, -_MISSING).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@kernel
def _add_leaves(
    tested: Ints,
    thresholds: Floats,
    leaves: Floats,
    table: Floats,
    fixed: Floats,
    values: Floats,
    log_odds: Floats,
) -> None:
    """A tree is worked out from its leaves up: each node picks a child's value for many rows at
    once, which the processor does in few steps. NaN goes to the first child, as _MISSING did.

    `fixed` has the value of each node whose leaves are all the same, and else NaN.
    """
    inner = tested.shape[1]
    for start in range(0, len(log_odds), _ROWS_IN_CACHE):
        sums = log_odds[start : start + _ROWS_IN_CACHE]
        for tree in range(len(tested)):
            for leaf in range(inner + 1):
                fixed[inner + leaf] = leaves[tree, leaf]
            for node in range(inner - 1, -1, -1):
                low = fixed[2 * node + 1]
                high = fixed[2 * node + 2]
                fixed[node] = low if low == high else np.nan
                if low != high or node == 0:
                    feature = table[tested[tree, node]][start:]
                    limit = thresholds[tree, node]
                    picked = values[node]
                    lows = values[2 * node + 1]
                    highs = values[2 * node + 2]
                    for row in range(len(sums)):
                        below = lows[row] if np.isnan(low) else low
                        above = highs[row] if np.isnan(high) else high
                        picked[row] = above if feature[row] > limit else below
            for row in range(len(sums)):
                sums[row] += values[0, row]
