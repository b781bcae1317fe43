"""Both steps of triads on one graph: which open pairs to connect, and by which relation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sparqlmine.candidates.triads.cleaning import cleaned
from sparqlmine.candidates.triads.closings import Closings
from sparqlmine.candidates.triads.pair_scores import METHODS, Ranker, Training
from sparqlmine.candidates.triads.relation_rules import RelationRules
from sparqlmine.candidates.triads.triad_graph import TriadGraph, Triads
from sparqlmine.graph.edges import Edges
from sparqlmine.runtime.arrays import Floats, Ints, contains, distinct, joined, pack, unpack
from sparqlmine.runtime.progress import stage

_MISSED = 0.1
"""The share of closed pairs that may score below step one's threshold."""
_MISSED_IF_EXHAUSTIVE = 0.01


@dataclass(frozen=True)
class Plan:
    """The options of a search for triads."""

    method: str
    """What scores the pairs in step one; a key of METHODS."""
    relations: frozenset[str]
    """Those that may be proposed."""
    seed: int
    jobs: int
    min_pair_score: float | None = None
    """The score that step one asks of a pair. By default the closed pairs set it."""
    exhaustive: bool = False
    """The user wants even the weakest predictions, so that default is lenient."""


class Named(NamedTuple):
    """The open pairs to which Apriori gives one relation, sorted."""

    pairs: Ints
    rules: Ints
    """For each pair, the number of the rule that names it."""
    patterns: Ints
    """For each pair, the pattern of a path that the rule matches."""


class Finder:
    """Finds open triads in a cleaned copy of the graph, which has no links and other ids.

    Pairs are given and returned with the ids of the whole graph, unless a method says otherwise.
    """

    def __init__(self, edges: Edges, subject_class: str | None, plan: Plan) -> None:
        clean, self._whole_ids = cleaned(edges)
        self.graph = TriadGraph(clean, subject_class)
        self.plan = plan

    @cached_property
    def training(self) -> Training:
        """The pairs that both steps learn from."""
        with stage("Learning from triads"):
            triads, weights = self.graph.sample(self.plan.seed)
        return Training(self.graph, triads, weights, self.plan.seed, self.plan.jobs)

    @cached_property
    def closings(self) -> Closings:
        """The relations that may close each kind of path."""
        return Closings(self.training, self.plan.relations)

    @cached_property
    def relation_rules(self) -> RelationRules:
        """Apriori's rules for step two."""
        return RelationRules(self.training, self.plan.relations)

    def scored_pairs(self) -> Iterator[tuple[Ints, Floats]]:
        """Step one's score for every open pair. The pairs have the cleaned graph's ids."""
        if self.training.triads.closed.all():
            return
        for block in self.graph.blocks:
            for triads in self.graph.open_triads(block):
                yield triads.pairs, self._score(triads)

    @cached_property
    def threshold(self) -> float:
        """The lowest score with which step one chooses a pair.

        Unless the plan gives it, it is a conformal quantile of the closed pairs' scores, and 0 if
        they are too few for that. It is at most half their median, since where all pairs score
        alike the lowest are no worse than the others.
        """
        if self.plan.min_pair_score is not None:
            return self.plan.min_pair_score
        known = self.training.triads
        closed_rows = np.flatnonzero(known.closed)
        missed = _MISSED_IF_EXHAUSTIVE if self.plan.exhaustive else _MISSED
        rank = int((len(closed_rows) + 1) * missed)
        if not rank or known.closed.all():
            return 0
        scores = np.sort(self._score(known.only(closed_rows)))
        return float(min(scores[rank - 1], np.median(scores) / 2))

    def chosen(self, pairs: Ints) -> Ints:
        """Step one: those of the sorted pairs of open triads that should be connected."""
        with stage("Choosing pairs"):
            if not len(pairs) or not self.threshold:
                return pairs
            batches = self._open_among(pairs)
            parts = [triads.pairs[self._score(triads) >= self.threshold] for triads in batches]
        return self.in_whole_graph(joined(parts))

    def candidates(self, among: Ints | None = None) -> dict[str, Ints]:
        """For each relation, the sorted open pairs that have a path like one that it has closed.

        With `among`, only those sorted pairs are looked at.
        """
        closings = self.closings

        def close(triads: Triads) -> tuple[Ints, Ints]:
            rows, _, relations = closings.of(triads)
            rows, relations = unpack(distinct(pack(rows, relations)))
            return triads.pairs[rows], relations

        if among is None:
            parts = self.graph.map_open_triads(close, self.plan.jobs, "Listing open triads")
        else:
            parts = list(map(close, self._open_among(among)))
        pairs = self.in_whole_graph(joined([part_pairs for part_pairs, _ in parts]))
        relations = joined([part_relations for _, part_relations in parts])
        names = self.graph.index.relations
        return {name: pairs[relations == number] for number, name in enumerate(names)}

    def paths_closed_by(self, relation: str, pairs: Ints) -> tuple[Ints, Ints]:
        """The sorted pairs' paths that the relation may close, as a pair beside a pattern.

        A pair that is no open triad has none.
        """
        number = self.graph.index.relations.index(relation)
        found = []
        found_patterns = []
        for triads in self._open_among(pairs):
            rows, patterns, relations = self.closings.of(triads)
            found.append(triads.pairs[rows[relations == number]])
            found_patterns.append(patterns[relations == number])
        return self.in_whole_graph(joined(found)), joined(found_patterns)

    def named_by_apriori(self, min_confidence: float) -> dict[str, Named]:
        """Step two as in the paper: each open pair gets the relation of its best rule."""
        rules = self.relation_rules

        def name(triads: Triads) -> Named:
            rows, best = rules.best(triads)
            confident = rules.confidence[best].round(6) >= min_confidence
            triads = triads.only(rows[confident])
            best = best[confident]
            return Named(triads.pairs, best, rules.matching_patterns(triads, best))

        parts = self.graph.map_open_triads(name, self.plan.jobs, "Naming triads")
        pairs = self.in_whole_graph(joined([part.pairs for part in parts]))
        best = joined([part.rules for part in parts])
        patterns = joined([part.patterns for part in parts])
        relations = rules.relations[best]
        by_relation = {}
        for number in distinct(relations).tolist():
            rows = relations == number
            relation = self.graph.index.relations[number]
            by_relation[relation] = Named(pairs[rows], best[rows], patterns[rows])
        return by_relation

    def in_whole_graph(self, pairs: Ints) -> Ints:
        """Pairs of the cleaned graph with the ids of the whole one. Their order is kept."""
        firsts, lasts = unpack(pairs.astype(np.int64))
        return pack(self._whole_ids[firsts], self._whole_ids[lasts])

    def in_cleaned_graph(self, pairs: Ints) -> Ints:
        """Those of the pairs whose two ends the cleaned graph has, with its ids."""
        ids = self._whole_ids
        firsts, lasts = unpack(pairs)
        kept = contains(ids, firsts) & contains(ids, lasts)
        return pack(np.searchsorted(ids, firsts[kept]), np.searchsorted(ids, lasts[kept]))

    @cached_property
    def _ranker(self) -> Ranker:
        return METHODS[self.plan.method](self.training)

    def _score(self, triads: Triads) -> Floats:
        """In single precision, since the last digits may depend on the size of the batch."""
        return self._ranker(triads).astype(np.float32)

    def _open_among(self, pairs: Ints) -> Iterator[Triads]:
        """Those of the pairs that are open and may start a triad, described in a few batches."""
        pairs = self.in_cleaned_graph(pairs)
        is_open = ~self.graph.are_closed(pairs)
        return self.graph.described(pairs[is_open & self.graph.may_start(pairs)])
