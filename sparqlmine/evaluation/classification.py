"""Triple classification: a triple is called true if its confidence reaches a threshold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparqlmine.evaluation.metrics import Share


class Example(NamedTuple):
    relation: str
    confidence: float
    is_true: bool


@dataclass(frozen=True)
class RelationAccuracy:
    threshold: float
    accuracy: Share


@dataclass(frozen=True)
class ClassificationReport:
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
    gained = np.append(0, np.cumsum(np.bincount(level, np.where(truths, -1, 1))))
    best = np.flatnonzero(gained == gained.max())
    return float([0, *(levels[:-1] + levels[1:]) / 2, 2][best[len(best) // 2]])


def thresholds(validation: Sequence[Example]) -> dict[str, float]:
    """By relation. One that has no example gets the best threshold for all together."""
    for_all = best_threshold(validation)
    own = {relation: best_threshold(some) for relation, some in _by_relation(validation).items()}
    return defaultdict(lambda: for_all, own)


def classify(
    validation: Sequence[Example], test: Sequence[Example], scorer: str, notes: list[str]
) -> ClassificationReport:
    least = thresholds(validation)
    commoner = thresholds([one._replace(confidence=1) for one in validation])
    accuracy = _accuracy(test, least)
    found = sum(one.is_true and one.confidence >= least[one.relation] for one in test)
    by_size = sorted(_by_relation(test).items(), key=lambda own: (-len(own[1]), own[0]))
    return ClassificationReport(
        accuracy,
        2 * found / (2 * found + accuracy.total - accuracy.right),
        _accuracy([one._replace(confidence=1) for one in test], commoner),
        {r: RelationAccuracy(least[r], _accuracy(some, least)) for r, some in by_size},
        scorer,
        notes,
    )


def _accuracy(examples: Sequence[Example], least: dict[str, float]) -> Share:
    right = sum((one.confidence >= least[one.relation]) == one.is_true for one in examples)
    return Share.among(right, len(examples))


def _by_relation(examples: Sequence[Example]) -> dict[str, list[Example]]:
    groups = defaultdict(list)
    for one in examples:
        groups[one.relation].append(one)
    return groups
