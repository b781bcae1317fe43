"""The commands `profile` and `gain`."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, cast

import sparqlmine
from sparqlmine.cli.flags import TableReport, as_typed
from sparqlmine.cli.progress import remark
from sparqlmine.cli.reporting import describe_contents, percent, print_json, print_table
from sparqlmine.settings import GainSettings, GraphSettings

if TYPE_CHECKING:
    from sparqlmine import Profile


def profile(settings: GraphSettings, report: TableReport) -> None:
    """Start here: what a graph holds, what will be set aside, and the command to run next."""
    graph = sparqlmine.open_graph.run(settings)
    found = sparqlmine.profile(graph)
    for note in graph.sources.faults.notes():
        remark(note)
    endpoint = graph.sources.endpoint  # its name has no password, unlike what was typed
    sources = [endpoint.name] if endpoint else cast(list[str], settings.source)
    command, *flags = found.next_command or [""]

    def typed(name: str, output: str) -> str:
        return shlex.join(["sparqlmine", name, *sources, *as_typed(settings), *flags, "-o", output])

    next_line = typed(command, "predictions.ttl") if command else ""
    audit = typed("audit", "findings.csv")
    if report.json:
        print_json(asdict(found) | {"next": next_line, "audit": audit})
        return
    _print_profile(found, graph.names.short, report.rows)
    print(f"\nTo find what is wrong in the graph:\n  {audit}")
    if next_line:
        print(f"\nNext:\n  {next_line}")
    elif found.literals or any(one.reason.startswith("with ") for one in found.set_aside):
        print("\nNo facts join two IRIs, so there is nothing to predict, but the audit works.")
    else:
        print("\nThere are no facts to learn from. Add the file with them.")


def _print_profile(found: "Profile", short: Callable[[str], str], most: int) -> None:
    def name(iri: str) -> str:
        return f"{short(iri)} ({found.labels[iri]})" if iri in found.labels else short(iri)

    def table(
        title: str, header: list[str], rows: Sequence[list[str]], text_columns: Sequence[int] = ()
    ) -> None:
        """The first column and `text_columns` are set flush left."""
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
    for vocabulary, consequence in found.vocabularies.items():
        print(f"{vocabulary:<12} {consequence}")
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
        text_columns=[6],
    )
    table(
        "Twins and inverses",
        ["Relation", "Comes with", "As", "In"],
        [[name(c.relation), name(c.companion), c.kind, percent(c.share)] for c in found.companions],
        text_columns=[1, 2],
    )
    table("Classes", ["Class", "Members"], [[name(c), f"{n:,}"] for c, n in found.classes.items()])
    literals = [[name(one.predicate), one.used_as, f"{one.triples:,}"] for one in found.literals]
    table("Literals", ["Property", "Used as", "Triples"], literals, text_columns=[1])
    table(
        "Set aside",
        ["Predicate", "Why", "Triples"],
        [[short(one.predicate), one.reason, f"{one.triples:,}"] for one in found.set_aside],
        text_columns=[1],
    )
    if found.paths:
        print("\nThe commonest paths through blank nodes, which you can rename:\n")
        for one in found.paths:
            print(f"  --path {shlex.quote(one.path)}   ({one.facts:,} facts)")
    links = found.links
    if links:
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
            text_columns=[1, 4],
        )


def gain(settings: GainSettings, report: TableReport) -> None:
    """Show how much a link between two entities adds to the confidence of rules about them.

    Rules are mined at --min-support 100, with no other threshold.
    """
    graph = sparqlmine.open_graph.run(settings)
    found = sparqlmine.gain.run(replace(settings, source=graph))
    for note in graph.sources.faults.notes():
        remark(note)
    if report.json:
        print_json(found)
        return
    figures = [
        ["Rules without a link", f"{found.rules_without_link:,}"],
        ["Rules with a link", f"{found.rules_with_link:,}"],
        ["Of those, with Δ above 0", f"{found.rules_with_gain:,}"],
        ["Their mean Δ, weighted by support", f"{found.weighted_average_gain:.3f}"],
        ["With Δ of 0.1 or more", f"{found.rules_with_large_gain:,}"],
    ]
    title = "Δ is a rule's PCA confidence with the link, less that without it"
    print_table(title, ["Figure", "Value"], figures)
    rows = []
    for one in found.best[: report.rows]:
        shares = (one.pca_without_link, one.pca_with_link, one.delta)
        rows.append([one.rule, f"{one.support:,}", *(f"{share:.3f}" for share in shares)])
    if rows:
        print_table("The rules that gain most", ["Rule", "Support", "Without", "With", "Δ"], rows)
    if found.note:
        print(f"\n{found.note}")
