"""`evaluate ranking` beside AnyBURL, which gets our whole time for its learning alone.

Our saved rankings also go through AnyBURL's evaluation, which shares no code with ours.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from processes import SPARQLMINE, once
from speed import as_table

SETS = ("wn18rr", "codex-s", "fb15k-237")
SPLITS = {"train": "PATH_TRAINING", "valid": "PATH_VALID", "test": "PATH_TEST"}


def anyburl(jar: Path, program: str, work: Path, **settings: object) -> str:
    """Run one of AnyBURL's programs on the splits in `work`, and return what it prints."""
    settings |= {key: work / f"{split}.txt" for split, key in SPLITS.items()}
    settings |= {"WORKER_THREADS": os.cpu_count(), "TOP_K": 100, "TOP_K_OUTPUT": 100}
    config = work / "config"
    config.write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))
    command = ["java", "-Xmx8G", "-cp", jar, f"de.unima.ki.anyburl.{program}", config]
    checked = program != "Learn"  # which exits with 1 even when it succeeds
    return subprocess.run(command, check=checked, capture_output=True, text=True).stdout


def their_mrr(jar: Path, work: Path, rankings: Path) -> str:
    """The mean reciprocal rank that AnyBURL's evaluation gives a file of rankings."""
    return re.findall(r"\d\.\d+", anyburl(jar, "Eval", work, PATH_PREDICTIONS=rankings))[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a folder for each data set")
    parser.add_argument("--anyburl", type=Path, required=True, help="its jar")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument(
        "--no-joined-pairs",
        action="store_true",
        help="do not let the ranker see which pairs a training fact joins",
    )
    arguments = parser.parse_args()
    columns = "Data | Cost | MRR | Hits at 1 | At 3 | At 10 | MRR by AnyBURL's code | AnyBURL's MRR"
    print(f"| {columns} |\n" + "|---" * 8 + "|")
    for name in arguments.sets:
        with tempfile.TemporaryDirectory() as folder:
            work = Path(folder)
            jar = arguments.anyburl
            flags = []
            if arguments.no_joined_pairs:
                flags.append("--no-joined-pairs")
            for split in SPLITS:
                flags += [
                    f"--{split}",
                    as_table(arguments.data / name / f"{split}.tsv.gz", work / f"{split}.txt"),
                ]
            command = [
                *SPARQLMINE,
                "evaluate",
                "ranking",
                *flags,
                "--json",
                "--save-rankings",
                work / "ours.txt",
            ]
            cost = once(command, output=work / "report.json")
            report = json.loads((work / "report.json").read_text())
            figures = [
                f"{report[key]:.3f}" for key in ("mrr", "hits_at_1", "hits_at_3", "hits_at_10")
            ]
            cells = [name, str(cost), *figures, their_mrr(jar, work, work / "ours.txt")]
            print(f"| {' | '.join(cells)} ", end="", flush=True)
            seconds = round(cost.seconds)
            length = 5 if name == "wn18rr" else 3  # as its authors advise
            anyburl(
                jar,
                "Learn",
                work,
                PATH_OUTPUT=work / "rules",
                SNAPSHOTS_AT=seconds,
                MAX_LENGTH_CYCLIC=length,
            )
            anyburl(
                jar,
                "Apply",
                work,
                PATH_RULES=work / f"rules-{seconds}",
                PATH_OUTPUT=work / "theirs.txt",
            )
            print(f"| {their_mrr(jar, work, work / 'theirs.txt')} |", flush=True)


if __name__ == "__main__":
    main()
