"""What one head's rules conclude, and the scores that follow from the rules alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparqlmine.results.matching import Matcher
from sparqlmine.results.remarks import RemarkColumn
from sparqlmine.rules.rule import MeasuredRule
from sparqlmine.runtime.arrays import Flags, Floats, Ints, contains, distinct, joined, unpack

_Z_95 = 1.959964
UNSEEN_CASES = 5
"""Wrong cases that are added to a rule's own, as in AnyBURL, so that 3 of 3 counts for little."""


def wilson_interval(right: Any, total: Any) -> tuple[Any, Any]:
    """The 95% Wilson score interval of a share, for two numbers or two arrays."""
    centre, scale = right + _Z_95**2 / 2, total + _Z_95**2
    spread = _Z_95 * (right * abs(total - right) / (total + (total == 0)) + _Z_95**2 / 4) ** 0.5
    low, high = (centre - spread) / scale, (centre + spread) / scale
    return low * (right > 0), high ** (right < total)  # exactly 0 and 1 at the ends


def lower_bound(measured: MeasuredRule) -> float:
    """The lower end of the PCA confidence's interval: 3 of 3 gives 0.44, and 90 of 100 0.83."""
    return float(wilson_interval(measured.support, measured.pca_body_size)[0])


def strength(measured: MeasuredRule, proposals: int) -> float:
    """The lower bound of a rule's confidence if every one of its proposals were wrong.

    PCA confidence ignores subjects that have no value, so by it a city may flow through France.
    """
    cases = max(measured.pca_body_size, measured.support + proposals)
    return float(wilson_interval(measured.support, cases)[0])


def smoothed_confidence(measured: MeasuredRule) -> float:
    return measured.support / (measured.pca_body_size + UNSEEN_CASES)


def stated_share(measured: MeasuredRule, proposals: int) -> float:
    """The smoothed share of the rule's conclusions that the graph states."""
    return measured.support / (measured.support + proposals + UNSEEN_CASES)


@dataclass(frozen=True)
class Conclusions:
    """Some triples of one relation, with the rules that conclude each. A triple may have none."""

    relation: str
    pairs: Ints
    """The subjects and objects, packed. They must be sorted for adding or finding triples."""
    rules: tuple[MeasuredRule, ...] = ()
    """Strongest first."""
    places: tuple[Ints, ...] = ()
    """For each rule, the places in `pairs` that it concludes."""
    sizes: tuple[int, ...] = ()
    """For each rule, how many new facts it proposes, including any that are not in `pairs`."""

    @classmethod
    def of(cls, relation: str, rules: list[MeasuredRule], matcher: Matcher) -> "Conclusions":
        """All that the rules propose."""
        proposed = matcher.conclusions([measured.rule for measured in rules])
        pairs = distinct(joined(proposed).astype(np.int64))
        places: list[Ints] = [
            np.searchsorted(pairs, of_rule).astype(np.int32) for of_rule in proposed
        ]
        return cls.ordered(relation, pairs, zip(rules, places, map(len, places), strict=True))

    @classmethod
    def ordered(
        cls, relation: str, pairs: Ints, firings: Iterable[tuple[MeasuredRule, Ints, int]]
    ) -> "Conclusions":
        """From each rule with its places and its size, in any order."""
        by_strength = sorted(
            firings, key=lambda firing: (-strength(firing[0], firing[2]), firing[0].rule)
        )
        return cls(relation, pairs, *zip(*by_strength, strict=True))

    @classmethod
    def joined(cls, parts: Sequence["Conclusions"]) -> "Conclusions":
        """The triples of one or more parts that have the same rules, sorted."""
        pairs = joined([part.pairs for part in parts])
        order = np.argsort(pairs, kind="stable")
        moved = np.empty(len(pairs), np.int32)
        moved[order] = np.arange(len(pairs))
        moves = np.split(moved, np.cumsum([len(part.pairs) for part in parts[:-1]], dtype=int))
        places = (
            joined([move.take(places) for move, places in zip(moves, by_part, strict=True)])
            for by_part in zip(*(part.places for part in parts), strict=True)
        )
        return replace(parts[0], pairs=pairs[order], places=tuple(places))

    def including(self, pairs: Ints) -> "Conclusions":
        """With more triples, which none of the rules concludes unless they are here already."""
        if contains(self.pairs, pairs).all():
            return self
        every = distinct(np.concatenate([self.pairs, pairs]))
        moved = np.searchsorted(every, self.pairs).astype(np.int32)
        return replace(self, pairs=every, places=tuple(moved[places] for places in self.places))

    def citing(self, firings: Iterable[tuple[MeasuredRule, ArrayLike]]) -> "Conclusions":
        """With more rules, each beside the places that it concludes. Their sizes are not known."""
        more = {rule: (rule, np.sort(places), 0) for rule, places in firings}
        present = {one[0]: one for one in zip(self.rules, self.places, self.sizes, strict=True)}
        return self.ordered(self.relation, self.pairs, (more | present).values())

    def only(self, kept: Flags) -> "Conclusions":
        if kept.all():
            return self
        moved = np.cumsum(kept, dtype=np.int32) - 1
        places = tuple(
            moved.take(old.compress(kept.take(old))) if len(old) else old for old in self.places
        )
        return replace(self, pairs=self.pairs.compress(kept), places=places)

    def with_owners_of(self, pairs: Ints, end: int) -> "Conclusions":
        """Only the triples that share their subject (end 0) or object (end 1) with these pairs."""
        return self.only(contains(distinct(unpack(pairs)[end]), unpack(self.pairs)[end]))

    def highest(self, values: Iterable[float]) -> Floats:
        """For each triple, the highest of its rules' values."""
        best = np.zeros(len(self.pairs))
        for value, places in zip(values, self.places, strict=True):
            best[places] = np.maximum(best[places], value)
        return best


class Scored(NamedTuple):
    """Triples with their confidence, and the means to explain any of them."""

    triples: Conclusions
    confidence: Floats
    matcher: Matcher
    remarks: Callable[[str, Ints], list[RemarkColumn]] = lambda relation, pairs: []


def noisy_or(conclusions: Conclusions) -> Floats:
    """The paper's score: 1 - ∏(1 - PCA confidence) over the rules that conclude a fact."""
    all_wrong = np.ones(len(conclusions.pairs))
    for measured, places in zip(conclusions.rules, conclusions.places, strict=True):
        all_wrong[places] *= 1 - measured.pca_confidence
    return 1 - all_wrong


def best_rule(conclusions: Conclusions) -> Floats:
    """The highest PCA confidence of the rules that conclude a fact."""
    return conclusions.highest(measured.pca_confidence for measured in conclusions.rules)


def cautious_bound(conclusions: Conclusions) -> Floats:
    """The highest `strength` of the rules that conclude a fact."""
    return conclusions.highest(map(strength, conclusions.rules, conclusions.sizes))


FORMULAS: dict[str, Callable[[Conclusions], Floats]] = {
    "noisy-or": noisy_or,
    "max": best_rule,
    "bound": cautious_bound,
}
"""The scorers that need no training, by name."""
