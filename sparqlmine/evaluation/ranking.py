"""Filtered ranks of test triples, as benchmarks of link prediction define them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sparqlmine.answering.evidence import Candidates
from sparqlmine.answering.scorer import ask
from sparqlmine.answering.training import Answerer
from sparqlmine.arrays import Floats, Ints, contains, swapped

SAVED = 100
Query = tuple[str, bool, int, int]
"""A relation, whether its subject is sought, the given entity and the right answer."""


class Ranked(NamedTuple):
    rank: float
    entities: Ints
    """The best candidates, without the other true answers."""
    scores: Floats


def rank_all(
    answerer: Answerer,
    test: Mapping[str, Ints],
    known: Mapping[str, Ints],
    entities: int,
    jobs: int,
) -> dict[Query, Ranked]:
    """`known` has the facts of all splits. What has no score is tied for last place."""
    relations = answerer.witness.index.relations

    def work(
        arrow: int, _: Ints, found: Candidates
    ) -> dict[tuple[str, bool, int], tuple[Ints, Floats]]:
        scores = answerer.scorer(found.evidence)
        order = np.lexsort((found.entities, -scores, found.questions))
        questions, starts = np.unique(found.questions[order], return_index=True)
        parts = np.split(order, starts)[1:]
        return {
            (relations[arrow // 2], bool(arrow % 2), question): (found.entities[own], scores[own])
            for question, own in zip(questions.tolist(), parts, strict=True)
        }

    answers = {
        key: own
        for part in ask(answerer.witness, test, work, jobs, "Ranking")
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
