"""Which scored proposals are kept."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from sparqlmine.graph.graph import Graph
from sparqlmine.results.conclusions import Scored
from sparqlmine.runtime.arrays import Flags, Ints, contains, distinct
from sparqlmine.schema.ontology_filter import Finding, OntologyFilter
from sparqlmine.vocabularies import wikibase

HAS_A_VALUE = "for subjects that have a value"
BEYOND_TOP = "beyond --top"


def have_values(scored: Scored, places: Ints | slice, graph: Graph) -> Flags:
    """Whether the subjects of these triples already have a value for the relation."""
    relation, matcher = scored.triples.relation, scored.matcher
    subjects = scored.triples.pairs[places] >> 32
    has_value = contains(matcher.values(relation, distinct(subjects)) >> 32, subjects)
    iris = [matcher.terms[subject] for subject in subjects.tolist()]
    unknown = wikibase.Claims(graph.catalogue, relation).with_unknown_value()
    if with_others := unknown.union(graph.literal_values(relation, set(iris))):
        has_value |= np.array([iri in with_others for iri in iris], bool)
    return has_value


@dataclass(frozen=True)
class Selection:
    min_confidence: float
    only_missing: bool = False
    top: int | None = None
    entailed: bool = False
    """Keep what merely follows from the ontology."""

    def choose(
        self, scored: Scored, ontology_filter: OntologyFilter
    ) -> tuple[Flags, Flags, Counter[str]]:
        """Which triples are kept, which are entailed, and why other confident ones are left out."""
        conclusions, confidence, matcher, _ = scored
        relation, pairs, terms = conclusions.relation, conclusions.pairs, matcher.terms
        places = np.flatnonzero(confidence >= self.min_confidence)
        left_out: Counter[str] = Counter()
        if self.only_missing:
            has_value = have_values(scored, places, ontology_filter.graph)
            left_out[HAS_A_VALUE], places = int(has_value.sum()), places[~has_value]

        findings = ontology_filter.findings(relation, pairs[places], terms)
        new = np.flatnonzero(findings == Finding.NEW)
        is_general = ontology_filter.follow_from_others(relation, pairs[places[new]])
        findings[new[is_general]] = Finding.ENTAILED
        kept, entailed = np.zeros((2, len(pairs)), bool)
        entailed[places] = findings == Finding.ENTAILED
        passed = (findings == Finding.NEW) | (self.entailed & entailed[places])
        for finding, count in Counter(findings[~passed].tolist()).items():
            left_out[Finding(finding).words] = count
        places = places[passed]

        if self.top is not None and len(places) > self.top:
            left_out[BEYOND_TOP] = len(places) - self.top
            places = places[confidence[places] >= np.sort(confidence[places])[-self.top]]

            def order(place: int) -> tuple[float, str, str]:
                subject, value = divmod(pairs.item(place), 1 << 32)
                return -confidence[place], terms[subject], terms[value]

            places = np.array(sorted(places.tolist(), key=order)[: self.top])
        kept[places] = True
        return kept, entailed, +left_out
