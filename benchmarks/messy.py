"""The default `semantify` on a DBpedia extract, clean and with the clutter of the real dumps."""

import argparse
import sys
import tempfile
from pathlib import Path

from processes import SPARQLMINE, in_turns

sys.path.append(str(Path(__file__).parents[1]))
from tests.support.real_shapes import write_clutter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with facts, links and types")
    parser.add_argument("ontology", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    data = arguments.data
    with tempfile.TemporaryDirectory() as work:
        clutter = write_clutter(
            Path(work, "clutter.nt"), data / "facts.nt.gz", data / "links.nt.gz"
        )
        clean = [*SPARQLMINE, "semantify", "-o", Path(work, "out.ttl"), *data.glob("*.nt.gz")]
        costs = in_turns(
            {"clean": clean, "messy": [*clean, clutter, arguments.ontology]}, arguments.runs
        )
    print(*(f"{name}: {cost}" for name, cost in costs.items()), sep="\n")
    print(f"{costs['messy'].seconds / costs['clean'].seconds:.2f} times as long")


if __name__ == "__main__":
    main()
