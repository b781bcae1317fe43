"""Puts predictions in a named graph of a store, in place of those that were there."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyoxigraph import NamedNode, RdfFormat, Store

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.graph_choice import STAGING_GRAPHS
from sparqlmine.graph.names import SM
from sparqlmine.parallel import interruptibly
from sparqlmine.progress import stage
from sparqlmine.templates import iri_list, query


def require_ours(store: Store, graph: str) -> None:
    """A graph that holds anything else is never cleared."""
    foreign: Any = store.query(query("foreign_triple", graph=iri_list([graph])))
    for subject, predicate in list(foreign):
        raise SparqlmineError(
            f"The graph <{graph}> holds triples that sparqlmine did not write, such as "
            f"{subject} {predicate}. Choose another with --output-graph."
        )


def replace_graph(store: Store, graph: str, turtle: Iterable[str]) -> None:
    """A failure at any point leaves the graph as it was."""
    require_ours(store, graph)
    staging = STAGING_GRAPHS + "graph"
    names = {"graph": iri_list([graph]), "staging": iri_list([staging])}
    marker = f"<{graph}> a <{SM}PredictionGraph> .\n"
    with stage("Writing back"), TemporaryDirectory() as folder:
        path = Path(folder, "predictions.ttl")
        with path.open("w", encoding="utf-8", newline="") as out:
            out.writelines(chain(turtle, [marker]))

        def write() -> None:
            store.update(query("drop_graph", graph=names["staging"]))
            store.bulk_load(path=path, format=RdfFormat.TURTLE, to_graph=NamedNode(staging))
            store.update(query("replace_graph", **names))
            store.flush()

        interruptibly(write)
