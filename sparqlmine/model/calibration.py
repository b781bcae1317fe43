"""Turns the trees' odds into the chance that a fact is true. See docs/confidence.md.

The trees tell how many stated facts there are for each unstated candidate that looks like them.
How many of those candidates are true also depends on how incomplete the relation is, and that is
what is fitted here, for each relation, from the training examples.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Flags, Floats

MISSING_SHARE = 0.1
"""The assumed share of true facts that a graph lacks, unless its relations show otherwise."""
_ASSUMED = MISSING_SHARE / (1 - MISSING_SHARE)
"""The same as missing facts for each stated one."""

HIGHEST = 0.99

# The constants below shape and bound what is fitted. The ranges tried were 1 to 8 for
# _SELECTION_BIAS, 1.5 to 5 for _TRUST_GAIN, 1 to 4 for _SLACK and 1 to 1.25 for _NOISE. Little
# changed with _UNSUITED_ODDS from 0.03 to 1, or with _IMPLAUSIBLE_ODDS from 0.02 to 0.15.
_HIGHEST_FURTHER = 0.89
"""The graph's structure alone never makes a further value more certain than this."""
_TOP_SHARE = 0.3
"""A relation's best candidates are those that hold this share of all its odds."""
_NOISE = 1.25
"""By this factor, their odds may exceed the assumed completeness by chance."""

_STRONG_SHARE = 0.25
"""Evidence is strong if no more than this share of the hidden facts has better."""
_PLAUSIBLE_ODDS = 0.5
"""A candidate with lower stated odds has an owner that seldom has such a value at all."""
_SELECTION_BIAS = 6
"""How many times as often strong evidence may be false among owners that have no value. Their true
value is often no entity of the graph, which leaves only false candidates."""
_TRUST_GAIN = 4
"""Trust is full once one strong candidate in so many is clearly a missing fact."""
_LEAST_TRUST = 0.04
_POOLED_WEIGHT = 100
"""How many strong candidates of its own a relation needs to count as much as all the others."""
_SLACK, _STRONG_ODDS, _MOST_SLACK = 1.75, 20, 4
"""First values may be missing this many times as often as others. Between connected entities it is
once more for every so much of their odds, up to a limit."""

_MOST_MISSING_BY_TEXT = 4
"""The most missing facts that texts may promise for each stated fact that they confirm."""
_UNSUITED_ODDS = 0.2
"""At these judged odds, a value that a text names is as likely to be a namesake as to be meant."""
_IMPLAUSIBLE_ODDS = 0.05
"""Below these stated odds, a text is believed less and less."""
_HARMLESS_OBJECTION = 0.5
"""A likelihood ratio from here up does not lower the confidence."""


class Signals(NamedTuple):
    """What calibration knows of each candidate."""

    stated_odds: Floats
    """Stated facts for each unstated candidate that has these features."""
    judged_odds: Floats
    """The same among owners that have a value, and with no regard to the owner's own record."""
    has_value: Flags
    connected: Flags
    """A link or another fact joins the two ends."""
    restates: Flags
    """A nearly perfect rule concludes it from other facts between the same two ends."""
    testimony: Floats
    """The chance that a text asserts the fact, or 0."""
    objection: Floats
    """The lowest likelihood ratio of any objection, such as dates in the wrong order, or 1."""

    def only(self, rows: Flags) -> "Signals":
        return Signals(*(column[rows] for column in self))  # type: ignore[arg-type]


class Labelled(NamedTuple):
    """One relation's training examples. `Examples` explains the fields."""

    signals: Signals
    hidden: Flags
    hidden_alone: Flags
    """Hidden while the other facts of its unit, such as its inverse, stayed."""
    judged: Flags
    counts: Floats
    coverage: float
    """The share of entities like this relation's owners that have a value for it."""


@dataclass(frozen=True)
class Calibration:
    """One relation's fitted parameters. The defaults are for a relation that training never saw."""

    further_values: float = _ASSUMED
    """Missing facts for each stated one, for owners that already have a value."""
    first_values: float = _ASSUMED
    """The same for owners that have none."""
    repairs: float = _ASSUMED
    """The same for further values that only restate other facts, as an inverse does."""
    trust: float = _LEAST_TRUST
    """How far the odds among owners with a value carry over to owners without one."""
    text_scale: float = 1.0
    """Less than 1 if the texts promise far more facts than the graph states."""

    def confidence(self, signals: Signals) -> Floats:
        missing = (
            np.where(signals.restates, self.repairs, self.further_values) * signals.stated_odds
        )
        # The expected missing facts for each such candidate, bent smoothly to stay below 1.
        further = np.minimum(missing / np.cbrt(1 + missing**3), _HIGHEST_FURTHER)
        odds = self.trust * signals.judged_odds
        # An owner may simply have no value, as an inland city lies on no sea. Strong evidence says
        # otherwise only where the graph shows that the two ends belong together.
        slack = np.minimum(_SLACK + signals.connected * odds / _STRONG_ODDS, _MOST_SLACK)
        first = np.minimum(odds / (1 + odds), self.first_values * slack * signals.stated_odds)
        by_structure = np.where(signals.has_value, further, first)
        best: Floats = np.maximum(by_structure, self.text_scale * _by_text(signals))
        best *= np.minimum(1, signals.objection / _HARMLESS_OBJECTION)
        return best.clip(max=HIGHEST)


def fit_calibrations(relations: dict[str, Labelled]) -> dict[str, Calibration]:
    """A relation with few examples borrows its trust from all relations together."""
    strong = {relation: _StrongCandidates.of(examples) for relation, examples in relations.items()}
    pooled = sum(a.missing for a in strong.values()) / (
        sum(a.unstated for a in strong.values()) + 1
    )
    of_graph, fitted = _graph_completeness(relations.values()), {}
    for relation, examples in relations.items():
        missing, unstated = strong[relation]
        completeness = _completeness(examples)
        true_share = (missing + _POOLED_WEIGHT * pooled) / (unstated + _POOLED_WEIGHT)
        fitted[relation] = Calibration(
            further_values=_ASSUMED / max(completeness**2, of_graph),
            first_values=_ASSUMED / of_graph,
            repairs=_ASSUMED / completeness,
            trust=float(np.clip(_TRUST_GAIN * true_share / completeness, _LEAST_TRUST, 1)),
            text_scale=_text_scale(examples),
        )
    return fitted


class _StrongCandidates(NamedTuple):
    """Counts of a relation's candidates with the strongest evidence from the graph's structure."""

    missing: float
    """Of the unstated ones, how many are more than false candidates can account for."""
    unstated: float
    """Those whose owner has no value."""

    @classmethod
    def of(cls, examples: Labelled) -> "_StrongCandidates":
        """Owners with a value show how often strong evidence is false. If owners without one have
        no more such candidates than that, theirs are false too."""
        signals, hidden, hidden_alone, judged, counts, coverage = examples
        if not (hidden & ~hidden_alone).any():
            return cls(0, 0)
        usual = signals.judged_odds[hidden & ~hidden_alone]
        least = max(1.0, float(np.quantile(usual, 1 - _STRONG_SHARE)))
        strong = (signals.judged_odds >= least) & (signals.testimony == 0)
        plausible = strong & ~hidden & (signals.stated_odds > _PLAUSIBLE_ODDS)
        unstated, wrong = counts @ (plausible & ~judged), counts @ (plausible & judged)
        false = _SELECTION_BIAS * (wrong + 1) * (1 - coverage) / coverage
        return cls(float(max(0, unstated - false)), float(unstated))


def _completeness(examples: Labelled) -> float:
    """How many times fewer facts the relation lacks than assumed, at the least.

    At most all of the best candidates can be missing facts, as in Elkan and Noto (2008). So if they
    have 90 stated facts each, the relation lacks at most one fact for 90, and not one for 9.
    """
    odds, counts = (
        own[~examples.hidden] for own in (examples.signals.stated_odds, examples.counts)
    )
    if not len(odds):
        return 1.0
    order = np.argsort(-odds, kind="stable")
    stated, candidates = np.cumsum((odds * counts)[order]), np.cumsum(counts[order])
    best = np.searchsorted(stated, _TOP_SHARE * stated[-1])
    return max(1.0, float(stated[best] / candidates[best]) * _ASSUMED / _NOISE)


def _graph_completeness(relations: Iterable[Labelled]) -> float:
    """The same for the graph as a whole, which also tells of relations that have only weak rules.

    Where facts are missing as assumed, no hidden fact has odds far above those assumed. In a
    complete graph many have, since its best rules leave no candidate unstated.
    """
    odds = np.concatenate([r.signals.stated_odds[r.hidden & ~r.hidden_alone] for r in relations])
    excess = np.log(np.maximum(1, odds * _ASSUMED / _NOISE)).sum() / max(len(odds), 1)
    return max(1.0, float(np.exp(excess)) / _NOISE)


def _by_text(signals: Signals) -> Floats:
    """What a text asserts is believed, unless the value does not suit the relation, as a namesake
    does not, or hardly any such candidate is stated."""
    suited = signals.judged_odds / (signals.judged_odds + _UNSUITED_ODDS)
    plausible = np.minimum(1, signals.stated_odds / _IMPLAUSIBLE_ODDS)
    return signals.testimony * suited * plausible  # type: ignore[no-any-return]


def _text_scale(examples: Labelled) -> float:
    """Words such as "starring" also surround the few stated winners of an award."""
    believed = _by_text(examples.signals) ** 2 * examples.counts
    stated, promised = believed @ examples.hidden, believed @ ~examples.hidden
    return min(1.0, float((_MOST_MISSING_BY_TEXT * stated + 1) / (promised + 1)))
