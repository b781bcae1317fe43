"""Whole runs, with nothing hidden, judged by credits and dates from outside the graph.

The script must take `missing DATA PREDICTIONS.csv`, and print its figures as JSON.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from itertools import combinations, islice
from pathlib import Path

from processes import SPARQLMINE, once

RUNS = (
    ("dbpedia-films", "semantify", "links literals"),
    ("dbpedia-films", "predict", "literals"),
    ("dbpedia-films", "semantify", "links"),
    ("dbpedia-films", "predict", "links"),
    ("dbpedia-films", "predict", ""),
    ("dbpedia-people", "semantify", "links literals"),
)


def files_of(data: Path, extras: str) -> list[Path]:
    """A data set's facts and types, with its "links" and "literals" if `extras` names them."""
    files = [data / "facts.nt.gz", *sorted(data.glob("types*.nt.gz"))]
    files += [data / "links.nt.gz"] if "links" in extras else []
    return files + (sorted(data.glob("literals/*.nt.gz")) if "literals" in extras else [])


def top_500(predictions: Path) -> set[tuple[str, ...]]:
    """The first 500 triples of a CSV file of predictions."""
    with predictions.open(encoding="utf-8-sig", newline="") as lines:
        return {tuple(row[:3]) for row in islice(csv.reader(lines), 1, 501)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", type=Path, help="the script")
    parser.add_argument("data", type=Path, help="a folder with a folder for each data set")
    parser.add_argument("--seeds", nargs="+", default=["0", "1"])
    arguments = parser.parse_args()
    for name, command, extras in RUNS:
        data = arguments.data / name
        tops = []
        for seed in arguments.seeds:
            with tempfile.TemporaryDirectory() as folder:
                output = Path(folder, "predictions.csv")
                flags = ["--min-confidence", "0.05", "--seed", seed, "-o", output]
                cost = once([*SPARQLMINE, command, *files_of(data, extras), *flags])
                judge = [sys.executable, arguments.judge, "missing", data, output]
                figures = json.loads(subprocess.check_output(judge))
                tops.append(top_500(output))
            print(name, command, f"[{extras}] seed {seed}: {cost}", figures, flush=True)
        shares = [len(a & b) / max(len(a), 1) for a, b in combinations(tops, 2)]
        print("The top 500 that two seeds share:", *(f"{share:.2f}" for share in shares))


if __name__ == "__main__":
    main()
