"""Turns the trees' odds into the chance that a fact is true. See docs/confidence.md.

The trees tell how many stated facts there are for each unstated candidate that looks like them. If
a relation lacks m facts for each stated one, such a candidate is true with a chance of about m
times those odds. `fit_calibrations` estimates m and a few corrections for each relation, and
`Calibration.confidence` applies them. `combination.py` then adds what texts say.

A *first value* is a candidate whose owner has no value for the relation yet. Any other is a
*further value*.

The constants were chosen on half of DBpedia's films, on its famous people, on CoDEx-S and on
Mondial. Where a range is given, that range was tried.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparqlmine.model.combination import FITTED, Inputs, Weights, combined
from sparqlmine.runtime.arrays import Flags, Floats

MISSING_SHARE = 0.1
"""The assumed share of true facts that a graph lacks, unless its relations show otherwise."""
_ASSUMED_RATE = MISSING_SHARE / (1 - MISSING_SHARE)
"""The same assumption as missing facts for each stated one: the m above."""
HIGHEST = 0.99
"""No confidence is higher, since only a verdict makes a fact certain."""

# The constants of `Calibration.confidence`.

_HIGHEST_FURTHER = 0.89
"""The cap on the structure's chance for a further value, which may be the exception to a nearly
perfect rule. So it reaches 0.9 only with a text, or if it restates another fact."""
_FIRST_VALUE_RATIO = 1.75
"""First values may be missing this many times as often as the graph's facts on the whole (1 to 4).
It limits what the judged odds can claim for an owner that may have no value at all."""
_ODDS_PER_EXTRA_RATIO = 20
"""Where a link or a fact joins the two ends, that ratio grows by 1 for each 20 of the scaled
judged odds. So only evidence that is right over 19 times in 20 raises it much."""
_HIGHEST_FIRST_VALUE_RATIO = 4
"""The ratio grows no further than this."""
_HARMLESS_RATIO = 0.5
"""A likelihood ratio from here up does not lower the confidence. A lower one does in proportion."""
NON_CANDIDATE_FACTOR = 0.05
"""The trees learn only from candidates, and would overrate a triple that no rule concludes and no
text suggests. Such a triple keeps this share of its estimate."""

# The constants of the fit: how complete a relation is.

_TOP_SHARE = 0.3
"""A relation's completeness is read from its best candidates: those that hold this share of the
stated odds of all its candidates."""
_NOISE = 1.25
"""By this factor, odds may exceed what the assumed completeness allows by chance (1 to 1.25).
For the whole graph, it is allowed for once in each fact's odds and once in their mean."""

# The constants of the fit: how far the judged odds hold for first values.

_STRONG_SHARE = 0.25
"""A candidate is *strong* if at most this share of the hidden facts have higher judged odds."""
_PLAUSIBLE_ODDS = 0.5
"""A strong candidate with lower stated odds is not counted: its owner seldom has such a value."""
_SELECTION_BIAS = 6
"""Strong candidates may be false this many times as often among owners without a value as among
those with one (1 to 8). The true value of such an owner is often no entity of the graph."""
_SCALE_PER_TRUE_SHARE = 4
"""The scale of the judged odds is this times the share of strong first values that must be missing
facts, over the relation's completeness. So it can reach 1 when a quarter are (1.5 to 5)."""
_LEAST_SCALE = 0.04
"""The scale where no strong first value has to be true, and for a relation that was never seen."""
_POOLED_WEIGHT = 100
"""A relation's share of true ones is smoothed by so many candidates with the share of all."""

# The constant of the fit: how far texts are believed.

_MOST_MISSING_BY_TEXT = 4
"""Texts may assert this many missing facts for each stated fact that they confirm. Where they
assert more, all that they say of the relation is scaled down."""
_FULL_ASSERTION_ODDS = 0.05
"""Below these stated odds, a text's probability is lowered in proportion before it is counted."""


class Signals(NamedTuple):
    """What calibration knows of each triple."""

    stated_odds: Floats
    """The stated facts for each unstated candidate that has these features."""
    judged_odds: Floats
    """The same among owners that have a value, and with no regard to the owner's other values."""
    has_value: Flags
    """The owner has a value for the relation, so the triple is a further value."""
    connected: Flags
    """A link or another fact joins the two ends."""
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
    is_within_stated: Flags
    usual_values: Floats
    facts: Floats
    owner_suitability: Floats
    value_suitability: Floats
    """These last six are as in `combination.Inputs`."""


class Labelled(NamedTuple):
    """One relation's training examples."""

    signals: Signals
    is_hidden: Flags
    is_hidden_alone: Flags
    """It was hidden while the other facts of its unit, such as its inverse, stayed."""
    is_judged: Flags
    """In the whole graph, the owner has a value for the relation."""
    counts: Floats
    """How many stated facts, or unstated candidates, of the whole graph each row stands for."""
    coverage: float
    """The share of entities like this relation's owners that have a value for it. Entities are
    alike here if they share a role, and this is the median over the hidden facts' owners."""


@dataclass(frozen=True)
class Calibration:
    """One relation's fitted parameters. The defaults are for a relation that training never saw."""

    further_values: float = _ASSUMED_RATE
    """The missing facts for each stated one, among owners that already have a value."""
    first_values: float = _ASSUMED_RATE
    """The same among owners that have none."""
    repairs: float = _ASSUMED_RATE
    """The same for further values that only restate other facts, as an inverse does."""
    judged_scale: float = _LEAST_SCALE
    """The factor by which the judged odds carry over to owners without a value."""
    text_scale: float = 1.0
    """Less than 1 if the texts assert far more facts than the graph states."""

    def confidence(self, signals: Signals, weights: Weights = FITTED) -> Floats:
        """What the graph's structure and the texts say together, less any evidence against."""
        inputs = Inputs(
            by_structure=np.where(signals.has_value, self._further(signals), self._first(signals)),
            by_text=self.text_scale * signals.text_probability,
            restates=signals.restates,
            is_new_value=signals.is_new_value,
            is_within_stated=signals.is_within_stated,
            usual_values=signals.usual_values,
            facts=signals.facts,
            owner_suitability=np.where(signals.has_value, 1, signals.owner_suitability),
            value_suitability=signals.value_suitability,
        )
        estimate = combined(inputs, weights)
        estimate *= np.minimum(1, signals.likelihood_ratio / _HARMLESS_RATIO)
        estimate = estimate.clip(max=HIGHEST)
        # Similar entities are the one kind of evidence that is counted on non-candidates too.
        by_similar = signals.share_of_similar * signals.likelihood_ratio
        if_no_candidate = NON_CANDIDATE_FACTOR * np.fmax(estimate, by_similar)
        confidence: Floats = np.where(signals.is_candidate, estimate, if_no_candidate)
        return confidence

    def _further(self, signals: Signals) -> Floats:
        """The expected missing facts for each such candidate, as a probability."""
        rate = np.where(signals.restates, self.repairs, self.further_values)
        expected = rate * signals.stated_odds
        # This curve leaves small numbers as they are, and bends larger ones to stay below 1.
        # With a cube it bends late: 0.5 gives 0.48, and 1 gives 0.79.
        bent = expected / np.cbrt(1 + expected**3)
        return np.minimum(bent, _HIGHEST_FURTHER)

    def _first(self, signals: Signals) -> Floats:
        """The probability from the judged odds, up to the expected missing facts.

        The judged odds assume that the owner has a value, but an inland city lies on no sea. Strong
        evidence says otherwise only where the graph shows that the two ends belong together.
        """
        odds = self.judged_scale * signals.judged_odds
        ratio = _FIRST_VALUE_RATIO + signals.connected * odds / _ODDS_PER_EXTRA_RATIO
        ratio = np.minimum(ratio, _HIGHEST_FIRST_VALUE_RATIO)
        expected = self.first_values * ratio * signals.stated_odds
        probability: Floats = np.minimum(odds / (1 + odds), expected)
        return probability


def fit_calibrations(relations: dict[str, Labelled]) -> dict[str, Calibration]:
    """Each relation's parameters. One with few examples borrows from all relations together."""
    strong = {relation: _strong_first_values(examples) for relation, examples in relations.items()}
    all_missing = sum(counts.missing for counts in strong.values())
    all_unstated = sum(counts.unstated for counts in strong.values())
    pooled_share = all_missing / (all_unstated + 1)
    graph_completeness = _graph_completeness(relations.values())
    fitted = {}
    for relation, examples in relations.items():
        missing, unstated = strong[relation]
        true_share = (missing + _POOLED_WEIGHT * pooled_share) / (unstated + _POOLED_WEIGHT)
        completeness = _completeness(examples)
        judged_scale = _SCALE_PER_TRUE_SHARE * true_share / completeness
        fitted[relation] = Calibration(
            # The completeness is a lower bound. It counts twice for further values, since what is
            # left of them in a complete relation is mostly exceptions.
            further_values=_ASSUMED_RATE / max(completeness**2, graph_completeness),
            first_values=_ASSUMED_RATE / graph_completeness,
            repairs=_ASSUMED_RATE / completeness,
            judged_scale=float(np.clip(judged_scale, _LEAST_SCALE, 1)),
            text_scale=_text_scale(examples),
        )
    return fitted


class _StrongFirstValues(NamedTuple):
    """Counts of a relation's first values that have the strongest evidence without a text."""

    missing: float
    """How many of the unstated ones are more than false candidates can account for."""
    unstated: float


def _strong_first_values(examples: Labelled) -> _StrongFirstValues:
    """Owners with a value show how often strong evidence is false. If owners without one have no
    more such candidates than that, theirs are false too."""
    signals = examples.signals
    of_hidden_facts = signals.judged_odds[examples.is_hidden & ~examples.is_hidden_alone]
    if not len(of_hidden_facts):
        return _StrongFirstValues(0, 0)
    # However weak the relation's best evidence is, it is not strong unless right half of the time.
    least_odds = max(1.0, float(np.quantile(of_hidden_facts, 1 - _STRONG_SHARE)))
    is_strong = (signals.judged_odds >= least_odds) & (signals.text_probability == 0)
    is_counted = is_strong & ~examples.is_hidden & (signals.stated_odds > _PLAUSIBLE_ODDS)
    unstated = examples.counts @ (is_counted & ~examples.is_judged)
    wrong = examples.counts @ (is_counted & examples.is_judged)
    # For each owner with a value, there are (1 - coverage) / coverage without one.
    expected_false = _SELECTION_BIAS * (wrong + 1) * (1 - examples.coverage) / examples.coverage
    return _StrongFirstValues(float(max(0, unstated - expected_false)), float(unstated))


def _completeness(examples: Labelled) -> float:
    """How many times fewer facts the relation lacks than assumed, at the least.

    At most all of the best candidates can be missing facts, as in Elkan and Noto (2008). So if they
    have 90 stated facts each, the relation lacks at most one fact for 90, and not one for 9.
    """
    odds = examples.signals.stated_odds[~examples.is_hidden]
    counts = examples.counts[~examples.is_hidden]
    if not len(odds):
        return 1.0
    order = np.argsort(-odds, kind="stable")
    stated = np.cumsum((odds * counts)[order])
    candidates = np.cumsum(counts[order])
    last_of_best = np.searchsorted(stated, _TOP_SHARE * stated[-1])
    odds_of_best = float(stated[last_of_best] / candidates[last_of_best])
    return max(1.0, odds_of_best * _ASSUMED_RATE / _NOISE)


def _graph_completeness(relations: Iterable[Labelled]) -> float:
    """The same for the graph as a whole, which also tells of relations that have only weak rules.

    Where facts are missing as assumed, no hidden fact has odds far above those assumed. In a
    complete graph many have, since its best rules leave no candidate unstated. The result is the
    geometric mean of that excess.
    """
    odds = np.concatenate(
        [one.signals.stated_odds[one.is_hidden & ~one.is_hidden_alone] for one in relations]
    )
    excess = np.maximum(1, odds * _ASSUMED_RATE / _NOISE)
    mean_excess = float(np.exp(np.log(excess).sum() / max(len(odds), 1)))
    return max(1.0, mean_excess / _NOISE)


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
