"""The model of one task, links or facts, applied to the candidates of a graph."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import Self
from zlib import crc32

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, contains, distinct, slices, unpack
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.counting.protocol import measured
from sparqlmine.features.evidence import Evidence
from sparqlmine.features.sources import Features
from sparqlmine.graph.counts import Counts
from sparqlmine.mining.budget import Reach
from sparqlmine.mining.companions import find_doubles
from sparqlmine.mining.thresholds import LEARNING_ON_FACTS, Thresholds
from sparqlmine.mining.workers import Workers
from sparqlmine.model.examples import expected_rounds, rows_of
from sparqlmine.model.saving import Learned
from sparqlmine.model.training import train
from sparqlmine.predictions.candidates import BATCH
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.sources.memory import release_freed_memory
from sparqlmine.tasks.candidates import RuleTask
from sparqlmine.tasks.method import Method, RulesByHead
from sparqlmine.tasks.premises import DOUBTFUL_PREMISE_FACTOR, Premises

NON_CANDIDATE_FACTOR = 0.05
"""The model learns only from candidates. Any other triple gets this share of what it says, or
of the share of similar entities that have the value, whichever is higher."""

_FACTS_TIMES_KEPT = 100_000_000
_SMALL_GRAPH, _SPARSE_DEGREE = 10_000, 20
_WEAK_RULES = Thresholds(min_support=3, min_head_coverage=0.002, min_pca=0.005)
"""A graph with so few facts, in all and for each entity, can afford these rules."""


class TrainedTask:
    """A task's model, with its rules and candidates on the whole graph."""

    def __init__(
        self, method: Method, features: Features, workers: Workers, learned: Learned
    ) -> None:
        """Only what `learned` lacks is trained or mined, and that is added to it."""
        engine = features.evidence.engine
        edges, search = engine.index.edges, method.search
        self.heads, self.model, self.scorer = method.heads(engine), None, str(method.scorer)
        facts, learns = sum(map(len, edges.facts.values())), method.scorer == "calibrated"
        if learns:
            method = _for_learning(method, engine, facts)
        # Training searches again in every round.
        method, mined, self.reach = method.within_budget(
            engine, workers.jobs, searches=2 + expected_rounds(facts) if learns else 1
        )
        # A fact's confidence must not depend on --head, so all relations are learned from, unless
        # the user has chosen a costly search.
        costly = self.reach or (search.richer and facts > _SMALL_GRAPH)
        every = method if costly else method.searching(heads=())
        task = RuleTask(every, every.heads(engine), workers, method.given is not None)
        name = _name(every, features.evidence, self.reach)
        if learns:
            if name not in learned.models:
                learned.models[name] = train(features.evidence, task, method.seed, workers)
                release_freed_memory()
            self.model = learned.models[name]
            self.scorer = "calibrated" if self.model else "bound"
        if self.model is None:  # only a model can weigh texts and the widest rules
            method = method.searching(also=None, thresholds=search.thresholds)
            mined, task = None, replace(task, rules_only=True)
        key = " ".join([name, self.scorer, *sorted(method.search.doubles)])
        known = learned.rules.setdefault(key, {})
        if lacking := [head for head in self.heads if head not in known]:
            known |= mined or method.rules_by_head(engine, lacking, workers)
            release_freed_memory()
        self._task, self.rules = task, {head: known[head] for head in self.heads}
        self._apply(self.rules, features)

    def on_part(self, features: Features, relations: Iterable[str]) -> Self:
        """The same model on a part of the graph, where these relations' rules are counted again."""
        task, least = copy(self), self._task.method.search.thresholds.min_support
        rules = {}
        for relation in self.rules.keys() & relations:
            counted = measured(features.evidence.engine, [m.rule for m in self.rules[relation]])
            rules[relation] = [own for own in counted if own.support >= least]
        task._apply(rules, features)
        return task

    def _apply(self, rules: RulesByHead, features: Features) -> None:
        self._features, shared = features, self._task.workers.shared
        self._premises = shared(Premises, features.evidence)
        self._candidates = shared(self._task.applying, rules, features)

    def candidates(self, relation: str, owners: Ints | None = None) -> Conclusions:
        """Those of some sorted owners, or all."""
        found = self._candidates(relation)
        parts = list(found.of(found.owners() if owners is None else owners))
        return Conclusions.joined(parts) if parts else Conclusions(relation, np.zeros(0, np.int64))

    def candidates_among(self, relation: str, pairs: Ints) -> Conclusions:
        """Those of the sorted pairs that are candidates."""
        end = self._features.evidence.edges.relations[relation].functional_end
        candidates = self.candidates(relation, distinct(unpack(pairs)[end]))
        return candidates.only(contains(pairs, candidates.pairs))

    def candidates_at(self, relation: str, end: int, entities: Ints) -> Ints:
        """The pairs of the candidates whose subject (end 0) or object is one of these."""
        are_owners = end == self._features.evidence.edges.relations[relation].functional_end
        pairs = self.candidates(relation, entities if are_owners else None).pairs
        return pairs[contains(entities, unpack(pairs)[end])]

    def keep_candidates(self) -> None:
        """For a task that gets many questions. A large graph keeps those of a few relations."""
        facts = sum(map(len, self._features.evidence.edges.facts.values()))
        self._candidates = lru_cache(max(4, _FACTS_TIMES_KEPT // facts))(self._candidates)

    def batches(self, relation: str, least: float, always: Ints) -> Iterator[Conclusions]:
        """The candidates of the owners of `always`, and of all that may have one with the `least`
        confidence."""
        found, edges = self._candidates(relation), self._features.evidence.edges
        owners = found.owners(self.model.least_promise(relation, least) if self.model else 0)
        if len(always):
            owners = np.union1d(owners, unpack(always)[edges.relations[relation].functional_end])
        return (triples for triples in found.of(owners) if len(triples.pairs))

    def confidence(
        self, relation: str, pairs: Ints, candidates: Conclusions | None = None
    ) -> Floats:
        """For any triples. `candidates`, if given, include all those of the same owners."""
        evidence = self._features.evidence
        end = evidence.edges.relations[relation].functional_end
        confidence, owners = np.zeros(len(pairs)), Counts(unpack(pairs)[end])
        candidates = candidates or self.candidates(relation, owners.keys)
        # An owner's triples are described together, since they are each other's rivals.
        numbers = owners.places(unpack(pairs)[end])
        for run in slices(owners.counts, 2 * BATCH):
            rows = (run.start <= numbers) & (numbers < run.stop)
            triples = candidates.with_owners_of(pairs[rows], end).including(pairs[rows])
            triples = evidence.with_rules_on_facts(triples)
            least = np.where(contains(distinct(pairs[rows]), triples.pairs), 0, np.inf)
            own = self.of_batch(triples, contains(candidates.pairs, triples.pairs), least)
            confidence[rows] = own[np.searchsorted(triples.pairs, pairs[rows])]
        return confidence

    def of_batch(self, triples: Conclusions, is_candidate: Flags, least: Floats) -> Floats:
        """For triples among which are all their rivals. 0 if it has no chance of its `least`."""
        features, relation, model = self._features, triples.relation, self.model
        assert model is not None
        end = features.evidence.edges.relations[relation].functional_end
        confidence = np.zeros(len(triples.pairs))
        quick = features.quick_columns(triples, end, is_candidate)
        is_screened = ((least > 0) & (least <= 1)).any()
        kept = model.may_reach(relation, quick, least) if is_screened else least == 0
        triples, rows = triples.only(kept), np.flatnonzero(kept)
        columns = features.completed(rows_of(quick, rows), triples, end)
        own = model.confidence(relation, columns)
        by_similar = columns.get("share_of_similar", 0) * columns["objection"]
        own = np.where(is_candidate[rows], own, NON_CANDIDATE_FACTOR * np.fmax(own, by_similar))
        # Premises are checked only where that can change a prediction, or the best confidence.
        enough = np.minimum(least[rows], DOUBTFUL_PREMISE_FACTOR * own.max(initial=0))
        likely = (own.round(6) >= enough) & (own > NON_CANDIDATE_FACTOR)
        doubtful = self._premises.are_doubtful(triples.only(likely))
        own[np.flatnonzero(likely)[doubtful]] *= DOUBTFUL_PREMISE_FACTOR
        confidence[rows] = own
        return confidence


def _for_learning(method: Method, engine: IndexEngine, facts: int) -> Method:
    search = method.search
    method = method.searching(doubles=find_doubles(engine, search.mirrors))
    sparse = 2 * facts <= _SPARSE_DEGREE * np.count_nonzero(engine.index.fact_degrees)
    is_usual = search.thresholds == LEARNING_ON_FACTS and not search.richer
    if sparse and facts <= _SMALL_GRAPH and is_usual:
        return method.searching(thresholds=_WEAK_RULES)
    return method


def _name(method: Method, evidence: Evidence, reach: Reach | None) -> str:
    """A model's name. It has every option that changes the model, so that none gets another's."""
    task = "links" if method.on_links else "facts" + " beside links" * evidence.has_links
    options = {
        "--seed": method.seed or "",
        "--head": " ".join(method.search.heads),
        "--subject-class": evidence.engine.scope.subject_class or "",
        "--steps": reach.steps if reach and reach.notes else "",
        "--rules": "" if method.given is None else f"{crc32(str(method.given).encode()):08x}",
    }
    flags = [*method.flags, *(f"{flag} {value}" for flag, value in options.items() if value != "")]
    return f"{task} with {' '.join(flags)}" if flags else task
