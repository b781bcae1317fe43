"""Holds millions of strings in one array of bytes, with no Python object for each."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, overload

import numpy as np

from sparqlmine.arrays import Flags, Ints, slices, spread

BLANK = "_:"
_CHUNK_TERMS, _CHUNK_BYTES = 1 << 14, 1 << 18


class Texts(Sequence[str]):
    """Strings in UTF-8, each followed by a line break."""

    def __init__(self, text: Ints, starts: Ints) -> None:
        self.text = text
        self.starts = starts
        """Where each string starts in `text`, and where the last one ends, as 64-bit numbers."""
        # A memoryview is indexed several times as fast as an array.
        self._text, self._starts = text.data, starts.data

    @classmethod
    def of(cls, strings: Iterable[str]) -> Self:
        encoded = [string.encode(errors="surrogatepass") for string in strings]
        starts = np.zeros(len(encoded) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)) + 1, out=starts[1:])
        return cls(np.frombuffer(b"\n".join([*encoded, b""]), np.uint8), starts)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (np.asarray(self.text), np.asarray(self.starts))

    def __len__(self) -> int:
        return len(self._starts) - 1

    @overload
    def __getitem__(self, place: int | np.integer[Any]) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> list[str]: ...
    def __getitem__(self, place: int | np.integer[Any] | slice) -> str | list[str]:
        if isinstance(place, slice):
            return [self[one] for one in range(len(self))[place]]
        at = range(len(self))[place] if place < 0 else int(place)
        own = self._text[self._starts[at] : self._starts[at + 1] - 1]
        return str(own, "utf-8", "surrogatepass")

    def take(self, places: Ints) -> Self:
        """The strings at some places."""
        starts, ends = self.starts[places], self.starts[1:][places]
        new_starts = np.append(0, np.cumsum(ends - starts))
        text = np.empty(new_starts[-1], np.uint8)
        for part in slices(ends - starts, _CHUNK_BYTES):
            _, own = spread(starts[part], ends[part])
            text[new_starts[part.start] : new_starts[part.stop]] = self.text[own]
        return type(self)(text, new_starts)


class Terms(Texts):
    """IRIs, blank nodes and literals in sorted order, where a term's place is its id.

    No term holds a line break, since a literal is written as in N-Triples.
    """

    def __iter__(self) -> Iterator[str]:
        for first in range(0, len(self), _CHUNK_TERMS):
            start, end = self._starts[first], self._starts[min(first + _CHUNK_TERMS, len(self))]
            yield from str(self._text[start : end - 1], "utf-8", "surrogatepass").split("\n")

    def __contains__(self, term: object) -> bool:
        return isinstance(term, str) and self.find(term) >= 0

    def find(self, term: str) -> int:
        """The term's id, or -1."""
        place = bisect_left(self, term)
        return place if place < len(self) and self[place] == term else -1

    def ids(self, terms: Iterable[str]) -> Ints:
        """The id of each term, or -1."""
        return np.fromiter(map(self.find, terms), np.int32)

    def starting_with(self, prefix: str) -> range:
        """The ids of a namespace, which lie together because the terms are sorted."""
        return range(bisect_left(self, prefix), bisect_left(self, prefix + "\U0010ffff"))

    def matching(self, terms: Iterable[str], prefixes: Iterable[str]) -> Flags:
        """Which of all terms are among `terms`, or start with one of the prefixes."""
        found, ids = np.zeros(len(self), bool), self.ids(terms)
        found[ids[ids >= 0]] = True
        for own in map(self.starting_with, prefixes):
            found[own.start : own.stop] = True
        return found

    @property
    def blank_nodes(self) -> range:
        return self.starting_with(BLANK)

    @property
    def literal_count(self) -> int:
        """How many terms are literals. They come first, since a quote sorts before any IRI."""
        return bisect_left(self, "#")
