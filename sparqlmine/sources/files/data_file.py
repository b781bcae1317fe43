"""Opens data files, and tells their format."""

import bz2
import io
import lzma
import re
import sys
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib
from pyoxigraph import Quad, RdfFormat, parse

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.runtime.progress import Advance
from sparqlmine.sources.buffers import count_lines
from sparqlmine.sources.files.json_ld import NO_LOADER, REMOTE_CONTEXT, with_known_contexts
from sparqlmine.sources.files.parser_limits import guarded

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STANDARD_INPUT = "-"
SIGNATURE = "# Written by sparqlmine"
RELATIVE = "sparqlmine-relative:/"
"""While a file is parsed, this replaces a base that has no slash. See `parser_base`."""
BLOCK_BYTES = 1 << 20
_SMALL_BYTES = 1 << 16
MAX_LINE_BYTES = 1 << 23  # half of what Oxigraph's parser can buffer
TOO_LONG = f"longer than {MAX_LINE_BYTES >> 20} MB"

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys((".gz", ".gzip"), igzip.open),
    **dict.fromkeys((".bz2", ".bzip2"), bz2.open),
    **dict.fromkeys((".zst", ".zstd"), zstd.open),
    ".xz": lzma.open,
}
_SYNTAXES = {
    "nt": RdfFormat.N_TRIPLES,
    "nq": RdfFormat.N_QUADS,
    "ttl": RdfFormat.TURTLE,
    "trig": RdfFormat.TRIG,
    "n3": RdfFormat.N3,
    "rdf": RdfFormat.RDF_XML,
    "jsonld": RdfFormat.JSON_LD,
}
INPUT_FORMATS = (*_SYNTAXES, "table", "tsv", "csv", "xlsx", "parquet", "openke")
"""`table` has any separator, and `csv` any but spaces."""
FORMATS = {
    **{name: name for name in (*_SYNTAXES, "xlsx", "parquet")},
    "xlsm": "xlsx",
    "ntriples": "nt",
    "nquads": "nq",
    "turtle": "ttl",
    "xml": "rdf",
    "rdfxml": "rdf",
    "json": "jsonld",
    "owl": "owl",
    "txt": "txt",
    **dict.fromkeys(("tsv", "csv", "tab", "psv", "sif", "dat", "edges", "triples"), "table"),
}
"""The format for each extension. For `owl` and `txt`, the content decides."""
_ARCHIVE_ERRORS: Any = (
    *(EOFError, OSError, isal_zlib.error, zlib.error, lzma.LZMAError),
    *(zstd.ZstdError, zipfile.BadZipFile),
)
_POSITION = re.compile(r"^Parser error (at|between) line .*?: ")
_NO_DATA = {
    rb"\s*\Z": "is empty. Download or export it again, or leave it out",
    rb"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype\s+)?html[\s>]": (
        "is a web page, perhaps of an error. Download it again"
    ),
    rb"(?s)PK\x03\x04.{26}(\[Content_Types\]|_rels/|docProps/|xl/|mimetype)|\xd0\xcf\x11\xe0": (
        "is a workbook or a document. Save its table as .xlsx or CSV"
    ),
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|PK\x03\x04|\x28\xb5\x2f\xfd": (
        "is compressed. Unpack it, or end its name in .gz, .bz2, .xz, .zst or .zip"
    ),
}
_XML_START = re.compile(rb"\s*<([?!]|[\w:]+\s+xml)")
_TURTLE_START = re.compile(
    rb"(?:#.*\n|\s)*+(?:@prefix|@base|(?i:prefix\s+\S*:\s*<|base\s+<)|\[\s*<|\{"
    rb"|(?:<[^<>\n]*>|_:\S+)(?:\s*\n| .*[.;,{}\[(]\s*(?:#.*)?(?:\n|\Z)))"
)


def extension(path: Path) -> str:
    """The extension that names the format, under any that names a compression."""
    packed = path.suffix.lower() in _DECOMPRESSORS
    return (path.with_suffix("") if packed else path).suffix.lower()


def is_rdf(path: Path) -> bool:
    return FORMATS.get(extension(path).lstrip(".")) in (*_SYNTAXES, "owl")


def input_format(given: str | None) -> str:
    """The value of `--input-format`, checked. Empty if none is given."""
    name = re.sub(r"[\W_]", "", (given or "").lower())
    if given and name not in (*INPUT_FORMATS, *FORMATS):
        raise UsageError(f"--input-format is {given!r}. Give one of {', '.join(INPUT_FORMATS)}.")
    return name if name in INPUT_FORMATS else FORMATS.get(name, "")


def is_our_output(path: Path) -> bool:
    if extension(path) != ".ttl" or not path.is_file():
        return False
    with open_bytes(path) as stream:
        return bool(stream.read(len(SIGNATURE)) == SIGNATURE.encode())


@contextmanager
def open_bytes(path: Path, opened: IO[bytes] | None = None, member: str = "") -> Iterator[Any]:
    """The bytes of a file or of a zip archive's member, decompressed and past a byte-order mark."""
    with reading(path), ExitStack() as stack:
        is_piped = str(path) == STANDARD_INPUT
        stream: Any = sys.stdin.buffer if is_piped else opened
        stream = stream or stack.enter_context(path.open("rb"))
        if member:
            archive = stack.enter_context(zipfile.ZipFile(stream))
            try:
                stream = io.BufferedReader(archive.open(member))
            except RuntimeError as error:  # a password, or a method that Python lacks
                raise SparqlmineError(f"{path}: {error}. Unpack it with another program.") from None
        if decompress := _DECOMPRESSORS.get(Path(member or path).suffix.lower()):
            stream = decompress(stream)
        if stream.peek(3).startswith(BOM_UTF8):
            stream.read(3)
        yield stream


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns the errors of opening and unpacking a file into messages."""
    try:
        yield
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


def parser_base(base: str) -> str:
    """Resolving a relative IRI against a base with no slash, such as a URN, would drop the base."""
    return base if "/" in base else RELATIVE


def problem_of(error: SyntaxError) -> str:
    return _POSITION.sub("", error.msg)


class _Stream(io.RawIOBase):
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks, self._block = iter(blocks), io.BytesIO()

    def read(self, size: int = -1) -> bytes:
        if not (part := self._block.read(size)):
            self._block = io.BytesIO(next(self._blocks, b""))
        return part or self._block.read(size)


class _Counted(io.FileIO):
    """A file that reports how many bytes are read from it."""

    def __init__(self, path: Path, advance: Advance) -> None:
        super().__init__(path)
        self._advance = advance

    def readinto(self, buffer: Any) -> int | None:
        self._advance((size := super().readinto(buffer)) or 0)
        return size


def _version(path: Path) -> tuple[int, ...]:
    """Changes when a file is rewritten or replaced. Empty for a pipe, or if there is no file."""
    if str(path) == STANDARD_INPUT or not path.is_file():
        return ()
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class DataFile:
    """A file of triples, or the `member` of a zip archive. `format` is one of INPUT_FORMATS."""

    path: Path
    format: str
    member: str = ""
    advance: Advance | None = field(default=None, compare=False)
    """Is told how many bytes of the file on disk are read."""
    encoding: str = field(default="", compare=False)
    """That of a text table, if the user named it."""
    version: tuple[int, ...] = field(default=(), compare=False)
    """The state of the file when it was `pinned`. Reading it in any other state is an error."""

    @classmethod
    def at(cls, path: Path, format: str = "", member: str = "") -> "DataFile":
        """The name tells the format, unless that is given."""
        piped, name = str(path) == STANDARD_INPUT, Path(member or path)
        if not piped and not path.exists():
            raise SparqlmineError(f"{path}: no such file or folder. Check the path.")
        if re.fullmatch(r"(train|valid|test)2id\.txt", name.name):
            format = format or "openke"
        by_name = "txt" if piped else FORMATS.get(extension(name).lstrip("."), "")
        if "xlsx" in (format, by_name):
            return cls(path, "xlsx", member)
        format = format or by_name
        file = cls(path, format, member)
        start = b""
        if piped or path.is_file():  # a named pipe can be opened only once
            with file.open() as stream:
                start = stream.peek(1) if piped else stream.read(1 << 16)
            for pattern, problem in _NO_DATA.items():
                if re.match(pattern, start):
                    raise SparqlmineError(f"{'Standard input' if piped else file.name} {problem}.")
        if not format:
            raise SparqlmineError(
                f"{file.name}: the name does not tell the format. Give --input-format, with one "
                f"of {', '.join(INPUT_FORMATS)}."
            )
        if format in ("owl", "txt"):
            is_turtle = format == "owl" or _TURTLE_START.match(start)
            is_xml = _XML_START.match(start) or (format == "owl" and not start)
            file = replace(file, format="rdf" if is_xml else "trig" if is_turtle else "table")
        if file.syntax and start.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise SparqlmineError(f"{file.name} is not UTF-8 text. Save it again as UTF-8.")
        return file

    @property
    def syntax(self) -> RdfFormat | None:
        """None for a table."""
        return _SYNTAXES.get(self.format)

    @property
    def name(self) -> Path:
        return self.path / self.member

    @property
    def is_small(self) -> bool:
        """Whether the file is known to be too small for anything that speeds up large ones."""
        return bool(self.version) and self.version[1] < _SMALL_BYTES

    def pinned(self) -> "DataFile":
        """The same file, which from now on is read as it is at this moment or not at all."""
        return replace(self, version=_version(self.path))

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Refuses a pinned file that was changed before or during the reading in this block."""
        self._require_version()
        try:
            yield
        except Exception:
            self._require_version()  # the likelier cause of an error in half-written data
            raise
        self._require_version()

    def _require_version(self) -> None:
        if self.version and self.version != _version(self.path):
            raise SparqlmineError(
                f"{self.path} was changed or removed after it was opened, and two versions must "
                "not be mixed. Run the command again, or open the graph again."
            )

    @contextmanager
    def open(self) -> Iterator[Any]:
        """The file's bytes, unpacked."""
        with self.unchanged():
            counted = None
            if self.advance:
                with reading(self.path):
                    counted = io.BufferedReader(_Counted(self.path, self.advance))
            with counted or nullcontext(), open_bytes(self.path, counted, self.member) as stream:
                yield stream

    def sibling(self, name: str) -> "DataFile | None":
        """The table of this name in the same folder, if there is one."""
        if not self.member:
            path = self.path.with_name(name)
            return DataFile(path, "table", encoding=self.encoding) if path.is_file() else None
        member = Path(self.member).with_name(name).as_posix()
        with reading(self.path), zipfile.ZipFile(self.path) as archive:
            if member not in archive.namelist():
                return None
        return replace(self, format="table", member=member, advance=None)

    def estimated_edges(self, sample_bytes: int, predicates: Iterable[str]) -> dict[str, int]:
        """How many triples without a literal the file has, judged by its start: those of each of
        the predicates, and under "" all others."""
        with self.path.open("rb") as raw, open_bytes(self.path, raw, self.member) as stream:
            start = raw.tell() if self.member else 0
            text = stream.read(sample_bytes)
            lines = text.count(b"\n") - text.count(b'\t"')
            edges = {predicate: text.count(predicate.encode()) for predicate in predicates}
            edges[""] = max(0, (text.count(b"> .") if self.syntax else lines) - sum(edges.values()))
            if len(text) < sample_bytes:
                return edges
            size = self.path.stat().st_size
            if self.member:
                with zipfile.ZipFile(self.path) as archive:
                    size = archive.getinfo(self.member).compress_size
            return {p: n * size // max(raw.tell() - start, 1) for p, n in edges.items()}

    def blocks(self) -> Iterator[tuple[int, bytes]]:
        """Blocks of whole lines, each with the number of its first line.

        In N-Triples and N-Quads, a line that is longer than MAX_LINE_BYTES is an error.
        """
        line, by_lines = 1, self.syntax in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
        with self.open() as stream:
            while block := stream.read(BLOCK_BYTES):
                block += (rest := stream.readline(MAX_LINE_BYTES))
                if by_lines and len(rest) == MAX_LINE_BYTES:
                    raise self.error(line + block.count(b"\n"), TOO_LONG)
                yield line, block
                line += count_lines(block)

    def quads(self, base: str) -> Iterator[Quad]:
        """The quads of a valid RDF file. Relative IRIs are resolved against `base`."""
        with self.located():
            yield from self.parser((block for _, block in self.blocks()), base, lenient=False)

    def parser(self, blocks: Iterable[bytes], base: str, *, lenient: bool) -> Any:
        if self.syntax == RdfFormat.JSON_LD:
            blocks = with_known_contexts(blocks)
        stream: Any = _Stream(guarded(blocks, self.syntax))
        return parse(stream, self.syntax, base_iri=parser_base(base), lenient=lenient)

    def prefixes(self, base: str) -> dict[str, str]:
        """The prefixes declared before the first triple."""
        if self.format not in ("ttl", "trig", "n3", "rdf") or not self.path.is_file():
            return {}
        parser = self.parser((block for _, block in self.blocks()), base, lenient=True)
        with suppress(SyntaxError, MemoryError):  # reading will meet it again
            next(parser, None)
        return {name: space.replace(RELATIVE, base) for name, space in parser.prefixes.items()}

    @contextmanager
    def located(self, first_line: int = 1) -> Iterator[None]:
        """Give the parser's errors this file's name and line."""
        try:
            yield
        except SyntaxError as error:
            if NO_LOADER in error.msg:
                raise SparqlmineError(f"{self.name}: {REMOTE_CONTEXT}.") from None
            line = error.lineno and error.lineno + first_line - 1
            raise self.error(line, problem_of(error)) from None
        except MemoryError as error:  # how the parser refuses a huge token
            raise self.error(None, str(error) or "too large to read") from None

    def error(
        self, line: int | None, problem: str, *, skippable: bool = False, read_as: str = ""
    ) -> SparqlmineError:
        unit = "row" if self.format == "xlsx" else "line"
        place = f"{self.name}, {unit} {line}" if line else str(self.name)
        read_as = read_as or (self.syntax.name if self.syntax else "a table")
        flag = ", or skip such lines with --skip-bad-lines FILE" * skippable
        if line == 1 and self.syntax:
            flag = ", or name another format with --input-format"
        return SparqlmineError(
            f"{place}: {problem.rstrip('.')}. Mend the file, which was read as {read_as}{flag}."
        )
