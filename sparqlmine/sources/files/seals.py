"""Seals prove that a file is an output of sparqlmine which nobody has changed.

A seal is the kind of the output and a checksum of its bytes. Where the format allows a comment, the
seal is the file's last line. A table must stay a plain table, so its seal is kept outside: as an
empty file in the user's cache folder, which works on every system and for copies, and in an
extended attribute where there are any, which also works for a run with another home folder or none.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from sparqlmine.runtime.cache import cache_folder

FACTS = "accepted facts"
DATA_SET = "data set"
"""The two kinds of output that hold plain facts, and so may be the source of another run."""

_SEAL = re.compile(rb"sparqlmine (?P<kind>[a-z ]+), checksum (?P<checksum>[0-9a-f]{16})")
_LAST_LINE = {
    **dict.fromkeys(("ttl", "nt", "nq", "trig", "n3", "ru", "rq", "png"), "# {}\n"),
    **dict.fromkeys(("rdf", "svg"), "<!-- {} -->\n"),
    "pdf": "% {}\n",
    **dict.fromkeys(("json", "jsonld"), ', "checksum": "{}"}}\n'),  # closes the outer object
}
_LONGEST_LAST_LINE = 100
_ATTRIBUTE = "user.sparqlmine"
_CHECKSUM_DIGITS = 16


def last_line(format: str, kind: str, digest: str) -> str:
    """Return the line that seals a text with this SHA-256 digest."""
    return _LAST_LINE[format].format(_seal_text(kind, digest))


def seal(path: Path, format: str, kind: str) -> None:
    """Seal a file that has just been written, unless its text already ends in a seal."""
    if format in _LAST_LINE and _seal_at_end(path, format):
        return
    size = path.stat().st_size
    checksum = _checksum(path, size)
    if format in _LAST_LINE:
        with path.open("ab") as file:
            file.write(last_line(format, kind, checksum).encode())
        return
    # With neither of the two, the next run cannot prove that the table is ours, and refuses it.
    with suppress(OSError, AttributeError):
        os.setxattr(path, _ATTRIBUTE, _seal_text(kind, checksum).encode())
    if cache := cache_folder():
        with suppress(OSError):
            cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            (cache / "seals" / kind).mkdir(parents=True, exist_ok=True)
            (cache / "seals" / kind / f"{size}-{checksum}").touch()


def sealed_kinds(path: Path) -> set[str]:
    """Return the kinds of output that the file provably is. There are none if it was changed."""
    format = path.suffix[1:].lower()
    size = path.stat().st_size
    if format not in _LAST_LINE:
        seals = _seals_outside(path, size)
    elif found := _seal_at_end(path, format):
        seals = [(found["kind"].decode(), found["checksum"].decode())]
        size -= len(_LAST_LINE[format].format(found[0].decode()))
    else:
        seals = []
    if not seals:
        return set()
    checksum = _checksum(path, size)
    return {kind for kind, stated in seals if stated == checksum}


def _seals_outside(path: Path, size: int) -> list[tuple[str, str]]:
    """The kind and checksum of each seal that may be this table's.

    The notes in the cache are found by size, so that a large table of data need not be read.
    """
    seals = []
    with suppress(OSError, AttributeError):
        if found := _SEAL.fullmatch(os.getxattr(path, _ATTRIBUTE)):
            seals.append((found["kind"].decode(), found["checksum"].decode()))
    if cache := cache_folder():
        with suppress(OSError):
            for note in cache.glob(f"seals/*/{size}-*"):
                seals.append((note.parent.name, note.name.partition("-")[2]))
    return seals


def _seal_at_end(path: Path, format: str) -> re.Match[bytes] | None:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _LONGEST_LAST_LINE, 0))
        end = file.read()
    found = _SEAL.search(end)
    if found and end.endswith(_LAST_LINE[format].format(found[0].decode()).encode()):
        return found
    return None


def _seal_text(kind: str, digest: str) -> str:
    return f"sparqlmine {kind}, checksum {digest[:_CHECKSUM_DIGITS]}"


def _checksum(path: Path, size: int) -> str:
    """The checksum of the file's first `size` bytes."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(min(1 << 20, size - file.tell())):
            digest.update(block)
    return digest.hexdigest()[:_CHECKSUM_DIGITS]
