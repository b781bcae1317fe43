"""Counts the pairs of AMIE's bodies, a(x,y), a(x,y) ∧ b(x,y) and a(x,z) ∧ b(z,y), many at a time.

A search meets them by the ten thousand, and planning a join for each would take most of its time.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sparqlmine.counting.joins import Joiner
from sparqlmine.counting.kernels import count_arrows, targets_of, tick
from sparqlmine.counting.protocol import step
from sparqlmine.graph.index.index import Slots
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z
from sparqlmine.rules.sparql import Measure
from sparqlmine.runtime.arrays import Ints, contains, distinct, joined, swapped, unpack
from sparqlmine.runtime.compiling import kernel, unsigned

_ALONE, _BOTH, _PATH = range(3)
_SPREAD = 40503  # any large odd number


class ShortBodies:
    def __init__(self, joiner: Joiner) -> None:
        self._joiner, self._index = joiner, joiner.index
        relations = self._index.relations
        self.from_x, self.from_y, self.closing = (
            [step(a, r, b, backward=back) for r in relations for back in (False, True)]
            for a, b in ((X, Z), (Y, Z), (X, Y))
        )
        """The atom for each arrow: as the first step of a path, as the second, and on its own."""
        self._x_arrow, self._y_arrow, self._closing_arrow = (
            {atom: arrow for arrow, atom in enumerate(atoms)}
            for atoms in (self.from_x, self.from_y, self.closing)
        )

    def count(
        self, rules: Sequence[Rule], measure: Measure, limits: Sequence[int]
    ) -> dict[int, int]:
        """The body size or the PCA body size at the place of each rule that has such a body."""
        rows: dict[Atom, list[tuple[int, ...]]] = defaultdict(list)
        for place, (head, body, unequal) in enumerate(rules):
            if not unequal and head in self._closing_arrow and (arrows := self._arrows(body)):
                rows[head].append((place, limits[place], *arrows))
        found: dict[int, int] = {}
        for head, head_rows in rows.items():
            places, *columns = np.array(head_rows, np.int64).T.copy()
            counts = self._count(head, measure, *columns)
            found.update(zip(places.tolist(), counts.tolist(), strict=True))
        return found

    def support(self, rule: Rule) -> tuple[Ints, Ints] | None:
        """The x and y of the facts that a rule a(x,y) ⇒ r(x,y) predicts; None for another rule."""
        head, body, unequal = rule
        if len(body) != 1 or unequal or not {head, *body} <= self._closing_arrow.keys():
            return None
        known, keys = (self._index.edges.facts[atom.predicate] for atom in (head, *body))
        if body[0].subject == Y:
            keys = np.sort(swapped(keys))
        few, many = sorted((known, keys), key=len)
        return unpack(few[contains(many, few)])

    def _arrows(self, body: tuple[Atom, ...]) -> tuple[int, int, int] | None:
        """The body's shape, and its two arrows on the way from x to y."""
        if len(body) == 2 and body[0] in self._x_arrow and body[1] in self._y_arrow:
            return _PATH, self._x_arrow[body[0]], self._y_arrow[body[1]] ^ 1
        if 0 < len(body) <= 2 and all(map(self._closing_arrow.__contains__, body)):
            shape = _ALONE if len(body) == 1 else _BOTH
            return shape, self._closing_arrow[body[0]], self._closing_arrow[body[-1]]
        return None

    def _count(
        self, head: Atom, measure: Measure, limits: Ints, shapes: Ints, firsts: Ints, seconds: Ints
    ) -> Ints:
        index = self._index
        from_y = index.edges.relations[head.predicate].functional_end
        if from_y:
            firsts, seconds = seconds ^ 1, firsts ^ 1
        if measure is Measure.PCA_BODY_SIZE:
            entities = index.sources(self._closing_arrow[head] ^ from_y)
        else:
            entities = distinct(joined([index.sources(arrow) for arrow in distinct(firsts)]))
        sizes, is_first = np.zeros(index.arrows, np.int64), np.zeros(index.arrows, bool)
        count_arrows(index.slots, entities, sizes)
        is_first[firsts] = True
        bounds = np.append(0, np.cumsum(sizes * is_first))
        starts, counts = np.empty((bounds[-1], 3), np.int32), np.empty(len(firsts), np.int64)
        _list_starts(index.slots, entities, is_first, bounds.copy(), starts)
        scratch = self._joiner.scratch.stamps, self._joiner.scratch.recent
        _count_all(index.slots, starts, bounds, shapes, firsts, seconds, limits, *scratch, counts)
        return counts


@kernel
def _list_starts(slots: Slots, entities: Ints, wanted: Ints, places: Ints, starts: Ints) -> None:
    """From the place of each wanted arrow on, list its entities and their ranges of targets."""
    for entity in entities:
        for slot in range(slots.first_slot[entity], slots.first_slot[entity + 1]):
            arrow = slots.arrow[slot]
            if wanted[arrow]:
                row = starts[places[arrow]]
                row[0], row[1], row[2] = (
                    entity,
                    slots.first_target[slot],
                    slots.first_target[slot + 1],
                )
                places[arrow] += 1


@kernel
def _count_all(
    slots: Slots,
    starts: Ints,
    bounds: Ints,
    shapes: Ints,
    firsts: Ints,
    seconds: Ints,
    limits: Ints,
    stamps: Ints,
    recent: Ints,
    counts: Ints,
) -> None:
    """A count stops at its limit."""
    target = slots.target
    for rule in range(len(counts)):
        total, second = 0, seconds[rule]
        for start in range(bounds[firsts[rule]], bounds[firsts[rule] + 1]):
            entity, begin, end = starts[start, 0], starts[start, 1], starts[start, 2]
            if shapes[rule] == _ALONE:
                total += end - begin
            elif shapes[rule] == _BOTH:
                low, high = targets_of(slots, entity, second)
                total += _count_common(target[begin:end], target[low:high])
            elif end - begin == 1:
                low, high = _recent_targets(slots, target[begin], second, recent)
                total += high - low
            else:
                stamp = tick(stamps)
                for middle in range(begin, end):
                    low, high = _recent_targets(slots, target[unsigned(middle)], second, recent)
                    for place in range(low, high):
                        reached = unsigned(target[unsigned(place)])
                        total += stamps[reached] != stamp
                        stamps[reached] = stamp
            if total >= limits[rule]:
                break
        counts[rule] = total


@kernel
def _count_common(left: Ints, right: Ints) -> int:
    """How many values two sorted lists share."""
    common = a = b = 0
    while a < len(left) and b < len(right):
        common += left[a] == right[b]
        a, b = a + (left[a] <= right[b]), b + (right[b] <= left[a])
    return common


@kernel
def _recent_targets(slots: Slots, entity: int, arrow: int, recent: Ints) -> tuple[int, int]:
    """`targets_of` behind a small cache, since paths lead through the same hubs again and again."""
    row, key = unsigned((entity + arrow * _SPREAD) & (len(recent) - 1)), (entity << 32 | arrow) + 1
    if recent[row, 0] != key:
        low, high = targets_of(slots, entity, arrow)
        recent[row, 0], recent[row, 1] = key, low << 32 | high
    return recent[row, 1] >> 32, recent[row, 1] & 0xFFFFFFFF
