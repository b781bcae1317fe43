"""`open_graph`, and opening the source of any other function."""

from collections.abc import Mapping
from dataclasses import replace

from sparqlmine.api.steps.keywords import takes
from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.reading import Reading
from sparqlmine.options.reading import Connecting, Loading
from sparqlmine.options.values import Pairs, listed
from sparqlmine.settings import GraphSettings
from sparqlmine.sources.endpoint.requests import Connection
from sparqlmine.sources.source import Source, Sources
from sparqlmine.terms.graph_choice import DEFAULT_GRAPH, GraphChoice
from sparqlmine.terms.names import DEFAULT_BASE
from sparqlmine.terms.paths import NamedPath
from sparqlmine.terms.scope import Patterns, Scope
from sparqlmine.vocabularies.presets import presets_for


@takes(GraphSettings)
def open_graph(settings: GraphSettings) -> Graph:
    """Open a graph that any number of calls can take as their source. It is read only once.

    >>> with sparqlmine.open_graph("examples/cities.ttl", exclude="ex:river") as graph:
    ...     "http://example.org/river" in graph.relations
    False
    """
    if isinstance(settings.source, Graph):
        return settings.source
    sources = sources_of(settings.source, settings)
    names = sources.names((settings.base or DEFAULT_BASE).removeprefix("<").removesuffix(">"))
    paths = sorted({NamedPath.parse(text, names) for text in _assignments(settings.paths)})
    if len({path.relation for path in paths}) < len(paths):
        raise UsageError("Two paths have the same name. Give each its own.")
    scope = Scope(
        link_predicate=names.iri(settings.link_predicate or Scope.link_predicate),
        type_predicate=names.iri(settings.type_predicate or Scope.type_predicate),
        include=Patterns.parse(listed(settings.include), names),
        exclude=Patterns.parse(listed(settings.exclude), names),
        paths=tuple(paths),
        subject_class=names.iri(settings.subject_class) if settings.subject_class else None,
        paper_links=settings.training_links == "paper",
        label_predicates=tuple(map(names.iri, listed(settings.label_predicate))),
    )
    graphs = GraphChoice(
        DEFAULT_GRAPH if name.lower() == DEFAULT_GRAPH else names.iri(name)
        for name in listed(settings.graphs)
    )
    ontology = None
    is_empty_list = isinstance(settings.ontology, list) and not settings.ontology
    if settings.ontology is not None and not is_empty_list:
        ontology = Sources.of(settings.ontology, encoding=settings.encoding)
        sources.faults.passed_over |= ontology.faults.passed_over
        ontology = replace(ontology, faults=sources.faults)
    reading = Reading(
        names,
        scope,
        graphs,
        language=settings.language,
        presets=tuple(presets_for(str(settings.preset))),
        force_preset=settings.preset != "auto",
        chosen_roles=frozenset(one.name for one in settings.changed(GraphSettings)),
        ontology=ontology,
    )
    return Graph(sources, reading)


def sources_of(source: Source, settings: Loading) -> Sources:
    """The files, store or endpoint of a source, to be read as the settings say."""
    return Sources.of(
        source,
        connection_of(settings),
        settings.skip_bad_lines,
        format=settings.input_format,
        columns=settings.columns,
        encoding=settings.encoding,
    )


def connection_of(settings: Connecting) -> Connection:
    """How to send requests to an endpoint: the settings, with defaults for those not given."""
    texts = _assignments(settings.parameters)
    if not all("=" in text for text in texts):
        raise UsageError("--param takes NAME=VALUE, such as infer=false.")
    return Connection(
        tuple(text.partition("=")[::2] for text in texts),
        settings.timeout or Connection.timeout,
        settings.connections or Connection.connections,
    )


def _assignments(pairs: Pairs | None) -> list[str]:
    if isinstance(pairs, Mapping):
        return [f"{name}={value}" for name, value in pairs.items()]
    return listed(pairs)
