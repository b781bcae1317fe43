"""Finds many names among sorted terms, by a binary search in a kernel."""

from sparqlmine.runtime.arrays import Ints
from sparqlmine.runtime.compiling import kernel


@kernel
def find_all(terms: Ints, places: Ints, text: Ints, starts: Ints, ids: Ints) -> None:
    """Set each name's id, or -1. The search skips the bytes that it shares with both bounds."""
    for row in range(len(ids)):
        name, low, high = text[starts[row] : starts[row + 1] - 1], 0, len(places) - 1
        ids[row], shared_low, shared_high = -1, 0, 0
        while low < high:
            middle = (low + high) // 2
            term = terms[places[middle] : places[middle + 1] - 1]
            at, shorter = min(shared_low, shared_high), min(len(name), len(term))
            while at < shorter and name[at] == term[at]:
                at += 1
            if at == len(name) == len(term):
                ids[row] = middle
                break
            if at == len(term) or (at < len(name) and term[at] < name[at]):
                low, shared_low = middle + 1, at
            else:
                high, shared_high = middle, at
