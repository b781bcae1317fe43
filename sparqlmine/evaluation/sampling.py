"""The paper's evaluation: a curator's verdicts on a seeded random sample."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from heapq import nsmallest

import numpy as np

from sparqlmine.evaluation.metrics import Share
from sparqlmine.formats.predictions.reading import PredictionFile
from sparqlmine.formats.verdicts.file import Sample
from sparqlmine.formats.verdicts.verdict import ACCEPTED, REJECTED, Standing
from sparqlmine.results.record import Claim

_CANDIDATES = 3
_UNITS = {"semantify": "links", "triads": "pairs"}
"""What is drawn from the predictions of the commands that ask what joins two entities."""


@dataclass(frozen=True)
class SampleReport:
    """The precision that a curator's verdicts on a random sample show."""

    unit: str
    """What was drawn: links, pairs or predictions."""
    population: int
    size: int
    judged: int
    """How many, from the start of the sample, have all their verdicts. Only those are counted."""
    unsure: int
    """Those that are disputed count as unsure."""
    precision_at_1: Share
    precision_at_3: Share
    notes: list[str] = field(default_factory=list)


def drawn(keys: Iterable[str], size: int, seed: int) -> list[str]:
    """A random sample, of which a smaller one with the same seed is the start."""
    return nsmallest(size, keys, key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest())


def latest_draw(predictions: PredictionFile, samples: Iterable[Sample]) -> "Draw | None":
    """The sample that was last drawn from these very predictions, if there is one."""
    matching = [sample for sample in samples if sample.digest == predictions.digest]
    return Draw(predictions, matching[-1].size, matching[-1].seed) if matching else None


class Draw:
    """A random sample: links or pairs with their best three predictions, or single predictions."""

    def __init__(self, predictions: PredictionFile, size: int, seed: int) -> None:
        self._claims = predictions.claims
        self._unit = _UNITS.get(predictions[0].command) if self._claims else None
        units: dict[str, list[int]] = defaultdict(list)
        for place, claim in enumerate(self._claims):
            units[" ".join(claim[::2] if self._unit else filter(None, claim))].append(place)
        self._population = len(units)
        self.units = [units[key][:_CANDIDATES] for key in drawn(units, size, seed)]

    def report(self, standing: Mapping[Claim, Standing]) -> SampleReport:
        """Estimate precision from the verdicts on the start of the sample.

        A verdict past the first gap is left out: whoever chose it did not choose at random.
        """
        judged: list[list[bool | None]] = []
        for unit in self.units:
            verdicts = [standing.get(self._claims[place]) for place in unit]
            read = [one.outcome for one in verdicts if one and not one.decisive.unread]
            if len(read) < len(unit):
                break
            judged.append([{ACCEPTED: True, REJECTED: False}.get(outcome) for outcome in read])

        def precision(k: int) -> Share:
            decided = [right for outcomes in judged for right in outcomes[:k] if right is not None]
            return Share.of(np.array(decided, bool))

        return SampleReport(
            self._unit or "predictions",
            self._population,
            len(self.units),
            len(judged),
            sum(outcomes.count(None) for outcomes in judged),
            precision(1),
            precision(_CANDIDATES),
        )
