"""The commands under `evaluate`."""

from collections.abc import Callable
from dataclasses import astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING

import sparqlmine
from sparqlmine.cli.flags import Report, TableReport
from sparqlmine.cli.progress import remark
from sparqlmine.cli.reporting import (
    band_range,
    describe_contents,
    interval,
    percent,
    print_json,
    print_table,
)
from sparqlmine.options.declaring import option
from sparqlmine.options.values import File
from sparqlmine.settings import (
    Forcing,
    HoldOutSettings,
    RankingSettings,
    ReleaseSettings,
    TriadEvaluationSettings,
)

if TYPE_CHECKING:
    from sparqlmine.api.evaluate import Evaluation
    from sparqlmine.evaluation.metrics import Band, Quality
    from sparqlmine.evaluation.triads import GraphShape, StepOne, StepTwo


class HoldOutReport(TableReport, Forcing):
    """How `evaluate links` and `evaluate facts` show their figures."""

    plot: File | None = option("Draw the plots, as .png, .svg or .pdf.")


def links(settings: HoldOutSettings, report: HoldOutReport) -> None:
    """Hide the facts behind one linked pair in ten, and judge semantify by them."""
    _hold_out(sparqlmine.evaluate_links.run, settings, report)


def facts(settings: HoldOutSettings, report: HoldOutReport) -> None:
    """Hide one fact in ten, and judge predict by them."""
    _hold_out(sparqlmine.evaluate_facts.run, settings, report)


def _hold_out(
    evaluate: Callable[[HoldOutSettings], "Evaluation"],
    settings: HoldOutSettings,
    report: HoldOutReport,
) -> None:
    from sparqlmine.evaluation.plots import plot_format

    if report.plot:
        plot_format(Path(report.plot))
    graph = sparqlmine.open_graph.run(settings)
    found = evaluate(replace(settings, source=graph))
    for note in graph.sources.faults.notes():
        remark(note)
    if report.plot:
        found.plot(report.plot)
    if report.json:
        print_json(found)
    else:
        _print_evaluation(found, graph.names.short, report.rows)


def triads(settings: TriadEvaluationSettings, report: TableReport) -> None:
    """Judge the pairs of triads by the links, and their relations by hidden facts."""
    graph = sparqlmine.open_graph.run(settings)
    found = sparqlmine.evaluate_triads.run(replace(settings, source=graph))
    for note in graph.sources.faults.notes():
        remark(note)
    if report.json:
        print_json(found)
        return
    print("\n".join(describe_contents(found.contents)))
    _print_graph_shapes(found.graphs)
    _print_step_one(found.step_one)
    _print_step_two(found.step_two, graph.names.short, report.rows)


def _print_graph_shapes(shapes: "dict[str, GraphShape]") -> None:
    rows = []
    for name, shape in shapes.items():
        sizes = [f"{shape.nodes:,}", f"{shape.edges:,}"]
        rows.append([name, *sizes, _number(shape.clustering), f"{shape.mean_path_length:.2f}"])
    header = ["Graph", "Nodes", "Edges", "Clustering coefficient", "Mean path length"]
    print_table("The graphs, without direction", header, rows)


def _print_step_one(step: "StepOne | None") -> None:
    if step is None:
        print("\nStep one cannot be judged: no open triad has a link between its ends.")
        return
    rows = [[method, *map(_number, astuple(quality))] for method, quality in step.methods.items()]
    rows.append(["base rate", *[_number(step.base_rate)] * 3])
    print_table(
        f"Step one: which of {step.open_triads:,} open triads have a link?",
        ["Ranking", "Average precision", "Precision at 100", "At 500"],
        rows,
    )


def _print_step_two(step: "StepTwo", short: Callable[[str], str], rows: int) -> None:
    shares = {
        "All": step.accuracy,
        "All, with --scorer apriori": step.best_rule_accuracy,
        "All, by the commonest relation": step.base_rate,
    }
    for relation, share in list(step.by_relation.items())[:rows]:
        shares[short(relation)] = share
    print_table(
        "Both steps: is a closed triad that was hidden chosen, and its best relation right?",
        ["Hidden relation", "Pairs", "Accuracy (95% interval)"],
        ([name, f"{share.total:,}", interval(share)] for name, share in shares.items()),
    )
    print_table(
        f"Both steps: stated confidence ({step.scorer}, from 0.01) against hidden facts",
        ["Confidence", "Proposals", "Stated", "Hidden (95% interval)"],
        (
            [band_range(b), f"{b.observed.total:,}", f"{b.stated:.1%}", interval(b.observed)]
            for b in reversed(step.bands)
        ),
    )


def release(settings: ReleaseSettings, report: Report) -> None:
    """Show the share of predictions that a later version of the graph confirms."""
    from sparqlmine.terms.names import Names

    found = sparqlmine.evaluate_release.run(settings)
    if report.json:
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
    if found.found:
        print_table(
            "The later additions",
            ["Relation", "Additions", "Predicted", "Share (95% interval)"],
            (
                [Names().short(relation), f"{share.total:,}", f"{share.right:,}", interval(share)]
                for relation, share in found.found.items()
            ),
        )


def ranking(settings: RankingSettings, report: Report) -> None:
    """Rank both ends of each test triple, as benchmarks of link prediction do."""
    found = sparqlmine.evaluate_ranking.run(settings)
    if report.json:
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
        print(
            f"{found.unseen:,} of {found.queries // 2:,} test triples have an entity that was "
            "never seen. They count in these figures."
        )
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
        by_range = [{band_range(b): b for b in getattr(quality, kind)} for quality in overall]
        print_table(
            f"Stated confidence → observed precision (proposals): {title}",
            ["Confidence", *titles],
            (
                [name, *(_stated(bands[name]) if name in bands else "-" for bands in by_range)]
                for name in sorted(set().union(*by_range), reverse=True)
            ),
        )
    header = ["Relation", "Scorer", "Hidden", "Coverage", "Precision at 1", "At 3", "AP"]
    by_relation = []
    for relation in list(reports[0].by_relation)[:rows]:
        for title, report in zip(titles, reports, strict=True):
            name = short(relation) if title == titles[0] else ""
            by_relation.append([name, title, *_relation_row(report.by_relation[relation])])
    print_table(
        "By relation; stated → observed is for judged proposals at 0.5 or more",
        [*header, "Stated → observed"],
        by_relation,
        text_columns=(0, 1),
    )


def _stated(*bands: "Band") -> str:
    """The mean confidence of the bands' proposals, their precision, and their number."""
    total = sum(band.observed.total for band in bands)
    if not total:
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
