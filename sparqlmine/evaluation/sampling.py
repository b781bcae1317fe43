"""The paper's evaluation: a curator's verdicts on a seeded random sample."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from heapq import nsmallest

import numpy as np

from sparqlmine.evaluation.metrics import Share
from sparqlmine.formats.prediction_reading import PredictionFile
from sparqlmine.formats.verdicts import ACCEPTED, UNSURE, Verdict
from sparqlmine.rules.rule import Atom

_CANDIDATES = 3
_UNITS = {"semantify": "links", "triads": "pairs"}
"""What is drawn from the predictions of the commands that ask what joins two entities."""


@dataclass(frozen=True)
class SampleReport:
    unit: str
    """What was drawn: links, pairs or predictions."""
    population: int
    size: int
    judged: int
    """How many, from the start of the sample, have all their verdicts. Only those are counted."""
    unsure: int
    precision_at_1: Share
    precision_at_3: Share


class Draw:
    """Links with their best three candidates; or single predictions, where there are no links."""

    def __init__(self, predictions: PredictionFile, size: int, seed: int) -> None:
        self._facts = predictions.facts
        self._unit = _UNITS.get(predictions[0].command) if self._facts else None
        units: dict[str, list[int]] = defaultdict(list)
        for place, fact in enumerate(self._facts):
            units[" ".join(fact[::2] if self._unit else fact)].append(place)
        drawn = nsmallest(
            size, units, key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest()
        )
        self._population, self.units = len(units), [units[key][:_CANDIDATES] for key in drawn]

    def report(self, verdicts: Mapping[Atom, Verdict]) -> SampleReport:
        """A verdict past the first gap is left out: whoever chose it did not choose at random."""
        judged: list[list[str]] = []
        for unit in self.units:
            own = [verdicts.get(self._facts[place]) for place in unit]
            outcomes = [verdict.outcome for verdict in own if verdict and not verdict.by_rule]
            if len(outcomes) < len(unit):
                break
            judged.append(outcomes)

        def precision(k: int) -> Share:
            decided = [o == ACCEPTED for outcomes in judged for o in outcomes[:k] if o != UNSURE]
            return Share.of(np.array(decided, bool))

        return SampleReport(
            self._unit or "predictions",
            self._population,
            len(self.units),
            len(judged),
            sum(outcomes.count(UNSURE) for outcomes in judged),
            precision(1),
            precision(_CANDIDATES),
        )
