"""Learns, from facts that the rules never saw, how likely a candidate is to be a missing answer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sparqlmine.answering import kernels
from sparqlmine.answering.evidence import Candidates, Witness
from sparqlmine.arrays import Flags, Floats, Ints, contains, distinct, lottery, pack, swapped
from sparqlmine.parallel import run_tasks
from sparqlmine.prediction.learner import one_thread
from sparqlmine.predictions.scores import LEAST_EXAMPLES

Result = TypeVar("Result")
_QUESTIONS_AT_A_TIME = 400
_ALWAYS_KEPT = 12
_MOST_ROWS = 1_200_000
_MODELS = 2


class Examples(NamedTuple):
    evidence: Floats
    right: Flags
    weights: Floats


def ask(
    witness: Witness,
    facts: Mapping[str, Ints],
    work: Callable[[int, Ints, Candidates], Result],
    jobs: int,
    description: str,
) -> list[Result]:
    """Put both questions of each fact. `work` takes an arrow, its facts and some candidates."""

    def batches(relation: str) -> Iterator[tuple[int, Ints, Ints]]:
        for backward, pairs in enumerate((facts[relation], np.sort(swapped(facts[relation])))):
            entities = distinct(pairs >> 32)
            for part in np.array_split(entities, len(entities) // _QUESTIONS_AT_A_TIME + 1):
                yield witness.index.relation_arrow[relation] + backward, pairs, part

    relations = [
        r
        for r in sorted(facts, key=lambda r: -len(facts[r]))
        if len(facts[r]) and r in witness.index.relation_arrow
    ]
    arrows = [witness.index.relation_arrow[relation] for relation in relations]
    run_tasks(witness.chains, arrows, jobs, "Learning chains")
    tasks = [batch for relation in relations for batch in batches(relation)]
    return run_tasks(
        lambda t: work(t[0], t[1], witness.candidates(t[0], t[2])), tasks, jobs, description
    )


def examples(witness: Witness, hidden: Mapping[str, Ints], seed: int, jobs: int) -> list[Examples]:
    """Of the wrong candidates far down a list only some are kept, with their weights."""

    def work(arrow: int, facts: Ints, found: Candidates) -> Examples:
        pairs = pack(found.questions, found.entities)
        right = contains(facts, pairs)
        share = np.where(right, 1, np.minimum(1, _ALWAYS_KEPT / (found.places + 1)) ** 1.5)
        kept = lottery(pairs, seed + arrow) < share
        return Examples(found.evidence[kept], right[kept], 1 / share[kept])

    return ask(witness, hidden, work, jobs, "Gathering examples")


class AnswerScorer:
    """Gradient-boosted trees; or the best rule's smoothed confidence, with too few examples."""

    def __init__(self, parts: Sequence[Examples], seed: int, jobs: int) -> None:
        found = sum(int(part.right.sum()) for part in parts)
        self._models: list[Any] = []
        if LEAST_EXAMPLES <= found <= sum(len(part.right) for part in parts) - LEAST_EXAMPLES:
            rows, right, weights = map(np.concatenate, zip(*parts, strict=True))

            def fit(number: int) -> Any:
                from sklearn.ensemble import HistGradientBoostingClassifier

                # Each model gets its own draw of the wrong rows.
                draw = np.random.default_rng([seed, number]).random(len(right))
                own = right | (draw * len(right) < _MOST_ROWS)
                model = HistGradientBoostingClassifier(
                    max_iter=int(np.clip(found // 20, 100, 300)),
                    learning_rate=0.07,
                    max_leaf_nodes=int(np.clip(found // 300, 12, 63)),
                    min_samples_leaf=40,
                    l2_regularization=10,
                    max_features=0.3,
                    max_bins=127,
                    early_stopping=False,
                    random_state=(seed + number) % (1 << 32),
                )
                with one_thread():
                    return model.fit(
                        rows[own],
                        right[own],
                        weights[own] * np.where(right[own], 1, max(1, len(right) / _MOST_ROWS)),
                    )

            self._models = run_tasks(fit, range(_MODELS), jobs, "Fitting the scorer")
        self.name = "calibrated" if self._models else "bound"

    def __call__(self, evidence: Floats) -> Floats:
        if not self._models or not len(evidence):
            best = evidence[:, kernels.BEST_RULES]
            return best.max(axis=1).astype(float)  # type: ignore[no-any-return]
        with one_thread():
            odds = np.exp(np.mean([model.decision_function(evidence) for model in self._models], 0))
        return odds / (1 + odds)  # type: ignore[no-any-return]
