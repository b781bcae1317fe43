"""Both steps together, with a confidence that is learned from hidden facts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import (
    Flags,
    Floats,
    Ints,
    contains,
    distinct,
    highest,
    joined,
    lottery,
    unpack,
)
from sparqlmine.connections.naming import Candidates, RelationRules
from sparqlmine.connections.ranking import METHODS, Rates, Training
from sparqlmine.connections.triads import TriadGraph, Triads, fold_of
from sparqlmine.parallel import run_tasks
from sparqlmine.prediction.confidence import MISSING_PER_KNOWN
from sparqlmine.prediction.folds import FOLDS
from sparqlmine.prediction.learner import Odds
from sparqlmine.predictions.scores import LEAST_EXAMPLES
from sparqlmine.progress import stage

_ENOUGH_EXAMPLES = 4_000
_OTHER_PAIRS = 60_000
_MOST_LIFT = 4


@dataclass(frozen=True)
class Plan:
    method: str
    relations: frozenset[str]
    """Those that may be proposed."""
    seed: int
    jobs: int


class Found(NamedTuple):
    """Proposals, and a row for each path pattern that speaks for one."""

    pairs: Ints
    relations: Ints
    confidence: Floats
    path_of: Ints
    patterns: Ints


class Steps:
    """What both steps learn from one graph."""

    def __init__(self, graph: TriadGraph, plan: Plan, also: Ints | None = None) -> None:
        self.training = training = Training(
            graph, *graph.sample(plan.seed, also), plan.seed, plan.jobs
        )
        known = training.triads
        self.rank = METHODS[plan.method if len(known) else "combined"](training)
        self.rules = RelationRules(training, plan.relations)
        rows, relations = graph.facts_between(known.pairs)
        named = np.zeros(len(known), bool)
        named[
            rows[np.array([r in plan.relations for r in graph.index.relations], bool)[relations]]
        ] = True
        self._rates = Rates(training, named, *unpack(known.patterns))

    def ceiling(self, triads: Triads) -> Floats:
        """How often the pair's best pattern comes with a wanted fact from A to C."""
        return self._rates.best(triads.patterns, len(triads))

    def of_pairs(self, triads: Triads) -> Floats:
        return np.column_stack(
            [self.rank(triads), self.ceiling(triads), triads.jaccard, triads.paths]
        )


def hiding(graph: TriadGraph, fold: int, seed: int) -> tuple[TriadGraph, dict[str, Ints]]:
    """The graph without any fact between the pairs of one fold, and those facts."""
    hidden = {r: keys[fold_of(keys, FOLDS, seed) == fold] for r, keys in graph.edges.facts.items()}
    return TriadGraph(graph.edges.without(hidden), graph.subject_class), hidden


def are_among(facts: dict[str, Ints], names: list[str], pairs: Ints, relations: Ints) -> Flags:
    right = np.zeros(len(pairs), bool)
    for relation in distinct(relations).tolist():
        own = relations == relation
        right[own] = contains(facts[names[relation]], pairs[own])
    return right


class _Examples(NamedTuple):
    of_pairs: Floats
    lost: Flags
    """The pair had a fact from A to C."""
    kept: float
    """The share of the other pairs that is here."""
    candidates: Candidates
    right: Flags


class Finder:
    def __init__(self, graph: TriadGraph, plan: Plan) -> None:
        self.graph, self.plan = graph, plan
        with stage("Learning from triads"):
            self.steps = Steps(graph, plan)
        self.is_calibrated = self._learn()

    def scored_pairs(self) -> Iterator[tuple[Ints, Floats]]:
        """Every open pair with its score in step one."""
        for block in self.graph.blocks:
            yield from ((t.pairs, self.steps.rank(t)) for t in self.graph.open_triads(block))

    def propose(self, least: float) -> list[Found]:
        def work(block: slice) -> list[Found]:
            return [self.judged(triads, least) for triads in self.graph.open_triads(block)]

        parts = run_tasks(work, self.graph.blocks, self.plan.jobs, "Judging open triads")
        return [found for part in parts for found in part]

    def judged(self, triads: Triads, least: float) -> Found:
        """That the pair lacks a fact, times that this is its relation."""
        triads = triads.only(np.flatnonzero(self.steps.ceiling(triads) >= least))
        of_pairs = self.steps.of_pairs(triads) if len(triads) else np.zeros((0, 2))
        ceiling = of_pairs[:, 1]
        if self.is_calibrated:  # step two is dear, so step one first rules most pairs out
            ceiling = np.minimum(ceiling, _MOST_LIFT * self._as_confidence(self._rough(of_pairs)))
        hopeful = np.flatnonzero(ceiling >= least)
        triads, of_pairs, ceiling = triads.only(hopeful), of_pairs[hopeful], ceiling[hopeful]
        candidates = self.steps.rules(triads)
        rows = candidates.rows
        if self.is_calibrated:
            choice, inputs = self._with_choice(of_pairs, candidates)
            confidence = (
                np.minimum(self._as_confidence(self._missing(inputs)), ceiling)[rows] * choice
            )
        else:
            confidence = np.minimum(candidates.bound, ceiling[rows])
        kept = (confidence := confidence.round(6)) >= least
        rows, relations = rows[kept], candidates.relations[kept]
        paths = self.steps.rules.paths(triads, rows, relations)
        return Found(triads.pairs[rows], relations, confidence[kept], *paths)

    def _as_confidence(self, odds: Floats) -> Floats:
        return np.tanh(odds * self._kept * FOLDS * MISSING_PER_KNOWN)

    def _with_choice(self, of_pairs: Floats, candidates: Candidates) -> tuple[Floats, Floats]:
        """Each relation's chance if its pair lacks one; each pair's inputs with its best one's."""
        odds, rows = self._choice(candidates.evidence), candidates.rows
        choice = odds / (1 + odds)
        best = np.zeros((len(of_pairs), candidates.evidence.shape[1]), np.float32)
        is_best = choice == highest(rows, choice, len(of_pairs))[rows]
        best[rows[is_best]] = candidates.evidence[is_best]
        return choice, np.hstack([of_pairs, best])

    def _learn(self) -> bool:
        """Hide one fold of pairs after another. False if there is too little to go by."""
        rounds: list[_Examples] = []
        if self.steps.training.triads.closed.sum() < LEAST_EXAMPLES:
            return False
        with stage("Learning from hidden facts") as advance:
            while len(rounds) < FOLDS and sum(one.lost.sum() for one in rounds) < _ENOUGH_EXAMPLES:
                rounds.append(self._hide(len(rounds)))
                advance(1)
            lost = np.concatenate([one.lost for one in rounds])
            if lost.sum() < LEAST_EXAMPLES:
                return False
            asked = np.concatenate([one.lost[one.candidates.rows] for one in rounds])
            evidence = np.vstack([one.candidates.evidence for one in rounds])
            right = np.concatenate([one.right for one in rounds])
            self._choice = Odds(evidence[asked], right[asked], self.plan.seed)
            self._rough = Odds(np.vstack([one.of_pairs for one in rounds]), lost, self.plan.seed)
            inputs = [self._with_choice(one.of_pairs, one.candidates)[1] for one in rounds]
            self._missing = Odds(np.vstack(inputs), lost, self.plan.seed)
        self._kept = float(np.mean([one.kept for one in rounds]))
        return True

    def _hide(self, fold: int) -> _Examples:
        visible, hidden = hiding(self.graph, fold, self.plan.seed + 3)
        sought = distinct(joined([hidden[r] for r in hidden if r in self.plan.relations]))
        steps = Steps(visible, self.plan, sought)
        known, weights = steps.training.triads, steps.training.weights
        lost = contains(sought, known.pairs)
        others = ~known.closed & ~lost
        kept = min(1.0, _OTHER_PAIRS / max(weights[others].sum(), 1))
        drawn = lost | (others & (lottery(known.pairs, self.plan.seed + 4) < kept * weights))
        triads = known.only(np.flatnonzero(drawn))
        candidates = steps.rules(triads)
        names, pairs = visible.index.relations, triads.pairs[candidates.rows]
        right = are_among(hidden, names, pairs, candidates.relations)
        return _Examples(steps.of_pairs(triads), lost[drawn], kept, candidates, right)
