"""Evidence from the links: whether the two ends link to each other, and what such links mean."""

from collections.abc import Iterable

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, contains, offsets, spread, unpack
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource, both_ends
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.remarks import Remark

_UNSEEN_LINKS = 20
"""Added to a class's links, so that the share of a class with few links stays low."""
_REMARKS = (
    None,
    Remark("{object} links to {subject}"),
    Remark("the link is not returned"),
    Remark("the link is returned"),
)


class LinkFeatures(FeatureSource):
    COMPARED = ("usual_meaning",)
    PROMISING = ("value_share_of_own_links",)
    CONNECTING = ("link_along",)

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        links = evidence.links
        explained = contains(evidence.facts.pairs, links.pairs)
        self._explained = [evidence.count(ends[explained]) for ends in unpack(links.pairs)]
        self._returned = evidence.count(links.targets[links.returned])
        self._links_by_class = [evidence.classes.totals(ends) for ends in unpack(links.pairs)]
        self._first = offsets(links.sources, evidence.size)

    def columns(self, triples: Conclusions) -> Columns:
        evidence, links = self.evidence, self.evidence.links
        if not evidence.has_links:
            return {}
        known = evidence.edges.facts[triples.relation]
        linked = known[contains(links.pairs, known)]

        def of_end(end: int, side: Ints, other_side: Ints) -> Columns:
            ends, holders = unpack(triples.pairs)[end], unpack(linked)[end]
            rates = evidence.classes.totals(holders) / (self._links_by_class[end] + _UNSEEN_LINKS)
            *_, highest_rate = evidence.classes.summary(rates)
            return {
                "links_on_this_side": side[ends],
                "links_on_other_side": other_side[ends],
                "share_of_own_links": evidence.count(holders)[ends] / (side[ends] + 1),
                "share_of_links_explained": self._explained[end][ends] / (side[ends] + 1),
                "share_of_links_returned": self._returned[ends] / (side[ends] + 1),
                "share_of_class_links": highest_rate[evidence.classes.of[ends]],
            }

        along, back = (
            contains(own, triples.pairs) for own in (links.pairs, self.evidence.links.turned)
        )
        return {
            "link_along": along,
            "link_back": back,
            "usual_meaning": self._usual_meaning(known, linked, triples.pairs, back, along),
        } | both_ends(
            of_end(0, links.outgoing, links.incoming), of_end(1, links.incoming, links.outgoing)
        )

    def remarks(self, relation: str, pairs: Ints) -> Iterable[Remark | None]:
        along, back = (
            contains(own, pairs) for own in (self.evidence.links.pairs, self.evidence.links.turned)
        )
        return [_REMARKS[own] for own in (2 * along + back).tolist()]

    def _usual_meaning(
        self, known: Ints, linked: Ints, pairs: Ints, back: Flags, along: Flags
    ) -> Floats:
        """How often a link to the object is this relation, among other subjects that have a value.

        A link is compared only with those that are, like it, returned or not.
        """
        links, groups = self.evidence.links, 2 * self.evidence.size
        has_value = self.evidence.count(unpack(known)[0]) > 0

        def by_object(rows: Ints) -> Ints:
            return np.bincount(2 * links.targets[rows] + links.returned[rows], minlength=groups)

        subjects = np.flatnonzero(has_value)
        cases = by_object(spread(self._first[subjects], self._first[subjects + 1])[1])
        facts = by_object(np.searchsorted(links.pairs, linked))
        xs, ys = unpack(pairs)
        own = 2 * ys + back
        return facts[own] / (cases[own] - (has_value[xs] & along) + 1)
