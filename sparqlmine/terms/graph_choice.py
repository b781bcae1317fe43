"""Which named graphs of a source are read."""

from collections.abc import Iterable, Iterator

from pyoxigraph import NamedNode, Quad

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.terms.names import DEFAULT_BASE, Names

DEFAULT_GRAPH = "default"
PREDICTION_GRAPHS = "urn:sparqlmine:predictions:"
STAGING_GRAPHS = "urn:sparqlmine:staging:"


def graph_name(typed: str, names: Names) -> str:
    """The IRI of a graph, or DEFAULT_GRAPH. A bare word is refused: no graph has such a name."""
    if typed.lower() == DEFAULT_GRAPH:
        return DEFAULT_GRAPH
    iri = names.iri(typed)
    if iri.startswith(DEFAULT_BASE) and DEFAULT_BASE not in typed:
        raise UsageError(
            f"--graph {typed} is not an IRI. Give it in full, as in http://example.org/graph, "
            "or give --graph default."
        )
    return iri


class GraphChoice:
    """The graphs that the user named, or else all but our own."""

    def __init__(self, wanted: Iterable[str] = ()) -> None:
        self.wanted = tuple(wanted)
        self.named = tuple(graph for graph in self.wanted if graph != DEFAULT_GRAPH)
        self.takes_default_graph = not self.wanted or DEFAULT_GRAPH in self.wanted
        self.met: set[str] = set()
        """The named graphs that the source is known to have."""

    def takes(self, graph: str) -> bool:
        if self.wanted:
            return graph in self.wanted
        return not graph.startswith((PREDICTION_GRAPHS, STAGING_GRAPHS))

    def select(self, quads: Iterable[Quad]) -> Iterator[Quad]:
        for quad in quads:
            graph = quad.graph_name
            if isinstance(graph, NamedNode):
                self.met.add(graph.value)
                if self.takes(graph.value):
                    yield quad
            elif self.takes_default_graph:
                yield quad

    def require_all_met(self) -> None:
        """Refuse a graph that the source lacks. It would otherwise be read as an empty one."""
        for graph in self.named:
            if graph not in self.met:
                have = ", ".join(f"<{name}>" for name in sorted(self.met)[:5])
                remedy = f"Its graphs include {have}." if have else "It has none: drop --graph."
                raise SparqlmineError(f"The source has no graph <{graph}>. {remedy}")
