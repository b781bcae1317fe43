"""Judges step one of `triads` by the links, and step two by hidden facts."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sparqlmine.arrays import (
    Flags,
    Floats,
    Ints,
    contains,
    distinct,
    draw_seed,
    hash_to_unit_interval,
    is_first,
    joined,
    pack,
    swapped,
    unpack,
)
from sparqlmine.evaluation.metrics import Band, Share, bands, precisions
from sparqlmine.features.evidence import Evidence
from sparqlmine.model.folds import FOLDS
from sparqlmine.parallel import run_tasks
from sparqlmine.tasks.predictor import Predictor
from sparqlmine.tasks.triads.centrality import Network
from sparqlmine.tasks.triads.finder import Finder, Plan
from sparqlmine.tasks.triads.pair_scores import METHODS, Ranker, Training
from sparqlmine.tasks.triads.triad_graph import TriadGraph, fold_of

_LEAST_EXPECTED_LINKS = 10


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


def with_known_links(graph: TriadGraph, links: Ints) -> Flags:
    """The entities whose links the graph seems to have, whatever is at their other end.

    A graph may hold only the links of some pages, such as its films. A person's facts then have a
    link beside them if they lead to a film, but never if they lead to a place. So entities are
    grouped by their commonest role, and a group is left out if its facts with some other group have
    a link far less often than facts do in general.
    """
    slots, pairs = graph.index.slots, graph.network.pairs
    entities = np.repeat(np.arange(graph.size), np.diff(slots.first_slot))
    order = np.lexsort((np.diff(slots.first_target), entities))
    group = np.zeros(graph.size, np.int32)
    group[entities[order]] = slots.arrow[order]  # the last, which is the commonest, stays
    linked = contains(links, pairs)
    groups, places, facts = np.unique(
        pack(*(group[ends] for ends in unpack(pairs))), return_inverse=True, return_counts=True
    )
    expected = facts * linked.mean()
    lacking = (expected >= _LEAST_EXPECTED_LINKS) & (np.bincount(places, linked) < expected / 10)
    return ~np.isin(group, groups[lacking] >> 32)


def judge_step_one(graph: TriadGraph, links: Ints, seed: int, jobs: int) -> StepOne | None:
    """A pair is right if either end links to the other. None if no open pair is.

    A pair is judged only if the links of one of its ends are known.
    """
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
    known = with_known_links(graph, links)
    judged = np.logical_or(*(known[ends] for ends in unpack(pairs)))
    pairs, scores = pairs[judged], scores[:, judged]
    linked, ties = contains(links, pairs), hash_to_unit_interval(pairs, draw_seed(seed, "ties"))
    if not linked.any():
        return None
    qualities = {}
    for name, own in zip(rankers, scores, strict=True):
        right = linked[np.lexsort((ties, -own))]
        tops = (float(right[:count].mean()) for count in (100, 500))
        qualities[name] = RankingQuality(float(precisions(right).mean()), *tops)
    return StepOne(len(pairs), float(linked.mean()), qualities)


def judge_step_two(
    whole: Evidence, plan: Plan, predictor_on: Callable[[Evidence], Predictor]
) -> StepTwo:
    """Hide all facts between one pair in ten, and ask for those that are open triads then."""
    seed, facts = draw_seed(plan.seed, "hidden pairs"), whole.edges.facts
    hidden = {r: keys[fold_of(keys, FOLDS, seed) == 0] for r, keys in facts.items()}
    visible = whole.without(hidden)
    finder = Finder(visible.edges, visible.engine.scope.subject_class, plan)
    graph, predictor = finder.graph, predictor_on(visible)
    sought = distinct(joined([hidden[r] for r in plan.relations if r in hidden]).astype(np.int64))
    sought = finder.in_cleaned_graph(sought)
    asked = joined([pairs[contains(sought, pairs)] for pairs in map(graph.pairs, graph.blocks)])
    asked = asked.astype(np.int64)
    lost = {r: contains(hidden[r], finder.in_whole_graph(asked)) for r in sorted(plan.relations)}

    def best_is_right(pairs: Ints, scores: Floats, right: Flags) -> Flags:
        order = np.lexsort((-scores, pairs))
        best = order[is_first(pairs[order])]
        return contains(pairs[best][right[best]], finder.in_whole_graph(asked))

    by_rule, names = np.zeros(len(asked), bool), graph.index.relations
    for triads in graph.described(asked):
        candidates = finder.relation_rules.candidates(triads)
        rows, relations = unpack(candidates)
        places = zip(np.searchsorted(asked, triads.pairs[rows]), relations, strict=True)
        right = np.array([lost[names[relation]][place] for place, relation in places], bool)
        confidence = finder.relation_rules.confidence(triads, candidates)
        by_rule |= best_is_right(finder.in_whole_graph(triads.pairs[rows]), confidence, right)

    found = finder.propose(predictor, 0)
    pairs = joined([own.triples.pairs for own in found]).astype(np.int64)
    confidence = np.concatenate([np.zeros(0), *(own.confidence for own in found)])
    right = np.concatenate(
        [np.zeros(0, bool), *(contains(hidden[t.relation], t.pairs) for t, *_ in found)]
    )
    by_model = best_is_right(pairs, confidence, right)
    sizes = +Counter({relation: int(own.sum()) for relation, own in lost.items()})
    return StepTwo(
        predictor.scorer,
        Share.of(by_model),
        Share.of(by_rule),
        Share.of(lost[sizes.most_common(1)[0][0]] if sizes else by_model),
        {relation: Share.of(by_model[lost[relation]]) for relation, _ in sizes.most_common()},
        bands(confidence[confidence >= 0.01], right[confidence >= 0.01]),
    )
