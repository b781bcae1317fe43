"""Learns each answer's *share*: its chance to be right, if the question has a missing answer.

That orders the answers to one question better than their confidence does, since it need not judge
whether anything is missing, and can afford longer rules.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from sparqlmine.arrays import (
    Flags,
    Floats,
    Ints,
    contains,
    distinct,
    hash_to_unit_interval,
    swapped,
)
from sparqlmine.features.evidence import Columns, Evidence
from sparqlmine.mining.budget import Budget
from sparqlmine.model.examples import rows_of, stacked
from sparqlmine.model.folds import FOLDS, Folds, Unit
from sparqlmine.model.training import LEAST_EXAMPLES
from sparqlmine.model.trees import Boosting, Trees
from sparqlmine.parallel import run_tasks
from sparqlmine.tasks.questions import kernels
from sparqlmine.tasks.questions.candidates import AnswerFinder, Answers
from sparqlmine.tasks.questions.chains import Chains

Result = TypeVar("Result")
_QUESTIONS_AT_A_TIME = 400
_ALWAYS_KEPT = 12
"""Training keeps all wrong answers up to this place in a question's list, and fewer after it."""
_MOST_ROWS = 1_200_000
_MEMBERS = 2


class _Examples(NamedTuple):
    columns: Columns
    right: Flags
    weights: Floats


class Ranker:
    """Finds the answers to questions about some relations, and gives each its share."""

    def __init__(
        self,
        evidence: Evidence,
        relations: Sequence[str],
        budget: Budget,
        seed: int,
        jobs: int,
        known: Mapping[int, tuple[Chains, Chains]] = {},
    ) -> None:
        """A step of the budget is one relation's longer chains, the largest relation first.

        `known` are chains that were learned on this graph before, by their relation's arrow.
        """
        self._evidence, self._seed, self._jobs = evidence, seed, jobs
        self._relations = sorted(relations, key=lambda r: (-len(evidence.edges.facts[r]), r))
        self._short_only: set[str] = set()
        self.finder = AnswerFinder(evidence, seed, self._short_only)
        arrows = [self.finder.index.relation_arrow[relation] for relation in self._relations]
        chains, self.reach = budget.run(
            lambda arrow: known.get(arrow) or self.finder.learn(arrow),
            arrows,
            jobs,
            "Learning chains",
        )
        self._short_only.update(self._relations[self.reach.steps :])
        self.finder.learned.update(zip(arrows, chains, strict=False))
        self.trees: Trees | None = None

    def shares(self, arrow: int, found: Answers) -> Floats:
        """Without trees, this is the smoothed confidence of each answer's best rule."""
        if self.trees is None or not len(found.entities):
            return found.by_rules[:, : kernels.CITED, kernels.BEST].max(axis=1).astype(float)  # type: ignore[no-any-return]
        odds = self.trees.odds(self.finder.columns(arrow, found))
        return odds / (1 + odds)

    def train(self, wanted: int, held_out: Mapping[str, Ints]) -> Trees | None:
        """Learn from the held-out facts, and then from hidden ones until there are `wanted`.

        None if too few of them are found again.
        """
        evidence, seed = self._evidence, self._seed
        parts = self._examples(self.finder, held_out)
        lacking = wanted - sum(map(len, held_out.values()))
        folds = Folds(evidence.engine, Unit.FACT, seed)
        for fold in range(FOLDS):
            if lacking <= 0:
                break
            hidden = folds.hidden(fold)
            asked = {r: hidden[r] for r in self._relations if r in hidden}
            size = sum(map(len, asked.values()))
            asked = {
                r: k[hash_to_unit_interval(k, seed) * size < lacking] for r, k in asked.items()
            }
            finder = AnswerFinder(evidence.without(hidden), seed, self._short_only)
            parts += self._examples(finder, asked)
            lacking -= size
        found = sum(int(part.right.sum()) for part in parts)
        if not LEAST_EXAMPLES <= found <= sum(len(part.right) for part in parts) - LEAST_EXAMPLES:
            return None
        return self._fit(parts, found)

    def _examples(self, finder: AnswerFinder, hidden: Mapping[str, Ints]) -> list[_Examples]:
        def work(arrow: int, found: Answers) -> _Examples:
            pairs = found.pairs(arrow)
            right = contains(hidden[finder.index.relations[arrow // 2]], pairs)
            share = np.where(right, 1, np.minimum(1, _ALWAYS_KEPT / (found.places + 1)) ** 1.5)
            kept = hash_to_unit_interval(pairs, self._seed + arrow) < share
            return _Examples(
                rows_of(finder.columns(arrow, found), kept), right[kept], 1 / share[kept]
            )

        return ask(finder, hidden, work, self._jobs, "Gathering examples")

    def _fit(self, parts: list[_Examples], found: int) -> Trees:
        columns = stacked([part.columns for part in parts])
        right, weights = (np.concatenate([part[n] for part in parts]) for n in (1, 2))
        parts.clear()
        # More examples bear more and larger trees.
        trees, leaves = int(np.clip(found // 20, 100, 300)), int(np.clip(found // 300, 12, 63))
        boosting = Boosting(
            trees,
            learning_rate=0.07,
            num_leaves=leaves,
            max_depth=8,
            min_data_in_leaf=40,
            lambda_l2=10,
        )
        chance = np.where(right, 1, min(1, _MOST_ROWS / len(right)))

        def fit(member: int) -> Trees:
            rows = np.random.default_rng([self._seed, member]).random(len(right)) < chance
            return Trees.fit(columns, right, weights / chance, rows, boosting, self._seed + member)

        return Trees.average(run_tasks(fit, range(_MEMBERS), self._jobs, "Fitting the ranker"))


def ask(
    finder: AnswerFinder,
    facts: Mapping[str, Ints],
    work: Callable[[int, Answers], Result],
    jobs: int,
    description: str,
) -> list[Result]:
    """Ask for both ends of each fact, and give `work` the answers to some questions at a time."""
    arrow_of, tasks = finder.index.relation_arrow, []
    relations = [r for r in sorted(facts, key=lambda r: -len(facts[r])) if r in arrow_of]
    relations = [relation for relation in relations if len(facts[relation])]
    for relation in relations:
        for backward, pairs in enumerate((facts[relation], swapped(facts[relation]))):
            entities = distinct(pairs >> 32)
            parts = np.array_split(entities, len(entities) // _QUESTIONS_AT_A_TIME + 1)
            tasks += [(arrow_of[relation] + backward, part) for part in parts]
    run_tasks(finder.chains, [arrow_of[r] for r in relations], jobs, "Learning chains")
    return run_tasks(lambda task: work(task[0], finder.answers(*task)), tasks, jobs, description)
