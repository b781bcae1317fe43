"""The command `evaluate triads`."""

from dataclasses import replace

import sparqlmine
from sparqlmine.cli.flags import TableReport
from sparqlmine.cli.reporting import (
    band_range,
    describe_contents,
    interval,
    print_json,
    print_table,
)
from sparqlmine.settings import TriadEvaluationSettings


def triads(settings: TriadEvaluationSettings, report: TableReport) -> None:
    """Judge the pairs of triads by the links, and their relations by hidden facts."""
    graph = sparqlmine.open_graph.run(settings)
    found = sparqlmine.evaluate_triads.run(replace(settings, source=graph))
    if report.json:
        print_json(found)
        return
    print("\n".join(describe_contents(found.contents)))
    print_table(
        "The graphs, without direction",
        ["Graph", "Nodes", "Edges", "Clustering coefficient", "Mean path length"],
        (
            [
                name,
                f"{g.nodes:,}",
                f"{g.edges:,}",
                f"{g.clustering:.3f}",
                f"{g.mean_path_length:.2f}",
            ]
            for name, g in found.graphs.items()
        ),
    )
    if one := found.step_one:
        rows = [[name, *(f"{n:.3f}" for n in vars(q).values())] for name, q in one.methods.items()]
        print_table(
            f"Step one: which of {one.open_triads:,} open triads have a link?",
            ["Ranking", "Average precision", "Precision at 100", "At 500"],
            [*rows, ["base rate", *[f"{one.base_rate:.3f}"] * 3]],
        )
    else:
        print("\nStep one cannot be judged: no open triad has a link. Add the file with the links.")
    two = found.step_two
    shares = {
        "All": two.accuracy,
        "All, by the best Apriori rule alone": two.best_rule_accuracy,
        "All, by the commonest relation": two.base_rate,
        **{
            graph.names.short(r): share for r, share in list(two.by_relation.items())[: report.rows]
        },
    }
    print_table(
        "Step two: is the best relation right, for closed triads that were hidden?",
        ["Hidden relation", "Pairs", "Accuracy (95% interval)"],
        ([name, f"{share.total:,}", interval(share)] for name, share in shares.items()),
    )
    print_table(
        f"Both steps: stated confidence ({two.scorer}, from 0.01) against hidden facts",
        ["Confidence", "Proposals", "Stated", "Hidden (95% interval)"],
        (
            [band_range(b), f"{b.observed.total:,}", f"{b.stated:.1%}", interval(b.observed)]
            for b in reversed(two.bands)
        ),
    )
