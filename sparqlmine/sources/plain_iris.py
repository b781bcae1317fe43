"""Recognizes the usual kind of IRI in a kernel, so that only the others are checked in Python.

A plain IRI is valid, starts with `scheme://host` or `urn:`, and means the same in every notation.
"""

from string import ascii_letters, digits, hexdigits

import numpy as np

from sparqlmine.runtime.arrays import Flags, Ints
from sparqlmine.runtime.compiling import kernel
from sparqlmine.terms.arena import Spans, Texts

_COLON, _SLASH, _PERCENT, _HASH, _QUESTION, _U, _R, _N = b":/%#?urn"


def _among(characters: str) -> Flags:
    return np.array([chr(byte) in characters for byte in range(256)])


_LETTER, _DIGIT, _HEX = _among(ascii_letters), _among(digits), _among(hexdigits)
_IN_SCHEME = _among(ascii_letters + digits + "+-.")
_IN_HOST = _among(ascii_letters + digits + "-._~")
_IN_PATH = _among(ascii_letters + digits + "-._~!$&'()*+,;=:@/?")


def classify(names: Spans, namespaces: Texts) -> Ints:
    """1 for a plain IRI, -1 for a plain IRI in one of the namespaces, and 0 for anything else.

    A zero byte has to follow each name.
    """
    kinds = np.empty(len(names), np.int8)
    _classify(names.text, names.starts, names.ends, namespaces.text, namespaces.starts, kinds)
    return kinds


@kernel
def _skip(text: Ints, at: int, allowed: Flags) -> int:
    while allowed[text[at]]:
        at += 1
    return at


@kernel
def _start_of_path(text: Ints, start: int, end: int) -> int:
    """The place after the scheme and the host, or -1 if they are not plain."""
    at = _skip(text, start, _IN_SCHEME)
    if not _LETTER[text[start]] or text[at] != _COLON:
        return -1
    if text[at + 1] != _SLASH or text[at + 2] != _SLASH:
        is_urn = at == start + 3 and (text[start], text[start + 1], text[start + 2]) == (_U, _R, _N)
        return at + 1 if is_urn else -1
    at = _skip(text, at + 3, _IN_HOST)
    if text[at] == _COLON:
        at = _skip(text, at + 1, _DIGIT)
    return at if at == end or text[at] in (_SLASH, _QUESTION, _HASH) else -1


@kernel
def _character_size(text: Ints, at: int) -> int:
    """The bytes of a percent escape, or of a character from U+A0 to U+D7FF; or else 0."""
    first, second = text[at], text[at + 1]
    if first == _PERCENT:
        return 3 if _HEX[second] and _HEX[text[at + 2]] else 0
    least = 0xA0 if first in (0xC2, 0xE0) else 0x80
    if not (0xC2 <= first <= 0xED and least <= second < (0xA0 if first == 0xED else 0xC0)):
        return 0
    return 2 if first < 0xE0 else 3 if 0x80 <= text[at + 2] < 0xC0 else 0


@kernel
def _is_plain(text: Ints, start: int, end: int) -> bool:
    at, in_fragment = _start_of_path(text, start, end), False
    if at < 0:
        return False
    while at < end:
        if _IN_PATH[text[at]]:
            at += 1
        elif text[at] == _HASH and not in_fragment:
            at, in_fragment = at + 1, True
        elif _character_size(text, at):
            at += _character_size(text, at)
        else:
            return False
    return True


@kernel
def _classify(
    text: Ints, starts: Ints, ends: Ints, spaces: Ints, space_starts: Ints, kinds: Ints
) -> None:
    for row in range(len(kinds)):
        kinds[row] = _is_plain(text, starts[row], ends[row])
        for space in range(len(space_starts) - 1):
            at = starts[row]
            space_at = space_starts[space]
            end = space_starts[space + 1] - 1
            while space_at < end and text[at] == spaces[space_at]:
                at += 1
                space_at += 1
            if space_at == end and kinds[row]:
                kinds[row] = -1
