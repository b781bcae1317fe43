"""The commands `load`, `mine` and `verify`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sparqlmine
from sparqlmine.cli import flags
from sparqlmine.cli.flags import AsJson, Sources, with_flags
from sparqlmine.cli.progress import remark
from sparqlmine.cli.reporting import (
    BEST_FEW,
    counted,
    deliver,
    open_checked,
    print_json,
    summarize,
    summary_figures,
)

_NOT_FOR_LOADING = ("ontology", "paths", "subject_class", "training_links")


@with_flags({name: flag for name, flag in flags.READING.items() if name not in _NOT_FOR_LOADING})
def load(
    sources: Sources,
    store: Annotated[
        Path, typer.Option(metavar="DIR", help="The store's folder; made if need be.")
    ],
    of_class: Annotated[
        str | None,
        typer.Option(
            "--class", metavar="IRI", help="Take only a slice, around this class's members."
        ),
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="The most members in a slice.")] = 5000,
    seed: Annotated[int, typer.Option(help="Chooses a slice's members.")] = 0,
    **options: Any,
) -> None:
    """Add files, or a slice of files or an endpoint, to an Oxigraph store."""
    triples = sparqlmine.load(sources, store, of_class=of_class, limit=limit, seed=seed, **options)
    remark(f"Loaded {counted(triples, 'triple')} into {store}")
    for note in triples.notes:
        remark(note)


@with_flags(flags.THRESHOLDS, flags.RICHER, flags.BUDGET, flags.READING, flags.ENGINE)
def mine(
    sources: Sources,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .tsv, .ttl or .anyburl file.")
    ] = None,
    format: Annotated[Literal["tsv", "ttl"], typer.Option(help="For standard output.")] = "tsv",
    standard_confidence: Annotated[
        bool, typer.Option("--standard-confidence", help="Also count each rule's body size.")
    ] = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Mine closed Horn rules, as AMIE does.

    The defaults are AMIE's: --min-head-size 100, --min-head-coverage 0.01 and --min-pca 0.1.
    """
    graph = open_checked(
        sources, options, [(output, sparqlmine.Rules.formats, sparqlmine.Rules.kind)]
    )
    rules = sparqlmine.mine(graph, standard_confidence=standard_confidence, **options)
    deliver(rules, output, None if as_json else format)
    if as_json:
        print_json(summary_figures(rules) | {"rules": len(rules)})
    written = f", written to {output}" if output else ""
    if output and output.suffix.lower() == ".anyburl":
        written += " as far as its format can hold them"
    summarize(
        rules.summary,
        {"Rules": f"{len(rules):,}{written}"},
        (
            f"{rule.pca_confidence:.2f}  {rules.readable(rule)}  (support {rule.support:,})"
            for rule in rules.strongest(BEST_FEW)
        ),
    )


@with_flags(flags.READING, flags.JOBS)
def verify(
    rules: Annotated[Path, typer.Argument(help="A rule file.", show_default=False)],
    sources: Sources,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the new counts as .tsv or .ttl.")
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Count a rule file again with SPARQL and show what differs. Exits with 1 if anything does."""
    outputs = [(output, sparqlmine.Rules.formats, sparqlmine.Rules.kind)]
    graph = open_checked(sources, options, outputs, [rules])
    result = sparqlmine.verify(rules, graph, **options)
    deliver(result.rules, output, "tsv" if result.unstated and not as_json else None)
    differing = len({difference.rule for difference in result.differences})
    if as_json:
        figures = {"rules": len(result.rules), "differing": differing, "unstated": result.unstated}
        print_json(figures | {"differences": result.differences})
    else:
        last = None
        for difference in result.differences:
            if difference.rule != last:
                print(last := difference.rule)
            print(
                f"  {difference.figure}: stated {difference.stated}, counted {difference.counted}"
            )
    outcome = f"{len(result.rules) - differing - result.unstated:,} agree, {differing:,} differ"
    if result.unstated:
        outcome += f", {result.unstated:,} had no figures to compare"
    summarize(result.rules.summary, {"Rules": outcome})
    if differing:
        raise typer.Exit(1)
