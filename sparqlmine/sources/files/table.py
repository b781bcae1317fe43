"""Reads rows from a table of any kind: triples, rules or verdicts, as text or in a workbook.

chardet detects the encoding, CleverCSV the separator, and `csv` reads quoted cells.
"""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.data_file import BLOCK_BYTES, MAX_LINE_BYTES, TOO_LONG, DataFile
from sparqlmine.sources.files.encodings import (
    detect_encoding,
    is_utf8,
    lines_beyond_ascii,
    word_beyond_ascii,
)
from sparqlmine.sources.files.workbook import Worksheet, read_worksheet

Row = tuple[int, list[str]]
"""The number of a row's first line, and its cells."""
Text = tuple[int, str]
"""The number of a block's first line, and its whole lines."""

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
QUOTED = re.compile(r'"((?:[^"]|"")*)"')
SAMPLE_ROWS = 2_000

_UNDECODED = re.compile("[\udc80-\udcff]")
_WORD = re.compile(r'"(?:[^"\\]|\\.|"")*"\S*|<[^<>]*>\.?(?!\S)|\S+')
_HEADER = r'(?im)^(?!#|.* => )(?:.*[\t,;|])?[ "\xa0]*+{}[ "\xa0]*+(?:[\t,;|].*)?$'
_SNIFFED_LINES = 60

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))


def unquoted(cell: str) -> str:
    """The cell without the quotes that a spreadsheet puts around it."""
    found = QUOTED.fullmatch(cell.strip())
    return found[1].replace('""', '"') if found else cell


class Table:
    """A table that can be read only once. Its first rows, in `sample`, decide how it is read."""

    def __init__(
        self,
        file: DataFile,
        faults: Faults | None = None,
        column: str = "",
        *,
        is_header: Callable[[list[str]], bool] | None = None,
        refuses_doubt: bool = False,
    ) -> None:
        """With `column`, the table starts at the first line that has a cell of this name.

        That line also marks the table's sheet in a workbook, unless `is_header` is given to find
        it. The encoding is the file's, if it has one. With `refuses_doubt`, a table that reads
        differently in two likely encodings is an error.
        """
        self.file = file
        self.encoding = file.encoding or "utf-8"
        self.separator = "\t"
        self.has_header = False
        self.by_lines = False
        """Whether each line is a row. Its cells then keep their quotes, which may mark literals."""
        self.shortcut: Callable[[bytes], int] | None = None
        """Is offered the later blocks of a UTF-8 file before they are decoded. It returns the
        number of lines if it has taken the block, and otherwise 0."""
        self._faults = faults or Faults()
        self._refuses_doubt = refuses_doubt
        self._guess = ""
        self._header = re.compile(_HEADER.format(column)) if column else None
        self._sheet: Worksheet | None = None
        self._first: Text = (1, "")
        self._later: Iterator[Text] = iter(())
        if file.format == "xlsx":
            self._open_workbook(is_header or self._has_column)
        else:
            self._open_text()

    @property
    def description(self) -> str:
        """How the table was read, for the summary and for errors."""
        if self._sheet:
            return self._sheet.description
        return f"{self.encoding}{self._guess} with {SEPARATORS[self.separator]}"

    @cached_property
    def sample(self) -> list[Row]:
        """The first rows. Unlike `rows`, this does not use the table up."""
        if self._sheet:
            return list(islice(self.rows(), SAMPLE_ROWS))
        if self.by_lines:
            return list(islice(self.split(*self._first), SAMPLE_ROWS))
        # Not strict, since the block may end inside a cell. `rows` reports what is wrong.
        return list(islice(self._parsed([self._first], strict=False), SAMPLE_ROWS))

    def texts(self) -> Iterator[Text]:
        """The table in blocks of whole lines. A workbook's cells are joined by tabs."""
        if self._sheet:
            return ((number, "\t".join(cells).rstrip() + "\n") for number, cells in self.rows())
        return chain([self._first], self._later)

    def rows(self) -> Iterator[Row]:
        """All rows, from the header on if there is one."""
        if self._sheet:
            return islice(enumerate(self._sheet.rows, 1), self._first[0] - 1, None)
        if self.by_lines:
            return chain.from_iterable(self.split(*text) for text in self.texts())
        return self._parsed(self.texts(), strict=True)

    @property
    def column_names(self) -> list[str]:
        """Those in the header, in the form `pca_confidence`; none if there is no header."""
        header = self._cleaned(self.sample[0][1]) if self.has_header else []
        return ["_".join(cell.lower().replace("-", " ").split()) for cell in header]

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """The filled rows under the header, by the names of their columns."""
        columns = self.column_names
        rows = ((number, self._cleaned(cells)) for number, cells in self.rows())
        _, header = next(rows)
        for number, cells in rows:
            record = dict.fromkeys(columns, "")
            for column, cell in zip(columns, cells, strict=False):
                record[column] = record[column] or cell
            if any(record.values()) and cells != header and not cells[0].startswith("# "):
                yield number, record

    def split(self, first_line: int, text: str) -> Iterator[Row]:
        """The rows of a block, for a table that is read `by_lines`."""
        for number, line in enumerate(text.split("\n"), first_line):
            yield number, _WORD.findall(line) if self.separator == " " else line.split("\t")

    def _has_column(self, cells: list[str]) -> bool:
        return bool(self._header and self._header.search("\t".join(cells)))

    def _open_workbook(self, is_header: Callable[[list[str]], bool]) -> None:
        self._sheet = read_worksheet(self.file, is_header)
        for number, cells in enumerate(self._sheet.rows[:SAMPLE_ROWS], 1):
            if self._has_column(cells):
                self._first = (number, "")
                self.has_header = True
                break

    def _open_text(self) -> None:
        self._later = self._decoded()
        first_line, text = next(self._later, self._first)
        header = self._header.search(text) if self._header else None
        if header:
            self.has_header = True
            self.separator = _separator(header[0], "\t,;|")
            first_line += text.count("\n", 0, header.start())
            text = text[header.start() :]
        elif not self._header and self.file.format != "tsv":
            self.separator = _separator(text, "\t,;|" if self.file.format == "csv" else SEPARATORS)
        self._first = (first_line, text)
        self.by_lines = self.separator == " " or (
            self.separator == "\t" and not _has_cell_of_several_lines(text)
        )

    def _cleaned(self, cells: list[str]) -> list[str]:
        return [(unquoted(cell) if self.by_lines else cell).strip() for cell in cells]

    def _parsed(self, texts: Iterable[Text], *, strict: bool) -> Iterator[Row]:
        lines = chain.from_iterable(io.StringIO(text) for _, text in texts)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)
        number = self._first[0]
        try:
            for cells in reader:
                yield number, cells
                number = self._first[0] + reader.line_num
        except csv.Error as error:  # never skipped, since the quote may have swallowed good lines
            raise self.file.error(
                number, f"a quote is not closed, or is misplaced ({error}). Check its quotes"
            ) from None

    def _decoded(self) -> Iterator[Text]:
        """Unless it is given, the encoding is told from the first block that is not ASCII."""
        line = 1
        rest = ""
        is_known = bool(self.file.encoding)
        decoder = _decoder(self.encoding)
        with self.file.open() as stream:
            while True:
                data = stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES)
                if not is_known and (not data.isascii() or b"\0" in data):
                    is_known = True
                    self.encoding = self._detected(line, data)
                    decoder = _decoder(self.encoding)
                is_last = not stream.peek(1)
                is_whole = data.endswith(b"\n") and not rest
                may_skip = is_whole and self.encoding == "utf-8" and not any(decoder.getstate())
                if may_skip and self.shortcut and (taken := self.shortcut(data)):
                    line += taken
                    continue
                try:
                    text = rest + decoder.decode(data, final=is_last)
                except UnicodeError:  # such as half a character of UTF-16
                    raise self.file.error(None, self._not_in_encoding) from None
                end = len(text) if is_last else text.rfind("\n") + 1
                text, rest = text[:end], text[end:]
                if len(rest) > MAX_LINE_BYTES:
                    raise self.file.error(line, TOO_LONG)
                if text:
                    yield line, self._checked(line, text.removeprefix("\ufeff"))
                if is_last:
                    return
                line += text.count("\n")

    def _detected(self, first_line: int, block: bytes) -> str:
        """chardet's answer, unless it would garble names."""
        encoding, doubt = detect_encoding(block)
        if encoding is None:
            raise self.file.error(None, "not text. If it is, name its encoding with --encoding")
        if not encoding.startswith("utf"):
            self._refuse_damaged_utf8(first_line, block)
            word = word_beyond_ascii(block, encoding)
            self._guess = f" (a guess: if {word!r} is wrong, give --encoding)"
        if doubt and self._refuses_doubt:
            raise SparqlmineError(
                f"{self.file.name} is not UTF-8, and its encoding is unclear: {doubt}. "
                "Name the right one with --encoding, or save the file as UTF-8."
            )
        return encoding

    def _refuse_damaged_utf8(self, first_line: int, block: bytes) -> None:
        """Any code page would read such a file, and garble all but the damaged lines."""
        lines = lines_beyond_ascii(block)
        damaged = [line for line in lines if not is_utf8(line)]
        if 0 < 2 * len(damaged) <= len(lines):
            number = first_line + block.splitlines().index(damaged[0])
            raise self.file.error(number, "not UTF-8 like the rest. Save it again as UTF-8")

    @property
    def _not_in_encoding(self) -> str:
        if self.file.encoding:
            return f"not {self.encoding.upper()}, which --encoding names"
        return f"not {self.encoding.upper()} like the rest. Save it again as UTF-8"

    def _checked(self, first_line: int, text: str) -> str:
        """The text without the lines that are in another encoding than the rest."""
        if not _has_undecoded(text):
            return text
        lines = text.split("\n")
        for place, line in enumerate(lines):
            if _UNDECODED.search(line):
                problem = self._not_in_encoding
                written = line.encode(errors="surrogateescape")
                if not self._faults.skip(self.file.name, first_line + place, written, problem):
                    raise self.file.error(first_line + place, problem)
                lines[place] = ""
        return "\n".join(lines)


def _has_undecoded(text: str) -> bool:
    """Whether some bytes could not be decoded. `encode` finds them faster than a search does."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def _decoder(encoding: str) -> io.IncrementalNewlineDecoder:
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
    return io.IncrementalNewlineDecoder(decoder, translate=True)


def _separator(text: str, allowed: Iterable[str]) -> str:
    """The mark between the cells, which CleverCSV chooses among those that the rows contain.

    No name holds a tab, so rows with tabs leave nothing to choose. CleverCSV does not know that,
    and would cut names like `Lee, Ann` at their commas. One column counts as a table with tabs.
    """
    filled = filter(_is_data, io.StringIO(text[: 1 << 17].replace("\0", "")))
    lines = [line[:2000].strip() for line in islice(filled, _SNIFFED_LINES)]
    rows = lines[len(lines) // 2 :]  # past any titles
    marks = [mark for mark in allowed if 2 * sum(mark in row for row in rows) > len(rows)]
    if "\t" in marks or not marks:
        return "\t"
    if len(marks) == 1:
        return marks[0]
    from clevercsv import Detector

    dialect = Detector().detect("\n".join(lines), delimiters=marks)
    return dialect.delimiter if dialect and dialect.delimiter else marks[0]


def _is_data(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("# ")


def _has_cell_of_several_lines(text: str) -> bool:
    """A spreadsheet quotes such a cell. A stray quote would take in the tabs of later rows."""
    return '"' in text and bool(
        re.search(r'(?:^|[\t\n])"(?:[^"\t\n]|"")*\n(?:[^"\t]|"")*"[\t\n]', text)
    )
