"""Gets a job's predictor. The module is apart because it imports the model's heavy libraries."""

from dataclasses import replace

from sparqlmine.api.jobs import Job
from sparqlmine.counting.choice import index_engine
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.features.evidence import Evidence
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.index import Index
from sparqlmine.mining.workers import ONE_THREAD, Workers
from sparqlmine.model.saving import Learned
from sparqlmine.tasks.method import Method
from sparqlmine.tasks.predictor import Predictor


def evidence_of(
    graph: Graph, workers: Workers = ONE_THREAD, *, with_links: bool = True
) -> Evidence:
    engine = index_engine(graph)
    if len(graph.edges.links) and not with_links:
        edges = replace(graph.edges, links=graph.edges.links[:0], paper_links=False)
        engine = IndexEngine(Index(edges), graph.scope)
    return workers.shared(Evidence.of, workers.sent(engine), graph.attributes)


def predictor_for(
    job: Job, method: Method, learned: Learned | None, evidence: Evidence
) -> Predictor:
    """The model learns from the same relations, whichever of them the user asks about."""
    mirrors = replace(job, heads=(), with_entailed=False).mirrors
    return Predictor(evidence, method.searching(mirrors=mirrors), job.workers, learned or Learned())
