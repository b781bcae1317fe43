"""`load`."""

from collections.abc import Iterator
from pathlib import Path

from pyoxigraph import Quad

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.names import DEFAULT_BASE
from sparqlmine.graph.sources import PathLike, Source, Sources
from sparqlmine.graph.store import fill_store
from sparqlmine.progress import stage

_STEP = 10_000


def load(source: Source, store: PathLike, *, base: str | None = None) -> int:
    """Add all of a source to the Oxigraph store in a folder, and return how many triples were read.

    The store is made if need be. A load that fails leaves it as it was.
    """
    sources = Sources.of(source)
    names = sources.names(base or DEFAULT_BASE)
    read = 0

    def counted() -> Iterator[Quad]:
        nonlocal read
        with stage("Loading triples") as advance:
            for read, quad in enumerate(sources.quads(names), 1):
                if read % _STEP == 0:
                    advance(_STEP)
                yield quad
        if not read:
            raise SparqlmineError("The source holds no triples. Check that it is the right one.")

    fill_store(Path(store), counted())
    return read
