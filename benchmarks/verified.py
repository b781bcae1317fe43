"""`predict` against the triples of CoDEx that people verified as true and as false."""

import argparse
from pathlib import Path

import numpy as np

import sparqlmine
from sparqlmine.evaluation.metrics import Share

BANDS = ((0.9, 1.0), (0.7, 0.9), (0.5, 0.7), (0.3, 0.5), (0.1, 0.3), (0.0, 0.1))


def triples_of(folder: Path, suffix: str) -> set[tuple[str, str, str]]:
    """The triples of the validation and test files whose names end with this suffix."""
    read = sparqlmine.open_graph(
        [folder / f"{part}{suffix}.tsv.gz" for part in ("valid", "test")]
    ).read()
    return {(s, p, o) for p in read.by_predicate for s, o in read.pairs(p)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="train, valid, test and their negatives, as .tsv.gz"
    )
    folder = parser.parse_args().folder
    true, false = triples_of(folder, ""), triples_of(folder, "_negatives")
    print(
        "| Scorer | Confidence | Proposals | True | False | Precision (95% interval) |\n"
        + "|---" * 6
        + "|"
    )
    for scorer in ("calibrated", "noisy-or"):
        proposed = sparqlmine.predict(folder / "train.tsv.gz", scorer=scorer, min_confidence=0)
        found = list(proposed.with_iris())
        for low, high in BANDS:
            band = [
                p.triple
                for p in found
                if low <= p.confidence and (p.confidence < high or high == 1)
            ]
            share = Share.of(np.array([t in true for t in band if t in true or t in false], bool))
            precision = (
                ""
                if share.value is None
                else f"{share.value:.2f} ({share.low:.2f} to {share.high:.2f})"
            )
            counts = f"{len(band):,} | {share.right:,} | {share.total - share.right:,}"
            print(f"| {scorer} | {low} to {high} | {counts} | {precision} |")


if __name__ == "__main__":
    main()
