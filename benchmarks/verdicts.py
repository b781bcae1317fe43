"""How far verdicts on random predictions close the gap between stated and real precision.

The outside truth gives the verdicts, and judges the other predictions. The gap is the mean over
ten bands of confidence, weighted by their sizes and also unweighted.
"""

import argparse
import csv
import gzip
import random
import statistics
from pathlib import Path

import numpy as np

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
    parser.add_argument("data", type=Path, help="a folder with truth/complete.tsv.gz")
    parser.add_argument("predictions", type=Path, help=f"of a run with --min-confidence {LEAST}")
    parser.add_argument("--verdicts", type=int, default=150)
    parser.add_argument("--draws", type=int, default=100)
    arguments = parser.parse_args()
    with gzip.open(arguments.data / "truth/complete.tsv.gz", "rt", encoding="utf-8") as lines:
        truth = {(s, p): set(values.split()) for s, p, values in csv.reader(lines, delimiter="\t")}
    file = read_predictions(arguments.predictions)
    pairs = zip(file.facts, file.confidences, strict=True)
    known = {fact: value for fact, value in pairs if value >= LEAST and fact[:2] in truth}
    stated = np.array([*known.values()])
    right = np.array([fact.object in truth[fact[:2]] for fact in known])
    names, relation = np.unique([fact.predicate for fact in known], return_inverse=True)
    has_value = dict(zip(file.facts, file.has_value, strict=True))
    group = groups_of(relation, np.array([has_value[fact] for fact in known]))

    after = []
    for seed in range(arguments.draws):
        judged = np.zeros(len(known), bool)
        judged[random.Random(seed).sample(range(len(known)), arguments.verdicts)] = True
        correction = Correction(2 * len(names), group[judged], stated[judged], [*right[judged]])
        after.append(gaps(correction(group, stated)[~judged], right[~judged]))
    print(f"{len(known):,} predictions can be judged")
    for name, before, by_draw in zip(
        ("Weighted", "Unweighted"), gaps(stated, right), np.array(after).T, strict=True
    ):
        print(
            f"{name} gap: {before:.3f} before, {by_draw.mean():.3f} after; "
            f"{(by_draw <= 0.08).mean():.0%} of the draws reach 0.08"
        )


if __name__ == "__main__":
    main()
