"""`evaluate_links`, `evaluate_facts` and `evaluate_release`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from sparqlmine.api.options import (
    GraphOptions,
    Options,
    graph_of,
    heads_of,
    jobs_of,
    require_facts,
    require_links,
    thresholds_of,
)
from sparqlmine.api.results import Predictions
from sparqlmine.counting.choice import index_engine, require_memory
from sparqlmine.errors import UsageError
from sparqlmine.evaluation.plots import save_plots
from sparqlmine.evaluation.release import ReleaseReport, check_release
from sparqlmine.graph.graph import Contents, Graph
from sparqlmine.graph.sources import PathLike, Source
from sparqlmine.output.prediction_reading import read_explanations
from sparqlmine.prediction.methods import Method

if TYPE_CHECKING:
    from sparqlmine.evaluation.holdout import ScorerReport

SCORERS = ("calibrated", "noisy-or", "max")
WITHOUT_RULES = "calibrated-without-rules"
"""The calibrated scorer on the same proposals, but blind to which rules made them."""


@dataclass(frozen=True)
class Evaluation:
    contents: Contents
    hidden_facts: int
    scorers: dict[str, ScorerReport]

    def plot(self, path: PathLike) -> None:
        """Draw precision against recall and against stated confidence, as .png, .svg or .pdf."""
        save_plots({name: report.overall for name, report in self.scorers.items()}, Path(path))


def evaluate_links(
    source: Source | Graph,
    *,
    scorers: Iterable[str] = SCORERS,
    seed: int = 0,
    **options: Unpack[Options],
) -> Evaluation:
    """Hide the facts behind one linked pair in ten, and see how well `semantify` finds them."""
    return _evaluate(source, scorers, seed, options, on_links=True)


def evaluate_facts(
    source: Source | Graph,
    *,
    scorers: Iterable[str] = SCORERS,
    seed: int = 0,
    **options: Unpack[Options],
) -> Evaluation:
    """Hide one fact in ten, and see how well `predict` finds them."""
    return _evaluate(source, scorers, seed, options, on_links=False)


def evaluate_release(
    predictions: Predictions | PathLike, later: Source | Graph, **options: Unpack[GraphOptions]
) -> ReleaseReport:
    """The share of predictions that a later version of the graph states, by band of confidence."""
    if isinstance(predictions, Predictions):
        proposed = list(predictions.explanations())
    else:
        proposed = read_explanations(Path(predictions))
    graph = graph_of(later, options, GraphOptions)
    triples = graph.triples
    require_facts(graph)
    return check_release(proposed, triples)


def _evaluate(
    source: Source | Graph,
    scorers: Iterable[str],
    seed: int,
    options: Mapping[str, Any],
    *,
    on_links: bool,
) -> Evaluation:
    from sparqlmine.evaluation.holdout import HoldOut

    if options.get("engine") == "sparql":
        raise UsageError("Facts are hidden in memory, so an evaluation uses the index engine.")
    graph, jobs = graph_of(source, options), jobs_of(options)
    heads, limits = heads_of(graph, options), thresholds_of(options)
    methods = {}
    for name in [scorers] if isinstance(scorers, str) else scorers:
        scorer: Any = "calibrated" if name == WITHOUT_RULES else name
        method = Method.usual(scorer, on_links, heads, limits, seed)
        methods[name] = replace(method, with_rule_evidence=name != WITHOUT_RULES)
    require_memory(graph, "An evaluation", "Use --include")
    engine = index_engine(graph)
    require_facts(graph, heads)
    if on_links:
        require_links(graph)
    holdout = HoldOut(engine, heads, seed, on_links=on_links)
    reports = {name: holdout.judge(method, jobs) for name, method in methods.items()}
    return Evaluation(graph.contents, sum(map(len, holdout.hidden.values())), reports)
