"""Chooses the engine for a graph, and says why."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from sparqlmine.counting.cross_check import cross_check
from sparqlmine.counting.protocol import Engine
from sparqlmine.counting.sparql_engine import SparqlEngine
from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.runtime.arrays import joined, unpack
from sparqlmine.runtime.progress import stage
from sparqlmine.sources.database import Database
from sparqlmine.sources.endpoint.database import EndpointDatabase

if TYPE_CHECKING:
    from sparqlmine.counting.index_engine import IndexEngine

EngineName = Literal["auto", "sparql", "index"]


_FEW_TRIPLES = 3_000
_FEW_PATHS = 50_000


@dataclass(frozen=True)
class EngineChoice:
    name: Literal["sparql", "index"]
    reason: str

    def start(self, graph: Graph, *, with_classes: bool = True) -> Engine:
        """`with_classes` says whether the rules may have classes, apart from that of the scope."""
        if self.name == "index":
            return index_engine(graph)
        with_classes |= graph.scope.subject_class is not None
        view = graph.view_to_count_on(with_classes=with_classes)
        engine = SparqlEngine(view, graph.scope)
        if _is_untested(view.database):
            cross_check(engine, graph)
        return engine


def _is_untested(database: Database | None) -> bool:
    return isinstance(database, EndpointDatabase) and not database.is_tested


def index_engine(graph: Graph) -> "IndexEngine":
    index = graph.index
    with stage("Starting the index engine"):
        from sparqlmine.counting.index_engine import IndexEngine  # Numba is slow to import

        return IndexEngine(index, graph.scope)


def choose_engine(graph: Graph, wanted: EngineName) -> EngineChoice:
    """Unless the SPARQL engine is to count in place, this reads the graph."""
    if wanted not in ("auto", "sparql", "index"):
        raise UsageError(f"There is no engine {wanted!r}. Choose auto, sparql or index.")
    if wanted == "sparql":
        return EngineChoice(wanted, "as asked")
    if wanted == "auto" and graph.database is not None and not graph.fits_in_memory():
        return EngineChoice("sparql", "the edges would not fit in memory")
    graph.read()
    edges = graph.edges
    if wanted == "index":
        return EngineChoice(wanted, "as asked")
    if _is_untested(graph.database):
        return EngineChoice("index", "this kind of server is not known to count rightly")
    if sum(map(len, [*edges.facts.values(), edges.links, *edges.members.values()])) <= _FEW_TRIPLES:
        degrees = np.bincount(
            np.concatenate(unpack(joined(list(edges.facts.values())).astype(np.int64)))
        )
        if degrees @ degrees <= _FEW_PATHS:
            return EngineChoice("sparql", "the graph is small")
    return EngineChoice("index", "SPARQL would take longer")
