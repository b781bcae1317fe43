"""Turns learned odds into a confidence. docs/confidence.md gives the reasoning at length.

*Missing odds* are the number of missing facts to expect for each proposal that looks like this one,
if one true fact in ten is missing.
"""

import numpy as np

from sparqlmine.arrays import Floats
from sparqlmine.predictions.conclusions import Conclusions, lower_bound

MISSING_PER_KNOWN = 1 / 9
NEAR_CERTAIN = 0.95
"""A rule whose lower bound reaches this is believed, however complete the graph looks."""

_FEWEST_BEST = 5
_NOISE = 1.25
_EXPECTED_ODDS = 0.5
_STRONG_EVIDENCE = 12


def further_value(missing_odds: Floats) -> Floats:
    """The confidence where the functional end already has a value."""
    confidence: Floats = np.tanh(np.minimum(missing_odds / _completeness(missing_odds), 1))
    return confidence


def expectedness(missing_odds: Floats, evidence_odds: Floats) -> Floats:
    """How far such an entity is expected to have the relation at all: a film a composer, yes; a
    writer a notable work, no. Evidence that is hardly ever wrong needs less of that."""
    relief = np.maximum(evidence_odds / _STRONG_EVIDENCE, 1)
    expected: Floats = np.minimum(missing_odds / _EXPECTED_ODDS * relief, 1)
    return expected


def first_value(missing_odds: Floats, evidence_odds: Floats, choice_odds: Floats) -> Floats:
    """The confidence where there is no value yet: the weakest of four things that must all hold.

    `evidence_odds` say how often such evidence is right among entities that have a value, and
    `choice_odds` how often this is the one, among the proposals for an entity that lost its value.
    """
    # Many stated cases for each proposal mean that the proposals are the usual false look-alikes.
    look_alikes = missing_odds * _completeness(missing_odds) / evidence_odds
    confidence: Floats = np.minimum.reduce(
        [
            expectedness(missing_odds, evidence_odds),
            evidence_odds / (1 + evidence_odds),
            choice_odds / (1 + choice_odds),
            1 / (1 + look_alikes),
        ]
    )
    return confidence


def by_rules_alone(conclusions: Conclusions, least_bound: float = 0) -> Floats:
    """The best rule's lower bound, or its own missing odds if those promise less."""
    return conclusions.highest(
        min(bound, np.tanh(MISSING_PER_KNOWN * measured.support / max(size, 1)))
        if (bound := lower_bound(measured)) >= least_bound
        else 0
        for measured, size in zip(conclusions.rules, conclusions.sizes, strict=True)
    )


def _completeness(missing_odds: Floats) -> float:
    """A divisor for a relation that is more complete than assumed.

    Odds above 1 expect more missing facts than there are proposals, which cannot be. Their ceiling
    is the least that the assumption is off by, so it is squared.
    """
    if not len(missing_odds):
        return 1.0
    # The very top is noise. This is the mean of the best proposals, those with half of all odds.
    running = np.cumsum(np.sort(missing_odds)[::-1])
    best = max(int(np.searchsorted(running, running[-1] / 2)) + 1, min(_FEWEST_BEST, len(running)))
    return max(1.0, float(running[best - 1]) / best / _NOISE) ** 2
