"""A part of the model, for open links or for all pairs: which rules it mines and what it trains."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from zlib import crc32

import numpy as np

from sparqlmine.candidates.finder import CandidateFinder
from sparqlmine.candidates.method import Method, RulesByHead
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.counting.protocol import measured
from sparqlmine.features.evidence import Evidence
from sparqlmine.features.names.source import NameFeatures
from sparqlmine.features.sources import SOURCES, Features
from sparqlmine.mining.budget import Reach
from sparqlmine.mining.companions import find_doubles
from sparqlmine.mining.thresholds import LEARNING_ON_FACTS, Thresholds
from sparqlmine.model.estimator import Estimator
from sparqlmine.model.saving import Learned
from sparqlmine.model.training import expected_rounds, sources_for, train
from sparqlmine.runtime.workers import Workers
from sparqlmine.sources.memory import release_freed_memory

_SMALL_GRAPH = 10_000  # facts
_SPARSE_DEGREE = 20  # facts for each entity
_WEAK_RULES = Thresholds(min_support=3, min_head_coverage=0.002, min_pca=0.005)
"""A graph that is both small and sparse can afford these rules."""


@dataclass(frozen=True)
class Part:
    """Rules, their candidates in the whole graph, and the estimators that weigh those."""

    method: Method
    features: Features
    """Exactly those that its estimators were trained on."""
    rules: RulesByHead
    """They are listed for every relation that the method proposes, even if it has none."""
    candidates: CandidateFinder
    estimators: Sequence[Estimator]
    """There are none if there was too little to learn from. There are several if a saved one lacks
    some of the graph's relations."""
    reach: Reach | None
    """How far the search got, if it had a budget."""

    @classmethod
    def fit(cls, method: Method, features: Features, workers: Workers, learned: Learned) -> "Part":
        """Train and mine what `learned` lacks, and add it there."""
        features = workers.shared(features.only, sources_for(method))
        evidence = features.evidence
        engine = evidence.engine
        heads = method.heads(engine)
        asked = method.search
        facts = sum(map(len, evidence.edges.facts.values()))
        learns = method.scorer == "calibrated"
        searches = 1
        if learns:
            method = _for_learning(method, engine, facts)
            searches = 2 + expected_rounds(facts)  # training searches again in every round
        method, mined, reach = method.within_budget(engine, workers.jobs, searches)

        # A fact's confidence must not depend on --head, so all relations are learned from, unless
        # the user has chosen a costly search.
        is_costly = reach or (asked.richer and facts > _SMALL_GRAPH)
        training = method if is_costly else method.searching(heads=())
        name = _name(training, evidence, reach)
        estimators = []
        if learns:
            estimators = _estimators(name, training, heads, evidence, workers, learned)
        if not estimators:  # only an estimator can weigh the widest rules
            method = method.searching(also=None, thresholds=asked.thresholds)
            mined = None

        key = " ".join([name, _scorer(method, estimators), *sorted(method.search.doubles)])
        known = learned.rules.setdefault(key, {})
        if lacking := [head for head in heads if head not in known]:
            known |= mined or method.rules_by_head(engine, lacking, workers)
            release_freed_memory()
        rules = {head: known[head] for head in heads}
        candidates = workers.shared(_finder, method, features, rules, bool(estimators))
        return cls(method, features, rules, candidates, estimators, reach)

    @property
    def is_trained(self) -> bool:
        """Whether there was enough to learn from."""
        return bool(self.estimators)

    @property
    def scorer(self) -> str:
        """The name of the numbers that the part gives."""
        return _scorer(self.method, self.estimators)

    def estimator(self, relation: str) -> Estimator:
        """The first estimator that learned from the relation, or else the first of all."""
        knowing = (one for one in self.estimators if relation in one.relations)
        return next(knowing, self.estimators[0])

    def features_for(self, estimator: Estimator) -> Features:
        """Models of formats 1 and 2 know no names, which must then not raise a triple's prior."""
        if NameFeatures.PRECISIONS[0] in estimator.stated.features:
            return self.features
        return self.features.only([one for one in SOURCES if one is not NameFeatures])

    def least_prior(self, relation: str, confidence: float) -> float:
        """The prior precision that an unsuggested candidate needs for this confidence."""
        screen = self.estimator(relation).screen if self.is_trained else None
        return screen.least_prior(relation, confidence) if screen else 0

    def recounted(self, features: Features, relations: Iterable[str]) -> "Part":
        """The same estimators on a smaller graph, where these relations' rules are counted anew."""
        features = features.only(sources_for(self.method))
        least_support = self.method.search.thresholds.min_support
        rules = {}
        for relation in self.rules.keys() & relations:
            counted = measured(features.evidence.engine, [one.rule for one in self.rules[relation]])
            rules[relation] = [one for one in counted if one.support >= least_support]
        candidates = _finder(self.method, features, rules, self.is_trained)
        return replace(self, features=features, candidates=candidates)


def _finder(
    method: Method, features: Features, rules: RulesByHead, is_trained: bool
) -> CandidateFinder:
    rules_only = method.given is not None or not is_trained
    return CandidateFinder(features, rules, on_links=method.on_links, rules_only=rules_only)


def _scorer(method: Method, estimators: Sequence[Estimator]) -> str:
    return "bound" if method.scorer == "calibrated" and not estimators else method.scorer


def _estimators(
    name: str,
    method: Method,
    heads: Sequence[str],
    evidence: Evidence,
    workers: Workers,
    learned: Learned,
) -> list[Estimator]:
    """Those of this name in `learned`, and a new one if they lack some of the heads."""
    lacking = set(heads).intersection(method.heads(evidence.engine))
    estimators: list[Estimator] = []
    for number in count(1):
        key = name if number == 1 else f"{name} for further relations ({number - 1})"
        if key not in learned.models:
            learned.models[key] = train(evidence, method, workers)
            release_freed_memory()
        estimator = learned.models[key]
        if estimator is None:
            break
        estimators.append(estimator)
        lacking.difference_update(estimator.relations)
        if not lacking:
            break
    return estimators


def _for_learning(method: Method, engine: IndexEngine, facts: int) -> Method:
    search = method.search
    method = method.searching(doubles=find_doubles(engine, search.mirrors))
    is_sparse = 2 * facts <= _SPARSE_DEGREE * np.count_nonzero(engine.index.fact_degrees)
    is_usual = search.thresholds == LEARNING_ON_FACTS and not search.richer
    if is_sparse and facts <= _SMALL_GRAPH and is_usual:
        return method.searching(thresholds=_WEAK_RULES)
    return method


def _name(method: Method, evidence: Evidence, reach: Reach | None) -> str:
    """A part's name in a saved model. It has every option that changes what is trained."""
    of_facts = "facts beside links" if evidence.has_links else "facts"
    kind = "links" if method.on_links else of_facts
    options = {
        "--seed": method.seed or "",
        "--head": " ".join(method.search.heads),
        "--subject-class": evidence.engine.scope.subject_class or "",
        "--steps": reach.steps if reach and reach.notes else "",
        "--rules": "" if method.given is None else f"{crc32(str(method.given).encode()):08x}",
    }
    flags = [*method.flags, *(f"{flag} {value}" for flag, value in options.items() if value != "")]
    return f"{kind} with {' '.join(flags)}" if flags else kind
