"""Compares the words of an entity's name with other words."""

import numpy as np

from sparqlmine.runtime.arrays import Floats, Ints, contains, pack, spread, unpack


def words_of(words: Ints, entities: Ints) -> tuple[Ints, Ints]:
    """Each word of these entities, beside its entity's place. `words` are the sorted pairs."""
    keys = entities.astype(np.int64) << 32
    rows, places = spread(words.searchsorted(keys), words.searchsorted(keys + (1 << 32)))
    return rows, unpack(words[places])[1]


def share_within(name_words: Ints, named: Ints, known_words: Ints, holders: Ints) -> Floats:
    """For each row, the share of the words in one entity's name that another entity has.

    Both kinds of words are given as sorted pairs of an entity and a word.
    """
    rows, words = words_of(name_words, named)
    is_known = contains(known_words, pack(holders[rows], words))
    lengths = np.bincount(rows, minlength=len(named))
    return (np.bincount(rows, is_known, len(named)) / np.maximum(lengths, 1)).astype(np.float32)
