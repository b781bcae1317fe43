"""Evidence from the constraints that a relation nearly always obeys, and that a triple would break.

These are that no entity has it to itself, that it never holds both ways, and that an entity on
either side has only one such fact.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, contains, swapped, unpack
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.remarks import Remark

STRONG_BELOW = 0.02
"""A constraint is strong if a smaller share of its cases are exceptions."""


class Conflict(NamedTuple):
    breaks: Flags
    """Which of the given triples are, or would be, exceptions."""
    exception_rate: float
    """Smoothed, so that no exception in 20 cases is no strong constraint."""
    remark: Remark


def conflicts(evidence: Evidence, relation: str, pairs: Ints) -> Iterator[Conflict]:
    """The relation's strong constraints, each with the triples that break it."""
    facts = evidence.edges.facts[relation]
    turned, stated = np.sort(swapped(facts)), contains(facts, pairs)
    found = [
        Conflict(
            contains(turned, pairs) | (pairs == swapped(pairs)),
            (contains(turned, facts).sum() + 1) / (len(facts) + 1),
            Remark("{relation} hardly ever holds in both directions, and this would make it"),
        )
    ]
    for ends, own, name in zip(unpack(facts), unpack(pairs), ("subject", "object"), strict=True):
        counts = evidence.count(ends)
        found.append(
            Conflict(
                counts[own] > stated,
                (np.count_nonzero(counts > 1) + 1) / (np.count_nonzero(counts) + 1),
                Remark(f"{{{name}}} is in a {{relation}} fact already, and hardly any is in two"),
            )
        )
    return (conflict for conflict in found if conflict.exception_rate < STRONG_BELOW)


def constraint_ratio(evidence: Evidence, relation: str, pairs: Ints) -> Floats:
    """1 for a triple that breaks no strong constraint, and the less, the stronger one it breaks."""
    ratio = np.ones(len(pairs))
    for breaks, exception_rate, _ in conflicts(evidence, relation, pairs):
        ratio[breaks] = np.minimum(ratio[breaks], exception_rate / STRONG_BELOW)
    return ratio


class ConflictFeatures(FeatureSource):
    OBJECTION = ("rivals_constraint_ratio",)

    def columns(self, triples: Conclusions) -> Columns:
        ratio = constraint_ratio(self.evidence, triples.relation, triples.pairs)
        return {"rivals_constraint_ratio": ratio}

    def remarks(self, relation: str, pairs: Ints) -> list[Remark | None]:
        remarks: list[Remark | None] = [None] * len(pairs)
        for conflict in conflicts(self.evidence, relation, pairs):
            for row in np.flatnonzero(conflict.breaks).tolist():
                remarks[row] = conflict.remark
        return remarks
