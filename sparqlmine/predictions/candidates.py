"""One relation's candidates, in batches that hold all of an owner's candidates together."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from sparqlmine.arrays import Flags, Ints, contains, slices, unpack
from sparqlmine.graph.counts import Counts
from sparqlmine.predictions.conclusions import Conclusions

BATCH = 150_000
"""About so many triples are described at a time."""


class Candidates(Protocol):
    def owners(self, least_promise: float = 0) -> Ints:
        """The sorted owners of the candidates, and perhaps other entities. An owner may be left out
        if none of its candidates has so much promise from the graph's structure."""

    def need_promise(self, pairs: Ints) -> Flags:
        """False for each candidate whose owner is never left out, such as one from a text."""

    def of(self, owners: Ints) -> Iterator[Conclusions]:
        """The candidates of these sorted owners. Every batch has the same rules."""


class Listed:
    """Candidates that are all in memory."""

    def __init__(self, triples: Conclusions, owner_end: int) -> None:
        self.triples, self._owners = triples, unpack(triples.pairs)[owner_end]
        self._counts = Counts(self._owners)

    def owners(self, least_promise: float = 0) -> Ints:
        return self._counts.keys

    def need_promise(self, pairs: Ints) -> Flags:
        return np.zeros(len(pairs), bool)

    def of(self, owners: Ints) -> Iterator[Conclusions]:
        sizes = self._counts[owners]
        owners, sizes = owners[sizes > 0], sizes[sizes > 0]
        # Each batch takes a pass over all the triples, so there are never many batches.
        for run in slices(sizes, max(BATCH, len(self._owners) // 30)):
            yield self.triples.only(contains(owners[run], self._owners))
