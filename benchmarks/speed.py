"""Whole processes beside AMIE, both at their defaults. docs/benchmarks.md says how to run it."""

import argparse
import gzip
import shlex
import tempfile
from pathlib import Path

from processes import SPARQLMINE, in_turns, once

SETS = ("wn18rr", "codex-s", "dbpedia-films", "fb15k-237", "dbpedia-pool")
WITH_SPARQL = SETS[:3]


def facts_of(folder: Path) -> Path:
    """The file of a data set that holds its facts, or its training split."""
    return next(
        path
        for name in ("train.tsv.gz", "facts.nt.gz", "facts.tsv.gz")
        if (path := folder / name).exists()
    )


def as_table(source: Path, target: Path) -> Path:
    """Both programs mine this uncompressed table, which is the form that AMIE reads."""
    with (
        gzip.open(source, "rt", encoding="utf-8") as lines,
        target.open("w", encoding="utf-8") as out,
    ):
        for line in lines:
            out.write(line if "\t" in line else "\t".join(line.split(" ")[:3]) + "\n")
    return target


def our_commands(folder: Path, table: Path, work: Path) -> dict[str, list[object]]:
    """The commands to time on a data set, by their names in the table."""
    mine = [*SPARQLMINE, "mine", table, "-o", work / "rules.tsv"]
    commands = {"mine": mine}
    if folder.name in WITH_SPARQL:
        commands["mine --engine sparql"] = [*mine, "--engine", "sparql"]
    if (folder / "links.nt.gz").exists():
        semantify = [*SPARQLMINE, "semantify", *folder.glob("*.nt.gz"), "-o", work / "out.ttl"]
        paper = "--scorer noisy-or --min-confidence 0"
        for flags in ("", paper, f"{paper} --engine sparql"):
            commands[f"semantify {flags}".strip()] = [*semantify, *flags.split()]
    return commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a folder for each data set")
    parser.add_argument("--amie", required=True, help="its command line, less the file to mine")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    print(
        "| Data | Command | Ours | AMIE | Times faster | Share of its memory |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for data_set in arguments.sets:
            folder = arguments.data / data_set
            table = as_table(facts_of(folder), work / "facts.tsv")
            amie = [*shlex.split(arguments.amie), table]
            ours = our_commands(folder, table, work)
            costs = in_turns({"AMIE": amie, **ours}, arguments.runs)
            peer = costs.pop("AMIE")
            for command, cost in costs.items():
                ratios = (
                    f"{peer.seconds / cost.seconds:.2f} | {cost.megabytes / peer.megabytes:.0%}"
                )
                print(f"| {data_set} | `{command}` | {cost} | {peer} | {ratios} |", flush=True)
        mine = ours["mine"]
        cold, warm = (once(mine, {"NUMBA_CACHE_DIR": str(work / "kernels")}) for _ in range(2))
        print(f"\nCompiling the kernels adds {cold.seconds - warm.seconds:.1f} s to the first run.")


if __name__ == "__main__":
    main()
