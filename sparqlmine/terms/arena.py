"""Holds millions of strings in one array of bytes, with no Python object for each."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, overload

import numpy as np

from sparqlmine.runtime.arrays import Flags, Ints, slices, spread

BLANK = "_:"
_CHUNK_STRINGS, _CHUNK_BYTES = 1 << 14, 1 << 18
_FEW_LOOKUPS = 2_000
"""Fewer terms are found in Python sooner than a kernel is loaded."""
_BREAK = ord("\n")
_CODEC = "utf-8", "surrogatepass"


@dataclass(frozen=True)
class Spans:
    """Strings that lie anywhere in an array of bytes. At least one more byte follows each."""

    text: Ints
    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: Ints | Flags) -> "Spans":
        return Spans(self.text, self.starts[rows], self.ends[rows])

    def strings(self) -> list[str]:
        """Raises a ValueError if one of them is not UTF-8."""
        view, bounds = self.text.data, zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [str(view[start:end], *_CODEC) for start, end in bounds]

    def packed(self) -> "Texts":
        """A copy of the strings, one after the other."""
        sizes = self.ends - self.starts + 1
        starts = np.append(0, np.cumsum(sizes))
        text = np.empty(starts[-1], np.uint8)
        for part in slices(sizes, _CHUNK_BYTES):
            _, places = spread(self.starts[part], self.ends[part] + 1)
            text[starts[part.start] : starts[part.stop]] = self.text[places]
        text[starts[1:] - 1] = _BREAK
        return Texts(text, starts)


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
        listed = list(strings)
        text = np.frombuffer(bytearray("\n".join([*listed, ""]), *_CODEC), np.uint8)
        ends = np.flatnonzero(text == _BREAK) + 1
        if len(ends) > len(listed):  # some of them hold a line break
            ends = np.cumsum([len(string.encode(*_CODEC)) + 1 for string in listed])
        return cls(text, np.append(0, ends))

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
        return str(self._text[self._starts[at] : self._starts[at + 1] - 1], *_CODEC)

    def __iter__(self) -> Iterator[str]:
        for first in range(0, len(self), _CHUNK_STRINGS):
            last = min(first + _CHUNK_STRINGS, len(self))
            chunk = self._text[self._starts[first] : self._starts[last] - 1]
            lines = str(chunk, *_CODEC).split("\n")
            yield from lines if len(lines) == last - first else self[first:last]

    def spans(self, places: Ints | slice = slice(None)) -> Spans:
        return Spans(self.text, self.starts[:-1][places], self.starts[1:][places] - 1)

    def take(self, places: Ints) -> Self:
        """The strings at some places."""
        taken = self.spans(places).packed()
        return type(self)(taken.text, taken.starts)


class Terms(Texts):
    """IRIs, blank nodes and literals in sorted order, where a term's place is its id."""

    def __contains__(self, term: object) -> bool:
        return isinstance(term, str) and self.find(term) >= 0

    def find(self, term: str) -> int:
        """The term's id, or -1."""
        place = bisect_left(self, term)
        return place if place < len(self) and self[place] == term else -1

    def ids(self, terms: Iterable[str]) -> Ints:
        """The id of each term, or -1."""
        if len(wanted := list(terms)) < _FEW_LOOKUPS:
            return np.fromiter(map(self.find, wanted), np.int32)
        from sparqlmine.terms.search import find_all

        names = Texts.of(wanted)
        ids = np.empty(len(wanted), np.int32)
        find_all(self.text, self.starts, names.text, names.starts, ids)
        return ids

    def with_more(self, added: Sequence[str]) -> tuple["Terms", Ints]:
        """These terms and some new, sorted ones; and the id that each of these terms has there."""
        places = np.array([bisect_left(self, term) for term in added], np.int64)
        new = Texts.of(added)
        sizes = np.diff(new.starts)
        text = np.insert(self.text, np.repeat(self.starts[places], sizes), new.text)
        starts = np.append(0, np.cumsum(np.insert(np.diff(self.starts), places, sizes)))
        ids = np.arange(len(self), dtype=np.int32)
        return Terms(text, starts), ids + np.searchsorted(places, ids, "right").astype(np.int32)

    def starting_with(self, prefix: str) -> range:
        """The ids of a namespace, which lie together because the terms are sorted."""
        return range(bisect_left(self, prefix), bisect_left(self, prefix + "\U0010ffff"))

    def matching(self, terms: Iterable[str], prefixes: Iterable[str]) -> Flags:
        """Which of all terms are among `terms`, or start with one of the prefixes."""
        found = np.zeros(len(self), bool)
        ids = self.ids(terms)
        found[ids[ids >= 0]] = True
        for span in map(self.starting_with, prefixes):
            found[span.start : span.stop] = True
        return found

    @property
    def blank_nodes(self) -> range:
        return self.starting_with(BLANK)

    @property
    def literal_count(self) -> int:
        """How many terms are literals. They come first, since a quote sorts before any IRI."""
        return bisect_left(self, "#")
