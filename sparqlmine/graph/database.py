"""Anything that answers SPARQL, and the questions about a whole graph that are put to it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from pyoxigraph import Quad

from sparqlmine.graph.labels import LABEL_PREDICATES, LabelChoice
from sparqlmine.graph.triples import Tally
from sparqlmine.templates import iri_list, query

Row = tuple[str, ...]
"""The values of one solution, with "" for an unbound variable."""
Item = TypeVar("Item")


class Database(Protocol):
    def select(self, text: str) -> list[Row]:
        """All solutions of a SELECT query. Any thread may call it."""

    def quads(self) -> Iterator[Quad]:
        """Every triple of the chosen graphs."""


def count(database: Database, text: str) -> int:
    return int(database.select(text)[0][0])


def batches(items: Sequence[Item], size: int = 500) -> Iterator[Sequence[Item]]:
    """Runs of items short enough for one query."""
    return (items[start : start + size] for start in range(0, len(items), size))


class DatabaseCatalogue:
    """The `Catalogue` of a graph that stays in its database."""

    def __init__(self, database: Database, language: str) -> None:
        self._database, self._language = database, language
        self._census: dict[str, Tally] | None = None

    def census(self) -> dict[str, Tally]:
        if self._census is None:
            kinds: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
            for predicate, kind, triples in self._database.select(query("census")):
                kinds[predicate][int(kind)] = int(triples)
            self._census = {predicate: Tally(*kinds[predicate]) for predicate in sorted(kinds)}
        return self._census

    def pairs(self, predicate: str) -> list[tuple[str, str]]:
        if predicate not in self.census():
            return []
        rows = self._database.select(query("pairs", predicate=iri_list([predicate])))
        return sorted((subject, value) for subject, value in rows)

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        wanted, choice = sorted(iris), LabelChoice(self._language)
        if predicates := iri_list((p for p in LABEL_PREDICATES if p in self.census()), ", "):
            for batch in batches(wanted):
                text = query("labels", iris=iri_list(batch), predicates=predicates)
                for row in self._database.select(text):
                    choice.offer(*row)
        return choice.of(wanted)
