"""Writes a large generated graph as compressed N-Triples, with the answers that were planted in it.

tiles-N    N renamed parts of dbpedia-pool. Ten have 18 million triples.
films-N    N renamed copies of dbpedia-films. Sixty-four have 18 million triples.
dbpedia-N  N percent of the size of English DBpedia, with abstracts. All is 220 million triples.
"""

import argparse
import json
import re
from pathlib import Path

from shapes import dbpedia, films, tiles
from shapes.planting import Answers

_ANSWERS = "answers.json"


def shape(text: str) -> str:
    """Check the name of a shape on the command line, such as tiles-10."""
    if not re.fullmatch(r"(tiles|films|dbpedia)-[1-9]\d*", text):
        raise argparse.ArgumentTypeError("give tiles-N, films-N or dbpedia-N")
    return text


def grow(data: Path, folder: Path, shape: str, seed: int = 0) -> None:
    """Write a graph of this shape into a folder, with its planted answers beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    kind, size = shape.split("-")
    if kind == "tiles":
        answers = tiles.grow(data / "dbpedia-pool", folder, int(size), seed)
    elif kind == "films":
        answers = films.grow(data / "dbpedia-films", folder, int(size))
    else:
        answers = dbpedia.grow(folder, int(size), seed)
    (folder / _ANSWERS).write_text(json.dumps(answers._asdict()))


def answers_in(folder: Path) -> Answers:
    """The answers that `grow` planted in this folder's graph."""
    return Answers(**json.loads((folder / _ANSWERS).read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder with dbpedia-pool and dbpedia-films")
    parser.add_argument("folder", type=Path, help="where to write the files")
    parser.add_argument("shape", type=shape)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    grow(arguments.data, arguments.folder, arguments.shape, arguments.seed)


if __name__ == "__main__":
    main()
