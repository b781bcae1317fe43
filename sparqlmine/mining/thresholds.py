"""What a rule must reach to be reported. All thresholds are inclusive and apply together."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from sparqlmine.counting.protocol import UNLIMITED
from sparqlmine.rules.rule import MeasuredRule


@dataclass(frozen=True)
class Thresholds:
    min_support: int = 0
    min_head_coverage: float = 0.0
    min_head_size: int = 1
    min_pca: float = 0.0
    min_standard_confidence: float | None = None
    max_atoms: int = 3
    """The head counts, link and type atoms do not."""

    def replacing(self, **given: Any) -> "Thresholds":
        return replace(self, **given)

    def support_needed(self, head_size: int) -> int:
        return max(1, self.min_support, math.ceil(_exact(self.min_head_coverage) * head_size))

    def admits(self, rule: MeasuredRule) -> bool:
        """Whether a rule that the user gave is good enough. It needs no support unless asked to."""
        return (
            rule.head_size >= self.min_head_size
            and rule.support >= self.min_support
            and rule.support >= _exact(self.min_head_coverage) * rule.head_size
            and rule.support >= _exact(self.min_pca) * rule.pca_body_size
        )


def first_failing_sizes(supports: Iterable[int], min_confidence: float) -> list[int]:
    """For each support, the smallest body size at which a rule falls below the confidence."""
    numerator, denominator = _exact(min_confidence).as_integer_ratio()
    return [
        min(support * denominator // numerator + 1, UNLIMITED) if numerator else UNLIMITED
        for support in supports
    ]


@lru_cache
def _exact(share: float) -> Fraction:
    """The decimal as it was typed: in floating point, 0.07 times 100 is more than 7."""
    return Fraction(str(share))


AMIE = Thresholds(min_head_coverage=0.01, min_head_size=100, min_pca=0.1)
PAPER = Thresholds(min_support=100, min_pca=0.2)
# The calibrated scorer can use weak rules, since it learns how much to trust them.
LEARNING_ON_LINKS = Thresholds(min_support=3, min_head_coverage=0.001, min_pca=0.1)
LEARNING_ON_FACTS = Thresholds(min_support=3, min_head_coverage=0.01, min_pca=0.1)
