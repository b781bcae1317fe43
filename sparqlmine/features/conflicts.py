"""Evidence from the constraints that a relation nearly always obeys, and that a triple would break.

These are that no entity has it to itself, that it never holds both ways, and that an entity on
either side has only one such fact.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparqlmine.features.evidence import Columns, FeatureSource, per_relation
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.results.remarks import NO_REMARK, Remark, RemarkColumn
from sparqlmine.runtime.arrays import Flags, Floats, Ints, contains, swapped, unpack

STRONG_BELOW = 0.02
"""A constraint is strong if a smaller share of its cases are exceptions."""


class Conflict(NamedTuple):
    """A strong constraint, checked for some triples."""

    breaks: Flags
    """Which of the given triples are, or would be, exceptions."""
    exception_rate: float
    """Smoothed, so that no exception in 20 cases is no strong constraint."""
    remark: Remark


class _ExceptionRates(NamedTuple):
    several: list[float]
    """How often a subject has several facts of the relation, and how often an object has."""
    both_ways: float


class ConflictFeatures(FeatureSource):
    """Counts against a triple that breaks a strong constraint."""

    LIKELIHOOD_RATIOS = ("rivals_constraint_ratio",)

    def columns(self, triples: Conclusions) -> Columns:
        """The `likelihood_ratio` of each triple."""
        return {"rivals_constraint_ratio": self.likelihood_ratio(triples.relation, triples.pairs)}

    def remarks(self, relation: str, pairs: Ints) -> Iterator[RemarkColumn]:
        """Names a constraint that each triple breaks."""
        keys = np.full(len(pairs), NO_REMARK, np.int8)
        remarks: list[Remark] = []
        for conflict in self.conflicts(relation, pairs):
            keys[conflict.breaks] = len(remarks)
            remarks.append(conflict.remark)
        yield RemarkColumn(keys, remarks.__getitem__)

    def likelihood_ratio(self, relation: str, pairs: Ints) -> Floats:
        """1 for a triple that breaks no strong constraint, and less the stronger one it breaks."""
        ratio = np.ones(len(pairs))
        for breaks, exception_rate, _ in self.conflicts(relation, pairs):
            ratio[breaks] = np.minimum(ratio[breaks], exception_rate / STRONG_BELOW)
        return ratio

    def conflicts(self, relation: str, pairs: Ints) -> Iterator[Conflict]:
        """The relation's strong constraints, each with the triples that break it."""
        facts = self.evidence.edges.facts[relation]
        rates = self._rates(relation)
        if rates.both_ways < STRONG_BELOW:
            words = "{relation} hardly ever holds in both directions, and this would make it"
            turned = swapped(pairs)
            breaks = contains(facts, turned) | (pairs == turned)
            yield Conflict(breaks, rates.both_ways, Remark(words))
        for end, name in enumerate(("{subject}", "{object}")):
            if rates.several[end] < STRONG_BELOW:
                words = name + " is in a {relation} fact already, and hardly any is in two"
                facts_of_end = self.evidence.ends(relation)[end][unpack(pairs)[end]]
                has_another = facts_of_end > contains(facts, pairs)
                yield Conflict(has_another, rates.several[end], Remark(words))

    @per_relation
    def _rates(self, relation: str) -> _ExceptionRates:
        facts = self.evidence.edges.facts[relation]
        several = [_smoothed_share(ends.counts > 1) for ends in self.evidence.ends(relation)]
        return _ExceptionRates(several, _smoothed_share(contains(np.sort(swapped(facts)), facts)))


def _smoothed_share(is_exception: Flags) -> float:
    return float((is_exception.sum() + 1) / (len(is_exception) + 1))
