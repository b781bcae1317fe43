"""Splits texts in any script into words and punctuation marks, and hashes each of these tokens."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparqlmine.runtime.arrays import Ints
from sparqlmine.runtime.compiling import kernel

Tokens = NDArray[Any]
_TOKEN = np.dtype([("key", "u8"), ("start", "i4"), ("end", "i4"), ("flags", "i4")], align=True)
"""`key` is a hash that ignores the case of the first letter. `start` and `end` count bytes."""

# The flags of a token are those of its first character, apart from DIGITS and SINGLE.
CAPITAL, LOWER_CASE, DIGITS, SINGLE, STOP, COMMA, JOINER, END, WORD, _IN_WORD, _SPACE = (
    1 << n for n in range(11)
)
"""SINGLE is for one character, JOINER for a mark that may be in a name, and WORD for whatever is no
mark. END follows a text."""

END_OF_TEXT = b"\xff"  # UTF-8 has no such byte
_END_BYTE = END_OF_TEXT[0]
_LAST_CHARACTER = 0x1FFFF  # it stands for all later ones, which are nearly all Chinese
_WITHOUT_SPACES = (0x0E00, 0x0E80), (0x3040, 0x3100), (0x3400, 0xA000)
"""Thai, Japanese and Chinese are matched character by character."""
_MIX = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


def joined_texts(texts: Iterable[bytes]) -> bytes:
    """The texts as one, with END_OF_TEXT after each."""
    return END_OF_TEXT.join([*texts, b""])


def tokenized(texts: bytes) -> Tokens:
    """The tokens of joined texts."""
    tokens = np.empty(len(texts), _TOKEN)
    return tokens[: _tokenize(np.frombuffer(texts, np.uint8), *_character_tables(), tokens)]


@cache
def _character_tables() -> tuple[Ints, Ints]:
    """Each character's flags, and the code of its lower case."""
    codes = np.arange(_LAST_CHARACTER + 1, dtype=np.int32)
    characters = codes.view("U1")
    flags = np.zeros(len(codes), np.int32)
    for flag, test in (
        (CAPITAL, np.strings.isupper),
        (LOWER_CASE, np.strings.islower),
        (DIGITS, np.strings.isdigit),
        (WORD | _IN_WORD, np.strings.isalnum),
        (_SPACE, np.strings.isspace),
    ):
        flags[test(characters)] |= flag
    for first, end in _WITHOUT_SPACES:
        flags[first:end] &= ~_IN_WORD
    flags[[ord("_"), ord("\n")]] = _IN_WORD, 0
    for flag, marks in (
        (STOP, ".!?\n\u3002\u0964"),
        (COMMA, ",\u3001\uff0c\u060c"),
        (JOINER, ".-'\u2019"),
    ):
        flags[list(map(ord, marks))] |= flag
    capitals = np.flatnonzero(flags & CAPITAL)
    codes[capitals] = [ord(chr(code).lower()[0]) for code in capitals.tolist()]
    return flags, codes


@kernel
def mixed(key: Any, more: Any) -> Any:
    """The hash of a sequence, from that of its start and the next number in it."""
    key = (np.uint64(key) ^ np.uint64(more)) * _MIX
    return key ^ (key >> _HALF)


@kernel
def _tokenize(text: Ints, flags_of: Ints, lower_case: Ints, tokens: Tokens) -> int:
    """Returns how many tokens there are."""
    at = 0
    count = 0
    in_word = False
    key = _MIX
    while at < len(text):
        start = at
        code = int(np.int64(text[at]))
        at += 1
        if code == _END_BYTE:
            flags = END | STOP
            end = start
        else:
            if code >= 0xC0:
                following = 1 + (code >= 0xE0) + (code >= 0xF0)
                code &= 0x3F >> following
                for _ in range(following):
                    code = (code << 6) | (text[at] & 0x3F)
                    at += 1
            flags = flags_of[min(code, _LAST_CHARACTER)]
            end = at
        if in_word and flags & _IN_WORD:
            token = tokens[count - 1]
            key = mixed(key, code)
            token["key"] = key
            token["end"] = end
            token["flags"] &= ~SINGLE & (flags | ~DIGITS)
        elif not flags & _SPACE:
            token = tokens[count]
            key = mixed(_MIX, lower_case[code] if flags & CAPITAL else code)
            token["key"] = key
            token["start"] = start
            token["end"] = end
            token["flags"] = flags | SINGLE
            count += 1
        in_word = flags & _IN_WORD != 0
    return count
