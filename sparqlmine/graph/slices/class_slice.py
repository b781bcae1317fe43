"""The slice of a graph around the members of one class, from a database or from files."""

from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryDirectory
from typing import Any

from pyoxigraph import Quad, Store

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.slices.dump_filter import DumpFilter
from sparqlmine.graph.slices.slice import Slice
from sparqlmine.sources.endpoint.advice import missing_parts
from sparqlmine.sources.store import StoreDatabase
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.scope import Scope


def slice_scope(graph: Graph, of_class: str) -> Scope:
    """Counting the predicates of a large graph is too costly, so the class chooses the preset."""
    reading = graph.reading
    presets = [p for p in reading.presets if reading.force_preset or of_class in p.lists["classes"]]
    return presets[0].applied_to(reading.scope, reading.chosen_roles) if presets else reading.scope


def slice_quads(graph: Graph, of_class: str, limit: int, seed: int, jobs: int) -> Iterator[Quad]:
    """The triples of the slice around `limit` members of a class."""
    reading = graph.reading
    database = graph.database
    scope = slice_scope(graph, of_class)
    with ExitStack() as stack:
        hooks: Any = {}
        if database is None:
            if not graph.sources.files:
                raise UsageError("--class takes a slice of files, a store or an endpoint.")
            kept = Store(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
            dumps = DumpFilter(graph.sources, graph.names, graph.graphs, scope, kept)
            dumps.fetch_class(of_class)
            database, hooks = StoreDatabase(kept, GraphChoice()), {"fetch": dumps.fetch}
        part = Slice(database, scope, of_class, limit, seed, reading.language, jobs, **hooks)
        size = part.size_of_class()
        endpoint = graph.sources.endpoint
        elsewhere = missing_parts(endpoint) if endpoint else []
        if elsewhere and not size:
            raise SparqlmineError(
                f"The source has no members of <{of_class}>. Check --class. {elsewhere[0]}"
            )
        database.resume((of_class, size))
        yield from part.quads(size)
