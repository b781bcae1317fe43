"""Gives IRIs their numbers while a source is read."""

import re
from collections.abc import Callable

import numpy as np

from sparqlmine.arrays import Ints, distinct
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.cells import cell_iri
from sparqlmine.sources.files.rdf import unescaped
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.names import Names, is_iri
from sparqlmine.terms.scope import Patterns

UNREAD, _UNKNOWN = -1, -2
_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*:[^<]*")


class Ids(dict[str, int]):
    """Numbers IRIs as they are first seen. An invalid one gets the number of its mended form."""

    def __init__(self, excluded: Patterns, faults: Faults) -> None:
        self._excluded, self._faults = excluded or None, faults
        self.excluded_by_name: set[str] = set()

    def __missing__(self, iri: str) -> int:
        return self.of_valid(iri) if is_iri(iri) else self[self._faults.valid(iri)]

    def of_valid(self, iri: str) -> int:
        if self._excluded is not None and iri in self._excluded:
            self.excluded_by_name.update(self._excluded.iris.intersection([iri]))
            return UNREAD
        return self.setdefault(iri, len(self))

    def of_written(self, text: str) -> int:
        """The id for the text between < and > in N-Triples. ValueError if it is not an IRI."""
        if is_iri(text):
            return self.of_valid(text)
        if not _ABSOLUTE.fullmatch(text):
            raise ValueError(text)
        return self[unescaped(text)]

    def blank(self, label: str) -> str:
        self.setdefault(BLANK + label, len(self))
        return BLANK + label


class CellIds(dict[str, int]):
    """The ids of a table's cells. Raises ValueError for a cell that is no name."""

    def __init__(self, ids: Ids, names: Names) -> None:
        self._ids, self._names = ids, names

    def __missing__(self, cell: str) -> int:
        number = self._ids[cell_iri(cell, self._names)]
        if number != UNREAD:
            self[cell] = number
        return number


class Renumbering:
    """Turns another numbering into ours, looking each number up only when it is first needed."""

    def __init__(
        self,
        texts: Callable[[Ints], list[str]],
        id_of: Callable[[str], int],
        dtype: type = np.int32,
    ) -> None:
        self._texts, self._id_of = texts, id_of
        self._ids: Ints = np.zeros(0, dtype)

    def __call__(self, column: Ints, rows: Ints | slice) -> Ints:
        numbers = column[rows]
        if (top := numbers.max(initial=0)) >= len(self._ids):
            self._ids = np.append(self._ids, np.full(top + 1, _UNKNOWN, np.int32))
        new = distinct(numbers[self._ids[numbers] == _UNKNOWN])
        self._ids[new] = list(map(self._id_of, self._texts(new)))
        return self._ids[numbers]
