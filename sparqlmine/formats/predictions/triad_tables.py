"""Open pairs, and the data sets dbp0 to dbp3, as streamed CSV."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from sparqlmine.candidates.triads.finder import Finder
from sparqlmine.candidates.triads.pair_features import FEATURES, PairFeatures
from sparqlmine.candidates.triads.relation_rules import UNCONNECTED, BalancedSample
from sparqlmine.candidates.triads.triad_graph import Triads, leads_to_c, relation_of
from sparqlmine.errors import UsageError
from sparqlmine.formats.files import csv_text, output_format, write_text
from sparqlmine.formats.overwriting import DATA_SET, PAIRS
from sparqlmine.runtime.arrays import Ints, offsets, unpack
from sparqlmine.runtime.progress import stage

Row = Sequence[object]
_ITEMS = ("subject", "object", "a_to_b", "b_to_c")


def set_paths(folder: Path) -> list[Path]:
    """The files of the data sets dbp0 to dbp3 in a folder."""
    return [folder / f"dbp{number}.csv" for number in range(4)]


def check_sets(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse the folder if any of the four files may not be written, before the first is."""
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Give --save-sets a folder.")
    read = list(inputs)
    for path in set_paths(folder) if folder.is_dir() else ():
        output_format(path, ("csv",), read, DATA_SET)


class TriadTables:
    """Writes what a finder learns from. A cell of several relations has spaces between them."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._graph = finder.graph
        self._terms = finder.graph.edges.terms
        self._relations = finder.graph.index.relations

    def save_pairs(self, path: Path) -> None:
        """Write every open pair with its score in step one."""

        def rows() -> Iterator[Row]:
            for pairs, scores in self._finder.scored_pairs():
                shown = map("{:.6g}".format, scores.tolist())
                yield from zip(*self._ends(pairs), shown, strict=True)

        with stage(f"Writing {path.name}"):
            write_text(path, csv_text(("subject", "object", "score"), rows()), PAIRS)

    def save_sets(self, folder: Path, inputs: Iterable[Path] = ()) -> None:
        """Write dbp0.csv to dbp3.csv, none of which may be one of the `inputs`."""
        check_sets(folder, inputs)
        folder.mkdir(parents=True, exist_ok=True)
        plan = self._finder.plan
        tables = {
            "dbp0": (("subject", "predicate", "object"), self._facts()),
            "dbp1": ((*_ITEMS, "closed", "a_to_c"), self._pairs(None)),
            "dbp2": (
                (*_ITEMS, "closed", "a_to_c", *FEATURES),
                self._pairs(PairFeatures(self._graph, plan.seed, plan.jobs)),
            ),
            "dbp3": ((*_ITEMS, "class", "weight"), self._balanced()),
        }
        for name, (columns, rows) in tables.items():
            with stage(f"Writing {name}.csv"):
                write_text(folder / f"{name}.csv", csv_text(columns, rows), DATA_SET)

    def _facts(self) -> Iterator[Row]:
        for relation, pairs in self._graph.edges.facts.items():
            yield from ((s, relation, o) for s, o in zip(*self._ends(pairs), strict=True))

    def _pairs(self, features: PairFeatures | None) -> Iterator[Row]:
        graph = self._graph
        for block in graph.blocks:
            for triads in graph.described(graph.pairs(block)):
                facts = self._cells(*graph.facts_between(triads.pairs), len(triads))
                numbers = features(triads).T.tolist() if features else []
                shown = [map("{:.6g}".format, column) for column in numbers]
                closed = triads.closed.astype(int).tolist()
                yield from zip(*self._items(triads), closed, facts, *shown, strict=True)

    def _balanced(self) -> Iterator[Row]:
        triads, classes, weights = BalancedSample.of(
            self._finder.training, self._finder.plan.relations
        )
        names = ["" if number == UNCONNECTED else self._relations[number] for number in classes]
        yield from zip(*self._items(triads), names, np.round(weights, 4).tolist(), strict=True)

    def _ends(self, pairs: Ints) -> list[list[str]]:
        return [[self._terms[entity] for entity in ends.tolist()] for ends in unpack(pairs)]

    def _items(self, triads: Triads) -> list[list[str]]:
        rows, items = unpack(triads.items)
        to_c = leads_to_c(items)
        relations = relation_of(items)
        return [
            *self._ends(triads.pairs),
            self._cells(rows[~to_c], relations[~to_c], len(triads)),
            self._cells(rows[to_c], relations[to_c], len(triads)),
        ]

    def _cells(self, rows: Ints, relations: Ints, size: int) -> list[str]:
        names = [self._relations[number] for number in relations.tolist()]
        starts = offsets(rows, size).tolist()
        return [" ".join(names[starts[row] : starts[row + 1]]) for row in range(size)]
