"""The order in which findings are listed."""

from collections import Counter
from collections.abc import Sequence

from sparqlmine.results.record import Claim

_FIRST_FEW, _HALVING = 3, 5
_PER_EARLIER_FINDING = 0.8
_FLOOR = 0.6


def varied_order(
    claims: Sequence[Claim], confidences: Sequence[float], constraints: Sequence[str]
) -> list[int]:
    """The places of findings, the likeliest first, but with room for other kinds of fault.

    Many exceptions to one constraint may have one cause, and so may many findings on one entity.
    So each is listed as if its confidence were lower: after a constraint's first three findings,
    and after an entity's first, by up to 40% each. The confidences themselves do not change.
    """
    places = sorted(range(len(claims)), key=lambda place: (-confidences[place], claims[place]))
    priority = list(confidences)
    of_constraint: Counter[str] = Counter()
    of_entity: Counter[str] = Counter()
    for place in places:
        constraint = constraints[place]
        entity = claims[place].subject
        if constraint:
            of_constraint[constraint] += 1
            excess = max(0, of_constraint[constraint] - _FIRST_FEW)
            priority[place] *= _FLOOR + (1 - _FLOOR) / (1 + excess / _HALVING)
            priority[place] *= max(_FLOOR, _PER_EARLIER_FINDING ** of_entity[entity])
        of_entity[entity] += 1
    return sorted(places, key=lambda place: -priority[place])
