"""Evidence from the neighbours that the two ends share: by links if there are any, or by facts."""

import numpy as np

from sparqlmine.counting.kernels import targets_of
from sparqlmine.features.evidence import Columns, FeatureSource
from sparqlmine.graph.index.digraph import Lists, lower_bound, ways_to
from sparqlmine.graph.index.index import Slots
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.runtime.arrays import Ints, unpack
from sparqlmine.runtime.compiling import kernel


class NeighbourFeatures(FeatureSource):
    """Counts common neighbours, and the known *partners* of one end that are near the other."""

    def columns(self, triples: Conclusions) -> Columns:
        """The counts for each triple. An end's partners are its other values for the relation."""
        evidence = self.evidence
        index = evidence.engine.index
        xs, ys = unpack(triples.pairs)
        near = evidence.links if len(evidence.edges.links) else evidence.facts
        common = near.common_neighbours(xs, ys)
        forward = index.relation_arrow[triples.relation]

        columns: Columns = {"common_neighbours": common}
        for end, (name, ends, others) in enumerate([("subject", xs, ys), ("object", ys, xs)]):
            partners = np.zeros(len(ends), np.int32)
            _count_partners(index.slots, forward + end, near.lists, ends, others, partners)
            columns[f"{name}_share_of_neighbours"] = common / (near.neighbour_counts(ends) + 1)
            columns[f"{name}_partners_near_other_end"] = partners
        return columns


@kernel
def _count_partners(
    slots: Slots, arrow: int, near: Lists, ends: Ints, others: Ints, counts: Ints
) -> None:
    """Count the entities that the arrow leads to from each end, and that are near the other end."""
    for pair, other in enumerate(others):
        low, high = targets_of(slots, ends[pair], arrow)
        if high - low <= near.first[other + 1] - near.first[other]:
            for partner in slots.target[low:high]:
                counts[pair] += ways_to(near, other, partner) > 0
        else:
            for entry in near.entries[near.first[other] : near.first[other + 1]]:
                low = lower_bound(slots.target, low, high, entry >> 2)
                counts[pair] += low < high and slots.target[low] == entry >> 2
