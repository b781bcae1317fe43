"""Gets a job's predictor, and keeps what was trained with the opened graph.

The module is apart because it imports the model's heavy libraries.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from sparqlmine.api.jobs import Job
from sparqlmine.counting.choice import index_engine
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.counting.protocol import Engine
from sparqlmine.counting.remembering import RememberingEngine
from sparqlmine.features.evidence import Evidence
from sparqlmine.features.mentions import Mentions
from sparqlmine.formats.overwriting import is_unchanged
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.index import Index
from sparqlmine.mining.budget import Budget
from sparqlmine.mining.workers import ONE_THREAD, Workers
from sparqlmine.model.saving import Arrays, Learned, read_model
from sparqlmine.tasks.method import Method
from sparqlmine.tasks.predictor import Predictor
from sparqlmine.tasks.questions.chains import LONGEST, Chains
from sparqlmine.tasks.questions.ranker import Ranker

Value = TypeVar("Value")
_RANKER_FACTS = 3_000
"""The ranker learns from so many hidden facts."""


def kept(graph: Graph, slot: Hashable, key: object, make: Callable[[], Value]) -> Value:
    """What `make` gave the last time that the slot was filled, if its key and scope were these."""
    key = graph.reading.scope, key
    if slot not in graph.kept or graph.kept[slot][0] != key:
        graph.kept.pop(slot, None)  # so that the old and the new are never both in memory
        graph.kept[slot] = key, make()
    value: Value = graph.kept[slot][1]
    return value


def learned_on(graph: Graph, file: Path | None) -> tuple[Learned, list[str]]:
    """What has been trained on the graph so far, or else read from the file and added since; and
    the parts that the file had."""

    def read() -> tuple[Learned, list[str]]:
        if file is None:
            return Learned(), []
        # Rules from a file that someone has edited might not have the counts that it gives.
        learned = read_model(file, graph.edges if file.is_file() and is_unchanged(file) else None)
        return learned, learned.trained

    status = file.stat() if file and file.exists() else None
    state = status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return kept(graph, ("learned", graph.reading.scope, file), state, read)


def evidence_of(
    graph: Graph, workers: Workers = ONE_THREAD, *, with_links: bool = True
) -> Evidence:
    engine = index_engine(graph)
    if len(graph.edges.links) and not with_links:
        edges = replace(graph.edges, links=graph.edges.links[:0], paper_links=False)
        engine = IndexEngine(Index(edges), graph.scope)
    attributes = graph.attributes
    mentions = Mentions(attributes.texts, attributes.names) if attributes.texts else None
    return workers.shared(Evidence.of, workers.sent(engine), attributes, mentions)


def predictor_for(
    job: Job, method: Method, learned: Learned | None, evidence: Evidence
) -> Predictor:
    """The model learns from the same relations, whichever of them the user asks about."""
    mirrors = replace(job, heads=(), with_entailed=False).mirrors
    return Predictor(evidence, method.searching(mirrors=mirrors), job.workers, learned or Learned())


def kept_predictor(job: Job, method: Method, learned: Learned | None) -> tuple[Predictor, Engine]:
    """A predictor for the triples of any relation, and an engine that counts their reasons."""
    graph = job.graph
    if not (method.budget or method.search.richer):  # which learn only from the named heads
        method = method.searching(heads=tuple(filter(graph.scope.is_head, graph.relations)))
    method = method.searching(mirrors=frozenset())

    def make() -> tuple[Predictor, Engine]:
        evidence = evidence_of(graph)
        predictor = predictor_for(job, method, learned, evidence)
        for task in filter(None, (predictor.task, predictor.links)):
            task.keep_candidates()
        return predictor, RememberingEngine(evidence.engine)

    return kept(graph, "predictor", (method, learned), make)


def kept_ranker(job: Job, predictor: Predictor, budget: Budget, seed: int) -> Ranker:
    """One ranker serves all relations, so that no later question has to wait for another."""
    learned, evidence = predictor.learned, predictor.features.evidence
    name = "questions" + f" with --seed {seed}" * bool(seed)

    def make() -> Ranker:
        saved = {} if budget else learned.chains.get(name, {})
        known = {arrow: (_chains(to), _chains(back)) for arrow, (to, back) in saved.items()}
        relations = list(filter(job.graph.scope.is_head, evidence.edges.facts))
        ranker = Ranker(evidence, relations, budget, seed, job.jobs, known)
        own = name + f" after {ranker.reach.steps} steps" * bool(ranker.reach.notes)
        if own not in learned.rankers:
            learned.rankers[own] = ranker.train(_RANKER_FACTS, {})
        ranker.trees, found = learned.rankers[own], ranker.finder.learned
        learned.chains[own] = {arrow: [one._asdict() for one in found[arrow]] for arrow in found}
        return ranker

    return kept(job.graph, "ranker", (predictor, budget), make)


def _chains(saved: Arrays) -> Chains:
    """JSON loses the width of a table that has no rows."""
    return Chains(**saved | {"arrows": saved["arrows"].reshape(-1, LONGEST).astype("int32")})
