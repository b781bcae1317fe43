"""Reads rows from a text table of any kind: triples, rules or verdicts.

chardet detects the encoding, CleverCSV the separator, and `csv` reads quoted cells.
"""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.data_file import BLOCK_BYTES, MAX_LINE_BYTES, TOO_LONG, DataFile

Row = tuple[int, list[str]]
"""The number of a row's first line, and its cells."""
Text = tuple[int, str]
"""The number of a block's first line, and its whole lines."""

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
QUOTED = re.compile(r'"((?:[^"]|"")*)"')
SAMPLE_ROWS = 2_000

_CODE_PAGES = ["cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1257", "cp932", "gb18030"]
_WIDE_ENCODINGS = ["utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_PRIOR = {"cp1252": 2}
"""A few accented letters fit several code pages, and the Western one is by far the commonest."""
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECODED = re.compile("[\x80-\udc7f\udd00-\U0010ffff]")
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

    def __init__(self, file: DataFile, faults: Faults | None = None, column: str = "") -> None:
        """With `column`, the table starts at the first line that has a cell of this name."""
        self.file, self._faults, self.encoding = file, faults or Faults(), "utf-8"
        self.shortcut: Callable[[bytes], int] | None = None
        """Is offered the later blocks of a UTF-8 file before they are decoded. It returns the
        number of lines if it has taken the block, and otherwise 0."""
        self._later = self._decoded()
        self._first = first_line, text = next(self._later, (1, ""))
        name = _HEADER.format(column)
        header = re.search(name, text) if column else None
        self.has_header = header is not None
        if header:
            self._first = first_line + text.count("\n", 0, header.start()), text[header.start() :]
        self.separator = "\t"
        if header or not column:
            self.separator = _separator(header[0] if header else text, file.format, bool(header))
        self.by_lines = self.separator == " " or (
            self.separator == "\t" and not _has_cell_of_several_lines(self._first[1])
        )
        """Whether each line is a row. Its cells then keep their quotes, which may mark literals."""

    @property
    def description(self) -> str:
        return f"{self.encoding} with {SEPARATORS[self.separator]}"

    @cached_property
    def sample(self) -> list[Row]:
        first_line, text = self._first
        if self.by_lines:
            return list(islice(self.split(first_line, text), SAMPLE_ROWS))
        # Not strict, since the block may end inside a cell. `rows` reports what is wrong.
        return list(islice(self._parsed([self._first], strict=False), SAMPLE_ROWS))

    def texts(self) -> Iterator[Text]:
        return chain([self._first], self._later)

    def rows(self) -> Iterator[Row]:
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
        for number, line in enumerate(text.split("\n"), first_line):
            yield number, _WORD.findall(line) if self.separator == " " else line.split("\t")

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
        """The encoding is told from the first block that is not plain ASCII."""
        line, rest, is_known = 1, "", False
        decoder = _decoder(self.encoding)
        with self.file.open() as stream:
            while True:
                data = stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES)
                if not is_known and (is_known := not data.isascii() or b"\0" in data):
                    self.encoding = _encoding_of(data)
                    decoder = _decoder(self.encoding)
                is_last, is_whole = not stream.peek(1), data.endswith(b"\n") and not rest
                may_skip = is_whole and self.encoding == "utf-8" and not any(decoder.getstate())
                if may_skip and self.shortcut and (taken := self.shortcut(data)):
                    line += taken
                    continue
                text = rest + decoder.decode(data, final=is_last)
                end = len(text) if is_last else text.rfind("\n") + 1
                text, rest = text[:end], text[end:]
                if len(rest) > MAX_LINE_BYTES:
                    raise self.file.error(line, TOO_LONG)
                if text:
                    yield line, self._checked(line, text.removeprefix("\ufeff"))
                if is_last:
                    return
                line += text.count("\n")

    def _checked(self, first_line: int, text: str) -> str:
        """The text without the lines that are in another encoding than the rest."""
        if not _has_undecoded(text):
            return text
        lines = text.split("\n")
        for place, line in enumerate(lines):
            if _UNDECODED.search(line):
                problem = f"not {self.encoding.upper()} like the rest. Save it again as UTF-8"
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


def _encoding_of(data: bytes) -> str:
    """Text that is mostly UTF-8 is UTF-8, so that one damaged line does not garble the others."""
    is_wide = data[:64].count(0) > 3 or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not is_wide:
        text = data.decode(errors="surrogateescape")
        if not _has_undecoded(text) or len(_DECODED.findall(text)) >= len(_UNDECODED.findall(text)):
            return "utf-8"
        data = b"\n".join(line for line in data.splitlines() if not line.isascii())
    from chardet import detect_all

    allowed = _WIDE_ENCODINGS if is_wide else _CODE_PAGES
    guesses = detect_all(data, True, include_encodings=allowed, no_match_encoding=allowed[0])
    scores = {codecs.lookup(one["encoding"] or "utf-8").name: one["confidence"] for one in guesses}
    return max(scores, key=lambda name: scores[name] * _PRIOR.get(name, 1))


def _separator(text: str, format: str, is_header: bool) -> str:
    """The mark that most lines contain. A tab wins over the others, and a space is the fallback."""
    outside_quotes = re.sub(r'(?<![^\t,;| \n])"(?:[^"\t]|"")*+"', '"x"', text[: 1 << 17])
    lines = list(islice(filter(_is_data, io.StringIO(outside_quotes)), _SNIFFED_LINES))
    marks = [
        mark
        for mark in "\t,;|"
        if 2 * sum(mark in line for line in lines[len(lines) // 2 :]) > (len(lines) + 1) // 2
    ]
    if format == "tsv" or "\t" in marks or (is_header and not marks):
        return "\t"
    if len(marks) > 1:
        from clevercsv import Detector

        dialect = Detector().detect("".join(line[:2000] for line in lines), delimiters=marks)
        return str(dialect.delimiter if dialect and dialect.delimiter in marks else marks[0])
    return marks[0] if marks else "," if format == "csv" else " "


def _is_data(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("# ")


def _has_cell_of_several_lines(text: str) -> bool:
    """A spreadsheet quotes such a cell. A stray quote would take in the tabs of later rows."""
    return '"' in text and bool(
        re.search(r'(?:^|[\t\n])"(?:[^"\t\n]|"")*\n(?:[^"\t]|"")*"[\t\n]', text)
    )
