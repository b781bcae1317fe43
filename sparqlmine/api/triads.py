"""`triads` and `evaluate_triads`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sparqlmine.api.graphs import open_graph
from sparqlmine.api.returned.predictions import Predictions
from sparqlmine.api.returned.rules import Rules
from sparqlmine.api.steps.jobs import Job
from sparqlmine.api.steps.keywords import takes
from sparqlmine.api.steps.proposing import ALL_LEFT_OUT, PredictionRun
from sparqlmine.candidates.method import Method
from sparqlmine.candidates.triads.finder import Finder, Plan
from sparqlmine.candidates.triads.taxonomy import hierarchical_relations
from sparqlmine.counting.choice import index_engine
from sparqlmine.errors import UsageError
from sparqlmine.evaluation.triads import (
    GraphShape,
    StepOne,
    StepTwo,
    graph_shapes,
    judge_step_one,
    judge_step_two,
)
from sparqlmine.features.evidence import Evidence
from sparqlmine.formats.files import output_format
from sparqlmine.formats.overwriting import PAIRS, forcing
from sparqlmine.formats.predictions.triad_tables import TriadTables
from sparqlmine.formats.predictions.writing import Run
from sparqlmine.graph.contents import Contents
from sparqlmine.graph.lookup import require_relation
from sparqlmine.model.model import Model
from sparqlmine.model.saving import Learned
from sparqlmine.model.triad_scoring import by_apriori, by_model, on_chosen_pairs
from sparqlmine.options.messages import naming_keywords
from sparqlmine.options.values import listed
from sparqlmine.results.proposals import Proposals
from sparqlmine.rules.rule import best_first
from sparqlmine.settings import PredictSettings, TriadEvaluationSettings, TriadSettings
from sparqlmine.sources.source import PathLike

DEFAULT_MIN_CONFIDENCE = 0.1
_WITHOUT_MEMORY = "Use `predict --scorer noisy-or`"


class Connections(Predictions):
    """Predictions from triads, with the pairs and data sets behind them."""

    def __init__(
        self, proposals: Proposals, rules: Rules, run: Run, learned: Learned | None, finder: Finder
    ) -> None:
        super().__init__(proposals, rules, run, learned)
        self._tables = TriadTables(finder)

    @naming_keywords(PredictSettings, force="force=True")
    def save_pairs(self, path: PathLike, *, force: bool = False) -> None:
        """Write every open pair with its score in step one, as .csv."""
        with forcing(force):
            output_format(Path(path), ("csv",), self.inputs, PAIRS)
            self._tables.save_pairs(Path(path))

    @naming_keywords(PredictSettings, force="force=True")
    def save_sets(self, folder: PathLike, *, force: bool = False) -> None:
        """Write dbp0.csv to dbp3.csv."""
        with forcing(force):
            self._tables.save_sets(Path(folder), self.inputs)


@takes(TriadSettings)
def triads(settings: TriadSettings) -> Connections:
    """Propose facts between entities that a third one joins.

    Step one chooses the pairs by `method`, from the facts alone. Step two names their relations,
    with the confidence of `predict`, or with that of Apriori's rules if `scorer` is "apriori".

    >>> connections = sparqlmine.triads("examples/cities.ttl", method="apriori")
    >>> connections.save_pairs("pairs.csv")
    """
    learns = settings.scorer == "calibrated"
    if settings.model is not None and not learns:
        raise UsageError(f"--scorer {settings.scorer} uses no model. Drop it, or drop --model.")
    with open_graph.run(settings) as graph:
        job = Job.for_learning(graph, settings, "triads", _WITHOUT_MEMORY)
        run = PredictionRun("triads", settings, job, DEFAULT_MIN_CONFIDENCE, learns=learns)
        least = run.selection.min_confidence
        plan, method, hierarchical = _planned(job, settings, exhaustive=not least)
        graph = job.graph
        engine = index_engine(graph)
        finder = Finder(graph.edges, graph.scope.subject_class, plan)
        scorer: str = settings.scorer
        if learns:
            model = run.model(method)
            scorer = model.scorer
            confident = by_model(finder, model, least)
        else:
            confident = by_apriori(finder, engine, least)
        chosen, passed_over = on_chosen_pairs(finder, confident)
        heads = run.selected(list(map(run.keeper(engine), chosen)))
        proposals = Proposals(heads, graph.edges.terms, on_links=True)

        if hierarchical:
            names = ", ".join(map(graph.names.short, hierarchical))
            run.notes.append(
                f"Not proposed, as hierarchical: {names}. --hierarchical none allows them."
            )
        if passed_over:
            run.notes.append(
                f"Step one ({plan.method}) passed over {passed_over:,} of the pairs that step two "
                f"would connect, for a score below {finder.threshold:.2g}. "
                "--min-pair-score 0 keeps them."
            )
        if not len(proposals):
            left_out = proposals.left_out or passed_over
            run.notes.append(ALL_LEFT_OUT if left_out else _why_empty(finder, least))
        recorded = {
            "method": plan.method,
            "min_pair_score": plan.min_pair_score,
            "seed": plan.seed,
            "head": job.heads,
            "hierarchical": hierarchical,
        }
        rules = best_first(rule for head in heads for rule in head.rules)
        kind = partial(Connections, finder=finder)
        return run.result(proposals, scorer, rules, recorded, kind=kind)


def _why_empty(finder: Finder, least: float) -> str:
    closed = finder.training.triads.closed
    if closed.all():
        return "No predictions: there is no path A → B → C whose ends are not yet connected."
    if not closed.any():
        return "No predictions: no triad is closed, so nothing shows how they close."
    if not least:
        return "No predictions: too few triads like the open ones are closed."
    return f"No predictions: no open triad reaches --min-confidence {least}."


@dataclass(frozen=True)
class TriadEvaluation:
    """How well the two steps of `triads` do on a graph."""

    contents: Contents
    step_one: StepOne | None
    """None if no open triad has a link."""
    step_two: StepTwo
    graphs: dict[str, GraphShape]
    """The shape of the graph of facts, and of that of links if there are any."""


@takes(TriadEvaluationSettings)
def evaluate_triads(settings: TriadEvaluationSettings) -> TriadEvaluation:
    """Judge step one by the links, which it never sees, and both steps by hidden facts.

    >>> list(sparqlmine.evaluate_triads("examples/cities.ttl", method="apriori").graphs)
    ['facts', 'links']
    """
    with open_graph.run(settings) as graph:
        job = Job.for_learning(graph, settings, "triads", _WITHOUT_MEMORY)
        plan, method, _ = _planned(job, settings, exhaustive=True)
        graph = job.graph
        finder = Finder(graph.edges, graph.scope.subject_class, plan)
        shapes = graph_shapes(finder, graph.edges)
        step_one = judge_step_one(finder, graph.edges.links)
        method = method.without_mirrors(graph)
        train = partial(Model, method=method, workers=job.workers, learned=Learned())
        step_two = judge_step_two(Evidence.of_graph(graph), plan, train)
        return TriadEvaluation(graph.contents_with_attributes, step_one, step_two, shapes)


def _planned(
    job: Job, settings: TriadSettings | TriadEvaluationSettings, *, exhaustive: bool
) -> tuple[Plan, Method, list[str]]:
    """How to find pairs, how to score their facts, and the relations that are never proposed."""
    job.check()
    graph = job.graph
    given = listed(settings.hierarchical)
    if given:
        hierarchical = frozenset(graph.names.iri(text) for text in given if text != "none")
        for relation in sorted(hierarchical):
            require_relation(graph, relation)
    else:
        hierarchical = hierarchical_relations(index_engine(graph), job.jobs).difference(job.heads)
    wanted = frozenset(job.heads or filter(graph.scope.is_head, graph.relations)) - hierarchical
    plan = Plan(
        settings.method, wanted, settings.seed, job.jobs, settings.min_pair_score, exhaustive
    )
    method = Method.usual("calibrated", False, tuple(sorted(wanted)), {}, settings.seed)
    return plan, method, sorted(hierarchical)
