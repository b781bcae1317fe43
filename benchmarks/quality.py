"""The scorers on hidden facts, judged by a script that shares no code with them.

The script must take `split DATA SPLIT --salt S` and `links DATA SPLIT PREDICTIONS.csv`, and print
its figures as JSON.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import sparqlmine
from sparqlmine.candidates.method import Method

FIGURES = (
    "accuracy",
    "ap_judged",
    "ap_closed",
    "confident",
    "confident_precision",
    "overconfidence",
    "calibration_error",
)
SCORERS = ("calibrated", "calibrated without rule inputs", "noisy-or", "max")


def semantify(sources: list[Path], scorer: str, output: Path) -> None:
    """Save all predictions of a scorer, which may be one that is blind to the rules.

    That is of no use outside an experiment, so `semantify` has no option for it.
    """
    usual = Method.usual

    def method(*arguments, **options):
        return replace(usual(*arguments, **options), with_rule_evidence="without" not in scorer)

    with patch.object(Method, "usual", method):
        sparqlmine.semantify(sources, scorer=scorer.split()[0], min_confidence=0).save(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", type=Path, help="the script")
    parser.add_argument("sets", nargs="+", type=Path, help="folders with facts, links and types")
    parser.add_argument("--salts", nargs="+", required=True)
    arguments = parser.parse_args()

    def judge(*words: object) -> dict[str, float]:
        return json.loads(subprocess.check_output([sys.executable, arguments.judge, *words]))

    print(f"| Data | Scorer | {' | '.join(FIGURES)} |\n" + "|---" * (2 + len(FIGURES)) + "|")
    for data in arguments.sets:
        results = {scorer: [] for scorer in SCORERS}
        for salt in arguments.salts:
            with tempfile.TemporaryDirectory() as name:
                split = Path(name)
                output = split / "predictions.csv"
                judge("split", data, split, "--salt", salt)
                sources = [split / "facts.nt.gz", data / "links.nt.gz", *data.glob("types*.nt.gz")]
                for scorer, figures in results.items():
                    semantify(sources, scorer, output)
                    figures.append(judge("links", data, split, output))
        for scorer, figures in results.items():
            means = [statistics.mean(one[figure] for one in figures) for figure in FIGURES]
            cells = [
                f"{mean:,.0f}" if f == "confident" else f"{mean:.3f}"
                for f, mean in zip(FIGURES, means, strict=True)
            ]
            print(f"| {data.name} | {scorer} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
