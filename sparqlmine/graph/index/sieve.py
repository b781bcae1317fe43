"""A Bloom filter for each entity's neighbours, with one byte for each of them.

It rules out nine in ten of the other entities with one read, where a search of a hub's list would
miss the processor's cache several times.
"""

import numpy as np

from sparqlmine.runtime.arrays import Ints
from sparqlmine.runtime.compiling import kernel

_MIX = 0x9E3779B1


def sieve_of(first: Ints, neighbours: Ints) -> Ints:
    sieve = np.zeros(len(neighbours), np.uint8)
    _fill(first, neighbours, sieve)
    return sieve


@kernel
def sieve_bits(start: int, end: int, entity: int) -> tuple[int, int]:
    """The byte and the bits that are set if the entity is in the list from `start` to `end`."""
    mixed = entity * _MIX & 0xFFFFFFFF
    return start + (mixed * (end - start) >> 32), 1 << (mixed & 7) | 1 << (mixed >> 3 & 7)


@kernel
def _fill(first: Ints, neighbours: Ints, sieve: Ints) -> None:
    for entity in range(len(first) - 1):
        for neighbour in neighbours[first[entity] : first[entity + 1]]:
            place, bits = sieve_bits(first[entity], first[entity + 1], neighbour)
            sieve[place] |= bits
