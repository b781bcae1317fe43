"""The commands `semantify`, `predict`, `explain` and `publish`."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sparqlmine
from sparqlmine.cli import flags
from sparqlmine.cli.flags import AsJson, Seed, Sources, with_flags
from sparqlmine.cli.progress import remark
from sparqlmine.cli.reporting import (
    BEST_FEW,
    check_output,
    counted,
    deliver,
    print_json,
    summarize,
    summary_figures,
)
from sparqlmine.errors import UsageError


def _proposing(name: str, description: str) -> Callable[..., None]:
    """`semantify` and `predict` take the same flags, and differ in the function that they call."""

    def command(
        sources: Sources,
        output: Annotated[
            Path | None, typer.Option("--output", "-o", help="A .ttl or .csv file.")
        ] = None,
        format: Annotated[Literal["ttl", "csv"], typer.Option(help="For standard output.")] = "ttl",
        scorer: Annotated[
            Literal["calibrated", "noisy-or", "max"],
            typer.Option(help="calibrated learns from the graph; noisy-or is the paper's score."),
        ] = "calibrated",
        min_confidence: Annotated[
            float, typer.Option(metavar="SHARE", help="0 keeps every proposal.")
        ] = 0.5,
        only_missing: Annotated[
            bool, typer.Option("--only-missing", help="Only for subjects that have no value yet.")
        ] = False,
        top: Annotated[
            int | None, typer.Option(metavar="N", help="The most for each relation.")
        ] = None,
        rules: Annotated[Path | None, typer.Option(help="Apply this rule file; mine none.")] = None,
        save_rules: Annotated[
            Path | None, typer.Option(help="Save the rules as .tsv or .ttl.")
        ] = None,
        write_back: Annotated[
            bool, typer.Option("--write-back", help="Put the predictions in a graph of the source.")
        ] = False,
        output_graph: Annotated[
            str | None,
            typer.Option(
                metavar="IRI",
                help=f"For --write-back; urn:sparqlmine:predictions:{name} unless given.",
            ),
        ] = None,
        update_url: Annotated[
            str | None,
            typer.Option(metavar="URL", help="For --write-back, if updates have their own URL."),
        ] = None,
        seed: Seed = 0,
        as_json: AsJson = False,
        **options: Any,
    ) -> None:
        inputs = [*sources, rules, *(options["ontology"] or ())]
        check_output(output, sparqlmine.Predictions.formats, inputs)
        check_output(save_rules, sparqlmine.Rules.formats, inputs)
        if output and save_rules and output.resolve() == save_rules.resolve():
            raise UsageError("-o and --save-rules name the same file. Choose two names.")
        if output_graph and not write_back:
            raise UsageError("--output-graph goes with --write-back. Add that.")
        if update_url and not write_back:
            raise UsageError("--update-url goes with --write-back. Add that.")
        source = sparqlmine.open_graph(sources, **{key: options.pop(key) for key in flags.READING})
        if write_back:  # refuse before the work, not after it
            from sparqlmine.api.results import write_target
            from sparqlmine.output.named_graph import require_ours

            wanted = source.names.iri(output_graph or f"urn:sparqlmine:predictions:{name}")
            # A store is checked as it is open for reading, which no writer may disturb.
            require_ours(write_target(source, update_url or source.sources.store), wanted)
        found: sparqlmine.Predictions = getattr(sparqlmine, name)(
            source,
            rules=rules,
            scorer=scorer,
            min_confidence=min_confidence,
            only_missing=only_missing,
            top=top,
            seed=seed,
            **options,
        )
        deliver(found.rules, save_rules, None)
        deliver(found, output, None if as_json or write_back else format)
        graph = found.write_back(update_url, output_graph) if write_back else None
        if as_json:
            figures = {
                "rules": len(found.rules),
                "predictions": len(found),
                "scorer": found.run.scorer,
            }
            print_json(summary_figures(found) | figures)
        _summarize(found, min_confidence, [output, graph and f"the graph <{graph}>"], save_rules)

    command.__name__, command.__doc__ = name, description
    return with_flags(flags.THRESHOLDS, flags.READING, flags.ENGINE)(command)


def _summarize(
    found: "sparqlmine.Predictions",
    least: float,
    targets: list[Path | str | None],
    rules: Path | None,
) -> None:
    predictions = f"{len(found):,}"
    if found.run.command == "semantify":
        predictions += f" on {counted(found.questions, 'link')}"
    if least:
        predictions += f" with confidence {least:g} or more"
    if any(targets):
        predictions += f", written to {' and '.join(str(target) for target in targets if target)}"
    summarize(
        found.summary,
        {
            "Rules": f"{len(found.rules):,}" + (f", written to {rules}" if rules else ""),
            "Scorer": found.run.scorer,
            "Predictions": predictions,
        },
        (f"{one.confidence:.2f}  {one.sentence}" for one in islice(found.explanations(), BEST_FEW)),
    )


semantify = _proposing("semantify", "Propose what the links mean that no fact explains.")
predict = _proposing("predict", "Propose missing facts from rules alone, with no need of links.")


def explain(
    predictions: Annotated[Path, typer.Argument(help="A .ttl or .csv file of predictions.")],
    subject: Annotated[str, typer.Argument(help="An IRI or a label.")],
    object: Annotated[str | None, typer.Argument(help="An IRI or a label.")] = None,
    as_json: AsJson = False,
) -> None:
    """Say in plain words why facts about a subject were proposed."""
    found = sparqlmine.explain(predictions, subject, object)
    if as_json:
        print_json({"predictions": found})
    else:
        print("\n\n".join(map(str, found)))


@with_flags(flags.CONNECTING)
def publish(
    predictions: Annotated[Path, typer.Argument(help="A .ttl file of predictions.")],
    target: Annotated[str, typer.Argument(help="A store's folder, or an endpoint's update URL.")],
    output_graph: Annotated[
        str | None,
        typer.Option(metavar="IRI", help="urn:sparqlmine:predictions:COMMAND unless given."),
    ] = None,
    query_url: Annotated[
        str | None, typer.Option(metavar="URL", help="If the update URL answers no queries.")
    ] = None,
    **options: Any,
) -> None:
    """Put predictions in a named graph, in place of those of an earlier run."""
    graph = sparqlmine.publish(
        predictions, target, output_graph=output_graph, query_url=query_url, **options
    )
    remark(f"Published to the graph <{graph}>")
