"""The commands `semantify`, `predict`, `explain` and `publish`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sparqlmine
from sparqlmine.cli import flags
from sparqlmine.cli.flags import AsJson, Seed, Sources, with_flags
from sparqlmine.cli.progress import remark
from sparqlmine.cli.proposing import PROPOSING, MinConfidence, propose
from sparqlmine.cli.reporting import (
    print_json,
)


def _proposing(name: str, description: str) -> Callable[..., None]:
    """`semantify` and `predict` take the same flags, and differ in the function that they call."""

    def command(
        sources: Sources,
        scorer: Annotated[
            Literal["calibrated", "noisy-or", "max"],
            typer.Option(help="calibrated learns from the graph; noisy-or is the paper's score."),
        ] = "calibrated",
        min_confidence: MinConfidence = 0.5,
        rules: Annotated[Path | None, typer.Option(help="Apply this rule file; mine none.")] = None,
        seed: Seed = 0,
        as_json: AsJson = False,
        **options: Any,
    ) -> None:
        options |= {
            "scorer": scorer,
            "min_confidence": min_confidence,
            "rules": rules,
            "seed": seed,
        }
        propose(name, sources, as_json=as_json, **options)

    command.__name__, command.__doc__ = name, description
    return with_flags(PROPOSING, flags.THRESHOLDS, flags.READING, flags.ENGINE)(command)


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
