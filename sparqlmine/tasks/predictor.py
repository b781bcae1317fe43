"""The one place where a triple gets its confidence, whichever command asks.

The confidence depends on the graph, the seed and the options that change the search for rules.
"""

from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, contains
from sparqlmine.features.conflicts import ConflictFeatures
from sparqlmine.features.evidence import Evidence
from sparqlmine.features.sources import Features
from sparqlmine.mining.workers import Workers
from sparqlmine.model.saving import Learned
from sparqlmine.model.training import LEAST_EXAMPLES
from sparqlmine.predictions.conclusions import Conclusions, Scored, cautious_bound
from sparqlmine.predictions.matching import IndexMatcher
from sparqlmine.rules.sparql import Measure
from sparqlmine.tasks.candidates import sources_for
from sparqlmine.tasks.method import Method
from sparqlmine.tasks.trained_task import TrainedTask

TOO_LITTLE = (
    f"There is too little to learn from: fewer than {LEAST_EXAMPLES} hidden facts were found "
    "again. Each confidence is a cautious lower bound from the best rule, and a text alone "
    "proposes nothing."
)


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
        self._method = method
        self.links: TrainedTask | None = None
        """The task of `semantify`, if that is not the method's own and has anything to do."""
        is_usual = method.given is None and method.scorer == "calibrated"
        if is_usual and not method.on_links and evidence.edges.open_link_count:
            usual = Method.usual("calibrated", True, method.search.heads, {}, method.seed)
            usual = replace(usual, with_rule_evidence=method.with_rule_evidence)
            usual = usual.searching(mirrors=method.search.mirrors)
            links = TrainedTask(usual, self.features, workers, learned)
            self.links = links if links.model or not self.task.model else None

    @property
    def scorer(self) -> str:
        return self.task.scorer

    def without(self, hidden: dict[str, Ints], relations: Collection[str]) -> Self:
        """The same models on the graph less some facts, for triples of these relations."""
        part = copy(self)
        part.features = Features(self.features.evidence.without(hidden), sources_for(self._method))
        part.task = self.task.on_part(part.features, relations)
        part.links = self.links and self.links.on_part(part.features, relations)
        return part

    def scored(self, triples: Conclusions, candidates: Conclusions | None = None) -> Scored:
        """`candidates` spares finding the task's candidates for the relation again.

        Without a model, a triple gets the cautious bound of the best rule that it came with.
        """
        matcher = IndexMatcher(self.features.evidence.engine, on_open_links=False)
        confidence = self._confidence(triples, candidates).round(6)
        return Scored(triples, confidence, matcher, self.features.remarks)

    def proposed(self, relation: str, least: float, always: Ints) -> tuple[Conclusions, Floats]:
        """The relation's candidates that reach the `least` confidence or are among the sorted
        pairs `always`, and the best of those that were scored."""
        parts, confidences = [], []
        for triples in self.task.batches(relation, least, always):
            needed = np.where(contains(always, triples.pairs), 0, least)
            if self.task.model is None:
                confidence = self._confidence(triples, triples)
            else:
                on_link = self._on_links(triples.pairs)
                off_links = np.where(on_link, np.inf, needed)
                confidence = self.task.of_batch(triples, np.ones(len(needed), bool), off_links)
                if self.links and on_link.any():
                    confidence[on_link] = self.links.confidence(relation, triples.pairs[on_link])
            confidence = confidence.round(6)
            if confidence.any() or not needed.all():
                kept = confidence >= needed
                kept[confidence.argmax()] = True
                parts.append(triples.only(kept))
                confidences.append(confidence[kept])
        if not parts:
            return Conclusions(relation, always[:0]), np.zeros(0)
        order = np.argsort(np.concatenate([own.pairs for own in parts]))
        return Conclusions.joined(parts), np.concatenate(confidences)[order]

    def _confidence(self, triples: Conclusions, candidates: Conclusions | None) -> Floats:
        relation, pairs = triples.relation, triples.pairs
        if self.task.model is None:
            bound = self._bound(triples if triples is candidates else self._sized(triples))
            if (links := self.links) and len(on_links := pairs[self._on_links(pairs)]):
                own = links.candidates_among(relation, on_links)
                by_links = (
                    links.confidence(relation, own.pairs) if links.model else self._bound(own)
                )
                bound[np.searchsorted(pairs, own.pairs)] = by_links
            return bound
        confidence, on_link = np.zeros(len(pairs)), self._on_links(pairs)
        if self.links and on_link.any():
            confidence[on_link] = self.links.confidence(relation, pairs[on_link])
        if not on_link.all():
            confidence[~on_link] = self.task.confidence(relation, pairs[~on_link], candidates)
        return confidence

    def _bound(self, triples: Conclusions) -> Floats:
        (conflicts,) = (own for own in self.features.sources if isinstance(own, ConflictFeatures))
        ratio = conflicts.ratio(triples.relation, triples.pairs)
        return cautious_bound(triples) * ratio

    def _on_links(self, pairs: Ints) -> Flags:
        """Which pairs the model of the links weighs, in place of the task's own."""
        if self.links is None:
            return np.zeros(len(pairs), bool)
        return self.features.evidence.edges.are_open_links(pairs)

    def _sized(self, triples: Conclusions) -> Conclusions:
        """With the number of new facts that each rule proposes in the whole graph."""
        rules = [own.rule for own in triples.rules]
        bodies = self.features.evidence.engine.count(rules, Measure.BODY_SIZE)
        sizes = (body - own.support for body, own in zip(bodies, triples.rules, strict=True))
        return replace(triples, sizes=tuple(sizes))
