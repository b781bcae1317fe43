"""A copy of a store's edges, kept in its folder, from which a run starts faster than from files.

The file has a line of JSON, then the arrays, and last a checksum. The arrays are memory-mapped,
so runs share them, and the system may drop the parts that a run does not use.
"""

import hashlib
import json
import mmap
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from isal.isal_zlib import crc32

from sparqlmine.runtime.arrays import Ints
from sparqlmine.sources.labels import Labels
from sparqlmine.sources.triples import Tally, Triples
from sparqlmine.terms.arena import Terms, Texts
from sparqlmine.terms.labels import LabelKind

_NAME = "sparqlmine-index.bin"
_LAYOUT = 4
_UNREADABLE = OSError, ValueError, KeyError, TypeError
_ALIGNMENT, _CHECKSUM_BYTES, _CHUNK_BYTES = 8, 4, 1 << 20


class Snapshot:
    """A snapshot is valid only while the store's files are unchanged, so any write outdates it."""

    def __init__(self, folder: Path, state: str, language: str) -> None:
        self._folder, self._path = folder, folder / _NAME
        self._opened, self._state = state, f"{_LAYOUT} {language} {state}"

    def sizes(self) -> dict[str, int] | None:
        """How many triples of each predicate it holds; None if it is missing or stale."""
        with suppress(*_UNREADABLE), self._path.open("rb") as file:
            return dict(self._header(file)["sizes"])
        return None

    def read(self) -> Triples | None:
        """None if it is missing, stale or damaged."""
        with suppress(*_UNREADABLE), self._path.open("rb") as file:
            about, start = self._header(file), file.tell()
            # Arrays that cannot be written would have their kernels compiled a second time.
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            if _checksum(file, len(mapped) - _CHECKSUM_BYTES) != mapped[-_CHECKSUM_BYTES:]:
                return None
            arrays = []
            for dtype, length in about["arrays"]:
                start += -start % _ALIGNMENT
                arrays.append(np.frombuffer(mapped, dtype, length, start))
                start += arrays[-1].nbytes
            return _restored(about, arrays)
        return None

    def write(self, triples: Triples) -> None:
        """It is only a cache, so a folder that cannot be written is no error."""
        about, arrays = _saved(triples)
        about |= {"state": self._state, "arrays": [(a.dtype.str, len(a)) for a in arrays]}
        temporary = self._folder / f"sparqlmine-{uuid.uuid4().hex[:8]}.partial.bin"
        with suppress(OSError):
            try:
                with temporary.open("w+b") as file:
                    file.write(json.dumps(about).encode() + b"\n")
                    for array in arrays:
                        file.write(bytes(-file.tell() % _ALIGNMENT))
                        file.write(array.data)
                    file.write(_checksum(file, file.tell()))
                if state_of(self._folder) == self._opened:
                    for earlier in self._folder.glob("sparqlmine-index.*"):  # of any layout
                        earlier.unlink()
                    temporary.replace(self._path)
            finally:
                temporary.unlink(missing_ok=True)

    def _header(self, file: IO[bytes]) -> Any:
        about = json.loads(file.readline())
        if about["state"] != self._state:
            raise ValueError("the snapshot is stale")
        return about


def _saved(triples: Triples) -> tuple[dict[str, Any], list[Ints]]:
    labels = triples.label_choice
    about = {
        "sizes": triples.sizes,
        "not_held": triples.not_held,
        "label_kinds": labels.kinds,
        "languages": labels.languages,
    }
    strings = triples.terms, labels.others, labels.texts
    arrays = [array for texts in strings for array in (texts.text, texts.starts)]
    return about, [*arrays, labels.places, labels.kind_numbers, *triples.by_predicate.values()]


def _restored(about: dict[str, Any], arrays: list[Ints]) -> Triples:
    terms, others, texts = Terms(*arrays[:2]), Terms(*arrays[2:4]), Texts(*arrays[4:6])
    places, kind_numbers, *pairs = arrays[6:]
    kinds = [LabelKind(*kind) for kind in about["label_kinds"]]
    return Triples(
        terms,
        dict(zip(about["sizes"], pairs, strict=True)),
        {predicate: Tally(*tally) for predicate, tally in about["not_held"].items()},
        Labels(terms, others, places, texts, kind_numbers, kinds, Counter(about["languages"])),
        frozenset(),
    )


def _checksum(file: IO[bytes], size: int) -> bytes:
    """Of the file's first bytes. They are read, since mapping them would keep them in memory."""
    file.seek(0)
    checksum = 0
    for start in range(0, size, _CHUNK_BYTES):
        checksum = crc32(file.read(min(_CHUNK_BYTES, size - start)), checksum)
    return checksum.to_bytes(_CHECKSUM_BYTES)


def state_of(folder: Path) -> str:
    files = []
    for path in sorted(folder.iterdir()):
        if path.suffix in (".sst", ".log") or path.name.startswith(("MANIFEST", "IDENTITY")):
            with suppress(FileNotFoundError):
                status = path.stat()
                files.append((path.name, status.st_size, status.st_mtime_ns))
    return hashlib.sha256(repr(files).encode()).hexdigest()
