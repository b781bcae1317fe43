"""Counts many rules with a constant in one kernel call, if they have the shapes that are mined."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sparqlmine.counting.joins import Joiner
from sparqlmine.counting.kernels import targets_of, tick
from sparqlmine.graph.index.digraph import lower_bound
from sparqlmine.graph.index.index import Slots
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z
from sparqlmine.rules.sparql import Measure
from sparqlmine.runtime.arrays import Ints
from sparqlmine.runtime.compiling import kernel

_NONE = -1
_COLUMN = {Measure.SUPPORT: 0, Measure.PCA_BODY_SIZE: 1, Measure.BODY_SIZE: 2}


def count_constant_rules(joiner: Joiner, rules: Sequence[Rule], measure: Measure) -> dict[int, int]:
    """The counts of some of the rules, by their places."""
    index = joiner.index
    id_of = cache(joiner.index.id_of)

    @cache
    def step_from(near: str, atom: Atom) -> tuple[int, int] | None:
        """The atom's arrow, and the entity that it ends in, or none for ?z."""
        subject, _, value = atom
        end = value if subject == near else subject
        if near not in (subject, value) or end in (X, Y, near):
            return None
        entity = _NONE if end == Z else index.id_of(end)
        arrow = joiner.arrow(atom, near)
        return (arrow, entity) if arrow < index.link_arrow and (end == Z or entity >= 0) else None

    first_with_sources: dict[tuple[int, bytes], int] = {}

    @cache
    def representative(arrow: int, end: int) -> int:
        """Ends that the arrow reaches from the same entities, as a hub's do, share one count."""
        if end == _NONE:
            return end
        low, high = targets_of(index.slots, end, arrow ^ 1)
        sources = index.slots.target[low:high].tobytes()
        return first_with_sources.setdefault((arrow, sources), end)

    @cache
    def shape(owner: str, body: tuple[Atom, ...]) -> tuple[int, int, int] | None:
        """A first arrow or none, the last arrow, and the entity that it ends in or none."""
        if len(body) not in (1, 2) or not (first := step_from(owner, body[0])):
            return None
        if len(body) == 1:
            return _NONE, *first
        last = first[1] == _NONE and step_from(Z, body[1])
        return (first[0], last[0], representative(*last)) if last else None

    rows: dict[tuple[int, ...], int] = {}
    row_of = {}
    for place, (head, body, unequal) in enumerate(rules):
        owner, constant = (X, head.object) if head.subject == X else (Y, head.subject)
        if constant != Y and (body_shape := shape(owner, body)):
            flags = (Z, constant) in unequal, (owner, Z) in unequal
            if sum(flags) == len(unequal):
                # The constant has no part in a body's size, so many rules share one count.
                needed = id_of(constant) if measure is Measure.SUPPORT or flags[0] else _NONE
                head_arrow = index.relation_arrow.get(head.predicate, index.empty_arrow) + (
                    owner == Y
                )
                row_of[place] = rows.setdefault(
                    (head_arrow, needed, *body_shape, *flags), len(rows)
                )
    counts = np.zeros((len(rows), 3), np.int64)
    _count(
        index.slots,
        *index.by_arrow,
        np.array(list(rows), np.int64).reshape(-1, 7),
        joiner.scratch.stamps,
        counts,
    )
    column = counts[:, _COLUMN[measure]].tolist()
    return {place: column[row] for place, row in row_of.items()}


@kernel
def _tally(slots: Slots, owner: int, head: int, constant: int, counts: Ints) -> None:
    low, high = targets_of(slots, owner, head)
    place = lower_bound(slots.target, low, high, constant)
    counts[0] += place < high and slots.target[place] == constant
    counts[1] += low < high
    counts[2] += 1


@kernel
def _count(
    slots: Slots, first_source: Ints, sources: Ints, rows: Ints, stamps: Ints, counts: Ints
) -> None:
    for row in range(len(rows)):
        head, constant, first, last, end, not_constant, not_owner = rows[row]
        barred, stamp = constant if not_constant else _NONE, tick(stamps)
        if end == _NONE:
            for owner in sources[first_source[last] : first_source[last + 1]]:
                low, high = targets_of(slots, owner, last)
                for z in slots.target[low:high]:
                    if z != barred and not (not_owner and z == owner):
                        _tally(slots, owner, head, constant, counts[row])
                        break
            continue
        low, high = targets_of(slots, end, last ^ 1)
        for near in slots.target[low:high]:
            if first == _NONE:
                _tally(slots, near, head, constant, counts[row])
            elif near != barred:
                begin, stop = targets_of(slots, near, first ^ 1)
                for owner in slots.target[begin:stop]:
                    if stamps[owner] != stamp and not (not_owner and near == owner):
                        stamps[owner] = stamp
                        _tally(slots, owner, head, constant, counts[row])
