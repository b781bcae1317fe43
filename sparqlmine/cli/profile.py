"""The commands `profile` and `gain`."""

import shlex
from dataclasses import asdict
from typing import Annotated, Any

import typer

import sparqlmine
from sparqlmine.cli import flags
from sparqlmine.cli.flags import AsJson, Sources, as_arguments, with_flags
from sparqlmine.cli.profile_tables import print_profile
from sparqlmine.cli.progress import remark
from sparqlmine.cli.reporting import print_json, print_table

Rows = Annotated[
    int, typer.Option(min=1, metavar="N", help="The most rows of a table; --json has all.")
]


@with_flags(flags.READING)
def profile(sources: Sources, rows: Rows = 15, as_json: AsJson = False, **options: Any) -> None:
    """Start here: what a graph holds, what will be set aside, and the command to run next."""
    graph = sparqlmine.open_graph(sources, **options)
    found = sparqlmine.profile(graph)
    for note in graph.sources.faults.notes():
        remark(note)
    typed = [graph.sources.endpoint.name] if graph.sources.endpoint else sources
    command = found.next_command[:1] + typed + as_arguments(options) + found.next_command[1:]
    line = (
        shlex.join(["sparqlmine", *command, "-o", "predictions.ttl"]) if found.next_command else ""
    )
    if as_json:
        print_json(asdict(found) | {"next": line})
    else:
        print_profile(found, graph.names.short, rows)
        print(
            f"\nNext:\n  {line}"
            if line
            else "\nThere are no facts to learn from. Add the file with them."
        )


@with_flags(
    {name: flag for name, flag in flags.THRESHOLDS.items() if name != "min_pca"},
    flags.READING,
    flags.ENGINE,
)
def gain(sources: Sources, rows: Rows = 15, as_json: AsJson = False, **options: Any) -> None:
    """Show how much a link between two entities adds to the confidence of rules about them.

    Rules are mined at --min-support 100, with no other threshold.
    """
    found = sparqlmine.gain(sources, **options)
    if as_json:
        print_json(found)
        return
    figures = [
        ["Rules without a link", f"{found.rules_without_link:,}"],
        ["Rules with a link", f"{found.rules_with_link:,}"],
        ["Of those, with Δ above 0", f"{found.rules_with_gain:,}"],
        ["Their mean Δ, weighted by support", f"{found.weighted_average_gain:.3f}"],
        ["With Δ of 0.1 or more", f"{found.rules_with_large_gain:,}"],
    ]
    print_table(
        "Δ is a rule's PCA confidence with the link, less that without it",
        ["Figure", "Value"],
        figures,
    )
    if found.best:
        print_table(
            "The rules that gain most",
            ["Rule", "Support", "Without", "With", "Δ"],
            (
                [
                    one.rule,
                    f"{one.support:,}",
                    *(f"{n:.3f}" for n in (one.pca_without_link, one.pca_with_link, one.delta)),
                ]
                for one in found.best[:rows]
            ),
        )
    if found.note:
        print(f"\n{found.note}")
