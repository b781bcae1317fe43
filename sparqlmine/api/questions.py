"""`predict` for one question."""

from dataclasses import replace

from sparqlmine.api.jobs import Job, budget_of
from sparqlmine.api.learning import evidence_of, predictor_for
from sparqlmine.api.proposing import PredictionRun
from sparqlmine.api.results import Predictions
from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import entity_named
from sparqlmine.predictions.proposals import Proposals
from sparqlmine.predictions.selection import BEYOND_TOP
from sparqlmine.rules.rule import best_first
from sparqlmine.settings import NOT_FOR_A_QUESTION, PredictSettings, listed
from sparqlmine.tasks.method import Method
from sparqlmine.tasks.questions.answering import best_answers
from sparqlmine.tasks.questions.ranker import Ranker

ANSWERS = 10
_EXAMPLE_FACTS = 3_000
_SPARE = 30  # for answers that the ontology rules out


def answer(graph: Graph, settings: PredictSettings) -> Predictions:
    subject, relations = settings.subject, listed(settings.relation or settings.heads)
    if len(relations) != 1 or (subject is None) == (settings.object is None):
        raise UsageError("A question is one --relation, with either --subject or --object.")
    for one in settings.changed(PredictSettings):
        if one.name in NOT_FOR_A_QUESTION:
            raise UsageError(
                f"A question finds its own rules, so {one.flag} has no effect. Drop it."
            )
    settings = replace(settings, heads=relations, top=settings.top or ANSWERS)
    job = Job.for_learning(graph, settings, "A question", "Use --include")
    job = job.with_constants(asked=False)
    run = PredictionRun("predict", settings, job, 0, learns=True)
    job.check()
    (head,), entity = job.heads, entity_named(job.graph, subject or settings.object or "")
    evidence, seed = evidence_of(job.graph), settings.seed
    method = Method.usual("calibrated", False, job.heads, {}, seed, constants=job.constants)
    predictor = predictor_for(job, method, run.learned, evidence)
    ranker = Ranker(evidence, [head], budget_of(settings), seed, job.jobs)
    if head not in predictor.learned.rankers:
        predictor.learned.rankers[head] = ranker.train(_EXAMPLE_FACTS, {})
    ranker.trees, index = predictor.learned.rankers[head], evidence.engine.index

    arrow = index.relation_arrow[head] + (subject is None)
    refused = sum(fact.predicate == head and entity in fact for fact in run.rejected)
    most = (settings.top or ANSWERS) + refused + _SPARE
    scored, shares = best_answers(predictor, ranker, arrow, index.id_of(entity), most)
    heads = run.selected([run.keeper(evidence.engine, shares)(scored)] if len(shares) else [])
    proposals = Proposals(heads, index.edges.terms, on_links=False, by_object=subject is None)
    proposals.left_out.pop(BEYOND_TOP, None)
    run.notes += ranker.reach.notes
    if not len(proposals):
        run.notes.append("No answers: no rule concludes one that is new and confident enough.")
    end = "subject" if subject else "object"
    recorded = {"head": head, end: entity, "seed": seed, "steps": ranker.reach.steps}
    rules = best_first(proposals.cited_rules())
    return run.result(proposals, predictor.scorer, rules, recorded, kind=Predictions)
