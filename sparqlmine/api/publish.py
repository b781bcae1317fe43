"""`publish`."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from pyoxigraph import NamedNode, Store

from sparqlmine.api.endpoint_options import ConnectionOptions, check_keywords, connection_of
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats.named_graph import BORROWED_PREDICATES, replace_graph, target_at
from sparqlmine.formats.turtle import Records
from sparqlmine.sources.files.data_file import DataFile, extension
from sparqlmine.sources.source import PathLike
from sparqlmine.terms.graph_choice import PREDICTION_GRAPHS
from sparqlmine.terms.names import DEFAULT_BASE, SM, Names

if TYPE_CHECKING:
    from SPARQLWrapper import SPARQLWrapper

_OUR_NAMES = tuple(f"urn:sparqlmine:{kind}:" for kind in ("prediction", "reason", "rule", "run"))


def publish(
    predictions: PathLike,
    target: "Store | PathLike | SPARQLWrapper",
    *,
    output_graph: str | None = None,
    query_url: str | None = None,
    **options: Unpack[ConnectionOptions],
) -> str:
    """Put a .ttl file of predictions in a named graph of a store or endpoint; return its name."""
    check_keywords(options, ConnectionOptions)
    path = Path(predictions)
    if extension(path) == ".csv":
        raise UsageError(f"{path}: only the .ttl file has all that is published. Give that.")
    records = Records(path)
    commands = {records.one(run, SM + "command") for run in records.of_class(SM + "Run")}
    if not commands:
        raise SparqlmineError(
            f"{path} holds no predictions. Give a file from `semantify` or `predict`."
        )
    triples = dict.fromkeys(quad.triple for quad in DataFile.at(path).quads(DEFAULT_BASE))
    for triple in triples:
        predicate = triple.predicate.value
        on_our_own = isinstance(triple.subject, NamedNode) and triple.subject.value.startswith(
            _OUR_NAMES
        )
        if not (predicate.startswith(SM) or (predicate in BORROWED_PREDICATES and on_our_own)):
            raise SparqlmineError(f"{path} also holds {triple}, which is no prediction. Remove it.")
    graph = Names().iri(output_graph or PREDICTION_GRAPHS + "+".join(sorted(commands)))
    replace_graph(target_at(target, query_url, connection_of(options)), graph, triples)
    return graph
