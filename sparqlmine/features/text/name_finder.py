"""Finds the names in texts. A *name* is an entity's label, or a run of rare capitalised words."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sparqlmine.features.text.tokens import (
    CAPITAL,
    END,
    JOINER,
    LOWER_CASE,
    SINGLE,
    STOP,
    Tokens,
    joined_texts,
    mixed,
    tokenized,
)
from sparqlmine.graph.literals.stored_texts import NameBatch, StoredNames, StoredTexts
from sparqlmine.runtime.arrays import Flags, Ints, contains, distinct, pack, unpack
from sparqlmine.runtime.compiling import kernel

MOST_NAMESAKES = 10
"""A label that more entities share identifies none of them."""
_LONGEST_LABEL = 64  # tokens
_COMMON_WORD_SHARE = 0.02
"""A capitalised word in this share of the texts, such as "American", is a word and not a name."""
_MOST_USES_PER_FACT = 20
"""Wikipedia has a page for "By" and for "Actor". A label of one word is passed over if that word
is also written in lower case, and is in so many texts for each fact that points to the entity."""
QUALIFIER = re.compile(rb" \([^()\xff]*\)(?=\xff)")
_HALF = np.uint64(32)


class Names(NamedTuple):
    """The names among some tokens, in their order."""

    starts: Ints
    ends: Ints
    namesakes: Ints
    """How many entities have each name; 0 for a name that the graph does not know."""
    entities: Ints
    """Those of the first name, then those of the second, and so on."""


class WordUses:
    """In how many texts each word is, with a capital and without, counted in a sample of them."""

    def __init__(self, batches: Iterable[bytes], size: int) -> None:
        """Words are told apart by their hash, in a table that is much larger than their number."""
        self.counts = np.zeros(1 << min(max(size.bit_length() + 1, 16), 24), np.int32)
        self.texts = 0
        for tokens in map(tokenized, batches):
            is_end = tokens["flags"] & END > 0
            cells = self.cells(tokens) + (tokens["flags"] & CAPITAL)
            cells = unpack(distinct(pack(np.cumsum(is_end), cells)))[1]
            np.add.at(self.counts, cells, np.int32(1))
            self.texts += int(is_end.sum())

    def cells(self, tokens: Tokens) -> Ints:
        """Where each word is counted in lower case. The next cell counts it with a capital."""
        return tokens["key"].view(np.int64) & (len(self.counts) - 2)

    def are_rare_capitals(self, tokens: Tokens) -> Flags:
        """Which tokens are capitalised words that are rare, and rarer still in lower case."""
        rare = tokens["flags"] & CAPITAL > 0
        cells = self.cells(tokens)[rare]
        lower = self.counts[cells]
        capital = np.maximum(self.counts[cells + 1], 1)
        rare[rare] = (capital > lower) & (capital < max(2, _COMMON_WORD_SHARE * self.texts))
        return rare  # type: ignore[no-any-return]


class NameFinder:
    """A hash table of all labels. A cell holds half of a label's hash, and its entity plus one.

    A second table has a bit for the hash of each label's first tokens, its first two and so on, so
    that a search stops at once where no label goes on.
    """

    def __init__(self, names: StoredNames, texts: StoredTexts, uses: WordUses) -> None:
        self._uses = uses
        self._labels = np.zeros(2 * names.count + 1, np.uint64)
        self._beginnings = np.zeros(4 << names.count.bit_length(), np.uint8)
        for batch in names:
            self._add(batch, len(texts) / uses.texts)

    def find(self, tokens: Tokens) -> Names:
        """The longest label at each place. A label inside a longer name is no mention."""
        names = np.empty((len(tokens), 3), np.int32)
        entities = np.empty(MOST_NAMESAKES * (len(tokens) + 1), np.int32)
        rare = self._uses.are_rare_capitals(tokens)
        count = _find(tokens, rare, self._labels, self._beginnings, names, entities)
        starts, ends, namesakes = names[:count].T
        is_whole = ~_are_parts(tokens, starts, ends)
        entities = entities[: namesakes.sum()][np.repeat(is_whole, namesakes)]
        return Names(starts, ends, namesakes * is_whole, entities)

    def _add(self, batch: NameBatch, texts_per_sampled: float) -> None:
        labels = joined_texts(name.encode(errors="replace") for name in batch.names)
        tokens = tokenized(QUALIFIER.sub(b"", labels))
        ends = np.flatnonzero(tokens["flags"] & END)
        starts = np.append(0, ends[:-1] + 1)
        cells = self._uses.cells(tokens)[starts]
        in_lower_case = self._uses.counts[cells]
        uses = in_lower_case + self._uses.counts[cells + 1]
        most_uses = _MOST_USES_PER_FACT * (batch.facts + 1)
        is_common = (in_lower_case > 1) & (uses * texts_per_sampled > most_uses)
        shortest = np.where(is_common, 2, 1)
        kept = (ends - starts >= shortest) & (ends - starts <= _LONGEST_LABEL)
        tables = self._labels, self._beginnings, np.empty(MOST_NAMESAKES, np.int32)
        _add_labels(tokens, starts[kept], batch.entities[kept], *tables)


def _are_parts(tokens: Tokens, starts: Ints, ends: Ints) -> Flags:
    """Which names are only a part of a longer one, whose other words are too common to show it.

    That is one capitalised word just before another, as in "Arthur Marks", or a capitalised name
    with a prefix in lower case, as in "non-SI".
    """
    flags = tokens["flags"]
    is_capitalised = flags[starts] & CAPITAL > 0
    is_first_name = (ends == starts + 1) & (flags[ends] & CAPITAL > 0) & ~contains(starts, ends)
    hyphens = starts - 1
    has_prefix = (flags[hyphens] & (JOINER | STOP) == JOINER) & (
        flags[hyphens - 1] & LOWER_CASE > 0
    )
    has_prefix &= tokens["start"][starts] - tokens["end"][hyphens - 1] == 1
    return is_capitalised & (is_first_name | has_prefix)  # type: ignore[no-any-return]


@kernel
def _extended(key: Any, token: Any) -> Any:
    """The hash of a label with one more token. Only its first token may differ in case."""
    return mixed(key, token["key"] ^ np.uint64(token["flags"] & CAPITAL if key else 0))


@kernel
def _bit_of(key: Any, bits: Ints) -> tuple[int, int]:
    return np.int64(key >> _HALF) & (len(bits) - 1), 1 << (np.int64(key) & 7)  # type: ignore[return-value]


@kernel
def _look_up(key: Any, labels: Ints, entities: Ints) -> tuple[int, int]:
    """Lists a label's entities as far as there is room. Returns their number, and a free cell."""
    count = 0
    slot = int(np.int64(((key << _HALF >> _HALF) * np.uint64(len(labels))) >> _HALF))
    while labels[slot]:
        if labels[slot] >> _HALF == key >> _HALF:
            if count < len(entities):
                entities[count] = (np.int64(labels[slot]) & 0xFFFFFFFF) - 1
            count += 1
        slot = slot + 1 if slot + 1 < len(labels) else 0
    return count, slot


@kernel
def _add_labels(
    tokens: Tokens, starts: Ints, entities: Ints, labels: Ints, beginnings: Ints, namesakes: Ints
) -> None:
    for row in range(len(starts)):
        at = np.int64(starts[row])
        key = np.uint64(0)
        while not tokens[at]["flags"] & END:
            key = _extended(key, tokens[at])
            at = at + 1
            byte, bit = _bit_of(key, beginnings)
            beginnings[byte] |= bit
        count, slot = _look_up(key, labels, namesakes)
        is_new = count <= MOST_NAMESAKES
        for namesake in namesakes[:count]:  # a synonym may differ from the label only in case
            is_new = is_new and namesake != entities[row]
        if is_new:
            labels[slot] = (key >> _HALF << _HALF) | np.uint64(entities[row] + 1)


@kernel
def _label_at(
    tokens: Tokens, start: int, labels: Ints, beginnings: Ints, entities: Ints
) -> tuple[int, Any]:
    """Where the longest label from `start` ends, and its hash. `start` itself if there is none."""
    end = start
    best = np.uint64(0)
    at = start
    key = np.uint64(0)
    while not tokens[at]["flags"] & END:
        key = _extended(key, tokens[at])
        at = at + 1
        byte, bit = _bit_of(key, beginnings)
        if not beginnings[byte] & bit:
            break
        if 0 < _look_up(key, labels, entities[:0])[0] <= MOST_NAMESAKES:
            end = at
            best = key
    return end, best


@kernel
def _continues_a_name(tokens: Tokens, rare: Flags, start: int, place: int) -> bool:
    flags = tokens[place]["flags"]
    if place == start:
        return bool(rare[place])
    if flags & JOINER:
        is_initial = tokens[place - 1]["flags"] & SINGLE
        return bool(tokens[place + 1]["flags"] & CAPITAL) and bool(is_initial or not flags & STOP)
    return bool(flags & tokens[start]["flags"] & CAPITAL) and bool(flags & SINGLE or rare[place])


@kernel
def _find(
    tokens: Tokens, rare: Flags, labels: Ints, beginnings: Ints, names: Ints, entities: Ints
) -> int:
    """Fills a row of `names` for each name, and returns their number."""
    start = count = listed = int(np.int64(0))  # for a plain 0, Numba compiles each callee twice
    while start < len(tokens) - 1:
        end, key = _label_at(tokens, start, labels, beginnings, entities)
        # Two capitalised words are a name even if common, unless the second starts a label.
        if (
            not key
            and start > 0
            and not tokens[start - 1]["flags"] & STOP
            and tokens[start]["flags"] & tokens[start + 1]["flags"] & CAPITAL
            and not _label_at(tokens, start + 1, labels, beginnings, entities)[1]
        ):
            end = start + 2
        while _continues_a_name(tokens, rare, start, end):
            if _label_at(tokens, end, labels, beginnings, entities)[0] > end + 1:
                break  # what came before is a title, as in "Sir Alec Guinness"
            end = end + 1
            key = np.uint64(0)
        if end > start:
            namesakes = _look_up(key, labels, entities[listed:])[0] if key else 0
            names[count, 0] = start
            names[count, 1] = end
            names[count, 2] = namesakes
            count = count + 1
            listed = listed + namesakes
        start = max(end, start + 1)
    return count
