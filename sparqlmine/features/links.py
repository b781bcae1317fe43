"""Evidence from the links: whether the two ends link to each other, and what such links mean."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparqlmine.features.evidence import Columns, Evidence, FeatureSource, per_relation
from sparqlmine.graph.index.counts import ABSENT, Counts
from sparqlmine.graph.index.digraph import ALONG, BACK, BOTH
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.results.remarks import NO_REMARK, Remark, RemarkColumn
from sparqlmine.runtime.arrays import Floats, Ints, unpack

_UNSEEN_LINKS = 20
"""Added to a class's links, so that the share of a class with few links stays low."""
_REMARKS = {
    ALONG: Remark("{object} does not link back to {subject}"),
    BACK: Remark("{object} links to {subject}"),
    BOTH: Remark("{object} also links back to {subject}"),
}


class _LinkedFacts(NamedTuple):
    """The facts of one relation that have a link. The lists are for subjects and for objects."""

    ends: list[Counts]
    class_rates: list[Floats]
    """For each class signature, the highest share that they have of one of its classes' links."""
    by_object: Counts
    """The key is twice the object, and one more if the link is returned."""
    cases: Ints
    """For each of those keys, the links from all of the relation's subjects; and then a 0."""


class LinkFeatures(FeatureSource):
    """Describes the links between the two ends, and those of each end."""

    COMPARED = ("usual_meaning",)
    PRECISIONS = ("value_share_of_own_links",)
    CONNECTING = ("link_along",)

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        if evidence.has_links:
            self._sides = evidence.links.outgoing, evidence.links.incoming
            self._links_by_class = [
                evidence.classes.totals(slice(None), degrees) for degrees in self._sides
            ]

    def columns(self, triples: Conclusions) -> Columns:
        """Which way the two ends are linked, and what a link to the object usually means."""
        evidence = self.evidence
        if not evidence.has_links:
            return {}
        linked = self._linked_facts(triples.relation)
        xs, ys = unpack(triples.pairs)
        ways = evidence.links.ways(triples.pairs)
        along = ways & ALONG > 0
        back = ways & BACK > 0
        # How often a link to the object is this relation, among other subjects that have a value.
        # A link is compared only with those that are, like it, returned or not.
        keys = 2 * ys + back
        is_a_case = along & (evidence.ends(triples.relation)[0][xs] > 0)
        others = np.maximum(linked.cases[linked.by_object.places(keys)] - is_a_case, 0)
        return {
            "link_along": along,
            "link_back": back,
            "usual_meaning": (linked.by_object[keys] / (others + 1)).astype(np.float32),
        }

    def entity_columns(self, relation: str, end: int, entities: Ints) -> Columns:
        """How many links each entity has, and what shares of them are facts or are returned."""
        evidence = self.evidence
        if not evidence.has_links:
            return {}
        linked = self._linked_facts(relation)
        explained = evidence.explained_links[end][entities]
        side = self._sides[end][entities]
        other_side = self._sides[1 - end][entities]
        returned = side + other_side - evidence.links.neighbour_counts(entities)
        links = side.astype(np.float32) + 1
        return {
            "links_on_this_side": side,
            "links_on_other_side": other_side,
            "share_of_own_links": linked.ends[end][entities].astype(np.float32) / links,
            "share_of_links_explained": explained.astype(np.float32) / links,
            "share_of_links_returned": returned.astype(np.float32) / links,
            "share_of_class_links": linked.class_rates[end][evidence.classes.of[entities]],
        }

    def remarks(self, relation: str, pairs: Ints) -> Iterator[RemarkColumn]:
        """Tells which way each triple's ends are linked."""
        if self.evidence.has_links:
            ways = self.evidence.links.ways(pairs)
            yield RemarkColumn(np.where(ways, ways, NO_REMARK), _REMARKS.__getitem__)

    @per_relation
    def _linked_facts(self, relation: str) -> _LinkedFacts:
        evidence = self.evidence
        classes = evidence.classes
        ways = evidence.engine.index.link_ways(relation)
        is_linked = ways & ALONG > 0
        ends = unpack(evidence.edges.facts[relation][is_linked])
        rates = [
            classes.extremes(classes.totals(entities) / (links + _UNSEEN_LINKS))[1]
            for entities, links in zip(ends, self._links_by_class, strict=True)
        ]
        by_object = Counts(2 * ends[1] + (ways[is_linked] == BOTH))
        cases = np.zeros(len(by_object) + 1, np.int64)
        for pairs, ways in evidence.links.around(evidence.ends(relation)[0].keys, ALONG):
            np.add.at(cases, by_object.places(2 * (pairs & 0xFFFFFFFF) + (ways == BOTH)), 1)
        cases[ABSENT] = 0
        return _LinkedFacts(evidence.linked_ends(relation), rates, by_object, cases)
