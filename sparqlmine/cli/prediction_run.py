"""The flags and steps that `semantify`, `predict` and `triads` share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sparqlmine
from sparqlmine.cli import flags
from sparqlmine.cli.reporting import (
    BEST_FEW,
    counted,
    deliver,
    open_checked,
    print_json,
    summarize,
    summary_figures,
)
from sparqlmine.errors import UsageError

PROPOSING: flags.Flags = {
    "output": Annotated[Path | None, typer.Option("--output", "-o", help="A .ttl or .csv file.")],
    "format": Annotated[
        Literal["ttl", "csv"] | None, typer.Option(help="For standard output; ttl unless given.")
    ],
    "only_missing": Annotated[
        bool | None,
        typer.Option("--only-missing", help="Only for subjects that have no value yet."),
    ],
    "top": Annotated[int | None, typer.Option(metavar="N", help="The most for each relation.")],
    "verdicts": Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Leave out what this file rejects. Repeatable."),
    ],
    "save_rules": Annotated[Path | None, typer.Option(help="Save the rules as .tsv or .ttl.")],
    "write_back": Annotated[
        bool | None,
        typer.Option("--write-back", help="Put the predictions in a graph of the source."),
    ],
    "output_graph": Annotated[
        str | None,
        typer.Option(
            metavar="IRI", help="For --write-back; urn:sparqlmine:predictions:COMMAND unless given."
        ),
    ],
    "update_url": Annotated[
        str | None,
        typer.Option(metavar="URL", help="For --write-back, if updates have their own URL."),
    ],
}
MinConfidence = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help="0.5 unless given; 0.1 for triads, and 0 for a question."),
]


def propose(
    command: str,
    sources: list[str],
    *,
    output: Path | None,
    format: str | None,
    save_rules: Path | None,
    write_back: bool | None,
    output_graph: str | None,
    update_url: str | None,
    as_json: bool,
    also_written: Iterable[tuple[Path | None, Sequence[str], str]] = (),
    save_more: Callable[[Any], Mapping[str, str]] = lambda found: {},
    **options: Any,
) -> None:
    """`save_more` writes the files in `also_written`, and gives lines for the summary."""
    for flag, value in (("--output-graph", output_graph), ("--update-url", update_url)):
        if value and not write_back:
            raise UsageError(f"{flag} goes with --write-back. Add that.")
    outputs = [
        (output, sparqlmine.Predictions.formats, sparqlmine.Predictions.kind),
        (save_rules, sparqlmine.Rules.formats, sparqlmine.Rules.kind),
        *also_written,
    ]
    inputs = [options.get("rules"), *(options["verdicts"] or ())]
    source = open_checked(sources, options, outputs, inputs)
    if write_back:  # refuse before the work, not after it
        from sparqlmine.api.results import write_target
        from sparqlmine.formats.named_graph import require_ours
        from sparqlmine.terms.graph_choice import PREDICTION_GRAPHS

        wanted = source.names.iri(output_graph or PREDICTION_GRAPHS + command)
        # A store is checked as it is open for reading, which no writer may disturb.
        require_ours(write_target(source, update_url or source.sources.store), wanted)
    given = {name: value for name, value in options.items() if value is not None}
    found: sparqlmine.Predictions = getattr(sparqlmine, command)(source, **given)
    deliver(found.rules, save_rules, None)
    more = save_more(found)
    is_question = "relation" in given or "subject" in given or "object" in given
    if is_question and not (output or format or as_json or write_back):
        print("\n\n".join(map(str, found.explanations())))
    else:
        deliver(found, output, None if as_json or write_back else format or "ttl")
    graph = found.write_back(update_url, output_graph) if write_back else None
    if as_json:
        figures = {"rules": len(found.rules), "predictions": len(found), "scorer": found.run.scorer}
        answers = {"answers": list(found)} if is_question else {}
        print_json(summary_figures(found) | figures | answers)
    targets = [str(target) for target in (output, graph and f"the graph <{graph}>") if target]
    summarize(
        found.summary,
        {
            "Rules": f"{len(found.rules):,}" + (f", written to {save_rules}" if save_rules else ""),
            "Scorer": found.run.scorer,
            **more,
            "Predictions": _predictions(
                found, float(found.run.settings["min-confidence"]), targets
            ),
        },
        (
            f"{one.confidence:.2f}  {one.sentence}"
            for one in islice(found.explanations(), 0 if is_question else BEST_FEW)
        ),
    )


def _predictions(found: "sparqlmine.Predictions", least: float, targets: list[str]) -> str:
    text = f"{len(found):,}"
    if question := {"semantify": "link", "triads": "pair"}.get(found.run.command):
        text += f" on {counted(found.questions, question)}"
    if least:
        text += f" with confidence {least:g} or more"
    return text + (f", written to {' and '.join(targets)}" if targets else "")
