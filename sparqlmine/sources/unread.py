"""Counts the distinct triples that are met while reading, but not held in memory."""

from array import array
from collections import Counter, defaultdict
from enum import IntEnum

import numpy as np

from sparqlmine.runtime.arrays import Ints, distinct, pack
from sparqlmine.sources.triples import Tally
from sparqlmine.terms.arena import Spans

_MULTIPLIER = 0x2545F4914F6CDD1D  # any large odd number


class Kind(IntEnum):
    """The fields of a `Tally`."""

    BETWEEN_IRIS = 0
    WITH_BLANK_NODES = 1
    WITH_LITERALS = 2


def literal_hashes(subjects: Ints, texts: Spans, tags: Ints) -> Ints:
    data, bounds = texts.text.tobytes(), map(slice, texts.starts.tolist(), texts.ends.tolist())
    hashes = np.fromiter(map(hash, map(data.__getitem__, bounds)), np.int64, len(texts))
    return pack(subjects, tags) * _MULTIPLIER + hashes


class UnreadTriples:
    """Keeps a 64-bit hash of each triple's ends. Past `most` triples, repeats are counted too."""

    def __init__(self, most: int) -> None:
        self._room = most
        self._hashes: dict[tuple[str, Kind], array[int]] = defaultdict(lambda: array("q"))
        self._counts: Counter[tuple[str, Kind]] = Counter()

    def add(self, predicate: str, kind: Kind, ends_hash: int) -> None:
        self._room -= 1
        if self._room < 0:
            self._counts[predicate, kind] += 1
        else:
            self._hashes[predicate, kind].append(ends_hash)

    def add_all(self, predicate: str, kind: Kind, hashes: Ints) -> None:
        self._room -= len(hashes)
        if self._room < 0:
            self._counts[predicate, kind] += len(hashes)
        else:
            self._hashes[predicate, kind].frombytes(hashes.astype(np.int64).tobytes())

    def add_counts(self, predicate: str, tally: Tally) -> None:
        """For triples that are known to be distinct."""
        self._counts.update({(predicate, kind): tally[kind] for kind in Kind})

    def tallies(self) -> dict[str, Tally]:
        counts = self._counts.copy()
        for key, hashes in self._hashes.items():
            counts[key] += len(distinct(np.frombuffer(hashes, np.int64)))
        return {p: Tally(*(counts[p, kind] for kind in Kind)) for p in {p for p, _ in counts}}
