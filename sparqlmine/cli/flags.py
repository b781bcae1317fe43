"""The flags that several commands share, each declared once."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from sparqlmine.cli.config import read_config
from sparqlmine.cli.progress import showing_progress

Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...",
        help="RDF files, tables, folders of them (- is standard input), a store, or an endpoint.",
        show_default=False,
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]
Seed = Annotated[int, typer.Option(help="Chooses the facts that are hidden.")]
Flags = dict[str, Any]
"""The type of each option of the API, under its name there."""


_FLAG_OF: dict[str, str] = {}


def _group(title: str, **flags: tuple[Any, str, str, str]) -> Flags:
    _FLAG_OF.update({name: parts[1] for name, parts in flags.items()})
    return {
        name: Annotated[
            kind | None, typer.Option(flag, metavar=shown or None, help=text, rich_help_panel=title)
        ]
        for name, (kind, flag, shown, text) in flags.items()
    }


BASE = _group(
    "Reading", base=(str, "--base", "IRI", "The IRI under which a table's names are put.")
)
CONNECTING = _group(
    "Endpoints",
    parameters=(
        list[str],
        "--param",
        "NAME=VALUE",
        "Send this with every request, such as infer=false. Repeatable.",
    ),
    timeout=(
        float,
        "--timeout",
        "SECONDS",
        "The longest that one request may take; 300 unless given.",
    ),
    connections=(int, "--connections", "N", "The most requests at a time; 2 unless given."),
)
READING = (
    BASE
    | CONNECTING
    | _group(
        "Reading",
        graphs=(
            list[str],
            "--graph",
            "IRI",
            "Read only this named graph, or `default`. Repeatable.",
        ),
        preset=(
            str,
            "--preset",
            "NAME",
            "auto (unless given), none, dbpedia, wikidata or a .toml file.",
        ),
        ontology=(
            list[Path],
            "--ontology",
            "FILE",
            "Take axioms and labels from this file. Repeatable.",
        ),
        paths=(
            list[str],
            "--path",
            "NAME=PATH",
            "Use a property path, such as a/^b, as a relation. Repeatable.",
        ),
        subject_class=(
            str,
            "--subject-class",
            "IRI",
            "Learn and predict only about this class's members.",
        ),
        include=(
            list[str],
            "--include",
            "IRI",
            "Use only this relation or namespace, such as dbo:. Repeatable.",
        ),
        exclude=(
            list[str],
            "--exclude",
            "IRI",
            "Leave out this relation, class, entity or namespace. Repeatable.",
        ),
        link_predicate=(
            str,
            "--link-predicate",
            "IRI",
            "The links' predicate; dbo:wikiPageWikiLink unless given.",
        ),
        type_predicate=(
            str,
            "--type-predicate",
            "IRI",
            "The types' predicate; rdf:type unless given.",
        ),
        training_links=(
            Literal["all", "paper"],
            "--training-links",
            "",
            "paper keeps only links whose ends each occur in a fact.",
        ),
        skip_bad_lines=(
            Path,
            "--skip-bad-lines",
            "FILE",
            "Go on past lines that cannot be read, and keep them here.",
        ),
        language=(str, "--lang", "TAG", "The language of labels; en unless given."),
        label_predicate=(
            list[str],
            "--label-predicate",
            "IRI",
            "Prefer this property's values as labels. Repeatable.",
        ),
        input_format=(
            str,
            "--input-format",
            "NAME",
            "nt, nq, ttl, trig, n3, rdf, jsonld, table, tsv, csv, parquet or openke. "
            "Told from each file's name unless given.",
        ),
        columns=(
            str,
            "--columns",
            "S,R,O",
            "A table's subject, relation and object, by name or by number from 1.",
        ),
    )
)
THRESHOLDS = _group(
    "Rules",
    heads=(list[str], "--head", "IRI", "Only rules that conclude this relation. Repeatable."),
    entailed=(bool, "--entailed", "", "Keep, and mark, what merely follows from the ontology."),
    min_support=(int, "--min-support", "N", "The fewest known facts that a rule must conclude."),
    min_head_coverage=(
        float,
        "--min-head-coverage",
        "SHARE",
        "The same, as a share of its relation's facts.",
    ),
    min_head_size=(
        int,
        "--min-head-size",
        "N",
        "The fewest facts of a relation to find rules for.",
    ),
    min_pca=(float, "--min-pca", "SHARE", "The lowest PCA confidence."),
    max_atoms=(int, "--max-atoms", "N", "2 to 4, with the head but without links and types."),
)
BUDGET = _group(
    "Rules",
    time_limit=(float, "--time-limit", "SECONDS", "Stop the search then, and keep what it has."),
    steps=(int, "--steps", "N", "Stop the search where an earlier one stopped."),
)
RICHER = _group(
    "Rules",
    constants=(bool, "--constants", "", "Also mine rules that conclude a constant."),
    types=(bool, "--types", "", "Also mine rules with a class for each end."),
)
JOBS = _group("Running", jobs=(int, "--jobs", "N", "Threads; one for each core unless given."))
ENGINE = JOBS | _group(
    "Running",
    engine=(
        Literal["auto", "sparql", "index"],
        "--engine",
        "",
        "What counts; auto unless given. The answers are the same.",
    ),
    scheduler=(str, "--scheduler", "ADDRESS", "Mine on this Dask cluster, not on threads."),
)
_QUIET = _group("Running", quiet=(bool, "--quiet", "", "Show no progress and no summary."))


_CONFIG: Flags = {
    "config": Annotated[
        Path | None,
        typer.Option(
            callback=read_config,
            is_eager=True,
            help="Take defaults for flags from a TOML file.",
            rich_help_panel="Running",
        ),
    ]
}


def as_arguments(options: dict[str, Any]) -> list[str]:
    """Reading options as they would be typed."""
    return [
        part
        for name, given in options.items()
        for value in (given if isinstance(given, list) else [given])
        if value is not None and name != "parameters"  # which may hold a key
        for part in (_FLAG_OF[name], str(value))
    ]


def with_flags(*groups: Flags) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these flags, which reach it as `**options`, --quiet and --config."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(*, quiet: bool | None, config: Path | None, **arguments: Any) -> None:
            with showing_progress(quiet=bool(quiet)):
                command(**arguments)

        own = inspect.signature(command).parameters.values()
        parameters = [p for p in own if p.kind is not p.VAR_KEYWORD] + [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for group in (*groups, _QUIET, _CONFIG)
            for name, kind in group.items()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorate
