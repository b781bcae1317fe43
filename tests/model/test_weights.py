"""What the calibration promises, whatever its fitted weights are."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparqlmine.model.calibration import ASSUMED_RATE, HIGHEST, Calibration, Signals

USUAL = Signals(
    stated_odds=9.0,
    judged_odds=50.0,
    has_value=False,
    is_joined=False,
    restates=False,
    text_probability=0.0,
    likelihood_ratio=1.0,
    is_candidate=True,
    share_of_similar=0.0,
    is_new_value=False,
    is_within_stated=False,
    usual_values=1.0,
    facts=300.0,
    owner_suitability=1.0,
    value_suitability=1.0,
)
SHARES = st.floats(0, 1)
ODDS = st.floats(0, 1e15)
RISING = {
    "stated_odds": ODDS,
    "judged_odds": ODDS,
    "text_probability": SHARES,
    "owner_suitability": SHARES,
    "value_suitability": SHARES,
}
FLAGS = dict.fromkeys(("has_value", "is_joined", "restates"), st.booleans())


def confidence(judged_scale=0.8, **changes):
    signals = Signals._make(np.array([value]) for value in USUAL._replace(**changes))
    return Calibration(judged_scale=judged_scale).confidence(signals).item()


@pytest.mark.parametrize("name", RISING)
@given(signals=st.fixed_dictionaries(RISING | FLAGS), scale=SHARES, share=SHARES)
def test_weaker_evidence_never_raises_a_confidence(name, signals, scale, share):
    """The model relies on this when it takes both ends to suit their roles, to get a bound."""
    weaker = signals | {name: share * signals[name]}
    assert 0 <= confidence(scale, **weaker) <= confidence(scale, **signals) + 1e-9
    assert confidence(scale, **signals) <= HIGHEST


@pytest.mark.parametrize("has_value", [False, True])
def test_weak_evidence_gets_the_assumed_share_of_its_stated_odds(has_value):
    found = confidence(stated_odds=0.09, judged_odds=0.1, has_value=has_value)
    assert found == pytest.approx(0.09 * ASSUMED_RATE, rel=0.01)


def test_a_further_value_needs_a_text_to_be_confident():
    certain = {"stated_odds": 1e9, "judged_odds": 1e9, "has_value": True, "restates": True}
    assert 0.7 < confidence(**certain) < 0.8
    assert confidence(**certain, text_probability=0.99) > 0.9


@pytest.mark.parametrize(
    "doubt",
    [
        {"owner_suitability": 0.01},
        {"value_suitability": 0.01},
        {"is_joined": True},
        {"judged_scale": 0.1},
    ],
)
def test_a_strong_rule_does_not_make_a_doubtful_first_value_confident(doubt):
    assert confidence(judged_odds=25.0) > 0.95
    assert confidence(judged_odds=25.0, **doubt) < 0.9
