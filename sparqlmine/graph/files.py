"""Opens data files and parses them into quads."""

import bz2
import io
import lzma
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib
from pyoxigraph import Quad, RdfFormat, parse

from sparqlmine.errors import SparqlmineError

STANDARD_INPUT = "-"
SIGNATURE = "# Written by sparqlmine"
BLOCK_BYTES = 1 << 16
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
    ".txt": None,
}
_ARCHIVE_ERRORS: Any = (EOFError, OSError, isal_zlib.error, lzma.LZMAError)
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_POSITION = re.compile(r"^Parser error (at|between) line .*?: ")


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
        return stream.read(len(SIGNATURE)) == SIGNATURE.encode()


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, decompressed and past any byte-order mark."""
    try:
        with sys.stdin.buffer if str(path) == STANDARD_INPUT else path.open("rb") as raw:
            decompress = _DECOMPRESSORS.get(path.suffix.lower())
            stream: Any = decompress(raw) if decompress else raw
            if stream.peek(3).startswith(_BYTE_ORDER_MARK):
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


@dataclass(frozen=True)
class DataFile:
    """A file of triples. `syntax` is None for a table of three columns."""

    path: Path
    syntax: RdfFormat | None

    @classmethod
    def at(cls, path: Path) -> "DataFile":
        if str(path) == STANDARD_INPUT:
            return cls(path, RdfFormat.TRIG)  # which takes in Turtle and N-Triples
        if not path.exists():
            raise SparqlmineError(f"{path}: no such file or folder. Check the path.")
        if extension(path) not in _SYNTAXES:
            raise SparqlmineError(
                f"{path}: the name does not tell the format. End it in one of "
                f"{' '.join(_SYNTAXES)}, followed by .gz, .bz2 or .xz if it is compressed."
            )
        return cls(path, _SYNTAXES[extension(path)])

    def blocks(self) -> Iterator[tuple[int, bytes]]:
        """Blocks of whole lines, each with the number of its first line."""
        line = 1
        with open_bytes(self.path) as stream:
            while block := stream.read(BLOCK_BYTES):
                rest = stream.readline(MAX_LINE_BYTES)
                if len(rest) == MAX_LINE_BYTES:
                    raise self.error(
                        line + block.count(b"\n"), f"longer than {MAX_LINE_BYTES >> 20} MB"
                    )
                block += rest
                yield line, block
                line += block.count(b"\n")

    def quads(self, base: str) -> Iterator[Quad]:
        """The quads of an RDF file. Relative IRIs are resolved against `base`."""
        with open_bytes(self.path) as stream, self.located():
            yield from parse(stream, self.syntax, base_iri=base, rename_blank_nodes=True)

    def prefixes(self, base: str) -> dict[str, str]:
        """The prefixes declared before the first triple."""
        if self.syntax not in (RdfFormat.TURTLE, RdfFormat.TRIG) or not self.path.is_file():
            return {}
        with open_bytes(self.path) as stream, self.located():
            parser = parse(stream, self.syntax, base_iri=base)
            next(parser, None)
            return dict(parser.prefixes)

    @contextmanager
    def located(self, first_line: int = 1) -> Iterator[None]:
        """Give the parser's errors this file's name and line."""
        try:
            yield
        except SyntaxError as error:
            line = error.lineno and error.lineno + first_line - 1
            raise self.error(line, _POSITION.sub("", error.msg)) from None
        except MemoryError as error:  # how the parser refuses a huge token
            raise self.error(None, str(error) or "too large to read") from None

    def error(self, line: int | None, problem: str) -> SparqlmineError:
        place = f"{self.path}, line {line}" if line else str(self.path)
        syntax = self.syntax.name if self.syntax else "tab-separated triples"
        return SparqlmineError(
            f"{place}: {problem.rstrip('.')}. Mend the file, which was read as {syntax}."
        )
