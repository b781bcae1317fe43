"""A source seen through a scope. It is read no sooner and no further than a job needs."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.graph.contents import Contents, contents_of
from sparqlmine.graph.database import Database, DatabaseCatalogue
from sparqlmine.graph.edges import Edges, RelationSize, scoped_edges
from sparqlmine.graph.graph_choice import GraphChoice
from sparqlmine.graph.index import Index
from sparqlmine.graph.names import Names
from sparqlmine.graph.patterns import Dialect
from sparqlmine.graph.presets import Preset
from sparqlmine.graph.reading import TripleReader
from sparqlmine.graph.scope import Scope
from sparqlmine.graph.sources import Sources
from sparqlmine.graph.store import StoreDatabase
from sparqlmine.graph.triples import Catalogue, Triples
from sparqlmine.graph.view import View, view_in_place, view_of_copy
from sparqlmine.progress import stage


@dataclass(frozen=True)
class Reading:
    """How the user asked for a source to be read."""

    names: Names
    scope: Scope
    graphs: GraphChoice
    language: str
    presets: tuple[Preset, ...]
    force_preset: bool
    chosen_roles: frozenset[str]
    """The fields of `scope` that were given, and that a preset must leave alone."""
    ontology: Sources | None


class Graph:
    """Made by `open_graph`. Pass one to several functions, and it is read only once."""

    def __init__(self, sources: Sources, reading: Reading) -> None:
        self.sources, self.reading = sources, reading
        self.names, self.graphs = reading.names, reading.graphs
        self._triples: Triples | None = None
        self.database: Database | None = None
        if sources.store is not None:
            self.database = StoreDatabase(sources.store, self.graphs)
            self.graphs.require_all_met()

    @cached_property
    def countable_in_place(self) -> bool:
        """Whether queries on the source's own database can express the whole scope.

        They cannot see a separate ontology, nor leave a node out of the middle of a path.
        """
        asked = self.reading.scope
        if self.database is None or self.reading.ontology is not None:
            return False
        if not asked.exclude:
            return True
        chains = {
            asked.subclass_predicate,
            *(p.iris.get("subclass-predicate", "") for p in self.reading.presets),
        }
        chains |= {step.predicate for path in asked.paths for step in path.steps}
        catalogue = DatabaseCatalogue(self.database, self.reading.language)
        roles = {asked.link_predicate, asked.type_predicate, *chains}
        if any(role in asked.exclude for role in roles):
            return False
        return not catalogue.part(chains).matching(asked.exclude).any()

    @property
    def in_memory(self) -> bool:
        """Whether the triples are, or will have to be, read into arrays."""
        return self._triples is not None or not self.countable_in_place

    def read(self) -> Triples:
        if self._triples is None:
            with stage("Reading triples") as advance:
                reading = self.reading
                # A preset is chosen only afterwards, so the predicates that one may need are kept.
                roles = {iri for preset in reading.presets for iri in preset.iris.values()}
                scope = replace(reading.scope, named=reading.scope.named | roles)
                reader = TripleReader(scope, self.names, self.graphs, reading.language, advance)
                if self.database is not None:
                    reader.read_quads(self.database.quads())
                elif self.sources.files:
                    for number, file in enumerate(self.sources.files):
                        reader.read_file(file, number)
                else:
                    reader.read_quads(self.graphs.select(self.sources.quads(self.names)))
                self.graphs.require_all_met()
                if reading.ontology is not None:
                    reader.read_schema(reading.ontology.quads(self.names))
                self._triples = reader.finish()
        return self._triples

    @cached_property
    def catalogue(self) -> Catalogue:
        if self.database is None or self.in_memory:
            return self.read()
        return DatabaseCatalogue(self.database, self.reading.language)

    @cached_property
    def preset(self) -> Preset | None:
        reading, census = self.reading, self.catalogue.census()
        suited = (
            p for p in reading.presets if reading.force_preset or p.suits(reading.scope, census)
        )
        return next(suited, None)

    @cached_property
    def scope(self) -> Scope:
        asked, census = self.reading.scope, self.catalogue.census()
        for path in asked.paths:
            if path.relation in census or path.relation in asked.reserved:
                raise UsageError(
                    f"--path {self.names.short(path.relation)}: that name is taken. Choose another."
                )
            for step in path.steps:
                if step.predicate not in census:
                    shown, hint = (
                        self.names.short(step.predicate),
                        self._hint(step.predicate, census),
                    )
                    raise SparqlmineError(f"--path: the graph has no predicate {shown}. {hint}")
        return self.preset.under(asked, self.reading.chosen_roles) if self.preset else asked

    @cached_property
    def edges(self) -> Edges:
        return scoped_edges(self.read(), self.scope)

    @cached_property
    def index(self) -> Index:
        edges = self.edges
        with stage("Indexing"):
            return Index(edges)

    @cached_property
    def view(self) -> View:
        """The graph where SPARQL can reach it: in its own database, or else in a copy."""
        if self.database is None or not self.countable_in_place:
            return view_of_copy(self.edges, self.scope)
        return view_in_place(self.database, self.scope, self.catalogue.census())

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

    def members(self, of_class: str) -> list[str]:
        if of_class not in self.class_sizes:
            return []
        if self.in_memory:
            return [self.edges.terms[member] for member in self.edges.members[of_class].tolist()]
        return self.view.members(of_class)

    @cached_property
    def contents(self) -> Contents:
        links = len(self.edges.links) if self.in_memory else self.view.link_count
        census, description = (
            self.catalogue.census(),
            self.preset.description if self.preset else "",
        )
        return contents_of(
            self.scope, census, self.relations, links, self.class_sizes, description, self.names
        )

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        """The labels that the graph has for these IRIs."""
        holders = {iri: self._label_holders.get(iri, iri) for iri in iris}
        found = self.catalogue.labels({*holders, *holders.values()})
        return {
            iri: text
            for iri, holder in holders.items()
            if (text := found.get(holder) or found.get(iri))
        }

    @cached_property
    def _label_holders(self) -> dict[str, str]:
        source = self.scope.label_source
        return (
            {iri: holder for holder, iri in self.catalogue.part([source]).pairs(source)}
            if source
            else {}
        )

    def admitting(self, heads: Iterable[str], others: Iterable[str] = ()) -> "Graph":
        """This graph, with predicates that the user named as relations even if they were none."""
        asked, heads = self.reading.scope, set(heads)
        extra = {
            predicate
            for predicate in {*heads, *others}
            if asked.is_read(predicate)
            and (
                self.scope.why_not_a_relation(predicate)
                or (predicate in heads and not self.scope.is_head(predicate))
            )
        }
        if not extra:
            return self
        graph = Graph(
            self.sources, replace(self.reading, scope=replace(asked, named=asked.named | extra))
        )
        graph._triples = self._triples
        return graph

    def require_relation(self, relation: str) -> None:
        """Raise an error that says why this is no relation here, and what may have been meant."""
        if relation in self.relations:
            return
        shown, tally = self.names.short(relation), self.catalogue.census().get(relation)
        if relation in self.scope.path_of:
            raise SparqlmineError(
                f"The path {shown} joins no two IRIs. Check the order and direction of its steps."
            )
        if tally is None:
            hint = self._hint(relation, self.relations)
            raise SparqlmineError(f"The graph has no relation {shown}. {hint}")
        if tally.between_iris:
            raise SparqlmineError(
                f"{shown} is out of scope. Change --include, --exclude or --preset."
            )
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
