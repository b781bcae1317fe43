"""What training gives: trees and calibrations, which turn a row of features into a confidence."""

from dataclasses import dataclass

import numpy as np

from sparqlmine.features.evidence import Columns
from sparqlmine.model.calibration import LEAST_TEXT, Calibration, Signals
from sparqlmine.model.folds import FOLDS
from sparqlmine.model.screen import Screen
from sparqlmine.model.trees import Trees
from sparqlmine.runtime.arrays import Flags, Floats

_NEARLY_PERFECT = 0.85
"""A rule from one fact to another between the same ends merely restates it from this confidence."""
_LEAST_SHARE_KEPT = 0.02
_SHARE_KEPT_PER_PRIOR = 0.6


def share_kept(columns: Columns) -> Floats:
    """The share of wrong candidates that training keeps. It is higher for those that look right."""
    return _LEAST_SHARE_KEPT + _SHARE_KEPT_PER_PRIOR * np.minimum(columns["prior_precision"], 1)


def signals_of(
    stated: Trees, judged: Trees, columns: Columns, facts: int, is_candidate: Flags | bool = True
) -> Signals:
    """The odds from both sets of trees, and the few features that the calibration reads itself.

    `facts` is the size of the relation. Both ends are taken to suit their roles, which gives the
    highest confidence that a row can have.
    """
    # The trees saw only a share of the wrong candidates, and only one fold of the stated facts.
    correction = share_kept(columns) * FOLDS
    absent = np.zeros(len(correction), np.float32)
    return Signals(
        stated_odds=stated.odds(columns) * correction,
        judged_odds=judged.odds(columns) * correction,
        has_value=columns["owner_has_value"] > 0,
        is_joined=(columns["fact_along"] > 0) | (columns["fact_back"] > 0),
        restates=columns.get("rule_direct", absent) >= _NEARLY_PERFECT,
        text_probability=columns["text_probability"],
        likelihood_ratio=columns["likelihood_ratio"],
        is_candidate=np.broadcast_to(is_candidate, len(correction)),
        share_of_similar=columns.get("share_of_similar", absent),
        is_new_value=columns["value_in_role"] == 0,
        is_within_stated=columns.get("rivals_name_overlap", absent) == 1,
        usual_values=columns["owner_usual_in_role"],
        facts=np.full(len(correction), float(facts)),
        owner_suitability=np.ones(len(correction)),
        value_suitability=np.ones(len(correction)),
    )


@dataclass(frozen=True)
class Estimator:
    """Gives a confidence for any row of features. It holds no graph, so it can be saved."""

    relations: tuple[str, ...]
    """The relations that it learned from. A relation's place here is one of its features."""
    stated: Trees
    """They tell hidden facts from all other candidates."""
    judged: Trees
    """They do the same among owners that have a value, blind to the owner's other values."""
    calibrations: dict[str, Calibration]
    screen: Screen | None
    """A saved model may have none, and then scores every candidate."""

    def signals(self, relation: str, columns: Columns, facts: int, is_candidate: Flags) -> Signals:
        """What the relation's calibration needs to know of each row, from all of its columns."""
        columns = self._with_relation(relation, columns)
        return signals_of(self.stated, self.judged, columns, facts, is_candidate)

    def may_reach(self, relation: str, quick: Columns, needed: Floats) -> Flags:
        """Which rows have a chance of the confidence `needed` of them, by their quick columns."""
        is_possible = needed <= 1
        if self.screen is None or not needed[is_possible].any():
            return is_possible
        columns = self._with_relation(relation, quick)
        has_text = quick["text_probability"] >= LEAST_TEXT
        return is_possible & (has_text | self.screen.passes(relation, columns, needed))

    def calibration(self, relation: str) -> Calibration:
        """The relation's parameters, or the defaults if training never saw it."""
        return self.calibrations.get(relation, Calibration())

    def _with_relation(self, relation: str, columns: Columns) -> Columns:
        """Adds the relation's place, and the parameters of its calibration for the screen."""
        place = self.relations.index(relation) if relation in self.relations else np.nan
        constants = {"relation": place, **vars(self.calibration(relation))}
        rows = len(columns["prior_precision"])
        return columns | {name: np.broadcast_to(value, rows) for name, value in constants.items()}
