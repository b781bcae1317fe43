"""The step that `semantify`, `predict`, questions and `triads` share: getting their model."""

from dataclasses import replace
from pathlib import Path

from sparqlmine.api.jobs import Job
from sparqlmine.counting.choice import index_engine
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.features.evidence import Evidence
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.index import Index
from sparqlmine.model.saving import Learned, read_model
from sparqlmine.sources.source import PathLike
from sparqlmine.tasks.method import Method
from sparqlmine.tasks.predictor import Predictor


def evidence_of(graph: Graph, *, with_links: bool = True) -> Evidence:
    from sparqlmine.graph.attributes import Attributes

    engine = index_engine(graph)
    if len(graph.edges.links) and not with_links:
        edges = replace(graph.edges, links=graph.edges.links[:0], paper_links=False)
        engine = IndexEngine(Index(edges), graph.scope)
    return Evidence.of(engine, getattr(graph, "attributes", Attributes()))


def learned_in(model: PathLike | None) -> Learned:
    return Learned() if model is None else read_model(Path(model))


def predictor_for(job: Job, method: Method, learned: Learned, evidence: Evidence) -> Predictor:
    """The model learns from the same relations, whichever of them the user asks about."""
    mirrors = replace(job, heads=()).mirrors
    return Predictor(evidence, method.searching(mirrors=mirrors), job.workers, learned)
