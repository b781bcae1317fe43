"""A source seen through a scope. It is read no sooner and no further than a job needs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sparqlmine.graph.attributes import Attributes, LiteralUse
from sparqlmine.graph.checks import check_scope
from sparqlmine.graph.contents import Contents, contents_of
from sparqlmine.graph.dialect import Dialect
from sparqlmine.graph.edges import Edges, RelationSize, scoped_edges
from sparqlmine.graph.index import Index
from sparqlmine.graph.literals import Literals
from sparqlmine.graph.networks import multigraph
from sparqlmine.graph.placement import can_express, has_fewer_triples
from sparqlmine.graph.presets import Preset
from sparqlmine.graph.repeated_values import Subjects
from sparqlmine.graph.view import View, view_in_place, view_of_copy
from sparqlmine.messages import naming_keywords
from sparqlmine.progress import Advance, stage
from sparqlmine.sources.database import Database, DatabaseCatalogue
from sparqlmine.sources.endpoint.database import EndpointDatabase
from sparqlmine.sources.endpoint.download import read_endpoint
from sparqlmine.sources.files.data_file import is_our_output
from sparqlmine.sources.files.literals import LiteralsOfFile
from sparqlmine.sources.memory import (
    LEARNING_FACTOR,
    files_fit,
    most_triples,
    too_large,
    triples_to_read,
)
from sparqlmine.sources.snapshot import Snapshot
from sparqlmine.sources.source import Sources
from sparqlmine.sources.store import StoreDatabase
from sparqlmine.sources.triple_reader import TripleReader
from sparqlmine.sources.triples import Catalogue, Triples
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Scope

if TYPE_CHECKING:
    import networkx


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

    @property
    def scope_while_reading(self) -> Scope:
        """A preset is chosen only afterwards, so the predicates that one may need are kept."""
        roles = {iri for preset in self.presets for iri in preset.iris.values()}
        return replace(self.scope, named=self.scope.named | roles)


class Graph:
    """Made by `open_graph`. Pass one to several functions, and its edges are read only once.

    Leaving its outermost `with` block without an error calls `finish`. It stays usable afterwards.
    """

    def __init__(self, sources: Sources, reading: Reading, like: "Graph | None" = None) -> None:
        """`like` is the same source under another scope, whose reading is not repeated."""
        self.sources, self.reading = sources, reading
        self.names, self.graphs = reading.names, reading.graphs
        self._triples: Triples | None = like._triples if like else None
        self.database: Database | None = like.database if like else sources.database(self.graphs)
        self._in_place: DatabaseCatalogue | None = like._in_place if like else None
        self._fits_within = math.inf
        self._open_blocks = 0
        if self.database is not None and not like:
            self.graphs.require_all_met()
            self._in_place = DatabaseCatalogue(
                self.database, reading.scope_while_reading, reading.language
            )

    def __enter__(self) -> Self:
        self._open_blocks += 1
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        self._open_blocks -= 1
        if error_type is None and not self._open_blocks:
            self.finish()

    def fits_in_memory(self, *, learning: bool = False) -> bool:
        most = int(most_triples() / (LEARNING_FACTOR if learning else 1))
        if self._triples is not None:
            return sum(map(len, self._triples.by_predicate.values())) <= most
        if most < self._fits_within and self._has_fewer_triples(most):
            self._fits_within = most
        return most >= self._fits_within

    def require_memory(self, who: str, remedy: str, *, learning: bool = False) -> None:
        if not self.fits_in_memory(learning=learning):
            raise too_large(who, remedy)

    def _has_fewer_triples(self, most: int) -> bool:
        asked = self.reading.scope
        if self.database is None or self._in_place is None:
            return bool(asked.include or asked.exclude) or files_fit(self.sources.files, most)
        if self._snapshot and (self._snapshot.size() or most) < most:
            return True
        with stage("Sizing up the graph"):
            if asked.include or asked.exclude:
                return triples_to_read(asked, self._in_place.census()) < most
            return has_fewer_triples(self.database, most)

    @property
    def paths(self) -> list[Path]:
        """The files that are read, which no output may replace.

        Earlier predictions and rules, which a pattern such as *.ttl takes in, hold no facts. Like
        any output, they are replaced only if nobody has changed them.
        """
        read = filter(None, (self.sources, self.reading.ontology))
        return [f.path for sources in read for f in sources.files if not is_our_output(f.path)]

    def finish(self) -> None:
        """A run is complete, so the answers kept for resuming it can go."""
        if self.database is not None:
            self.database.finish()

    @cached_property
    def countable_in_place(self) -> bool:
        """Whether the source's own database can count.

        It cannot see a separate ontology, and servers differ on which literals are equal.
        """
        reading = self.reading
        if self.database is None or reading.ontology is not None or reading.scope.with_constants:
            return False
        return can_express(self.database, reading.scope, reading.presets)

    @property
    def in_memory(self) -> bool:
        """Whether the triples are, or will have to be, read into arrays."""
        return self._triples is not None or not self.countable_in_place

    def read(self) -> Triples:
        if self._triples is None:
            if self.database is None:
                self.require_memory("A job on files", "Use --include or --exclude")
            with stage("Reading triples") as advance:
                self._triples = self._read(advance)
        return self._triples

    def _read(self, advance: Advance) -> Triples:
        reading, snapshot, sources = self.reading, self._snapshot, self.sources
        scope = reading.scope_while_reading
        is_whole = not (scope.include or scope.exclude or reading.ontology)
        kept = snapshot.read() if snapshot else None
        if kept and any(is_label(p) and p in scope.exclude for p in kept.not_held):
            kept = None  # it has only the best label of each IRI, which may be an excluded one
        if kept and is_whole:
            return kept
        reader = TripleReader(
            scope, self.names, self.graphs, reading.language, advance, sources.faults
        )
        if kept:
            reader.read_triples(kept)
        elif isinstance(self.database, EndpointDatabase) and self._in_place is not None:
            read_endpoint(self.database, self._in_place.census(), scope, reader)
        elif isinstance(self.database, StoreDatabase):
            reader.read_quads(self.database.quads())
        elif sources.files:
            for number, file in enumerate(sources.files):
                is_pipe = not file.path.is_file()
                reader.literals = sources.literals[file] = LiteralsOfFile(is_pipe=is_pipe)
                if file.syntax:
                    reader.read_rdf(file, number)
                else:
                    reader.read_table(sources.table(file, self.names), number)
        else:
            reader.read_quads(self.graphs.select(sources.quads(self.names)))
        self.graphs.require_all_met()
        if reading.ontology is not None:
            reader.literals = LiteralsOfFile()
            likely = [p.iris for p in reading.presets if reader.has_met(p.lists["heads"])]
            roles = ("subclass-predicate", "label-source")
            also = [iris[role] for iris in likely for role in roles if role in iris]
            reader.read_schema(reading.ontology.quads(self.names), also)
        triples = reader.finish()
        if snapshot and is_whole:
            snapshot.write(triples)
        return triples

    @cached_property
    def _snapshot(self) -> Snapshot | None:
        """It has all the graphs, and the labels that are chosen by default."""
        folder, state, scope = self.sources.folder, self.sources.state, self.reading.scope
        if not (folder and state) or self.graphs.wanted or scope.label_predicates:
            return None
        return Snapshot(folder, state, self.reading.language)

    @cached_property
    def catalogue(self) -> Catalogue:
        return self.read() if self._in_place is None or self.in_memory else self._in_place

    @cached_property
    def preset(self) -> Preset | None:
        reading, census = self.reading, self.catalogue.census()
        suited = (
            p for p in reading.presets if reading.force_preset or p.suits(reading.scope, census)
        )
        return next(suited, None)

    @cached_property
    def scope(self) -> Scope:
        asked = self.reading.scope
        check_scope(asked, self.catalogue, self.names)
        return (
            self.preset.under(asked, self.reading.chosen_roles, self.catalogue)
            if self.preset
            else asked
        )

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
            return self._copy
        return view_in_place(self.database, self.scope, self.catalogue)

    def view_to_count_on(self, *, with_classes: bool) -> View:
        """Virtuoso 7.2 miscounts joins with subClassOf*, so only Oxigraph is trusted with them."""
        trusted = self.database is None or self.database.is_oxigraph
        if (
            with_classes
            and not trusted
            and self.scope.subclass_predicate in self.catalogue.census()
        ):
            return self._copy
        return self.view

    @cached_property
    def _copy(self) -> View:
        self.require_memory(
            "This scope cannot be counted on the server, so the job",
            "Drop --path, --ontology or --training-links, exclude rdfs:subClassOf",
        )
        return view_of_copy(self.edges, self.scope)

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
    def _literals(self) -> Literals:
        census, facts = self.catalogue.census(), self.scope.with_constants
        others = {predicate: census[predicate] for predicate in census.keys() - facts}
        return Literals(self.sources, self.database, self.names, self.graphs, others)

    @cached_property
    def attributes(self) -> Attributes:
        """The dates, numbers and texts of the entities. They are read when first asked for."""
        return self._literals.attributes(
            self.edges, self.scope, self.reading.language, self._names_of
        )

    def literal_values(self, relation: str, subjects: Iterable[str]) -> dict[str, list[str]]:
        """The sorted literals that the subjects have for a relation, as N-Triples writes them."""
        return self._literals.values(relation, subjects, self.relations)

    @cached_property
    def contents(self) -> Contents:
        """For a run that uses no `attributes`."""
        return self.contents_using({})

    @cached_property
    def contents_with_attributes(self) -> Contents:
        return self.contents_using(self.attributes.uses)

    def contents_using(self, uses: Mapping[str, LiteralUse]) -> Contents:
        links = len(self.edges.links) if self.in_memory else self.view.link_count
        census, description = (
            self.catalogue.census(),
            self.preset.description if self.preset else "",
        )
        found = contents_of(
            self.scope,
            census,
            self.relations,
            links,
            self.class_sizes,
            description,
            self.names,
            uses,
        )
        return replace(found, tables=self.sources.table_summaries())

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        """The labels that the graph has for these IRIs."""
        holders = {iri: self._label_holders.get(iri, iri) for iri in iris}
        found = self.catalogue.labels({*holders, *holders.values()})
        return {
            iri: text
            for iri, holder in holders.items()
            if (text := found.get(holder) or found.get(iri))
        }

    def _names_of(self, iris: Iterable[str]) -> dict[str, str]:
        """Each IRI's label, or else the words of the IRI."""
        return {iri: self.names.label(iri) for iri in iris} | self.labels(iris)

    @cached_property
    def _label_holders(self) -> dict[str, str]:
        source = self.scope.label_source
        return (
            {iri: holder for holder, iri in self.catalogue.part([source]).pairs(source)}
            if source
            else {}
        )

    @naming_keywords()
    def to_networkx(self, *, links: bool = False) -> "networkx.MultiDiGraph[str]":
        """The facts in scope, and with `links` the links too, as a networkx graph.

        Nodes are IRIs, and an edge's key is its relation. Nodes and edges have a `label`.
        """
        self.require_memory("to_networkx", "Use --include or --exclude")
        edges = self.edges
        linked = {self.scope.link_predicate: edges.links} if links else {}
        return multigraph(edges.terms, edges.facts | linked, self._names_of)

    def repeated_values(
        self, among: Iterable[str] | None = None, always: Iterable[str] = ()
    ) -> dict[str, Subjects]:
        """The literals that could be constants, by property.

        They are the short, repeated ones of the properties `among`, or else of all in scope; and
        any of those in `always`. A property that also joins IRIs has none.
        """
        scope, census = self.scope, self.catalogue.census()
        possible = {
            predicate
            for predicate, tally in census.items()
            if tally.with_literals and not tally.between_iris and predicate not in scope.exclude
        }
        if among is None:
            among = (
                p
                for p in possible
                if not (scope.why_not_a_relation(p) or is_label(p, scope.label_predicates))
            )
        return self._literals.repeated(possible.intersection(among), possible.intersection(always))

    def with_constants(self, values: Mapping[str, Subjects]) -> "Graph":
        """This graph, with these literals as facts. Rules can have them only as constants."""
        if not values:
            return self
        flags = " ".join(f"--exclude {self.names.short(predicate)}" for predicate in values)
        self.require_memory("A job with literals as constants", f"Give {flags}")
        asked, is_entity = self.reading.scope, self.scope.is_entity
        in_scope = {
            predicate: {value: list(filter(is_entity, own[value])) for value in own}
            for predicate, own in values.items()
        }
        scope = replace(asked, with_constants=asked.with_constants.union(values))
        triples = self.read().with_literals(in_scope)
        graph = Graph(self.sources, replace(self.reading, scope=scope), self)
        graph._triples, graph.preset = triples, self.preset
        return graph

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
        scope = replace(asked, named=asked.named | extra)
        graph = Graph(self.sources, replace(self.reading, scope=scope), self)
        graph.preset = self.preset
        return graph
