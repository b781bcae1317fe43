"""`triads` and `evaluate_triads`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sparqlmine.api.graphs import open_graph
from sparqlmine.api.jobs import Job
from sparqlmine.api.keywords import takes
from sparqlmine.api.learning import evidence_of, predictor_for
from sparqlmine.api.proposing import ALL_LEFT_OUT, PredictionRun
from sparqlmine.api.results import Predictions, Rules
from sparqlmine.counting.choice import index_engine
from sparqlmine.evaluation.triads import (
    GraphShape,
    StepOne,
    StepTwo,
    judge_step_one,
    judge_step_two,
)
from sparqlmine.formats.files import output_format
from sparqlmine.formats.overwriting import PAIRS, forcing
from sparqlmine.formats.prediction_writing import Run
from sparqlmine.formats.triad_tables import TriadTables
from sparqlmine.graph.contents import Contents
from sparqlmine.graph.lookup import require_relation
from sparqlmine.messages import naming_keywords
from sparqlmine.model.saving import Learned
from sparqlmine.predictions.proposals import Proposals
from sparqlmine.rules.rule import best_first
from sparqlmine.settings import TriadEvaluationSettings, TriadSettings, listed
from sparqlmine.sources.source import PathLike
from sparqlmine.tasks.method import Method
from sparqlmine.tasks.triads.centrality import Network
from sparqlmine.tasks.triads.finder import Finder, Plan
from sparqlmine.tasks.triads.taxonomy import hierarchical_relations

DEFAULT_MIN_CONFIDENCE = 0.1
_WITHOUT_MEMORY = "Use `predict --scorer noisy-or`"


class Connections(Predictions):
    """Predictions from triads, with the pairs and data sets behind them."""

    def __init__(
        self, proposals: Proposals, rules: Rules, run: Run, learned: Learned | None, finder: Finder
    ) -> None:
        super().__init__(proposals, rules, run, learned)
        self._tables = TriadTables(finder)

    @naming_keywords(force="force=True")
    def save_pairs(self, path: PathLike, *, force: bool = False) -> None:
        """Write every open pair with its score in step one, as .csv."""
        with forcing(force):
            output_format(Path(path), ("csv",), self.inputs, PAIRS)
            self._tables.save_pairs(Path(path))

    @naming_keywords(force="force=True")
    def save_sets(self, folder: PathLike, *, force: bool = False) -> None:
        """Write dbp0.csv to dbp3.csv."""
        with forcing(force):
            self._tables.save_sets(Path(folder), self.inputs)


@takes(TriadSettings)
def triads(settings: TriadSettings) -> Connections:
    """Propose facts between second-degree neighbours, from the structure of the facts alone.

    >>> connections = sparqlmine.triads("examples/cities.ttl", method="apriori")
    >>> connections.save_pairs("pairs.csv")
    """
    with open_graph.run(settings) as graph:
        job = Job.for_learning(graph, settings, "triads", _WITHOUT_MEMORY)
        run = PredictionRun("triads", settings, job, DEFAULT_MIN_CONFIDENCE, learns=True)
        plan, method, hierarchical = _planned(job, settings)
        graph, least = job.graph, run.selection.min_confidence
        finder = Finder(graph.edges, graph.scope.subject_class, plan)
        evidence = evidence_of(graph, with_links=False)
        predictor = predictor_for(job, method, run.learned, evidence)
        heads = run.selected(
            list(map(run.keeper(evidence.engine), finder.propose(predictor, least)))
        )
        proposals = Proposals(heads, graph.edges.terms, on_links=True)
        if names := ", ".join(map(graph.names.short, hierarchical)):
            run.notes.append(
                f"Not proposed, as hierarchical: {names}. --hierarchical none allows them."
            )
        if not len(proposals):
            run.notes.append(ALL_LEFT_OUT if proposals.left_out else _why_empty(finder, least))
        recorded: dict[str, object] = {"method": settings.method, "seed": settings.seed}
        recorded |= {"head": job.heads, "hierarchical": hierarchical}
        rules = best_first(rule for head in heads for rule in head.rules)
        kind = partial(Connections, finder=finder)
        return run.result(proposals, predictor.scorer, rules, recorded, kind=kind)


def _why_empty(finder: Finder, least: float) -> str:
    closed = finder.training.triads.closed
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


@takes(TriadEvaluationSettings)
def evaluate_triads(settings: TriadEvaluationSettings) -> TriadEvaluation:
    """Judge step one by the links, which training never sees, and step two by hidden facts.

    >>> list(sparqlmine.evaluate_triads("examples/cities.ttl", method="apriori").graphs)
    ['facts', 'links']
    """
    with open_graph.run(settings) as graph:
        job = Job.for_learning(graph, settings, "triads", _WITHOUT_MEMORY)
        plan, method, _ = _planned(job, settings)
        graph, edges, seed = job.graph, job.graph.edges, settings.seed
        finder = Finder(edges, graph.scope.subject_class, plan)
        shapes, step_one = {"facts": GraphShape.of(finder.graph.network, seed, job.jobs)}, None
        if len(edges.links):
            shapes["links"] = GraphShape.of(Network(edges.links, len(edges.terms)), seed, job.jobs)
            links = finder.in_cleaned_graph(edges.links)
            step_one = judge_step_one(finder.graph, links, seed, job.jobs)
        train = partial(predictor_for, job, method, Learned())
        step_two = judge_step_two(evidence_of(graph, with_links=False), plan, train)
        return TriadEvaluation(graph.contents_with_attributes, step_one, step_two, shapes)


def _planned(
    job: Job, settings: TriadSettings | TriadEvaluationSettings
) -> tuple[Plan, Method, list[str]]:
    """How to find pairs, how to score their facts, and the relations that are never proposed."""
    job.check()
    graph, given = job.graph, listed(settings.hierarchical)
    if given:
        hierarchical = frozenset(graph.names.iri(text) for text in given if text != "none")
        for relation in sorted(hierarchical):
            require_relation(graph, relation)
    else:
        hierarchical = hierarchical_relations(index_engine(graph), job.jobs).difference(job.heads)
    wanted = frozenset(job.heads or filter(graph.scope.is_head, graph.relations)) - hierarchical
    method = Method.usual("calibrated", False, tuple(sorted(wanted)), {}, settings.seed)
    return Plan(settings.method, wanted, settings.seed, job.jobs), method, sorted(hierarchical)
