"""What an entity's label and the start of its text say about it, as hashes in arrays.

None of this depends on the graph's facts, so all rounds of training share it.
"""

from typing import Any
from zlib import crc32

import numpy as np

from sparqlmine.features.names.nearest import Nearest
from sparqlmine.features.names.words import Words
from sparqlmine.features.text.name_finder import QUALIFIER
from sparqlmine.features.text.tokens import CAPITAL, END, WORD, Tokens, joined_texts, tokenized
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.literals.markup import without_markup
from sparqlmine.graph.literals.stored_texts import NameBatch, StoredTexts
from sparqlmine.runtime.arrays import (
    Ints,
    distinct,
    is_first,
    joined,
    pack,
    place_in_run,
)
from sparqlmine.runtime.building import built_once

NAMESPACE, SHAPE, FIRST_WORD, LAST_WORD, QUALIFIER_WORDS, TEXT_WORDS = range(6)
"""The columns of `Descriptions.traits`. The last kind has several."""
_TRAIT_WORDS = 12
_COMPARED_WORDS = 40
"""So many of a text's first words are traits, and so many are compared with other texts."""
_BYTES_PER_WORD = 16
_LETTERS = 4
"""Names are also compared by their runs of so many bytes, which finds inflections and compounds."""
_MOST_COMPARED = 300_000
"""In a graph with more entities, names are compared only as a whole."""
_TEXTS_AT_A_TIME = 4_000


class Descriptions:
    """The words of the entities' labels and texts."""

    def __init__(self, graph: Graph) -> None:
        attributes = graph.attributes
        labels = sum(len(batch.names) for batch in attributes.names if batch.are_labels)
        self._size = len(graph.edges.terms)
        self._compares = labels <= _MOST_COMPARED
        self.name_keys: Ints = np.zeros(self._size, np.int32)
        """The same number for names that differ only in punctuation, case, word order or a
        qualifier in brackets; 0 for an entity that has no name."""
        columns = TEXT_WORDS + _TRAIT_WORDS * bool(attributes.texts)
        self.traits: Ints = np.zeros((self._size, columns if labels else 0), np.uint16)
        """A row for each entity, with a hash of each thing that hints at its kind, or 0."""
        parts = [self._add_names(graph, batch) for batch in attributes.names if batch.are_labels]
        self.name_words = Words(_sorted_pairs([words for words, _ in parts]), self._size)
        self._name_parts = _sorted_pairs([smaller for _, smaller in parts])
        self.text_words = _sorted_pairs(self._add_texts(attributes.texts))
        """The sorted pairs of an entity and the hash of one of the first words of its text."""

    @built_once
    def by_name(self) -> Nearest:
        """The entities with the most similar labels."""
        return Nearest(np.append(self.name_words.pairs, self._name_parts), self._size)

    @built_once
    def by_text(self) -> Nearest:
        """The entities whose labels and texts together are the most similar."""
        names = self.name_words.pairs if len(self.text_words) else self.text_words
        return Nearest(np.append(names, self.text_words), self._size)

    def _add_names(self, graph: Graph, batch: NameBatch) -> tuple[Ints, Ints]:
        """Returns the entities' pairs with their words, and with the parts of those."""
        entities = batch.entities
        written = joined_texts(name.encode(errors="replace") for name in batch.names)
        bare = QUALIFIER.sub(b"", written)
        rows, words = _words(tokenized(bare))
        keys = np.zeros(len(entities), np.uint64)
        np.add.at(keys, rows, words["key"])
        self.name_keys[entities] = _hashes(keys)

        all_rows, all_words = _words(tokenized(written))
        np.subtract.at(keys, all_rows, all_words["key"])  # which leaves those of the qualifier
        capitals = np.bincount(rows, words["flags"] & CAPITAL > 0, len(entities))
        lengths = np.bincount(rows, minlength=len(entities))
        traits = np.zeros((len(entities), TEXT_WORDS), np.uint16)
        traits[:, NAMESPACE] = list(map(_namespace, graph.edges.terms.take(entities)))
        traits[:, SHAPE] = 1 + 8 * np.minimum(lengths, 4) + np.minimum(capitals, 4)
        firsts = is_first(rows)
        lasts = np.roll(firsts, -1)
        traits[rows[firsts], FIRST_WORD] = words["key"][firsts]
        traits[rows[lasts], LAST_WORD] = words["key"][lasts]
        traits[:, QUALIFIER_WORDS] = keys
        self.traits[entities, :TEXT_WORDS] = traits

        if not self._compares:
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        follows = ~firsts[1:]
        two_words = _hashes(3 * words["key"][:-1] + words["key"][1:])[follows]
        letter_rows, letters = _runs_of_letters(batch.names)
        parts = pack(
            entities[np.append(rows[1:][follows], letter_rows)], np.append(two_words, letters)
        )
        return pack(entities[rows], _hashes(words["key"])), parts

    def _add_texts(self, texts: StoredTexts | None) -> list[Ints]:
        """Returns the pairs of each entity and the first words of its text."""
        found = []
        most_bytes = _BYTES_PER_WORD * (_COMPARED_WORDS if self._compares else _TRAIT_WORDS)
        for first in range(0, len(texts or ()), _TEXTS_AT_A_TIME):
            assert texts is not None
            places = np.arange(first, min(first + _TEXTS_AT_A_TIME, len(texts)))
            plain = map(without_markup, texts.encoded(places))
            starts = (text[:most_bytes].decode(errors="ignore") for text in plain)
            rows, words = _words(tokenized(joined_texts(start.encode() for start in starts)))
            entities = texts.owners[places][rows]
            order = place_in_run(rows)
            early = order < _TRAIT_WORDS
            self.traits[entities[early], TEXT_WORDS + order[early]] = words["key"][early]
            if self._compares:
                found.append(pack(entities, _hashes(words["key"]))[order < _COMPARED_WORDS])
        return found


def _words(tokens: Tokens) -> tuple[Ints, Tokens]:
    """The tokens that are no marks, each beside the number of its text."""
    is_word = tokens["flags"] & WORD > 0
    return np.cumsum(tokens["flags"] & END > 0)[is_word], tokens[is_word]


def _hashes(keys: Any) -> Ints:
    """Shorter hashes, which are never negative."""
    hashes: Ints = (keys >> np.uint64(33)).astype(np.int32)
    return hashes


def _namespace(iri: str) -> int:
    return crc32(iri[: max(iri.rfind("/"), iri.rfind("#"), 0)].encode(errors="replace")) >> 16


def _runs_of_letters(names: list[str]) -> tuple[Ints, Ints]:
    """Each run of a few bytes in the names, beside its name's number. None has a digit."""
    text = joined_texts(f" {name.casefold()} ".encode(errors="replace") for name in names)
    data = np.frombuffer(text + b"\xff" * _LETTERS, np.uint8)
    is_break = (data == 0xFF) | ((data >= ord("0")) & (data <= ord("9")))
    windows = np.lib.stride_tricks.sliding_window_view
    places = np.flatnonzero(~windows(is_break, _LETTERS).any(axis=1))
    runs = np.ascontiguousarray(windows(data, _LETTERS)[places]).view("<i4").ravel()
    return np.cumsum(data == 0xFF)[places], runs & 0x7FFFFFFF


def _sorted_pairs(parts: list[Ints]) -> Ints:
    return distinct(joined(parts).astype(np.int64))
