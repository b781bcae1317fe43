"""`load`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pyoxigraph import Quad

from sparqlmine.api.graphs import connection_of, open_graph, sources_of
from sparqlmine.api.keywords import takes
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.graph.slices.class_slice import slice_quads
from sparqlmine.progress import tracked
from sparqlmine.settings import FOR_ANY_LOAD, GraphSettings, Loading, LoadSettings
from sparqlmine.sources.store import fill_store, filling
from sparqlmine.terms.names import DEFAULT_BASE


class Loaded(int):
    """The number of triples that were read, with `notes` on what was repaired or skipped."""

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
                    f"Without --class everything is loaded, so {one.flag} has no effect. Drop it."
                )
        sources = sources_of(settings.source, settings)
        read = _fill(store, sources.quads(sources.names(settings.base or DEFAULT_BASE)))
    else:
        with open_graph.run(settings.converted(GraphSettings)) as graph:
            sources, of_class = graph.sources, graph.names.iri(settings.of_class)
            jobs = connection_of(settings).connections
            read = _fill(store, slice_quads(graph, of_class, settings.limit, settings.seed, jobs))
    result = Loaded(read)
    result.notes = [f"Table {line}" for line in sources.table_summaries()] + sources.faults.notes()
    return result


def _fill(store: Path, quads: Iterable[Quad]) -> int:
    read = 0

    def counted() -> Iterator[Quad]:
        nonlocal read
        for quad in tracked(quads, "Loading triples"):
            read += 1
            yield quad
        if not read:
            raise SparqlmineError("The source holds no triples. Check that it is the right one.")

    with filling(store):
        fill_store(store, counted())
        if (loaded := open_graph(store)).fits_in_memory():
            loaded.read()  # this writes the snapshot into the store's folder
    return read
