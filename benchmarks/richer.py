"""`mine` with constants and with four atoms, beside AMIE with the like options."""

import argparse
import shlex
import tempfile
from pathlib import Path

from processes import SPARQLMINE, once
from speed import as_table, facts_of

JOBS = {"yago2-sample": ("--constants", "-const"), "wn18rr": ("--max-atoms 4", "-maxad 4")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a folder for each data set")
    parser.add_argument("--amie", required=True, help="its command line, less options and file")
    parser.add_argument("--cap", type=float, default=120, help="the most seconds that AMIE gets")
    arguments = parser.parse_args()
    print("| Data | Flags | Rules | Ours | AMIE | Times faster |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        rules, table = Path(name, "rules.tsv"), Path(name, "facts.tsv")
        for data_set, (flags, like) in JOBS.items():
            facts = facts_of(arguments.data / data_set)
            mine = [*SPARQLMINE, "mine", facts, *flags.split(), "-o", rules]
            once(mine)  # a warm-up
            ours = once(mine)
            peer = once(
                [*shlex.split(arguments.amie), *like.split(), as_table(facts, table)],
                cap=arguments.cap,
            )
            over = "over " if peer.seconds >= arguments.cap else ""
            count = rules.read_bytes().count(b"\n") - 1
            costs = f"{ours} | {over}{peer} | {over}{peer.seconds / ours.seconds:.0f}"
            print(f"| {data_set} | `{flags}` | {count:,} | {costs} |", flush=True)


if __name__ == "__main__":
    main()
