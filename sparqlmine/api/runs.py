"""The record of a run: its settings, and a name made from them and from its data."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path

from sparqlmine.formats.prediction_writing import Run
from sparqlmine.formats.rule_writing import RuleDescriber
from sparqlmine.formats.turtle import minted
from sparqlmine.formats.verdicts import REJECTED, latest, read_verdicts
from sparqlmine.graph.graph import Graph
from sparqlmine.predictions.selection import Selection
from sparqlmine.rules.rule import Atom, MeasuredRule
from sparqlmine.sources.source import PathLike
from sparqlmine.terms.names import Names
from sparqlmine.version import VERSION


def run_of(
    command: str,
    scorer: str,
    own: Mapping[str, object],
    selection: Selection,
    graph: Graph,
    data: Iterable[object],
    rules: Iterable[MeasuredRule],
) -> Run:
    """`own` are the command's own settings, and `data` what else it learned, with either engine."""
    scope = graph.scope
    chosen = {
        **own,
        "graph": sorted(graph.graphs.wanted),
        "include": scope.include.written(),
        "exclude": scope.exclude.written(),
        "path": [path.text(Names()) for path in scope.paths],
        "preset": scope.preset,
        "subject_class": scope.subject_class,
        **asdict(selection),
        "min_confidence": float(selection.min_confidence),
    }
    settings = {
        name.replace("_", "-"): text
        for name, value in chosen.items()
        if value is not None and value is not False
        if (text := " ".join(value) if isinstance(value, list | tuple) else str(value))
    }
    learned = [dict(graph.relations), graph.contents.types, *data, *map(RuleDescriber.name, rules)]
    name = minted("run", VERSION, command, scorer, str(settings), *map(str, learned))
    return Run(name, command, scorer, graph.sources.descriptions, settings)


def rejected_in(files: PathLike | Iterable[PathLike] | None) -> list[Atom]:
    """The facts whose latest verdict in these files is a rejection."""
    paths = [files] if isinstance(files, str | os.PathLike) else files or ()
    verdicts = latest(verdict for path in paths for verdict in read_verdicts(Path(path)))
    return [fact for fact, verdict in verdicts.items() if verdict.outcome == REJECTED]
