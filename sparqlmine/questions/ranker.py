"""Learns each answer's *share*: its chance to be right, if the question has a missing answer.

That orders the answers to one question better than their confidence does, since it need not judge
whether anything is missing, and can afford longer rules.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from typing import TypeVar

import numpy as np

from sparqlmine.features.evidence import Evidence, rows_of
from sparqlmine.graph.graph import Graph
from sparqlmine.mining.budget import Budget
from sparqlmine.model.examples import LEAST_EXAMPLES, Examples, Round, gather, hiding_rounds
from sparqlmine.model.folds import Unit
from sparqlmine.model.keeping import kept
from sparqlmine.model.model import Model
from sparqlmine.model.saving import Arrays
from sparqlmine.model.trees import Boosting, Trees
from sparqlmine.questions.chains import LONGEST, Chains
from sparqlmine.questions.shortlists import AnswerFinder, Answers
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    as_chance,
    contains,
    distinct,
    hash_to_unit_interval,
    swapped,
)
from sparqlmine.runtime.parallel import run_tasks

Result = TypeVar("Result")
_QUESTIONS_AT_A_TIME = 400
_TRAINING_FACTS = 3_000
"""The ranker of `predict` learns from so many hidden facts."""
_ALWAYS_KEPT = 7
"""Training keeps all wrong answers up to this place in a question's list, and fewer after it."""
_MOST_ROWS = 400_000
_MEMBERS = 2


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
        self._evidence = evidence
        self._seed = seed
        self._jobs = jobs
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
        """The same chains and trees for another graph, which has other entities."""
        moved = copy(self)
        moved._evidence = evidence
        moved.finder = AnswerFinder(evidence, self._seed)
        arrow_of = moved.finder.index.relation_arrow
        new_arrows = np.array(
            [
                arrow_of[relation] + way if relation in arrow_of else -1
                for relation in self.finder.index.relations
                for way in (0, 1)
            ]
        )
        for arrow, (forward, backward) in self.finder.learned.items():
            if new_arrows[arrow] >= 0:
                both_ways = forward.renumbered(new_arrows), backward.renumbered(new_arrows)
                moved.finder.learned[new_arrows.item(arrow)] = both_ways
        return moved

    def shares(self, arrow: int, found: Answers) -> Floats:
        """Each answer's share. Without trees, it is the smoothed confidence of its best rule."""
        if self.trees is None or not len(found.entities):
            return found.best_confidences.max(axis=1).astype(float)  # type: ignore[no-any-return]
        odds = self.trees.odds(self.finder.columns(arrow, found))
        return as_chance(odds)

    def train(
        self, wanted: int, held_out: Mapping[str, Ints], without: tuple[str, ...] = ()
    ) -> Trees | None:
        """Learn from the held-out facts, and then from hidden ones until `wanted` are reached.

        Columns whose names start with one of `without` are not used. Returns None if too few of
        the facts are found again.
        """
        parts = self._examples(self.finder, held_out, {})
        rounds = self._rounds(wanted - sum(map(len, held_out.values())))
        parts += gather(rounds, partial(self._describe, wanted, held_out))[0]
        right = sum(int(part.is_hidden.sum()) for part in parts)
        wrong = sum(len(part.is_hidden) for part in parts) - right
        if min(right, wrong) < LEAST_EXAMPLES:
            return None
        return self._fit(Examples.joined(parts), without)

    def _rounds(self, lacking: int) -> Iterator[Round]:
        """As many rounds as it takes to hide so many facts of the ranker's relations."""
        for hiding in hiding_rounds(self._evidence, Unit.FACT, self._seed, also_alone=True):
            if lacking <= 0:
                return
            lacking -= sum(map(len, self._sought(hiding).values()))
            yield hiding

    def _sought(self, hiding: Round) -> dict[str, Ints]:
        return {name: hiding.hidden[name] for name in self._relations if name in hiding.hidden}

    def _describe(self, most: int, held_out: Mapping[str, Ints], hiding: Round) -> list[Examples]:
        """Asks for a sample of about `most` of the round's facts."""
        sought = self._sought(hiding)
        size = sum(map(len, sought.values()))
        asked = {
            relation: pairs[hash_to_unit_interval(pairs, self._seed) * size < most]
            for relation, pairs in sought.items()
        }
        true = {
            relation: np.union1d(pairs, held_out.get(relation, pairs))
            for relation, pairs in hiding.hidden.items()
        }
        finder = AnswerFinder(hiding.visible(), self._seed, self._short_only)
        return self._examples(finder, asked, true)

    def _examples(
        self, finder: AnswerFinder, asked: Mapping[str, Ints], true: Mapping[str, Ints]
    ) -> list[Examples]:
        """The `asked` facts are the right answers. Other `true` facts are left out.

        The note `chance` is the chance that a wrong answer in the row's place is kept.
        """

        def work(arrow: int, found: Answers) -> Examples:
            relation = finder.index.relations[arrow // 2]
            pairs = found.pairs(arrow)
            is_right = contains(asked[relation], pairs)
            is_wrong = ~contains(true.get(relation, asked[relation]), pairs)
            chance = np.minimum(1, _ALWAYS_KEPT / (found.places + 1)) ** 1.5
            is_drawn = hash_to_unit_interval(pairs, self._seed + arrow) < chance
            is_kept = is_right | (is_wrong & is_drawn)
            columns = rows_of(finder.columns(arrow, found), is_kept)
            return Examples(columns, is_right[is_kept], {"chance": chance[is_kept]})

        return ask(finder, asked, work, self._jobs, "Gathering examples")

    def _fit(self, examples: Examples, without: tuple[str, ...]) -> Trees:
        """Keeping a wrong answer by some chance divides the odds of its row by that chance.

        The trees are told so by an offset, which adds less noise than weighting the rows does.
        """
        columns = {
            name: column
            for name, column in examples.columns.items()
            if not name.startswith(without)
        }
        is_right = examples.is_hidden
        chance = examples.notes["chance"]
        found = int(is_right.sum())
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
        share_drawn = min(1, _MOST_ROWS / len(is_right))
        prior = np.log(found / (1 / chance[~is_right]).sum())
        offsets = prior - np.log(chance * share_drawn)
        weights = np.ones(len(is_right))

        def fit(member: int) -> Trees:
            draws = np.random.default_rng([self._seed, member]).random(len(is_right))
            rows = is_right | (draws < share_drawn)
            seed = self._seed + member
            trees = Trees.fit(columns, is_right, weights, rows, boosting, seed, offsets)
            trees.leaves[0] += prior
            return trees

        return Trees.average(run_tasks(fit, range(_MEMBERS), self._jobs, "Fitting the ranker"))


def ranker_for(graph: Graph, model: Model, budget: Budget, seed: int, jobs: int) -> Ranker:
    """The trained ranker that goes with the model. The opened graph keeps it.

    One ranker serves all relations, so that no later question has to wait for another.
    """
    make = partial(_trained, graph, model, budget, seed, jobs)
    return kept(graph, "ranker", (model, budget), make)


def _trained(graph: Graph, model: Model, budget: Budget, seed: int, jobs: int) -> Ranker:
    """Learns only what the model's `learned` lacks, and adds it there."""
    learned = model.learned
    evidence = model.features.evidence
    name = f"questions with --seed {seed}" if seed else "questions"
    saved = {} if budget else learned.chains.get(name, {})
    known = {arrow: (_chains(along), _chains(back)) for arrow, (along, back) in saved.items()}
    relations = list(filter(graph.scope.is_head, evidence.edges.facts))
    ranker = Ranker(evidence, relations, budget, seed, jobs, known)
    if ranker.reach.notes:
        name += f" after {ranker.reach.steps} steps"
    if name not in learned.rankers:
        learned.rankers[name] = ranker.train(_TRAINING_FACTS, {})
    ranker.trees = learned.rankers[name]
    learned.chains[name] = {
        arrow: [chains._asdict() for chains in both_ways]
        for arrow, both_ways in ranker.finder.learned.items()
    }
    return ranker


def _chains(saved: Arrays) -> Chains:
    """JSON loses the width of a table that has no rows."""
    return Chains(**saved | {"arrows": saved["arrows"].reshape(-1, LONGEST).astype("int32")})


def ask(
    finder: AnswerFinder,
    facts: Mapping[str, Ints],
    work: Callable[[int, Answers], Result],
    jobs: int,
    description: str,
) -> list[Result]:
    """Ask for both ends of each fact, and give `work` the answers to some questions at a time."""
    arrow_of = finder.index.relation_arrow
    relations = [relation for relation in facts if relation in arrow_of and len(facts[relation])]
    relations.sort(key=lambda relation: -len(facts[relation]))
    tasks = []
    for relation in relations:
        for backward, pairs in enumerate((facts[relation], swapped(facts[relation]))):
            entities = distinct(pairs >> 32)
            parts = np.array_split(entities, len(entities) // _QUESTIONS_AT_A_TIME + 1)
            tasks += [(arrow_of[relation] + backward, part) for part in parts]
    run_tasks(finder.chains, [arrow_of[r] for r in relations], jobs, "Learning chains")
    return run_tasks(lambda task: work(task[0], finder.answers(*task)), tasks, jobs, description)
