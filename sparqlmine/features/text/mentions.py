"""Finds where one entity's text names another entity, and keeps the words around each such mention.

Nothing here depends on a language. A *list* is one name, or several with only commas and
conjunctions between them. All names in a list have the same context, since "starring A, B and C"
says the same of each.
"""

from bisect import bisect_right
from collections.abc import Iterator
from struct import Struct
from typing import Any

import numpy as np

from sparqlmine.errors import SparqlmineError
from sparqlmine.features.text.contexts import BOUNDARY, NAME, CueIndex, word_ids
from sparqlmine.features.text.inline_links import InlineLinks
from sparqlmine.features.text.name_finder import NameFinder, Names, WordUses
from sparqlmine.features.text.tokens import (
    COMMA,
    END,
    LOWER_CASE,
    STOP,
    Tokens,
    joined_texts,
    tokenized,
)
from sparqlmine.graph.literals.markup import without_markup
from sparqlmine.graph.literals.stored_texts import Spool, StoredNames, StoredTexts
from sparqlmine.runtime.arrays import Ints, contains, is_first, place_in_run, slices, spread
from sparqlmine.runtime.progress import stage
from sparqlmine.terms.arena import Terms

_BATCH_BYTES = 1 << 18
_TEXTS_FOR_WORDS = 200_000
_TEXTS_FOR_CONJUNCTIONS = 2_000
_CONJUNCTION_SHARE = 0.1
"""A conjunction is what ends at least this share of the comma-separated lists of names."""
_MOST_WORDS = (1 << 31) - 1
_SPANS = Struct("4i")

COUNTS = ("place_in_list", "list_size", "sentence", "namesakes", "name_length")
"""The fields of a mention that describe it to the model. Each stops at 255."""
_FIELDS = {"target": np.int32, "list": np.int32} | dict.fromkeys(COUNTS, np.uint8)


class Mentions:
    """All mentions in a graph's texts.

    It takes about 21 bytes for each mention, and two for each word in the sentences with one.
    """

    def __init__(self, texts: StoredTexts, names: StoredNames, terms: Terms) -> None:
        self._texts = texts
        self._spans = Spool()
        self._owners = texts.owners
        # A bytearray grows in place, where joining arrays would need twice the memory.
        table = {field: bytearray() for field in _FIELDS}
        words = bytearray(np.uint16(BOUNDARY).tobytes())
        counts = [np.zeros(1, int)]
        for batch in _batches(texts, names, terms):
            batch.fields["list"] += len(words) // 2
            for field, kind in _FIELDS.items():
                table[field] += batch.fields[field].astype(kind).tobytes()
            words += batch.words.tobytes()
            counts.append(batch.counts)
            self._spans.add(batch.spans.tobytes())
            if max(len(words) // 2, len(table["sentence"])) > _MOST_WORDS:
                raise SparqlmineError(
                    f"The texts have more than {_MOST_WORDS:,} words. --exclude their properties, "
                    "or take a slice of the graph with `sparqlmine load --class`."
                )
        self.fields: dict[str, Ints] = {
            field: np.frombuffer(table[field], kind) for field, kind in _FIELDS.items()
        }
        """Each has a row for each mention, in the order of the texts. `target` is the mentioned
        entity, and `list` is the place of its list in `words`."""
        self.words: Ints = np.frombuffer(words, np.uint16)
        """The sentences, with one word for each list and a boundary at either end."""
        self._first_rows = np.cumsum(np.concatenate(counts), dtype=np.int32)
        self.cues = [CueIndex(self.words, self.fields["list"], side) for side in (-1, 1)]

    def __getstate__(self) -> dict[str, Any]:
        """The temporary files stay behind, so a copy gives no quotations."""
        return {
            name: value for name, value in vars(self).items() if name not in ("_texts", "_spans")
        }

    def ranges(self, owners: Ints) -> tuple[Ints, Ints]:
        """The first row of each entity's text, and the row after its last."""
        owners = owners.astype(self._owners.dtype)
        first, end = (np.searchsorted(self._owners, owners, side) for side in ("left", "right"))
        return self._first_rows[first], self._first_rows[end]

    def owners(self, rows: Ints) -> Ints:
        """The entity in whose text each of these mentions stands."""
        return self._owners[np.searchsorted(self._first_rows, rows.astype(np.int32), "right") - 1]

    def quotation(self, row: int) -> tuple[int, str, str, str]:
        """The owner of the mention's text, and its sentence: before it, itself, and after it."""
        place = bisect_right(self._first_rows.data, row) - 1
        first, start, end, last = _SPANS.unpack(self._spans.read(row * _SPANS.size, _SPANS.size))
        text = without_markup(self._texts.encoded_at(place))
        return (
            self._owners.item(place),
            text[first:start].decode(),
            text[start:end].decode(),
            text[end:last].decode().rstrip(),
        )


class _Batch:
    """The mentions in some texts."""

    def __init__(self, owners: Ints, tokens: Tokens, names: Names, conjunctions: Ints) -> None:
        starts = names.starts
        ends = names.ends
        flags = tokens["flags"]
        text_ends = np.flatnonzero(flags & END)
        is_stop = (flags & STOP > 0) & (np.roll(flags, -1) & LOWER_CASE == 0)
        is_stop[spread(starts, ends)[1]] = False  # a full stop in a name ends nothing
        is_stop[text_ends] = True
        stops = np.flatnonzero(is_stop)
        text = np.searchsorted(text_ends, starts)
        sentence = np.searchsorted(stops, starts)

        lengths, keys = _gaps(tokens, names)
        opens_list = is_first(sentence)
        opens_list[1:] |= (lengths == 0) | ((keys != 0) & ~contains(conjunctions, keys))
        list_of = np.cumsum(opens_list) - 1

        # A row for each entity of each name, unless that name is also the owner's.
        name = np.repeat(np.arange(len(starts)), names.namesakes)
        names_the_owner = np.zeros(len(starts), bool)
        names_the_owner[name[names.entities == owners[text[name]]]] = True
        is_mention = ~names_the_owner[name]
        targets = names.entities[is_mention]
        name = name[is_mention]

        # Only the sentences with a mention are kept, and each list becomes one word.
        has_mention = np.bincount(sentence[name], minlength=len(stops)) > 0
        kept = np.repeat(has_mention, np.diff(stops, prepend=-1))
        list_starts = starts[opens_list]
        kept[spread(list_starts + 1, ends[np.roll(opens_list, -1)])[1]] = False
        words = word_ids(tokens)
        words[stops] = BOUNDARY
        words[list_starts] = NAME
        self.words = words[kept]

        self.counts = np.bincount(text[name], minlength=len(owners))
        lists = np.searchsorted(np.flatnonzero(kept), list_starts[list_of[name]])
        self.fields: dict[str, Ints] = {"target": targets, "list": lists}
        first_sentence = np.append(0, np.searchsorted(stops, text_ends) + 1)[text]
        counts = (
            place_in_run(list_of),
            np.bincount(list_of)[list_of],
            sentence - first_sentence,
            names.namesakes,
            ends - starts,
        )
        for field, values in zip(COUNTS, counts, strict=True):
            self.fields[field] = np.minimum(values[name], 255)

        spans = (
            tokens["start"][np.append(0, stops + 1)[sentence]],
            tokens["start"][starts],
            tokens["end"][ends - 1],
            tokens["end"][stops[sentence]],
        )
        text_starts = np.append(0, tokens["end"][text_ends] + 1)[text]
        self.spans = (np.stack(spans) - text_starts).T[name].astype(np.int32)
        """In bytes of its text, where the sentence and the name start, and where they end."""


def _batches(texts: StoredTexts, names: StoredNames, terms: Terms) -> Iterator[_Batch]:
    sizes = texts.sizes()

    def read(most: int) -> Iterator[tuple[Ints, bytes]]:
        """Evenly spaced texts, a few at a time, with their owners."""
        places = np.arange(0, len(texts), -(-len(texts) // most))
        for part in slices(sizes[places], _BATCH_BYTES):
            yield texts.owners[places[part]], joined_texts(texts.encoded(places[part]))

    with stage("Finding mentions", len(texts)) as advance:
        plain = (without_markup(joined) for _, joined in read(_TEXTS_FOR_WORDS))
        finder = NameFinder(names, texts, WordUses(plain, int(sizes.sum())))

        def with_names(joined: bytes) -> tuple[Tokens, Names]:
            tokens = tokenized(without_markup(joined))
            return tokens, InlineLinks.of(joined, terms).settle(finder.find(tokens), tokens)

        sample = (with_names(joined) for _, joined in read(_TEXTS_FOR_CONJUNCTIONS))
        conjunctions = _conjunctions([_list_endings(*some) for some in sample])
        for owners, joined in read(len(texts)):
            yield _Batch(owners, *with_names(joined), conjunctions)
            advance(len(owners))


def _gaps(tokens: Tokens, names: Names) -> tuple[Ints, Ints]:
    """The number of tokens between each name and the next, and a hash that is 0 for only commas."""
    sums = np.cumsum(np.where(tokens["flags"] & COMMA, 0, tokens["key"]))
    starts = names.ends[:-1]
    ends = names.starts[1:]
    return ends - starts, sums[ends - 1] - sums[starts - 1]


def _list_endings(tokens: Tokens, names: Names) -> Ints:
    """The hash of each short gap between names that follows a gap of just a comma."""
    lengths, keys = _gaps(tokens, names)
    follows_a_comma = np.roll((lengths == 1) & (keys == 0), 1)
    return keys[follows_a_comma & (lengths <= 2) & (keys != 0)]  # type: ignore[no-any-return]


def _conjunctions(endings: list[Ints]) -> Ints:
    """The sorted hashes of what stands before the last name of a list, such as "and" or ", und"."""
    keys, counts = np.unique(np.concatenate(endings), return_counts=True)
    return keys[counts >= _CONJUNCTION_SHARE * counts.sum()]  # type: ignore[no-any-return]
