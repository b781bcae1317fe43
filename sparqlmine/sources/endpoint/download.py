"""Reads an endpoint's edges once, to fill the index."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from threading import Lock

from sparqlmine.errors import EndpointError, TooHeavyError
from sparqlmine.parallel import run_tasks
from sparqlmine.sources.blank_paths import blank_share_is_large
from sparqlmine.sources.database import Row
from sparqlmine.sources.endpoint.database import EndpointDatabase, quads_of
from sparqlmine.sources.triple_reader import TripleReader
from sparqlmine.sources.triples import Tally
from sparqlmine.templates import iri_list, query
from sparqlmine.terms.labels import LABEL_PREDICATES
from sparqlmine.terms.scope import DISJOINT_LISTS, LIST_CELLS, Scope


def read_endpoint(
    database: EndpointDatabase, census: Mapping[str, Tally], scope: Scope, reader: TripleReader
) -> None:
    """Give the reader the triples in scope, and the number of those that stay on the server."""
    blank_edges = _blank_edges(database, census, scope)
    reader.read_quads(quads_of(blank_edges))
    blanks_read, lock = Counter(predicate for _, predicate, _ in blank_edges), Lock()

    def read(predicate: str) -> None:
        tally, edges, labels = census[predicate], [], []
        wanted = scope.is_read(predicate)
        try:
            if wanted and tally.between_iris:
                edges = database.edges(predicate)
            if tally.with_literals and predicate in LABEL_PREDICATES:
                labels = database.select(query("label_table", predicate=iri_list([predicate])))
        except TooHeavyError as error:
            raise EndpointError(
                f"Could not read the triples of <{predicate}>: {error} "
                "--exclude it, or take a slice with `sparqlmine load --class`."
            ) from None
        blanks = blanks_read[predicate]
        if wanted and (
            len(edges) != tally.between_iris or blanks not in (0, tally.with_blank_nodes)
        ):
            raise EndpointError(
                f"<{predicate}> changed on {database.client.name} while it was read. Run again."
            )
        with lock:
            reader.read_quads(quads_of(edges))
            for subject, text, language in labels:
                reader.offer_label(subject, predicate, text, language)
            unread = Tally(
                tally.between_iris - len(edges),
                tally.with_blank_nodes - blanks,
                tally.with_literals,
            )
            reader.count_unread(predicate, unread)

    largest_first = sorted(census, key=lambda predicate: -census[predicate].between_iris)
    run_tasks(read, largest_first, database.client.connection.connections, "Reading predicates")


def _blank_edges(
    database: EndpointDatabase, census: Mapping[str, Tally], scope: Scope
) -> list[Row]:
    """Those that paths, subclasses and lists lead through; all, if paths are to be suggested."""
    present = [p for p, tally in census.items() if tally.with_blank_nodes and scope.is_read(p)]
    if blank_share_is_large(scope, census):
        with suppress(TooHeavyError):  # the suggestions are only advice
            return database.blank_edges(present)
    needed = {*scope.steps.iris}
    if scope.subclass_predicate in present:
        needed |= {scope.subclass_predicate, scope.type_predicate}
    if census.keys() & DISJOINT_LISTS:
        needed |= {*DISJOINT_LISTS, *LIST_CELLS}
    return database.blank_edges([predicate for predicate in present if predicate in needed])
