"""`triads` and `evaluate_triads`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from sparqlmine.api.jobs import Job
from sparqlmine.api.learning import evidence_of, learned_in, predictor_for
from sparqlmine.api.options import GraphOptions, Iris, check_seed, graph_of, listed
from sparqlmine.api.results import Predictions, Rules
from sparqlmine.api.runs import rejected_in, run_of
from sparqlmine.counting.choice import index_engine
from sparqlmine.errors import UsageError
from sparqlmine.evaluation.triads import (
    GraphShape,
    StepOne,
    StepTwo,
    judge_step_one,
    judge_step_two,
)
from sparqlmine.formats.files import output_format
from sparqlmine.formats.prediction_writing import Run
from sparqlmine.formats.triad_tables import TriadTables
from sparqlmine.graph.contents import Contents
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import require_relation
from sparqlmine.model.saving import Learned
from sparqlmine.predictions.proposals import HeadProposals, Proposals
from sparqlmine.predictions.selection import Selection
from sparqlmine.rules.rule import best_first
from sparqlmine.sources.source import PathLike, Source
from sparqlmine.tasks.method import Method
from sparqlmine.tasks.predictor import TOO_LITTLE
from sparqlmine.tasks.triads.centrality import Network
from sparqlmine.tasks.triads.finder import Finder, Plan
from sparqlmine.tasks.triads.pair_scores import METHODS, MethodName
from sparqlmine.tasks.triads.taxonomy import hierarchical_relations


class TriadOptions(GraphOptions, total=False):
    heads: Iris | None
    hierarchical: Iris | None
    """Relations that are never proposed, or `none`. Found from the data unless given."""
    entailed: bool | None
    jobs: int | None


class Connections(Predictions):
    """Predictions from triads, with the pairs and data sets behind them."""

    def __init__(self, proposals: Proposals, rules: Rules, run: Run, finder: Finder) -> None:
        super().__init__(proposals, rules, run)
        self._tables = TriadTables(finder)

    def save_pairs(self, path: PathLike) -> None:
        """Write every open pair with its score in step one, as .csv."""
        output_format(Path(path), ("csv",), self.graph.paths)
        self._tables.save_pairs(Path(path))

    def save_sets(self, folder: PathLike) -> None:
        """Write dbp0.csv to dbp3.csv."""
        self._tables.save_sets(Path(folder), self.graph.paths)


def triads(
    source: Source | Graph,
    *,
    method: MethodName = "combined",
    min_confidence: float = 0.1,
    only_missing: bool = False,
    top: int | None = None,
    verdicts: PathLike | Iterable[PathLike] | None = None,
    model: PathLike | None = None,
    seed: int = 0,
    **options: Unpack[TriadOptions],
) -> Connections:
    """Propose facts between second-degree neighbours, from the structure of the facts alone."""
    selection = Selection(min_confidence, only_missing, top, bool(options.get("entailed")))
    rejected = rejected_in(verdicts)
    learned = learned_in(model)
    job, plan, hierarchical = _prepared(source, method, seed, options)
    graph, ontology_filter = job.graph, job.ontology_filter(rejected)
    finder = Finder(graph.edges, graph.scope.subject_class, plan)
    usual = Method.usual("calibrated", False, tuple(sorted(plan.relations)), {}, seed)
    predictor = predictor_for(job, usual, learned, evidence_of(graph, with_links=False))
    heads = [
        HeadProposals.of(
            scored,
            selection=selection,
            ontology_filter=ontology_filter,
            engine=predictor.features.evidence.engine,
        )
        for scored in finder.propose(predictor, min_confidence)
    ]
    proposals = Proposals(heads, graph.edges.terms, on_links=True)
    names = ", ".join(map(graph.names.short, sorted(hierarchical)))
    notes = (
        [f"Not proposed, as hierarchical: {names}. --hierarchical none lifts that."]
        if names
        else []
    )
    if not len(proposals):
        notes.append(_why_empty(finder, min_confidence, bool(proposals.left_out)))
    elif predictor.scorer == "bound":
        notes.append(TOO_LITTLE)
    rules = best_first(rule for head in heads for rule in head.rules)
    settings = {
        "method": method,
        "seed": seed,
        "head": job.heads,
        "hierarchical": sorted(hierarchical),
    }
    run = run_of("triads", predictor.scorer, settings, selection, graph, [proposals.digest], rules)
    summary = job.summary(notes, 0, proposals.left_out)
    result = Connections(proposals, Rules(rules, graph, summary), run, finder)
    result.learned = learned
    graph.finish()
    return result


def _why_empty(finder: Finder, least: float, any_was_confident: bool) -> str:
    closed = finder.training.triads.closed
    if any_was_confident:
        return "No predictions: all that were confident enough were left out, as counted above."
    if closed.all():
        return "No predictions: there is no path A → B → C whose ends are not yet connected."
    if not closed.any():
        return "No predictions: no triad is closed, so nothing shows how they close."
    return f"No predictions: no open triad reaches --min-confidence {least}."


@dataclass(frozen=True)
class TriadEvaluation:
    contents: Contents
    step_one: StepOne | None
    """None if no open triad has a link."""
    step_two: StepTwo
    graphs: dict[str, GraphShape]


def evaluate_triads(
    source: Source | Graph,
    *,
    method: MethodName = "combined",
    seed: int = 0,
    **options: Unpack[TriadOptions],
) -> TriadEvaluation:
    """Judge step one by the links, which training never sees, and step two by hidden facts."""
    job, plan, _ = _prepared(source, method, seed, options)
    graph, edges = job.graph, job.graph.edges
    finder = Finder(edges, graph.scope.subject_class, plan)
    shapes, step_one = {"facts": GraphShape.of(finder.graph.network, seed, job.jobs)}, None
    if len(edges.links):
        shapes["links"] = GraphShape.of(Network(edges.links, len(edges.terms)), seed, job.jobs)
        step_one = judge_step_one(
            finder.graph, finder.in_cleaned_graph(edges.links), seed, job.jobs
        )
    usual = Method.usual("calibrated", False, tuple(sorted(plan.relations)), {}, seed)
    step_two = judge_step_two(
        evidence_of(graph, with_links=False), plan, partial(predictor_for, job, usual, Learned())
    )
    result = TriadEvaluation(graph.contents, step_one, step_two, shapes)
    graph.finish()
    return result


def _prepared(
    source: Source | Graph, method: str, seed: int, options: Mapping[str, Any]
) -> tuple[Job, Plan, frozenset[str]]:
    if method not in METHODS:
        raise UsageError(f"There is no method {method!r}. Choose combined, apriori or kmeans.")
    check_seed(seed)
    graph = graph_of(source, options, TriadOptions)
    graph.require_memory("triads", "Use `predict --scorer noisy-or`", learning=True)
    job = Job.on(graph, {**options, "engine": "index"})
    job.check()
    graph, given = job.graph, listed(options.get("hierarchical"))
    if given:
        hierarchical = frozenset(graph.names.iri(text) for text in given if text != "none")
        for relation in sorted(hierarchical):
            require_relation(graph, relation)
    else:
        hierarchical = hierarchical_relations(index_engine(graph), job.jobs).difference(job.heads)
    wanted = frozenset(job.heads or filter(graph.scope.is_head, graph.relations)) - hierarchical
    return job, Plan(method, wanted, seed, job.jobs), hierarchical
