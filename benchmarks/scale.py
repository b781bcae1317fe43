"""The default `semantify` on generated graphs, beside pyoxigraph merely parsing their files."""

import argparse
import csv
import sys
import tempfile
from pathlib import Path

from growing import answers_in, shape
from processes import SPARQLMINE, once
from shapes.planting import Answers

ITERATE = """import gzip, sys, pyoxigraph
for path in sys.argv[1:]:
    for quad in pyoxigraph.parse(gzip.open(path), pyoxigraph.RdfFormat.N_TRIPLES):
        pass"""
COLUMNS = (
    *("Graph", "Triples", "Iterating", "`semantify`", "Ratio", "Bytes a triple"),
    *("Planted rules found", "Worst error", "Recall", "Precision"),
)


def rule_figures(answers: Answers, rules: Path) -> list[str]:
    """How many planted rules were found, and the largest error in their PCA confidence."""
    with rules.open(encoding="utf-8") as lines:
        found = {
            row["rule"]: row["pca_confidence"] for row in csv.DictReader(lines, delimiter="\t")
        }
    errors = [
        abs(float(found[rule]) - planted)
        for rule, planted in answers.rules.items()
        if rule in found
    ]
    return [f"{len(errors)} of {len(answers.rules)}", f"{max(errors):.3f}" if errors else ""]


def fact_figures(answers: Answers, predictions: Path) -> list[str]:
    """Recall of the withheld facts, and precision of all predictions for their relations."""
    withheld = {tuple(term[1:-1] for term in line.split()[:3]) for line in answers.withheld}
    relations = {relation for _, relation, _ in withheld}
    with predictions.open(encoding="utf-8-sig", newline="") as lines:
        predicted = {tuple(row[:3]) for row in csv.reader(lines) if row[1] in relations}
    right = len(predicted & withheld)
    return [f"{right / len(facts):.1%}" if facts else "" for facts in (withheld, predicted)]


def measure(graph: Path, work: Path) -> list[object]:
    """Run both programs on a generated graph, and return its row of the table."""
    files = sorted(graph.glob("*.nt.gz"))
    predictions, rules = work / "predictions.csv", work / "rules.tsv"
    peer = once([sys.executable, "-c", ITERATE, *files])
    ours = once([*SPARQLMINE, "semantify", *files, "-o", predictions, "--save-rules", rules])
    answers = answers_in(graph)
    return [
        *(graph.name, f"{answers.triples:,}", f"{peer.seconds:.1f} s", ours),
        f"{ours.seconds / peer.seconds:.1f}",
        f"{ours.megabytes * 2**20 / answers.triples:.0f}",
        *rule_figures(answers, rules),
        *fact_figures(answers, predictions),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with dbpedia-pool and dbpedia-films")
    parser.add_argument(
        "graphs",
        nargs="+",
        type=lambda text: Path(text) if Path(text).is_dir() else shape(text),
        help="a shape of growing.py, which is written to a temporary folder and deleted "
        "afterwards; or a folder that growing.py wrote, which is left as it is",
    )
    arguments = parser.parse_args()
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for graph in arguments.graphs:
        with tempfile.TemporaryDirectory() as work:
            folder = graph if isinstance(graph, Path) else Path(work, graph)
            if folder is not graph:
                # On Linux, a process's peak memory starts from that of its parent.
                script = Path(__file__).with_name("growing.py")
                once([sys.executable, script, arguments.data, folder, graph])
            print("|", " | ".join(map(str, measure(folder, Path(work)))), "|", flush=True)


if __name__ == "__main__":
    main()
