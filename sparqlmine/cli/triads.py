"""The commands `triads` and `evaluate triads`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import sparqlmine
from sparqlmine.cli import flags
from sparqlmine.cli.flags import AsJson, Seed, Sources, with_flags
from sparqlmine.cli.prediction_run import PROPOSING, MinConfidence, propose
from sparqlmine.cli.profile import Rows
from sparqlmine.cli.reporting import (
    band_range,
    describe_contents,
    interval,
    print_json,
    print_table,
)

Method = Annotated[
    Literal["combined", "apriori", "kmeans"],
    typer.Option(help="What decides whether two entities should be connected."),
]
_FLAGS: flags.Flags = {
    "heads": flags.THRESHOLDS["heads"],
    "hierarchical": Annotated[
        list[str] | None,
        typer.Option(
            metavar="IRI",
            help="Never propose this; or `none`. Found from the data unless given. Repeatable.",
        ),
    ],
}


@with_flags(
    PROPOSING, _FLAGS, {"entailed": flags.THRESHOLDS["entailed"]}, flags.READING, flags.JOBS
)
def triads(
    sources: Sources,
    method: Method = "combined",
    min_confidence: MinConfidence = None,
    save_pairs: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Save every open pair with its score.")
    ] = None,
    save_sets: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the data sets dbp0 to dbp3 as CSV.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Propose connections between entities that a third one joins, from the facts alone."""
    from sparqlmine.formats.overwriting import DATA_SET, PAIRS
    from sparqlmine.formats.triad_tables import check_sets, set_paths

    also_written = [(save_pairs, ("csv",), PAIRS)]
    if save_sets and save_sets.is_dir():
        also_written += [(path, ("csv",), DATA_SET) for path in set_paths(save_sets)]
    elif save_sets:
        check_sets(save_sets, ())

    def save_more(found: Any) -> dict[str, str]:
        lines = {}
        for title, path, save in (
            ("Pairs", save_pairs, found.save_pairs),
            ("Data sets", save_sets, found.save_sets),
        ):
            if path:
                save(path)
                lines[title] = f"written to {path}"
        return lines

    options |= {"method": method, "min_confidence": min_confidence, "seed": seed}
    propose(
        "triads",
        sources,
        as_json=as_json,
        also_written=also_written,
        save_more=save_more,
        **options,
    )


@with_flags(_FLAGS, flags.READING, flags.JOBS)
def evaluate(
    sources: Sources,
    method: Method = "combined",
    seed: Seed = 0,
    rows: Rows = 10,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Judge the pairs of triads by the links, and their relations by hidden facts."""
    graph = sparqlmine.open_graph(sources, **{name: options.pop(name) for name in flags.READING})
    found = sparqlmine.evaluate_triads(graph, method=method, seed=seed, **options)
    if as_json:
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
        print_table(
            f"Step one: which of {one.open_triads:,} open triads have a link?",
            ["Ranking", "Average precision", "Precision at 100", "At 500"],
            [
                *(
                    [name, *(f"{n:.3f}" for n in vars(q).values())]
                    for name, q in one.methods.items()
                ),
                ["base rate", *[f"{one.base_rate:.3f}"] * 3],
            ],
        )
    else:
        print("\nStep one cannot be judged: no open triad has a link. Add the file with the links.")
    two = found.step_two
    shares = {
        "All": two.accuracy,
        "All, by the best Apriori rule alone": two.best_rule_accuracy,
        "All, by the commonest relation": two.base_rate,
        **{graph.names.short(r): share for r, share in list(two.by_relation.items())[:rows]},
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
