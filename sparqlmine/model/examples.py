"""Hides facts round after round, and gathers examples from the graph that is left.

The model, the ranker of answers and the audit all learn this way. Each supplies only the function
that describes a round: which triples to look at, and by which features.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from sparqlmine.features.evidence import Columns, Evidence
from sparqlmine.model.folds import FOLDS, Folds, HiddenAlone, Unit
from sparqlmine.runtime.arrays import Flags, Floats, Ints, contains, distinct, joined
from sparqlmine.runtime.workers import ONE_THREAD, Workers
from sparqlmine.sources.memory import release_freed_memory

LEAST_EXAMPLES = 200
"""No trees are fitted to examples with fewer hidden facts than this."""
_MOST_RELATIONS = 500
"""Examples come from so many relations at most. Each costs time, and the smallest teach little."""


@dataclass(frozen=True)
class Round:
    """Some facts that are hidden from a graph at the same time."""

    number: int
    whole: Evidence
    hidden: dict[str, Ints]
    """For each relation, the sorted pairs of its hidden facts."""
    alone: dict[str, HiddenAlone]
    """Those of them that are hidden while a twin or an inverse stays."""

    def visible(self, workers: Workers = ONE_THREAD) -> Evidence:
        """The graph without the hidden facts. The round does not keep it, since it is large."""
        return workers.shared(self.whole.without, self.hidden)

    def weights(self, relation: str, pairs: Ints) -> Floats:
        """How many facts each of these sorted pairs stands for if it is a hidden fact.

        That is 1, but for a fact that was the one part of its unit to be hidden alone.
        """
        alone = self.alone[relation]
        weights = np.ones(len(pairs))
        weights[contains(alone.pairs, pairs)] = alone.unit_sizes[contains(pairs, alone.pairs)]
        return weights


@dataclass(frozen=True)
class Examples:
    """Triples as rows of features, each labelled by whether it is a hidden fact."""

    columns: Columns
    is_hidden: Flags
    notes: Columns
    """What else the learner must know of each row. The trees never see these columns."""

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        """The rows of all parts. The parts lose their columns, so that memory holds them once."""
        return cls(
            _stacked([part.columns for part in parts]),
            np.concatenate([part.is_hidden for part in parts]),
            _stacked([part.notes for part in parts]),
        )


def largest_relations(relations: Iterable[str], whole: Evidence) -> list[str]:
    """Those of the relations that are to give examples, the largest first."""
    return sorted(relations, key=lambda name: -len(whole.edges.facts[name]))[:_MOST_RELATIONS]


def hiding_rounds(
    whole: Evidence, unit: Unit, seed: int, *, count: int = FOLDS, also_alone: bool
) -> Iterator[Round]:
    """Rounds in which each fact is hidden once, together with the rest of its unit.

    With a `count` below the number of folds, a round hides several folds. With `also_alone`, it
    hides single parts of some other units too; `Folds.hidden_alone` says why.
    """
    folds = Folds(whole.engine, unit, seed)

    def round_of(number: int) -> Round:
        by_fold = [folds.hidden(fold) for fold in range(number, FOLDS, count)]
        alone = folds.hidden_alone(number) if also_alone else {}
        if alone:
            by_fold.append({relation: part.pairs for relation, part in alone.items()})
        hidden = {
            relation: distinct(joined([facts[relation] for facts in by_fold]))
            for relation in by_fold[0]
        }
        return Round(number, whole, hidden, alone)

    return map(round_of, range(count))


def gather(
    rounds: Iterator[Round],
    describe: Callable[[Round], Iterable[Examples]],
    enough: float = inf,
    least: int = 0,
) -> tuple[list[Examples], int]:
    """Describe rounds until the examples hold `enough` hidden facts, and leave the other rounds.

    Returns the examples and the number of rounds that they took. It also stops once it is clear
    that a round for each fold will give fewer than `least`.
    """
    parts: list[Examples] = []
    taken = 0
    for hiding in rounds:
        parts += describe(hiding)
        taken += 1
        release_freed_memory()
        found = sum(part.is_hidden.sum() for part in parts)
        most_per_round = (found + 3 * sqrt(found + 1)) / taken
        if found >= enough or most_per_round * FOLDS < least:
            break
    return parts, taken


def _stacked(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
