"""Constraints on numbers and dates: their order and their range."""

from collections.abc import Iterator
from itertools import permutations, product

import numpy as np

from sparqlmine.auditing.checks import (
    FEWEST_CASES,
    Check,
    Suspect,
    fault_chance,
    nearly_holds,
    share,
    unlike_chance,
)
from sparqlmine.auditing.columns import Column, Link, columns_of
from sparqlmine.auditing.remedies import Remedy
from sparqlmine.auditing.siblings import sibling_constraints
from sparqlmine.auditing.statements import Statements
from sparqlmine.results.record import WRONG
from sparqlmine.rules.constraint import Constraint
from sparqlmine.rules.rule import X, Y
from sparqlmine.runtime.arrays import Floats, Ints, contains, distinct, swapped, unpack

_MOST_COLUMNS = 100
"""Pairs of properties are compared, so only the largest take part."""
_TAIL = 20
"""How many of the next values show how fast a distribution's tail thins out."""


def quantity_constraints(data: Statements) -> Iterator[Check]:
    columns = [column for column in columns_of(data) if len(column.subjects) >= FEWEST_CASES]
    for column in columns:
        yield from _ranges(data, column)
    columns = columns[:_MOST_COLUMNS]
    for first, second in permutations(columns, 2):
        if first.function == second.function:
            shared = distinct(first.subjects)
            shared = shared[contains(second.subjects, shared)]
            yield from _order(data, first, second, None, shared, shared)
    links = []
    for relation, keys in data.relations.items() if columns else ():
        links.append(Link((X, relation, Y), *unpack(keys)))
        links.append(Link((Y, relation, X), *unpack(np.sort(swapped(keys)))))
    dated = [(one, data.flags(one.subjects)) for one in columns if one.function == "date"]
    for column in columns:
        has_value = data.flags(column.subjects)
        reaching = [link.where(has_value[link.ys]) for link in links]
        reaching = [link for link in reaching if len(link.xs) >= FEWEST_CASES]
        if column.function == "number":
            yield from sibling_constraints(data, column, reaching, columns)
            continue
        for link, (first, has_first) in product(reaching, dated):
            yield from _order(data, first, column, *link.where(has_first[link.xs]))


def _order(
    data: Statements,
    first: Column,
    second: Column,
    link: tuple[str, str, str] | None,
    xs: Ints,
    ys: Ints,
) -> Iterator[Check]:
    """The first property of each ?x is at most the second of its ?y, or of ?x itself."""
    if len(xs) < FEWEST_CASES:
        return
    early, late = first.rows_of(xs, largest=True), second.rows_of(ys, largest=False)
    lows, highs = first.low[early], second.high[late]
    broken = np.flatnonzero(lows > highs)
    # Values of different sizes are in order by themselves. These would not be if paired at random.
    by_chance = np.searchsorted(np.sort(highs), lows).mean()
    is_date = first.function == "date"
    needed = max(3, 5 * len(broken)) if is_date else max(len(xs) / 5, 20 * len(broken))
    if by_chance < needed or not nearly_holds(len(xs), len(broken)):
        return
    p, q, word = first.predicate, second.predicate, "after" if is_date else "above"
    chance = fault_chance(len(xs), len(broken), (0.3 if link else 0.8) if is_date else 0.03)
    counts = f"{share(len(xs) - len(broken), len(xs))} are in order"
    across = f" across {data.name(link[1])}" if link else ""

    def suspects() -> Iterator[Suspect]:
        # Of the two values, the likelier fault has more conflicts, and a larger share of them.
        x_share, y_share = (
            np.bincount(ends[broken])[ends[broken]] ** 2 / np.bincount(ends)[ends[broken]]
            for ends in (xs, ys)
        )
        # If that does not decide, it is the one farther out in the direction of the conflict.
        too_late = _standard_scores(first)[early[broken]]
        too_early = -_standard_scores(second)[late[broken]]
        blamed = np.where(x_share == y_share, too_late >= too_early, x_share > y_share)
        # Where many cases come close to the limit, one that is just past it is no surprise.
        slack = second.number[late] - first.number[early]
        least, quartile = np.quantile(slack, [0.05, 0.25])
        blur = quartile - 2 * least if link or not is_date else 0
        for row, blames_x in zip(broken, blamed, strict=True):
            x, a = int(xs[row]), int(first.objects[early[row]])
            y, b = int(ys[row]), int(second.objects[late[row]])
            if is_date and _may_be_in_order(data.known_part(x, p, a), data.known_part(y, q, b)):
                continue
            of_x, of_y = (f" of {data.name(end)}" if link else "" for end in (x, y))
            reason = f"the {data.name(p)}{of_x}, {data.name(a)}, is {word} the {data.name(q)}"
            reason += f"{of_y}, {data.name(b)}; {counts}{across}"
            clearly = slack[row] / (slack[row] - blur) if blur > 0 else 1
            suspect, rival = ((x, p, a), (y, q, b)) if blames_x else ((y, q, b), (x, p, a))
            rivals = [data.fact(*rival)]
            if link:
                rivals.append(
                    data.fact(x, link[1], y) if link[0] == X else data.fact(y, link[1], x)
                )
            yield Suspect(WRONG, *suspect, chance * clearly, reason, Remedy(rivals=tuple(rivals)))

    body = [link, (X, p, "?a"), (Y, q, "?b")] if link else [(X, p, "?a"), (X, q, "?b")]
    constraint = Constraint.of(body, [(f"{first.function}(?a)", "<=", f"{first.function}(?b)")])
    description = f"{data.name(p)} is not {word} {data.name(q)}{across}"
    yield Check.of(constraint, len(xs), len(broken), description, suspects())


def _may_be_in_order(first: str, second: str) -> bool:
    """Whether the known parts of two dates leave it open which is the later one."""
    return first.startswith(second) or second.startswith(first)


def _standard_scores(column: Column) -> Floats:
    """How far each value lies above the median, in units of the mean distance from it."""
    distances = column.number - np.median(column.number)
    return np.asarray(distances / (np.abs(distances).mean() or 1))


def _ranges(data: Statements, column: Column) -> Iterator[Check]:
    """Outliers within each class that has the property, and among all if some have no class."""
    is_subject = data.flags(column.subjects)
    seen = set()
    groups = [
        (name, members) for name, members in data.members.items() if is_subject[members].any()
    ]
    if not data.is_typed[column.subjects].all():
        groups.append(("", column.subjects))
    for name, members in groups:
        rows = np.flatnonzero(contains(members, column.subjects))
        if len(rows) >= FEWEST_CASES and rows.tobytes() not in seen:
            seen.add(rows.tobytes())
            for sign in (1, -1):
                yield from _tail(data, column, name, rows, sign)


def _tail(
    data: Statements, column: Column, of_class: str, rows: Ints, sign: int
) -> Iterator[Check]:
    """The largest values, or with sign -1 the smallest, if a wide gap parts them from the rest.

    The scale is logarithmic far from the median, so that even a power law has an exponential tail.
    There the k-th gap from the top, times k, has the same mean for every k.
    """
    values = sign * column.number[rows]
    lower, median, upper = np.quantile(values, [0.1, 0.5, 0.9])
    tops = np.unique(values)[::-1][: 2 * _TAIL]
    if upper == lower or len(tops) < FEWEST_CASES:
        return
    gaps = -np.diff(np.arcsinh(2 * (tops - median) / (upper - lower)))
    scaled = gaps * np.arange(1, len(tops))
    best, cut = 1.0, 0
    for k in range(len(tops) // 2):
        is_only_negative = sign < 0 and tops[k] > 0 > tops[k + 1]
        if (gaps[k] > 1 or is_only_negative) and nearly_holds(len(rows), (values >= tops[k]).sum()):
            rest = scaled[k + 1 : k + 1 + _TAIL]
            best, cut = min((best, cut), ((1 + scaled[k] / rest.sum()) ** -len(rest), k))
    if best > 0.01:
        return
    broken, bound, p = rows[values >= tops[cut]], sign * tops[cut + 1], column.predicate
    peers = f" in class {data.name(of_class)}" if of_class else ""
    limit = f"{'at most' if sign > 0 else 'at least'} {bound:.10g}"
    reason = f"{share(len(rows) - len(broken), len(rows))} values of {data.name(p)}{peers} are "
    reason += f"{limit}, and their median is {sign * median:.10g}"
    # A true extreme is as likely as a fault, until it is very far out.
    far = 1 - 0.6 * np.exp(1 - max(gaps[cut], 1))
    chance = fault_chance(len(rows), len(broken)) * unlike_chance(10 * best) * far
    facts = zip(column.subjects[broken].tolist(), column.objects[broken].tolist(), strict=True)
    suspects = [Suspect(WRONG, s, p, o, chance, reason) for s, o in facts]
    constant = f'"{int(bound):04}"' if column.function == "date" else f"{bound:.17e}"
    body = [(X, data.scope.type_predicate, of_class)] * bool(of_class) + [(X, p, Y)]
    head = [(f"{column.function}({Y})", "<=" if sign > 0 else ">=", constant)]
    description = f"{data.name(p)}{peers} is {limit}"
    yield Check.of(Constraint.of(body, head), len(rows), len(broken), description, suspects)
