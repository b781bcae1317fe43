"""Training examples: candidates on a graph that lacks some facts, labelled by those facts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import Protocol

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, contains, distinct, joined, unpack
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource
from sparqlmine.features.sources import Features
from sparqlmine.mining.workers import Workers
from sparqlmine.model.folds import FOLDS, Folds, Unit
from sparqlmine.predictions.candidates import Candidates
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.sources.memory import release_freed_memory

ENOUGH_EXAMPLES = 8_000
"""No more folds are hidden once the candidates have included this many hidden facts."""
_MOST_HIDDEN = 20_000
"""Of a larger fold, only the candidates of a sample of the owners are described."""
_LEAST_SHARE_KEPT = 0.02
_SHARE_KEPT_PER_PROMISE = 0.6


class Task(Protocol):
    """Where candidates come from, and which facts are hidden together."""

    @property
    def unit(self) -> Unit:
        """What is hidden together."""

    @property
    def heads(self) -> Sequence[str]:
        """The relations to learn from, largest first."""

    @property
    def sources(self) -> Sequence[type[FeatureSource]]:
        """The kinds of evidence that the model gets."""

    def candidates(self, features: Features) -> Callable[[str], Candidates]:
        """Gives a relation's candidates on the graph of these features. See `Workers.shared`."""


@dataclass(frozen=True)
class Examples:
    """A row for each candidate that was drawn."""

    columns: Columns
    quick: tuple[str, ...]
    """The names of the columns that every candidate gets."""
    hidden: Flags
    """The label: the candidate is a fact that was hidden."""
    judged: Flags
    """In the whole graph, the owner has some value for the relation."""
    weights: Floats
    """How many facts a hidden fact stands for, where it had less than the usual chance to be
    hidden."""
    counts: Floats
    """How many stated facts, or how many unstated candidates, the row stands for in the whole
    graph."""
    needs_promise: Flags
    """Scoring would miss the candidate if its promise were too low, whatever a text says for it."""
    promise: Floats
    """The promise by which scoring finds the candidate. Where it needs some, no text counts."""

    @property
    def quick_columns(self) -> Columns:
        return {name: self.columns[name] for name in self.quick}

    @classmethod
    def joined(cls, parts: Sequence["Examples"], rounds: int) -> "Examples":
        names = [field.name for field in fields(cls) if field.name not in ("columns", "quick")]
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        arrays["counts"] /= rounds
        return cls(stacked([part.columns for part in parts]), parts[0].quick, **arrays)


def rows_of(columns: Columns, rows: Flags | Ints | slice) -> Columns:
    return {name: own[rows].astype(np.float32, copy=False) for name, own in columns.items()}


def stacked(parts: Sequence[Columns]) -> Columns:
    """The rows of all parts. The parts are emptied, so that memory holds the rows only once."""
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def share_kept(columns: Columns) -> Floats:
    """The share of wrong candidates that training keeps. It is higher for those that look right."""
    return _LEAST_SHARE_KEPT + _SHARE_KEPT_PER_PROMISE * np.minimum(columns["promise"], 1)


def expected_rounds(facts: int) -> int:
    """A fold is a tenth of the facts, and about half of it is found again."""
    return min(FOLDS, 2 * FOLDS * ENOUGH_EXAMPLES // max(facts, 1) + 1)


def gather_examples(whole: Evidence, task: Task, seed: int, workers: Workers) -> Examples | None:
    """Hide one fold after another until there are enough. None if there is no candidate at all."""
    folds = Folds(whole.engine, task.unit, seed)
    whole.engine.index.release()
    parts: list[Examples] = []
    rounds = 0
    while rounds < FOLDS and sum(part.hidden.sum() for part in parts) < ENOUGH_EXAMPLES:
        parts += _round(whole, task, folds, (seed, rounds), workers)
        rounds += 1
        release_freed_memory()
    return Examples.joined(parts, rounds) if parts else None


def _round(
    whole: Evidence, task: Task, folds: Folds, seed_and_fold: tuple[int, int], workers: Workers
) -> Iterator[Examples]:
    """The rules and features of a round come from a graph that knows nothing of its fold."""
    fold = seed_and_fold[1]
    alone = folds.hidden_alone(fold)
    hidden = {r: distinct(np.append(own, alone[r][0])) for r, own in folds.hidden(fold).items()}
    sought = joined([hidden[head] for head in task.heads if head in hidden])
    if subject_class := whole.engine.scope.subject_class:
        sought = sought[contains(whole.edges.members[subject_class], sought >> 32)]
    share = min(1.0, _MOST_HIDDEN / max(len(sought), 1))
    visible = workers.shared(whole.without, hidden)
    features = workers.shared(Features, visible, task.sources)
    candidates = task.candidates(features)

    # An owner's candidates are drawn together, since they are each other's rivals.
    owners = workers.shared(
        lambda: np.flatnonzero(np.random.default_rng(seed_and_fold).random(whole.size) < share)
    )

    def examples(place: int) -> list[Examples]:
        relation, random = task.heads[place], np.random.default_rng([*seed_and_fold, place])
        if relation not in visible.edges.facts:
            return []
        found, end = candidates(relation), visible.edges.relations[relation].functional_end
        lost_a_value, (singly, parts) = distinct(unpack(hidden[relation])[end]), alone[relation]

        def drawn_from(triples: Conclusions) -> Examples:
            quick = features.quick_columns(triples, end)
            quick["relation"] = np.full(len(triples.pairs), place)
            right, kept = contains(hidden[relation], triples.pairs), share_kept(quick)
            drawn = right | (random.random(len(right)) < kept)
            triples, rows = triples.only(drawn), np.flatnonzero(drawn)
            columns = features.completed(rows_of(quick, rows), triples, end)
            pairs, weights = triples.pairs, np.ones(len(rows))
            weights[contains(singly, pairs)] = parts[contains(pairs, singly)]
            needs_promise = found.need_promise(pairs)
            return Examples(
                rows_of(columns, slice(None)),
                tuple(name for name in quick if name != "objection"),  # which comes later
                right[rows],
                (columns["owner_has_value"] > 0) | contains(lost_a_value, unpack(pairs)[end]),
                weights,
                np.where(right[rows], weights * FOLDS, 1 / kept[rows]) / share,
                needs_promise,
                np.where(
                    needs_promise, features.promise_without_testimony(columns), columns["promise"]
                ),
            )

        return [drawn_from(own) for own in found.of(owners) if len(own.pairs)]

    description = f"Learning from hidden facts, round {fold + 1}"
    sizes = [len(whole.edges.facts[head]) for head in task.heads]
    return chain.from_iterable(workers.run(examples, range(len(task.heads)), description, sizes))
