"""A hash table that numbers millions of strings, with no Python object for each."""

import numpy as np

from sparqlmine.runtime.arrays import Ints
from sparqlmine.runtime.compiling import kernel, prefetch, unsigned
from sparqlmine.sources.buffers import as_words, with_room
from sparqlmine.terms.arena import Spans

_MIX, _HALF, _LOW = np.uint64(0x9E3779B97F4A7C15), np.uint64(32), np.uint64(0xFFFFFFFF)
_MOST_LOAD = 0.7
_BATCH = 32


class NameTable:
    """In the arena, each string has a word for its length and its number, then its bytes, and
    then at least one zero. A cell of the table has 32 bits of the hash, and the place in the arena.
    """

    def __init__(self) -> None:
        self._table: Ints = np.zeros(1 << 17, np.uint64)
        self._arena: Ints = np.zeros(0, np.uint64)
        self._places: Ints = np.zeros(0, np.uint32)
        self._used = np.array([0, 1])
        """How many strings there are, and where the arena ends."""

    def __len__(self) -> int:
        return int(self._used[0])

    def numbers(self, spans: Spans) -> Ints:
        """The number of each string. New strings get the next numbers, in their order."""
        text, starts, ends = spans.text, spans.starts, spans.ends
        if ends.max(initial=0) + 8 > len(text):
            text = np.append(text, np.zeros(8, np.uint8))
        self._make_room(len(spans), int((ends - starts).sum()) // 8 + 2 * len(spans) + 8)
        numbers, hashes = np.empty(len(spans), np.int32), np.empty(_BATCH, np.uint64)
        state = self._table, self._arena, self._places, self._used
        _number_all(as_words(text), starts, ends, *state, hashes, numbers)
        return numbers

    def spans(self, numbers: Ints | slice) -> Spans:
        """Each starts at a multiple of eight bytes, and is filled up to the next with zeros."""
        places = self._places[numbers]
        starts = 8 * (places.astype(np.int64) + 1)
        lengths = (self._arena[places] >> _HALF).view(np.int64)
        return Spans(self._arena.view(np.uint8), starts, starts + lengths)

    def close(self) -> None:
        """Free the memory that only `numbers` needs."""
        del self._table

    def _make_room(self, strings: int, words: int) -> None:
        count = len(self) + strings
        self._places = with_room(self._places, count)
        self._arena = with_room(self._arena, self._used[1] + words)
        while count > _MOST_LOAD * len(self._table):
            old, self._table = self._table, np.zeros(2 * len(self._table), np.uint64)
            _rehash(old, self._table)


@kernel
def _rehash(old: Ints, new: Ints) -> None:
    for cell in old:
        if cell:
            slot = np.int64(cell >> _HALF) & (len(new) - 1)
            while new[slot]:
                slot = (slot + 1) & (len(new) - 1)
            new[slot] = cell


@kernel
def _last_word(words: Ints, start: int, length: int) -> np.uint64:
    """The up to seven bytes that follow a string's whole words."""
    mask = (np.uint64(1) << np.uint64(8 * (length & 7))) - np.uint64(1)
    return np.uint64(words[unsigned(start + (length & ~7))] & mask)


@kernel
def _hash(words: Ints, start: int, length: int) -> np.uint64:
    mixed = _last_word(words, start, length) * _MIX + np.uint64(length)
    for n in range(length >> 3):
        mixed = ((mixed ^ (mixed >> _HALF)) + words[unsigned(start + 8 * n)]) * _MIX
    return ((mixed ^ (mixed >> _HALF)) * _MIX) >> _HALF


@kernel
def _is_at(words: Ints, start: int, length: int, arena: Ints, cell: np.uint64) -> bool:
    place = np.int64(cell & _LOW)
    if np.int64(arena[place] >> _HALF) != length:
        return False
    for n in range(length >> 3):
        if arena[unsigned(place + 1 + n)] != words[unsigned(start + 8 * n)]:
            return False
    return bool(arena[unsigned(place + 1 + (length >> 3))] == _last_word(words, start, length))


@kernel
def _number_all(
    words: Ints,
    starts: Ints,
    ends: Ints,
    table: Ints,
    arena: Ints,
    places: Ints,
    used: Ints,
    hashes: Ints,
    numbers: Ints,
) -> None:
    """A lookup mostly waits for memory, so a batch's cells and their strings are prefetched."""
    mask = len(table) - 1
    for first in range(0, len(starts), _BATCH):
        size = min(_BATCH, len(starts) - first)
        for n in range(size):
            hashes[n] = _hash(words, starts[first + n], ends[first + n] - starts[first + n])
            prefetch(table, np.int64(hashes[n]) & mask)
        for n in range(size):
            place = np.int64(table[np.int64(hashes[n]) & mask] & _LOW)
            prefetch(arena, place)
            prefetch(arena, place + 7)
        for n in range(size):
            start, length = starts[first + n], ends[first + n] - starts[first + n]
            slot = np.int64(hashes[n]) & mask
            while table[slot]:
                cell = table[slot]
                if cell >> _HALF == hashes[n] and _is_at(words, start, length, arena, cell):
                    break
                slot = (slot + 1) & mask
            if not table[slot]:
                number, place = used[0], used[1]
                table[slot], places[number] = hashes[n] << _HALF | np.uint64(place), place
                arena[place] = length << 32 | number
                for word in range(length // 8):
                    arena[place + 1 + word] = words[start + 8 * word]
                arena[place + 1 + length // 8] = _last_word(words, start, length)
                used[0], used[1] = number + 1, place + 2 + length // 8
            numbers[first + n] = arena[table[slot] & _LOW] & _LOW
