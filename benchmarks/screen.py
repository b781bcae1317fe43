"""How many predictions the screen loses, against a run that scores every candidate."""

import argparse
from itertools import takewhile
from pathlib import Path

from speed import facts_of
from truth import files_of

import sparqlmine

LEVELS = (0.7, 0.5, 0.1)
WITH_LINKS = ("dbpedia-films", "dbpedia-people")
WITHOUT_LINKS = ("codex-s", "wn18rr", "yago2-sample", "fb15k-237")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with a folder for each data set")
    data = parser.parse_args().data
    runs = [(n, sparqlmine.semantify, files_of(data / n, "links literals")) for n in WITH_LINKS]
    runs += [(name, sparqlmine.predict, [facts_of(data / name)]) for name in WITHOUT_LINKS]
    for name, command, files in runs:
        with sparqlmine.open_graph(files) as graph:
            every = command(graph, min_confidence=0)
            best = list(takewhile(lambda one: one.confidence >= min(LEVELS), every))
            cells = [name, f"`{command.__name__}`"]
            for level in LEVELS:
                wanted = {one.triple for one in best if one.confidence >= level}
                found = {one.triple for one in command(graph, min_confidence=level)}
                cells.append(f"{len(wanted - found)} of {len(wanted):,}")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
