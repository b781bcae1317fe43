"""Filtered ranks of test triples, as benchmarks of link prediction define them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Floats, Ints, contains, distinct, joined, pack, swapped, unpack
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.features.evidence import Evidence
from sparqlmine.graph.attributes import Attributes
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.index import Index
from sparqlmine.mining.budget import Budget
from sparqlmine.tasks.questions.candidates import Answers
from sparqlmine.tasks.questions.ranker import Ranker, ask
from sparqlmine.terms.arena import Terms
from sparqlmine.terms.scope import Patterns

_EXAMPLE_FACTS = 15_000
SAVED = 100
Query = tuple[str, bool, int, int]
"""A relation, whether its subject is sought, the given entity and the right answer."""


class Ranked(NamedTuple):
    rank: float
    entities: Ints
    """The best candidates, without the other true answers."""
    scores: Floats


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


def rank_test_split(
    training: Graph, test: Graph, validation: Sequence[Graph], budget: Budget, seed: int, jobs: int
) -> tuple[RankingReport, dict[Query, Ranked], list[str]]:
    """The figures, each query's ranking, and the IRIs of the entities in those rankings."""
    # The test split's new entities come last, so that they change no number before them.
    terms = sorted({iri for graph in (training, *validation) for iri in _entities(graph)})
    terms += sorted(set(_entities(test)).difference(terms))
    known, asked, *others = (_facts(graph, terms) for graph in (training, test, *validation))
    edges = Edges(Terms.of(terms), known, np.zeros(0, np.int64), {}, Patterns(), paper_links=False)
    evidence = Evidence.of(IndexEngine(Index(edges), training.scope), Attributes())
    held_out = {
        r: k[~contains(known[r], k)] for own in others for r, k in own.items() if r in known
    }
    ranker = Ranker(evidence, list(known), budget, seed, jobs)
    ranker.trees = ranker.train(_EXAMPLE_FACTS, held_out)
    true = {
        r: distinct(joined([own[r] for own in (known, asked, *others) if r in own])) for r in asked
    }
    ranked = _rank_all(ranker, asked, true, len(terms), jobs)
    ranks, notes = np.array([one.rank for one in ranked.values()]), ranker.reach.notes
    if repeated := sum(int(contains(known[r], k).sum()) for r, k in asked.items() if r in known):
        notes.append(
            f"{repeated:,} test triples are also in the training split, and are never proposed."
        )
    hits_at_1, hits_at_3, hits_at_10 = (float((ranks <= k).mean()) for k in (1, 3, 10))
    scorer = "calibrated" if ranker.trees else "bound"
    figures = float((1 / ranks).mean()), hits_at_1, hits_at_3, hits_at_10, len(ranks), len(terms)
    return RankingReport(*figures, scorer, ranker.reach.steps, notes), ranked, terms


def _entities(graph: Graph) -> list[str]:
    used = distinct(np.concatenate(unpack(joined(list(graph.edges.facts.values())))))
    return [graph.edges.terms[entity] for entity in used.tolist()]


def _facts(graph: Graph, terms: list[str]) -> dict[str, Ints]:
    """The graph's facts, with the places in `terms` as ids."""
    place = {iri: number for number, iri in enumerate(terms)}
    ids = np.array([place.get(iri, -1) for iri in graph.edges.terms], np.int32)
    return {
        r: np.sort(pack(*(ids[ends] for ends in unpack(keys))))
        for r, keys in graph.edges.facts.items()
    }


def _rank_all(
    ranker: Ranker, test: Mapping[str, Ints], known: Mapping[str, Ints], entities: int, jobs: int
) -> dict[Query, Ranked]:
    """`known` has the facts of all splits. What has no score is tied for last place."""
    relations = ranker.finder.index.relations

    def work(arrow: int, found: Answers) -> dict[tuple[str, bool, int], tuple[Ints, Floats]]:
        scores = ranker.shares(arrow, found)
        order = np.lexsort((found.entities, -scores, found.questions))
        questions, starts = np.unique(found.questions[order], return_index=True)
        parts = np.split(order, starts)[1:]
        return {
            (relations[arrow // 2], bool(arrow % 2), question): (found.entities[own], scores[own])
            for question, own in zip(questions.tolist(), parts, strict=True)
        }

    answers = {
        key: own
        for part in ask(ranker.finder, test, work, jobs, "Ranking")
        for key, own in part.items()
    }
    nothing, ranks = (np.zeros(0, np.int32), np.zeros(0)), {}
    for relation, facts in test.items():
        for backward in (False, True):
            true = np.sort(swapped(known[relation])) if backward else known[relation]
            for key in (swapped(facts) if backward else facts).tolist():
                question, answer = divmod(key, 1 << 32)
                low, high = true.searchsorted((question << 32, (question + 1) << 32)).tolist()
                candidates, scores = answers.get((relation, backward, question), nothing)
                kept = (candidates == answer) | ~contains(
                    true[low:high].astype(np.int32), candidates
                )
                candidates, scores = candidates[kept], scores[kept]
                rank = _mean_rank(scores, scores[candidates == answer], entities - (high - low - 1))
                ranks[relation, backward, question, answer] = Ranked(
                    rank, candidates[:SAVED], scores[:SAVED]
                )
    return ranks


def _mean_rank(scores: Floats, own: Floats, contenders: int) -> float:
    if not len(own):
        return (len(scores) + 1 + contenders) / 2
    return float((scores > own[0]).sum() + ((scores == own[0]).sum() + 1) / 2)
