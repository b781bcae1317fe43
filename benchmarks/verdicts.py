"""How far verdicts close the gap between stated and real precision.

The outside truth gives the verdicts, and judges the other predictions. The gap is the mean over
ten bands of confidence, weighted by their sizes and also unweighted.
"""

import argparse
import random
import statistics
from pathlib import Path

import numpy as np
from known import judge_of

from sparqlmine.evaluation.metrics import bands
from sparqlmine.formats.predictions.reading import read_predictions
from sparqlmine.model.verdicts import Correction, groups_of

LEAST = 0.1


def gaps(confidence: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    """The mean gap between stated and real precision over the bands: weighted, and unweighted."""
    found = bands(confidence, right)
    sizes = [band.observed.total for band in found]
    each = [abs(band.stated - band.observed.right / band.observed.total) for band in found]
    return statistics.fmean(each, sizes), statistics.fmean(each)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of a data set with a truth")
    parser.add_argument("predictions", type=Path, help=f"of a run with --min-confidence {LEAST}")
    parser.add_argument("--verdicts", type=int, default=150)
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--offered", type=int, default=25, help="verdicts in the page's order")
    arguments = parser.parse_args()
    judge = judge_of(arguments.data)
    file = read_predictions(arguments.predictions)
    pairs = zip(file.facts, file.confidences, strict=True)
    known = {fact: value for fact, value in pairs if value >= LEAST and judge(fact) is not None}
    stated = np.array([*known.values()])
    right = np.array([judge(fact) for fact in known])
    names, relation = np.unique([fact.predicate for fact in known], return_inverse=True)
    has_value = dict(zip(file.facts, file.has_value, strict=True))
    group = groups_of(relation, np.array([has_value[fact] for fact in known]))

    def taught_by(judged: np.ndarray) -> Correction:
        return Correction(2 * len(names), group[judged], stated[judged], [*right[judged]])

    def gaps_after(judged: np.ndarray) -> tuple[float, float]:
        return gaps(taught_by(judged)(group, stated)[~judged], right[~judged])

    after = []
    for seed in range(arguments.draws):
        judged = np.zeros(len(known), bool)
        judged[random.Random(seed).sample(range(len(known)), arguments.verdicts)] = True
        after.append(gaps_after(judged))
    print(f"{len(known):,} predictions can be judged")
    for name, before, by_draw in zip(
        ("Weighted", "Unweighted"), gaps(stated, right), np.array(after).T, strict=True
    ):
        print(
            f"{name} gap: {before:.3f} before, {by_draw.mean():.3f} after; "
            f"{(by_draw <= 0.08).mean():.0%} of the draws reach 0.08"
        )

    judged = np.zeros(len(known), bool)
    for _ in range(arguments.offered):
        left = np.flatnonzero(~judged)
        judged[left[taught_by(judged).most_telling(group[left], stated[left])[0]]] = True
    print(f"Weighted gap after the cards that the page offers first: {gaps_after(judged)[0]:.3f}")


if __name__ == "__main__":
    main()
