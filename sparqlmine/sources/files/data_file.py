"""Opens data files, and tells their format."""

import bz2
import io
import lzma
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib
from pyoxigraph import Quad, RdfFormat, parse

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.files.parser_limits import guarded

STANDARD_INPUT = "-"
SIGNATURE = "# Written by sparqlmine"
BLOCK_BYTES = 1 << 20
MAX_LINE_BYTES = 1 << 23  # half of what Oxigraph's parser can buffer

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": igzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_SYNTAXES: dict[str, RdfFormat | None] = {
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".ttl": RdfFormat.TURTLE,
    ".trig": RdfFormat.TRIG,
    ".n3": RdfFormat.N3,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
    ".xml": RdfFormat.RDF_XML,
    ".jsonld": RdfFormat.JSON_LD,
    ".json": RdfFormat.JSON_LD,
    ".tsv": None,
    ".csv": None,
    ".txt": None,
}
_ARCHIVE_ERRORS: Any = (EOFError, OSError, isal_zlib.error, lzma.LZMAError)
_POSITION = re.compile(r"^Parser error (at|between) line .*?: ")
_NO_DATA = {
    rb"\s*\Z": "is empty. Download or export it again, or leave it out",
    rb"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype\s+)?html[\s>]": (
        "is a web page, perhaps of an error. Download it again"
    ),
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|PK\x03\x04": (
        "is compressed. Unpack it, or end its name in .gz, .bz2 or .xz"
    ),
    rb"\xff\xfe|\xfe\xff": "is not UTF-8 text. Save it again as UTF-8",
}
_XML_START = re.compile(rb"\s*<([?!]|[\w:]+\s)")
_TABLE_START = re.compile(
    rb"(#.*\n|\s*\n)*(?![\s\[]|<\w+:|_:|@|(?i:prefix|base)\s)[^\t\n]*\t[^\t\n]+\t(?!.*\s[.;,]\s*\n)"
)


def extension(path: Path) -> str:
    """The extension that names the format, under any that names a compression."""
    packed = path.suffix.lower() in _DECOMPRESSORS
    return (path.with_suffix("") if packed else path).suffix.lower()


def is_rdf(path: Path) -> bool:
    return _SYNTAXES.get(extension(path)) is not None


def is_our_output(path: Path) -> bool:
    if extension(path) != ".ttl" or not path.is_file():
        return False
    with open_bytes(path) as stream:
        return bool(stream.read(len(SIGNATURE)) == SIGNATURE.encode())


@contextmanager
def open_bytes(path: Path, opened: IO[bytes] | None = None) -> Iterator[Any]:
    """A file's bytes, decompressed and past any byte-order mark."""
    opened = sys.stdin.buffer if str(path) == STANDARD_INPUT else opened
    try:
        with nullcontext(opened) if opened else path.open("rb") as raw:
            decompress = _DECOMPRESSORS.get(path.suffix.lower())
            stream: Any = decompress(raw) if decompress else raw
            if stream.peek(3).startswith(BOM_UTF8):
                stream.read(3)
            yield stream
    except FileNotFoundError:
        raise SparqlmineError(f"{path}: no such file. Check the path.") from None
    except (PermissionError, IsADirectoryError) as error:
        raise SparqlmineError(f"{path}: cannot be read: {error.strerror}.") from None
    except _ARCHIVE_ERRORS as error:
        if getattr(error, "errno", None):  # the system's failure, not the archive's
            raise
        raise SparqlmineError(
            f"{path}: cut short, damaged or not a {path.suffix} archive ({error}). "
            "Download or compress it again."
        ) from None
    except UnicodeDecodeError:
        raise SparqlmineError(f"{path}: not UTF-8 text. Save it again as UTF-8.") from None


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with open_bytes(path) as stream:
        yield io.TextIOWrapper(stream, encoding="utf-8", newline="")


def problem_of(error: SyntaxError) -> str:
    return _POSITION.sub("", error.msg)


class _Stream(io.RawIOBase):
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks, self._block = iter(blocks), io.BytesIO()

    def read(self, size: int = -1) -> bytes:
        if not (part := self._block.read(size)):
            self._block = io.BytesIO(next(self._blocks, b""))
        return part or self._block.read(size)


@dataclass(frozen=True)
class DataFile:
    """A file of triples. `syntax` is None for a table."""

    path: Path
    syntax: RdfFormat | None

    @classmethod
    def at(cls, path: Path) -> "DataFile":
        piped = str(path) == STANDARD_INPUT
        if not piped and not path.exists():
            raise SparqlmineError(f"{path}: no such file or folder. Check the path.")
        if not piped and extension(path) not in _SYNTAXES:
            raise SparqlmineError(
                f"{path}: the name does not tell the format. End it in one of "
                f"{' '.join(_SYNTAXES)}, followed by .gz, .bz2 or .xz if it is compressed."
            )
        if not piped and not path.is_file():  # a named pipe can be opened only once
            return cls(path, _SYNTAXES[extension(path)])
        with open_bytes(path) as stream:
            start = stream.peek(1) if piped else stream.read(4096)
        for pattern, problem in _NO_DATA.items():
            if re.match(pattern, start):
                raise SparqlmineError(f"{'Standard input' if piped else path} {problem}.")
        if not (piped or extension(path) == ".owl"):
            return cls(path, _SYNTAXES[extension(path)])
        if _XML_START.match(start):
            return cls(path, RdfFormat.RDF_XML)
        return cls(path, None if piped and _TABLE_START.match(start) else RdfFormat.TRIG)

    def blocks(self) -> Iterator[tuple[int, bytes]]:
        """Blocks of whole lines, each with the number of its first line.

        Only a format that does not go by lines may have a longer one than MAX_LINE_BYTES.
        """
        line, by_lines = 1, self.syntax in (None, RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
        with open_bytes(self.path) as stream:
            while block := stream.read(BLOCK_BYTES):
                block += (rest := stream.readline(MAX_LINE_BYTES))
                if by_lines and len(rest) == MAX_LINE_BYTES:
                    raise self.error(
                        line + block.count(b"\n"), f"longer than {MAX_LINE_BYTES >> 20} MB"
                    )
                yield line, block
                line += block.count(b"\n")

    def quads(self, base: str) -> Iterator[Quad]:
        """The quads of a valid RDF file. Relative IRIs are resolved against `base`."""
        with self.located():
            yield from self.parser((block for _, block in self.blocks()), base, lenient=False)

    def parser(self, blocks: Iterable[bytes], base: str, *, lenient: bool) -> Any:
        stream: Any = _Stream(guarded(blocks, self.syntax))
        return parse(stream, self.syntax, base_iri=base, lenient=lenient)

    def prefixes(self, base: str) -> dict[str, str]:
        """The prefixes declared before the first triple."""
        if self.syntax not in (RdfFormat.TURTLE, RdfFormat.TRIG) or not self.path.is_file():
            return {}
        parser = self.parser((block for _, block in self.blocks()), base, lenient=True)
        with suppress(SyntaxError, MemoryError):  # reading will meet it again
            next(parser, None)
        return dict(parser.prefixes)

    @contextmanager
    def located(self, first_line: int = 1) -> Iterator[None]:
        """Give the parser's errors this file's name and line."""
        try:
            yield
        except SyntaxError as error:
            raise self.error(
                error.lineno and error.lineno + first_line - 1, problem_of(error)
            ) from None
        except MemoryError as error:  # how the parser refuses a huge token
            raise self.error(None, str(error) or "too large to read") from None

    def error(self, line: int | None, problem: str, *, skippable: bool = False) -> SparqlmineError:
        place = f"{self.path}, line {line}" if line else str(self.path)
        syntax = self.syntax.name if self.syntax else "a table of triples"
        flag = ", or skip such lines with --skip-bad-lines FILE" * skippable
        return SparqlmineError(
            f"{place}: {problem.rstrip('.')}. Mend the file, which was read as {syntax}{flag}."
        )
