"""Anything that answers SPARQL, and the questions about a whole graph that are put to it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from pyoxigraph import Quad

from sparqlmine.graph.graph_choice import GraphChoice
from sparqlmine.graph.labels import LABEL_PREDICATES, LabelChoice
from sparqlmine.graph.names import Names
from sparqlmine.graph.reading import TripleReader
from sparqlmine.graph.scope import Scope
from sparqlmine.graph.triples import Tally, Triples
from sparqlmine.templates import iri_list, query

Row = tuple[str, ...]
"""The values of one solution, with "" for an unbound variable."""
Item = TypeVar("Item")


class Database(Protocol):
    def select(self, text: str) -> list[Row]:
        """All solutions of a SELECT query. Any thread may call it."""

    def quads(self, predicates: Sequence[str] | None = None) -> Iterator[Quad]:
        """Every triple of the chosen graphs, or only those of some predicates."""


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

    def part(self, predicates: Iterable[str]) -> Triples:
        reader = TripleReader(Scope(), Names(), GraphChoice(), self._language, lambda steps: None)
        reader.read_quads(self._database.quads([p for p in predicates if p in self.census()]))
        return reader.finish()

    def instances(self, of_class: str) -> list[str]:
        member = f"?x a {iri_list([of_class])} FILTER(isIRI(?x))"
        return sorted(iri for (iri,) in self._database.select(query("members", member=member)))

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        wanted = sorted(iris)
        return self._offered(wanted).of(wanted)

    def namesakes(self, iris: Iterable[str]) -> set[str]:
        wanted = sorted(iris)
        others = {row[0] for row in self._about("namesakes", wanted)}
        return self._offered(sorted({*wanted, *others})).namesakes(wanted) if others else set()

    def _offered(self, iris: list[str]) -> LabelChoice:
        choice = LabelChoice(self._language)
        for row in self._about("labels", iris):
            choice.offer(*row)
        return choice

    def _about(self, template: str, iris: list[str]) -> Iterator[Row]:
        if predicates := iri_list((p for p in LABEL_PREDICATES if p in self.census()), ", "):
            for batch in batches(iris):
                yield from self._database.select(
                    query(template, iris=iri_list(batch), predicates=predicates)
                )
