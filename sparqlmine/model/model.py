"""The one place where a triple gets its confidence, whichever command asks.

    model = Model.fit(graph, method)            # or Model.load(path, graph, method)
    triples = model.candidates.all(relation)    # or any other triples
    confidence = model.confidence(triples)

The confidence depends on the graph, the seed and the options that change the search for rules.
`Model.propose` does the same for all candidates, batch by batch, and is what `semantify` and
`predict` call. Both end in `Model._weighed`, which has the steps from a triple to its number.
"""

from collections.abc import Callable, Collection, Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from sparqlmine.candidates.batches import BATCH
from sparqlmine.candidates.finder import CandidateFinder
from sparqlmine.candidates.method import Method
from sparqlmine.features.evidence import LEAST_RELIABILITY, Evidence, rows_of
from sparqlmine.features.sources import Features
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.index.counts import Counts
from sparqlmine.model.calibration import LEAST_TEXT, Signals
from sparqlmine.model.examples import LEAST_EXAMPLES
from sparqlmine.model.keeping import kept, learned_on
from sparqlmine.model.parts import Part
from sparqlmine.model.proposing import Kept, Outcome, score_relations
from sparqlmine.model.saving import Learned
from sparqlmine.model.training import sources_for
from sparqlmine.results.conclusions import Conclusions, Scored, cautious_bound
from sparqlmine.results.matching import IndexMatcher
from sparqlmine.rules.sparql import Measure
from sparqlmine.runtime.arrays import Flags, Floats, Ints, contains, distinct, slices, unpack
from sparqlmine.runtime.building import built_once
from sparqlmine.runtime.workers import ONE_THREAD, Workers

if TYPE_CHECKING:
    from sparqlmine.model.types import TypeModel

TOO_LITTLE = (
    f"There is too little to learn from: fewer than {LEAST_EXAMPLES} hidden facts were found "
    "again. Each confidence is a cautious lower bound from the best rule, and a text alone "
    "proposes nothing."
)
_NEGLIGIBLE = 0.05
"""Checking a triple's ends and premises is costly, so a confidence up to this is left as it is."""
_NO_PAIRS = np.zeros(0, np.int64)


class Model:
    """Gives any triple of one graph the chance that it is true.

    A triple on an open link is weighed by the part that was trained on links, and any other by the
    part that was trained on all pairs. So every command agrees with `semantify` on what a link
    means.
    """

    def __init__(
        self, evidence: Evidence, method: Method, workers: Workers, learned: Learned
    ) -> None:
        """Train and mine what `learned` lacks, and add it there. `fit` and `load` call this."""
        self._method = method
        self.learned = learned
        self.features = workers.shared(Features, evidence, sources_for(method))
        self.main = Part.fit(method, self.features, workers, learned)
        """The part for the method's candidates: the open links for `semantify`, else all pairs."""
        self.links: Part | None = None
        """The part for open links, if the main part is for all pairs. `semantify` has none here,
        since its main part is that for links."""
        is_usual = method.given is None and method.scorer == "calibrated"
        if is_usual and not method.on_links and evidence.edges.open_link_count:
            links = Part.fit(_as_in_semantify(method), self.features, workers, learned)
            if links.is_trained or not self.main.is_trained:
                self.links = links

    @classmethod
    def fit(
        cls, graph: Graph, method: Method, workers: Workers = ONE_THREAD, *, keep: bool = False
    ) -> "Model":
        """Learn from the graph's own facts. What was trained on the opened graph is used again.

        With `keep`, the opened graph also keeps the model's features and candidates, so that later
        questions need not wait for them.
        """
        return cls._on(graph, method, workers, learned_on(graph, None), keep)

    @classmethod
    def load(
        cls,
        path: Path,
        graph: Graph,
        method: Method,
        workers: Workers = ONE_THREAD,
        *,
        keep: bool = False,
    ) -> "Model":
        """As `fit`, but train only the parts and the relations that a saved model lacks."""
        return cls._on(graph, method, workers, learned_on(graph, path), keep)

    @classmethod
    def _on(
        cls, graph: Graph, method: Method, workers: Workers, learned: Learned, keep: bool
    ) -> "Model":
        def make() -> "Model":
            evidence = Evidence.of_graph(graph, workers)
            model = cls(evidence, method.without_mirrors(graph), workers, learned)
            if keep:
                for part in model.parts:
                    part.candidates.remember()
            return model

        return kept(graph, "model", (method, learned), make) if keep else make()

    @property
    def parts(self) -> list[Part]:
        """The main part, and that for links if there is one."""
        return [self.main, self.links] if self.links else [self.main]

    @property
    def candidates(self) -> CandidateFinder:
        """What the method's rules conclude and the texts suggest."""
        return self.main.candidates

    @built_once
    def types(self) -> "TypeModel":
        """The part for types. It is quick to fit, so it is never saved."""
        from sparqlmine.model.types import TypeModel  # which needs SciPy

        return TypeModel(self.features.evidence)

    def is_for_types(self, relation: str) -> bool:
        """Whether the relation's confidences come from `types`."""
        is_type = relation == self.features.evidence.engine.scope.type_predicate
        return is_type and self._method.scorer == "calibrated"

    @property
    def scorer(self) -> str:
        """The name of the numbers: `calibrated`, or `bound` if there was too little to learn."""
        return self.main.scorer

    def confidence(self, triples: Conclusions, rivals: Conclusions | None = None) -> Floats:
        """The chance that each of these unstated triples is true. Their pairs must be sorted.

        No confidence depends on which other triples are asked. A caller that already has all the
        candidates of the triples' owners may give them as `rivals`, which only saves time.
        """
        relation = triples.relation
        if self.is_for_types(relation):
            return self.types.confidence(triples.pairs)
        if not self.main.is_trained:
            rivals = rivals or self.candidates.rivals_of(relation, triples.pairs)
            return self._bound_of_any(triples, rivals).round(6)
        on_link = self._are_for_links(triples.pairs)
        confidence = np.zeros(len(triples.pairs))
        if self.links and on_link.any():
            confidence[on_link] = self._of_any(self.links, relation, triples.pairs[on_link])
        if not on_link.all():
            others = triples.pairs[~on_link]
            confidence[~on_link] = self._of_any(self.main, relation, others, rivals)
        return confidence.round(6)

    def explainable(self, triples: Conclusions, confidence: Floats) -> Scored:
        """The triples and their confidences, with the means to give the reasons for them."""
        matcher = IndexMatcher(self.features.evidence.engine, on_open_links=False)
        return Scored(triples, confidence, matcher, self.features.remarks)

    def propose(
        self,
        least: float,
        always: Mapping[str, Ints],
        keep: Callable[[Scored], Kept],
        workers: Workers,
    ) -> Outcome[Kept]:
        """Score the candidates of every relation, and reduce each relation's by `keep`.

        It gets those that reach the `least` confidence or are among the sorted pairs `always`,
        and the best of each batch, so that an empty result can be explained.
        """
        score = partial(self._proposals, least=least, always=always)
        rules = self.main.rules
        kept_parts = score_relations(score, self.explainable, keep, rules, workers)
        terms = self.features.evidence.edges.terms
        return Outcome(self.scorer, rules, terms, self.main.reach, kept_parts)

    def without(self, hidden: dict[str, Ints], relations: Collection[str]) -> Self:
        """The same model on the graph less some facts, for triples of these relations."""
        model = copy(self)
        visible = self.features.evidence.without(hidden)
        model.features = Features(visible, sources_for(self._method))
        model.main = self.main.recounted(model.features, relations)
        model.links = self.links and self.links.recounted(model.features, relations)
        return model

    def _proposals(
        self, relation: str, least: float, always: Mapping[str, Ints]
    ) -> tuple[Conclusions, Floats]:
        always_kept = always.get(relation, _NO_PAIRS)
        least_prior = self.main.least_prior(relation, least)
        batches = []
        confidences = []
        for batch in self.candidates.batches(relation, least_prior, always_kept):
            needed = np.where(contains(always_kept, batch.pairs), 0, least)
            confidence = self._of_candidates(batch, needed).round(6)
            if confidence.any() or not needed.all():
                is_kept = confidence >= needed
                is_kept[confidence.argmax()] = True
                batches.append(batch.only(is_kept))
                confidences.append(confidence[is_kept])
        if not batches:
            return Conclusions(relation, _NO_PAIRS), np.zeros(0)
        order = np.argsort(np.concatenate([batch.pairs for batch in batches]))
        return Conclusions.joined(batches), np.concatenate(confidences)[order]

    def _of_candidates(self, batch: Conclusions, needed: Floats) -> Floats:
        """As `confidence`, but a candidate that cannot reach what is `needed` of it may get 0."""
        if not self.main.is_trained:
            return self._bound_of_any(batch, batch)
        on_link = self._are_for_links(batch.pairs)
        all_are_candidates = np.ones(len(needed), bool)
        needed = np.where(on_link, np.inf, needed)
        confidence = self._weighed(self.main, batch, all_are_candidates, needed)
        if self.links and on_link.any():
            confidence[on_link] = self._of_any(self.links, batch.relation, batch.pairs[on_link])
        return confidence

    def _of_any(
        self, part: Part, relation: str, pairs: Ints, rivals: Conclusions | None = None
    ) -> Floats:
        """Puts any triples into batches with their rivals, and weighs them there."""
        evidence = self.features.evidence
        end = evidence.edges.relations[relation].functional_end
        rivals = rivals or part.candidates.rivals_of(relation, pairs)
        owners = Counts(unpack(pairs)[end])
        owner_places = owners.places(unpack(pairs)[end])
        confidence = np.zeros(len(pairs))
        for run in slices(owners.counts, 2 * BATCH):
            rows = (run.start <= owner_places) & (owner_places < run.stop)
            asked = pairs[rows]
            batch = evidence.with_rules_on_facts(rivals.with_owners_of(asked, end).including(asked))
            needed = np.where(contains(distinct(asked), batch.pairs), 0, np.inf)
            weighed = self._weighed(part, batch, contains(rivals.pairs, batch.pairs), needed)
            confidence[rows] = weighed[np.searchsorted(batch.pairs, asked)]
        return confidence

    def _weighed(
        self, part: Part, batch: Conclusions, is_candidate: Flags, needed: Floats
    ) -> Floats:
        """The confidence of each triple. The batch must hold all candidates of its owners.

        A triple gets 0 if the screen finds that it cannot reach the confidence `needed` of it.
        """
        # 1. The trees and the relation's calibration give an estimate, if the triple has a chance.
        # Both ends are taken to suit their roles, so this is the most that it can get.
        passes, signals = self._signals(part, batch, is_candidate, needed)
        calibration = part.estimator(batch.relation).calibration(batch.relation)
        estimates = calibration.confidence(signals)

        # 2. It falls if an end does not suit its role, or if the evidence rests on doubtful facts.
        # That is checked for the triples that may be proposed, or may be the best of the batch.
        enough = np.minimum(needed[passes], LEAST_RELIABILITY * estimates.max(initial=0))
        matters = (estimates.round(6) >= enough) & (estimates > _NEGLIGIBLE)
        if matters.any():
            triples = batch.only(passes).only(matters)
            signals = Signals._make(column[matters] for column in signals)
            estimates[matters] = calibration.confidence(self._with_suitability(triples, signals))
            estimates[matters] *= part.features.reliability(triples)

        confidence = np.zeros(len(batch.pairs))
        confidence[passes] = estimates
        return confidence

    def _signals(
        self, part: Part, batch: Conclusions, is_candidate: Flags, needed: Floats
    ) -> tuple[Flags, Signals]:
        """Which triples pass the screen by their quick features, and the signals of those."""
        relation = batch.relation
        estimator = part.estimator(relation)
        size = self.features.evidence.edges.relations[relation]
        end = size.functional_end
        features = part.features_for(estimator)
        quick = features.quick_columns(batch, end, is_candidate)
        passes = estimator.may_reach(relation, quick, needed)
        quick = rows_of(quick, np.flatnonzero(passes))
        columns = features.completed(quick, batch.only(passes), end)
        return passes, estimator.signals(relation, columns, size.facts, is_candidate[passes])

    def _with_suitability(self, triples: Conclusions, signals: Signals) -> Signals:
        """It bears only on first values and on what a text says, so no other is looked at."""
        evidence = self.features.evidence
        relation = triples.relation
        end = evidence.edges.relations[relation].functional_end
        is_first = ~signals.has_value
        is_asked = is_first | (signals.text_probability >= LEAST_TEXT)
        owners, values = unpack(evidence.owner_first(relation, triples.pairs))
        of_owner, of_value = np.ones((2, len(is_asked)))
        of_owner[is_first] = evidence.suitability.of(relation, end, owners[is_first])
        of_value[is_asked] = evidence.suitability.of(relation, 1 - end, values[is_asked])
        return signals._replace(owner_suitability=of_owner, value_suitability=of_value)

    def _are_for_links(self, pairs: Ints) -> Flags:
        """Which pairs the part for links weighs, in place of the main part."""
        if self.links is None:
            return np.zeros(len(pairs), bool)
        return self.features.evidence.edges.are_open_links(pairs)

    def _bound_of_any(self, triples: Conclusions, rivals: Conclusions) -> Floats:
        """What stands in for the confidence where there was too little to learn from.

        A candidate gets the cautious bound of the model's best rule for it. Any other triple gets
        that of the rules that it came with.
        """
        relation = triples.relation
        pairs = triples.pairs
        is_candidate = contains(rivals.pairs, pairs)
        bound = np.zeros(len(pairs))
        bound[is_candidate] = self._bound(rivals.only(contains(pairs, rivals.pairs)))
        if not is_candidate.all():
            bound[~is_candidate] = self._bound(self._sized(triples.only(~is_candidate)))
        on_link = self._are_for_links(pairs)
        if self.links and on_link.any():
            linked = self.links.candidates.among(relation, pairs[on_link])
            places = np.searchsorted(pairs, linked.pairs)
            if self.links.is_trained:
                bound[places] = self._of_any(self.links, relation, linked.pairs)
            else:
                bound[places] = self._bound(linked)
        return bound

    def _bound(self, triples: Conclusions) -> Floats:
        ratio = self.features.conflicts.likelihood_ratio(triples.relation, triples.pairs)
        return cautious_bound(triples) * ratio

    def _sized(self, triples: Conclusions) -> Conclusions:
        """The triples, with the number of new facts that each of their rules proposes."""
        used = [n for n, places in enumerate(triples.places) if len(places)]
        rules = [triples.rules[n].rule for n in used]
        bodies = self.features.evidence.engine.count(rules, Measure.BODY_SIZE)
        sizes = list(triples.sizes)
        for n, body_size in zip(used, bodies, strict=True):
            sizes[n] = body_size - triples.rules[n].support
        return replace(triples, sizes=tuple(sizes))


def _as_in_semantify(method: Method) -> Method:
    """The default method of `semantify`, for the same heads and seed."""
    usual = Method.usual("calibrated", True, method.search.heads, {}, method.seed)
    usual = replace(usual, with_rule_evidence=method.with_rule_evidence)
    return usual.searching(mirrors=method.search.mirrors)
