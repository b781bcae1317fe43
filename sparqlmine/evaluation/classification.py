"""Triple classification: a triple is called true if its confidence reaches a threshold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparqlmine.evaluation.metrics import Share


class Example(NamedTuple):
    """A triple whose truth is known, with the confidence that it was given."""

    relation: str
    confidence: float
    is_true: bool


@dataclass(frozen=True)
class RelationAccuracy:
    """A relation's threshold, and how many of its test triples that classifies rightly."""

    threshold: float
    accuracy: Share


@dataclass(frozen=True)
class ClassificationReport:
    """How well true test triples were told from false ones."""

    accuracy: Share
    f1: float
    baseline: Share
    """The accuracy of giving every triple the commoner label of its relation."""
    by_relation: dict[str, RelationAccuracy]
    """Most test triples first."""
    scorer: str
    notes: list[str]


def best_threshold(examples: Sequence[Example]) -> float:
    """The threshold that classifies most of them rightly. Of several, the middle one.

    It lies halfway between two confidences. It is 0 to call all true, and 2 to call none true.
    """
    _, confidences, truths = zip(*examples, strict=True)
    levels, level = np.unique(confidences, return_inverse=True)
    choices = [0, *(levels[:-1] + levels[1:]) / 2, 2]
    # Raising the threshold past a level wins its false examples and loses its true ones.
    gain_of_level = np.bincount(level, np.where(truths, -1, 1))
    gained = np.append(0, np.cumsum(gain_of_level))
    best = np.flatnonzero(gained == gained.max())
    return float(choices[best[len(best) // 2]])


def thresholds(validation: Sequence[Example]) -> dict[str, float]:
    """The best threshold for each relation. One with no example gets the best for all together."""
    for_all = best_threshold(validation)
    fitted = {relation: best_threshold(some) for relation, some in _by_relation(validation).items()}
    return defaultdict(lambda: for_all, fitted)


def classify(
    validation: Sequence[Example], test: Sequence[Example], scorer: str, notes: list[str]
) -> ClassificationReport:
    """Choose thresholds on the validation examples, and measure them on the test examples."""
    least = thresholds(validation)
    commoner = thresholds([one._replace(confidence=1) for one in validation])
    accuracy = _accuracy(test, least)
    true_positives = sum(one.is_true and one.confidence >= least[one.relation] for one in test)
    mistakes = accuracy.total - accuracy.right
    groups = _by_relation(test)
    largest_first = sorted(groups, key=lambda relation: (-len(groups[relation]), relation))
    return ClassificationReport(
        accuracy=accuracy,
        f1=2 * true_positives / (2 * true_positives + mistakes),
        baseline=_accuracy([one._replace(confidence=1) for one in test], commoner),
        by_relation={
            relation: RelationAccuracy(least[relation], _accuracy(groups[relation], least))
            for relation in largest_first
        },
        scorer=scorer,
        notes=notes,
    )


def _accuracy(examples: Sequence[Example], least: dict[str, float]) -> Share:
    right = sum((one.confidence >= least[one.relation]) == one.is_true for one in examples)
    return Share.among(right, len(examples))


def _by_relation(examples: Sequence[Example]) -> dict[str, list[Example]]:
    groups = defaultdict(list)
    for one in examples:
        groups[one.relation].append(one)
    return groups
