"""The literals that serve as evidence, in columns over the entities of a graph."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Floats, Ints, contains


class Quantity(NamedTuple):
    """One property's dates or numbers, with one value for each entity that has any."""

    is_date: bool
    entities: Ints
    """Sorted."""
    values: Floats
    """A date is a year with a fraction. One that has no month or no day stands for its middle."""

    def of(self, entities: Ints) -> Floats:
        """Each entity's value, or NaN if it has none."""
        places = np.minimum(np.searchsorted(self.entities, entities), len(self.entities) - 1)
        return np.where(contains(self.entities, entities), self.values[places], np.nan)


class LiteralUse(NamedTuple):
    """How one property's literals are used."""

    kind: str
    """`dates`, `numbers`, `texts` or `constants`."""
    triples: int


@dataclass(frozen=True)
class Attributes:
    """Entities have the same ids as in the graph's edges."""

    quantities: dict[str, Quantity] = field(default_factory=dict)
    """The dates and numbers, by property."""
    texts: dict[int, str] = field(default_factory=dict)
    """Each entity's descriptions, with a line break between two of them."""
    names: dict[int, str] = field(default_factory=dict)
    """The label by which a text would mention each entity. Empty if there are no texts."""
    with_literal: dict[str, Ints] = field(default_factory=dict)
    """For each relation that also has literals, the sorted subjects that have one as a value."""
    uses: dict[str, LiteralUse] = field(default_factory=dict)
    """The properties that gave the dates, numbers and texts."""
