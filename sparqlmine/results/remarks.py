"""Evidence other than rules, as a feature source states it for the curator."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparqlmine.runtime.arrays import Flags, Ints

NO_REMARK = -1


class Remark(NamedTuple):
    """A sentence about a triple, whose names are filled in once their labels are known."""

    template: str
    """Has `{subject}`, `{relation}` and `{object}`, and `{0}`, `{1}` and so on for the rest."""
    properties: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()


class Argument(Remark):
    """A remark that is a reason, as a rule is."""


class Explanation(Remark):
    """A remark that stands in for a reason, where a triple has none."""


class Quotation(NamedTuple):
    """A sentence in one end's text that names the other end. It is a reason, as a rule is."""

    entity: str
    """The entity whose text it is."""
    before: str
    mention: str
    after: str


class RemarkColumn(NamedTuple):
    """At most one remark for each of some triples. It is held as a number until it is read."""

    keys: Ints
    """For each triple, the number of its remark, or NO_REMARK."""
    remark: Callable[[int], Remark | Quotation]
    """Makes the remark that has a number."""
    properties: tuple[str, ...] = ()
    """All the properties and entities that the remarks name."""
    quotes: bool = False
    """The remarks are quotations."""


def have_quotations(columns: list[RemarkColumn], size: int) -> Flags:
    """Which of the `size` triples have a quotation among their remarks."""
    found = np.zeros(size, bool)
    for column in columns:
        if column.quotes:
            found |= column.keys != NO_REMARK
    return found
