"""The commands under `evaluate`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import sparqlmine
from sparqlmine.cli import flags, review, triads
from sparqlmine.cli.flags import AsJson, Seed, Sources, with_flags
from sparqlmine.cli.profile import Rows
from sparqlmine.cli.progress import remark
from sparqlmine.cli.reporting import (
    band_range,
    describe_contents,
    interval,
    percent,
    print_json,
    print_table,
)

if TYPE_CHECKING:
    from sparqlmine.api.evaluate import Evaluation
    from sparqlmine.evaluation.metrics import Band, Quality

app = typer.Typer(no_args_is_help=True, help="Measure how good the predictions are.")


def _hiding(name: str, description: str) -> None:
    """`links` and `facts` take the same flags, and differ in the function that they call."""

    def command(
        sources: Sources,
        scorers: Annotated[
            list[str] | None,
            typer.Option(
                "--scorer",
                metavar="NAME",
                help="Repeatable: calibrated, noisy-or, max "
                "(these three unless given), calibrated-without-rules.",
            ),
        ] = None,
        plot: Annotated[
            Path | None, typer.Option(help="Draw the plots, as .png, .svg or .pdf.")
        ] = None,
        seed: Seed = 0,
        rows: Rows = 10,
        as_json: AsJson = False,
        **options: Any,
    ) -> None:
        from sparqlmine.evaluation.plots import plot_format

        if plot:
            plot_format(plot)
        graph = sparqlmine.open_graph(
            sources, **{name: options.pop(name) for name in flags.READING}
        )
        options |= {"scorers": scorers} if scorers else {}
        found: Evaluation = getattr(sparqlmine, f"evaluate_{name}")(graph, seed=seed, **options)
        if plot:
            found.plot(plot)
        if as_json:
            print_json(found)
        else:
            _print_evaluation(found, graph.names.short, rows)

    command.__doc__ = description
    app.command(name)(
        with_flags(flags.THRESHOLDS, flags.RICHER, flags.BUDGET, flags.READING, flags.JOBS)(command)
    )


_hiding("links", "Hide the facts behind one linked pair in ten, and judge semantify by them.")
_hiding("facts", "Hide one fact in ten, and judge predict by them.")


app.command("triads")(triads.evaluate)
app.command("verdicts")(review.evaluate)


@app.command()
@with_flags(flags.READING)
def release(
    predictions: Annotated[Path, typer.Argument(help="A .ttl or .csv file of predictions.")],
    sources: Sources,
    earlier: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="SOURCE", help="The version that was mined, to spot aliases. Repeatable."
        ),
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Show the share of predictions that a later version of the graph confirms."""
    found = sparqlmine.evaluate_release(predictions, sources, earlier=earlier or None, **options)
    if as_json:
        print_json(found)
        return
    confirmed = found.confirmed
    print(
        f"The later version confirms {confirmed.right:,} of {confirmed.total:,} "
        f"predictions: {interval(confirmed)}."
    )
    if found.already_known:
        print(
            f"{found.already_known:,} more were already known under an alias, and are not counted."
        )
    print_table(
        "By confidence",
        ["Confidence", "Predictions", "Confirmed", "Share (95% interval)"],
        (
            [band_range(b), f"{b.observed.total:,}", f"{b.observed.right:,}", interval(b.observed)]
            for b in reversed(found.bands)
        ),
    )


@app.command()
@with_flags(flags.BASE, flags.BUDGET, flags.JOBS)
def ranking(
    train: Annotated[Path, typer.Option(metavar="FILE", help="The facts to learn rules from.")],
    test: Annotated[Path, typer.Option(metavar="FILE", help="The facts to rank.")],
    valid: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Facts to teach the scorer.")
    ] = None,
    save_rankings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="As .jsonl, or .txt in AnyBURL's format.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Rank both ends of each test triple, as benchmarks of link prediction do."""
    found = sparqlmine.evaluate_ranking(
        train, valid, test, save_rankings=save_rankings, seed=seed, **options
    )
    if as_json:
        print_json(found)
    else:
        shares = {
            "Reciprocal rank": found.mrr,
            "Hits at 1": found.hits_at_1,
            "Hits at 3": found.hits_at_3,
            "Hits at 10": found.hits_at_10,
        }
        title = f"{found.queries:,} filtered queries among {found.entities:,} entities"
        print_table(title, ["Figure", "Mean"], ([name, _number(n)] for name, n in shares.items()))
    for note in found.notes:
        remark(note)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


_FIGURES: dict[str, Callable[["Quality"], str]] = {
    "Proposals": lambda q: f"{q.proposals:,}",
    "Coverage": lambda q: percent(q.coverage),
    "Precision at 1": lambda q: interval(q.precision_at_1),
    "Precision at 3": lambda q: interval(q.precision_at_3),
    "Accuracy": lambda q: percent(q.accuracy),
    "Average precision, judged": lambda q: _number(q.ap_judged),
    "Average precision, closed": lambda q: _number(q.ap_closed),
    "Judged at 0.9 or more": lambda q: f"{q.confident:,}",
    "Of those, right": lambda q: percent(q.confident_precision),
    "Overconfidence": lambda q: _number(q.overconfidence),
    "Calibration error": lambda q: _number(q.calibration_error),
}


def _print_evaluation(found: "Evaluation", short: Callable[[str], str], rows: int) -> None:
    print("\n".join(describe_contents(found.contents)))
    print(f"Hidden       {found.hidden_facts:,} facts")
    for name, report in found.scorers.items():
        for note in report.notes:
            print(f"{name}: {note}")
    reports = list(found.scorers.values())
    titles = [
        name if name.startswith(r.scorer) else f"{name} (too small: {r.scorer})"
        for name, r in found.scorers.items()
    ]
    overall = [report.overall for report in reports]
    figures = [["Rules", *(f"{report.rules:,}" for report in reports)]]
    figures += [[name, *map(show, overall)] for name, show in _FIGURES.items()]
    print_table("Overall, with 95% intervals", ["Figure", *titles], figures)
    for title, kind in (
        ("judged proposals", "bands_judged"),
        ("where a value is visible", "bands_visible"),
    ):
        by_range = [
            {band_range(band): band for band in getattr(quality, kind)} for quality in overall
        ]
        print_table(
            f"Stated confidence → observed precision (proposals): {title}",
            ["Confidence", *titles],
            (
                [name, *(_stated(bands[name]) if name in bands else "-" for bands in by_range)]
                for name in sorted(set().union(*by_range), reverse=True)
            ),
        )
    print_table(
        "By relation; stated → observed is for judged proposals at 0.5 or more",
        [
            "Relation",
            "Scorer",
            "Hidden",
            "Coverage",
            "Precision at 1",
            "At 3",
            "AP",
            "Stated → observed",
        ],
        (
            [
                short(relation) if title == titles[0] else "",
                title,
                *_relation_row(report.by_relation[relation]),
            ]
            for relation in list(reports[0].by_relation)[:rows]
            for title, report in zip(titles, reports, strict=True)
        ),
        text_columns=(0, 1),
    )


def _stated(*bands: "Band") -> str:
    if not (total := sum(band.observed.total for band in bands)):
        return "-"
    stated = sum(band.stated * band.observed.total for band in bands) / total
    return f"{stated:.2f} → {sum(band.observed.right for band in bands) / total:.2f} ({total:,})"


def _relation_row(quality: "Quality") -> list[str]:
    return [
        f"{quality.hidden_facts:,}",
        percent(quality.coverage),
        interval(quality.precision_at_1),
        interval(quality.precision_at_3),
        _number(quality.ap_judged),
        _stated(*(band for band in quality.bands_judged if band.low >= 0.5)),
    ]
