"""OpenKE's layout: rows of numbers for head, tail and relation, and two files that name them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.sources.files.table import SAMPLE_ROWS, Row, Table


class OpenKeTable:
    """Like a `Table` with a header. Where a file of names is missing, the numbers are the names."""

    description, separator, by_lines, has_header = "OpenKE", " ", False, True

    def __init__(self, file: DataFile) -> None:
        self.file = file
        self._entities = _names(file.sibling("entity2id.txt"))
        self._relations = _names(file.sibling("relation2id.txt"))

    @property
    def sample(self) -> list[Row]:
        return list(islice(self.rows(), SAMPLE_ROWS))

    def rows(self) -> Iterator[Row]:
        yield 0, ["head", "tail", "relation"]
        for number, line in _lines(self.file):
            if len(ids := line.split()) != 3:
                raise self.file.error(number, "expected three numbers: head, tail and relation")
            columns = zip((self._entities, self._entities, self._relations), ids, strict=True)
            try:
                yield number, [names[key] if names else key for names, key in columns]
            except KeyError as error:
                problem = f"{error} is not in entity2id.txt or relation2id.txt"
                raise self.file.error(number, problem) from None


def _lines(file: DataFile) -> Iterator[tuple[int, str]]:
    """The filled lines, without the first if that only counts the others."""
    for first_line, text in Table(replace(file, format="tsv"), refuses_doubt=True).texts():
        for number, line in enumerate(map(str.strip, text.split("\n")), first_line):
            if line and not (number == 1 and line.isdigit()):
                yield number, line


def _names(file: DataFile | None) -> dict[str, str]:
    names: dict[str, str] = {}
    if file is not None:
        for number, line in _lines(file):
            if not (parts := re.fullmatch(r"(.*\S)\s+([0-9]+)", line)):
                raise file.error(number, "expected a name and its number")
            names[parts[2]] = parts[1]
    return names
