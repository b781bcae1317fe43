"""The encoding of a table: the one that the user names, or else the one that chardet detects."""

import codecs
import re
from typing import NamedTuple

from sparqlmine.errors import UsageError

_CLOSE = 0.8
"""An encoding is a rival if chardet gives it this share of the best score. Lists of names score
alike in several Latin code pages, and the best is then often wrong. Shares from 0.5 to 0.95 were
tried: a higher one lets more tables be misread, and a lower one refuses many ordinary ones."""
_WORD_BREAK = re.compile(rb'[\s,;"]')


class Detection(NamedTuple):
    """What chardet says about some bytes."""

    encoding: str | None
    """None if they are no text."""
    doubt: str = ""
    """How a word reads in this encoding and in one that fits about as well, if there is any."""


def requested_encoding(given: str | None) -> str:
    """The value of `--encoding`, checked and in Python's spelling. Empty if none is given."""
    if not given:
        return ""
    try:
        "".encode(given)  # unlike `lookup`, this refuses codecs that are not for text
    except (LookupError, ValueError):
        raise UsageError(
            f"--encoding is {given!r}. Give an encoding such as utf-8, cp1252 or shift_jis."
        ) from None
    return codecs.lookup(given).name.removesuffix("-sig")


def detect_encoding(block: bytes) -> Detection:
    """Ask chardet about a block of lines that is not plain ASCII.

    It is shown only the lines that need an encoding, since it would judge by the language of the
    others. A block with zero bytes may be UTF-16, whose lines cannot be cut apart as bytes.
    """
    from chardet import EncodingEra, detect_all

    sample = block if b"\0" in block else b"\n".join(lines_beyond_ascii(block))
    best, *others = detect_all(
        sample,
        ignore_threshold=True,
        encoding_era=EncodingEra.MODERN_WEB,
        max_bytes=len(sample),
        prefer_superset=True,
    )
    if best["encoding"] is None:
        return Detection(None)
    encoding = requested_encoding(best["encoding"])
    for other in others:
        if other["encoding"] and other["confidence"] >= _CLOSE * best["confidence"]:
            difference = _difference(sample, encoding, requested_encoding(other["encoding"]))
            if difference:
                return Detection(encoding, difference)
    return Detection(encoding)


def word_beyond_ascii(block: bytes, encoding: str) -> str:
    """The longest of the first such words, from which a reader can see if the encoding is right."""
    words = _WORD_BREAK.split(b" ".join(lines_beyond_ascii(block)[:20]))
    longest = max((word for word in words if not word.isascii()), key=len, default=b"")
    return longest.decode(encoding, "replace")[:60]


def lines_beyond_ascii(block: bytes) -> list[bytes]:
    """The lines that read differently in different encodings."""
    return [line for line in block.splitlines() if not line.isascii()]


def is_utf8(line: bytes) -> bool:
    """Whether the bytes are valid UTF-8, which those of a code page hardly ever are."""
    try:
        line.decode()
    except UnicodeDecodeError:
        return False
    return True


def _difference(sample: bytes, first: str, second: str) -> str:
    for word in _WORD_BREAK.split(sample):
        one = word.decode(first, "replace")
        other = word.decode(second, "replace")
        if one != other:
            return f"{first} gives {one[:60]!r} and {second} gives {other[:60]!r}"
    return ""
