"""The likeliest candidates for a question, each with its evidence as numbers."""

import threading
from collections.abc import Container
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sparqlmine.answering import kernels
from sparqlmine.answering.chains import LONGEST, SHORT, Chains, affordable_length, learn_chains
from sparqlmine.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    highest,
    joined,
    pack,
    swapped,
    unpack,
)
from sparqlmine.graph.index import Index
from sparqlmine.prediction.evidence import Lists

SHORTLIST = 150
_USUAL = 15
_MOST_CANDIDATES = 100_000


class Candidates(NamedTuple):
    """For some questions along one arrow, a row for each candidate. No known fact is among them."""

    questions: Ints
    entities: Ints
    places: Ints
    """Among the question's candidates, by their rough score."""
    evidence: Floats
    cited: Ints


class Witness:
    """Tells what one graph says. A question is an entity and an arrow."""

    def __init__(self, index: Index, seed: int, short_only: Container[str] = ()) -> None:
        """`short_only` are relations for whose longer chains there was no time."""
        self.index, self._seed, self._short_only = index, seed, short_only
        self._length, self._threads = affordable_length(index), threading.local()
        self._chains: dict[int, tuple[Chains, Chains]] = {}
        slots = index.slots
        self._owners = np.repeat(np.arange(index.size), np.diff(slots.first_slot))
        by_arrow = np.argsort(slots.arrow, kind="stable")
        self._order = np.array([np.argsort(by_arrow), self._owners[by_arrow], by_arrow], np.int32)
        facts = joined(list(index.edges.facts.values())).astype(np.int64)
        self._joined = distinct(np.append(facts, swapped(facts)))
        self._neighbours = Lists(self._joined, index.size)
        self._of_arrow = lru_cache(8)(self._describe_arrow)

    def learn(self, arrow: int) -> tuple[Chains, Chains]:
        relation = self.index.relations[arrow // 2]
        length = SHORT if relation in self._short_only else self._length
        return learn_chains(self.index, arrow & ~1, length, self._seed, self._work())

    def keep(self, arrow: int, chains: tuple[Chains, Chains]) -> None:
        self._chains[arrow // 2] = chains

    def chains(self, arrow: int) -> Chains:
        if arrow // 2 not in self._chains:
            self.keep(arrow, self.learn(arrow))
        return self._chains[arrow // 2][arrow % 2]

    def candidates(self, arrow: int, entities: Ints) -> Candidates:
        index, work, (usual, *_) = self.index, self._work(), self._of_arrow(arrow)
        promise, parts = np.zeros(len(work.candidates), np.float32), []
        for entity in entities.tolist():
            found = kernels.gather(
                index.slots,
                index.link_arrow,
                self._order,
                entity,
                arrow,
                *self.chains(arrow),
                usual,
                work,
                promise,
            )
            rows = np.argpartition(-promise[:found], min(found - 1, SHORTLIST))[:SHORTLIST]
            rows = rows[promise[rows] >= 0]
            rows = rows[np.lexsort((work.candidates[rows], -(promise[rows] % 1000)))]
            measures = work.evidence[rows, :, : kernels.GROUP_BEST].reshape(
                -1, len(kernels.KINDS) * kernels.GROUP_BEST
            )
            parts.append(
                (
                    np.full(len(rows), entity),
                    work.candidates[rows],
                    np.arange(len(rows)),
                    measures,
                    work.cited[rows],
                )
            )
        questions, answers, places, of_rules, cited = map(np.concatenate, zip(*parts, strict=True))
        groups = np.cumsum(places == 0) - 1
        telling = of_rules[:, kernels.GROUPED :: kernels.GROUP_BEST].T
        of_entities = self._of_entities(arrow, questions, answers)
        rivals = [
            own / (highest(groups, own, len(entities))[groups] + 1e-6)
            for own in (*telling, *of_entities[:3])
        ]
        columns = np.array([places, *rivals, *of_entities], np.float32).T
        return Candidates(questions, answers, places, np.hstack([of_rules, columns]), cited)

    def _of_entities(self, arrow: int, questions: Ints, answers: Ints) -> list[Floats]:
        index, (_, uses, values, best_fit, mean_fit) = self.index, self._of_arrow(arrow)
        degree, facts = np.diff(self._neighbours.first), uses.sum()
        common = self._neighbours.shared_with(self._neighbours, questions, answers)
        columns = [
            uses[answers] / facts,
            common,
            common / (degree[questions] + degree[answers] - common + 1),
            uses[answers],
            uses[answers] / (degree[answers] + 1),
            values[answers],
            values[questions],
            uses[questions],
            degree[answers],
            degree[questions],
            best_fit[answers],
            mean_fit[answers],
            questions == answers,
            contains(self._joined, pack(questions, answers)),
            *(facts / np.count_nonzero(own) for own in (uses, values)),
            facts,
            index.edges.relations[index.relations[arrow // 2]].loops / facts,
        ]
        return [np.broadcast_to(np.float32(1) * column, len(answers)) for column in columns]

    def _describe_arrow(self, arrow: int) -> tuple[Ints, Ints, Ints, Floats, Floats]:
        """The commonest answers; how often each entity is one, and has one; and how well it fits.

        The fit is the share of answers among the entities that have one of its other arrows.
        """
        index, arrows = self.index, self.index.slots.arrow
        ends = unpack(index.edges.facts[index.relations[arrow // 2]])
        values, uses = (
            np.bincount(ends[end ^ (arrow % 2)], minlength=index.size) for end in (0, 1)
        )
        rates = np.bincount(arrows, uses[self._owners] > 0, index.arrows) / (
            np.bincount(arrows, minlength=index.arrows) + 5
        )
        others = (arrows != arrow ^ 1) & (arrows < index.link_arrow)
        owners, own = self._owners[others], rates[arrows[others]]
        mean = np.bincount(owners, own, index.size) / np.maximum(
            np.bincount(owners, minlength=index.size), 1
        )
        usual = np.argsort(-uses, kind="stable")[: min(_USUAL, np.count_nonzero(uses))]
        return usual, uses, values, highest(owners, own, index.size), mean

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
