"""The default `semantify` on grown graphs, beside pyoxigraph merely iterating over their files."""

import argparse
import csv
import sys
from pathlib import Path

from growing import FILES, grow, planted_rules
from processes import SPARQLMINE, once

ITERATE = """import gzip, sys, pyoxigraph
for path in sys.argv[1:]:
    for quad in pyoxigraph.parse(gzip.open(path), pyoxigraph.RdfFormat.N_TRIPLES):
        pass"""
TRIPLES_PER_TILE = 1_820_000


def worst_error(rules: Path) -> float:
    with rules.open(encoding="utf-8") as lines:
        found = {
            row["rule"]: row["pca_confidence"] for row in csv.DictReader(lines, delimiter="\t")
        }
    return max(abs(float(found[rule]) - planted) for rule, planted in planted_rules().items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path, help="the folder of dbpedia-pool")
    parser.add_argument("work", type=Path, help="a folder for the graphs, which are kept")
    parser.add_argument("--tiles", type=int, nargs="+", default=[1, 10])
    arguments = parser.parse_args()
    columns = "Triples | Iterating | `semantify` | Ratio | Bytes a triple | Worst error | `mine`"
    print(f"| {columns} |\n" + "|---" * 7 + "|")
    for tiles in arguments.tiles:
        folder, triples = arguments.work / f"tiles-{tiles}", tiles * TRIPLES_PER_TILE
        files = [folder / f"{name}.nt.gz" for name in FILES]
        if not folder.exists():
            grow(arguments.pool, folder, tiles)
        peer = once([sys.executable, "-c", ITERATE, *files])
        mine = once([*SPARQLMINE, "mine", *files, "-o", folder / "mined.tsv"])
        outputs = ["-o", folder / "predictions.ttl", "--save-rules", folder / "rules.tsv"]
        ours = once([*SPARQLMINE, "semantify", *files, *outputs])
        ratios = f"{ours.seconds / peer.seconds:.1f} | {ours.megabytes * 2**20 / triples:.0f}"
        error = worst_error(folder / "rules.tsv")
        print(
            f"| {triples:,} | {peer.seconds:.1f} s | {ours} | {ratios} | {error:.3f} | {mine} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
