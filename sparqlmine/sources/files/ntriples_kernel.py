"""Numbers the IRIs of plain N-Triples lines in a kernel, eight bytes at a time."""

import numpy as np

from sparqlmine.arrays import Ints
from sparqlmine.compiling import kernel

_ONES, _HIGHS = np.uint64(0x0101010101010101), np.uint64(0x8080808080808080)
_BRACKETS, _BREAKS = _ONES * np.uint64(ord(">")), _ONES * np.uint64(ord("\n"))
_MIX, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_SPACE, _TAB, _RETURN, _BREAK, _OPEN, _CLOSE, _DOT = b" \t\r\n<>."
_PADDING = b"\n" + bytes(8)


class Scanner:
    """A hash table of all IRIs so far, as they are written.

    In the arena each has a word for its length and number, and then its bytes. A cell of the table
    has part of the hash, and the place in the arena.
    """

    def __init__(self) -> None:
        self._table: Ints = np.zeros(1 << 16, np.uint64)
        self._arena: Ints = np.zeros(1 << 16, np.uint64)
        self._places: Ints = np.zeros(0, np.int64)
        self._used = np.array([0, 1])
        """How many IRIs there are, and where the arena ends."""

    def scan(self, block: bytes) -> Ints:
        """A row for each line: the numbers of its three IRIs, or -1 if it is not that plain."""
        lines = block.count(b"\n") + (not block.endswith(b"\n"))
        self._make_room(3 * lines, len(block) // 8 + 6 * lines + 2)
        padded, rows = block + _PADDING, np.empty((lines, 3), np.int32)
        words: Ints = np.ndarray(len(padded) - 7, np.uint64, padded, strides=(1,))
        text = np.frombuffer(padded, np.uint8)
        _scan(text, words, self._table, self._arena, self._places, self._used, rows)
        return rows

    def texts(self, numbers: Ints) -> list[str]:
        places, view = self._places[numbers], self._arena.view(np.uint8).data
        starts, lengths = 8 * (places + 1), (self._arena[places] >> _HALF).astype(np.int64)
        return [
            str(view[a:b], "utf-8")
            for a, b in zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
        ]

    def _make_room(self, iris: int, words: int) -> None:
        count, end = self._used.tolist()
        if count + iris > len(self._places):
            self._places = _grown(self._places, count, 2 * (count + iris))
        if end + words > len(self._arena):
            self._arena = _grown(self._arena, end, 2 * (end + words))
        if 2 * (count + iris) > len(self._table):
            old, self._table = self._table, np.zeros(4 << (count + iris).bit_length(), np.uint64)
            _rehash(old, self._table)


def _grown(array: Ints, used: int, size: int) -> Ints:
    larger = np.zeros(size, array.dtype)
    larger[:used] = array[:used]
    return larger


@kernel
def _rehash(old: Ints, new: Ints) -> None:
    for cell in old:
        if cell:
            slot = np.int64(cell >> _HALF) & (len(new) - 1)
            while new[slot]:
                slot = (slot + 1) & (len(new) - 1)
            new[slot] = cell


@kernel
def _after_spaces(text: Ints, at: int) -> int:
    while text[at] == _SPACE or text[at] == _TAB or text[at] == _RETURN:
        at += 1
    return at


@kernel
def _end_of_iri(text: Ints, words: Ints, at: int) -> int:
    """The place of the next closing bracket or line break."""
    while True:
        a, b = words[at] ^ _BRACKETS, words[at] ^ _BREAKS
        if (((a - _ONES) & ~a) | ((b - _ONES) & ~b)) & _HIGHS:
            break
        at += 8
    while text[at] != _CLOSE and text[at] != _BREAK:
        at += 1
    return at


@kernel
def _number(
    words: Ints, start: int, end: int, table: Ints, arena: Ints, places: Ints, used: Ints
) -> int:
    """The IRI is first copied to the arena's end, where it stays if it is new."""
    top, length = used[1], end - start
    count, mixed = length // 8 + 1, np.uint64(length)
    for n in range(count):
        word = words[start + 8 * n]
        if n == count - 1:
            word &= (np.uint64(1) << np.uint64(8 * (length & 7))) - np.uint64(1)
        arena[top + 1 + n] = word
        mixed = (mixed ^ word) * _MIX
        mixed ^= mixed >> _HALF
    tag = (mixed * _MIX) >> _HALF
    slot = np.int64(tag) & (len(table) - 1)
    while table[slot]:
        place = np.int64(table[slot]) & 0xFFFFFFFF
        if table[slot] >> _HALF == tag and np.int64(arena[place] >> _HALF) == length:
            n = 0
            while n < count and arena[place + 1 + n] == arena[top + 1 + n]:
                n += 1
            if n == count:
                return np.int64(arena[place]) & 0xFFFFFFFF  # type: ignore[return-value]
        slot = (slot + 1) & (len(table) - 1)
    number: int = used[0]
    table[slot], arena[top], places[number] = (
        (tag << _HALF) | np.uint64(top),
        (length << 32) | number,
        top,
    )
    used[0], used[1] = number + 1, top + 1 + count
    return number


@kernel
def _scan(
    text: Ints, words: Ints, table: Ints, arena: Ints, places: Ints, used: Ints, rows: Ints
) -> None:
    at = 0
    for line in range(len(rows)):
        found = 0
        at = _after_spaces(text, at)
        while found < 3 and text[at] == _OPEN:
            start, at = at + 1, _end_of_iri(text, words, at + 1)
            if text[at] != _CLOSE:
                break
            end, at = at, _after_spaces(text, at + 1)
            if text[at] != (_DOT if found == 2 else _OPEN):
                break
            rows[line, found] = _number(words, start, end, table, arena, places, used)
            found += 1
        if found < 3 or text[_after_spaces(text, at + 1)] != _BREAK:
            rows[line, 0] = -1
        while text[at] != _BREAK:
            at += 1
        at += 1
