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
from sklearn.metrics import average_precision_score
from speed import as_table, facts_of

import sparqlmine
from sparqlmine.arrays import contains, joined, swapped, unpack
from sparqlmine.evaluation.triads import judge_step_one
from sparqlmine.tasks.triads.cleaning import cleaned
from sparqlmine.tasks.triads.finder import hiding
from sparqlmine.tasks.triads.pair_scores import METHODS, Training
from sparqlmine.tasks.triads.triad_graph import TriadGraph


def quality(script: Path, data: Path, salts: list[str], work: Path) -> None:
    def judge(*words: object) -> dict[str, float]:
        return json.loads(subprocess.check_output([sys.executable, script, *words]))

    types, table = list(data.glob("types*.nt.gz")), work / "table.csv"
    for method in METHODS:
        sparqlmine.triads([data / "facts.nt.gz", *types], method=method).save_pairs(table)
        print(data.name, method, judge("triads", data, table), flush=True)
    accuracies = []
    for salt in salts:
        judge("split-pairs", data, work, "--salt", salt)
        sparqlmine.triads([work / "facts.nt.gz", *types], min_confidence=0).save(table)
        accuracies.append(judge("relations", work, table)["accuracy"])
    print(data.name, f"step two: {statistics.mean(accuracies):.3f}, the mean of {accuracies}")


def where_links_are_known(data: Path) -> None:
    """Average precision on a graph that has links only for the pages in link-scope.txt."""
    graph = sparqlmine.open_graph(sorted(data.glob("*.nt.gz")))
    pages = {line.strip("<>") for line in (data / "link-scope.txt").read_text("utf-8").split()}
    known = np.array([iri in pages for iri in graph.edges.terms])
    triads = TriadGraph(cleaned(graph.edges), None)
    training = Training(triads, *triads.sample(0), 0, 2)
    rankers = {name: method(training) for name, method in METHODS.items()}
    rankers["adamic-adar"] = lambda part: part.adamic_adar
    parts = [part for block in triads.blocks for part in triads.open_triads(block)]
    pairs, links = np.concatenate([part.pairs for part in parts]), graph.edges.links
    kept = np.logical_or(*(known[ends] for ends in unpack(pairs)))
    linked = (contains(links, pairs) | contains(links, swapped(pairs)))[kept]
    print(f"{data.name}: {kept.sum():,} pairs, base rate {linked.mean():.3f}")
    for name, rank in rankers.items():
        scores = np.concatenate([rank(part) for part in parts])[kept]
        print(f"{data.name} {name}: {average_precision_score(linked, scores):.3f}")


def on_hidden_facts(data: Path) -> None:
    """Step one with no links to judge by: it should rank the pairs whose facts were hidden."""
    edges = sparqlmine.open_graph([facts_of(data), *data.glob("types*.nt.gz")]).edges
    visible, hidden = hiding(TriadGraph(cleaned(edges), None), 0, 0)
    result = judge_step_one(visible, joined(list(hidden.values())), 0, 2)
    figures = {name: round(own.ap, 3) for name, own in result.methods.items()}
    print(f"{data.name}, hidden facts: base rate {result.base_rate:.3f}, {figures}", flush=True)


def estimates(data: Path) -> None:
    network = TriadGraph(cleaned(sparqlmine.open_graph(data / "facts.nt.gz").edges), None).network
    exact, estimated = network.exact_centrality(), network.estimated_centrality(0, 2)
    for name, ours, theirs in zip(exact._fields, estimated, exact, strict=True):
        print(f"{name}: rank correlation {spearmanr(ours, theirs).statistic:.3f} with networkx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("judge", type=Path, help="the script")
    parser.add_argument("data", type=Path, help="a folder with facts, links and types")
    parser.add_argument("--salts", nargs="+", required=True)
    parser.add_argument("--partial", type=Path, help="a folder with links for some pages only")
    parser.add_argument("--others", type=Path, nargs="+", default=[], help="folders with facts")
    parser.add_argument("--large", type=Path, help="a folder with a large graph, to time")
    parser.add_argument("--amie", help="its command line, to time it on that graph")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        quality(arguments.judge, arguments.data, arguments.salts, work)
        estimates(arguments.data)
        if arguments.partial:
            where_links_are_known(arguments.partial)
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
