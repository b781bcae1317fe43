"""Numbers and dates as arrays, and the relations along which they are compared."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparqlmine.auditing.statements import Statements
from sparqlmine.graph.literals.columns import are_identifiers
from sparqlmine.rules.constraint import DATE
from sparqlmine.runtime.arrays import Flags, Floats, Ints, unpack
from sparqlmine.terms.datatypes import NUMBER
from sparqlmine.vocabularies import skos


class Link(NamedTuple):
    """A relation in one direction: its atom on ?x and ?y, and its pairs, sorted."""

    atom: tuple[str, str, str]
    xs: Ints
    ys: Ints

    def where(self, rows: Flags) -> "Link":
        return Link(self.atom, self.xs[rows], self.ys[rows])


@dataclass(frozen=True)
class Column:
    """The facts of one property whose values are numbers, or dates, by subject and size."""

    predicate: str
    function: str
    subjects: Ints
    objects: Ints
    number: Floats
    """For a date, its year."""
    low: Floats
    high: Floats
    """A value comes after another only if its `low` is above the other's `high`."""

    def where(self, rows: Flags) -> "Column":
        facts = self.subjects[rows], self.objects[rows]
        sizes = self.number[rows], self.low[rows], self.high[rows]
        return Column(self.predicate, self.function, *facts, *sizes)

    def rows_of(self, entities: Ints, *, largest: bool) -> Ints:
        """The row with the smallest or largest value of each entity, which must have one."""
        by = self.low if largest else self.high
        order = np.lexsort((by, self.subjects))
        side = np.searchsorted(self.subjects, entities, "right" if largest else "left")
        return order[side - largest]


def columns_of(data: Statements) -> list[Column]:
    texts = [literal.value for literal in data.literals]
    is_date, is_number = (
        data.flags(np.flatnonzero([bool(matches(text)) for text in texts]))
        for matches in (re.compile(DATE).match, re.compile(NUMBER).match)
    )
    # Dates sort as their texts do, and with a ~ after it, a year sorts after all of its days.
    dates = [texts[value] for value in np.flatnonzero(is_date)]
    rank = {text: at for at, text in enumerate(sorted({*dates, *(d + "~" for d in dates)}))}
    columns = []
    for p, keys in data.pairs.items():
        subjects, objects = unpack(keys)
        dated = [texts[value] for value in objects[is_date[objects]].tolist()]
        years = np.array([int(text[:4]) for text in dated], float)
        if len(dated) > 0.9 * len(keys) and 1000 < np.median(years) < 2100:
            rows = is_date[objects]
            low, high = (np.array([rank[t + end] for t in dated], float) for end in ("", "~"))
            columns.append(Column(p, "date", subjects[rows], objects[rows], years, low, high))
        elif p != skos.NOTATION and (rows := is_number[objects]).mean() > 0.9:
            numbers = np.array([float(texts[value]) for value in objects[rows].tolist()])
            if np.isfinite(numbers).all() and not are_identifiers(numbers):
                columns.append(Column(p, "number", subjects[rows], objects[rows], *[numbers] * 3))
    return sorted(columns, key=lambda column: -len(column.subjects))
