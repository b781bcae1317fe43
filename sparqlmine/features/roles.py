"""Evidence from how well each end suits its role, given its classes and its other roles.

A *role* is being the subject, or the object, of some relation. If no film is the subject of
`birthPlace`, then a film's birthplace is unlikely, however good the rule that proposes it.
"""

import numpy as np

from sparqlmine.arrays import Floats, Ints
from sparqlmine.compiling import kernel
from sparqlmine.counting.kernels import count_arrows
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource, per_relation
from sparqlmine.graph.index import Slots

_COLUMNS = ("lowest_role", "mean_role", "highest_role", "lowest_class", "highest_class")


class RoleFeatures(FeatureSource):
    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._index, self._class_sizes = evidence.engine.index, evidence.classes.totals(slice(None))

    def entity_columns(self, relation: str, end: int, entities: Ints) -> Columns:
        by_role, by_signature = self._rates_of(relation)[end]
        by_roles = np.full((3, len(entities)), np.nan, np.float32)
        _sum_up_roles(self._index.slots, by_role, entities, by_roles)
        rows = (*by_roles, *by_signature[:, self.evidence.classes.of[entities]])
        return {f"{name}_rate": own for name, own in zip(_COLUMNS, rows, strict=True)}

    @per_relation
    def _rates_of(self, relation: str) -> list[tuple[Floats, Floats]]:
        """For each end: its role's rate beside each other role, and its extremes by signature."""
        index, classes, found = self._index, self.evidence.classes, []
        for arrow in (index.relation_arrow[relation] + end for end in (0, 1)):
            holders, beside = index.sources(arrow), np.zeros(index.arrows, np.int64)
            count_arrows(index.slots, holders, beside)
            by_role = _rates(beside, np.diff(index.by_arrow[0]))
            by_role[arrow] = np.nan
            by_class = _rates(classes.totals(holders), self._class_sizes)
            found.append((by_role, classes.extremes(by_class)))
        return found


def _rates(holders: Floats | Ints, sizes: Floats | Ints) -> Floats:
    """The share of each set that has the role, smoothed so that none of 1,000 says more than none
    of 3."""
    return (holders + 0.5) / (sizes + 5)


@kernel
def _sum_up_roles(slots: Slots, rates: Floats, entities: Ints, result: Floats) -> None:
    """The lowest, mean and highest rate of each entity's roles, without any rate that is NaN."""
    for row, entity in enumerate(entities):
        lowest, total, highest, roles = 1.0, 0.0, 0.0, 0
        for arrow in slots.arrow[slots.first_slot[entity] : slots.first_slot[entity + 1]]:
            rate = rates[arrow]
            if rate >= 0:
                lowest, highest = min(lowest, rate), max(highest, rate)
                total, roles = total + rate, roles + 1
        if roles:
            result[0, row], result[1, row], result[2, row] = lowest, total / roles, highest
