"""Measures on the training examples how complete each relation is, and how far its texts hold."""

from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from sparqlmine.model.calibration import ASSUMED_RATE, Calibration, Signals
from sparqlmine.runtime.arrays import Flags, Floats

_MOST_MISSING_BY_TEXT = 4
"""Texts may assert this many missing facts for each stated fact that they confirm. Where they
assert more, all that they say of the relation is scaled down."""
_FULL_ASSERTION_ODDS = 0.05
"""Below these stated odds, a text's probability is lowered in proportion before it is counted."""


class Labelled(NamedTuple):
    """One relation's training examples."""

    signals: Signals
    is_hidden: Flags
    is_hidden_alone: Flags
    """It was hidden while the other facts of its unit, such as its inverse, stayed."""
    counts: Floats
    """How many stated facts, or unstated candidates, of the whole graph each row stands for."""
    coverage: float
    """The share of entities like this relation's owners that have a value for it. Entities are
    alike here if they share a role, and this is the median over the hidden facts' owners."""


def fit_calibrations(relations: dict[str, Labelled]) -> dict[str, Calibration]:
    """Each relation's measures. The whole graph's also tell of one that has only weak rules."""
    measured = {
        relation: _completeness(examples.signals.stated_odds[is_lost])
        for relation, examples in relations.items()
        if (is_lost := examples.is_hidden & ~examples.is_hidden_alone).any()
    }
    # Each relation counts once, so that one large and complete relation does not speak for all.
    of_graph = geometric_mean(measured.values() or [1.0])
    fitted = {}
    for relation, examples in relations.items():
        of_relation = measured.get(relation, 1.0)
        completeness = max(of_relation, of_graph)
        fitted[relation] = Calibration(
            # The completeness is a lower bound. It counts twice for further values, since what is
            # left of them in a complete relation is mostly exceptions.
            further_values=ASSUMED_RATE / max(of_relation**2, of_graph),
            first_values=ASSUMED_RATE / of_graph,
            repairs=ASSUMED_RATE / completeness,
            judged_scale=examples.coverage / completeness,
            text_scale=_text_scale(examples),
        )
    return fitted


def _completeness(stated_odds: Floats) -> float:
    """How many times fewer facts are missing than assumed, by the odds of some hidden facts.

    At most all candidates of a kind can be missing facts, as in Elkan and Noto (2008). So if there
    are 90 stated facts for each, at most one fact is missing for 90, and not one for 9. The result
    is the geometric mean of that excess.
    """
    excess = np.maximum(1, stated_odds * ASSUMED_RATE)
    return float(np.exp(np.log(excess).mean()))


def _text_scale(examples: Labelled) -> float:
    """Lowers a relation whose texts assert far more than the graph states.

    Words such as "starring" also surround the few stated winners of an award. Each mention counts
    by the square of its probability, so that the many doubtful ones add little.
    """
    plausible = np.minimum(1, examples.signals.stated_odds / _FULL_ASSERTION_ODDS)
    believed = (examples.signals.text_probability * plausible) ** 2 * examples.counts
    confirmed = believed @ examples.is_hidden
    asserted = believed @ ~examples.is_hidden
    return min(1.0, float((_MOST_MISSING_BY_TEXT * confirmed + 1) / (asserted + 1)))
