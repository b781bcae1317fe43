"""Prints a profile."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sparqlmine.cli.reporting import describe_contents, percent, print_table

if TYPE_CHECKING:
    from sparqlmine.profiling.overview import Profile


def print_profile(found: Profile, short: Callable[[str], str], most: int) -> None:
    def name(iri: str) -> str:
        return f"{short(iri)} ({found.labels[iri]})" if iri in found.labels else short(iri)

    def table(title: str, header: list[str], rows: Sequence[list[str]], *text_columns: int) -> None:
        if rows:
            part = f" (the first {most} of {len(rows):,})" if len(rows) > most else ""
            print_table(title + part, header, rows[:most], (0, *text_columns))

    def few(items: list[str]) -> str:
        more = [f"and {len(items) - most:,} more"] if len(items) > most else []
        return ", ".join(items[:most] + more) or "none"

    print("\n".join(describe_contents(found.contents)))
    languages = [f"{tag or 'no language'} {n:,}" for tag, n in found.label_languages.items()]
    mining, learning = (f"{size / (1 << 30):.1f} GB" for size in found.memory_bytes.values())
    print(f"Graphs       {few([short(graph) for graph in found.named_graphs])}")
    print(f"Labels       {few(languages)}")
    print(f"Memory       roughly {mining} to mine, {learning} with the calibrated scorer")
    table(
        "Relations",
        ["Relation", "Facts", "Subjects", "Objects", "Functionality", "Inverse", "Used as"],
        [
            [
                name(r.relation),
                *(f"{n:,}" for n in (r.facts, r.subjects, r.objects)),
                f"{r.functionality:.2f}",
                f"{r.inverse_functionality:.2f}",
                r.role,
            ]
            for r in found.relations
        ],
        6,
    )
    table(
        "Twins and inverses",
        ["Relation", "Comes with", "As", "In"],
        [[name(c.relation), name(c.companion), c.kind, percent(c.share)] for c in found.companions],
        1,
        2,
    )
    table("Classes", ["Class", "Members"], [[name(c), f"{n:,}"] for c, n in found.classes.items()])
    table(
        "Set aside",
        ["Predicate", "Why", "Triples"],
        [[short(one.predicate), one.reason, f"{one.triples:,}"] for one in found.set_aside],
        1,
    )
    if found.paths:
        print("\nThe commonest paths through blank nodes, which you can rename:\n")
        for one in found.paths:
            print(f"  --path {shlex.quote(one.path)}   ({one.facts:,} facts)")
    if links := found.links:
        still_open = percent(links.unsemantified_share)
        print(f"\n{links.unsemantified_links:,} links are unsemantified ({still_open}).")
        print(
            f"{links.facts_with_link:,} facts have a link ({percent(links.facts_with_link_share)})."
        )
        table(
            "Links by the classes of their ends",
            ["From", "To", "Links", "Unsemantified", "The others are"],
            [
                [
                    name(pair.subject_class),
                    name(pair.object_class),
                    f"{pair.links:,}",
                    percent(pair.unsemantified_share),
                    ", ".join(f"{name(r)} {share:.0%}" for r, share in pair.relations.items()),
                ]
                for pair in links.class_pairs
            ],
            1,
            4,
        )
