"""The protocol of a store or an endpoint, and the queries that describe its whole graph."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar
from urllib.parse import urlsplit

from pyoxigraph import Quad

from sparqlmine.errors import TooHeavyError
from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.query_splitting import counting, in_parts, whole_or_in_parts
from sparqlmine.sources.triple_reader import TripleReader
from sparqlmine.sources.triples import Tally, Triples
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.names import RDF, Names
from sparqlmine.terms.scope import Scope

Row = tuple[str, ...]
"""The values of one solution, with "" for an unbound variable."""
Item = TypeVar("Item")


class Database(Protocol):
    """Any thread may call it. A query that is too heavy raises TooHeavyError."""

    @property
    def is_oxigraph(self) -> bool: ...

    def select(self, text: str, rows: int | None = None) -> list[Row]:
        """All solutions of a query, which must be distinct. `rows` is their number, if known."""

    def select_costly(self, text: str) -> list[Row]:
        """The same for a query that is better run only once, and gives only IRIs and counts."""

    def count(self, text: str) -> int:
        """The one number of a COUNT query."""

    def quads(self, predicates: Sequence[str]) -> Iterator[Quad]:
        """The triples of some predicates, at least those without a literal."""

    def can_name(self, iri: str) -> bool:
        """False for an invalid IRI that we percent-encoded: no query can match the original."""

    def resume(self, state: object) -> None:
        """Start a checkpoint of answers, or reuse one of the same command and the same `state`."""

    def finish(self) -> None:
        """Delete the checkpoint."""


def batches(items: Sequence[Item], size: int = 500) -> Iterator[Sequence[Item]]:
    """Runs of items short enough for one query."""
    return (items[start : start + size] for start in range(0, len(items), size))


def by_predicate(database: Database, variable: str, template: str, **parts: str) -> list[Row]:
    """The rows of a query grouped by predicate: at once, or else a few predicates at a time."""

    def ask(within: str) -> list[Row]:
        return database.select(query(template, within=within, **parts))

    def predicates() -> list[str]:
        return [predicate for (predicate,) in database.select(query("predicates"))]

    return [row for rows in whole_or_in_parts(ask, variable, predicates, 16) for row in rows]


class DatabaseCatalogue:
    """The `Catalogue` of a graph that stays in its database."""

    def __init__(self, database: Database, scope: Scope, language: str) -> None:
        self._database, self._scope, self._language = database, scope, language
        self._census: dict[str, Tally] | None = None

    def census(self) -> dict[str, Tally]:
        if self._census is None:
            kinds: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
            with counting("the triples of each predicate"):
                for predicate, kind, triples in by_predicate(self._database, "?p", "census"):
                    kinds[predicate][int(kind)] = int(triples)
            self._census = {predicate: Tally(*kinds[predicate]) for predicate in sorted(kinds)}
            self._database.resume(self._census)
        return self._census

    def part(self, predicates: Iterable[str]) -> Triples:
        reader = self._reader()
        reader.read_quads(self._database.quads(list(filter(self._has, predicates))))
        return reader.finish()

    def instances(self, of_class: str) -> list[str]:
        if not self._has(RDF + "type") or of_class in self._scope.exclude:
            return []
        member = f"?x a {iri_list([of_class])} FILTER(isIRI(?x))"
        rows = self._database.select(query("members", member=member))
        return sorted(iri for (iri,) in rows if iri not in self._scope.exclude)

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        wanted = sorted(iris)
        return self._offered(wanted).labels(wanted)

    def namesakes(self, iris: Iterable[str]) -> set[str]:
        wanted = sorted(iris)
        others = {row[0] for row in self._about("namesakes", wanted)}
        return self._offered(sorted({*wanted, *others})).namesakes(wanted) if others else set()

    def mentions(self, iri: str) -> bool:
        return bool(self._database.count(query("mentions", iri=iri_list([iri]))))

    def namespaces_of_subjects(self, namespaces: Sequence[str]) -> Sequence[str]:
        """Those of the namespaces on whose host some subject lies; all, if that is too heavy."""
        try:
            hosts = {host for (host,) in self._database.select(query("subject_hosts"))}
        except TooHeavyError:
            return namespaces
        return [space for space in namespaces if urlsplit(space).netloc in hosts]

    def _has(self, predicate: str) -> bool:
        return predicate in self.census() and self._scope.is_read(predicate)

    def _offered(self, iris: list[str]) -> Triples:
        reader = self._reader()
        reader.read_labels(self._about("labels", iris))
        return reader.finish()

    def _reader(self) -> TripleReader:
        return TripleReader(self._scope, Names(), GraphChoice(), self._language, Faults())

    def _about(self, template: str, iris: list[str]) -> Iterator[Row]:
        scope = self._scope
        labels = [p for p in self.census() if is_label(p, scope.label_predicates)]
        predicates = iri_list((p for p in labels if p not in scope.exclude), ", ")

        def ask(some: Sequence[str]) -> list[Row]:
            return self._database.select(
                query(template, iris=iri_list(some), predicates=predicates)
            )

        if predicates:
            with counting("the labels"):
                for rows in in_parts(ask, list(filter(self._database.can_name, iris))):
                    yield from rows
