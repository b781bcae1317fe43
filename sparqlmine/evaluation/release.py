"""Checks predictions against a later version of the graph."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sparqlmine.arrays import Ints, contains, distinct
from sparqlmine.evaluation.metrics import Band, Share, bands
from sparqlmine.predictions.record import Prediction
from sparqlmine.schema.aliases import Aliases
from sparqlmine.sources.triples import Triples
from sparqlmine.terms.scope import Scope


@dataclass(frozen=True)
class ReleaseReport:
    confirmed: Share
    bands: list[Band]
    confirmed_facts: list[tuple[str, str, str]]
    already_known: int
    """Predictions that are not counted, since an alias shows that they were no news."""


def check_release(
    predictions: Sequence[Prediction], later: Triples, scope: Scope, earlier: Triples | None
) -> ReleaseReport:
    """An IRI and its aliases in the later version count as one."""
    aliases = Aliases(later)

    def keys(pairs: list[tuple[str, str]]) -> Ints:
        return aliases.pairs(*(later.ids([pair[end] for pair in pairs]) for end in (0, 1)))

    def facts(triples: Triples, relation: str) -> Ints:
        path = scope.path_of.get(relation)
        return triples.along(path) if path else triples.of(relation)

    places: dict[str, list[int]] = defaultdict(list)
    for place, prediction in enumerate(predictions):
        places[prediction.predicate].append(place)
    right, new = np.ones((2, len(predictions)), bool)
    for relation, own in places.items():
        group = [predictions[place] for place in own]
        proposed = keys([(one.subject, one.object) for one in group])
        right[own] = contains(aliases.facts(facts(later, relation)), proposed)
        if aliases.exist:
            old = [(one.subject, value) for one in group for value in one.known_values]
            old += earlier.named(facts(earlier, relation)) if earlier else []
            new[own] = ~contains(distinct(keys(old)), proposed) | (proposed < 0)
    confidence = np.array([prediction.confidence for prediction in predictions])
    return ReleaseReport(
        Share.of(right[new]),
        bands(confidence[new], right[new]),
        [
            (p.subject, p.predicate, p.object)
            for p, ok in zip(predictions, right & new, strict=True)
            if ok
        ],
        already_known=int((~new).sum()),
    )
