"""A source with its scope applied: facts, links, classes, literals and labels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from sparqlmine.graph.checks import check_scope
from sparqlmine.graph.contents import Contents, scope_in_words, set_aside, totals
from sparqlmine.graph.dialect import Dialect
from sparqlmine.graph.edges import Edges, RelationSize, scoped_edges
from sparqlmine.graph.index.index import Index
from sparqlmine.graph.literals.attributes import Attributes, LiteralUse
from sparqlmine.graph.literals.literals import Literals
from sparqlmine.graph.literals.repeated_values import Subjects
from sparqlmine.graph.networks import multigraph
from sparqlmine.graph.reading import RawGraph
from sparqlmine.graph.view import View, view_in_place, view_of_copy
from sparqlmine.options.messages import naming_keywords
from sparqlmine.runtime.progress import stage
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.paths import SUBCLASS_OF
from sparqlmine.terms.scope import Scope
from sparqlmine.vocabularies import owl, wikibase
from sparqlmine.vocabularies.presets import Preset

if TYPE_CHECKING:
    import networkx


class Graph(RawGraph):
    """Made by `open_graph`. Pass one to several functions, and its edges are read only once.

    Nothing is read until it is needed. Leaving the outermost `with` block without an error calls
    `finish`, and the graph stays usable afterwards.
    """

    @cached_property
    def preset(self) -> Preset | None:
        reading, census = self.reading, self.catalogue.census()
        for preset in reading.presets:
            if reading.force_preset or preset.suits(reading.scope, census):
                return preset
        return wikibase.preset_for(self.catalogue) if reading.presets else None

    @cached_property
    def scope(self) -> Scope:
        asked = self.reading.scope
        check_scope(asked, self.catalogue, self.names)
        scope = asked
        if self.preset is not None:
            scope = self.preset.applied_to(asked, self.reading.chosen_roles, self.catalogue)
        elif self.reading.presets and self.reading.ontology is None:
            scope = self._with_axioms_as_facts(scope)
        return scope

    def _with_axioms_as_facts(self, scope: Scope) -> Scope:
        """In an ontology, the class hierarchy and the restrictions are relations like any other."""
        census = self.catalogue.census()
        if (
            owl.is_an_ontology(census)
            and scope.is_read(SUBCLASS_OF)
            and scope.include.allows(SUBCLASS_OF)
        ):
            scope = replace(scope, named=scope.named | {SUBCLASS_OF})
        if owl.has_restrictions_as_data(census):
            found = owl.restrictions_in(self.read())
            wanted = (one for one in found if not scope.why_not_a_relation(one.relation))
            scope = replace(scope, paths=(*scope.paths, *wanted))
        return scope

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
        """The graph for SPARQL queries: in its own database, or else copied into a new store."""
        if self.database is None or not self.countable_in_place:
            return self._copy
        return view_in_place(self.database, self.scope, self.catalogue)

    def view_to_count_on(self, *, with_classes: bool) -> View:
        """Virtuoso 7.2 miscounts joins with subClassOf*, so only Oxigraph is trusted with them."""
        trusted = self.database is None or self.database.is_oxigraph
        if trusted or not with_classes:
            return self.view
        return self._copy if self.scope.subclass_predicate in self.catalogue.census() else self.view

    @cached_property
    def _copy(self) -> View:
        self.require_memory(
            "This scope cannot be counted on the server, so the job",
            "Drop --path, --ontology or --training-links, exclude rdfs:subClassOf",
        )
        return view_of_copy(self.edges, self.scope)

    @cached_property
    def dialect(self) -> Dialect:
        """The dialect of exported queries, which must work on any copy of the data."""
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
        """The dates, numbers, texts and names of the entities. They are read when first needed."""
        language = self.reading.language
        return self._literals.attributes(
            self.read(), self.edges, self.scope, language, self._names_of
        )

    def literal_values(self, relation: str, subjects: Iterable[str]) -> dict[str, list[str]]:
        """The sorted literals that the subjects have for a relation, as N-Triples writes them."""
        return self._literals.values(relation, subjects, self.relations)

    def deprecated(self, iris: Iterable[str]) -> set[str]:
        """Those of the IRIs that are marked with `owl:deprecated`."""
        marks = self._literals.values(owl.DEPRECATED, iris, ())
        return {iri for iri, values in marks.items() if values[-1].startswith(('"true"', '"1"'))}

    @cached_property
    def contents(self) -> Contents:
        """What the summary of a run shows, if that run uses no dates, numbers or texts."""
        return self.contents_using({})

    @cached_property
    def contents_with_attributes(self) -> Contents:
        return self.contents_using(self.attributes.uses)

    def contents_using(self, uses: Mapping[str, LiteralUse]) -> Contents:
        links = len(self.edges.links) if self.in_memory else self.view.link_count
        census, relations, classes = self.catalogue.census(), self.relations, self.class_sizes
        aside = (one[1:] for one in set_aside(self.scope, census, relations, links, uses))
        return Contents(
            facts=sum(size.facts for size in relations.values()),
            relations=len(relations),
            links=links,
            types=sum(classes.values()),
            classes=len(classes),
            set_aside=totals(aside),
            preset=self.scope.preset,
            scope=scope_in_words(self.scope, self.preset, self.names),
            tables=self.sources.table_summaries(),
            literals=totals(uses.values()),
        )

    def labels(self, iris: Iterable[str]) -> dict[str, str]:
        """The labels that the graph has for these IRIs."""
        holders = {iri: self._label_holders.get(iri, iri) for iri in iris}
        found = self.catalogue.labels({*holders, *holders.values()})
        texts = {iri: found.get(holder) or found.get(iri) for iri, holder in holders.items()}
        return {iri: text for iri, text in texts.items() if text}

    def _names_of(self, iris: Iterable[str]) -> dict[str, str]:
        """Each IRI's label, or else the words of the IRI."""
        labels = self.labels(listed := list(iris))
        return {iri: labels.get(iri) or self.names.label(iri) for iri in listed}

    @cached_property
    def _label_holders(self) -> dict[str, str]:
        """For IRIs that take their label from another, as Wikidata's relations do, that other."""
        source = self.scope.label_source
        pairs = self.catalogue.part([source]).pairs(source) if source else []
        return {iri: holder for holder, iri in pairs}

    @naming_keywords()
    def to_networkx(self, *, links: bool = False) -> "networkx.MultiDiGraph[str]":
        """The facts in scope, and with `links` the links too, as a networkx graph.

        Nodes are IRIs or a table's names, and an edge's key is its relation. Both have a `label`.
        """
        self.require_memory("to_networkx", "Use --include or --exclude")
        edges = self.edges
        linked = {self.scope.link_predicate: edges.links} if links else {}
        name_of = partial(self.sources.name_of, names=self.names)
        return multigraph(edges.terms, edges.facts | linked, self._names_of, name_of)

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
            relations = (p for p in possible if not scope.why_not_a_relation(p))
            among = (p for p in relations if not is_label(p, scope.label_predicates))
        return self._literals.repeated(possible.intersection(among), possible.intersection(always))

    def with_constants(self, values: Mapping[str, Subjects]) -> "Graph":
        """This graph, with these literals as facts. Rules can have them only as constants."""
        if not values:
            return self
        flags = " ".join(f"--exclude {self.names.short(predicate)}" for predicate in values)
        self.require_memory("A job with literals as constants", f"Give {flags}")
        asked = self.reading.scope
        is_entity = self.scope.is_entity
        in_scope = {
            predicate: {value: list(filter(is_entity, by_value[value])) for value in by_value}
            for predicate, by_value in values.items()
        }
        triples = self.read().with_literals(in_scope)
        graph = self._rescoped(replace(asked, with_constants=asked.with_constants.union(values)))
        graph._triples = triples
        return graph

    def admitting(self, heads: Iterable[str], others: Iterable[str] = ()) -> "Graph":
        """This graph, with predicates that the user named as relations even if they were none."""
        asked, heads = self.reading.scope, set(heads)
        extra = {p for p in (*heads, *others) if self.scope.why_not_a_relation(p)}
        extra |= {head for head in heads if not self.scope.is_head(head)}
        extra = set(filter(asked.is_read, extra))
        return self._rescoped(replace(asked, named=asked.named | extra)) if extra else self

    def _rescoped(self, scope: Scope) -> "Graph":
        graph = Graph(self.sources, replace(self.reading, scope=scope), self)
        graph.preset = self.preset
        return graph
