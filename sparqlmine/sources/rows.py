"""Triples that a Python program holds: a data frame, an array or any iterable of rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, cast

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
    is_by_name = isinstance(source, Mapping) and any(isinstance(key, str) for key in source)
    if is_by_name or not isinstance(source, Iterable):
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
        are_facts: bool,
    ) -> None:
        """There must be a row. `columns` are those that the user named, if any."""
        self._faults = faults
        self._originals: dict[str, object] = {}
        """For each cell that was no plain text, what it was."""
        self.given: dict[str, object] = {}
        """For each IRI that has been read, the value that stood for it in the rows."""
        rows = iter(rows)
        sample = list(islice(rows, SAMPLE_ROWS))
        first = sample[0]
        titles = [*header] or [
            *(first if isinstance(first, Mapping) else getattr(first, "_fields", ()))
        ]
        width = len(titles or _values(0, first, titles))
        sample = [_values(number, row, titles, width) for number, row in enumerate(sample)]
        cells = [[*map(_text, row)] for row in sample]
        found = _columns(titles or [None] * width, cells, columns, are_facts)
        chosen, values = itemgetter(*found.places), list[Any]()
        for number, row in enumerate(chain(sample, rows)):
            values += chosen(_values(number, row, titles, width))
        self._cells = self._without_gaps(self._as_cells(values))
        shown = " → ".join(repr(cell[:80]) for cell in self._cells[:3])
        self.summary = f"in memory: columns {','.join(found.names)}; first triple: {shown}"

    def quads(self, names: Names) -> Iterator[Quad]:
        """One for each row, in their order."""
        return map(Quad, *self._terms(names))

    def iris(self, names: Names) -> list[str] | None:
        """The cells as IRIs, which are quicker to read than quads; None if any is not one."""
        iris = [""] * len(self._cells)
        for place, terms in enumerate(self._terms(names)):
            if set(map(type, terms)) - {NamedNode}:
                return None
            iris[place::3] = [term.value for term in terms]
        return iris

    def _terms(self, names: Names) -> list[list[Any]]:
        """The subjects, the relations and the objects. Each distinct cell is converted once."""
        cells, valid = self._cells, self._faults.valid
        notation = Notation(cells[: 3 * SAMPLE_ROWS], (), "\t", names)
        quoted_names = {cell for cell in cells[0::3] if cell[0] == '"'}

        @cache
        def entity(cell: str) -> NamedNode | BlankNode:
            return cell_node(f"<{cell}>" if cell[0] == '"' else cell, names, valid)

        def relation(cell: str) -> NamedNode:
            return NamedNode(valid(cell_iri(cell, names)))

        def value(cell: str) -> NamedNode | BlankNode | Literal:
            notation.quote_literals(row := [cells[0], "", cell])
            literal = None if cell in quoted_names else cell_literal(row[2], names, valid)
            return literal or entity(cell)

        columns = []
        converters: list[Callable[[str], object]] = [entity, relation, value]
        for place, convert in enumerate(converters):
            terms: dict[str, object] = dict.fromkeys(cells[place::3])
            for cell in terms:
                try:
                    terms[cell] = term = convert(cell)
                except ValueError as error:
                    raise SparqlmineError(f"{_ORIGIN} has {cell!r}: {error}. Mend it.") from None
                if isinstance(term, NamedNode):
                    self.given.setdefault(term.value, self._originals.get(cell, cell))
            columns.append([terms[cell] for cell in cells[place::3]])
        return columns

    def _as_cells(self, values: list[Any]) -> list[str]:
        @lru_cache(None, typed=True)
        def cell(value: Any) -> str:
            self._originals[text := _text(value)] = _plain(value)
            return text

        try:
            return [value if type(value) is str else cell(value) for value in values]
        except TypeError as error:
            raise SparqlmineError(
                f"{_ORIGIN} has a cell that is no name ({error}). Give each value its own row."
            ) from None

    def _without_gaps(self, cells: list[str]) -> list[str]:
        """An empty row is dropped. A row with a gap is an error, unless bad lines are skipped."""
        if all(map(str.strip, cells)):
            return cells
        kept: list[str] = []
        for number, row in enumerate(zip(cells[0::3], cells[1::3], cells[2::3], strict=True)):
            if all(map(str.strip, row)):
                kept += row
            elif any(map(str.strip, row)):
                line = "\t".join(row).encode(errors="replace")
                if not self._faults.skip(Path(_ORIGIN), number, line, "a cell is empty"):
                    raise SparqlmineError(
                        f"{_ORIGIN} has an empty cell at position {number}: {row}. Drop such "
                        "rows, as `dropna()` does, or skip them with --skip-bad-lines FILE."
                    )
        return kept


def _values(number: int, row: Any, titles: list[Any], width: int = 0) -> Sequence[Any]:
    """The row's values. There must be three at least, and `width` if that is given."""
    values = row
    if type(row) not in (tuple, list):
        is_row = isinstance(row, Iterable) and not isinstance(row, str | bytes | set)
        if isinstance(row, Mapping):
            values = [row.get(title) for title in titles]
        else:
            values = [*row] if is_row and not hasattr(row, "columns") else []
    if len(values) < 3 or (width and len(values) != width):
        raise SparqlmineError(
            f"{_ORIGIN} has {' '.join(repr(row)[:100].split())} at position {number}, which is no "
            "triple. Give one table whose rows all have a subject, a relation and an object."
        )
    return cast(Sequence[Any], values)


def _plain(value: Any) -> Any:
    """Python's value for NumPy's. pandas turns a column of integers with a gap into floats."""
    value = value.item() if getattr(value, "shape", None) == () else value
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _text(value: Any) -> str:
    """The value as a table would have it. A missing one, such as NaN, is an empty cell."""
    if hasattr(value, "n3"):  # a term of rdflib, whose literals are not in N-Triples
        return str(rdflib_literal(value) if hasattr(value, "datatype") else value.n3())
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if not isinstance(value, str) and str(value) in _MISSING else str(_plain(value))


def rdflib_literal(literal: Any) -> Literal:
    datatype = NamedNode(str(literal.datatype)) if literal.datatype else None
    return Literal(str(literal), language=literal.language, datatype=datatype)


def _columns(
    titles: Sequence[object], sample: list[list[str]], requested: tuple[str, ...], are_facts: bool
) -> Columns:
    """Columns that have no names get numbers, so that no row is taken for a header."""
    header = [
        title if isinstance(title, str) else str(place) for place, title in enumerate(titles, 1)
    ]
    filled = [cells for cells in sample if sum(map(bool, cells)) >= 3]
    rows = list(enumerate([header, *filled]))
    found = find_columns(rows, requested, _ORIGIN, has_header=True, are_facts=are_facts)
    return Columns(found.places, len(header), 0, tuple(header))
