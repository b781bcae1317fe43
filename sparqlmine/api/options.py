"""The keyword options that the functions share, and opening a graph with them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict, Unpack

from pyoxigraph import NamedNode

from sparqlmine.api.endpoint_options import ConnectionOptions, connection_of
from sparqlmine.counting.choice import EngineName
from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Graph, Reading
from sparqlmine.graph.presets import presets_for
from sparqlmine.mining.budget import Budget
from sparqlmine.parallel import available_cores
from sparqlmine.sources.source import PathLike, Source, Sources
from sparqlmine.terms.graph_choice import DEFAULT_GRAPH, GraphChoice
from sparqlmine.terms.names import DEFAULT_BASE, Names
from sparqlmine.terms.paths import NamedPath
from sparqlmine.terms.scope import Patterns, Scope

Iris = str | Iterable[str]
"""One IRI or several: in full, with a known prefix, or as a table's name."""


class GraphOptions(ConnectionOptions, total=False):
    """How a source is read. None stands for the default."""

    graphs: Iris | None
    preset: str | None
    ontology: "Source | None"
    paths: Iris | Mapping[str, str] | None
    subject_class: str | None
    include: Iris | None
    exclude: Iris | None
    link_predicate: str | None
    type_predicate: str | None
    training_links: Literal["all", "paper"] | None
    base: str | None
    language: str | None
    label_predicate: Iris | None
    input_format: str | None
    columns: str | Sequence[str | int] | None
    """A table's subject, relation and object, by name or by number from 1."""
    skip_bad_lines: PathLike | None
    """The file to keep them in."""


class ThresholdOptions(TypedDict, total=False):
    min_support: int | None
    min_head_coverage: float | None
    min_head_size: int | None
    min_pca: float | None
    max_atoms: int | None


class Options(GraphOptions, ThresholdOptions, total=False):
    """How a source is read and searched."""

    heads: Iris | None
    entailed: bool | None
    engine: EngineName | None
    jobs: int | None
    scheduler: str | None


class SearchOptions(Options, total=False):
    """Richer rules, and a budget for finding them."""

    constants: bool | None
    types: bool | None
    time_limit: float | None
    steps: int | None


def open_graph(source: Source, **options: Unpack[GraphOptions]) -> Graph:
    """A graph that any number of calls can take as their source, and that is read only once."""
    given = _given(options, GraphOptions)
    sources = sources_of(source, given)
    names = sources.names(given.get("base", DEFAULT_BASE).removeprefix("<").removesuffix(">"))
    if given.get("training_links", "all") not in ("all", "paper"):
        raise UsageError("--training-links must be all or paper.")
    scope = Scope(
        link_predicate=names.iri(given.get("link_predicate", Scope.link_predicate)),
        type_predicate=names.iri(given.get("type_predicate", Scope.type_predicate)),
        include=Patterns.parse(listed(given.get("include")), names),
        exclude=Patterns.parse(listed(given.get("exclude")), names),
        paths=_paths(given.get("paths"), names),
        subject_class=names.iri(given["subject_class"]) if "subject_class" in given else None,
        paper_links=given.get("training_links") == "paper",
        label_predicates=tuple(map(names.iri, listed(given.get("label_predicate")))),
    )
    graphs = GraphChoice(
        DEFAULT_GRAPH if g.lower() == DEFAULT_GRAPH else names.iri(g)
        for g in listed(given.get("graphs"))
    )
    preset = str(given.get("preset", "auto"))
    reading = Reading(
        names,
        scope,
        graphs,
        language=given.get("language", "en"),
        presets=tuple(presets_for(preset)),
        force_preset=preset != "auto",
        chosen_roles=frozenset(given),
        ontology=replace(Sources.of(given["ontology"]), faults=sources.faults)
        if given.get("ontology", []) != []
        else None,
    )
    return Graph(sources, reading)


def sources_of(source: Source, options: Mapping[str, Any]) -> Sources:
    return Sources.of(
        source,
        connection_of(options),
        options.get("skip_bad_lines"),
        format=options.get("input_format"),
        columns=options.get("columns"),
    )


def _paths(given: Iris | Mapping[str, str] | None, names: Names) -> tuple[NamedPath, ...]:
    texts = (
        [f"{name}={path}" for name, path in given.items()]
        if isinstance(given, Mapping)
        else listed(given)
    )
    paths = sorted({NamedPath.parse(text, names) for text in texts})
    if len({path.relation for path in paths}) < len(paths):
        raise UsageError("Two paths have the same name. Give each its own.")
    return tuple(paths)


def listed(iris: Iris | None) -> list[str]:
    return [str(iris)] if isinstance(iris, str | NamedNode) else list(map(str, iris or ()))


def graph_of(
    source: "Source | Graph", options: Mapping[str, Any], allowed: type = Options
) -> Graph:
    """The source as a graph, not yet read."""
    given = _given(options, allowed)
    reading: Any = {
        name: value for name, value in given.items() if name in GraphOptions.__annotations__
    }
    if not isinstance(source, Graph):
        source = open_graph(source, **reading)
    elif reading:
        raise UsageError(f"The graph is already open. Pass {min(reading)}= to open_graph instead.")
    return source


def heads_of(graph: Graph, options: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple(sorted(set(map(graph.names.iri, listed(options.get("heads"))))))


def thresholds_of(options: Mapping[str, Any]) -> dict[str, float]:
    return {
        name: options[name]
        for name in ThresholdOptions.__annotations__
        if options.get(name) is not None
    }


def jobs_of(options: Mapping[str, Any]) -> int:
    jobs: int | None = options.get("jobs")
    if jobs is not None and jobs < 1:
        raise UsageError(f"--jobs is {jobs}. Give 1 or more.")
    return jobs or available_cores()


def _given(options: Mapping[str, Any], allowed: type) -> dict[str, Any]:
    if unknown := options.keys() - allowed.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return {name: value for name, value in options.items() if value is not None}


def budget_of(options: Mapping[str, Any]) -> Budget:
    budget = Budget(options.get("time_limit"), options.get("steps"))
    if budget and options.get("scheduler"):
        raise UsageError(
            "A cluster takes no budget. Drop --scheduler, or --time-limit and --steps."
        )
    return budget


def richer_of(options: Mapping[str, Any]) -> dict[str, bool]:
    return {name: bool(options.get(name)) for name in ("constants", "types")}


def check_seed(seed: int) -> None:
    if not 0 <= seed < 1 << 32:
        raise UsageError(f"--seed is {seed}. Give a whole number from 0 to {(1 << 32) - 1}.")
