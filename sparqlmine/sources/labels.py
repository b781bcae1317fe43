"""Chooses one label for each IRI, and keeps the labels in arrays."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from sparqlmine.runtime.arrays import Flags, Ints, are_repeated, distinct
from sparqlmine.sources.buffers import with_room
from sparqlmine.terms.arena import Spans, Terms, Texts
from sparqlmine.terms.labels import LabelKind

_MAY_START_A_SPACE = np.isin(np.arange(256), [*range(33), 0xC2, 0xE1, 0xE2, 0xE3])
"""The first bytes, in UTF-8, of the characters that `str.strip` removes."""


@dataclass(frozen=True)
class Labels:
    """The best label of each IRI that has one."""

    terms: Terms
    others: Terms
    """The IRIs that have a label but no edge, such as most properties."""
    places: Ints
    """For each of `terms` and then of `others`, the place of its label in `texts`."""
    texts: Texts
    """The first is empty, and stands for no label."""
    kind_numbers: Ints
    """For each text, its place in `kinds`."""
    kinds: list[LabelKind]
    languages: Counter[str]
    """How many labels were offered in each language."""

    def of(self, iris: Iterable[str]) -> dict[str, str]:
        labelled, places = self._places_of(iris)
        return dict(zip(labelled, self.texts.spans(places).strings(), strict=True))

    def namesakes(self, iris: Iterable[str]) -> set[str]:
        """Those of the IRIs whose label, in its language, is also that of another."""
        labelled, places = self._places_of(iris)
        return set(compress(labelled, self._are_shared[places].tolist())) if labelled else set()

    @cached_property
    def _are_shared(self) -> Flags:
        """Which texts occur more than once in their language, to judge by a 64-bit hash."""
        languages = (self.kinds[number].language for number in self.kind_numbers.data)
        hashes = map(hash, zip(self.texts, languages, strict=True))
        return are_repeated(np.fromiter(hashes, np.int64, len(self.texts)))

    def renumbered(self, terms: Terms, new_id: Ints) -> "Labels":
        """The same labels for more terms, given the new id of each of the old ones."""
        added, old = np.delete(np.arange(len(terms)), new_id), len(self.terms)
        places = np.append(np.zeros(len(terms), np.int32), self.places[old:])
        places[new_id] = self.places[:old]
        among_others = self.others.ids(terms.take(added))
        places[added[among_others >= 0]] = self.places[old + among_others[among_others >= 0]]
        return replace(self, terms=terms, places=places)

    def _places_of(self, iris: Iterable[str]) -> tuple[list[str], Ints]:
        """The IRIs that have a label, and the places of their labels."""
        listed = list(iris) if len(self.texts) > 1 else []
        ids = self.terms.ids(listed)
        missing = np.flatnonzero(ids < 0)
        others = self.others.ids(listed[row] for row in missing.tolist())
        ids[missing[others >= 0]] = len(self.terms) + others[others >= 0]
        places = np.zeros(len(listed), np.int32)
        places[ids >= 0] = self.places[ids[ids >= 0]]
        return list(compress(listed, places.tolist())), places[places > 0]


class LabelChoice:
    """Keeps the best labels offered so far, so that the order of the offers does not matter."""

    def __init__(self) -> None:
        self.languages: Counter[str] = Counter()
        self._kinds = {LabelKind(1 << 30, "", 0): 0}  # that of no label is worse than any other
        self._best: Ints = np.zeros(0, np.int32)
        """The best kind so far for each id."""
        # The labels that were the best when they came, after an empty one that has no IRI.
        self._text, self._rows = bytearray(b"\n"), bytearray(np.array([-1, 0, 1], np.int32).data)
        """A row has a label's id, its kind and its size in `_text`."""

    def offer(
        self, ids: Ints, texts: Spans, kind_numbers: Ints, kinds: Sequence[LabelKind]
    ) -> None:
        """`kind_numbers` are places in `kinds`. A negative id, or a blank text, is passed over."""
        rows = np.flatnonzero((ids >= 0) & ~_are_blank(texts))
        for kind, count in zip(kinds, np.bincount(kind_numbers[rows]).tolist(), strict=False):
            self.languages += {kind.language: count}
        numbers = [self._kinds.setdefault(kind, len(self._kinds)) for kind in kinds]
        ids = ids[rows]
        offered = np.array(numbers, np.int32)[kind_numbers[rows]]
        best_first = np.array([self._kinds[kind] for kind in sorted(self._kinds)])
        rank = np.argsort(best_first)
        self._best = with_room(self._best, ids.max(initial=0) + 1)
        for kind in best_first[distinct(rank[offered])]:
            of_kind = ids[offered == kind]
            self._best[of_kind[rank[self._best[of_kind]] > rank[kind]]] = kind
        wins = offered == self._best[ids]
        kept = texts.take(rows[wins]).packed()
        self._text += kept.text.data
        sizes = np.diff(kept.starts)
        self._rows += np.stack([ids[wins], offered[wins], sizes], 1, dtype=np.int32).tobytes()

    def labelled(self) -> Ints:
        """The ids that have a label."""
        return np.flatnonzero(self._best)

    def finish(self, terms: Terms, others: Terms, ids: Ints) -> Labels:
        """`ids` are those under which the terms, and then the others, were offered."""
        owners, kinds, sizes = np.frombuffer(self._rows, np.int32).reshape(-1, 3).T
        texts = Texts(np.frombuffer(self._text, np.uint8), np.append(0, np.cumsum(sizes)))
        rows = 1 + np.flatnonzero(kinds[1:] == self._best[owners[1:]])
        row_of = np.zeros(ids.max(initial=0) + 1, np.int32)
        row_of[owners[rows]] = rows
        for row in rows[row_of[owners[rows]] != rows].tolist():  # an IRI has several of one kind
            row_of[owners[row]] = min(row, row_of[owners[row]], key=texts.__getitem__)
        is_chosen = np.zeros(len(texts), bool)
        is_chosen[0] = is_chosen[row_of] = True
        if not is_chosen.all():
            texts = texts.take(np.flatnonzero(is_chosen))
        places = (np.cumsum(is_chosen, dtype=np.int32) - 1)[row_of[ids]]
        kinds = kinds[is_chosen].astype(np.min_scalar_type(len(self._kinds)))
        return Labels(terms, others, places, texts, kinds, list(self._kinds), self.languages)


def _are_blank(texts: Spans) -> Flags:
    blank: Flags = _MAY_START_A_SPACE[texts.text[texts.starts]] | (texts.starts == texts.ends)
    blank[blank.copy()] = [not text.strip() for text in texts.take(blank).strings()]
    return blank
