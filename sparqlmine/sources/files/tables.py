"""Reads triples from TSV and CSV, as users of AMIE, PyKEEN and spreadsheets have them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from pyoxigraph import Literal, NamedNode, Quad

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.data_file import DataFile, extension
from sparqlmine.terms.names import Names, is_language

_COLUMN_OF = {
    **dict.fromkeys(("subject", "head", "source", "from", "node1", "e1", "s", "h"), 0),
    **dict.fromkeys(("predicate", "relation", "property", "edge", "label", "rel", "p", "r"), 1),
    **dict.fromkeys(("object", "tail", "target", "to", "node2", "e2", "o", "t"), 2),
}
_LITERAL = re.compile(r'"(.*)"(?:@([A-Za-z0-9-]+)|\^\^\S+)?')
_FACT_ID = re.compile(r"<?id_\S*|#\d+|")
_COMMENTED_ROW = re.compile(r"#(?:[\s#<]|[A-Za-z][\w+.-]*:\S)")  # but #metoo is a name
# A dot ends the line only after a bracket, a quote or a space: Apple_Inc. keeps its own.
_FINAL_DOTS = (">.", '".', " .")
_ROWS_AT_A_TIME = 20_000
_HEADER_ADVICE = "Add a first line that names the columns subject, predicate and object."

Block = tuple[Sequence[int], list[str]]
"""Line numbers, and their rows' cells in the order of a triple."""


def cell_iri(cell: str, names: Names) -> str:
    """The IRI, not yet validated, that a cell names. ValueError if it is empty or a literal."""
    text = _without_dot(cell)
    name = text[1:-1] if text.startswith("<") and text.endswith(">") else text
    if not name or (text[0] == '"' and _LITERAL.fullmatch(text)):
        raise ValueError(
            "only an object can be quoted text; remove the quotes" if name else "a cell is empty"
        )
    return names.expand(name)


def _without_dot(cell: str) -> str:
    text = cell.strip()
    return text[:-1].rstrip() if text.endswith(_FINAL_DOTS) else text


class Table:
    def __init__(self, file: DataFile, names: Names, faults: Faults) -> None:
        self._file, self._names, self._faults = file, names, faults
        self._delimiter = "\t"
        self._columns: Sequence[int] = (0, 1, 2)
        self._width: int | None = None
        """That of the header, if there is one."""
        self._started = False

    def blocks(self) -> Iterator[Block]:
        blocks = self._csv_blocks() if extension(self._file.path) == ".csv" else self._tsv_blocks()
        for first in islice((block for block in blocks if block[1]), 1):
            if self._width is None:
                self._check_order(first[1])
            yield first
        yield from blocks

    def quads(self, block: Block) -> Iterator[Quad]:
        numbers, cells = block
        for number, *row in zip(numbers, cells[0::3], cells[1::3], cells[2::3], strict=True):
            try:
                if any(map(str.strip, row)):
                    yield self._quad(row)
            except ValueError as error:
                self._bad(number, self._delimiter.join(row).encode(), str(error))

    def _quad(self, row: list[str]) -> Quad:
        def node(cell: str) -> NamedNode:
            return NamedNode(self._faults.valid(cell_iri(cell, self._names)))

        if not (literal := _LITERAL.fullmatch(_without_dot(row[2]))):
            return Quad(node(row[0]), node(row[1]), node(row[2]))
        language = literal[2] if is_language(literal[2]) else "und"
        return Quad(node(row[0]), node(row[1]), Literal(literal[1], language=language))

    def _texts(self) -> Iterator[tuple[int, str]]:
        for first_line, block in self._file.blocks():
            try:
                yield first_line, block.decode()
            except UnicodeDecodeError:
                lines = block.split(b"\n")
                for place, line in enumerate(lines):
                    if line.decode(errors="ignore").encode() != line:
                        self._bad(first_line + place, line, "not UTF-8")
                        lines[place] = b""
                yield first_line, b"\n".join(lines).decode()

    def _tsv_blocks(self) -> Iterator[Block]:
        for first_line, text in self._texts():
            if "\r" in text:
                text = text.replace("\r\n", "\n").replace("\r", "\n")
            if not self._started:
                start = re.match(r"(?:[ \t]*\n|#.*\n)*.*\n?", text)[0]  # type: ignore[index]
                numbers, cells = self._tsv_lines(first_line, start)
                later = self._tsv_block(first_line + start.count("\n"), text[len(start) :])
                yield [*numbers, *later[0]], cells + later[1]
            else:
                yield self._tsv_block(first_line, text)

    def _tsv_block(self, first_line: int, text: str) -> Block:
        """Where every line has three cells, the whole block is split at once."""
        cells = text.removesuffix("\n").replace("\n", "\t\n\t").split("\t")
        ends, breaks = cells[3::4], text.removesuffix("\n").count("\n")
        regular = len(cells) % 4 == 3 and ends.count("\n") == len(ends) == breaks
        has_comment = "#" in text and (text[0] == "#" or "\n#" in text)
        if has_comment or not (regular and self._started and self._width in (None, 3)):
            return self._tsv_lines(first_line, text)
        columns = [cells[column::4] for column in self._columns]
        del cells[3::4]
        cells[0::3], cells[1::3], cells[2::3] = columns
        return range(first_line, first_line + breaks + 1), cells

    def _tsv_lines(self, first_line: int, text: str) -> Block:
        return self._block(
            (n, line.split("\t")) for n, line in enumerate(text.split("\n"), first_line)
        )

    def _csv_blocks(self) -> Iterator[Block]:
        lines = chain.from_iterable(io.StringIO(text, newline="") for _, text in self._texts())
        start = list(islice(lines, 20))
        own = [line for line in start if line.strip() and not line.startswith("#")]
        self._delimiter = max(
            ",;\t", key=lambda mark: (sum(line.count(mark) >= 2 for line in own), mark == "\t")
        )
        reader = csv.reader(
            chain(start, lines), delimiter=self._delimiter, skipinitialspace=True, strict=True
        )

        def rows() -> Iterator[tuple[int, list[str]]]:
            while True:
                number = reader.line_num + 1
                try:
                    yield number, next(reader)
                except StopIteration:
                    return
                except (
                    csv.Error
                ) as error:  # it may have swallowed good lines, so it is never skipped
                    raise self._file.error(
                        number, f"a quote is not closed, or is misplaced ({error})"
                    ) from None

        waiting = rows()
        while some := list(islice(waiting, _ROWS_AT_A_TIME)):
            yield self._block(iter(some))

    def _block(self, rows: Iterator[tuple[int, list[str]]]) -> Block:
        numbers, cells = [], list[str]()
        for number, written in rows:
            row = written.copy()
            while row and (not row[-1].strip() or (len(row) > 3 and row[-1].strip() == ".")):
                row.pop()
            has_id = self._width is None and len(row) in (4, 5) and _FACT_ID.fullmatch(row[0])
            if not row or (
                row[0].startswith("#") and len(row) != (self._width or 3) and not has_id
            ):
                continue
            if (not self._started and self._take_header(row)) or _COMMENTED_ROW.match(row[0]):
                continue
            self._started |= len(row) >= 3
            if has_id:  # YAGO's
                row = row[1:4]
            if max(self._columns) < len(row) <= (self._width or 3):
                numbers.append(number)
                cells += (row[column] for column in self._columns)
                continue
            found = f"{len(row)} columns" if len(row) > 1 else "one column"
            advice = f". {_HEADER_ADVICE}" * (len(row) > 3 and self._width is None)
            self._bad(
                number,
                self._delimiter.join(written).encode(),
                f"expected subject, relation and object, but found {found}{advice}",
            )
        return numbers, cells

    def _take_header(self, row: list[str]) -> bool:
        words = [cell.strip(' ?"#').lower() for cell in row]
        roles = [_COLUMN_OF.get(word) for word in words]
        if {"confidence", "scorer"} <= set(words):
            raise SparqlmineError(
                f"{self._file.path} holds predictions, which are no facts. "
                "Take the accepted ones from it with `sparqlmine export`."
            )
        if not {0, 1, 2} <= set(roles):
            return False
        # Of `source` and `subject`, the word that stands first in the list above wins.
        ranked = sorted(
            (n for n, role in enumerate(roles) if role is not None),
            key=lambda n: list(_COLUMN_OF).index(words[n]),
        )
        self._columns = [next(n for n in ranked if roles[n] == role) for role in range(3)]
        self._width, self._started = len(row), True
        return True

    def _check_order(self, cells: list[str]) -> None:
        """Relations are few, and entities occur at both ends."""
        columns = [set(cells[n::3]) for n in range(3)]
        for suspect, name in ((2, "third"), (0, "first")):
            middle, own, other = columns[1], columns[suspect], columns[2 - suspect]
            like_entities = (
                5 * len(middle & other) > len(middle) or 9 * len(middle) > len(cells) > 90
            )
            if (
                like_entities
                and len(middle) > 2 * len(own) + 3
                and not own & (middle | other)
                and (suspect or len(own) > 1)
            ):
                raise SparqlmineError(
                    f"{self._file.path}: the order of the columns is unclear, since the {name} "
                    f"looks more like relations than the second. {_HEADER_ADVICE}"
                )

    def _bad(self, number: int, line: bytes, problem: str) -> None:
        if not self._faults.skip(self._file.path, number, line, problem):
            raise self._file.error(number, problem, skippable=True)
