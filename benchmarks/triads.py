"""Both steps of `triads`, judged by a script that shares no code with them; and its cost.

The script must take `triads DATA PAIRS.csv`, `split-pairs DATA SPLIT --salt S` and
`relations SPLIT PREDICTIONS.csv`, and print its figures as JSON.
"""

import argparse
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from processes import SPARQLMINE, once
from scipy.stats import spearmanr
from speed import as_table, facts_of

import sparqlmine
from sparqlmine.candidates.triads.finder import Finder, Plan
from sparqlmine.candidates.triads.pair_scores import METHODS
from sparqlmine.candidates.triads.triad_graph import fold_of
from sparqlmine.evaluation.triads import judge_step_one
from sparqlmine.runtime.arrays import joined

PLAN = Plan(method="combined", relations=frozenset(), seed=0, jobs=2)


def quality(script: Path, data: Path, salts: list[str], work: Path) -> None:
    """Print the script's figures for each method's pairs, and for the relations of each scorer."""

    def judge(*words: object) -> dict[str, float]:
        return json.loads(subprocess.check_output([sys.executable, script, *words]))

    table = work / "table.csv"
    for method in METHODS:
        sparqlmine.triads(data / "facts.nt.gz", method=method, scorer="apriori").save_pairs(table)
        print(data.name, method, judge("triads", data, table), flush=True)
    runs = [("calibrated", "combined"), *(("apriori", method) for method in METHODS)]
    accuracies = {run: [] for run in runs}
    predictions = work / "predictions.csv"
    for salt in salts:
        judge("split-pairs", data, work, "--salt", salt)
        graph = sparqlmine.open_graph([work / "facts.nt.gz", *data.glob("types*.nt.gz")])
        for scorer, method in runs:
            found = sparqlmine.triads(graph, scorer=scorer, method=method, min_confidence=0)
            found.save(predictions)
            accuracies[scorer, method].append(judge("relations", work, predictions)["accuracy"])
    for run, figures in accuracies.items():
        print(data.name, *run, f"{statistics.mean(figures):.3f}, the mean of {figures}")


def step_one(finder: Finder, truth: np.ndarray, title: str) -> None:
    """Print each method's average precision, and how many of its top 100 pairs are in `truth`."""
    result = judge_step_one(finder, truth)
    print(f"{title}: {result.open_triads:,} pairs, base rate {result.base_rate:.3f}")
    for name, figures in result.methods.items():
        print(f"  {name}: {figures.ap:.3f} ({100 * figures.precision_at_100:.0f})", flush=True)


def on_links(data: Path) -> None:
    """Judge step one by the graph's links, which it does not see."""
    edges = sparqlmine.open_graph(sorted(data.glob("*.nt.gz"))).edges
    step_one(Finder(edges, None, PLAN), edges.links, f"{data.name}, links")


def on_hidden_facts(data: Path) -> None:
    """Step one with no links to judge by: it should rank the pairs whose facts were hidden."""
    whole = data / "graph.nt.gz"
    edges = sparqlmine.open_graph(whole if whole.exists() else facts_of(data)).edges
    hidden = {r: keys[fold_of(keys, 10, 0) == 0] for r, keys in edges.facts.items()}
    finder = Finder(edges.without(hidden), None, PLAN)
    step_one(finder, joined(list(hidden.values())), f"{data.name}, hidden facts")


def estimates(data: Path) -> None:
    """Print how well the estimated centralities agree with the exact ones."""
    network = Finder(sparqlmine.open_graph(data / "facts.nt.gz").edges, None, PLAN).graph.network
    exact, estimated = network.exact_centrality(), network.estimated_centrality(0, 2)
    for name, ours, theirs in zip(exact._fields, estimated, exact, strict=True):
        print(f"{name}: rank correlation {spearmanr(ours, theirs).statistic:.3f} with networkx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", type=Path, help="the script")
    parser.add_argument("data", type=Path, help="a folder with facts, links and types")
    parser.add_argument("--salts", nargs="+", required=True)
    parser.add_argument("--linked", type=Path, nargs="+", default=[], help="folders with links")
    parser.add_argument("--others", type=Path, nargs="+", default=[], help="folders with facts")
    parser.add_argument("--large", type=Path, help="a folder with a large graph, to time")
    parser.add_argument("--amie", help="its command line, to time it on that graph")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        quality(arguments.judge, arguments.data, arguments.salts, work)
        estimates(arguments.data)
        for linked in arguments.linked:
            on_links(linked)
        for other in arguments.others:
            on_hidden_facts(other)
        if large := arguments.large:
            print(
                "triads:",
                once([*SPARQLMINE, "triads", *large.glob("*.nt.gz"), "-o", work / "out.ttl"]),
            )
            if arguments.amie:
                table = as_table(large / "facts.nt.gz", work / "facts.tsv")
                print("AMIE:", once([*shlex.split(arguments.amie), table]))


if __name__ == "__main__":
    main()
