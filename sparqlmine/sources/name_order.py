"""Sorts millions of names in a kernel."""

import numpy as np

from sparqlmine.runtime.arrays import Ints
from sparqlmine.runtime.compiling import kernel
from sparqlmine.terms.arena import Spans, Terms

_BREAK = ord("\n")
_RANDOM = 6364136223846793005  # the multiplier of Knuth's generator


def sorted_terms(names: Spans) -> tuple[Terms, Ints]:
    """The distinct names of a `NameTable` in order, and the row that each of them had."""
    order = np.arange(len(names), dtype=np.int32)
    # The ranges that wait do not overlap, and only the few rows that are used take memory.
    waiting = np.empty((len(names) // 2 + 1, 4), np.int64)
    _sort(names.text, names.starts, order, np.empty(len(names), np.uint64), waiting)
    text = np.empty(names.ends.sum() - names.starts.sum() + len(names), np.uint8)
    starts = np.zeros(len(names) + 1, np.int64)
    _copy(names.text, names.starts, names.ends, order, text, starts)
    return Terms(text, starts), order


@kernel
def _key(text: Ints, at: int) -> np.uint64:
    """Eight bytes as a number that sorts as they do."""
    key = np.uint64(0)
    for place in range(8):
        key = key << np.uint64(8) | np.uint64(text[np.uint64(at + place)])
    return key


@kernel
def _partition(keys: Ints, order: Ints, low: int, high: int, bound: np.uint64) -> int:
    """Move the keys below the bound to the front, and return their end. It has no branches."""
    for at in range(low, high):
        key, row = keys[at], order[at]
        keys[at], order[at] = keys[low], order[low]
        keys[low], order[low] = key, row
        low += key < bound
    return low


@kernel
def _sort(text: Ints, starts: Ints, order: Ints, keys: Ints, waiting: Ints) -> None:
    """Multikey quicksort: by the first eight bytes, then those that tie by the next eight."""
    waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = 0, len(order), 0, True
    count, random = int(len(order) > 1), 1
    while count:
        count -= 1
        low, high, depth = waiting[count, 0], waiting[count, 1], waiting[count, 2]
        if waiting[count, 3]:  # the keys are those of a lower depth
            for at in range(low, high):
                keys[at] = _key(text, starts[order[at]] + depth)
        random = random * _RANDOM + 1
        pivot = keys[low + (random >> 33 & 0x7FFFFFFF) % (high - low)]
        less = _partition(keys, order, low, high, pivot)
        more = _partition(keys, order, less, high, pivot + np.uint64(1))  # no byte is 0xFF
        tied = more if pivot & np.uint64(0xFF) else less  # a zero byte ends the name
        for start, end, deeper in ((low, less, 0), (more, high, 0), (less, tied, 8)):
            if end - start > 1:
                waiting[count, 0], waiting[count, 1] = start, end
                waiting[count, 2], waiting[count, 3] = depth + deeper, deeper
                count += 1


@kernel
def _copy(
    text: Ints, starts: Ints, ends: Ints, order: Ints, new_text: Ints, new_starts: Ints
) -> None:
    for place, row in enumerate(order):
        new_starts[place + 1] = new_starts[place] + ends[row] - starts[row] + 1
    for place, row in enumerate(order):
        source, target = text[starts[row] :], new_text[new_starts[place] : new_starts[place + 1]]
        for at in range(len(target)):
            target[at] = source[at]
        target[-1] = _BREAK
