"""What one head's rules conclude, and the scores that follow from the rules alone."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparqlmine.arrays import Floats, Ints, distinct, joined
from sparqlmine.predictions.matching import Matcher
from sparqlmine.rules.rule import MeasuredRule

_Z_95 = 1.959964


def wilson_interval(right: Any, total: Any) -> tuple[Any, Any]:
    """The 95% Wilson score interval of a share, for two numbers or two arrays."""
    centre, scale = right + _Z_95**2 / 2, total + _Z_95**2
    spread = _Z_95 * (right * abs(total - right) / (total + (total == 0)) + _Z_95**2 / 4) ** 0.5
    low, high = (centre - spread) / scale, (centre + spread) / scale
    return low * (right > 0), high ** (right < total)  # exactly 0 and 1 at the ends


def lower_bound(measured: MeasuredRule) -> float:
    """A PCA confidence that the rule's counts can vouch for: 3 of 3 gives 0.44, 90 of 100 0.83."""
    return float(wilson_interval(measured.support, measured.pca_body_size)[0])


def strength(measured: MeasuredRule, proposals: int) -> float:
    """The lower bound of a rule's confidence if every one of its proposals were wrong.

    PCA confidence ignores subjects that have no value, so by it a city may flow through France.
    """
    cases = max(measured.pca_body_size, measured.support + proposals)
    return float(wilson_interval(measured.support, cases)[0])


@dataclass(frozen=True)
class Conclusions:
    relation: str
    rules: list[MeasuredRule]
    """Strongest first."""
    pairs: Ints
    """All that any rule proposes, packed and sorted."""
    places: list[Ints]
    """For each rule, the places in `pairs` that it proposes."""
    sizes: list[int]
    """For each rule, how many pairs it proposes, with any that were left out of `pairs`."""

    @classmethod
    def of(cls, relation: str, rules: list[MeasuredRule], matcher: Matcher) -> "Conclusions":
        proposed = matcher.conclusions([measured.rule for measured in rules])
        pairs = distinct(joined(proposed).astype(np.int64))
        places: list[Ints] = [np.searchsorted(pairs, own).astype(np.int32) for own in proposed]
        return cls.ordered(relation, rules, pairs, places, list(map(len, places)))

    @classmethod
    def ordered(
        cls,
        relation: str,
        rules: list[MeasuredRule],
        pairs: Ints,
        places: list[Ints],
        sizes: list[int],
    ) -> "Conclusions":
        order = sorted(
            range(len(rules)), key=lambda n: (-strength(rules[n], sizes[n]), rules[n].rule)
        )
        return cls(
            relation,
            [rules[n] for n in order],
            pairs,
            [places[n] for n in order],
            [sizes[n] for n in order],
        )

    def firings(self) -> Iterator[tuple[MeasuredRule, Ints]]:
        return zip(self.rules, self.places, strict=True)

    def highest(self, values: Iterable[float]) -> Floats:
        """For each pair, the highest of its rules' values."""
        best = np.zeros(len(self.pairs))
        for value, places in zip(values, self.places, strict=True):
            if value:
                best[places] = np.maximum(best[places], value)
        return best


Concluder = Callable[[str, list[MeasuredRule]], Conclusions]


def noisy_or(conclusions: Conclusions) -> Floats:
    """The paper's score: 1 - ∏(1 - PCA confidence) over the rules that conclude a fact."""
    all_wrong = np.ones(len(conclusions.pairs))
    for measured, places in conclusions.firings():
        all_wrong[places] *= 1 - measured.pca_confidence
    return 1 - all_wrong


def best_rule(conclusions: Conclusions) -> Floats:
    """The highest PCA confidence of the rules that conclude a fact."""
    return conclusions.highest(measured.pca_confidence for measured in conclusions.rules)


def cautious_bound(conclusions: Conclusions) -> Floats:
    """The highest `strength` of the rules that conclude a fact."""
    return conclusions.highest(map(strength, conclusions.rules, conclusions.sizes))
