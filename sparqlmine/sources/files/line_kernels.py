"""Finds the terms of N-Triples lines and the cells of tab-separated lines, in kernels."""

from typing import NamedTuple

import numpy as np

from sparqlmine.runtime.arrays import Ints
from sparqlmine.runtime.compiling import kernel, unsigned
from sparqlmine.sources.buffers import as_words, count_lines
from sparqlmine.terms.arena import Spans

_ONES, _HIGHS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_SPACE, _TAB, _RETURN, _BREAK, _OPEN, _CLOSE, _DOT = b" \t\r\n<>."
_QUOTE, _BACKSLASH, _AT, _CARET, _HASH, _LETTER_U = b'"\\@^#u'
_HTTP = np.uint64(int.from_bytes(b"<http", "little"))
_OTHER, _EDGE, _LITERAL = range(3)
_PADDING = b"\n" + bytes(8)

_ESCAPED = np.zeros(256, np.uint8)
_ESCAPED[list(b"tbnrf\"'\\")] = list(b"\t\b\n\r\f\"'\\")
_HEX_DIGIT = np.full(256, -1 << 16, np.int32)  # any other byte makes the whole number negative
_HEX_DIGIT[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]
_IN_LANGUAGE = np.array([bytes([byte]).isalnum() or byte == ord("-") for byte in range(256)])


class NTriples(NamedTuple):
    """The parts of each line of a block, and the places of the lines of each kind."""

    subjects: Spans
    predicates: Spans
    objects: Spans
    """An IRI as it is written, or a literal's text with its escapes resolved."""
    tags: Spans
    """What follows a literal's text: `@en`, `^^<iri>` or nothing."""
    edges: Ints
    literals: Ints
    others: Ints
    """These lines need a parser, and their parts mean nothing."""


def split_ntriples(block: bytes) -> NTriples:
    """Raises a ValueError if the block has literals and is not UTF-8."""
    text, lines = _padded(block)
    bounds, kinds = np.zeros((8, lines), np.int64), np.empty(lines, np.uint8)
    _split_ntriples(text, as_words(text), bounds, kinds)
    others, edges, literals = (np.flatnonzero(kinds == kind) for kind in range(3))
    if len(literals):
        block.decode()
    subjects, predicates, objects, tags = (Spans(text, *bounds[n : n + 2]) for n in range(0, 8, 2))
    return NTriples(subjects, predicates, objects, tags, edges, literals, others)


def split_table(block: bytes, width: int) -> list[Spans]:
    """The columns of a block. A cell such as <http://example.org/a> loses its brackets.

    Raises a ValueError unless each line has `width` cells, no quotes and is no comment.
    """
    text, lines = _padded(block)
    bounds = np.empty((2 * width, lines), np.int64)
    has_lone_return = b"\r" in block and block.count(b"\r") != block.count(b"\r\n")
    if b'"' in block or has_lone_return or not _split_table(text, as_words(text), bounds):
        raise ValueError("not every line is a plain row")
    return [Spans(text, *bounds[n : n + 2]) for n in range(0, 2 * width, 2)]


def _padded(block: bytes) -> tuple[Ints, int]:
    """A copy that ends in a line break and can be read eight bytes at a time, and its lines."""
    text = np.frombuffer(bytearray().join((block, _PADDING)), np.uint8)
    return text, count_lines(block) + (not block.endswith(b"\n"))


@kernel
def _find(text: Ints, words: Ints, at: int, byte: int) -> int:
    """The place of the next such byte or line break. Eight bytes are tested at a time."""
    wanted, breaks = _ONES * np.uint64(byte), _ONES * np.uint64(_BREAK)
    while True:
        a, b = words[unsigned(at)] ^ wanted, words[unsigned(at)] ^ breaks
        if (((a - _ONES) & ~a) | ((b - _ONES) & ~b)) & _HIGHS:
            break
        at += 8
    while text[unsigned(at)] != byte and text[unsigned(at)] != _BREAK:
        at += 1
    return at


@kernel
def _after_spaces(text: Ints, at: int) -> int:
    while text[at] == _SPACE or text[at] == _TAB or text[at] == _RETURN:
        at += 1
    return at


@kernel
def _put_character(text: Ints, at: int, code: int) -> int:
    """Write a character below U+10000 as UTF-8, and return the place after it."""
    if code < 0x80:
        text[at] = code
        return at + 1
    if code < 0x800:
        text[at], text[at + 1] = 0xC0 | code >> 6, 0x80 | code & 0x3F
        return at + 2
    text[at], text[at + 1] = 0xE0 | code >> 12, 0x80 | code >> 6 & 0x3F
    text[at + 2] = 0x80 | code & 0x3F
    return at + 3


@kernel
def _unescape(text: Ints, at: int) -> tuple[int, int]:
    """Resolve a literal's escapes in place, up to its closing quote or anything unusual.

    Returns the place of that byte, and the end of the resolved text. Such a text may hold line
    breaks, but they all lie before that place.
    """
    end = at
    while text[at] != _QUOTE and text[at] != _BREAK and text[at] != _RETURN:
        if text[at] != _BACKSLASH:
            text[end], end, at = text[at], end + 1, at + 1
        elif _ESCAPED[text[at + 1]]:
            text[end], end, at = _ESCAPED[text[at + 1]], end + 1, at + 2
        else:
            code = 0
            for place in range(at + 2, at + 6):
                code = 16 * code + _HEX_DIGIT[text[place]]
            if text[at + 1] != _LETTER_U or code < 0 or 0xD800 <= code < 0xE000:
                break
            end, at = _put_character(text, end, code), at + 6
    return at, end


@kernel
def _end_of_tag(text: Ints, words: Ints, at: int) -> int:
    if text[at] == _AT:
        at += 1
        while _IN_LANGUAGE[text[at]]:
            at += 1
    elif text[at] == _CARET and text[at + 1] == _CARET and text[at + 2] == _OPEN:
        end = _find(text, words, at, _CLOSE)
        return end + 1 if text[end] == _CLOSE else at
    return at


@kernel
def _split_ntriples(text: Ints, words: Ints, bounds: Ints, kinds: Ints) -> None:
    at = 0
    for line in range(len(kinds)):
        iris, at = 0, _after_spaces(text, at)
        while iris < 3 and text[at] == _OPEN:
            end = _find(text, words, at, _CLOSE)
            if text[end] != _CLOSE:
                break
            bounds[2 * iris, line], bounds[2 * iris + 1, line] = at + 1, end
            iris, at = iris + 1, _after_spaces(text, end + 1)
        kind = _EDGE if iris == 3 else _OTHER
        if iris == 2 and text[at] == _QUOTE:
            bounds[4, line] = at + 1
            at, bounds[5, line] = _unescape(text, at + 1)
            if text[at] == _QUOTE:
                end = _end_of_tag(text, words, at + 1)
                bounds[6, line], bounds[7, line] = at + 1, end
                kind, at = _LITERAL, _after_spaces(text, end)
        is_ended = text[at] == _DOT and text[_after_spaces(text, at + 1)] == _BREAK
        kinds[line] = kind if is_ended else _OTHER
        while text[at] != _BREAK:
            at += 1
        at += 1


@kernel
def _split_table(text: Ints, words: Ints, bounds: Ints) -> bool:
    width, at = len(bounds) // 2, 0
    for line in range(bounds.shape[1]):
        if text[at] == _HASH:
            return False
        for column in range(width):
            start, end = at, _find(text, words, at, _TAB)
            if (text[end] == _BREAK) != (column == width - 1):
                return False
            at = end + 1
            if end > start and text[end - 1] == _RETURN:
                end -= 1
            if words[start] & np.uint64(0xFFFFFFFFFF) == _HTTP and text[end - 1] == _CLOSE:
                # A space or a dot at the end would be trimmed from a cell that has no brackets.
                last, before = text[end - 2], text[end - 3]
                if _SPACE < last < 0x80 and not (last == _DOT and before in (_SPACE, _CLOSE)):
                    start, end = start + 1, end - 1
            bounds[2 * column, line], bounds[2 * column + 1, line] = start, end
    return True
