"""Combines what the structure and the texts say of a triple, by weights that all graphs share.

Each of the two gives log-odds by a logistic regression, and their odds are added, since either
alone can show that a fact is true. The weights minimise the log loss on labelled proposals from
many graphs, plus their own squares. `benchmarks/calibration.py` fits them within a few bounds, and
docs/confidence.md names the labels.
"""

from typing import NamedTuple

import numpy as np

from sparqlmine.runtime.arrays import Flags, Floats

LEAST_TEXT = 0.05
"""A text that gives a lower probability counts for nothing."""
_SUREST = 0.999
_LEAST_SUITABILITY = 0.001
_MOST_VALUES = 4
_FACT_RANGE = 30, 3_000
"""The inputs are bounded like this, so that no graph lies far outside what was labelled."""
_USUAL_FACTS = 300
"""In a relation of this size, the size adds nothing to the log-odds."""


class Inputs(NamedTuple):
    """What is known of each triple."""

    by_structure: Floats
    """The chance that the graph's structure alone gives it."""
    by_text: Floats
    """The chance that a text asserts it, by the classifier of the words around a name."""
    restates: Flags
    """A nearly perfect rule concludes it from other facts between the same two ends."""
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
    """Each multiplies one term of the log-odds in `combined`: a flag, or a logarithm."""

    structure_restates: float
    """It counts in proportion to the structure's chance, so that it lifts no hopeless triple. The
    structure needs no weights for the two ends, since the trees already know their roles."""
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
    structure_restates=0.86,
    text_bias=0.67,
    text_certainty=-0.5,
    text_owner=0.61,
    text_value=0.5,
    text_new_value=-0.43,
    text_within_stated=-1.36,
    text_usual_values=1.07,
    text_facts=-0.54,
)


def combined(inputs: Inputs, weights: Weights = FITTED) -> Floats:
    """The chance that each triple is true."""
    owner = np.log(inputs.owner_suitability.clip(_LEAST_SUITABILITY, 1))
    value = np.log(inputs.value_suitability.clip(_LEAST_SUITABILITY, 1))
    structure = _log_odds(inputs.by_structure)
    structure += weights.structure_restates * inputs.restates * inputs.by_structure
    by_text = _log_odds(inputs.by_text)
    text = (
        by_text
        + weights.text_bias
        + weights.text_certainty * by_text.clip(min=0)
        + weights.text_owner * owner
        + weights.text_value * value
        + weights.text_new_value * inputs.is_new_value
        + weights.text_within_stated * inputs.is_within_stated
        + weights.text_usual_values * np.log(inputs.usual_values.clip(max=_MOST_VALUES))
        + weights.text_facts * np.log(inputs.facts.clip(*_FACT_RANGE) / _USUAL_FACTS)
    )
    odds = np.exp(structure) + np.exp(text) * (inputs.by_text >= LEAST_TEXT)
    chance: Floats = odds / (1 + odds)
    return chance


def _log_odds(chance: Floats) -> Floats:
    bounded = chance.astype(float).clip(1e-12, _SUREST)
    log_odds: Floats = np.log(bounded / (1 - bounded))
    return log_odds
