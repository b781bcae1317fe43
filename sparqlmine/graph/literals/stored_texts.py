"""Keeps the entities' texts and names in a temporary file, which vanishes with the process."""

import os
import pickle
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from tempfile import TemporaryFile, gettempdir
from typing import IO, NamedTuple

import numpy as np

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.literals.markup import without_markup
from sparqlmine.runtime.arrays import Ints, is_first


class Spool:
    """Bytes on disk. They are all added first, and can then be read by any thread."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        self.size = 0

    def add(self, data: bytes) -> int:
        """Returns where the bytes start."""
        try:
            if self._file is None:
                self._file = TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, _close, self._file)
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise SparqlmineError(
                f"Could not keep the texts in {gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room, or --exclude their properties."
            ) from None
        self.size += len(data)
        return self.size - len(data)

    def read(self, start: int, size: int) -> bytes:
        assert self._file is not None
        if hasattr(os, "pread"):  # Windows lacks it. It takes less than half the time.
            return os.pread(self._file.fileno(), size, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # closing tries again to write what a full disk refused
        file.close()


class StoredTexts(Mapping[int, str]):
    """Each entity's descriptions, with a line break between two of them."""

    def __init__(self, spool: Spool, entities: Ints, starts: Ints, sizes: Ints) -> None:
        """There is a row for each description, which says where it lies in the spool."""
        order = np.argsort(entities, kind="stable")
        self._spool, self._starts, self._sizes = spool, starts[order], sizes[order]
        first = np.flatnonzero(is_first(entities[order]))
        self.owners = entities[order[first]]
        self._rows = np.append(first, len(order))

    def __len__(self) -> int:
        return len(self.owners)

    def __iter__(self) -> Iterator[int]:
        return map(int, self.owners)

    def __getitem__(self, entity: int) -> str:
        places = np.searchsorted(self.owners, np.array([entity], self.owners.dtype))
        if entity not in self.owners[places[0] : places[0] + 1]:
            raise KeyError(entity)
        return self.encoded_at(places[0]).decode()

    def sizes(self) -> Ints:
        """At most how many bytes each owner's text has."""
        return np.add.reduceat(self._sizes + 1, self._rows[:-1], dtype=np.int64)

    def encoded(self, places: Ints) -> list[bytes]:
        """The texts of the owners at some places, in UTF-8."""
        return list(map(self.encoded_at, places.tolist()))

    def encoded_at(self, place: int) -> bytes:
        rows = range(self._rows.item(place), self._rows.item(place + 1))
        texts = [self._spool.read(self._starts.item(row), self._sizes.item(row)) for row in rows]
        return texts[0] if len(texts) == 1 else _joined(texts)


def _joined(texts: list[bytes]) -> bytes:
    """Longest first. A text that another starts with, such as a short abstract, is dropped.

    Of two with the same words, the one with links stays.
    """
    ordered = sorted((without_markup(text), len(text), text) for text in texts)
    followed = pairwise([*ordered, (b"", 0, b"")])
    kept = [text for (words, _, text), (later, _, _) in followed if not later.startswith(words)]
    kept.sort(key=len, reverse=True)
    return b"\n".join(kept)


class NameBatch(NamedTuple):
    """Some entities, each beside one of its names."""

    entities: Ints
    names: list[str]
    facts: Ints
    """How many facts have each entity as their object."""
    are_labels: bool = True
    """Otherwise they are synonyms, or the titles of redirects."""


class StoredNames:
    """The names by which a text would mention the entities."""

    def __init__(self) -> None:
        self._spool, self._bounds, self.count = Spool(), [0], 0

    def add(self, batch: NameBatch) -> None:
        self._spool.add(pickle.dumps(batch))
        self._bounds.append(self._spool.size)
        self.count += len(batch.names)

    def __iter__(self) -> Iterator[NameBatch]:
        for start, end in pairwise(self._bounds):
            yield pickle.loads(self._spool.read(start, end - start))
