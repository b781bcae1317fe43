"""The paper's evaluation: a curator's verdicts on a seeded random sample."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from heapq import nsmallest

import numpy as np

from sparqlmine.evaluation.metrics import Share
from sparqlmine.formats.prediction_listing import Listing
from sparqlmine.formats.verdicts import ACCEPTED, UNSURE, Verdict
from sparqlmine.rules.rule import Atom

_CANDIDATES = 3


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

    def __init__(self, listing: Listing, size: int, seed: int) -> None:
        self._listing = listing
        units: dict[str, list[int]] = defaultdict(list)
        for place, entry in enumerate(listing.entries):
            units[" ".join(entry.fact[::2] if listing.by_pair else entry.fact)].append(place)
        drawn = nsmallest(
            size, units, key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest()
        )
        self._population, self.units = len(units), [units[key][:_CANDIDATES] for key in drawn]

    def report(self, verdicts: Mapping[Atom, Verdict]) -> SampleReport:
        """A verdict past the first gap is left out: whoever chose it did not choose at random."""
        listing, judged = self._listing, list[list[str]]()
        for unit in self.units:
            own = [verdicts.get(listing.entries[place].fact) for place in unit]
            outcomes = [verdict.outcome for verdict in own if verdict and not verdict.by_rule]
            if len(outcomes) < len(unit):
                break
            judged.append(outcomes)

        def precision(k: int) -> Share:
            decided = [o == ACCEPTED for outcomes in judged for o in outcomes[:k] if o != UNSURE]
            return Share.of(np.array(decided, bool))

        command = listing.explanation(0).command if listing.entries else ""
        return SampleReport(
            {"semantify": "links", "triads": "pairs"}.get(command, "predictions"),
            self._population,
            len(self.units),
            len(judged),
            sum(outcomes.count(UNSURE) for outcomes in judged),
            precision(1),
            precision(_CANDIDATES),
        )
