"""Arrays that grow while a source is read, without ever being held twice."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from sparqlmine.runtime.arrays import Flags, Ints, is_first, pack

_CHUNK = 1 << 18


def as_words(text: Ints) -> Ints:
    """The eight bytes that start at each place of the text, as one number."""
    return np.ndarray(len(text) - 7, np.uint64, text, strides=(1,))


def count_lines(block: bytes) -> int:
    """The number of line breaks. NumPy counts them ten times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def with_room(array: Ints, size: int) -> Ints:
    """The array, or else a longer copy. The zeros at its end take no memory until they are set."""
    if size <= len(array):
        return array
    longer = np.zeros(4 * size, array.dtype)
    longer[: len(array)] = array
    return longer


def grouped(groups: Ints, values: Ints) -> Iterator[tuple[int, Ints]]:
    """Each group's number and its values."""
    if len(groups) and (groups == groups[0]).all():
        yield int(groups[0]), values
        return
    # The narrowest type lets NumPy use its radix sort.
    order = np.argsort(groups.astype(np.min_scalar_type(groups.max(initial=0))), kind="stable")
    groups, values = groups[order], values[order]
    starts = np.flatnonzero(is_first(groups))
    ends = [*starts[1:].tolist(), len(groups)]
    for group, start, end in zip(groups[starts].tolist(), starts.tolist(), ends, strict=False):
        yield group, values[start:end]


class PairsByPredicate:
    """Packed pairs of numbers. A bytearray grows in place, and is later sorted in place."""

    def __init__(self) -> None:
        self._pairs: dict[int, bytearray] = defaultdict(bytearray)

    def add(self, subjects: Ints, predicates: Ints, objects: Ints) -> None:
        for predicate, keys in grouped(predicates, pack(subjects, objects)):
            self._pairs[predicate] += keys.data

    def used(self, size: int) -> Flags:
        """Which of `size` numbers occur in a pair."""
        found = np.zeros(size, bool)
        for numbers in self._chunks():
            found[numbers] = True
        return found

    def finish(self, new_id: Ints) -> dict[int, Ints]:
        """Each predicate's pairs, renumbered, sorted and without repeats."""
        self._renumber(new_id)
        for pairs in self._pairs.values():
            size = _sort_distinct(np.frombuffer(pairs, np.int64))
            del pairs[8 * size :]
        return {p: np.frombuffer(pairs, np.int64) for p, pairs in self._pairs.items()}

    def _renumber(self, new_id: Ints) -> None:
        for numbers in self._chunks():
            numbers[:] = new_id.take(numbers)

    def _chunks(self) -> Iterator[Ints]:
        for pairs in self._pairs.values():
            numbers = np.frombuffer(pairs, np.int32)
            yield from (numbers[at : at + _CHUNK] for at in range(0, len(numbers), _CHUNK))


def _sort_distinct(keys: Ints) -> int:
    """Sort the keys, move the distinct ones to the front, and count them."""
    keys.sort()
    first = is_first(keys)
    size = 0
    for at in range(0, len(keys), _CHUNK):
        kept = keys[at : at + _CHUNK][first[at : at + _CHUNK]]
        keys[size : size + len(kept)] = kept
        size += len(kept)
    return size
