"""`evaluate_ranking`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparqlmine.answering.training import train as trained
from sparqlmine.api.jobs import require_facts
from sparqlmine.api.options import check_seed, jobs_of, open_graph
from sparqlmine.arrays import Ints, contains, distinct, joined, pack, unpack
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.evaluation.ranking import Query, Ranked, rank_all
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.index import Index
from sparqlmine.graph.names import Names
from sparqlmine.graph.scope import Patterns
from sparqlmine.graph.sources import PathLike, Source
from sparqlmine.mining.budget import Budget
from sparqlmine.output.files import output_format, write_text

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
    inputs = [path for graph in graphs for path in graph.paths]
    ending = save_rankings and output_format(Path(save_rankings), ("jsonl", "txt"), inputs)
    for graph in graphs:
        graph.read()
        require_facts(graph)
    # The test split's new entities come last, so that they change no number before them.
    terms = sorted({iri for graph in graphs if graph is not graphs[1] for iri in _entities(graph)})
    terms += sorted(set(_entities(graphs[1])).difference(terms))
    known, asked, *held_out = (_facts(graph, terms) for graph in graphs)
    edges = Edges(terms, known, np.zeros(0, np.int64), {}, Patterns(), paper_links=False)
    lessons = {
        r: k[~contains(known[r], k)] for own in held_out for r, k in own.items() if r in known
    }
    engine = IndexEngine(Index(edges), graphs[0].scope)
    answerer = trained(engine, list(known), lessons, _EXAMPLE_FACTS, budget, seed, threads)
    true = {
        r: distinct(joined([own[r] for own in (known, asked, *held_out) if r in own]))
        for r in asked
    }
    ranked = rank_all(answerer, asked, true, len(terms), threads)
    if save_rankings:
        write = _as_json if ending == "jsonl" else _as_anyburl
        write_text(Path(save_rankings), write(ranked, terms, graphs[0].names))
    ranks, notes = np.array([one.rank for one in ranked.values()]), answerer.reach.notes
    if repeated := sum(
        int(contains(known[r], keys).sum()) for r, keys in asked.items() if r in known
    ):
        notes.append(
            f"{repeated:,} test triples are also in the training split, and are never proposed."
        )
    for graph in graphs:
        graph.finish()
    hits = (float((ranks <= k).mean()) for k in (1, 3, 10))
    figures: Any = (float((1 / ranks).mean()), *hits, len(ranks), len(terms))
    return RankingReport(
        *figures, scorer=answerer.scorer.name, steps=answerer.reach.steps, notes=notes
    )  # type: ignore[misc]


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


def _triples(
    ranked: Mapping[Query, Ranked], terms: list[str], names: Names
) -> Iterator[tuple[list[str], list[tuple[float, list[Any]]]]]:
    """Each test triple, with the rank and the candidates for its subject and for its object."""
    written = [names.as_in_table(iri) for iri in terms]
    for relation, backward, subject, value in ranked:
        if not backward:
            sides = ranked[relation, True, value, subject], ranked[relation, False, subject, value]
            yield (
                [written[subject], names.as_in_table(relation), written[value]],
                [
                    (rank, [(written[e], s) for e, s in zip(es.tolist(), ss.tolist(), strict=True)])
                    for rank, es, ss in sides
                ],
            )


def _as_json(ranked: Mapping[Query, Ranked], terms: list[str], names: Names) -> Iterator[str]:
    for triple, sides in _triples(ranked, terms, names):
        for sought, (rank, candidates) in zip(("subject", "object"), sides, strict=True):
            row = {"triple": triple, "sought": sought, "rank": rank, "candidates": candidates}
            yield json.dumps(row, ensure_ascii=False) + "\n"


def _as_anyburl(ranked: Mapping[Query, Ranked], terms: list[str], names: Names) -> Iterator[str]:
    for triple, sides in _triples(ranked, terms, names):
        yield " ".join(triple) + "\n"
        for title, (_, candidates) in zip(("Heads", "Tails"), sides, strict=True):
            yield f"{title}: " + "".join(f"{name}\t{score}\t" for name, score in candidates) + "\n"
