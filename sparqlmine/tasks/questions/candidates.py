"""The likeliest answers to some questions, with the evidence of the rules that reach them."""

import threading
from collections.abc import Container
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Floats, Ints, highest, pack, unpack
from sparqlmine.features.evidence import Columns, Evidence
from sparqlmine.features.sources import WITHOUT_RULES, Features
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.tasks.questions import kernels
from sparqlmine.tasks.questions.chains import (
    LONGEST,
    SHORT,
    Chains,
    affordable_length,
    learn_chains,
)

SHORTLIST = 150
"""How many answers to each question are described in full."""
_COMMONEST = 15
"""The relation's commonest values are candidates even if no rule reaches them."""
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

    def pairs(self, arrow: int) -> Ints:
        """The subjects and objects."""
        return pack(*(self.questions, self.entities)[:: -1 if arrow % 2 else 1])


class AnswerFinder:
    """Answers questions on one graph. A question is an entity and an arrow of the index."""

    def __init__(self, evidence: Evidence, seed: int, short_only: Container[str] = ()) -> None:
        """`short_only` are the relations for whose longer chains there was no time."""
        self.index = index = evidence.engine.index
        self._features = Features(evidence, WITHOUT_RULES)
        self._seed, self._short_only = seed, short_only
        self._length, self._threads = affordable_length(index), threading.local()
        self.learned: dict[int, tuple[Chains, Chains]] = {}
        """For a relation's forward arrow, the chains to its objects and to its subjects."""
        owners = np.repeat(np.arange(index.size), np.diff(index.slots.first_slot))
        by_arrow = np.argsort(index.slots.arrow, kind="stable")
        self._order = np.array([np.argsort(by_arrow), owners[by_arrow], by_arrow], np.int32)
        self._commonest = lru_cache(8)(self._find_commonest)

    def learn(self, arrow: int) -> tuple[Chains, Chains]:
        relation = self.index.relations[arrow // 2]
        length = SHORT if relation in self._short_only else self._length
        return learn_chains(self.index, arrow, length, self._seed, self._work())

    def chains(self, arrow: int) -> Chains:
        forward = arrow & ~1
        if forward not in self.learned:
            self.learned[forward] = self.learn(forward)
        return self.learned[forward][arrow % 2]

    def answers(self, arrow: int, entities: Ints) -> Answers:
        index, work, parts = self.index, self._work(), []
        graph = index.slots, index.link_arrow, self._order
        rules = *self.chains(arrow), self._commonest(arrow)
        promise = np.zeros(len(work.candidates), np.float32)
        for entity in entities.tolist():
            found = kernels.gather(*graph, entity, arrow, *rules, work, promise)
            rows = np.argpartition(-promise[:found], min(found - 1, SHORTLIST))[:SHORTLIST]
            rows = rows[promise[rows] >= 0]
            rows = rows[np.lexsort((work.candidates[rows], -(promise[rows] % kernels.ALWAYS)))]
            ends = np.full(len(rows), entity), work.candidates[rows]
            by_rules = work.evidence[rows, :, : len(kernels.MEASURE_NAMES)]
            parts.append((*ends, np.arange(len(rows)), by_rules, work.cited[rows]))
        return Answers(*map(np.concatenate, zip(*parts, strict=True)))

    def columns(self, arrow: int, found: Answers) -> Columns:
        """The features that every task has, and those of chains and of rules with constants."""
        triples = Conclusions(self.index.relations[arrow // 2], found.pairs(arrow))
        columns = self._features.columns(triples, owner_end=arrow % 2) | {"place": found.places}
        for (kind, kind_name), (measure, name) in product(
            enumerate(kernels.KIND_NAMES), enumerate(kernels.MEASURE_NAMES)
        ):
            columns[f"{kind_name}_{name}"] = found.by_rules[:, kind, measure]
        question = np.cumsum(found.places == 0) - 1
        compared = [f"{kind}_grouped" for kind in kernels.KIND_NAMES]
        for name in (*compared, "value_share_of_relation", "common_neighbours"):
            own = columns[name].astype(np.float32)
            columns[f"{name}_of_best"] = own / (highest(question, own, len(own))[question] + 1e-6)
        return columns

    def _find_commonest(self, arrow: int) -> Ints:
        values = unpack(self.index.edges.facts[self.index.relations[arrow // 2]])[1 - arrow % 2]
        entities, uses = np.unique(values, return_counts=True)
        return entities[np.argsort(-uses, kind="stable")[:_COMMONEST]]

    def _work(self) -> kernels.Work:
        if not hasattr(self._threads, "work"):
            size, slots = self.index.size, len(self.index.slots.arrow)
            rows = min(size, _MOST_CANDIDATES)
            self._threads.work = kernels.Work(
                stamps=np.zeros(size + 1, np.int64),
                stack=np.zeros((3, LONGEST + 1), np.int64),
                reached=np.zeros(size, np.int32),
                counts=np.zeros(size, np.int32),
                slot_counts=np.zeros(slots, np.int32),
                slots_met=np.zeros(slots, np.int32),
                row_of=np.append(np.full(size, -1), 0).astype(np.int32),
                candidates=np.zeros(rows, np.int32),
                evidence=np.zeros((rows, len(kernels.KINDS), len(kernels.MEASURES)), np.float32),
                cited=np.zeros((rows, kernels.CITED), np.int64),
            )
        return self._threads.work  # type: ignore[no-any-return]
