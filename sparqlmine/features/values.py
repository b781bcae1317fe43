"""Evidence from how the dates and numbers of the two ends compare.

For each relation, the known facts show the usual difference between a value of the subject and one
of the object: a parent is born some thirty years before the child. A triple is then described by
how usual its own differences are.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from sparqlmine.features.evidence import Columns, Evidence, FeatureSource
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.results.remarks import NO_REMARK, Remark, RemarkColumn
from sparqlmine.runtime.arrays import Flags, Floats, Ints, joined, unpack

_LEAST_CASES = 15
_MOST_CASES = 2_000
_MOST_PROPERTIES = 12
_MOST_COMPARISONS = 4
_BINS = 8
_EDGE = 0.1
"""This share of the known differences, at either extreme, gets a bin of its own."""


@dataclass(frozen=True)
class Comparison:
    """A property of the subject against a property of the object, for one relation."""

    of_subject: str
    of_object: str
    known: Floats
    """The sorted differences, subject minus object, in the relation's facts."""
    by_chance: Floats
    """The same after the facts' objects were shuffled."""
    of_others: Floats
    """The same in facts of any relation."""

    @property
    def strength(self) -> float:
        """How far the known differences are from chance, or from having either sign."""
        steps = np.arange(len(self.known)) / len(self.known)
        distance = np.abs(np.searchsorted(self.by_chance, self.known) / len(self.known) - steps)
        one_sided = abs(np.sign(self.known).mean()) / 4
        return float(distance.max() + one_sided - len(self.known) ** -0.5)

    def tail(self, differences: Floats) -> Floats:
        """The share of the known differences that are at least as extreme, on the nearer side."""
        below = np.searchsorted(self.known, differences, "right")
        above = len(self.known) - np.searchsorted(self.known, differences)
        return (np.minimum(below, above) + 1) / (len(self.known) + 2)  # type: ignore[no-any-return]

    def same_sign(self, differences: Floats) -> Floats:
        """The share of the known differences that have the same sign."""
        counts = np.array([(self.known <= 0).sum(), (self.known >= 0).sum()])
        shares = (counts + 1) / (len(self.known) + 2)
        return np.select([differences < 0, differences > 0], list(shares), shares.max())

    def lift(self, differences: Floats) -> Floats:
        """How much more often the relation's facts have such a difference than other pairs do.

        Those are the shuffled pairs or the facts of any relation, whichever have it more often.
        """
        cuts, lifts = self._bins
        return lifts[np.searchsorted(cuts, differences)]

    @cached_property
    def _bins(self) -> tuple[Floats, Floats]:
        """The differences that divide the bins, and the lift in each bin."""
        quantiles = np.quantile(np.append(self.known, self.by_chance), np.arange(1, _BINS) / _BINS)
        cuts = np.sort([*quantiles, 0, *np.quantile(self.known, (_EDGE, 1 - _EDGE))])

        def shares(differences: Floats) -> Floats:
            counts = np.bincount(np.searchsorted(cuts, differences), minlength=len(cuts) + 1)
            return (counts + 1) / (len(differences) + len(cuts))

        elsewhere = np.maximum(shares(self.by_chance), shares(self.of_others))
        return cuts, shares(self.known) / elsewhere


class ValueFeatures(FeatureSource):
    """Compares the dates and numbers of the two ends with those of the relation's facts."""

    LIKELIHOOD_RATIOS = ("difference_lift",)

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._quantities = evidence.attributes.quantities
        self._comparisons: dict[str, list[Comparison]] = {}

    def columns(self, triples: Conclusions) -> Columns:
        """For each triple, the least usual result of the relation's comparisons."""
        if not self._quantities:
            return {}
        tail, sign, lift = np.full((3, len(triples.pairs)), np.nan, np.float32)
        for comparison in self._comparisons_of(triples.relation):
            differences = self._differences(comparison, *unpack(triples.pairs))
            rows = np.flatnonzero(~np.isnan(differences))
            tail[rows] = np.fmin(tail[rows], comparison.tail(differences[rows]))
            sign[rows] = np.fmin(sign[rows], comparison.same_sign(differences[rows]))
            lift[rows] = np.fmin(lift[rows], comparison.lift(differences[rows]))
        return {"difference_tail": tail, "difference_sign": sign, "difference_lift": lift}

    def remarks(self, relation: str, pairs: Ints) -> Iterator[RemarkColumn]:
        """For each triple, the strongest comparison that both of its ends have a value for."""
        lacking = np.ones(len(pairs), bool)
        for comparison in self._comparisons_of(relation):
            differences = self._differences(comparison, *unpack(pairs))
            chosen = lacking & ~np.isnan(differences)
            lacking &= ~chosen
            is_date = self._quantities[comparison.of_subject].is_date
            yield _remarks_on(comparison, differences, chosen, is_date)

    def _comparisons_of(self, relation: str) -> list[Comparison]:
        """The most telling ones, strongest first."""
        if relation not in self._comparisons:
            self._comparisons[relation] = self._learn(self.evidence.edges.facts[relation])
        return self._comparisons[relation]

    def _differences(self, comparison: Comparison, xs: Ints, ys: Ints) -> Floats:
        quantities = self._quantities
        return quantities[comparison.of_subject].of(xs) - quantities[comparison.of_object].of(ys)

    def _learn(self, facts: Ints) -> list[Comparison]:
        if len(facts) < _LEAST_CASES or not self._quantities:
            return []
        sample = np.random.default_rng(0).permutation(facts)[:_MOST_CASES]
        found = []
        for (first, left), (second, right) in product(*map(self._commonest, unpack(sample))):
            # Any two dates can be compared, but two numbers only if they have the same unit.
            dates = self._quantities[first].is_date and self._quantities[second].is_date
            both = ~np.isnan(left - right)
            if (dates or first == second) and both.sum() >= _LEAST_CASES:
                known = left[both] - right[both]
                by_chance = left[both] - np.roll(right[both], 1)
                xs, ys = self._related
                others = self._quantities[first].of(xs) - self._quantities[second].of(ys)
                others = others[~np.isnan(others)]
                found.append(Comparison(first, second, np.sort(known), np.sort(by_chance), others))
        found.sort(key=lambda comparison: -comparison.strength)
        return [one for one in found[:_MOST_COMPARISONS] if one.strength > 0]

    def _commonest(self, entities: Ints) -> list[tuple[str, Floats]]:
        names = self.evidence.attributes.commonest_quantities(entities, _MOST_PROPERTIES)
        return [(name, self._quantities[name].of(entities)) for name in names]

    @cached_property
    def _related(self) -> tuple[Ints, Ints]:
        """The ends of a sample of all facts."""
        facts = self.evidence.edges.facts.values()
        step = sum(map(len, facts)) // (5 * _MOST_CASES) + 1
        return unpack(joined([pairs[step // 2 :: step] for pairs in facts]))


def _remarks_on(
    comparison: Comparison, differences: Floats, chosen: Flags, is_date: bool
) -> RemarkColumn:
    properties = comparison.of_subject, comparison.of_object
    keys = np.full(len(chosen), NO_REMARK, np.int32)
    differences, places = np.unique(differences[chosen], return_inverse=True)
    keys[chosen] = places
    in_order = comparison.same_sign(differences)
    tail = comparison.tail(differences)
    is_rare = (tail < _EDGE / 2) & (in_order > _EDGE / 2)
    percent = np.rint(100 * np.where(is_rare, tail, in_order)).astype(np.int8)

    def remark(key: int) -> Remark:
        words = _in_words(differences.item(key), is_date)
        usual = f"{percent.item(key)}% of known cases"
        usual = f"only {usual} differ like that" if is_rare[key] else f"{usual} are in this order"
        return Remark(
            f"'{{0}}' of {{subject}} is {words} '{{1}}' of {{object}} ({usual})", properties
        )

    return RemarkColumn(keys, remark, properties)


def _in_words(difference: float, is_date: bool) -> str:
    if difference == 0:
        return "the same as"
    if not is_date:
        return f"{abs(difference):,.6g} {'more' if difference > 0 else 'less'} than"
    if abs(difference) < 1:  # a bare year may lie on either side of a full date
        return "within a year of"
    years = round(abs(difference))
    unit = "years" if years > 1 else "year"
    return f"{years:,} {unit} {'after' if difference > 0 else 'before'}"
