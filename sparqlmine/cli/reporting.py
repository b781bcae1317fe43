"""What the commands print: summaries, tables and JSON."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sparqlmine
from sparqlmine.cli.progress import remark
from sparqlmine.errors import UsageError
from sparqlmine.options.reading import Reading
from sparqlmine.options.values import File, paths_in
from sparqlmine.settings import GraphSettings

if TYPE_CHECKING:
    from sparqlmine.api.returned.predictions import Reviewable
    from sparqlmine.api.returned.rules import Rules
    from sparqlmine.api.returned.writable import Summary
    from sparqlmine.evaluation.metrics import Band, Share
    from sparqlmine.graph.contents import Contents
    from sparqlmine.graph.graph import Graph

BEST_FEW = 5
Output = tuple[File | None, Sequence[str], str]
"""A path, the formats that it may have, and the kind of output that it may replace."""


def counted(number: int, thing: str, plural: str = "") -> str:
    """A number with its noun, such as "1 rule" or "2,500 rules"."""
    return f"{number:,} {thing if number == 1 else plural or thing + 's'}"


def written_to(target: File | None) -> str:
    """The end of a summary's line that names an output, or nothing if there is none."""
    return f", written to {target}" if target else ""


def open_checked(
    settings: Reading, outputs: Iterable[Output], inputs: Iterable[Path] = ()
) -> Graph:
    """Open the graph, and refuse a bad output before the work, not after it.

    `inputs` are the files that are read besides the graph.
    """
    from sparqlmine.formats.files import output_format

    wanted = [(Path(path), formats, kind) for path, formats, kind in outputs if path]
    written = paths_in(settings.skip_bad_lines, [path for path, _, _ in wanted])
    if len({path.resolve() for path in written}) < len(written):
        raise UsageError("Two of the outputs name the same file. Give each its own.")
    graph = sparqlmine.open_graph.run(settings.converted(GraphSettings))
    for path, formats, kind in wanted:
        output_format(path, formats, [*graph.paths, *inputs], kind)
    return graph


def deliver(result: Rules | Reviewable, path: File | None, format: str | None) -> None:
    """Write the file, or else standard output if a format is given."""
    if path is not None:
        result.save(path)
    elif format is not None:
        sys.stdout.writelines(result.serialize(format))
        sys.stdout.flush()


def describe_contents(contents: Contents) -> list[str]:
    """The lines of a summary that say what was read and what was set aside."""
    read = [f"{counted(contents.facts, 'fact')} of {counted(contents.relations, 'relation')}"]
    if contents.links:
        read.append(counted(contents.links, "link"))
    if contents.types:
        classes = counted(contents.classes, "class", "classes")
        read.append(f"{counted(contents.types, 'type')} of {classes}")
    aside = ", ".join(f"{counted(n, 'triple')} {why}" for why, n in contents.set_aside.items())
    scope = "\n             ".join(contents.scope) or "the whole graph"
    literals = ", ".join(f"{n:,} as {kind}" for kind, n in contents.literals.items())
    return [
        *(f"Table        {line}" for line in contents.tables),
        f"Scope        {scope}",
        f"Read         {', '.join(read)}",
        *([f"Literals     {literals}"] if literals else []),
        f"Set aside    {aside or 'nothing'}",
    ]


def summarize(summary: Summary, lines: Mapping[str, str], best: Iterable[str] = ()) -> None:
    """Print a run's summary on standard error.

    `lines` has the command's figures by their titles, and `best` a few of its best results.
    """
    for line in describe_contents(summary.contents):
        remark(line)
    remark(f"Engine       {summary.engine.name} ({summary.engine.reason})")
    for title, text in lines.items():
        remark(f"{title:<12} {text}")
    if summary.left_out:
        counts = (f"{what}: {n:,}" for what, n in summary.left_out.items())
        remark(f"Left out     {'; '.join(counts)}")
    for line in best:
        remark(f"  {line}")
    for note in summary.notes:
        remark(note)


def summary_figures(result: Rules | Reviewable) -> dict[str, Any]:
    """The part of --json that all commands with a summary share."""
    summary = result.summary
    endpoint = result.graph.sources.endpoint
    return {
        "requests": endpoint.requests if endpoint else 0,
        **asdict(summary.contents),
        "engine": summary.engine.name,
        "notes": summary.notes,
        "left_out": summary.left_out,
    }


def print_json(figures: Any) -> None:
    """Print one line of JSON. The figures may hold dataclasses and NumPy's numbers."""
    from sparqlmine.formats.predictions.table import as_json
    from sparqlmine.results.record import Prediction

    def plain(value: Any) -> Any:
        if isinstance(value, Prediction):
            return as_json(value)
        return value.item() if hasattr(value, "dtype") else asdict(value)  # NumPy's, or a dataclass

    print(json.dumps(figures, default=plain, ensure_ascii=False))


def print_table(
    title: str,
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    text_columns: Iterable[int] = (0,),
) -> None:
    """Print a table under its title. `text_columns` are set flush left, and the others right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    left = set(text_columns)
    for place, name in enumerate(header):
        table.add_column(Text(name), justify="left" if place in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    print(f"\n{title}\n")
    Console(width=None if sys.stdout.isatty() else 240).print(table)


def percent(share: float | None) -> str:
    """A share as a percentage, or a dash if there was nothing to count."""
    return "-" if share is None else f"{share:.1%}"


def interval(share: Share) -> str:
    """A share with its 95% interval, such as "81.0% (73% to 88%)"."""
    if share.value is None:
        return "-"
    return f"{share.value:.1%} ({share.low:.0%} to {share.high:.0%})"


def band_range(band: Band) -> str:
    """The confidences that a band covers, such as "0.5 to 0.6"."""
    return f"{band.low:.1f} to {band.high:.1f}"
