"""The one place where a triple gets its confidence, whichever command asks.

The confidence depends on the graph, the seed and the options that change the search for rules.
"""

from dataclasses import replace

import numpy as np

from sparqlmine.arrays import Floats, Ints, contains, distinct, unpack
from sparqlmine.features.conflicts import ConflictFeatures
from sparqlmine.features.evidence import Evidence
from sparqlmine.features.sources import Features
from sparqlmine.mining.companions import find_doubles
from sparqlmine.mining.thresholds import LEARNING_ON_FACTS, Thresholds
from sparqlmine.mining.workers import Workers
from sparqlmine.model.examples import expected_rounds
from sparqlmine.model.saving import Learned
from sparqlmine.model.training import LEAST_EXAMPLES, train
from sparqlmine.predictions.conclusions import Conclusions, Scored, cautious_bound
from sparqlmine.predictions.matching import IndexMatcher
from sparqlmine.rules.sparql import Measure
from sparqlmine.tasks.candidates import RuleTask, sources_for
from sparqlmine.tasks.links.shortlist import least_promise
from sparqlmine.tasks.method import Method
from sparqlmine.tasks.premises import DOUBTFUL_PREMISE_FACTOR, Premises

NON_CANDIDATE_FACTOR = 0.05
"""The model learns only from candidates. Any other triple gets this share of what it says, or
of the share of similar entities that have the value, whichever is higher."""

_TRIPLES_AT_A_TIME = 300_000
_SMALL_GRAPH, _SPARSE_DEGREE = 10_000, 20
_WEAK_RULES = Thresholds(min_support=3, min_head_coverage=0.002, min_pca=0.005)
"""A graph with so few facts, in all and for each entity, can afford these rules."""

TOO_LITTLE = (
    f"There is too little to learn from: fewer than {LEAST_EXAMPLES} hidden facts were found "
    "again. Each confidence is a cautious lower bound from the best rule, and a text alone "
    "proposes nothing."
)


class TrainedTask:
    """A task's model, with its rules and candidates on the whole graph."""

    def __init__(
        self, method: Method, features: Features, workers: Workers, learned: Learned
    ) -> None:
        self._features, engine = features, features.evidence.engine
        edges, search = engine.index.edges, method.search
        method = method.searching(doubles=find_doubles(engine, search.mirrors))
        self.heads = method.heads(engine)
        facts = sum(map(len, edges.facts.values()))
        sparse = 2 * facts <= _SPARSE_DEGREE * np.count_nonzero(engine.index.fact_degrees)
        if (
            sparse
            and facts <= _SMALL_GRAPH
            and search.thresholds == LEARNING_ON_FACTS
            and not search.richer
        ):
            method = method.searching(thresholds=_WEAK_RULES)
        # Training searches again in every round.
        method, mined, self.reach = method.within_budget(
            engine, workers.jobs, searches=2 + expected_rounds(facts)
        )
        # A fact's confidence must not depend on --head, so all relations are learned from, unless
        # the user has chosen a costly search.
        costly = self.reach or (search.richer and facts > _SMALL_GRAPH)
        every = method if costly else method.searching(heads=())
        least = least_promise(edges.open_link_count, len(edges.relations))
        task = RuleTask(every, every.heads(engine), workers, least, method.given is not None)
        name = "links" if method.on_links else "facts"
        name += " beside links" * (features.evidence.has_links and not method.on_links)
        name += " with richer rules" * bool(search.richer)
        if name not in learned.models:
            learned.models[name] = train(features.evidence, task, method.seed, workers)
        self.model = learned.models[name]
        if self.model is None:  # only a model can weigh texts and the widest rules
            method = method.searching(also=None, thresholds=search.thresholds)
            mined, task = None, replace(task, rules_only=True)
        self.rules = mined or method.rules_by_head(engine, self.heads, workers)
        self._premises = workers.shared(Premises, features.evidence)
        self.candidates = workers.shared(task.applying, self.rules, features)

    def confidence(self, candidates: Conclusions, pairs: Ints) -> Floats:
        """For any triples of the relation that these are the candidates of."""
        assert self.model is not None
        features, relation = self._features, candidates.relation
        end = features.evidence.edges.relations[relation].functional_end
        # An owner's triples are described together, since they are each other's rivals.
        owners = unpack(pairs)[end]
        confidence, part = np.zeros(len(pairs)), owners % (len(pairs) // _TRIPLES_AT_A_TIME + 1)
        for rows in (part == number for number in distinct(part)):
            triples = candidates.with_owners_of(pairs[rows], end).including(pairs[rows])
            triples = features.evidence.with_rules_on_facts(triples)
            is_candidate = contains(candidates.pairs, triples.pairs)
            columns = features.columns(triples, end, is_candidate)
            own = self.model.confidence(relation, columns)
            by_similar = columns.get("share_of_similar", 0) * columns["objection"]
            own = np.where(is_candidate, own, NON_CANDIDATE_FACTOR * np.fmax(own, by_similar))
            likely = own > NON_CANDIDATE_FACTOR
            doubtful = self._premises.are_doubtful(triples.only(likely))
            own[np.flatnonzero(likely)[doubtful]] *= DOUBTFUL_PREMISE_FACTOR
            confidence[rows] = own[np.searchsorted(triples.pairs, pairs[rows])]
        return confidence


class Predictor:
    """A triple on an open link is weighed by the model of the links, and any other by the model of
    the facts. So `predict` and a question agree with `semantify` on what a link means."""

    def __init__(
        self, evidence: Evidence, method: Method, workers: Workers, learned: Learned
    ) -> None:
        self.features, self.learned = (
            workers.shared(Features, evidence, sources_for(method)),
            learned,
        )
        self.task = TrainedTask(method, self.features, workers, learned)
        """The method's own."""
        self._links: TrainedTask | None = None
        uses_links = evidence.edges.open_link_count and method.given is None
        if uses_links and not method.on_links and self.task.model:
            search = method.search
            usual = Method.usual("calibrated", True, search.heads, {}, method.seed)
            usual = replace(usual, with_rule_evidence=method.with_rule_evidence)
            links = TrainedTask(
                usual.searching(mirrors=search.mirrors), self.features, workers, learned
            )
            self._links = links if links.model else None

    @property
    def scorer(self) -> str:
        return "calibrated" if self.task.model else "bound"

    def scored(self, triples: Conclusions, candidates: Conclusions | None = None) -> Scored:
        """`candidates` spares finding the task's candidates for the relation again.

        Without a model, a triple gets the cautious bound of the best rule that it came with.
        """
        matcher = IndexMatcher(self.features.evidence.engine, on_open_links=False)
        confidence = self._confidence(triples, candidates).round(6)
        return Scored(triples, confidence, matcher, self.features.remarks)

    def _confidence(self, triples: Conclusions, candidates: Conclusions | None) -> Floats:
        relation, pairs = triples.relation, triples.pairs
        if self.task.model is None:
            bound = cautious_bound(triples if triples is candidates else self._sized(triples))
            return bound * ConflictFeatures(self.features.evidence).ratio(relation, pairs)
        confidence = np.zeros(len(pairs))
        on_link = np.zeros(len(pairs), bool)
        if self._links is not None:
            on_link = self.features.evidence.edges.are_open_links(pairs)
            if on_link.any():
                own = self._links.candidates(relation)
                confidence[on_link] = self._links.confidence(own, pairs[on_link])
        if not on_link.all():
            own = candidates or self.task.candidates(relation)
            confidence[~on_link] = self.task.confidence(own, pairs[~on_link])
        return confidence

    def _sized(self, triples: Conclusions) -> Conclusions:
        """With the number of new facts that each rule proposes in the whole graph."""
        rules = [measured.rule for measured in triples.rules]
        bodies = self.features.evidence.engine.count(rules, Measure.BODY_SIZE)
        sizes = (body - own.support for body, own in zip(bodies, triples.rules, strict=True))
        return replace(triples, sizes=tuple(sizes))
