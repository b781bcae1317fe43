"""Reads triples from a table, as users of AMIE, PyKEEN, graph tools and spreadsheets have them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from pyoxigraph import NamedNode, Quad

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.cells import Notation, cell_iri, cell_literal, cell_node
from sparqlmine.sources.files.columns import Columns, find_columns, is_header
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.sources.files.openke import OpenKeTable
from sparqlmine.sources.files.parquet import ParquetTable
from sparqlmine.sources.files.table import SEPARATORS, Row, Table, unquoted
from sparqlmine.terms.arena import Spans
from sparqlmine.terms.names import Names

_COMMENTED_ROW = re.compile(r"#(?:[\s#<]|[A-Za-z][\w+.-]*:\S)")  # but #metoo is a name
_ROWS_AT_A_TIME = 20_000

Block = tuple[Sequence[int], list[str]]
"""Line numbers, and their rows' cells in the order of a triple."""


class TripleTable:
    """The triples of one table. It adds a line to `summaries` that says how the table was read."""

    def __init__(
        self,
        file: DataFile,
        names: Names,
        faults: Faults,
        columns: tuple[str, ...],
        summaries: dict[DataFile, str],
        are_facts: bool,
    ) -> None:
        self._file, self._names, self._faults, self._summaries = file, names, faults, summaries
        self._table: Table | ParquetTable | OpenKeTable
        if file.format in ("parquet", "openke"):
            self._table = ParquetTable(file) if file.format == "parquet" else OpenKeTable(file)
        else:
            marks_sheet = partial(is_header, columns)
            self._table = Table(file, faults, is_header=marks_sheet, refuses_doubt=True)
        rows = [(number, self._plain(cells)) for number, cells in self._table.sample]
        self._columns = Columns((0, 1, 2), 3, 1)
        if rows := [row for row in rows if row[1] and not _is_remark(row[1])]:
            self._columns = find_columns(
                rows,
                columns,
                str(file.name),
                has_header=self._table.has_header,
                are_facts=are_facts,
            )
        places = self._columns.places
        first = [
            cells[place]
            for number, cells in rows
            if number >= self._columns.first_line and len(cells) > max(places)
            for place in places
        ]
        self._require_right_separator(first[1::3])
        self._notation = Notation(first, self._columns.header, self._table.separator, names)

    def blocks(self, take: Callable[[list[Spans]], None] | None = None) -> Iterator[Block]:
        """`take` gets the subjects, relations and objects of the blocks that a kernel can split.

        Those blocks are not yielded, unless it raises a ValueError.
        """
        table, offer = self._table, take and partial(_offer, self._columns, take)
        if isinstance(table, Table) and table.by_lines:
            blocks: Iterable[Block] = (self._split(table, *text) for text in table.texts())
        else:
            rows = table.rows()
            blocks = map(self._block, iter(lambda: list(islice(rows, _ROWS_AT_A_TIME)), []))
        first_triple = None
        for numbers, cells in blocks:
            self._notation.quote_literals(cells)
            if cells:
                first_triple = first_triple or (numbers[0], cells[:3])
                # Renewed for each block, since the encoding may show only in a late one.
                self._summaries[self._file] = self._summary(*first_triple)
            yield numbers, cells
            if cells and isinstance(table, Table) and table.by_lines:
                table.shortcut = offer if table.separator == "\t" else None

    def iri(self, cell: str) -> str:
        """The IRI that a cell names wherever it stands. ValueError if it may be anything else."""
        as_object, header = ["http://", "", cell], self._columns.header
        self._notation.quote_literals(as_object)
        if as_object[2] != cell or (header and cell == header[self._columns.places[0]]):
            raise ValueError(cell)
        return cell_iri(cell, self._names)

    def quads(self, block: Block) -> Iterator[Quad]:
        numbers, cells = block
        names, valid = self._names, self._faults.valid
        for number, *row in zip(numbers, cells[0::3], cells[1::3], cells[2::3], strict=True):
            try:
                if any(map(str.strip, row)):
                    yield Quad(
                        cell_node(row[0], names, valid),
                        NamedNode(valid(cell_iri(row[1], names))),
                        cell_literal(row[2], names, valid) or cell_node(row[2], names, valid),
                    )
            except ValueError as error:
                self._bad(number, row, str(error))

    def _require_right_separator(self, relations: list[str]) -> None:
        """`Lee, Ann;knows;Kim, Bo` has three cells whether commas or semicolons separate them."""
        if self._table.separator not in ", " or not relations:
            return
        for mark in ";|":
            if all(relation.count(mark) >= 2 for relation in relations):
                raise SparqlmineError(
                    f"{self._file.name}: read as {self._table.description}, it has relations such "
                    f"as {relations[0]!r}. Put its names in quotes, or save it with tabs."
                )

    def _summary(self, line: int, triple: list[str]) -> str:
        shown = " → ".join("".join(filter(str.isprintable, cell.strip()))[:80] for cell in triple)
        return (
            f"{self._file.name.name}: {self._table.description}, columns "
            f"{','.join(self._columns.names)}; first triple (line {line}): {shown}"
        )

    def _split(self, table: Table, first_line: int, text: str) -> Block:
        block = self._split_at_once(first_line, text) or self._block(table.split(first_line, text))
        if '"' in text:
            self._notation.unquote_names(block[1])
        return block

    def _split_at_once(self, first_line: int, text: str) -> Block | None:
        """The fast way, for a block in which every line is a triple with the same cells."""
        columns = self._columns
        titles = max(columns.first_line - first_line, 0)
        text = "".join(text.split("\n", titles)[titles:]).removesuffix("\n")
        if self._table.separator == " ":
            if '"' in text or "<" in text or "  " in text:
                return None
            text = text.replace(" ", "\t")
        if "#" in text and (text[0] == "#" or "\n#" in text):
            return None
        cells, step = text.replace("\n", "\t\n\t").split("\t"), columns.width + 1
        ends, breaks = cells[columns.width :: step], text.count("\n")
        if len(cells) % step != columns.width or not ends.count("\n") == len(ends) == breaks:
            return None
        chosen = [cells[place::step] for place in columns.places]
        if columns.header:  # files that were joined repeat it
            name = columns.header[columns.places[0]]
            if name in chosen[0] or f'"{name}"' in chosen[0]:
                return None
        cells = [""] * (3 * (breaks + 1))
        cells[0::3], cells[1::3], cells[2::3] = chosen
        return range(first_line + titles, first_line + titles + breaks + 1), cells

    def _block(self, rows: Iterable[Row]) -> Block:
        columns, numbers, cells = self._columns, [], list[str]()
        header, last = list(columns.header), max(columns.places)
        for number, written in rows:
            row = _trimmed(written)
            if not row or number < columns.first_line:
                continue
            fits = last < len(row) <= columns.width
            if row[0].startswith("#") and (not fits or _COMMENTED_ROW.match(row[0])):
                continue
            if header and header[0] in row[0] and self._plain(row) == header:
                continue
            if fits:
                numbers.append(number)
                cells += (row[place] for place in columns.places)
            else:
                self._bad_width(number, written, row)
        return numbers, cells

    def _plain(self, cells: list[str]) -> list[str]:
        return _trimmed([(unquoted(c) if self._table.by_lines else c).strip() for c in cells])

    def _bad_width(self, number: int, written: list[str], row: list[str]) -> None:
        found = f"{len(row)} columns" if len(row) > 1 else "one column"
        problem = f"expected subject, relation and object, but found {found}"
        separator = self._table.separator
        if self._file.format == "xlsx" or 1 < len(row) <= self._columns.width:
            self._bad(number, written, problem)
        elif len(row) > 1:
            advice = f"If a name holds {SEPARATORS[separator]}, put it in quotes"
            self._bad(number, written, f"{problem}. {advice}", skippable=separator == "\t")
        else:
            has_other_separator = re.search(r"[\t,;| ].+[\t,;| ]", row[0])
            self._bad(number, written, problem, skippable=not has_other_separator)

    def _bad(self, number: int, row: list[str], problem: str, *, skippable: bool = True) -> None:
        """`skippable` is whether to advise skipping, which is no remedy for a wrong separator."""
        line = self._table.separator.join(row).encode()
        if not self._faults.skip(self._file.name, number, line, problem):
            read_as = self._table.description
            raise self._file.error(number, problem, skippable=skippable, read_as=read_as)


def _offer(columns: Columns, take: Callable[[list[Spans]], None], block: bytes) -> int:
    """How many lines `take` has taken: all or none."""
    from sparqlmine.sources.files.line_kernels import split_table

    try:
        cells = split_table(block, columns.width)
        take([cells[place] for place in columns.places])
    except ValueError:
        return 0
    return len(cells[0])


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells and the dot at the row's end."""
    end = len(cells)
    while end and (not (last := cells[end - 1].strip()) or (end > 3 and last == ".")):
        end -= 1
    return cells[:end]


def _is_remark(cells: list[str]) -> bool:
    """A comment, unless it is a header that starts with #."""
    is_header = cells[0].strip("# ").lower() in ("subject", "head", "source", "s", "")
    is_comment = _COMMENTED_ROW.match(cells[0]) or (cells[0].startswith("#") and len(cells) < 3)
    return bool(is_comment) and not (is_header and len(cells) >= 3 and cells[0] != "#")
