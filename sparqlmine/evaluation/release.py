"""Checks predictions against a later version of the graph."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparqlmine.arrays import contains, pack
from sparqlmine.evaluation.metrics import Band, Share, bands
from sparqlmine.graph.triples import Triples
from sparqlmine.output.wording import Explanation


@dataclass(frozen=True)
class ReleaseReport:
    confirmed: Share
    bands: list[Band]
    confirmed_facts: list[tuple[str, str, str]]


def check_release(predictions: Sequence[Explanation], later: Triples) -> ReleaseReport:
    places: dict[str, list[int]] = defaultdict(list)
    for place, prediction in enumerate(predictions):
        places[prediction.predicate].append(place)
    subjects, objects = (
        later.ids([getattr(p, end) for p in predictions]) for end in ("subject", "object")
    )
    right = np.zeros(len(predictions), bool)
    for relation, own in places.items():
        right[own] = contains(later.of(relation), pack(subjects[own], objects[own]))
    return ReleaseReport(
        Share.of(right),
        bands(np.array([prediction.confidence for prediction in predictions]), right),
        [
            (p.subject, p.predicate, p.object)
            for p, ok in zip(predictions, right, strict=True)
            if ok
        ],
    )
