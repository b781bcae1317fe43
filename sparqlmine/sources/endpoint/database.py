"""The `Database` of some graphs of an endpoint."""

import re
import time
from collections.abc import Iterator, Sequence

from pyoxigraph import BlankNode, NamedNode, Quad

from sparqlmine.errors import EndpointError, SparqlmineError, TooHeavyError
from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.database import Row
from sparqlmine.sources.endpoint.advice import notes_on
from sparqlmine.sources.endpoint.client import Client
from sparqlmine.sources.endpoint.paging import Pager, Rows
from sparqlmine.sources.faults import Faults
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.names import is_iri

MOST_GRAPHS = 500
_SYSTEM_GRAPH = re.compile(
    r"http://www\.openlinksw\.com/|http://www\.ontotext\.com/|http://www\.w3\.org/(ns/ldp|2002/07/owl)#$"
    r"|urn:(activitystreams-owl:map|core:services:sparql|rules\.skos)$|https?://[^/]+/(DAV/?|sparql)$"
)


class EndpointDatabase:
    def __init__(self, client: Client, choice: GraphChoice, faults: Faults) -> None:
        self.client = client
        if client.connection.graphs and not choice.wanted:
            choice.wanted = choice.named = client.connection.graphs
            choice.takes_default_graph = False
        self._pager = Pager(client, _graphs(Pager(client), choice))
        self._faults = faults
        self._mended = faults.mended
        faults.remarks += notes_on(client)

    @property
    def is_oxigraph(self) -> bool:
        return self.client.server.startswith("Oxigraph")

    @property
    def is_tested(self) -> bool:
        """Whether the project's tests show that this kind of server counts our queries rightly."""
        return self.is_oxigraph or self.client.server.startswith("Virtuoso/07.2")

    def resume(self, state: object) -> None:
        """Start a checkpoint, or reuse that of the same command and note this in the summary."""
        client = self.client
        source = client.url, client.connection.parameters, client.user, self._pager.graphs
        checkpoint = self._pager.checkpoint
        checkpoint.open(source, state)
        if checkpoint.resumed_from is not None:
            began = time.strftime("%Y-%m-%d %H:%M", time.localtime(checkpoint.resumed_from))
            self._faults.remarks.append(
                f"Resumed the interrupted run of {began}, with the answers that it had got. "
                "If the data was changed since, run the command once more."
            )

    def finish(self) -> None:
        self._pager.checkpoint.discard()

    def can_name(self, iri: str) -> bool:
        return iri not in self._mended

    def count(self, text: str) -> int:
        return self._pager.count(self._nameable(text))

    def select(self, text: str, rows: int | None = None) -> list[Row]:
        return self._values(self._pager.rows(self._nameable(text), rows))

    def select_costly(self, text: str) -> list[Row]:
        projection = re.sub(r"\w+\(.*?\) AS", "", text.partition("WHERE")[0])
        found = self._pager.packed(self._nameable(text), re.findall(r"\?(\w+)", projection))
        return self.select(text) if found is None else self._values(found)

    def select_with_blank_nodes(self, text: str) -> list[Row]:
        """All solutions in one answer, since a blank node's label holds only within that."""
        return self._values(self._pager.rows_with_blank_nodes(self._nameable(text)))

    @property
    def graphs(self) -> tuple[str, ...]:
        """The named graphs that are read. There are none if the server's default graph is."""
        return self._pager.graphs

    def select_in_graphs(self, text: str, *, with_blank_nodes: bool) -> list[Row]:
        """The solutions of a query that names its own graphs."""
        pager = Pager(self.client)
        ask = pager.rows_with_blank_nodes if with_blank_nodes else pager.rows
        return self._values(ask(self._nameable(text)))

    def _values(self, rows: Rows) -> list[Row]:
        return sorted(tuple(map(self._value, row)) for row in rows)

    def edges(self, predicate: str) -> list[Row]:
        """The subject, predicate and object of a predicate's triples between IRIs."""
        text = self._nameable(query("edges", predicate=iri_list([predicate])))
        pairs = self._values(self._pager.rows(text, only_iris=True))
        return [(subject, predicate, value) for subject, value in pairs]

    def blank_edges(self, predicates: Sequence[str]) -> list[Row]:
        """The triples of these predicates that have a blank node and no literal.

        A blank node's label holds only within one call, so ask for all that must be joined at once.
        """
        if not predicates:
            return []
        return self.select_with_blank_nodes(query("blank_edges", predicates=iri_list(predicates)))

    def quads(self, predicates: Sequence[str]) -> Iterator[Quad]:
        for predicate in predicates:
            yield from quads_of(self.edges(predicate))
        yield from quads_of(self.blank_edges(predicates))

    def _value(self, tagged: str) -> str:
        kind, value = tagged[:1], tagged[1:]
        if kind == "_":
            return BLANK + value
        return self._faults.valid(value) if kind == "<" else value

    def _nameable(self, text: str) -> str:
        if self._mended and (odd := self._mended.intersection(re.findall("<([^<> ]*)>", text))):
            raise SparqlmineError(
                f"{self.client.name} holds an invalid IRI that no query can name; "
                f"mended, it is <{min(odd)}>. "
                "Use --engine index if it is an entity or a class, or --exclude it."
            )
        return text


def quads_of(triples: list[Row]) -> Iterator[Quad]:
    def node(value: str) -> NamedNode | BlankNode:
        is_blank = value.startswith(BLANK)
        return BlankNode("b" + value.encode().hex()) if is_blank else NamedNode(value)

    return (Quad(node(s), NamedNode(p), node(o)) for s, p, o in triples)


def _graphs(server: Pager, choice: GraphChoice) -> tuple[str, ...]:
    """The graphs to merge into the default graph; none for the server's own default graph."""
    name = server.client.name
    if choice.wanted:
        if choice.named and choice.takes_default_graph:
            raise SparqlmineError(
                "An endpoint cannot merge its default graph with named ones. Choose one kind."
            )
        for graph in choice.named:
            if not server.count(query("graph_size", graph=iri_list([graph]), limit="LIMIT 1")):
                raise SparqlmineError(
                    f"{name} has no graph <{graph}>, or it is empty. Check --graph."
                )
        choice.met.update(choice.named)
        return choice.named
    try:
        found, ours = (
            {g[1:] for (g,) in server.rows(query(q)) if is_iri(g[1:])}
            for q in ("named_graphs", "prediction_graphs")
        )
    except TooHeavyError as error:
        remedy = "It could not list its graphs: name them with --graph."
        raise EndpointError(f"{error} {remedy}") from None
    except EndpointError as error:
        if " answered 400" not in str(error):
            raise
        return ()  # a store of triples alone, such as Wikidata's, refuses GRAPH
    graphs = sorted(g for g in found - ours if choice.takes(g) and not _SYSTEM_GRAPH.match(g))
    choice.met.update(graphs)
    if len(graphs) > MOST_GRAPHS:
        raise SparqlmineError(
            f"{name} has {len(graphs):,} graphs. Name some with --graph, or give --graph default."
        )
    outside = bool(found) and _has_triples_outside_named_graphs(server)
    if graphs and outside:
        problem = (
            f"{name} has data both in its default graph and in named ones, such as <{graphs[0]}>. "
            "Choose with --graph default or --graph IRI."
        )
        raise SparqlmineError(" ".join([problem, *notes_on(server.client)]))
    if found and not graphs and not outside:
        raise SparqlmineError(f"{name} holds no triples but its own and ours. Load the data first.")
    return tuple(graphs)


def _has_triples_outside_named_graphs(server: Pager) -> bool:
    """No sample can tell: a default graph that is the union may list its own triples last."""
    if server.client.server.startswith("Virtuoso"):  # it keeps every triple in a named graph
        return False
    try:
        return server.count(query("outside_named_graphs")) > 0
    except TooHeavyError as error:
        raise EndpointError(
            f"{error} It could not tell whether its named graphs hold all its data. "
            "Choose with --graph default or --graph IRI."
        ) from None
