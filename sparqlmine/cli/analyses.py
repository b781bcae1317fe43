"""The commands `profile` and `gain`."""

from typing import Annotated, Any

import typer

import sparqlmine
from sparqlmine.cli import flags
from sparqlmine.cli.flags import AsJson, Sources, with_flags
from sparqlmine.cli.reporting import describe_contents, percent, print_json, print_table

Rows = Annotated[
    int, typer.Option(min=1, metavar="N", help="The most rows of a table; --json has all.")
]


@with_flags(flags.READING)
def profile(sources: Sources, rows: Rows = 15, as_json: AsJson = False, **options: Any) -> None:
    """Show what a graph holds, and what its links stand for."""
    graph = sparqlmine.open_graph(sources, **options)
    found, short = sparqlmine.profile(graph), graph.names.short
    if as_json:
        print_json(found)
        return
    print("\n".join(describe_contents(found.contents)))
    if links := found.links:
        open_share, linked_share = map(
            percent, (links.unsemantified_share, links.facts_with_link_share)
        )
        print(f"\n{links.unsemantified_links:,} links are unsemantified ({open_share}).")
        print(f"{links.facts_with_link:,} facts have a link ({linked_share}).")
        print_table(
            "Links by the classes of their ends",
            ["From", "To", "Links", "Unsemantified", "The others are"],
            (
                [
                    short(pair.subject_class),
                    short(pair.object_class),
                    f"{pair.links:,}",
                    percent(pair.unsemantified_share),
                    ", ".join(f"{short(r)} {share:.0%}" for r, share in pair.relations.items()),
                ]
                for pair in links.class_pairs[:rows]
            ),
            text_columns=(0, 1, 4),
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
