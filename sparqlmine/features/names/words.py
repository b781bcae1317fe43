"""Compares the words of an entity's name with other words."""

import numpy as np

from sparqlmine.runtime.arrays import Floats, Ints, contains, offsets, pack, spread, unpack


class Words:
    """The words of each entity's name."""

    def __init__(self, pairs: Ints, size: int) -> None:
        self.pairs = pairs
        """The sorted pairs of an entity and the hash of a word."""
        self._starts = offsets(unpack(pairs)[0], size)

    def of(self, entities: Ints) -> tuple[Ints, Ints]:
        """Each word of these entities, beside its entity's place."""
        rows, places = spread(self._starts[entities], self._starts[entities + 1])
        return rows, unpack(self.pairs[places])[1]

    def share_within(self, named: Ints, known_words: Ints, holders: Ints) -> Floats:
        """For each row, the share of the words in one entity's name that another entity has.

        `known_words` are sorted pairs of such a holder and a word.
        """
        rows, words = self.of(named)
        is_known = contains(known_words, pack(holders[rows], words))
        lengths = np.bincount(rows, minlength=len(named))
        return (np.bincount(rows, is_known, len(named)) / np.maximum(lengths, 1)).astype(np.float32)
