"""The literals that serve as evidence, in columns over the entities of a graph."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from sparqlmine.graph.literals.stored_texts import StoredNames, StoredTexts
from sparqlmine.runtime.arrays import Floats, Ints, joined, pack, spread, unpack


class Quantity(NamedTuple):
    """One property's dates or numbers, with one value for each entity that has any."""

    is_date: bool
    entities: Ints
    """Sorted."""
    values: Floats
    """A date is a year with a fraction. One that has no month or no day stands for its middle."""

    def of(self, entities: Ints) -> Floats:
        """Each entity's value, or NaN if it has none."""
        entities = entities.astype(self.entities.dtype, copy=False)
        places = np.minimum(np.searchsorted(self.entities, entities), len(self.entities) - 1)
        return np.where(self.entities[places] == entities, self.values[places], np.nan)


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
    texts: StoredTexts | None = None
    names: StoredNames = field(default_factory=StoredNames)
    """Empty for a large graph that has no texts."""
    with_literal: dict[str, Ints] = field(default_factory=dict)
    """For each relation that also has literals, the sorted subjects that have one as a value."""
    uses: dict[str, LiteralUse] = field(default_factory=dict)
    """The properties that gave the dates, numbers and texts."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Texts and names are in temporary files, which another machine does not have."""
        return partial(Attributes, with_literal=self.with_literal, uses=self.uses), (
            self.quantities,
        )

    def commonest_quantities(self, entities: Ints, most: int) -> list[str]:
        """The properties that the most of these entities have a date or a number for."""
        starts, ends = (
            np.searchsorted(self._holders, pack(entities + n, 0 * entities)) for n in (0, 1)
        )
        counts = np.bincount(unpack(self._holders[spread(starts, ends)[1]])[1])
        names = list(self.quantities)
        return [names[n] for n in np.argsort(-counts, kind="stable")[:most] if counts[n]]

    @cached_property
    def _holders(self) -> Ints:
        """The sorted pairs of an entity and the number of a quantity that it has."""
        quantities = enumerate(self.quantities.values())
        pairs = joined(
            [pack(column.entities, np.full_like(column.entities, n)) for n, column in quantities]
        )
        pairs.sort()
        return pairs
