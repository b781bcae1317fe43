"""Parses RDF as dumps really have it: with invalid IRIs, odd literals and broken lines."""

import re
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, Triple, parse, serialize

from sparqlmine.runtime.parallel import ahead
from sparqlmine.sources.buffers import count_lines
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.data_file import (
    BLOCK_BYTES,
    RELATIVE,
    DataFile,
    parser_base,
    problem_of,
)
from sparqlmine.sources.files.parser_limits import guarded

if TYPE_CHECKING:
    from sparqlmine.sources.files.line_kernels import NTriples

_BY_LINES = (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
_PERHAPS_BY_LINES = (RdfFormat.TURTLE, RdfFormat.TRIG)
_TERM = re.compile(r'<([A-Za-z][\w+.-]*:[^<>]*)>|<[^<>]*>|"(?:[^"\\]|\\.)*"|#.*')
_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*:[^<]*")
_ESCAPE = re.compile(r'\\(?:u([0-9A-Fa-f]{4})|U(000[0-9A-Fa-f]{5})|(["n]))')
_BACKSLASH_IN_IRI = re.compile(rb"<[^<>\n\\]*+\\")
_TURTLE_MARK = re.compile(rb'[;,\[({]\s*$|"""|\s\[\s')
_NOT_UTF8 = "not UTF-8. Save it again as UTF-8"
_LOOK_AHEAD = 200  # lines
_BATCH = 1 << 14  # quads


class Scanned(NamedTuple):
    """A block whose plain lines were taken by a faster reader."""

    others: Sequence[int]
    """The places of the other lines."""
    keep: Callable[[], None]
    """Adds the plain lines; they are dropped if it is not called."""


Scan = Callable[["NTriples"], Scanned | None]


class _NotByLinesError(Exception):
    """A line is part of a Turtle statement."""


def unescaped(iri: str) -> str:
    """DBpedia also has \\" and \\n in IRIs, which no standard allows."""
    return _ESCAPE.sub(lambda m: {'"': '"', "n": "\n"}.get(m[3]) or chr(int(m[1] or m[2], 16)), iri)


def written_iri(text: str) -> str:
    """The IRI, not yet validated, between < and > in N-Triples. ValueError if it is none."""
    if not _ABSOLUTE.fullmatch(text):
        raise ValueError(text)
    return unescaped(text)


def tag_of(text: str) -> tuple[str, str]:
    """The language and the datatype for what follows a literal in N-Triples, or a ValueError."""
    try:
        (quad,) = parse(f'<a:s> <a:p> ""{text} .', RdfFormat.N_TRIPLES, lenient=True)
    except SyntaxError:
        raise ValueError(text) from None
    literal: Any = quad.object
    return literal.language or "", NamedNode(literal.datatype.value).value


def raw_quads(
    file: DataFile, base: str, faults: Faults, scan: Scan | None = None
) -> Iterator[Quad]:
    """A file's quads as they are written: IRIs may be invalid, and blank nodes keep their labels.

    Turtle is read by lines for as long as it is N-Triples, since dumps are often named so.
    """
    may_be_lines = file.syntax in (*_BY_LINES, *_PERHAPS_BY_LINES)
    split = _split_blocks(file, bool(scan) and may_be_lines)
    with closing(split) if file.is_small else ahead(split) as blocks:
        for first_line, block, parts in blocks:
            try:
                if not may_be_lines:
                    raise _NotByLinesError
                scanned = scan(parts) if scan and parts else None
                lines = _Lines(file, first_line, block, base, faults)
                quads = lines.quads(scanned and scanned.others)
            except _NotByLinesError:
                rest = chain([block], (later for _, later, _ in blocks))
                with file.located(first_line):
                    found = file.parser(rest, base, lenient=True)
                    if file.syntax == RdfFormat.JSON_LD:
                        # Unless it is strict, its parser keeps keys that map to no IRI.
                        found = (quad for quad in found if ":" in quad.predicate.value)
                    while batch := list(islice(found, _BATCH)):
                        yield from _not_scanned(batch, base, faults, scan)
                return
            if scanned:
                scanned.keep()
            yield from quads


def _not_scanned(batch: list[Quad], base: str, faults: Faults, scan: Scan | None) -> Iterable[Quad]:
    """Writing quads as lines and scanning those is far faster than taking them apart in Python."""
    block = as_lines(batch)
    if parser_base(base) == RELATIVE and RELATIVE.encode() in block:
        return _under_base(batch, base, faults)
    scanned = scanned_lines(block, len(batch), scan) if scan else None
    if scanned is None:
        return batch
    scanned.keep()
    return [batch[place] for place in scanned.others]


def as_lines(quads: Iterable[Quad] | Iterable[Triple]) -> bytes:
    """N-Quads, in which a quad of the default graph is a line of N-Triples."""
    return serialize(quads, format=RdfFormat.N_QUADS) or b""


def scanned_lines(block: bytes, quads: int, scan: Scan) -> Scanned | None:
    """None if the block is too small to be worth the kernel, or if an invalid IRI spoils it.

    Such an IRI may hold a line break, or a backslash that would be taken for an escape.
    """
    if len(block) < BLOCK_BYTES // 2 or count_lines(block) != quads:
        return None
    if b"\\" in block and _BACKSLASH_IN_IRI.search(block):
        return None
    from sparqlmine.sources.files.line_kernels import split_ntriples

    return scan(split_ntriples(block))


def _split_blocks(
    file: DataFile, wanted: bool
) -> Generator[tuple[int, bytes, "NTriples | None"], None, None]:
    """A file's blocks, with their lines' parts. Only a large file is worth loading the kernel."""
    is_large = False
    for first_line, block in file.blocks():
        is_large, parts = is_large or len(block) >= BLOCK_BYTES, None
        if wanted and is_large and b"\n<" in block:
            from sparqlmine.sources.files.line_kernels import split_ntriples

            with suppress(ValueError):  # the parser names the line
                parts = split_ntriples(block)
        yield first_line, block, parts


def _under_base(quads: Iterable[Quad], base: str, faults: Faults) -> Iterator[Quad]:
    """Makes each relative IRI a name under `base`, as the names of a table are."""

    def moved(term: Any) -> Any:
        if type(term) is NamedNode and term.value.startswith(RELATIVE):
            faults.relative.add(iri := faults.valid(base + term.value.removeprefix(RELATIVE)))
            return NamedNode(iri)
        if type(term) is Literal and term.datatype.value.startswith(RELATIVE):
            return Literal(term.value, datatype=moved(term.datatype))
        return term

    for quad in quads:
        yield Quad(*map(moved, quad)) if RELATIVE in str(quad) else quad


def valid_quads(quads: Iterable[Quad], faults: Faults) -> Iterator[Quad]:
    """With every IRI valid, and blank nodes that no other file has."""
    tag = "b" + uuid.uuid4().hex[:12]
    valid = lru_cache(1 << 16)(faults.valid)

    def mended(term: Any) -> Any:
        kind = type(term)
        if kind is NamedNode:
            iri = term.value
            return term if (valid_iri := valid(iri)) == iri else NamedNode(valid_iri)
        if kind is BlankNode:
            return BlankNode(tag + term.value.encode().hex())
        if kind is Literal and valid(datatype := term.datatype.value) != datatype:
            return Literal(term.value, datatype=NamedNode(valid(datatype)))
        return Triple(*map(mended, term)) if kind is Triple else term

    remaining = iter(quads)
    while batch := list(islice(remaining, _BATCH)):
        if _need_no_mending(batch):
            yield from batch
        else:
            for quad in batch:
                yield Quad(*map(mended, quad))


def _need_no_mending(quads: list[Quad]) -> bool:
    """Whether they have no blank node, and a strict parser takes them as they are."""
    block = as_lines(quads)
    try:
        return b"_:" not in block and list(parse(block, RdfFormat.N_QUADS)) == quads
    except (SyntaxError, MemoryError):  # the second is how the parser refuses a huge token
        return False


class _Lines:
    """One block of a file that has a statement on each line."""

    def __init__(
        self, file: DataFile, first_line: int, block: bytes, base: str, faults: Faults
    ) -> None:
        self._file, self._first_line, self._block = file, first_line, block
        self._base, self._faults = base, faults
        self._syntax = RdfFormat.N_TRIPLES if file.syntax == RdfFormat.TURTLE else RdfFormat.N_QUADS
        self._lines: list[bytes] = []

    def quads(self, places: Sequence[int] | None) -> list[Quad]:
        if places is not None and not places:
            return []
        if b"<<" in self._block:
            with self._file.located():
                list(guarded([self._block], self._syntax))
        self._lines = self._block.split(b"\n")
        return self._parsed(range(len(self._lines)) if places is None else places)

    def _parsed(self, places: Sequence[int]) -> list[Quad]:
        """After an error each half is parsed alone, since an unclosed quote hides later lines."""
        try:
            return list(parse(b"\n".join([self._lines[place] for place in places]), self._syntax))
        except SyntaxError as error:
            if len(places) == 1:
                return self._odd_line(places[0], problem_of(error))
        half = len(places) // 2
        return self._parsed(places[:half]) + self._parsed(places[half:])

    def _odd_line(self, place: int, problem: str) -> list[Quad]:
        line, mended = self._lines[place], Faults()

        def mend(term: re.Match[str]) -> str:
            if term[0][0] == "<" and not term[1]:
                raise SyntaxError("a relative IRI")
            return f"<{mended.valid(unescaped(term[1]))}>" if term[1] else term[0]

        try:
            quads = list(parse(_TERM.sub(mend, line.decode()), self._syntax, lenient=True))
        except UnicodeError:
            problem = _NOT_UTF8
        except SyntaxError:
            if self._file.syntax in _PERHAPS_BY_LINES and self._starts_turtle(place):
                raise _NotByLinesError from None
        else:
            self._faults.mended |= mended.mended
            return quads
        number = self._first_line + place
        if not self._faults.skip(self._file.name, number, line, problem):
            raise self._file.error(number, problem, skippable=problem != _NOT_UTF8)
        return []

    def _starts_turtle(self, place: int) -> bool:
        """Whether the line is Turtle by itself, or goes on as Turtle up to the block's end."""
        lines = self._lines[place : place + _LOOK_AHEAD]
        if _TURTLE_MARK.search(lines[0]):
            return True
        is_cut = len(self._lines) > place + _LOOK_AHEAD or len(self._block) >= BLOCK_BYTES
        for some in (lines[:1], lines):
            quads: list[Quad] = []
            try:
                quads.extend(self._file.parser([b"\n".join(some)], self._base, lenient=True))
            except SyntaxError as error:
                if quads and some is lines and is_cut and (error.end_lineno or 0) >= len(lines) - 1:
                    return True
            else:
                return True
        return False
