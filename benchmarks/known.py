"""Reads what a data set's folder `truth` knows."""

import csv
import gzip
from collections.abc import Callable
from pathlib import Path

from pyoxigraph import Literal, RdfFormat, parse

Fact = tuple[str, str, str]


def triples_in(path: Path) -> set[Fact]:
    """With each term as a finding has it."""
    with gzip.open(path) as lines:
        return {
            tuple(str(term) if isinstance(term, Literal) else term.value for term in quad.triple)
            for quad in parse(lines, RdfFormat.N_TRIPLES, lenient=True)
        }


def judge_of(folder: Path) -> Callable[[Fact], bool | None]:
    """Whether a fact is true, by complete lists of values or else by the later additions."""
    if (complete := folder / "truth/complete.tsv.gz").exists():
        with gzip.open(complete, "rt", encoding="utf-8") as lines:
            rows = csv.reader(lines, delimiter="\t")
            truth = {(s, p): set(values.split()) for s, p, values in rows}
        return lambda fact: fact[2] in truth[fact[:2]] if fact[:2] in truth else None
    return triples_in(folder / "truth/added.nt.gz").__contains__
