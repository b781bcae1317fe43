"""Puts predictions in a named graph of a store or an endpoint, in place of the old ones."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol

from pyoxigraph import NamedNode, Quad, Store, Triple

from sparqlmine.errors import EndpointError, SparqlmineError
from sparqlmine.parallel import interruptibly
from sparqlmine.progress import stage
from sparqlmine.sources.endpoint.client import Client, Connection, is_url
from sparqlmine.sources.endpoint.paging import Pager
from sparqlmine.sources.source import PathLike
from sparqlmine.sources.store import open_store
from sparqlmine.templates import iri_list, query
from sparqlmine.terms.graph_choice import STAGING_GRAPHS
from sparqlmine.terms.names import PROV, RDF, RDFS, SM

BORROWED_PREDICATES = (
    *(RDF + name for name in ("type", "subject", "predicate", "object")),
    RDFS + "label",
    PROV + "wasDerivedFrom",
    PROV + "wasGeneratedBy",
)


class Target(Protocol):
    batch_size: int

    def count(self, text: str) -> int: ...
    def update(self, text: str, *, repeatable: bool = True) -> None: ...
    def insert(self, graph: str, triples: list[Triple]) -> None: ...


class _StoreTarget:
    batch_size = 50_000

    def __init__(self, store: Store) -> None:
        self._store = store

    def count(self, text: str) -> int:
        def run() -> int:
            rows: Any = self._store.query(text)
            return int(next(rows)[0].value)

        return interruptibly(run)

    def update(self, text: str, *, repeatable: bool = True) -> None:
        interruptibly(lambda: self._store.update(text))
        self._store.flush()

    def insert(self, graph: str, triples: list[Triple]) -> None:
        name = NamedNode(graph)
        self._store.extend(Quad(t.subject, t.predicate, t.object, name) for t in triples)


class _EndpointTarget:
    batch_size = 500  # Virtuoso 7.2.5 cannot compile 2,000

    def __init__(self, queries: Client, updates: Client) -> None:
        self.count, self.update = Pager(queries).count, updates.update

    def insert(self, graph: str, triples: list[Triple]) -> None:
        lines = "\n".join(f"{triple} ." for triple in triples)
        self.update(query("insert", graph=iri_list([graph]), triples=lines))


def target_at(place: Store | PathLike, query_url: str | None, connection: Connection) -> Target:
    """Oxigraph and Fuseki have a /query and an /update URL, so either implies the other."""
    if not is_url(place):
        return _StoreTarget(
            place if isinstance(place, Store) else open_store(Path(place), writable=True)
        )
    path, mark, parameters = str(place).partition("?")
    stem, _, last = path.rpartition("/")
    urls = [
        f"{stem}/{name if last in ('query', 'update') else last}{mark}{parameters}"
        for name in ("query", "update")
    ]
    return _EndpointTarget(Client(query_url or urls[0], connection), Client(urls[1], connection))


def require_ours(target: Target, graph: str) -> None:
    """A graph that holds anything else is never cleared."""
    borrowed = iri_list(BORROWED_PREDICATES, ", ")
    if target.count(query("foreign_triples", graph=iri_list([graph]), borrowed=borrowed)):
        raise SparqlmineError(
            f"The graph <{graph}> holds triples that sparqlmine did not write. "
            "Choose another with --output-graph."
        )


def replace_graph(target: Target, graph: str, triples: Iterable[Triple]) -> int:
    """Fill and count a staging graph, then move it in one step. Returns the number of triples."""
    require_ours(target, graph)
    staging = STAGING_GRAPHS + hashlib.sha256(graph.encode()).hexdigest()[:16]
    drop = query("drop_graph", graph=iri_list([staging]))
    marker = Triple(NamedNode(graph), NamedNode(RDF + "type"), NamedNode(SM + "PredictionGraph"))

    def require_size(name: str, outcome: str) -> None:
        if (held := target.count(query("graph_size", graph=iri_list([name]), limit=""))) != written:
            raise EndpointError(
                f"{written:,} triples were sent, but <{name}> holds {held:,}. {outcome}"
            )

    target.update(drop)
    written = 0
    with stage("Writing triples") as advance:
        for batch in _batches(chain([marker], triples), target.batch_size):
            target.insert(staging, batch)
            written += len(batch)
            advance(len(batch))
    require_size(
        staging, "The old predictions are untouched. Check that both URLs belong to one database."
    )
    require_ours(target, graph)
    try:
        # Never sent twice: with the staging graph gone, a second MOVE could empty the target.
        target.update(
            query("replace_graph", staging=iri_list([staging]), graph=iri_list([graph])),
            repeatable=False,
        )
    except EndpointError as error:
        with suppress(EndpointError):
            if "SR325" in str(error):
                target.update(drop)
        raise EndpointError(
            f"{error} <{graph}> holds either the old predictions or the new, whole. "
            f"If {written:,} triples "
            "are too many for one transaction, raise --min-confidence."
        ) from None
    require_size(graph, "Run the command again.")
    return written


def _batches(triples: Iterator[Triple], size: int) -> Iterator[list[Triple]]:
    while batch := list(islice(triples, size)):
        yield batch
