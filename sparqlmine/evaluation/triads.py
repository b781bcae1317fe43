"""Judges step one of `triads` by the links, and step two by hidden facts."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from sparqlmine.arrays import (
    Flags,
    Floats,
    Ints,
    contains,
    distinct,
    is_first,
    joined,
    lottery,
    swapped,
)
from sparqlmine.connections.centrality import Network
from sparqlmine.connections.finder import Finder, Plan, are_among, hiding
from sparqlmine.connections.ranking import METHODS, Ranker, Training
from sparqlmine.connections.triads import TriadGraph
from sparqlmine.evaluation.metrics import Band, Share, bands, precisions
from sparqlmine.parallel import run_tasks


@dataclass(frozen=True)
class RankingQuality:
    ap: float
    precision_at_100: float
    precision_at_500: float


@dataclass(frozen=True)
class StepOne:
    open_triads: int
    base_rate: float
    methods: dict[str, RankingQuality]


@dataclass(frozen=True)
class StepTwo:
    scorer: str
    accuracy: Share
    best_rule_accuracy: Share
    """Of the best Apriori rule alone."""
    base_rate: Share
    """Of always naming the commonest relation."""
    by_relation: dict[str, Share]
    """Of the pairs that lost this relation, those whose best proposal is right."""
    bands: list[Band]


@dataclass(frozen=True)
class GraphShape:
    nodes: int
    edges: int
    clustering: float
    mean_path_length: float

    @classmethod
    def of(cls, network: Network, seed: int, jobs: int) -> "GraphShape":
        sizes = int(np.count_nonzero(network.degree)), len(network.pairs) // 2
        return cls(*sizes, network.clustering(), network.mean_path_length(seed, jobs))


def judge_step_one(graph: TriadGraph, links: Ints, seed: int, jobs: int) -> StepOne | None:
    """A pair is right if either end links to the other. None if no open pair is."""
    links = distinct(np.concatenate([links, swapped(links)]))
    training = Training(graph, *graph.sample(seed), seed, jobs)
    if training.triads.closed.all():
        return None
    rankers: dict[str, Ranker] = {name: method(training) for name, method in METHODS.items()}
    rankers |= {"jaccard": lambda t: t.jaccard, "adamic-adar": lambda t: t.adamic_adar}

    def work(block: slice) -> list[tuple[Ints, Floats]]:
        return [
            (triads.pairs, np.array([rank(triads) for rank in rankers.values()], np.float32))
            for triads in graph.open_triads(block)
        ]

    parts = [p for own in run_tasks(work, graph.blocks, jobs, "Ranking pairs") for p in own]
    pairs, scores = (np.hstack(column) for column in zip(*parts, strict=True))
    linked, ties = contains(links, pairs), lottery(pairs, seed + 5)
    if not linked.any():
        return None
    qualities = {}
    for name, own in zip(rankers, scores, strict=True):
        right = linked[np.lexsort((ties, -own))]
        tops = (float(right[:count].mean()) for count in (100, 500))
        qualities[name] = RankingQuality(float(precisions(right).mean()), *tops)
    return StepOne(len(pairs), float(linked.mean()), qualities)


def judge_step_two(graph: TriadGraph, plan: Plan) -> StepTwo:
    """Hide all facts between one pair in ten, and ask for those that are open triads then."""
    visible, hidden = hiding(graph, 0, plan.seed + 6)
    finder, names = Finder(visible, plan), visible.index.relations
    sought = distinct(joined([keys for r, keys in hidden.items() if r in plan.relations]))
    asked = joined([pairs[contains(sought, pairs)] for pairs in map(visible.pairs, visible.blocks)])

    def first_is_right(pairs: Ints, relations: Ints, scores: Floats) -> Flags:
        order = np.lexsort((-scores, pairs))
        best = order[is_first(pairs[order])]
        return contains(pairs[best][are_among(hidden, names, pairs[best], relations[best])], asked)

    right, by_rule = np.zeros((2, len(asked)), bool)
    for triads in visible.described(asked.astype(np.int64)):
        right |= first_is_right(*finder.judged(triads, 0)[:3])
        rows, relations, _, evidence = finder.steps.rules(triads)
        by_rule |= first_is_right(triads.pairs[rows], relations, evidence[:, 0])
    lost = {r: contains(keys, asked) for r, keys in hidden.items() if r in plan.relations}
    sizes = +Counter({relation: int(own.sum()) for relation, own in lost.items()})
    proposals = finder.propose(0.01)
    pairs, relations = (
        joined([p.pairs for p in proposals]),
        joined([p.relations for p in proposals]),
    )
    confidence = np.concatenate([np.zeros(0), *(p.confidence for p in proposals)])
    return StepTwo(
        "calibrated" if finder.is_calibrated else "bound",
        Share.of(right),
        Share.of(by_rule),
        Share.of(lost[sizes.most_common(1)[0][0]] if sizes else right),
        {relation: Share.of(right[lost[relation]]) for relation, _ in sizes.most_common()},
        bands(confidence, are_among(hidden, names, pairs, relations)),
    )
