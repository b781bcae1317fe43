"""Small operations on sorted integer arrays, shared by the index and the scorers."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparqlmine.errors import SparqlmineError

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

MAX_CHAINED = 100_000_000


def pack(left: Ints, right: Ints) -> Ints:
    """One key for each pair of ids; keys sort as the pairs do."""
    return (left.astype(np.int64) << 32) | right


def unpack(keys: Ints) -> tuple[Ints, Ints]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def is_first(ordered: Ints | Floats) -> Flags:
    """Which places of a sorted array start a run of equal values."""
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return first


def distinct(keys: Ints) -> Ints:
    """Sorted and without repeats. Several times faster than `np.unique`, which hashes."""
    ordered = np.sort(keys)
    return ordered[is_first(ordered)]


def are_repeated(keys: Ints) -> Flags:
    """Which keys occur more than once."""
    ordered = np.sort(keys)
    return contains(ordered[~is_first(ordered)], keys)


def contains(ordered: Ints, keys: Ints) -> Flags:
    """Which keys occur in a sorted array."""
    if not len(ordered):
        return np.zeros(len(keys), bool)
    places = np.minimum(np.searchsorted(ordered, keys), len(ordered) - 1)
    found: Flags = ordered[places] == keys
    return found


def flags_at(places: Ints, size: int) -> Flags:
    flags = np.zeros(size, bool)
    flags[places] = True
    return flags


def offsets(groups: Ints, size: int) -> Ints:
    """Where each of `size` groups starts once `groups` is sorted, and where the last ends."""
    starts = np.zeros(size + 1, np.int32)
    np.cumsum(np.bincount(groups, minlength=size), out=starts[1:])
    return starts


def place_in_run(ordered: Ints) -> Ints:
    """0 for the first of each run of equal values, 1 for the second, and so on."""
    places = np.arange(len(ordered))
    return places - np.maximum.accumulate(np.where(is_first(ordered), places, 0))


def joined(parts: list[Ints]) -> Ints:
    """`np.concatenate` that also takes no parts."""
    return np.concatenate(parts) if parts else np.zeros(0, np.int32)


def swapped(keys: Ints) -> Ints:
    """The keys of the same pairs, turned round."""
    left, right = unpack(keys)
    return pack(right, left)


def chained(first: Ints, second: Ints) -> Ints:
    """The distinct (a, c) with (a, b) among the first pairs and (b, c) among the sorted second."""
    (starts, middles), (sources, targets) = unpack(first), unpack(second)
    low = np.searchsorted(sources, middles)
    counts = np.searchsorted(sources, middles, side="right") - low
    if counts.sum() > MAX_CHAINED:
        raise SparqlmineError(
            f"A named path has more than {MAX_CHAINED:,} matches. "
            "Choose steps that do not lead through a hub, or --exclude the hub."
        )
    rows, places = spread(low, low + counts)
    return distinct(pack(starts[rows], targets[places]))


def spread(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every place in each range from start to end, beside the number of its range."""
    sizes = ends - starts
    rows = np.repeat(np.arange(len(sizes)), sizes)
    return rows, np.arange(len(rows)) + (starts - np.cumsum(sizes) + sizes)[rows]


def matching(ordered: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """The places in `keys` and in `ordered` of every two equal values."""
    return spread(np.searchsorted(ordered, keys), np.searchsorted(ordered, keys, side="right"))


def slices(costs: Ints, most: int) -> Iterator[slice]:
    """Runs of places that cost about `most` together. A dearer place has a run to itself."""
    totals, start = np.cumsum(costs), 0
    while start < len(costs):
        end = int(np.searchsorted(totals, totals[start] - costs[start] + most, side="right"))
        yield slice(start, start := max(end, start + 1))


def highest(groups: Ints, values: Floats, size: int) -> Floats:
    """The highest value in each of `size` groups; 0 for an empty one."""
    best = np.zeros(size, values.dtype)
    np.maximum.at(best, groups, values)
    return best


def hash_to_unit_interval(keys: Ints, seed: int) -> Floats:
    """A number from 0 up to 1 for each key, which depends on nothing but the key and the seed."""
    mixed = keys.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % (1 << 64))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed >> np.uint64(11)) / float(1 << 53)


def draw_seed(seed: int, purpose: str) -> int:
    """A seed for one purpose. Two draws with the same seed would choose the same keys."""
    return zlib.crc32(f"{seed} {purpose}".encode())


def unordered(keys: Ints) -> Ints:
    """The same key for (a, b) and (b, a)."""
    return np.minimum(keys, swapped(keys))


def as_chance(odds: Floats) -> Floats:
    """The probability that each of these odds stands for."""
    return odds / (1 + odds)
