"""Requests and time against real servers on loopback, and whether the results equal the files'."""

import argparse
import csv
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from processes import SPARQLMINE, once
from speed import as_table, facts_of

from sparqlmine.sources.source import Sources
from sparqlmine.terms.names import Names

sys.path.append(str(Path(__file__).parents[1]))
from tests.support.servers import Oxigraph, Virtuoso

SERVERS = {"oxigraph": Oxigraph, "virtuoso": Virtuoso, "virtuoso-100": partial(Virtuoso, rows=100)}
PAPER = "semantify --scorer noisy-or --min-confidence 0"
JOBS = {
    "codex-s": ("mine --engine index", "mine --engine sparql"),
    "dbpedia-films": (f"{PAPER} --engine index", f"{PAPER} --engine sparql", "semantify"),
    "dbpedia-pool": ("predict",),
}


def run(job: str, sources: list[object], work: Path) -> tuple[list[object], int, float]:
    """The rows that the job writes, its requests and its seconds.

    The edits are left out, since a server's name the graph that holds the facts.
    """
    output = work / ("out.tsv" if job.startswith("mine") else "out.csv")
    start = time.perf_counter()
    report = subprocess.check_output(
        [*SPARQLMINE, *job.split(), *sources, "-o", output, "--json", "--quiet"]
    )
    seconds = time.perf_counter() - start
    with output.open(encoding="utf-8-sig", newline="") as lines:
        table = csv.DictReader(lines, delimiter="," if output.suffix == ".csv" else "\t")
        rows = [row | {"edit": ""} for row in table if row.get("confidence", "a rule")]
    return rows, json.loads(report)["requests"], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a folder for each data set")
    parser.add_argument("--amie", help="its command line, to time it on codex-s in the same run")
    parser.add_argument("--sets", nargs="+", default=list(JOBS))
    parser.add_argument("--servers", nargs="+", default=list(SERVERS))
    arguments = parser.parse_args()
    print(
        "| Data | Server | Command | Requests | Seconds | Same as from files |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        os.environ["SPARQLMINE_CACHE"] = str(work / "checkpoints")
        for data_set in arguments.sets:
            folder = arguments.data / data_set
            files = sorted(folder.glob("*.nt.gz")) or [facts_of(folder)]
            text = "".join(f"{quad} .\n" for quad in Sources.of(files).quads(Names()))
            plain = {job: job.partition(" --engine")[0] for job in JOBS[data_set]}
            expected = {job: run(job, files, work)[0] for job in set(plain.values())}
            for kind in arguments.servers:
                with SERVERS[kind](work / f"{data_set}-{kind}") as server:
                    server.load(text, "urn:data")
                    for job in JOBS[data_set]:
                        written, requests, seconds = run(job, [server.url], work)
                        same = "yes" if written == expected[plain[job]] else "NO"
                        cost = f"{requests:,} | {seconds:.1f}"
                        print(f"| {data_set} | {kind} | `{job}` | {cost} | {same} |", flush=True)
        if arguments.amie:
            table = as_table(facts_of(arguments.data / "codex-s"), work / "facts.tsv")
            print(f"\nAMIE on codex-s, from a file: {once([*shlex.split(arguments.amie), table])}")


if __name__ == "__main__":
    main()
