"""Constraints that compare an entity's value with those of its siblings."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from sparqlmine.auditing.checks import (
    FEWEST_CASES,
    Check,
    Suspect,
    fault_chance,
    nearly_holds,
    share,
)
from sparqlmine.auditing.columns import Column, Link
from sparqlmine.auditing.remedies import Remedy
from sparqlmine.auditing.statements import Statements
from sparqlmine.results.record import WRONG
from sparqlmine.rules.constraint import Constraint
from sparqlmine.rules.rule import Atom, X, Y, Z
from sparqlmine.runtime.arrays import Ints, contains, distinct, is_first, matching, pack, unpack

_FAR = 2
"""A value is far if its gap is this many times the siblings' range plus a usual group's."""
_CLOSER = 3
"""Two values count as swapped if that brings each this many times closer to the siblings'."""
_NAMED_SIBLINGS = 3
_MOST_CATEGORIES = 40
"""Pairs of properties with repeated values are compared, so only the largest take part."""

Fact = tuple[int, str, int]


def sibling_constraints(
    data: Statements, column: Column, links: list[Link], columns: list[Column]
) -> Iterator[Check]:
    """Numbers that are close among the ?y of one ?x, as the longitudes of a province's cities.

    What other relations join to the same ?x, such as the province's lakes, is compared with those.
    `columns` are all those whose values may have been swapped with this one's.
    """
    # An entity with several values has no one place. The constraint cannot say that it is left
    # out, so in that case the findings come without a constraint.
    if len(several := column.subjects[~is_first(column.subjects)]):
        single = ~contains(several, column.subjects)
        column = column.where(single)
        links = [link.where(~contains(several, link.ys)) for link in links]
        found = sibling_constraints(data, column, [link for link in links if len(link.xs)], columns)
        yield from (Check(None, check.suspects) for check in found)
        return
    for siblings in links:
        values = column.number[np.searchsorted(column.subjects, siblings.ys)]
        starts = np.flatnonzero(is_first(siblings.xs))
        highs, lows = (end.reduceat(values, starts) for end in (np.maximum, np.minimum))
        plural = np.diff(starts, append=len(values)) > 1
        widths, levels = (highs - lows)[plural], np.maximum(abs(highs), abs(lows))[plural]
        lower, upper = np.quantile(values, [0.25, 0.75])
        if len(widths) >= FEWEST_CASES and 0 < np.median(widths) < (upper - lower) / 3:
            usual = np.median(widths), np.median(widths[levels > 0] / levels[levels > 0])
            for link in links:
                yield from _near(data, column, link, siblings, columns, *map(float, usual))


def _near(
    data: Statements,
    column: Column,
    link: Link,
    siblings: Link,
    columns: list[Column],
    width: float,
    relative_width: float,
) -> Iterator[Check]:
    """The widths are those of a usual group. The relative one suits sizes, such as populations."""
    scale, rank = np.unique(column.number, return_inverse=True)
    keys = np.sort(pack(siblings.xs, rank[np.searchsorted(column.subjects, siblings.ys)]))
    known = scale[unpack(keys)[1]]
    start, end = (np.searchsorted(siblings.xs, link.xs, side) for side in ("left", "right"))
    is_sibling = contains(pack(siblings.xs, siblings.ys), pack(link.xs, link.ys))
    if (cases := end - start > is_sibling).sum() < 3 * FEWEST_CASES:
        return
    link, start, end, is_sibling = link.where(cases), start[cases], end[cases], is_sibling[cases]
    rows = np.searchsorted(column.subjects, link.ys)
    values, place = column.number[rows], np.searchsorted(keys, pack(link.xs, rank[rows]))
    # The entity's own value, if it is among the siblings', lies at `place` and is stepped over.
    after = place + is_sibling
    below = np.where(place > start, values - known[place - 1], np.inf)
    above = np.where(after < end, known[after.clip(max=len(known) - 1)] - values, np.inf)
    nearest, others = np.minimum(below, above), end - start - is_sibling
    low = known[start + (is_sibling & (place == start))]
    high = known[end - 1 - (is_sibling & (after == end))]
    usual_width = np.maximum(width, relative_width * abs(high))
    ratio = np.isinf(below + above) * nearest / (high - low + usual_width)
    limit = max(_FAR, np.quantile(ratio, 0.95))
    # Of two siblings that are far apart, nothing tells which is wrong.
    broken = np.flatnonzero((ratio > limit) & (others > is_sibling))
    if not len(broken) or np.quantile(ratio, 0.8) > 1:
        return
    bound = float(nearest[nearest < nearest[broken].min()].max(initial=0))
    p, relation = column.predicate, link.atom[1]

    def suspects() -> Iterator[Suspect]:
        for farther, at in enumerate(broken[np.argsort(-ratio[broken], kind="stable")], 1):
            x, y = int(link.xs[at]), int(link.ys[at])
            peers = [peer for peer in siblings.ys[start[at] : end[at]].tolist() if peer != y]
            span = (
                f"{low[at]:.10g}" if low[at] == high[at] else f"{low[at]:.10g} to {high[at]:.10g}"
            )
            reason = (
                f"the {data.name(p)} of {data.name(y)} is {values[at]:.10g}, against {span} for "
                f"{_some_names(data, peers)}, which {data.name(siblings.atom[1])} joins to "
                f"{data.name(x)}; only {share(farther, len(rows))} are so far out"
            )
            far = 1 - (limit / ratio[at]) ** min((others[at] + 1) / 3, 2)
            chance = fault_chance(len(rows), farther) * far
            joining = (x, relation, y) if link.atom[0] == X else (y, relation, x)
            suspect, remedy = _far_value(data, column, columns, y, joining, peers)
            yield Suspect(WRONG, *suspect, chance, reason, remedy)

    def sibling(variable: str, value: str) -> list[tuple[str, str, str]]:
        joins = Atom(*siblings.atom).substitute({Y: variable})
        return [joins, (variable, p, value), (variable, "!=", Y)]

    body = [link.atom, (Y, p, "?a"), *sibling("?w", "?c"), ("distance(?a,?c)", ">=", "0")]
    head = [*sibling(Z, "?b"), ("distance(?a,?b)", "<=", f"{bound:.17e}")]
    description = (
        f"Among the entities that {data.name(relation)} joins to the same one, each "
        f"{data.name(p)} is within {bound:,.10g} of another's"
    )
    exceptions = (nearest > bound).sum()
    yield Check.of(Constraint.of(body, head), len(rows), exceptions, description, suspects())


def _some_names(data: Statements, entities: list[int]) -> str:
    if data.is_blank[entities].any():
        return f"{len(entities):,} more"
    names = [data.name(entity) for entity in entities[:_NAMED_SIBLINGS]]
    if len(entities) > _NAMED_SIBLINGS:
        names.append(f"{len(entities) - _NAMED_SIBLINGS:,} more")
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _far_value(
    data: Statements,
    column: Column,
    columns: list[Column],
    entity: int,
    joining: Fact,
    peers: list[int],
) -> tuple[Fact, Remedy]:
    """The likeliest fault of an entity whose value is far from its peers', and the remedy.

    Either the fact that puts it among them is wrong, or the value is. If it has only one peer,
    that one's value may be the wrong one.
    """
    for other in columns:
        if other.predicate != column.predicate and _are_swapped(column, other, entity, peers):
            first, second = sorted([_value_of(column, entity), _value_of(other, entity)])
            swap = (
                (data.fact(*first), data.fact(entity, first[1], second[2])),
                (data.fact(*second), data.fact(entity, second[1], first[2])),
            )
            words = f"swap the {data.name(first[1])} and the {data.name(second[1])}"
            return first, Remedy(words, swap, rivals=(data.fact(*joining),))
    conflict = [joining, _value_of(column, entity)]
    if data.is_blank[entity]:  # it exists only to hold the value
        conflict.reverse()
    if len(peers) == 1:
        conflict.append(_value_of(column, peers[0]))
    return conflict[0], Remedy(rivals=tuple(data.fact(*fact) for fact in conflict[1:]))


def _value_of(column: Column, entity: int) -> Fact:
    row = np.searchsorted(column.subjects, entity)
    return entity, column.predicate, int(column.objects[row])


def _are_swapped(first: Column, second: Column, entity: int, peers: list[int]) -> bool:
    """Whether the entity's two values would be much closer to its peers' if swapped."""
    values = [
        column.number[matching(column.subjects, np.array([entity]))[1]]
        for column in (first, second)
    ]
    if first.function != second.function or any(len(found) != 1 for found in values):
        return False
    for column, stated, swapped in zip((first, second), values, values[::-1], strict=True):
        usual = column.number[matching(column.subjects, np.array(peers))[1]]
        if not len(usual) or _CLOSER * abs(usual - swapped).min() >= abs(usual - stated).min():
            return False
    return True


def dependencies(data: Statements) -> Iterator[Check]:
    """One property's value settles another's, as a postcode settles the town."""
    repeated = {}
    for p, facts in data.pairs.items():
        subjects, values = unpack(facts)
        # A subject with very many values would make the pairs of values quadratic.
        is_single = (
            len(facts) <= 1.1 * is_first(subjects).sum() and np.bincount(subjects).max() < 10
        )
        if is_single and 1 < len(distinct(values)) <= len(values) / 3:
            repeated[p] = subjects, values
    largest = sorted(repeated, key=lambda p: -len(data.pairs[p]))[:_MOST_CATEGORIES]
    for p, q in permutations(largest, 2):
        (first, keys), (second, values) = repeated[p], repeated[q]
        here, there = matching(second, first)
        entities, keys = first[here], keys[here]
        owners = distinct(pack(keys, entities)) >> 32
        if (cases := contains(owners[~is_first(owners)], keys)).sum() >= 3 * FEWEST_CASES:
            yield from _dependency(data, p, q, entities[cases], pack(keys, values[there])[cases])


def _dependency(data: Statements, p: str, q: str, entities: Ints, pairs: Ints) -> Iterator[Check]:
    """`pairs` has each entity's values for the two properties."""
    found, place, uses = np.unique(pairs, return_inverse=True, return_counts=True)
    keys, values = unpack(found)
    starts = np.flatnonzero(is_first(keys))
    group = np.cumsum(is_first(keys)) - 1
    commonest = np.lexsort((-uses, keys))[starts]
    sizes = np.add.reduceat(uses, starts)
    deviating = len(pairs) - uses[commonest].sum()
    by_chance = len(pairs) - np.bincount(values, uses).max()
    if not nearly_holds(by_chance, deviating):
        return
    chance = fault_chance(by_chance, deviating, 0.3)

    def suspects() -> Iterator[Suspect]:
        for row in np.flatnonzero(uses[place] == 1):
            pair = place[row]
            size = sizes[group[place[row]]]
            usual = commonest[group[pair]]
            reason = (
                f"{share(uses[usual], size)} with the {data.name(p)} {data.name(keys[pair])} have "
                f"the {data.name(q)} {data.name(values[usual])}; the first settles the second in "
                f"{share(len(pairs) - deviating, len(pairs))} cases"
            )
            agreement = ((uses[usual] - 1) / (size - 1)) ** 2
            entity = int(entities[row])
            value = int(values[pair])
            remedy = Remedy(
                f"write {data.name(values[usual])}",
                ((data.fact(entity, q, value), data.fact(entity, q, values[usual])),),
                rivals=(data.fact(entity, p, keys[pair]),),
            )
            yield Suspect(WRONG, entity, q, value, chance * agreement, reason, remedy)

    body = [(X, p, "?k"), (X, q, "?v"), ("?w", p, "?k"), ("?w", q, "?u"), ("?w", "!=", X)]
    constraint = Constraint.of(body, [(Z, p, "?k"), (Z, q, "?v"), (Z, "!=", X)])
    description = f"{data.name(p)} settles {data.name(q)}"
    cases, exceptions = (len(distinct(part)) for part in (entities, entities[uses[place] == 1]))
    yield Check.of(constraint, cases, exceptions, description, suspects())
