"""`load`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from pyoxigraph import Quad

from sparqlmine.api.graphs import connection_of, open_graph, sources_of
from sparqlmine.api.steps.keywords import takes
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.slices.class_slice import slice_quads, slice_scope
from sparqlmine.options.reading import Loading
from sparqlmine.runtime.progress import tracked
from sparqlmine.settings import FOR_ANY_LOAD, GraphSettings, LoadSettings
from sparqlmine.sources.store import fill_store, filling
from sparqlmine.terms.names import DEFAULT_BASE


class Loaded(int):
    """The number of triples that were read, with `notes` on what was repaired or is lacking."""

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
        result = _fill(store, sources.quads(sources.names(settings.base or DEFAULT_BASE)))
    else:
        with open_graph.run(settings.converted(GraphSettings)) as graph:
            sources = graph.sources
            of_class = graph.names.iri(settings.of_class)
            jobs = connection_of(settings).connections
            quads = slice_quads(graph, of_class, settings.limit, settings.seed, jobs)
            link = slice_scope(graph, of_class).link_predicate
            result = _fill(store, quads, settings.language, link)
    tables = [f"Table {line}" for line in sources.table_summaries()]
    result.notes = tables + sources.faults.notes() + result.notes
    return result


def _fill(
    store: Path, quads: Iterable[Quad], language: str = Loading.language, link: str | None = None
) -> Loaded:
    """`link` is given for a slice, whose notes say if it lacks such links, or texts."""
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
        result = Loaded(read)
        result.notes = []
        loaded = open_graph(store, language=language)
        if loaded.fits_in_memory():
            loaded.read()  # this writes the snapshot into the store's folder
            if link:
                result.notes += _lacking(loaded, link)
    return result


def _lacking(graph: Graph, link: str) -> Iterator[str]:
    """Dumps keep links and texts in files of their own, which are easily left out."""
    if link not in graph.catalogue.census():
        yield (
            f"The slice has no {graph.names.short(link)} links, so `semantify` cannot run on it "
            "and `predict` finds less. If the source has links, add their file or name their "
            "predicate with --link-predicate."
        )
    with suppress(SparqlmineError):  # too many literals, which the commands that need them report
        if graph.attributes.texts is None:
            yield (
                "The slice has no texts, such as abstracts, which are the best evidence for "
                "predictions. If the source has any, add their file or check --lang."
            )
