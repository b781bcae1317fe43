"""Evidence from the constraints that a relation nearly always obeys, and that a triple would break.

These are that no entity has it to itself, that it never holds both ways, and that an entity on
either side has only one such fact.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, contains, swapped, unpack
from sparqlmine.features.evidence import Columns, FeatureSource, per_relation
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.remarks import NO_REMARK, Remark, RemarkColumn

STRONG_BELOW = 0.02
"""A constraint is strong if a smaller share of its cases are exceptions."""


class Conflict(NamedTuple):
    breaks: Flags
    """Which of the given triples are, or would be, exceptions."""
    exception_rate: float
    """Smoothed, so that no exception in 20 cases is no strong constraint."""
    remark: Remark


class ConflictFeatures(FeatureSource):
    OBJECTION = ("rivals_constraint_ratio",)

    def columns(self, triples: Conclusions) -> Columns:
        return {"rivals_constraint_ratio": self.ratio(triples.relation, triples.pairs)}

    def remarks(self, relation: str, pairs: Ints) -> Iterator[RemarkColumn]:
        keys, remarks = np.full(len(pairs), NO_REMARK, np.int8), list[Remark]()
        for conflict in self.conflicts(relation, pairs):
            keys[conflict.breaks] = len(remarks)
            remarks.append(conflict.remark)
        yield RemarkColumn(keys, remarks.__getitem__)

    def ratio(self, relation: str, pairs: Ints) -> Floats:
        """1 for a triple that breaks no strong constraint, and less the stronger one it breaks."""
        ratio = np.ones(len(pairs))
        for breaks, exception_rate, _ in self.conflicts(relation, pairs):
            ratio[breaks] = np.minimum(ratio[breaks], exception_rate / STRONG_BELOW)
        return ratio

    def conflicts(self, relation: str, pairs: Ints) -> Iterator[Conflict]:
        """The relation's strong constraints, each with the triples that break it."""
        facts, (*several, both_ways) = self.evidence.edges.facts[relation], self._rates(relation)
        if both_ways < STRONG_BELOW:
            words = "{relation} hardly ever holds in both directions, and this would make it"
            turned = swapped(pairs)
            yield Conflict(contains(facts, turned) | (pairs == turned), both_ways, Remark(words))
        for end, name in enumerate(("{subject}", "{object}")):
            if several[end] < STRONG_BELOW:
                words = name + " is in a {relation} fact already, and hardly any is in two"
                own = self.evidence.ends(relation)[end][unpack(pairs)[end]]
                yield Conflict(own > contains(facts, pairs), several[end], Remark(words))

    @per_relation
    def _rates(self, relation: str) -> list[float]:
        """How often a subject has several such facts, an object does, and one holds both ways."""
        facts = self.evidence.edges.facts[relation]
        exceptions = [own.counts > 1 for own in self.evidence.ends(relation)]
        exceptions.append(contains(np.sort(swapped(facts)), facts))
        return [(own.sum() + 1) / (len(own) + 1) for own in exceptions]
