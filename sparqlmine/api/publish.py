"""`publish`."""

from pathlib import Path

from pyoxigraph import NamedNode

from sparqlmine.api.graphs import connection_of
from sparqlmine.api.steps.keywords import takes
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats.predictions.named_graph import BORROWED_PREDICATES, replace_graph, target_at
from sparqlmine.formats.rdf_export import only_predictions
from sparqlmine.formats.turtle import STATEMENT_CLASSES, Records
from sparqlmine.settings import PublishSettings
from sparqlmine.sources.files.data_file import DataFile, extension
from sparqlmine.terms.graph_choice import PREDICTION_GRAPHS
from sparqlmine.terms.names import DEFAULT_BASE, SM, Names

_OUR_NAMES = tuple(f"urn:sparqlmine:{kind}:" for kind in ("prediction", "reason", "rule", "run"))


@takes(PublishSettings)
def publish(settings: PublishSettings) -> str:
    """Put a .ttl file of predictions in a named graph of a store or endpoint; return its name.

    >>> sparqlmine.semantify("examples/cities.ttl", scorer="max", min_support=3).save("found.ttl")
    >>> _ = sparqlmine.load("examples/cities.ttl", "cities")
    >>> sparqlmine.publish("found.ttl", "cities")
    'urn:sparqlmine:predictions:semantify'
    """
    path = Path(settings.predictions)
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
        subject = triple.subject
        is_our_node = isinstance(subject, NamedNode) and subject.value.startswith(_OUR_NAMES)
        if not (predicate.startswith(SM) or (predicate in BORROWED_PREDICATES and is_our_node)):
            raise SparqlmineError(f"{path} also holds {triple}, which is no prediction. Remove it.")
    if records.of_class(SM + "CheckedTriple"):
        proposals = set(records.of_class(*STATEMENT_CLASSES))
        triples = dict.fromkeys(only_predictions(path, records, proposals))
    graph = Names().iri(settings.output_graph or PREDICTION_GRAPHS + "+".join(sorted(commands)))
    target = target_at(settings.target, settings.query_url, connection_of(settings))
    replace_graph(target, graph, triples)
    return graph
