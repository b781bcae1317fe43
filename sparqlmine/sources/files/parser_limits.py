"""Refuses a file whose nesting or entities would exhaust the parser, before it gets that far."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any
from xml.parsers import expat

import numpy as np
from pyoxigraph import RdfFormat

from sparqlmine.runtime.arrays import Ints

MAX_DEPTH = 500
MAX_ENTITY_BYTES = 1000
_TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"
_UNMARKED = bytes(set(range(256)) - set(b"\0<[(>])"))
_UNMARKED_IN_JSON = bytes(set(range(256)) - set(b'"[{]}'))
_OPAQUE = re.compile(
    rb"""("{3}|'{3})(?s:.*?)(?:\1|\Z)|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|<[^<>\s]*+>|#.*"""
)


def guarded(blocks: Iterable[bytes], syntax: RdfFormat | None) -> Iterator[bytes]:
    """The same blocks. Raises SyntaxError in place of one that passes a limit."""
    checks: dict[object, Any] = {RdfFormat.RDF_XML: _xml, RdfFormat.JSON_LD: _json}
    check = checks.get(syntax, _turtle)()
    for block in blocks:
        check(block)
        yield block


def _steps(block: bytes, opening: bytes, closing: bytes) -> Ints:
    step = np.zeros(256, np.int8)
    step[list(opening)], step[list(closing)] = 1, -1
    return step[np.frombuffer(block, np.uint8)]


def _turtle() -> Callable[[bytes], None]:
    """Counts brackets. If they seem too deep, it counts again without those in literals."""
    depth = 0

    def check(block: bytes) -> None:
        nonlocal depth
        after = _depth_after(block, depth)
        if after is None and (after := _depth_after(_OPAQUE.sub(b"", block), depth)) is None:
            raise SyntaxError(_TOO_DEEP)
        depth = after

    return check


def _depth_after(block: bytes, depth: int) -> int | None:
    """None past the limit. The count starts again with each statement."""
    marks = re.sub(rb"\.[ \t\r]*\n", b"\0", block).translate(None, _UNMARKED)
    for statement in marks.split(b"\0"):
        if (
            len(statement) + depth > MAX_DEPTH
            and np.cumsum(_steps(statement, b"<[(", b">])")).max(initial=0) + depth > MAX_DEPTH
        ):
            return None
        depth, before = 0, depth
    return before + int(_steps(statement, b"<[(", b">])").sum())


def _json() -> Callable[[bytes], None]:
    depth, in_string, escape = 0, 0, b""

    def check(block: bytes) -> None:
        nonlocal depth, in_string, escape
        text = (escape + block).replace(b"\\\\", b"").replace(b'\\"', b"")
        marks = text.translate(None, _UNMARKED_IN_JSON).replace(b'""', b"") + b" "
        quoted = (np.cumsum(np.frombuffer(marks, np.uint8) == ord('"')) + in_string) % 2
        depths = np.cumsum(_steps(marks, b"[{", b"]}") * (1 - quoted)) + depth
        if depths.max() > MAX_DEPTH:
            raise SyntaxError(_TOO_DEEP)
        depth, in_string, escape = depths[-1], quoted[-1], b"\\" * text.endswith(b"\\")

    return check


def _xml() -> Callable[[bytes], None]:
    """Entities are sought in the raw text: Oxigraph takes declarations that Expat would not."""
    depth, tail, sizes, parser = 0, b"", dict[bytes, int](), expat.ParserCreate()
    tags = 0
    unparsed: list[bytes] = []

    def move(step: int) -> None:
        nonlocal depth
        if (depth := depth + step) > MAX_DEPTH:
            raise SyntaxError(_TOO_DEEP)

    parser.StartElementHandler = lambda name, attributes: move(1)
    parser.EndElementHandler = lambda name: move(-1)

    def check(block: bytes) -> None:
        nonlocal tail, tags
        text = tail + block
        for name, value in re.findall(rb"""<!ENTITY\s*%?\s*(\S+)\s+("[^"]*|'[^']*)""", text):
            inner = sum(sizes.get(other, 0) for other in re.findall(rb"&([^&;]+);", value))
            sizes[name] = len(value) - 1 + inner
            if sizes[name] > MAX_ENTITY_BYTES:
                raise SyntaxError(f"an entity expands to more than {MAX_ENTITY_BYTES:,} bytes")
        tail = text[max(text.rfind(b"<"), len(text) - 2 * MAX_ENTITY_BYTES, 0) :]
        unparsed.append(block)
        tags += block.count(b"<")
        if tags > MAX_DEPTH or sizes:  # a small file cannot be too deep
            with suppress(expat.ExpatError, LookupError, ValueError):  # Oxigraph will tell why
                parser.Parse(b"".join(unparsed))
            unparsed.clear()

    return check
