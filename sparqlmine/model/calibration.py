"""Turns the trees' odds and what texts say into the chance that a fact is true.

This is a logistic calibration with a positive-unlabelled bound, and docs/confidence.md explains it.
A `Calibration` holds what `completeness.py` measures on one relation. The `Weights` are the same
for all graphs, and `benchmarks/calibration.py` fits them by the log loss.

A *first value* is a candidate whose owner has no value for the relation yet. Any other is a
*further value*.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparqlmine.runtime.arrays import Flags, Floats, as_chance

MISSING_SHARE = 0.1
"""The assumed share of true facts that a graph lacks, unless its relations show otherwise."""
ASSUMED_RATE = MISSING_SHARE / (1 - MISSING_SHARE)
"""The same assumption as missing facts for each stated one."""
HIGHEST = 0.99
"""No confidence is higher, since only a verdict makes a fact certain."""
LEAST_TEXT = 0.05
"""A text that gives a lower probability counts for nothing."""
NON_CANDIDATE_FACTOR = 0.05
"""The trees learn only from candidates, and would overrate a triple that no rule concludes and no
text suggests. Such a triple keeps this share of its estimate."""
_HARMLESS_RATIO = 0.5
"""A likelihood ratio from here up does not lower the confidence. A lower one does in proportion."""

_SUREST = 0.999
_LEAST = 1e-12
_LEAST_SUITABILITY = 0.001
_MOST_VALUES = 4
_FACT_RANGE = 30, 3_000
"""The inputs are bounded like this, so that no graph lies far outside what was labelled."""
_USUAL_FACTS = 300
"""In a relation of this size, the size adds nothing to the log-odds."""


class Signals(NamedTuple):
    """What calibration knows of each triple."""

    stated_odds: Floats
    """The stated facts for each unstated candidate that has these features."""
    judged_odds: Floats
    """The same among owners that have a value, and with no regard to the owner's other values."""
    has_value: Flags
    """The owner has a value for the relation, so the triple is a further value."""
    is_joined: Flags
    """Another fact joins the two ends."""
    restates: Flags
    """A nearly perfect rule concludes it from other facts between the same two ends."""
    text_probability: Floats
    """The chance that a text asserts the fact, or 0."""
    likelihood_ratio: Floats
    """The lowest that any evidence against the fact has, such as dates in the wrong order, or 1."""
    is_candidate: Flags
    """A rule concludes it or a text suggests it."""
    share_of_similar: Floats
    """The share of the entities most like the owner that have the value."""
    is_new_value: Flags
    """No owner has this value yet."""
    is_within_stated: Flags
    """All words of the value's name are in stated values, as "director" is in "film director"."""
    usual_values: Floats
    """How many values an owner has on average, if it has any."""
    facts: Floats
    """How many facts the relation has."""
    owner_suitability: Floats
    """How well the owner suits its role. It is 1 for an owner that has a value."""
    value_suitability: Floats


class Weights(NamedTuple):
    """Each but `first_surplus` multiplies one term of some log-odds."""

    further_bias: float
    further_restates: float
    first_bias: float
    first_scale: float
    first_restates: float
    first_joined: float
    """The graph already relates the two ends in another way. That tells the more against the
    candidate, the more of the relation's owners have their value stated."""
    first_owner: float
    first_value: float
    first_surplus: float
    """The logarithm of how many times more first values are missing than assumed, where the
    evidence for them is sure."""
    text_bias: float
    text_certainty: float
    """Of the text's log-odds above 0. A classifier that is sure is less right than it says. This
    weight is at its bound, so that a surer text still counts for more."""
    text_owner: float
    text_value: float
    text_new_value: float
    text_within_stated: float
    text_usual_values: float
    """Lists of values are often stated in part, which teaches the classifier too much doubt."""
    text_facts: float
    """With few facts to learn from, the classifier is too timid."""


FITTED = Weights(
    further_bias=0.68,
    further_restates=0.62,
    first_bias=0.4,
    first_scale=1.68,
    first_restates=0.67,
    first_joined=-1.99,
    first_owner=0.38,
    first_value=0.3,
    first_surplus=3.05,
    text_bias=0.35,
    text_certainty=-0.5,
    text_owner=0.57,
    text_value=0.51,
    text_new_value=-0.33,
    text_within_stated=-0.94,
    text_usual_values=1.26,
    text_facts=-0.54,
)


@dataclass(frozen=True)
class Calibration:
    """What was measured on one relation. The defaults are for one that training never saw."""

    further_values: float = ASSUMED_RATE
    """The missing facts for each stated one, among owners that already have a value."""
    first_values: float = ASSUMED_RATE
    """The same among owners that have none."""
    repairs: float = ASSUMED_RATE
    """The same for further values that only restate other facts, as an inverse does."""
    judged_scale: float = MISSING_SHARE
    """How far the judged odds carry over to owners without a value, from 0 to 1."""
    text_scale: float = 1.0
    """Less than 1 if the texts assert far more facts than the graph states."""

    def confidence(self, signals: Signals, weights: Weights = FITTED) -> Floats:
        """What the graph's structure and the texts say together, less any evidence against."""
        by_structure = np.where(
            signals.has_value, self._further(signals, weights), self._first(signals, weights)
        )
        # The odds are added, since either alone can show that a fact is true.
        estimate = as_chance(_odds(by_structure) + self._text_odds(signals, weights))
        estimate *= np.minimum(1, signals.likelihood_ratio / _HARMLESS_RATIO)
        estimate = estimate.clip(max=HIGHEST)
        # Similar entities are the one kind of evidence that is counted on non-candidates too.
        by_similar = signals.share_of_similar * signals.likelihood_ratio
        if_no_candidate = NON_CANDIDATE_FACTOR * np.fmax(estimate, by_similar)
        confidence: Floats = np.where(signals.is_candidate, estimate, if_no_candidate)
        return confidence

    def _further(self, signals: Signals, weights: Weights) -> Floats:
        """However strong its rules, a further value may be their exception."""
        right = as_chance(
            np.exp(weights.further_bias + weights.further_restates * signals.restates)
        )
        rate = np.where(signals.restates, self.repairs, self.further_values)
        return _soft_minimum(right, rate * signals.stated_odds)

    def _first(self, signals: Signals, weights: Weights) -> Floats:
        """The judged odds assume that the owner has a value, but an inland city lies on no sea."""
        correction = (
            weights.first_bias
            + weights.first_scale * np.log(np.maximum(self.judged_scale, _LEAST))
            + weights.first_restates * signals.restates
            + weights.first_joined * self.judged_scale * (signals.is_joined & ~signals.restates)
            + weights.first_owner * _log_suitability(signals.owner_suitability)
            + weights.first_value * _log_suitability(signals.value_suitability)
        )
        right = as_chance(signals.judged_odds * np.exp(correction))
        rate = self.first_values * np.exp(weights.first_surplus * right**4)
        return _soft_minimum(right, rate * signals.stated_odds)

    def _text_odds(self, signals: Signals, weights: Weights) -> Floats:
        probability = self.text_scale * signals.text_probability
        by_classifier = np.log(_odds(probability.clip(_LEAST, _SUREST)))
        log_odds = (
            by_classifier
            + weights.text_bias
            + weights.text_certainty * by_classifier.clip(min=0)
            + weights.text_owner * _log_suitability(signals.owner_suitability)
            + weights.text_value * _log_suitability(signals.value_suitability)
            + weights.text_new_value * signals.is_new_value
            + weights.text_within_stated * signals.is_within_stated
            + weights.text_usual_values * np.log(signals.usual_values.clip(max=_MOST_VALUES))
            + weights.text_facts * np.log(signals.facts.clip(*_FACT_RANGE) / _USUAL_FACTS)
        )
        odds: Floats = np.exp(log_odds) * (probability >= LEAST_TEXT)
        return odds


def _soft_minimum(right: Floats, missing: Floats) -> Floats:
    """The chance that such evidence is right, bounded by the missing facts for each candidate.

    It is close to the smaller of the two, but rises with both, so that candidates do not tie.
    """
    powers = np.maximum(right, _LEAST) ** -4 + np.maximum(missing, _LEAST, dtype=float) ** -4
    smaller: Floats = powers**-0.25
    return smaller


def _log_suitability(suitability: Floats) -> Floats:
    logarithm: Floats = np.log(suitability.clip(_LEAST_SUITABILITY, 1))
    return logarithm


def _odds(chance: Floats) -> Floats:
    odds: Floats = chance / np.maximum(1 - chance, _LEAST)
    return odds
