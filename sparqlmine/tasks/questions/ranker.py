"""Learns each answer's *share*: its chance to be right, if the question has a missing answer.

That orders the answers to one question better than their confidence does, since it need not judge
whether anything is missing, and can afford longer rules.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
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
_ALWAYS_KEPT = 7
"""Training keeps all wrong answers up to this place in a question's list, and fewer after it."""
_MOST_ROWS = 400_000
_MEMBERS = 2


class _Examples(NamedTuple):
    columns: Columns
    right: Flags
    chance: Floats
    """That a wrong answer in the row's place is kept."""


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

    def moved_to(self, evidence: Evidence) -> "Ranker":
        """The same chains and trees for another graph, which has its own entities."""
        moved = copy(self)
        moved._evidence, moved.finder = evidence, AnswerFinder(evidence, self._seed)
        arrow_of = moved.finder.index.relation_arrow
        arrows = np.array(
            [
                arrow_of[relation] + way if relation in arrow_of else -1
                for relation in self.finder.index.relations
                for way in (0, 1)
            ]
        )
        for arrow, (forward, backward) in self.finder.learned.items():
            if (new := arrows.item(arrow)) >= 0:
                moved.finder.learned[new] = forward.renumbered(arrows), backward.renumbered(arrows)
        return moved

    def shares(self, arrow: int, found: Answers) -> Floats:
        """Without trees, this is the smoothed confidence of each answer's best rule."""
        if self.trees is None or not len(found.entities):
            return found.by_rules[:, : kernels.CITED, kernels.BEST].max(axis=1).astype(float)  # type: ignore[no-any-return]
        odds = self.trees.odds(self.finder.columns(arrow, found))
        return odds / (1 + odds)

    def train(
        self, wanted: int, held_out: Mapping[str, Ints], without: tuple[str, ...] = ()
    ) -> Trees | None:
        """Learn from the held-out facts, and then from hidden ones until `wanted` are reached.

        Columns whose names start with one of `without` are not used. Returns None if too few of
        the facts are found again.
        """
        evidence, seed = self._evidence, self._seed
        parts = self._examples(self.finder, held_out, {})
        lacking = wanted - sum(map(len, held_out.values()))
        folds = Folds(evidence.engine, Unit.FACT, seed)
        for fold in range(FOLDS):
            if lacking <= 0:
                break
            hidden = folds.hidden(fold)
            for relation, (alone, _) in folds.hidden_alone(fold).items():
                hidden[relation] = np.union1d(hidden[relation], alone)
            asked = {r: hidden[r] for r in self._relations if r in hidden}
            size = sum(map(len, asked.values()))
            asked = {r: k[hash_to_unit_interval(k, seed) * size < wanted] for r, k in asked.items()}
            true = {r: np.union1d(own, held_out.get(r, own)) for r, own in hidden.items()}
            finder = AnswerFinder(evidence.without(hidden), seed, self._short_only)
            parts += self._examples(finder, asked, true)
            lacking -= size
        found = sum(int(part.right.sum()) for part in parts)
        if not LEAST_EXAMPLES <= found <= sum(len(part.right) for part in parts) - LEAST_EXAMPLES:
            return None
        return self._fit(parts, found, without)

    def _examples(
        self, finder: AnswerFinder, asked: Mapping[str, Ints], true: Mapping[str, Ints]
    ) -> list[_Examples]:
        """The `asked` facts are the right answers. Other `true` facts are left out."""

        def work(arrow: int, found: Answers) -> _Examples:
            relation, pairs = finder.index.relations[arrow // 2], found.pairs(arrow)
            right = contains(asked[relation], pairs)
            wrong = ~contains(true.get(relation, asked[relation]), pairs)
            chance = np.minimum(1, _ALWAYS_KEPT / (found.places + 1)) ** 1.5
            kept = right | wrong & (hash_to_unit_interval(pairs, self._seed + arrow) < chance)
            return _Examples(rows_of(finder.columns(arrow, found), kept), right[kept], chance[kept])

        return ask(finder, asked, work, self._jobs, "Gathering examples")

    def _fit(self, parts: list[_Examples], found: int, without: tuple[str, ...]) -> Trees:
        """Keeping a wrong answer by some chance divides the odds of its row by that chance.

        The trees are told so by an offset, which adds less noise than weighting the rows does.
        """
        columns = stacked([part.columns for part in parts])
        columns = {name: own for name, own in columns.items() if not name.startswith(without)}
        right, chance = (np.concatenate([part[n] for part in parts]) for n in (1, 2))
        parts.clear()
        # More examples bear more and larger trees.
        boosting = Boosting(
            int(np.clip(found // 20, 100, 250)),
            learning_rate=0.06,
            num_leaves=int(np.clip(found // 300, 12, 63)),
            max_depth=8,
            min_data_in_leaf=int(np.clip(found // 200, 20, 100)),
            lambda_l2=20,
            feature_fraction=0.15,
        )
        drawn = min(1, _MOST_ROWS / len(right))
        prior = np.log(found / (1 / chance[~right]).sum())
        offsets, weights = prior - np.log(chance * drawn), np.ones(len(right))

        def fit(member: int) -> Trees:
            rows = right | (np.random.default_rng([self._seed, member]).random(len(right)) < drawn)
            trees = Trees.fit(columns, right, weights, rows, boosting, self._seed + member, offsets)
            trees.leaves[0] += prior
            return trees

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
