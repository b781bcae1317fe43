"""Both steps of triads on one graph: which open pairs to connect, and by which relation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparqlmine.arrays import Floats, Ints, contains, joined, pack, unpack
from sparqlmine.counting.protocol import aimed, measured
from sparqlmine.graph.edges import Edges
from sparqlmine.parallel import run_tasks
from sparqlmine.predictions.conclusions import Conclusions, Scored
from sparqlmine.progress import stage
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z
from sparqlmine.tasks.predictor import Predictor
from sparqlmine.tasks.trained_task import NON_CANDIDATE_FACTOR
from sparqlmine.tasks.triads.cleaning import cleaned
from sparqlmine.tasks.triads.pair_scores import METHODS, Training
from sparqlmine.tasks.triads.relation_rules import RelationRules
from sparqlmine.tasks.triads.triad_graph import TriadGraph


@dataclass(frozen=True)
class Plan:
    method: str
    relations: frozenset[str]
    """Those that may be proposed."""
    seed: int
    jobs: int


class Finder:
    def __init__(self, edges: Edges, subject_class: str | None, plan: Plan) -> None:
        clean, self.ids = cleaned(edges)
        """For each entity of the cleaned graph, its id in `edges`."""
        self.graph, self.plan = TriadGraph(clean, subject_class), plan

    @cached_property
    def training(self) -> Training:
        with stage("Learning from triads"):
            return Training(
                self.graph, *self.graph.sample(self.plan.seed), self.plan.seed, self.plan.jobs
            )

    @cached_property
    def relation_rules(self) -> RelationRules:
        return RelationRules(self.training, self.plan.relations)

    def scored_pairs(self) -> Iterator[tuple[Ints, Floats]]:
        """Step one: every open pair with its score."""
        if not self.training.triads.closed.all():
            score = METHODS[self.plan.method](self.training)
            for block in self.graph.blocks:
                yield from ((own.pairs, score(own)) for own in self.graph.open_triads(block))

    def propose(self, predictor: Predictor, least: float) -> list[Scored]:
        """Step two: for each relation, the open triads whose confidence reaches `least`."""
        weak = least <= NON_CANDIDATE_FACTOR or predictor.task.model is None
        named = self._named_by_apriori() if weak else {}

        def work(relation: str) -> Scored:
            candidates = predictor.task.candidates(relation)
            triples = Conclusions(relation, candidates.pairs).including(
                named.get(relation, candidates.pairs)
            )
            if predictor.task.model is None:
                return predictor.scored(self._through_middles(predictor, triples))
            scored = predictor.scored(triples, candidates)
            cited = self._through_middles(predictor, triples.only(scored.confidence >= least))
            confidence = scored.confidence[np.searchsorted(triples.pairs, cited.pairs)]
            return scored._replace(triples=cited, confidence=confidence)

        relations = sorted(self.plan.relations.intersection(self.graph.edges.facts))
        found = run_tasks(work, relations, self.plan.jobs, "Judging open triads")
        return [scored for scored in found if len(scored.confidence)]

    def in_whole_graph(self, pairs: Ints) -> Ints:
        return pack(*(self.ids[ends] for ends in unpack(pairs)))

    def in_cleaned_graph(self, pairs: Ints) -> Ints:
        """Those of the pairs whose two ends it has."""
        xs, ys = unpack(pairs)
        kept = contains(self.ids, xs) & contains(self.ids, ys)
        return pack(*(np.searchsorted(self.ids, ends[kept]) for ends in (xs, ys)))

    def _named_by_apriori(self) -> dict[str, Ints]:
        """For each relation, the open pairs that its Apriori rules apply to, however weakly."""
        graph, rules = self.graph, self.relation_rules

        def work(block: slice) -> list[tuple[Ints, Ints]]:
            found = [
                (triads.pairs, rules.candidates(triads)) for triads in graph.open_triads(block)
            ]
            return [(pairs[unpack(keys)[0]], unpack(keys)[1]) for pairs, keys in found]

        parts = [
            p for own in run_tasks(work, graph.blocks, self.plan.jobs, "Naming triads") for p in own
        ]
        pairs = self.in_whole_graph(joined([part[0] for part in parts]).astype(np.int64))
        relations = joined([part[1] for part in parts])
        return {name: pairs[relations == n] for n, name in enumerate(graph.index.relations)}

    def _through_middles(self, predictor: Predictor, triples: Conclusions) -> Conclusions:
        """Those of the triples that close an open triad, each with the rules of its paths.

        A path counts only if this relation has closed one like it before.
        """
        graph, engine = self.graph, predictor.features.evidence.engine
        pairs = self.in_cleaned_graph(triples.pairs)
        keys = []
        for triads in graph.described(pairs[~graph.are_closed(pairs) & graph.may_start(pairs)]):
            rows, patterns = unpack(triads.forward_patterns)
            own = self.in_whole_graph(triads.pairs[rows])
            keys.append(pack(patterns, np.searchsorted(triples.pairs, own)))
        patterns, places = unpack(np.sort(joined(keys).astype(np.int64)))
        used, starts = np.unique(patterns, return_index=True)
        names, head = graph.index.relations, aimed(Rule.empty(triples.relation), engine.scope)
        rules = [
            head.extended(Atom(X, names[first // 2], Z), Atom(Z, names[second // 2], Y))
            for first, second in (divmod(pattern, graph.index.arrows) for pattern in used.tolist())
        ]
        firings = zip(measured(engine, rules), np.split(places, starts[1:]), strict=False)
        cited = triples.citing((rule, own) for rule, own in firings if rule.support)
        return cited.only(cited.highest([1] * len(cited.rules)) > 0)
