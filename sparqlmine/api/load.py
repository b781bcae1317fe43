"""`load`."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyoxigraph import Quad, Store

from sparqlmine.api.graphs import connection_of, open_graph, sources_of
from sparqlmine.api.keywords import takes
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.progress import stage
from sparqlmine.settings import FOR_ANY_LOAD, GraphSettings, Loading, LoadSettings
from sparqlmine.sources.slices.dump_filter import DumpFilter
from sparqlmine.sources.slices.slice import Slice
from sparqlmine.sources.store import StoreDatabase, fill_store, filling
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.names import DEFAULT_BASE

_STEP = 10_000


class Loaded(int):
    """The number of triples that were read, with `notes` on what was mended or skipped."""

    notes: list[str]


@takes(LoadSettings)
def load(settings: LoadSettings) -> Loaded:
    """Add a source to the Oxigraph store in a folder, and return how many triples were read.

    With `of_class`, add only a slice, around `limit` of its members.
    A load that fails leaves the store as it was.

    >>> sparqlmine.load("examples/cities.ttl", "cities") > 100
    True
    """
    store = Path(settings.store)
    if settings.of_class is None:
        for one in settings.changed(Loading):
            if one.name not in FOR_ANY_LOAD:
                raise UsageError(
                    f"Without --class all is loaded, so {one.flag} has no effect. Drop it."
                )
        sources = sources_of(settings.source, settings)
        read = _fill(store, sources.quads(sources.names(settings.base or DEFAULT_BASE)))
    else:
        with open_graph.run(settings.converted(GraphSettings)) as graph:
            sources = graph.sources
            read = _fill(store, _slice(graph, graph.names.iri(settings.of_class), settings))
    result = Loaded(read)
    result.notes = [f"Table {line}" for line in sources.table_summaries()] + sources.faults.notes()
    return result


def _slice(graph: Graph, of_class: str, settings: LoadSettings) -> Iterator[Quad]:
    reading, database = graph.reading, graph.database
    limit, seed, jobs = settings.limit, settings.seed, connection_of(settings).connections
    # Counting the predicates of so large a graph is too costly, so the class chooses the preset.
    preset = next(
        (p for p in reading.presets if reading.force_preset or of_class in p.lists["classes"]), None
    )
    scope = preset.under(reading.scope, reading.chosen_roles) if preset else reading.scope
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
        database.resume((of_class, size))
        yield from part.quads(size)


def _fill(store: Path, quads: Iterable[Quad]) -> int:
    read = 0

    def counted() -> Iterator[Quad]:
        nonlocal read
        with stage("Loading triples") as advance:
            for read, quad in enumerate(quads, 1):
                if read % _STEP == 0:
                    advance(_STEP)
                yield quad
        if not read:
            raise SparqlmineError("The source holds no triples. Check that it is the right one.")

    with filling(store):
        fill_store(store, counted())
        if (loaded := open_graph(store)).fits_in_memory():
            loaded.read()  # which leaves the index in the folder
    return read
