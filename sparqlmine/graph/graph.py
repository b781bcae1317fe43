"""A source seen through a scope. It is read no sooner and no further than a job needs."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.database import Database, DatabaseCatalogue
from sparqlmine.graph.edges import Edges, RelationSize, scoped_edges
from sparqlmine.graph.graph_choice import GraphChoice
from sparqlmine.graph.index import Index
from sparqlmine.graph.names import Names
from sparqlmine.graph.patterns import Dialect
from sparqlmine.graph.reading import TripleReader
from sparqlmine.graph.scope import Scope
from sparqlmine.graph.sources import Sources
from sparqlmine.graph.store import StoreDatabase
from sparqlmine.graph.triples import Catalogue, Triples
from sparqlmine.graph.view import View, view_of_copy
from sparqlmine.progress import stage


@dataclass(frozen=True)
class Contents:
    """What takes part in a run, and how many triples were set aside for each reason."""

    facts: int
    relations: int
    links: int
    types: int
    classes: int
    set_aside: Mapping[str, int]


class Graph:
    """Made by `open_graph`. Pass one to several functions, and it is read only once."""

    def __init__(
        self, sources: Sources, names: Names, scope: Scope, graphs: GraphChoice, language: str
    ) -> None:
        self.sources, self.names, self.scope = sources, names, scope
        self.graphs, self.language = graphs, language
        self._triples: Triples | None = None
        self.database: Database | None = None
        if sources.store is not None:
            self.database = StoreDatabase(sources.store, graphs)
            graphs.require_all_met()

    @property
    def in_memory(self) -> bool:
        """Whether the triples are, or will have to be, read into arrays."""
        return self.database is None or self._triples is not None

    @property
    def triples(self) -> Triples:
        if self._triples is None:
            with stage("Reading triples") as advance:
                reader = TripleReader(self.scope, self.names, self.graphs, self.language, advance)
                if self.database is not None:
                    reader.read_quads(self.database.quads())
                elif self.sources.files:
                    for number, file in enumerate(self.sources.files):
                        reader.read_file(file, number)
                else:
                    reader.read_quads(self.graphs.select(self.sources.quads(self.names)))
                self.graphs.require_all_met()
                self._triples = reader.finish()
        return self._triples

    @cached_property
    def catalogue(self) -> Catalogue:
        if self.database is None or self.in_memory:
            return self.triples
        return DatabaseCatalogue(self.database, self.language)

    @cached_property
    def edges(self) -> Edges:
        return scoped_edges(self.triples, self.scope)

    @cached_property
    def index(self) -> Index:
        edges = self.edges
        with stage("Indexing"):
            return Index(edges)

    @cached_property
    def view(self) -> View:
        """The graph where SPARQL can reach it: in its own database, or else in a copy."""
        if self.database is None:
            return view_of_copy(self.edges, self.scope)
        return View(self.database, Dialect.of(self.scope, self.catalogue.census(), portable=False))

    @cached_property
    def dialect(self) -> Dialect:
        """For queries that users take away and run on their own copy of the data."""
        return Dialect.of(self.scope, self.catalogue.census(), portable=True)

    @property
    def relations(self) -> Mapping[str, RelationSize]:
        return self.edges.relations if self.in_memory else self.view.relations

    @cached_property
    def class_sizes(self) -> Mapping[str, int]:
        if self.in_memory:
            return {name: len(members) for name, members in self.edges.members.items()}
        return self.view.class_sizes

    @cached_property
    def contents(self) -> Contents:
        links = len(self.edges.links) if self.in_memory else self.view.link_count
        classes = self.class_sizes.values()
        kept = {relation: size.facts for relation, size in self.relations.items()}
        kept.setdefault(self.scope.link_predicate, links)
        aside: Counter[str] = Counter()
        for predicate, tally in self.catalogue.census().items():
            aside["with literals"] += tally.with_literals
            aside["with blank nodes"] += tally.with_blank_nodes
            if predicate == self.scope.link_predicate:
                aside["links out of scope"] += tally.between_iris - links
            elif predicate not in (self.scope.type_predicate, self.scope.subclass_predicate):
                reason = self.scope.why_not_a_relation(predicate) or "excluded"
                aside[reason] += tally.between_iris - kept.get(predicate, 0)
        facts = sum(size.facts for size in self.relations.values())
        return Contents(facts, len(self.relations), links, sum(classes), len(classes), dict(+aside))

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        """The labels that the graph has for these IRIs."""
        return self.catalogue.labels(iris)

    def admitting(self, predicates: Iterable[str]) -> "Graph":
        """This graph, with those predicates as relations even if they are reserved."""
        extra = {
            predicate
            for predicate in predicates
            if self.scope.why_not_a_relation(predicate) and self.scope.is_read(predicate)
        }
        if not extra:
            return self
        scope = replace(self.scope, named=self.scope.named | extra)
        graph = Graph(self.sources, self.names, scope, self.graphs, self.language)
        graph._triples = self._triples
        return graph

    def require_relation(self, relation: str) -> None:
        """Raise an error that says why this is no relation here, and what may have been meant."""
        if relation in self.relations:
            return
        shown, tally = self.names.short(relation), self.catalogue.census().get(relation)
        if tally is None:
            hint = self._hint(relation, self.relations)
            raise SparqlmineError(f"The graph has no relation {shown}. {hint}")
        if tally.between_iris:
            raise SparqlmineError(f"{shown} is out of scope. Change --include or --exclude.")
        raise SparqlmineError(
            f"{shown} has only literals or blank nodes, which take no part in rules. "
            "Choose a relation between IRIs."
        )

    def require_class(self, name: str) -> None:
        if name not in self.class_sizes:
            shown, hint = self.names.short(name), self._hint(name, self.class_sizes)
            raise SparqlmineError(f"The graph has no members of a class {shown}. {hint}")

    def _hint(self, typed: str, known: Collection[str]) -> str:
        by_label = {self.names.label(iri).lower(): iri for iri in known}
        close = get_close_matches(self.names.label(typed).rpartition(":")[2].lower(), by_label)
        shown = " or ".join(
            map(self.names.short, [by_label[label] for label in close] or list(known)[:3])
        )
        if not shown:
            return "It has none at all: add the file that holds them."
        return f"Did you mean {shown}?" if close else f"It has others, such as {shown}."
