"""Fits the weights of `sparqlmine/model/calibration.py`, and judges them on graphs left out."""

import argparse
import pickle
from pathlib import Path

import numpy as np
from labelled import FILMS, Rows, gathered
from scipy.optimize import minimize
from sklearn.metrics import roc_auc_score

from sparqlmine.model.calibration import FITTED, LEAST_TEXT, Weights

BOUNDS = {
    **dict.fromkeys(("first_owner", "first_value", "text_owner", "text_value"), (0, None)),
    "first_surplus": (0, None),
    "text_certainty": (-0.5, 0),
}
"""An end that suits better never lowers a confidence, and nor does surer evidence."""


def with_floor(rows: Rows, confidence: np.ndarray, floor: float) -> np.ndarray:
    """The chance that a row is judged true, in a graph that lacks more facts than assumed.

    There, even weak structure is often right, which no graph can show of itself. So each graph has
    a `floor` on the log-odds, of at most 0, which is fitted and then dropped. Without it, the many
    true proposals with a low confidence would flatten the whole curve.
    """
    log_odds = np.log(confidence / (1 - confidence))
    lifted = 1 / (1 + np.exp(-np.logaddexp(4 * log_odds, 4 * floor) / 4))
    has_text = rows.calibration.text_scale * rows.signals.text_probability >= LEAST_TEXT
    return np.where(has_text, confidence, lifted)


def fit(truths: list[Rows], without: str = "") -> Weights:
    """The weights with the least log loss, plus their squares, on all graphs but one."""
    truths = [rows for rows in truths if rows.graph != without]
    graphs = sorted({rows.graph for rows in truths})
    count = len(Weights._fields)

    def loss(numbers: np.ndarray) -> float:
        floors = dict(zip(graphs, numbers[count:], strict=True))
        total = numbers @ numbers
        for rows in truths:
            chance = rows.confidence(numbers[:count]).clip(min=1e-9)
            if rows.truth != "hidden":
                chance = with_floor(rows, chance, floors[rows.graph])
            total -= rows.weight * np.log(np.where(rows.is_true, chance, 1 - chance)).sum()
        return total

    bounds = [BOUNDS.get(name, (None, None)) for name in Weights._fields]
    bounds += [(None, 0)] * len(graphs)
    best = minimize(loss, [*FITTED, *np.zeros(len(graphs))], bounds=bounds, tol=1e-7)
    return Weights(*best.x[:count].round(2).tolist())


def figures(truths: list[Rows], weights: dict[str, Weights]) -> str:
    """The area under the ROC curve, and the precision from each of three confidences up."""
    is_true = np.concatenate([rows.is_true for rows in truths])
    confidence = np.concatenate([rows.confidence(weights[rows.graph]) for rows in truths])
    bands = [
        f"from {low}: {is_true[confidence >= low].sum()} of {(confidence >= low).sum()}"
        for low in (0.9, 0.7, 0.5)
    ]
    area = roc_auc_score(is_true, confidence)
    return ", ".join([f"{len(is_true)} labels", f"auc {area:.3f}", *bands])


def true_at_95(is_true: np.ndarray, confidence: np.ndarray) -> int:
    """The true facts in the longest start of the list that is 95% true."""
    found = np.cumsum(is_true[np.argsort(-confidence, kind="stable")])
    return int(found[found >= 0.95 * np.arange(1, len(found) + 1)].max(initial=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", type=Path, help="the script that hides facts, as for quality.py")
    parser.add_argument("data", type=Path, help="a folder with a folder for each data set")
    parser.add_argument("--keep", type=Path, help="a file in which the rows wait for the next call")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists():
        truths = pickle.loads(arguments.keep.read_bytes())
    else:
        truths = list(gathered(arguments.judge, arguments.data))
        if arguments.keep:
            arguments.keep.write_bytes(pickle.dumps(truths))
    print("Fitted on all:", fit(truths), flush=True)
    labelled = [rows for rows in truths if rows.truth.endswith("labels")]
    weights = {}
    for graph in sorted({rows.graph for rows in labelled}):
        weights[graph] = fit(truths, without=graph)
        print(
            f"{graph:16}", figures([r for r in labelled if r.graph == graph], weights), flush=True
        )
    print("All labels:", figures(labelled, weights))
    supplied = [rows for rows in labelled if rows.truth == "own labels"]
    print("The data sets' own labels:", figures(supplied, weights))
    films = [rows for rows in truths if (rows.graph, rows.truth) == (FILMS, "complete")]
    found = [true_at_95(rows.is_true, rows.confidence(weights[FILMS])) for rows in films]
    print("Films, true at 95%, with links and literals, literals, links, and neither:", found)


if __name__ == "__main__":
    main()
