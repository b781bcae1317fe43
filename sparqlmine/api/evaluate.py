"""`evaluate_links`, `evaluate_facts` and `evaluate_release`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from sparqlmine.api.jobs import Job, require_facts
from sparqlmine.api.options import (
    GraphOptions,
    SearchOptions,
    budget_of,
    check_seed,
    graph_of,
    heads_of,
    open_graph,
    richer_of,
    thresholds_of,
)
from sparqlmine.api.results import Predictions
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.evaluation.plots import save_plots
from sparqlmine.evaluation.release import ReleaseReport, check_release
from sparqlmine.formats.prediction_reading import read_predictions
from sparqlmine.graph.contents import Contents
from sparqlmine.graph.graph import Graph
from sparqlmine.mining.languages import closed_rules
from sparqlmine.mining.search import Search
from sparqlmine.mining.thresholds import Thresholds
from sparqlmine.sources.source import PathLike, Source
from sparqlmine.tasks.method import Method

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
    **options: Unpack[SearchOptions],
) -> Evaluation:
    """Hide the facts behind one linked pair in ten, and see how well `semantify` finds them."""
    return _evaluate(source, scorers, seed, options, on_links=True)


def evaluate_facts(
    source: Source | Graph,
    *,
    scorers: Iterable[str] = SCORERS,
    seed: int = 0,
    **options: Unpack[SearchOptions],
) -> Evaluation:
    """Hide one fact in ten, and see how well `predict` finds them."""
    return _evaluate(source, scorers, seed, options, on_links=False)


def evaluate_release(
    predictions: Predictions | PathLike,
    later: Source | Graph,
    *,
    earlier: Source | None = None,
    **options: Unpack[GraphOptions],
) -> ReleaseReport:
    """The share of predictions that a later version of the graph states, by band of confidence.

    `earlier` is the version that they were made from. It shows more of them to be no news, where
    the later version makes two IRIs aliases.
    """
    if isinstance(predictions, Predictions):
        proposed = list(predictions)
    else:
        proposed = list(read_predictions(Path(predictions)))
    graph = graph_of(later, options, GraphOptions)
    triples = graph.read()
    require_facts(graph)
    for relation in sorted({one.predicate for one in proposed}):
        if relation not in triples.by_predicate and relation not in graph.scope.path_of:
            raise SparqlmineError(
                f"The later version has no {graph.names.short(relation)}, which was predicted. "
                "Add the file that holds it, or give the same --path and --base as before."
            )
    graph.finish()
    before = None
    if earlier is not None:
        old = open_graph(earlier, **options)
        before = old.read()
        old.finish()
    return check_release(proposed, triples, graph.scope, before)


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
    check_seed(seed)
    graph = graph_of(source, options, SearchOptions)
    heads, limits = heads_of(graph, options), thresholds_of(options)
    methods = {}
    for name in [scorers] if isinstance(scorers, str) else scorers:
        scorer: Any = "calibrated" if name == WITHOUT_RULES else name
        method = Method.usual(scorer, on_links, heads, limits, seed, **richer_of(options))
        method = replace(method, budget=budget_of(options) or None)
        methods[name] = replace(method, with_rule_evidence=name != WITHOUT_RULES)
    graph.require_memory("An evaluation", "Use --include", learning=True)
    job = Job.on(graph, {**options, "engine": "index"})
    job.check(links=on_links)
    from sparqlmine.api.learning import evidence_of

    graph, evidence = job.graph, evidence_of(job.graph)
    sought = Search(closed_rules, Thresholds(), heads, mirrors=job.mirrors).large_heads(
        evidence.engine
    )
    holdout = HoldOut(evidence, sought, seed, on_links=on_links)
    reports = {
        name: holdout.judge(method.searching(mirrors=job.mirrors), job.workers)
        for name, method in methods.items()
    }
    graph.finish()
    return Evaluation(graph.contents, sum(map(len, holdout.hidden.values())), reports)
