"""What a scorer gives back."""

from collections.abc import Callable
from typing import NamedTuple

from sparqlmine.arrays import Flags, Floats, Ints
from sparqlmine.prediction.folds import FOLDS
from sparqlmine.predictions.conclusions import Conclusions, best_rule, cautious_bound, noisy_or

LEAST_EXAMPLES = 200
"""The calibrated scorer needs this many hidden facts that the rules find again."""


ENOUGH_EXAMPLES = 8_000
"""It hides no more folds once it has this many."""


def expected_rounds(facts: int) -> int:
    """A fold is a tenth of the facts, and rules find about half of it again."""
    return min(FOLDS, 20 * ENOUGH_EXAMPLES // max(facts, 1) + 1)


class Scores(NamedTuple):
    """A confidence for each pair, and the evidence worth showing if the scorer weighed any."""

    confidence: Floats
    object_uses: Ints | None = None
    link_returned: Flags | None = None

    def only(self, kept: Flags) -> "Scores":
        uses, returned = self.object_uses, self.link_returned
        return Scores(
            self.confidence[kept],
            None if uses is None else uses[kept],
            None if returned is None else returned[kept],
        )


Scorer = Callable[[Conclusions], Scores]

FORMULAS: dict[str, Scorer] = {
    "noisy-or": lambda conclusions: Scores(noisy_or(conclusions).round(6)),
    "max": lambda conclusions: Scores(best_rule(conclusions).round(6)),
    "bound": lambda conclusions: Scores(cautious_bound(conclusions).round(6)),
}
