"""The likeliest answers to some questions, with the evidence of the rules that reach them."""

import threading
from collections.abc import Container
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from sparqlmine.features.evidence import Columns, Evidence
from sparqlmine.features.similar import SimilarityFeatures
from sparqlmine.features.sources import WITHOUT_RULES, Features
from sparqlmine.questions import kernels
from sparqlmine.questions.chains import (
    LONGEST,
    SHORT,
    USUAL,
    Chains,
    affordable_length,
    learn_chains,
)
from sparqlmine.questions.regression import Regressions
from sparqlmine.questions.walks import Walker, walk
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.runtime.arrays import Flags, Floats, Ints, highest, pack, swapped, unpack

SHORTLIST = 100
"""How many answers to each question are described in full."""
JOINED_PAIRS = ("fact_along", "fact_back", "connected", "direct_")
"""How the names start of the columns that tell whether a fact already joins the two entities."""
_LONGLIST = 1_000
"""How many answers to each question the regressions score."""
_REGRESSION_WEIGHT = 5
"""In the rough score. Weights from 3 to 10 did equally well on validation splits."""
_COMMONEST = 15
"""The relation's commonest values are candidates even if no rule reaches them."""
_MOST_SUGGESTED = 50
"""So are up to this many that names and texts suggest."""
_MOST_CANDIDATES = 100_000


class Answers(NamedTuple):
    """A row for each candidate answer. No stated fact is among them."""

    questions: Ints
    entities: Ints
    places: Ints
    """Among the question's candidates, by their rough score."""
    by_rules: Floats
    """By row, kind of rule and measure, as in `kernels`."""
    cited: Ints
    """By row and kind of rule: which rule was the best."""
    expected: Floats
    """By row: the two scores of `Regressions`."""

    @property
    def best_confidences(self) -> Floats:
        """By row and kind of rule, the confidence of the best such rule."""
        return self.by_rules[:, : kernels.CITED, kernels.BEST]

    def pairs(self, arrow: int) -> Ints:
        """The subjects and objects."""
        if arrow % 2:
            return pack(self.entities, self.questions)
        return pack(self.questions, self.entities)


class AnswerFinder:
    """Answers questions on one graph. A question is an entity and an arrow of the index."""

    def __init__(self, evidence: Evidence, seed: int, short_only: Container[str] = ()) -> None:
        """`short_only` are the relations for whose longer chains there was no time."""
        index = evidence.engine.index
        self.index = index
        self._features = Features(evidence, (*WITHOUT_RULES, SimilarityFeatures))
        self._seed = seed
        self._short_only = short_only
        self._length = affordable_length(index)
        self._threads = threading.local()
        self.learned: dict[int, tuple[Chains, Chains]] = {}
        """For a relation's forward arrow, the chains to its objects and to its subjects."""
        owners = np.repeat(np.arange(index.size), np.diff(index.slots.first_slot))
        by_arrow = np.argsort(index.slots.arrow, kind="stable")
        self._order = np.array([np.argsort(by_arrow), owners[by_arrow], by_arrow], np.int32)
        self._commonest = lru_cache(8)(self._find_commonest)
        self._suggested = lru_cache(8)(self._find_suggested)
        self._walker = lru_cache(8)(self._make_walker)
        self._regressions = Regressions(index)

    def learn(self, arrow: int) -> tuple[Chains, Chains]:
        """Search for the chains of a relation's forward arrow, and for those back."""
        relation = self.index.relations[arrow // 2]
        length = SHORT if relation in self._short_only else self._length
        return learn_chains(self.index, arrow, length, self._seed, self._work())

    def chains(self, arrow: int) -> Chains:
        """The chains that answer the arrow's questions, which are learned when first needed."""
        forward = arrow & ~1
        if forward not in self.learned:
            self.learned[forward] = self.learn(forward)
        return self.learned[forward][arrow % 2]

    def answers(self, arrow: int, entities: Ints) -> Answers:
        """The shortlist of each entity's question."""
        parts = [self._shortlist(arrow, entity) for entity in entities.tolist()]
        return Answers(*map(np.concatenate, zip(*parts, strict=True)))

    def columns(self, arrow: int, found: Answers) -> Columns:
        """The features that the model has too, and those of chains and of rules with constants."""
        triples = Conclusions(self.index.relations[arrow // 2], found.pairs(arrow))
        columns = self._features.columns(triples, owner_end=arrow % 2) | {"place": found.places}
        for (kind, kind_name), (measure, name) in product(
            enumerate(kernels.KIND_NAMES), enumerate(kernels.MEASURE_NAMES)
        ):
            columns[f"{kind_name}_{name}"] = found.by_rules[:, kind, measure]
        question = np.cumsum(found.places == 0) - 1
        compared = [f"{kind}_grouped" for kind in kernels.KIND_NAMES]
        columns["expected_forward"], columns["expected_backward"] = found.expected.T
        compared += ["expected_forward", "expected_backward"]
        for name in (*compared, "value_share_of_relation", "common_neighbours", "share_of_similar"):
            values = columns[name].astype(np.float32)
            best = highest(question, values, len(values))[question]
            columns[f"{name}_of_best"] = values / (best + 1e-6)
        return columns

    def _shortlist(self, arrow: int, entity: int) -> Answers:
        """The rules choose a longlist, and then choose from it together with the regressions."""
        slots = self.index.slots
        work = self._work()
        suggested = self._suggested(arrow)
        start, end = suggested.searchsorted([entity << 32, entity + 1 << 32])
        of_entity = unpack(suggested[start:end][:_MOST_SUGGESTED])[1]
        usual = np.union1d(self._commonest(arrow), of_entity).astype(np.int32)
        kernels.gather(slots, self._order, entity, arrow, *self.chains(arrow), usual, work)
        if self._length > USUAL:  # in a dense graph, the walk adds nothing to the chains
            walk(slots, entity, self._walker(arrow), work)
        rough = np.empty(work.row_of[-1], np.float32)
        kernels.rough_scores(slots, entity, arrow, work, rough)
        rows = np.flatnonzero(rough >= 0)
        always = rows <= len(usual)  # the entity itself and the usual values have the first rows
        rows = rows[_highest(rough[rows], always, _LONGLIST)]
        answers = work.candidates[rows]
        expected = self._regressions.scores(entity, arrow, answers, work.weights)
        rough = rough[rows] + _REGRESSION_WEIGHT * expected.sum(axis=1)
        best = _highest(rough, rows <= len(usual), SHORTLIST)
        best = best[np.lexsort((answers[best], -rough[best]))]
        return Answers(
            np.full(len(best), entity),
            answers[best],
            np.arange(len(best)),
            work.evidence[rows[best], :, : len(kernels.MEASURE_NAMES)],
            work.cited[rows[best]],
            expected[best],
        )

    def _make_walker(self, arrow: int) -> Walker:
        return Walker.imitating(self.chains(arrow), self.index.arrows, self._length)

    def _find_suggested(self, arrow: int) -> Ints:
        """The sorted pairs of an entity and an answer that a name or a text suggests."""
        pairs = self._features.suggestions(self.index.relations[arrow // 2]).astype(np.int64)
        return np.sort(swapped(pairs)) if arrow % 2 else pairs

    def _find_commonest(self, arrow: int) -> Ints:
        values = unpack(self.index.edges.facts[self.index.relations[arrow // 2]])[1 - arrow % 2]
        entities, uses = np.unique(values, return_counts=True)
        return entities[np.argsort(-uses, kind="stable")[:_COMMONEST]]

    def _work(self) -> kernels.Work:
        if not hasattr(self._threads, "work"):
            size = self.index.size
            slots = len(self.index.slots.arrow)
            rows = min(size, _MOST_CANDIDATES)
            self._threads.work = kernels.Work(
                stamps=np.zeros(size + 1, np.int64),
                stack=np.zeros((3, LONGEST + 1), np.int64),
                path_chances=np.zeros(LONGEST + 1),
                reached=np.zeros(size, np.int32),
                counts=np.zeros(size, np.int32),
                chances=np.zeros(size),
                weights=np.zeros(slots, np.float32),
                slot_counts=np.zeros(slots, np.int32),
                slots_met=np.zeros(slots, np.int32),
                row_of=np.append(np.full(size, -1), 0).astype(np.int32),
                candidates=np.zeros(rows, np.int32),
                evidence=np.zeros((rows, len(kernels.KINDS), len(kernels.MEASURES)), np.float32),
                cited=np.zeros((rows, kernels.CITED), np.int64),
            )
        return self._threads.work  # type: ignore[no-any-return]


def _highest(scores: Floats, always: Flags, most: int) -> Ints:
    """The places of the `most` highest scores, in no order. Those marked `always` come first."""
    if len(scores) <= most:
        return np.arange(len(scores))
    return np.argpartition(np.where(always, -np.inf, -scores), most)[:most]
