"""Evidence from how well each end suits its role, given its classes and its other roles.

A *role* is being the subject, or the object, of some relation. If no film is the subject of
`birthPlace`, then a film's birthplace is unlikely, however good the rule that proposes it.
"""

import numpy as np

from sparqlmine.counting.kernels import count_arrows
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource, per_relation
from sparqlmine.graph.index.index import Slots
from sparqlmine.runtime.arrays import Floats, Ints
from sparqlmine.runtime.compiling import kernel

_COLUMNS = ("lowest_role", "mean_role", "highest_role", "lowest_class", "highest_class")


class RoleFeatures(FeatureSource):
    """Tells how often entities with the same classes and other roles have this role."""

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._index = evidence.engine.index
        self._class_sizes = evidence.classes.totals(slice(None))

    def entity_columns(self, relation: str, end: int, entities: Ints) -> Columns:
        """The lowest, mean and highest rate by each entity's roles, and the extremes by class."""
        by_role, by_signature = self._rates_of(relation)[end]
        by_roles = np.full((3, len(entities)), np.nan, np.float32)
        _sum_up_roles(self._index.slots, by_role, entities, by_roles)
        rows = (*by_roles, *by_signature[:, self.evidence.classes.of[entities]])
        return {f"{name}_rate": rates for name, rates in zip(_COLUMNS, rows, strict=True)}

    @per_relation
    def _rates_of(self, relation: str) -> list[tuple[Floats, Floats]]:
        """For each end: its role's rate beside each other role, and its extremes by signature."""
        index = self._index
        classes = self.evidence.classes
        found = []
        for end in (0, 1):
            arrow = index.relation_arrow[relation] + end
            holders = index.sources(arrow)
            beside = np.zeros(index.arrows, np.int64)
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
        lowest = 1.0
        total = 0.0
        highest = 0.0
        roles = 0
        for arrow in slots.arrow[slots.first_slot[entity] : slots.first_slot[entity + 1]]:
            rate = rates[arrow]
            if rate >= 0:
                lowest = min(lowest, rate)
                highest = max(highest, rate)
                total += rate
                roles += 1
        if roles:
            result[0, row] = lowest
            result[1, row] = total / roles
            result[2, row] = highest
