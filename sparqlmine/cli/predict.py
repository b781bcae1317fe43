"""The commands `semantify`, `predict`, `explain` and `publish`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sparqlmine
from sparqlmine.cli import flags
from sparqlmine.cli.flags import AsJson, Seed, Sources, with_flags
from sparqlmine.cli.prediction_run import PROPOSING, MinConfidence, propose
from sparqlmine.cli.progress import remark
from sparqlmine.cli.reporting import (
    print_json,
)

Scorer = Annotated[
    Literal["calibrated", "noisy-or", "max"],
    typer.Option(help="calibrated learns from the graph; noisy-or is the paper's score."),
]
RuleFile = Annotated[Path | None, typer.Option(help="Apply this rule file; mine none.")]
_QUESTION: flags.Flags = {
    name: Annotated[
        str | None, typer.Option(metavar="IRI", help=text, rich_help_panel="One question")
    ]
    for name, text in {
        "subject": "Ask for its best objects. Takes a label too.",
        "relation": "The question's relation.",
        "object": "Ask for its best subjects. Takes a label too.",
    }.items()
}


@with_flags(PROPOSING, flags.THRESHOLDS, flags.BUDGET, flags.READING, flags.ENGINE)
def semantify(
    sources: Sources,
    scorer: Scorer = "calibrated",
    min_confidence: MinConfidence = None,
    rules: RuleFile = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Propose what the links mean that no fact explains."""
    options |= {"scorer": scorer, "min_confidence": min_confidence, "rules": rules, "seed": seed}
    propose("semantify", sources, as_json=as_json, **options)


@with_flags(
    PROPOSING, _QUESTION, flags.THRESHOLDS, flags.RICHER, flags.BUDGET, flags.READING, flags.ENGINE
)
def predict(
    sources: Sources,
    scorer: Scorer = "calibrated",
    min_confidence: MinConfidence = None,
    rules: RuleFile = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Propose missing facts from rules alone, or answer one question."""
    options |= {"scorer": scorer, "min_confidence": min_confidence, "rules": rules, "seed": seed}
    propose("predict", sources, as_json=as_json, **options)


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
