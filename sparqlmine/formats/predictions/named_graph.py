"""Puts predictions in a named graph of a store or an endpoint, in place of the old ones."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pyoxigraph import NamedNode, Quad, Store, Triple

from sparqlmine.errors import EndpointError, SparqlmineError, TooHeavyError
from sparqlmine.runtime.parallel import interruptibly
from sparqlmine.runtime.progress import stage
from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.endpoint.paging import Pager
from sparqlmine.sources.endpoint.requests import Connection, is_url, is_wrapper
from sparqlmine.sources.endpoint.services import Service, query_urls, update_urls
from sparqlmine.sources.source import PathLike
from sparqlmine.sources.store import open_store, require_store
from sparqlmine.sources.store_lock import write_lock
from sparqlmine.terms.graph_choice import STAGING_GRAPHS
from sparqlmine.terms.names import PROV, RDF, RDFS, SM

if TYPE_CHECKING:
    from SPARQLWrapper import SPARQLWrapper

BORROWED_PREDICATES = (
    *(RDF + name for name in ("type", "subject", "predicate", "object")),
    RDFS + "label",
    PROV + "wasDerivedFrom",
    PROV + "wasGeneratedBy",
)


class Target(Protocol):
    batch_size: int

    def writing(self) -> AbstractContextManager[object]: ...
    def count(self, text: str) -> int: ...
    def update(self, text: str) -> None: ...
    def insert(self, graph: str, triples: list[Triple]) -> None: ...
    def move(self, staging: str, graph: str) -> None: ...


class _StoreTarget:
    """A folder's store is open only within `writing`."""

    batch_size = 50_000

    def __init__(self, place: Store | Path) -> None:
        self._place = place
        if isinstance(place, Store):
            self._store = place

    @contextmanager
    def writing(self) -> Iterator[None]:
        if isinstance(self._place, Store):
            yield
            return
        require_store(self._place)
        with write_lock(self._place):
            self._store = open_store(self._place, writable=True)
            try:
                yield
            finally:
                del self._store  # the only way to close it

    def count(self, text: str) -> int:
        def run() -> int:
            rows: Any = self._store.query(text)
            return int(next(rows)[0].value)

        return interruptibly(run)

    def update(self, text: str) -> None:
        interruptibly(lambda: self._store.update(text))
        self._store.flush()

    def insert(self, graph: str, triples: list[Triple]) -> None:
        name = NamedNode(graph)
        self._store.extend(Quad(t.subject, t.predicate, t.object, name) for t in triples)

    def move(self, staging: str, graph: str) -> None:
        self.update(_move(staging, graph))


class _EndpointTarget:
    batch_size = 500  # Virtuoso 7.2.5 cannot compile 2,000

    def __init__(self, queries: Service, updates: Service) -> None:
        self._queries, self._updates = queries, updates

    def writing(self) -> AbstractContextManager[object]:
        return nullcontext()

    def count(self, text: str) -> int:
        return self._queries.call(lambda client: Pager(client).count(text))

    def update(self, text: str) -> None:
        self._updates.call(lambda client: client.update(text))

    def insert(self, graph: str, triples: list[Triple]) -> None:
        lines = "\n".join(f"{triple} ." for triple in triples)
        self.update(query("insert", graph=iri_list([graph]), triples=lines))

    def move(self, staging: str, graph: str) -> None:
        # Never sent twice: with the staging graph gone, a second MOVE could empty the target.
        self._updates.call(lambda client: client.update(_move(staging, graph), repeatable=False))


def _move(staging: str, graph: str) -> str:
    return query("replace_graph", staging=iri_list([staging]), graph=iri_list([graph]))


def target_at(
    place: "Store | PathLike | SPARQLWrapper", query_url: str | None, connection: Connection
) -> Target:
    """`query_url` is needed only if it cannot be told from the place."""
    if isinstance(place, Store):
        return _StoreTarget(place)
    if is_wrapper(place):
        connection, place = connection.with_wrapper(place), place.endpoint
        query_url = place
    if not is_url(place):
        return _StoreTarget(Path(place))
    url, wrapper = str(place), connection.wrapper
    if wrapper is not None and url == wrapper.endpoint:
        url = wrapper.updateEndpoint
    return _EndpointTarget(
        Service([query_url] if query_url else query_urls(url), connection),
        Service(update_urls(url), connection),
    )


def require_ours(target: Target, graph: str) -> None:
    """A graph that holds anything but our own triples is never cleared."""
    with target.writing():
        _require_ours(target, graph)


def _require_ours(target: Target, graph: str) -> None:
    borrowed = iri_list(BORROWED_PREDICATES, ", ")
    if target.count(query("foreign_triples", graph=iri_list([graph]), borrowed=borrowed)):
        raise SparqlmineError(
            f"The graph <{graph}> holds triples that sparqlmine did not write. "
            "Choose another with --output-graph."
        )


def replace_graph(target: Target, graph: str, triples: Iterable[Triple]) -> int:
    """Fill and count a staging graph, then move it in one step. Returns the number of triples."""
    with target.writing():
        return _replace_graph(target, graph, triples)


def _replace_graph(target: Target, graph: str, triples: Iterable[Triple]) -> int:
    _require_ours(target, graph)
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
    _require_ours(target, graph)
    try:
        target.move(staging, graph)
    except EndpointError as error:
        advice = ""
        if "SR325" in str(error) or isinstance(error, TooHeavyError):
            advice = f" To write fewer than {written:,} triples at once, raise --min-confidence."
        if "SR325" in str(error):  # Virtuoso's transaction log is full, and nothing was moved
            with suppress(EndpointError):
                target.update(drop)
        raise EndpointError(
            f"{error} <{graph}> holds either the old predictions or the new, whole.{advice}"
        ) from None
    # The size alone proves nothing, since the old predictions may be just as many.
    if target.count(query("graph_size", graph=iri_list([staging]), limit="LIMIT 1")):
        raise EndpointError(
            f"The server accepted the MOVE into <{graph}> but did not carry it out. "
            f"The new predictions are in <{staging}>. Check the server's log."
        )
    require_size(graph, "Run the command again.")
    return written


def _batches(triples: Iterator[Triple], size: int) -> Iterator[list[Triple]]:
    while batch := list(islice(triples, size)):
        yield batch
