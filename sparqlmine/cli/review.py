"""The commands `review`, `export` and `evaluate verdicts`."""

from pathlib import Path
from typing import Annotated

import typer

import sparqlmine
from sparqlmine.cli.flags import AsJson, with_flags
from sparqlmine.cli.progress import remark
from sparqlmine.cli.reporting import counted, interval, print_json

PredictionsFile = Annotated[Path, typer.Argument(help="A .ttl or .csv file of predictions.")]
Verdicts = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="NAME.verdicts.ttl, beside the predictions, unless given."),
]


@with_flags()
def review(
    predictions: PredictionsFile,
    verdicts: Verdicts = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Draw a random sample, for a fair estimate.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the sample.")] = 0,
    reviewer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Your login name unless given.")
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", help="Any free one unless given.", show_default=False)
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """Accept and reject predictions in your browser."""
    server = sparqlmine.review(
        predictions,
        verdicts=verdicts,
        sample=sample,
        seed=seed,
        reviewer=reviewer,
        port=port,
        browser=not no_browser,
    )
    print(server.url, flush=True)
    remark("Each verdict is saved as you give it. Press Ctrl-C to stop.")
    server.wait()


@with_flags()
def export(
    file: Annotated[Path, typer.Argument(help="Predictions, verdicts or rules.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help="RDF or .csv; for facts also .ru (an update) or .qs (QuickStatements); "
            "for rules .rq (CONSTRUCT) or .ttl (SHACL).",
        ),
    ],
    accepted: Annotated[
        bool, typer.Option("--accepted", help="The accepted facts, as plain triples.")
    ] = False,
    rules: Annotated[
        bool, typer.Option("--rules", help="The rules that predictions cite.")
    ] = False,
    verdicts: Verdicts = None,
    relations: Annotated[
        list[str] | None,
        typer.Option("--relation", metavar="IRI", help="Only this one. Repeatable."),
    ] = None,
    min_confidence: Annotated[
        float, typer.Option(metavar="SHARE", help="For rules, the PCA confidence.")
    ] = 0,
    graph: Annotated[
        str | None, typer.Option(metavar="IRI", help="The graph of an update, or `default`.")
    ] = None,
    separately: Annotated[
        bool, typer.Option("--separately", help="A query for each rule, not one for all.")
    ] = False,
) -> None:
    """Take accepted facts, predictions or rules away in another format."""
    done = sparqlmine.export(
        file,
        output,
        accepted=accepted,
        rules=rules,
        verdicts=verdicts,
        relations=relations,
        min_confidence=min_confidence,
        graph=graph,
        separately=separately,
    )
    remark(f"Wrote {counted(done.count, done.what)} to {output}")
    for note in done.notes:
        remark(note)


@with_flags()
def evaluate(
    predictions: PredictionsFile, verdicts: Verdicts = None, as_json: AsJson = False
) -> None:
    """Estimate precision from your verdicts on a random sample."""
    found = sparqlmine.evaluate_verdicts(predictions, verdicts=verdicts)
    if as_json:
        print_json(found)
        return
    print(f"Sample          {found.size:,} of {found.population:,} {found.unit}")
    rest = "; the others count once all before them are judged" * (found.judged < found.size)
    print(f"Judged          {found.judged:,}{rest}")
    print(f"Unsure          {found.unsure:,}, left out")
    shares = {1: found.precision_at_1, 3: found.precision_at_3}
    for k, share in shares.items():
        if k == 1 or found.unit != "predictions":
            print(f"Precision at {k}  {interval(share)}, from {share.right:,} of {share.total:,}")
