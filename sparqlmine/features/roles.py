"""Evidence from how well each end suits its role, given its classes and its other roles.

A *role* is being the subject, or the object, of some relation. If no film is the subject of
`birthPlace`, then a film's birthplace is unlikely, however good the rule that proposes it.
"""

import numpy as np

from sparqlmine.arrays import Floats, Ints, unpack
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource, both_ends
from sparqlmine.features.signatures import Signatures
from sparqlmine.predictions.conclusions import Conclusions


class RoleFeatures(FeatureSource):
    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        index = evidence.engine.index
        holders = [index.sources(arrow) for arrow in range(index.link_arrow)]
        self._roles = Signatures(holders, evidence.size)
        self._role_sizes = np.array([len(own) for own in holders], float)
        self._class_sizes = evidence.classes.totals(np.arange(evidence.size))

    def columns(self, triples: Conclusions) -> Columns:
        arrow = self.evidence.engine.index.relation_arrow[triples.relation]
        xs, ys = unpack(triples.pairs)
        return both_ends(self._of_end(arrow, xs), self._of_end(arrow + 1, ys))

    def _of_end(self, arrow: int, ends: Ints) -> Columns:
        holders, classes = self.evidence.engine.index.sources(arrow), self.evidence.classes
        by_role = _rates(self._roles.totals(holders), self._role_sizes)
        by_role[arrow] = np.nan
        by_class = _rates(classes.totals(holders), self._class_sizes)
        lowest, mean, highest = self._roles.summary(by_role)[:, self._roles.of[ends]]
        lowest_class, _, highest_class = classes.summary(by_class)[:, classes.of[ends]]
        return {
            "lowest_role_rate": lowest,
            "mean_role_rate": mean,
            "highest_role_rate": highest,
            "lowest_class_rate": lowest_class,
            "highest_class_rate": highest_class,
        }


def _rates(holders: Floats, sizes: Floats) -> Floats:
    """The share of each set that has the role, smoothed so that none of 1,000 says more than none
    of 3."""
    return (holders + 0.5) / (sizes + 5)
