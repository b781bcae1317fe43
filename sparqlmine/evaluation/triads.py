"""Judges step one of `triads` by the links, and step two by hidden facts."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from sparqlmine.candidates.triads.centrality import Network
from sparqlmine.candidates.triads.finder import Finder, Plan
from sparqlmine.candidates.triads.pair_scores import METHODS, Ranker
from sparqlmine.candidates.triads.triad_graph import TriadGraph, Triads, fold_of
from sparqlmine.evaluation.metrics import Band, Share, bands, precisions
from sparqlmine.features.evidence import Evidence
from sparqlmine.graph.edges import Edges
from sparqlmine.model.folds import FOLDS
from sparqlmine.model.model import Model
from sparqlmine.model.triad_scoring import by_apriori, by_model, on_chosen_pairs
from sparqlmine.results.conclusions import Scored
from sparqlmine.runtime.arrays import (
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

_LEAST_EXPECTED_LINKS = 10
_LEAST_IN_BANDS = 0.01


@dataclass(frozen=True)
class RankingQuality:
    """The average precision of a ranking, and the share of its first pairs that are right."""

    ap: float
    precision_at_100: float
    precision_at_500: float


@dataclass(frozen=True)
class StepOne:
    """How well each method ranks the open pairs. `base_rate` is the share that have a link."""

    open_triads: int
    base_rate: float
    methods: dict[str, RankingQuality]


@dataclass(frozen=True)
class StepTwo:
    """How often a hidden triad is chosen in step one and gets a right relation in step two."""

    scorer: str
    accuracy: Share
    best_rule_accuracy: Share
    """With `--scorer apriori`."""
    base_rate: Share
    """Of always naming the commonest relation."""
    by_relation: dict[str, Share]
    """Of the pairs that lost this relation, those whose best proposal is right."""
    bands: list[Band]


@dataclass(frozen=True)
class GraphShape:
    """The size of a graph without direction, and how tightly it is knit."""

    nodes: int
    edges: int
    clustering: float
    mean_path_length: float

    @classmethod
    def of(cls, network: Network, seed: int, jobs: int) -> "GraphShape":
        """Measure a network. Nodes without an edge do not count."""
        nodes = int(np.count_nonzero(network.degree))
        edges = len(network.pairs) // 2
        return cls(nodes, edges, network.clustering(), network.mean_path_length(seed, jobs))


def graph_shapes(finder: Finder, edges: Edges) -> dict[str, GraphShape]:
    """The shape of the graph of facts, and of that of links if there are any."""
    networks = {"facts": finder.graph.network}
    if len(edges.links):
        networks["links"] = Network(edges.links, len(edges.terms))
    plan = finder.plan
    return {name: GraphShape.of(one, plan.seed, plan.jobs) for name, one in networks.items()}


def with_known_links(graph: TriadGraph, links: Ints) -> Flags:
    """The entities whose links the graph seems to have, whatever is at their other end.

    A graph may hold only the links of some pages, such as its films. A person's facts then have a
    link beside them if they lead to a film, but never if they lead to a place. So entities are
    grouped by their commonest role, and a group is left out if its facts with some other group have
    a link far less often than facts do in general.
    """
    slots = graph.index.slots
    pairs = graph.network.pairs
    entities = np.repeat(np.arange(graph.size), np.diff(slots.first_slot))
    order = np.lexsort((np.diff(slots.first_target), entities))
    group = np.zeros(graph.size, np.int32)
    group[entities[order]] = slots.arrow[order]  # the last, which is the commonest, stays
    linked = contains(links, pairs)
    firsts, lasts = unpack(pairs)
    group_pairs, places, facts = np.unique(
        pack(group[firsts], group[lasts]), return_inverse=True, return_counts=True
    )
    expected = facts * linked.mean()
    lacking = (expected >= _LEAST_EXPECTED_LINKS) & (np.bincount(places, linked) < expected / 10)
    return ~np.isin(group, unpack(group_pairs[lacking])[0])


def judge_step_one(finder: Finder, links: Ints) -> StepOne | None:
    """Rank the open pairs by each method. A pair is right if either end links to the other.

    A pair is judged only if the links of one of its ends are known. None if no such pair is right.
    """
    if not len(links) or finder.training.triads.closed.all():
        return None
    links = finder.in_cleaned_graph(links)
    links = distinct(np.concatenate([links, swapped(links)]))
    rankers: dict[str, Ranker] = {name: fit(finder.training) for name, fit in METHODS.items()}
    rankers["jaccard"] = attrgetter("jaccard")
    rankers["adamic-adar"] = attrgetter("adamic_adar")
    known = with_known_links(finder.graph, links)

    def rank_judged(triads: Triads) -> tuple[Ints, Floats]:
        firsts, lasts = unpack(triads.pairs)
        judged = known[firsts] | known[lasts]
        scores = np.array([rank(triads) for rank in rankers.values()], np.float32)
        return triads.pairs[judged], scores[:, judged]

    parts = finder.graph.map_open_triads(rank_judged, finder.plan.jobs, "Ranking pairs")
    pairs, scores_by_method = (np.hstack(column) for column in zip(*parts, strict=True))
    linked = contains(links, pairs)
    if not linked.any():
        return None
    ties = hash_to_unit_interval(pairs, draw_seed(finder.plan.seed, "ties"))
    qualities = {}
    for name, scores in zip(rankers, scores_by_method, strict=True):
        right = linked[np.lexsort((ties, -scores))]
        qualities[name] = RankingQuality(
            ap=float(precisions(right).mean()),
            precision_at_100=float(right[:100].mean()),
            precision_at_500=float(right[:500].mean()),
        )
    return StepOne(len(pairs), float(linked.mean()), qualities)


def judge_step_two(whole: Evidence, plan: Plan, model_on: Callable[[Evidence], Model]) -> StepTwo:
    """Hide all facts between one pair in ten, and ask for those that are open triads then."""
    seed = draw_seed(plan.seed, "hidden pairs")
    hidden = {
        relation: pairs[fold_of(pairs, FOLDS, seed) == 0]
        for relation, pairs in whole.edges.facts.items()
    }
    visible = whole.without(hidden)
    finder = Finder(visible.edges, visible.engine.scope.subject_class, plan)
    model = model_on(visible)
    relations = sorted(plan.relations.intersection(hidden))
    asked = _triads_among(finder, joined([hidden[relation] for relation in relations]))
    lost = {relation: contains(hidden[relation], asked) for relation in relations}
    sizes = Counter({name: int(flags.sum()) for name, flags in lost.items() if flags.any()})
    commonest_first = [relation for relation, _ in sizes.most_common()]

    proposed = _Judged.of(finder, by_model(finder, model, 0), hidden)
    named = _Judged.of(finder, by_apriori(finder, visible.engine, 0), hidden)
    is_right = proposed.best_is_right(asked)
    banded = proposed.confidence >= _LEAST_IN_BANDS
    return StepTwo(
        scorer=model.scorer,
        accuracy=Share.of(is_right),
        best_rule_accuracy=Share.of(named.best_is_right(asked)),
        base_rate=Share.of(lost[commonest_first[0]] if sizes else is_right),
        by_relation={name: Share.of(is_right[lost[name]]) for name in commonest_first},
        bands=bands(proposed.confidence[banded], proposed.right[banded]),
    )


def _triads_among(finder: Finder, pairs: Ints) -> Ints:
    """Those of the pairs that a path A → B → C joins, sorted."""
    graph = finder.graph
    sought = finder.in_cleaned_graph(distinct(pairs.astype(np.int64)))
    parts = [in_block[contains(sought, in_block)] for in_block in map(graph.pairs, graph.blocks)]
    return finder.in_whole_graph(joined(parts))


class _Judged(NamedTuple):
    """The proposals of all relations on the pairs that step one chooses, a row each."""

    pairs: Ints
    confidence: Floats
    right: Flags

    @classmethod
    def of(cls, finder: Finder, found: list[Scored], hidden: Mapping[str, Ints]) -> "_Judged":
        chosen, _ = on_chosen_pairs(finder, found)
        right = [contains(hidden[one.triples.relation], one.triples.pairs) for one in chosen]
        return cls(
            pairs=joined([one.triples.pairs for one in chosen]).astype(np.int64),
            confidence=np.concatenate([np.zeros(0), *(one.confidence for one in chosen)]),
            right=np.concatenate([np.zeros(0, bool), *right]),
        )

    def best_is_right(self, asked: Ints) -> Flags:
        """For each asked pair, whether it has a proposal and the most confident one is right."""
        order = np.lexsort((-self.confidence, self.pairs))
        best = order[is_first(self.pairs[order])]
        return contains(self.pairs[best[self.right[best]]], asked)
