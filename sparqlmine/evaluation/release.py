"""Checks predictions against a later version of the graph."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from sparqlmine.evaluation.metrics import Band, Share, bands
from sparqlmine.graph.graph import Graph
from sparqlmine.results.record import Prediction
from sparqlmine.rules.rule import Atom
from sparqlmine.runtime.arrays import Ints, contains, distinct, unpack
from sparqlmine.schema.aliases import Aliases
from sparqlmine.sources.triples import Triples
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.scope import Scope


@dataclass(frozen=True)
class ReleaseReport:
    """Which predictions a later version of the graph states, in all and by confidence."""

    confirmed: Share
    bands: list[Band]
    confirmed_facts: list[tuple[str, str, str]]
    already_known: int
    """Predictions that are not counted, since an alias shows that they were no news."""
    found: dict[str, Share] = field(default_factory=dict)
    """By relation, the share of the additions that were predicted. It needs the earlier version."""


def literal_facts(predictions: Sequence[Prediction], graph: Graph) -> set[Atom]:
    """The graph's literals for the subjects and relations for which one was predicted."""
    subjects = defaultdict(set)
    for one in predictions:
        if is_literal(one.object):
            subjects[one.predicate].add(one.subject)
    return {
        Atom(subject, relation, value)
        for relation, predicted_for in subjects.items()
        for subject, values in graph.literal_values(relation, predicted_for).items()
        for value in values
    }


def check_release(
    predictions: Sequence[Prediction],
    later: Triples,
    literals: Set[Atom],
    scope: Scope,
    earlier: Triples | None,
) -> ReleaseReport:
    """Count the predictions that the later version states. An IRI and its aliases count as one.

    `literals` are that version's facts from `literal_facts`.
    """
    aliases = Aliases(later)

    def keys(pairs: list[tuple[str, str]]) -> Ints:
        return aliases.pairs(*(later.ids([pair[end] for pair in pairs]) for end in (0, 1)))

    def facts(triples: Triples, relation: str) -> Ints:
        path = scope.path_of.get(relation)
        return triples.along(path) if path else triples.of(relation)

    places: dict[str, list[int]] = defaultdict(list)
    for place, prediction in enumerate(predictions):
        if not is_literal(prediction.object):
            places[prediction.predicate].append(place)
    right = np.array([one.triple in literals for one in predictions], bool)
    new = np.ones(len(predictions), bool)
    for relation, rows in places.items():
        group = [predictions[place] for place in rows]
        proposed = keys([(one.subject, one.object) for one in group])
        right[rows] = contains(aliases.facts(facts(later, relation)), proposed)
        if aliases.exist:
            old = [(one.subject, value) for one in group for value in one.known_values]
            old += earlier.named(facts(earlier, relation)) if earlier else []
            new[rows] = ~contains(distinct(keys(old)), proposed) | (proposed < 0)
    confidence = np.array([prediction.confidence for prediction in predictions])
    return ReleaseReport(
        confirmed=Share.of(right[new]),
        bands=bands(confidence[new], right[new]),
        confirmed_facts=[
            (one.subject, one.predicate, one.object) for one in compress(predictions, right & new)
        ],
        already_known=int((~new).sum()),
        found=_additions_found(predictions, later, earlier, scope) if earlier else {},
    )


def _additions_found(
    predictions: Sequence[Prediction], later: Triples, earlier: Triples, scope: Scope
) -> dict[str, Share]:
    """An addition is a new fact between entities that the earlier version has, since no other
    could have been predicted. The relation with the most comes first."""
    aliases = Aliases(later)
    later_ids = later.ids(earlier.terms)
    known = distinct(aliases.entities(later_ids))
    predicted: dict[str, list[str]] = defaultdict(list)
    for one in predictions:
        predicted[one.predicate] += [one.subject, one.object]
    found = {}
    for relation in earlier.by_predicate:
        if scope.why_not_a_relation(relation) and relation != scope.type_predicate:
            continue
        facts = aliases.facts(later.between_iris(relation))
        old = aliases.pairs(*(later_ids[ends] for ends in unpack(earlier.between_iris(relation))))
        subjects, objects = unpack(facts)
        is_added = contains(known, subjects) & contains(known, objects)
        is_added &= ~contains(distinct(old), facts)
        ends = later.ids(predicted[relation])
        if is_added.any():
            proposed = distinct(aliases.pairs(ends[::2], ends[1::2]))
            found[relation] = Share.of(contains(proposed, facts[is_added]))
    return dict(sorted(found.items(), key=lambda item: -item[1].total))
