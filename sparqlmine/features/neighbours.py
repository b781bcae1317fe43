"""Evidence from the neighbours that the two ends share: by links if there are any, or by facts."""

import numpy as np

from sparqlmine.arrays import swapped, unpack
from sparqlmine.features.adjacency import Adjacency
from sparqlmine.features.evidence import Columns, FeatureSource, both_ends
from sparqlmine.predictions.conclusions import Conclusions


class NeighbourFeatures(FeatureSource):
    def columns(self, triples: Conclusions) -> Columns:
        evidence, (xs, ys) = self.evidence, unpack(triples.pairs)
        near = (evidence.links if len(evidence.links.pairs) else evidence.facts).neighbours
        known = evidence.edges.facts[triples.relation]
        objects_of = Adjacency(known, evidence.size)
        subjects_of = Adjacency(np.sort(swapped(known)), evidence.size)
        common = near.shared_with(near, xs, ys)
        return {"common_neighbours": common} | both_ends(
            {
                "share_of_neighbours": common / (near.degree[xs] + 1),
                "partners_near_other_end": near.shared_with(objects_of, ys, xs),
            },
            {
                "share_of_neighbours": common / (near.degree[ys] + 1),
                "partners_near_other_end": near.shared_with(subjects_of, xs, ys),
            },
        )
