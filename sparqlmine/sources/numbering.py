"""Gives names their numbers while a source is read."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from sparqlmine.runtime.arrays import Flags, Ints, distinct
from sparqlmine.sources.buffers import with_room
from sparqlmine.sources.memory import release_freed_memory
from sparqlmine.terms.arena import Spans, Terms, Texts
from sparqlmine.terms.scope import Patterns

if TYPE_CHECKING:
    from sparqlmine.sources.name_table import NameTable

EXCLUDED = -1
_FEW_STRINGS = 50_000

Item = TypeVar("Item")
Lookup = Callable[[Ints], Ints]
"""Gives an id for each of some numbers."""


class Places(Generic[Item]):
    """Numbers the few things of some kind, such as the predicates, as they are first seen."""

    def __init__(self) -> None:
        self.listed: list[Item] = []
        self._place: dict[Item, int] = {}

    def of(self, items: Iterable[Item]) -> Ints:
        given = list(items)
        for item in dict.fromkeys(given):
            if self._place.setdefault(item, len(self.listed)) == len(self.listed):
                self.listed.append(item)
        return np.fromiter(map(self._place.__getitem__, given), np.int32, len(given))

    def where(self, test: Callable[[Item], bool], places: Ints) -> Flags:
        """Whether the item at each place passes the test."""
        counts = np.bincount(places)
        present, passes = np.flatnonzero(counts), np.zeros(len(counts), bool)
        passes[present] = [test(self.listed[place]) for place in present.tolist()]
        return passes[places]


class Numbering:
    """Numbers strings as they are first seen: IRIs, and also the ways in which they are written.

    The number of a valid IRI is its id until the terms are sorted. A small source is numbered in a
    dictionary, since the kernels take longer to load than it takes to read.
    """

    def __init__(self, excluded: Patterns) -> None:
        self._excluded, self._namespaces = excluded, Texts.of(excluded.namespaces)
        self.excluded_by_name: set[str] = set()
        self._few = Places[str]()
        self._table: NameTable | None = None
        self._kinds: Ints = np.zeros(0, np.int8)
        """What `classify` said of each string; 0 for those that were in the dictionary."""
        self.of_strings(sorted(excluded.iris))

    def __len__(self) -> int:
        return len(self._few.listed if self._table is None else self._table)

    def of_strings(self, strings: list[str]) -> Ints:
        if self._table is not None or len(self) > _FEW_STRINGS:
            return self.of_spans(Texts.of(strings).spans())
        numbers = self._few.of(strings)
        self._kinds = with_room(self._kinds, len(self))
        return numbers

    def of_spans(self, spans: Spans) -> Ints:
        from sparqlmine.sources.name_table import NameTable
        from sparqlmine.sources.plain_iris import classify

        if self._table is None:
            self._table = NameTable()
            self._table.numbers(Texts.of(self._few.listed).spans())
            self._few = Places()
        before, numbers = len(self), self._table.numbers(spans)
        if len(self) > before:
            new = slice(before, len(self))
            self._kinds = with_room(self._kinds, len(self))
            self._kinds[new] = classify(self._table.spans(new), self._namespaces)
        return numbers

    def strings(self, numbers: Ints) -> list[str]:
        if self._table is None:
            return [self._few.listed[number] for number in numbers.tolist()]
        return self._table.spans(numbers).strings()

    def cached(self, ids_of: Callable[[list[str]], Ints]) -> Lookup:
        """A lookup that asks `ids_of` about each string once, when it is first needed."""
        known: Ints = np.zeros(0, np.int32)  # each id plus 2, so that 0 stands for a new string

        def lookup(numbers: Ints) -> Ints:
            nonlocal known
            known = with_room(known, numbers.max(initial=0) + 1)
            if not (found := known.take(numbers)).all():
                new = distinct(numbers[found == 0])
                known[new] = ids_of(self.strings(new)) + 2
                found = known.take(numbers)
            return found - 2

        return lookup

    def terms_in(self, iri_of: Callable[[str], str]) -> Lookup:
        """A lookup of the ids of terms, or EXCLUDED, for the strings of one notation.

        `iri_of` gives the valid IRI that a string stands for, and is not asked about plain IRIs.
        """

        def ids_of(strings: list[str]) -> Ints:
            iris = list(map(iri_of, strings))
            ids = self.of_strings(iris)
            if self._excluded:
                self.excluded_by_name.update(self._excluded.iris.intersection(iris))
                ids[[iri in self._excluded for iri in iris]] = EXCLUDED
            return ids

        converted = self.cached(ids_of)

        def lookup(numbers: Ints) -> Ints:
            kinds = self._kinds.take(numbers)
            ids: Ints = np.where(kinds < 0, EXCLUDED, numbers)
            if len(others := np.flatnonzero(kinds == 0)):
                ids[others] = converted(numbers[others])
            return ids

        return lookup

    def close(self) -> None:
        """Free memory, once no more strings are to be numbered."""
        if self._table is not None:
            self._table.close()
            release_freed_memory()

    def sorted(self, numbers: Ints) -> tuple[Terms, Ints]:
        """Some strings as terms, and their numbers in that order."""
        if self._table is None:
            strings = sorted(self.strings(numbers))
            return Terms.of(strings), self.of_strings(strings)
        from sparqlmine.sources.name_order import sorted_terms

        terms, order = sorted_terms(self._table.spans(numbers))
        return terms, numbers[order]
