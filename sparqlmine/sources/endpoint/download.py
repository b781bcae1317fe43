"""Reads an endpoint's edges once, to fill the index."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, pairwise
from threading import Lock

from sparqlmine.errors import EndpointError, TooHeavyError
from sparqlmine.runtime.parallel import run_tasks
from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.blank_paths import blank_share_is_large
from sparqlmine.sources.database import Row
from sparqlmine.sources.endpoint.database import EndpointDatabase, quads_of
from sparqlmine.sources.triple_reader import TripleReader
from sparqlmine.sources.triples import Tally
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.paths import FILLERS, ON_PROPERTY, Step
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
            if tally.with_literals and is_label(predicate, scope.label_predicates):
                labels = database.select(query("label_table", predicate=iri_list([predicate])))
        except TooHeavyError as error:
            raise EndpointError(
                f"Could not read the triples of <{predicate}>: {error} "
                "--exclude it, or take a slice with `sparqlmine load --class`."
            ) from None
        if wanted and len(edges) != tally.between_iris:
            raise EndpointError(
                f"<{predicate}> changed on {database.client.name} while it was read. Run again."
            )
        with lock:
            reader.read_quads(quads_of(edges))
            reader.read_labels((subject, predicate, *label) for subject, *label in labels)
            unread = Tally(
                tally.between_iris - len(edges),
                tally.with_blank_nodes - blanks_read[predicate],  # below 0 if walks repeat some
                tally.with_literals,
            )
            reader.count_unread(predicate, unread)

    largest_first = sorted(census, key=lambda predicate: -census[predicate].between_iris)
    jobs = database.client.connection.connections
    sizes = [census[p].between_iris for p in largest_first]
    run_tasks(read, largest_first, jobs, "Reading predicates", weights=sizes)


def _blank_edges(
    database: EndpointDatabase, census: Mapping[str, Tally], scope: Scope
) -> list[Row]:
    """The triples with a blank node that paths, subclasses, restrictions and lists need.

    If the graph has many, all are read, so that paths through them can be suggested.
    """
    present = [p for p, tally in census.items() if tally.with_blank_nodes and scope.is_read(p)]
    if blank_share_is_large(scope, census):
        with suppress(TooHeavyError):  # the suggestions are only advice
            return database.blank_edges(present)
    schema = set()
    if scope.subclass_predicate in present:
        schema.add(scope.subclass_predicate)
        if database.count(query("blank_type", type=iri_list([scope.type_predicate]))):
            schema.add(scope.type_predicate)
    if ON_PROPERTY in present:
        schema |= {ON_PROPERTY, *FILLERS}
    if census.keys() & DISJOINT_LISTS:
        schema |= {*DISJOINT_LISTS, *LIST_CELLS}
    with suppress(TooHeavyError):
        return database.blank_edges([p for p in present if p in schema or p in scope.steps])
    edges = database.blank_edges([predicate for predicate in present if predicate in schema])
    runs = {
        path.steps[start:end]
        for path in scope.paths
        for start, end in combinations(range(len(path.steps) + 1), 2)
        if end - start > 1 and all(step.predicate in present for step in path.steps[start:end])
    }
    for number, steps in enumerate(sorted(runs)):
        edges += _walks(database, steps, f"{BLANK}walk {number}")
    return edges


def _walks(database: EndpointDatabase, steps: Sequence[Step], label: str) -> Iterator[Row]:
    """A chain of new blank nodes for each pair of IRIs that the steps join through blank nodes.

    The server does the joining, so the answer holds only IRIs and can be paged.
    """

    def along(nodes: Sequence[str]) -> Iterator[Row]:
        for (predicate, backward), (near, far) in zip(steps, pairwise(nodes), strict=True):
            yield (far, predicate, near) if backward else (near, predicate, far)

    middles = [f"?b{place}" for place in range(len(steps) - 1)]
    text = query(
        "walk",
        steps=" ".join(f"{s} <{p}> {o} ." for s, p, o in along(["?s", *middles, "?o"])),
        blanks=" && ".join(f"isBlank({middle})" for middle in middles),
    )
    for row, (start, end) in enumerate(database.select(text)):
        yield from along([start, *(f"{label} {row} {middle}" for middle in middles), end])
