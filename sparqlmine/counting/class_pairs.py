"""Counts pairs of entities by the classes of their two ends, cell by cell."""

from collections.abc import Sequence

import numpy as np

from sparqlmine.graph.index.counts import Counts
from sparqlmine.graph.index.signatures import Signatures
from sparqlmine.runtime.arrays import Ints, unpack
from sparqlmine.runtime.compiling import kernel

Classes = tuple[str, str]


class ClassPairs:
    """Made from the number of pairs in each cell; see `LinksAndTypes.cells`."""

    def __init__(self, classes: Signatures, cells: Counts) -> None:
        self._classes, self._counts = classes, cells.counts
        self._cells = cells.keys

    def frequent(self, least: int, among: Sequence[str]) -> dict[Classes, int]:
        """The pairs of these classes that hold `least` pairs or more, with their counts."""
        classes = self._classes
        usable = np.array([classes.numbers[name] for name in among], int)
        rows, columns = (
            np.flatnonzero(
                classes.by_class(np.bincount(signatures, self._counts, classes.count))[usable]
                >= least
            )
            for signatures in unpack(self._cells >> 1)
        )
        counts = self._table(usable[rows], usable[columns])
        row, column = np.nonzero(counts >= least)
        cells = rows[row].tolist(), columns[column].tolist(), counts[row, column].tolist()
        return {(among[c], among[d]): count for c, d, count in zip(*cells, strict=True)}

    def of(self, wanted: Sequence[Classes]) -> list[int]:
        """How many pairs lie in each of the wanted pairs of classes."""
        numbers = self._classes.numbers
        (rows, row), (columns, column) = (
            np.unique(
                np.array([numbers.get(pair[end], -1) for pair in wanted], int), return_inverse=True
            )
            for end in (0, 1)
        )
        return list(self._table(rows, columns)[row, column].tolist())

    def _table(self, rows: Ints, columns: Ints) -> Ints:
        """Class -1 is one that the graph lacks."""
        places = np.full((2, len(self._classes.numbers) + 1), -1)
        places[0, rows], places[1, columns] = np.arange(len(rows)), np.arange(len(columns))
        table = np.zeros((len(rows), len(columns)), np.int64)
        _add(self._classes.first, self._classes.classes, self._cells, self._counts, places, table)
        return table


@kernel
def _add(first: Ints, classes: Ints, cells: Ints, counts: Ints, places: Ints, table: Ints) -> None:
    """The cells are sorted by their first end, so those with no wanted class there are skipped."""
    start = 0
    while start < len(cells):
        x = cells[start] >> 33
        end = start + np.searchsorted(cells[start:], (x + 1) << 33)
        for x_class in classes[first[x] : first[x + 1]]:
            row = places[0, x_class]
            if row >= 0:
                for cell in range(start, end):
                    y = cells[cell] >> 1 & 0xFFFFFFFF
                    for y_class in classes[first[y] : first[y + 1]]:
                        column = places[1, y_class]
                        if column >= 0:
                            table[row, column] += counts[cell]
        start = end
