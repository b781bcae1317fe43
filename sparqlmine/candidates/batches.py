"""One relation's candidates, in batches that hold all of an owner's candidates together.

The *owner* of a triple is its end on the relation's functional side, such as the film of
`director`. The candidates of one owner are each other's *rivals*.
"""

from collections.abc import Iterator
from typing import Protocol

from sparqlmine.graph.index.counts import Counts
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.runtime.arrays import Ints, contains, slices, unpack

BATCH = 150_000
"""About so many triples are described at a time."""
_MOST_BATCHES = 30
"""Each batch of listed candidates takes a pass over all of them, so there must be few."""


class Candidates(Protocol):
    """The triples of one relation that a rule concludes or a text suggests."""

    suggested: Ints
    """The sorted pairs of those that a text suggests."""

    def owners(self, least_prior: float = 0) -> Ints:
        """The sorted owners of the candidates, and perhaps other entities.

        An owner may be left out if none of its candidates is suggested, and the graph's structure
        gives none of them a prior precision of `least_prior`.
        """

    def of(self, owners: Ints) -> Iterator[Conclusions]:
        """The candidates of these sorted owners, in batches that all list the same rules."""


class Listed:
    """`Candidates` that are all in memory."""

    def __init__(self, concluded: Conclusions, suggested: Ints, owner_end: int) -> None:
        self.suggested = suggested
        self._triples = concluded.including(suggested)
        self._owners = unpack(self._triples.pairs)[owner_end]
        self._counts = Counts(self._owners)

    def owners(self, least_prior: float = 0) -> Ints:
        """All owners, since leaving some out would save nothing."""
        return self._counts.keys

    def of(self, owners: Ints) -> Iterator[Conclusions]:
        """The candidates of these sorted owners, in batches."""
        owners = owners[self._counts[owners] > 0]
        batch_size = max(BATCH, len(self._owners) // _MOST_BATCHES)
        for run in slices(self._counts[owners], batch_size):
            yield self._triples.only(contains(owners[run], self._owners))
