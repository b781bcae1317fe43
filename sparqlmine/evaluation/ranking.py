"""Filtered ranks of test triples, as benchmarks of link prediction define them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.features.evidence import Evidence
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.index.index import Index
from sparqlmine.graph.literals.attributes import Attributes
from sparqlmine.mining.budget import Budget
from sparqlmine.questions.ranker import Ranker, ask
from sparqlmine.questions.shortlists import JOINED_PAIRS, Answers
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    joined,
    pack,
    swapped,
    unpack,
)
from sparqlmine.terms.arena import Terms
from sparqlmine.terms.scope import Patterns

_EXAMPLE_FACTS = 15_000
SAVED = 100
Query = tuple[str, bool, int, int]
"""A relation, whether its subject is sought, the given entity and the right answer."""


class Ranked(NamedTuple):
    """The filtered rank of a query's right answer, and the head of its ranking."""

    rank: float
    entities: Ints
    """The best candidates, without the other true answers."""
    scores: Floats


@dataclass(frozen=True)
class RankingReport:
    """The mean reciprocal rank and the hits over all queries of a test split."""

    mrr: float
    hits_at_1: float
    hits_at_3: float
    hits_at_10: float
    queries: int
    """Two for each test triple."""
    entities: int
    unseen: int
    """The test triples with an entity that is in none of the facts from which they are answered."""
    scorer: str
    steps: int
    notes: list[str]


class Splits(NamedTuple):
    """The graphs of a benchmark."""

    training: Graph
    validation: Graph | None
    test: Graph
    inference: Graph | None
    """The facts from which the test triples are answered, if those are not the training split."""


def rank_test_split(
    splits: Splits,
    relations: Sequence[str],
    budget: Budget,
    seed: int,
    jobs: int,
    *,
    joined_pairs: bool,
) -> tuple[RankingReport, dict[Query, Ranked], list[str]]:
    """The figures, each query's ranking, and the IRIs of the entities in those rankings.

    Only the test triples of `relations` are ranked, if any are given. `joined_pairs` lets the
    ranker see whether a fact already joins two entities.
    """
    training, validation, test, inference = splits
    terms = _entities(training, validation) if inference is None else _entities(inference)
    # The test split's new entities come last, so that they change no number before them.
    terms += sorted(set(_entities(test)).difference(terms))
    evidence = _evidence(training, terms if inference is None else _entities(training, validation))
    ranker = Ranker(evidence, list(evidence.edges.facts), budget, seed, jobs)
    held_out = {} if validation is None else _held_out(validation, evidence)
    ranker.trees = ranker.train(_EXAMPLE_FACTS, held_out, () if joined_pairs else JOINED_PAIRS)
    if inference is not None:
        evidence = _evidence(inference, terms)
        ranker = ranker.moved_to(evidence)

    asked = {
        relation: pairs
        for relation, pairs in _facts(test, terms).items()
        if relation in relations or not relations
    }
    facts_by_split = [_facts(split, terms) for split in splits if split is not None]
    true = {
        relation: distinct(
            joined([facts[relation] for facts in facts_by_split if relation in facts])
        )
        for relation in asked
    }
    ranked = _rank_all(ranker, asked, true, len(terms), jobs)
    ranks = np.array([one.rank for one in ranked.values()])
    notes = list(ranker.reach.notes)
    known = evidence.edges.facts
    repeated = sum(
        int(contains(known[relation], pairs).sum())
        for relation, pairs in asked.items()
        if relation in known
    )
    if repeated:
        split = "training split" if inference is None else "inference graph"
        notes.append(f"{repeated:,} test triples are also in the {split}, and are never proposed.")
    report = RankingReport(
        mrr=float((1 / ranks).mean()),
        hits_at_1=float((ranks <= 1).mean()),
        hits_at_3=float((ranks <= 3).mean()),
        hits_at_10=float((ranks <= 10).mean()),
        queries=len(ranks),
        entities=len(terms),
        unseen=int((_seen_ends(joined(list(asked.values())), evidence) < 2).sum()),
        scorer="calibrated" if ranker.trees else "bound",
        steps=ranker.reach.steps,
        notes=notes,
    )
    return report, ranked, terms


def _entities(*graphs: Graph | None) -> list[str]:
    """The sorted IRIs that occur in the graphs' facts."""
    found: set[str] = set()
    for edges in (graph.edges for graph in graphs if graph is not None):
        used = distinct(np.concatenate(unpack(joined(list(edges.facts.values())))))
        found.update(edges.terms[entity] for entity in used.tolist())
    return sorted(found)


def _facts(graph: Graph, terms: Iterable[str]) -> dict[str, Ints]:
    """The graph's facts among `terms`, with the places in `terms` as ids."""
    place = {iri: number for number, iri in enumerate(terms)}
    ids = np.array([place.get(iri, -1) for iri in graph.edges.terms], np.int32)
    facts = {}
    for relation, keys in graph.edges.facts.items():
        subjects, objects = (ids[ends] for ends in unpack(keys))
        facts[relation] = np.sort(pack(subjects, objects)[(subjects >= 0) & (objects >= 0)])
    return facts


def _evidence(graph: Graph, terms: list[str]) -> Evidence:
    """The graph's facts alone, without its links, types and literals."""
    facts = _facts(graph, terms)
    links = np.zeros(0, np.int64)
    edges = Edges(Terms.of(terms), facts, links, {}, Patterns(), paper_links=False)
    engine = IndexEngine(Index(edges), graph.scope)
    return Evidence(engine, Attributes(), has_links=False, mentions=None)


def _held_out(validation: Graph, evidence: Evidence) -> dict[str, Ints]:
    """The validation facts that the training split lacks, but of which it has at least one end."""
    known = evidence.edges.facts
    return {
        relation: pairs[~contains(known[relation], pairs) & (_seen_ends(pairs, evidence) > 0)]
        for relation, pairs in _facts(validation, evidence.edges.terms).items()
        if relation in known
    }


def _seen_ends(pairs: Ints, evidence: Evidence) -> Ints:
    """How many of each pair's two ends are in some fact of the graph."""
    subjects, objects = (evidence.engine.index.fact_degrees[ends] > 0 for ends in unpack(pairs))
    return subjects.astype(np.int64) + objects


def _rank_all(
    ranker: Ranker, test: Mapping[str, Ints], known: Mapping[str, Ints], entities: int, jobs: int
) -> dict[Query, Ranked]:
    """Rank both ends of each test triple, without the other true answers that `known` has."""
    relations = ranker.finder.index.relations

    def work(arrow: int, found: Answers) -> dict[tuple[str, bool, int], tuple[Ints, Floats]]:
        scores = ranker.shares(arrow, found)
        order = np.lexsort((found.entities, -scores, found.questions))
        questions, starts = np.unique(found.questions[order], return_index=True)
        parts = np.split(order, starts)[1:]
        return {
            (relations[arrow // 2], bool(arrow % 2), question): (found.entities[rows], scores[rows])
            for question, rows in zip(questions.tolist(), parts, strict=True)
        }

    answers = {}
    for part in ask(ranker.finder, test, work, jobs, "Ranking"):
        answers.update(part)
    nothing = np.zeros(0, np.int32), np.zeros(0)
    ranks = {}
    for relation, facts in test.items():
        for backward in (False, True):
            true = np.sort(swapped(known[relation])) if backward else known[relation]
            for key in (swapped(facts) if backward else facts).tolist():
                question, answer = divmod(key, 1 << 32)
                low, high = true.searchsorted((question << 32, (question + 1) << 32)).tolist()
                candidates, scores = answers.get((relation, backward, question), nothing)
                true_answers = true[low:high].astype(np.int32)
                kept = (candidates == answer) | ~contains(true_answers, candidates)
                candidates, scores = candidates[kept], scores[kept]
                contenders = entities - (len(true_answers) - 1)
                rank = _mean_rank(scores, scores[candidates == answer], contenders)
                ranks[relation, backward, question, answer] = Ranked(
                    rank, candidates[:SAVED], scores[:SAVED]
                )
    return ranks


def _mean_rank(scores: Floats, answer_score: Floats, contenders: int) -> float:
    """The answer's rank, in the middle of its ties.

    `answer_score` is empty if it has no score. It then ties for last place with all other
    contenders that have none.
    """
    if not len(answer_score):
        return (len(scores) + 1 + contenders) / 2
    return float((scores > answer_score[0]).sum() + ((scores == answer_score[0]).sum() + 1) / 2)
