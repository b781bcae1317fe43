"""`evaluate_ranking`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparqlmine.answering.training import train as trained
from sparqlmine.api.jobs import require_facts
from sparqlmine.api.options import check_seed, jobs_of, open_graph
from sparqlmine.arrays import Ints, contains, distinct, joined, pack, unpack
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.evaluation.ranking import rank_all
from sparqlmine.evaluation.ranking_files import as_anyburl, as_json
from sparqlmine.formats.files import output_format, write_text
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.index import Index
from sparqlmine.mining.budget import Budget
from sparqlmine.sources.source import PathLike, Source
from sparqlmine.terms.scope import Patterns

_EXAMPLE_FACTS = 15_000


@dataclass(frozen=True)
class RankingReport:
    mrr: float
    hits_at_1: float
    hits_at_3: float
    hits_at_10: float
    queries: int
    """Two for each test triple."""
    entities: int
    scorer: str
    steps: int
    notes: list[str]


def evaluate_ranking(
    train: Source,
    valid: Source | None,
    test: Source,
    *,
    save_rankings: PathLike | None = None,
    time_limit: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    base: str | None = None,
) -> RankingReport:
    """Learn rules from `train` and the scorer from `valid`, and rank both ends of `test`."""
    check_seed(seed)
    budget, threads = Budget(time_limit, steps), jobs_of({"jobs": jobs})
    graphs = [
        open_graph(split, base=base, preset="none") for split in (train, test, valid) if split
    ]
    training, testing, *validation = graphs
    inputs = [path for graph in graphs for path in graph.paths]
    ending = save_rankings and output_format(Path(save_rankings), ("jsonl", "txt"), inputs)
    for graph in graphs:
        graph.read()
        require_facts(graph)
    # The test split's new entities come last, so that they change no number before them.
    terms = sorted({iri for graph in (training, *validation) for iri in _entities(graph)})
    terms += sorted(set(_entities(testing)).difference(terms))
    known, asked, *held_out = (_facts(graph, terms) for graph in graphs)
    edges = Edges(terms, known, np.zeros(0, np.int64), {}, Patterns(), paper_links=False)
    lessons = {
        r: k[~contains(known[r], k)] for own in held_out for r, k in own.items() if r in known
    }
    engine = IndexEngine(Index(edges), training.scope)
    answerer = trained(engine, list(known), lessons, _EXAMPLE_FACTS, budget, seed, threads)
    true = {
        r: distinct(joined([own[r] for own in (known, asked, *held_out) if r in own]))
        for r in asked
    }
    ranked = rank_all(answerer, asked, true, len(terms), threads)
    if save_rankings:
        write = as_json if ending == "jsonl" else as_anyburl
        write_text(Path(save_rankings), write(ranked, terms, training.names))
    ranks, notes = np.array([one.rank for one in ranked.values()]), answerer.reach.notes
    if repeated := sum(
        int(contains(known[r], keys).sum()) for r, keys in asked.items() if r in known
    ):
        notes.append(
            f"{repeated:,} test triples are also in the training split, and are never proposed."
        )
    for graph in graphs:
        graph.finish()
    hits_at_1, hits_at_3, hits_at_10 = (float((ranks <= k).mean()) for k in (1, 3, 10))
    return RankingReport(
        float((1 / ranks).mean()),
        hits_at_1,
        hits_at_3,
        hits_at_10,
        len(ranks),
        len(terms),
        answerer.scorer.name,
        answerer.reach.steps,
        notes,
    )


def _entities(graph: Graph) -> list[str]:
    used = distinct(np.concatenate(unpack(joined(list(graph.edges.facts.values())))))
    return [graph.edges.terms[entity] for entity in used.tolist()]


def _facts(graph: Graph, terms: list[str]) -> dict[str, Ints]:
    place = {iri: number for number, iri in enumerate(terms)}
    ids = np.array([place.get(iri, -1) for iri in graph.edges.terms], np.int32)
    return {
        r: np.sort(pack(*(ids[ends] for ends in unpack(keys))))
        for r, keys in graph.edges.facts.items()
    }
