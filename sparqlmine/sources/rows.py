"""Triples that a Python program holds: a data frame, an array or any iterable of rows."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.cells import Notation, cell_iri, cell_literal, cell_node
from sparqlmine.sources.files.columns import Columns, find_columns
from sparqlmine.sources.files.table import SAMPLE_ROWS
from sparqlmine.terms.names import Names

_ORIGIN = "The table in memory"
_MISSING = ("None", "nan", "NaN", "<NA>", "NaT")
"""How Python, NumPy and pandas print the values that mean "missing"."""


def header_and_rows(source: Any) -> tuple[Iterable[object], Iterable[Any]]:
    """The names of the columns, if the source has any, and its rows. No library is imported."""
    if hasattr(source, "itertuples"):  # pandas
        return source.columns, source.itertuples(index=False, name=None)
    if hasattr(source, "iter_rows"):  # Polars
        return source.columns, source.iter_rows()
    if hasattr(source, "to_pylist"):  # Arrow
        return (), source.to_pylist()
    if hasattr(source, "mapped_triples"):  # PyKEEN's triples factory, with or without labels
        return header_and_rows(getattr(source, "triples", source.mapped_triples))
    if hasattr(source, "tolist"):  # NumPy and PyTorch
        return getattr(getattr(source, "dtype", None), "names", None) or (), source.tolist()
    if not isinstance(source, Iterable):
        raise SparqlmineError(
            f"A source cannot be of type {type(source).__name__}. "
            "Give a path, a DataFrame, an array or an iterable of triples."
        )
    return (), source


class TripleRows:
    """A copy of the rows as the cells of a table, so that a generator is read only once."""

    def __init__(
        self,
        header: Iterable[object],
        rows: Iterable[Any],
        columns: tuple[str, ...],
        faults: Faults,
    ) -> None:
        """There must be a row. `columns` are those that the user named, if any."""
        self._faults = faults
        self._values: dict[str, object] = {}
        """For each cell that was no plain text, what it was."""
        self.given: dict[str, object] = {}
        """For each IRI that `quads` has yielded, the value that stood for it in the rows."""
        rows = iter(rows)
        sample = list(islice(rows, SAMPLE_ROWS))
        first = sample[0]
        titles = [*header] or [*(first if isinstance(first, Mapping) else _field_names(first))]
        text_of = lru_cache(None, typed=True)(self._text)

        def texts(number: int, row: Any) -> list[str]:
            try:
                values = map(row.get, titles) if isinstance(row, Mapping) else row
                cells = [value if type(value) is str else text_of(value) for value in values]
            except TypeError:
                cells = []
            if len(cells) < 3 or isinstance(row, str | bytes | set) or hasattr(row, "columns"):
                raise _not_a_triple(number, row)
            return cells

        found = _columns(titles, [texts(*numbered) for numbered in enumerate(sample)], columns)
        self._cells: list[str] = []
        for number, row in enumerate(chain(sample, rows)):
            if len(cells := texts(number, row)) != found.width:
                raise _not_a_triple(number, row)
            self._add(number, [cells[place] for place in found.places])
        shown = " → ".join(repr(cell[:80]) for cell in self._cells[:3])
        self.summary = f"in memory: columns {','.join(found.names)}; first triple: {shown}"

    def quads(self, names: Names) -> Iterator[Quad]:
        cells, valid = self._cells, self._faults.valid
        notation = Notation(cells[: 3 * SAMPLE_ROWS], (), "\t", names)
        quoted_names = {cell for cell in cells[0::3] if cell[0] == '"'}

        @cache
        def subject(cell: str) -> NamedNode | BlankNode:
            node = cell_node(f"<{cell}>" if cell[0] == '"' else cell, names, valid)
            if isinstance(node, NamedNode):
                self.given.setdefault(node.value, self._values.get(cell, cell))
            return node

        @cache
        def relation(cell: str) -> NamedNode:
            iri = valid(cell_iri(cell, names))
            self.given.setdefault(iri, self._values.get(cell, cell))
            return NamedNode(iri)

        @cache
        def value(cell: str) -> NamedNode | BlankNode | Literal:
            notation.quote_literals(row := [cells[0], "", cell])
            literal = None if cell in quoted_names else cell_literal(row[2], names, valid)
            return literal or subject(cell)

        for row in zip(cells[0::3], cells[1::3], cells[2::3], strict=True):
            try:
                yield Quad(subject(row[0]), relation(row[1]), value(row[2]))
            except ValueError as error:
                raise SparqlmineError(f"{_ORIGIN} has the row {row}: {error}. Mend it.") from None

    def _add(self, number: int, triple: list[str]) -> None:
        if all(map(str.strip, triple)):
            self._cells += triple
        elif any(map(str.strip, triple)):
            line = "\t".join(triple).encode(errors="replace")
            if not self._faults.skip(Path(_ORIGIN), number, line, "a cell is empty"):
                raise SparqlmineError(
                    f"{_ORIGIN} has an empty cell at position {number}: {tuple(triple)}. Drop "
                    "such rows, as `dropna()` does, or skip them with --skip-bad-lines FILE."
                )

    def _text(self, value: Any) -> str:
        """The value as a table would have it. A missing one, such as NaN, is an empty cell."""
        if hasattr(value, "n3"):  # a term of rdflib, whose literals are not in N-Triples
            is_literal = hasattr(value, "datatype")
            text = str(rdflib_literal(value)) if is_literal else str(value.n3())
        elif isinstance(value, bytes):
            text = value.decode(errors="replace")
        elif not isinstance(value, str) and str(value) in _MISSING:
            return ""
        else:
            value = value.item() if hasattr(value, "item") else value
            if isinstance(value, float) and value.is_integer():
                value = int(value)  # pandas turns a column of integers with a gap into floats
            text = str(value)
        self._values[text] = value
        return text


def rdflib_literal(literal: Any) -> Literal:
    datatype = NamedNode(str(literal.datatype)) if literal.datatype else None
    return Literal(str(literal), language=literal.language, datatype=datatype)


def _field_names(row: object) -> tuple[str, ...]:
    return getattr(row, "_fields", ())


def _columns(titles: list[object], sample: list[list[str]], requested: tuple[str, ...]) -> Columns:
    """Columns that have no names get numbers, so that no row is taken for a header."""
    header = [
        title if isinstance(title, str) else str(place)
        for place, title in enumerate(titles or [None] * len(sample[0]), 1)
    ]
    filled = [cells for cells in sample if sum(map(bool, cells)) >= 3]
    found = find_columns(list(enumerate([header, *filled])), requested, _ORIGIN, has_header=True)
    return Columns(found.places, len(header), 0, tuple(header))


def _not_a_triple(number: int, row: object) -> SparqlmineError:
    return SparqlmineError(
        f"{_ORIGIN} has {' '.join(repr(row)[:100].split())} at position {number}, which is no "
        "triple. Give one table whose rows all have a subject, a relation and an object."
    )
