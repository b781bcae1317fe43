"""`load`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Unpack

from pyoxigraph import Quad

from sparqlmine.api.connecting import connection_of
from sparqlmine.api.options import GraphOptions, open_graph
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.graph.names import DEFAULT_BASE
from sparqlmine.graph.slicing import Slice
from sparqlmine.graph.sources import PathLike, Source, Sources
from sparqlmine.graph.store import fill_store
from sparqlmine.progress import stage

_STEP = 10_000


def load(
    source: Source,
    store: PathLike,
    *,
    of_class: str | None = None,
    limit: int = 5_000,
    seed: int = 0,
    **options: Unpack[GraphOptions],
) -> int:
    """Add a source to the Oxigraph store in a folder, and return how many triples were read.

    With `of_class`, add only a slice of an endpoint or store, around `limit` of its members.
    The store is made if need be. A load that fails leaves it as it was.
    """
    if of_class is None:
        if narrowing := [name for name, value in options.items() if value and name != "base"]:
            raise UsageError(
                f"Without --class all is loaded, so {narrowing[0]} has no effect. Drop it."
            )
        sources = Sources.of(source)
        return _fill(Path(store), sources.quads(sources.names(options.get("base") or DEFAULT_BASE)))
    if limit < 1:
        raise UsageError(f"--limit is {limit}. Give 1 or more.")
    graph = open_graph(source, **options)
    if graph.database is None:
        raise UsageError("--class takes a slice of an endpoint or a store. Load the files first.")
    reading, name = graph.reading, graph.names.iri(of_class)
    # A graph worth slicing is too large to take stock of, so the class chooses the preset.
    preset = next(
        (p for p in reading.presets if reading.force_preset or name in p.lists["classes"]), None
    )
    scope = preset.under(reading.scope, reading.chosen_roles) if preset else reading.scope
    part = Slice(
        graph.database,
        scope,
        name,
        limit,
        seed,
        reading.language,
        connection_of(options).connections,
    )
    size = part.size_of_class()
    graph.database.resume((name, size))
    read = _fill(Path(store), part.quads(size))
    graph.finish()
    return read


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

    fill_store(store, counted())
    return read
