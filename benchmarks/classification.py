"""Triple classification on the confidences that `predict --candidates` writes, and their cost.

The thresholds are cross-validated on the validation split, which is the figure to develop by.
Only --test looks at the labels of the test split.
"""

import argparse
import csv
import random
import tempfile
from pathlib import Path

from processes import SPARQLMINE, once
from speed import as_table

from sparqlmine.evaluation.classification import Example, classify

SPLITS = ("valid", "valid_negatives", "test", "test_negatives")
FOLDS = 10


def cross_validated(examples: list[Example]) -> float:
    """The accuracy on the examples, each classified by thresholds that the other folds chose."""
    shuffled = random.Random(0).sample(examples, len(examples))
    right = 0
    for fold in range(FOLDS):
        others = [one for place, one in enumerate(shuffled) if place % FOLDS != fold]
        right += classify(others, shuffled[fold::FOLDS], "", []).accuracy.right
    return right / len(examples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder such as that of CoDEx-S")
    parser.add_argument("--seeds", nargs="+", default=["0"])
    parser.add_argument("--test", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table, model, output = (Path(folder, name) for name in ("all.tsv", "m.json", "out.csv"))
        lines = {
            split: as_table(arguments.data / f"{split}.tsv.gz", table).read_text().splitlines()
            for split in SPLITS
        }
        table.write_text(
            "".join(f"{line}\n" for split_lines in lines.values() for line in split_lines)
        )
        splits = [split for split, split_lines in lines.items() for _ in split_lines]
        for seed in arguments.seeds:
            predict = [*SPARQLMINE, "predict", arguments.data / "train.tsv.gz", "--seed", seed]
            training = once([*predict, "--save-model", model, "-o", output])
            scoring = once([*predict, "--model", model, "--candidates", table, "-o", output])
            print(f"Seed {seed}: training {training}; scoring {len(splits):,} triples {scoring}")
            examples: dict[str, list[Example]] = {"valid": [], "test": []}
            with output.open(encoding="utf-8-sig", newline="") as rows:
                for split, row in zip(splits, csv.DictReader(rows), strict=True):
                    name, _, negatives = split.partition("_")
                    confidence = float(row["confidence"])
                    examples[name].append(Example(row["predicate"], confidence, not negatives))
            print(f"  validation, cross-validated: {cross_validated(examples['valid']):.4f}")
            if arguments.test:
                report = classify(examples["valid"], examples["test"], "", [])
                print(f"  test: accuracy {report.accuracy.value:.4f}, F1 {report.f1:.4f}")


if __name__ == "__main__":
    main()
