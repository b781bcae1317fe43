"""The pairs (A, C) at the ends of a path A → B → C, streamed in blocks, and what joins them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sparqlmine.arrays import (
    Flags,
    Floats,
    Ints,
    contains,
    distinct,
    hash_to_unit_interval,
    joined,
    matching,
    pack,
    slices,
    unordered,
    unpack,
)
from sparqlmine.counting.neighbourhoods import affordable, between
from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.index import Index
from sparqlmine.tasks.triads.centrality import Network

MOST_PATHS = 2_000_000_000
MOST_RELATIONS = 20_000
_BLOCK_PATHS = 400_000
_SAMPLE_PATHS = 500_000


@dataclass(frozen=True)
class Triads:
    """Some pairs, a row each. Nothing here but `closed` depends on a fact between the two."""

    pairs: Ints
    closed: Flags
    sums: Floats
    """See `kernels.describe_pairs`."""
    degrees: Ints
    """Of A and of C, not counting each other."""
    patterns: Ints
    """Packed: a row, and two arrows that lead from A through a common neighbour to C."""
    arrows: int

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def paths(self) -> Floats:
        return self.sums[1]  # type: ignore[no-any-return]

    @property
    def allocation(self) -> Floats:
        return self.sums[2]  # type: ignore[no-any-return]

    @property
    def adamic_adar(self) -> Floats:
        return self.sums[3]  # type: ignore[no-any-return]

    @property
    def jaccard(self) -> Floats:
        return self.sums[0] / (self.degrees.sum(axis=0) - self.sums[0])  # type: ignore[no-any-return]

    @cached_property
    def forward_patterns(self) -> Ints:
        """Those of the patterns that follow both facts from subject to object."""
        first, second = np.divmod(unpack(self.patterns)[1], self.arrows)
        return self.patterns[(first | second) & 1 == 0]  # type: ignore[no-any-return]

    @cached_property
    def items(self) -> Ints:
        """Packed: a row, and 2r for the relation r from A to a B or 2r + 1 for r from a B to C."""
        rows, patterns = unpack(self.forward_patterns)
        first, second = np.divmod(patterns, self.arrows)
        return distinct(np.concatenate([pack(rows, first), pack(rows, second + 1)]))

    def only(self, rows: Ints) -> "Triads":
        row, place = matching(self.patterns >> 32, rows)
        return replace(
            self,
            pairs=self.pairs[rows],
            closed=self.closed[rows],
            sums=self.sums[:, rows],
            degrees=self.degrees[:, rows],
            patterns=pack(row, unpack(self.patterns[place])[1]),
        )

    @classmethod
    def together(cls, parts: Sequence["Triads"]) -> "Triads":
        starts = np.cumsum([0, *map(len, parts)])
        patterns = [p.patterns + (start << 32) for p, start in zip(parts, starts, strict=False)]
        names = ("pairs", "closed", "sums", "degrees")
        columns: Any = {name: np.hstack([getattr(part, name) for part in parts]) for name in names}
        return replace(parts[0], patterns=joined(patterns), **columns)


class TriadGraph:
    def __init__(self, edges: Edges, subject_class: str | None) -> None:
        """`edges` must be cleaned. With a class, only its members are an A."""
        self.edges, self.size, self.subject_class = edges, len(edges.terms), subject_class
        self.index = Index(edges)
        facts = distinct(joined(list(edges.facts.values())).astype(np.int64))
        self.network = Network(facts, self.size)
        self._steps = csr_array((np.ones(len(facts), bool), unpack(facts)), (self.size, self.size))
        self._starts: Ints = np.arange(self.size)
        if subject_class is not None:
            self._starts = edges.members.get(subject_class, self._starts[:0])
        self._costs = (self._steps @ np.diff(self._steps.indptr).astype(np.int64))[self._starts]
        self.path_count = int(self._costs.sum())
        if self.path_count > MOST_PATHS or len(edges.facts) > MOST_RELATIONS:
            raise SparqlmineError(
                f"The graph has {self.path_count:,} paths of two facts and {len(edges.facts):,} "
                f"relations; triads takes {MOST_PATHS:,} and {MOST_RELATIONS:,} at most. "
                "--exclude its largest hubs, or use --include or --subject-class."
            )
        self.blocks = list(slices(self._costs, _BLOCK_PATHS))
        self.kind = np.zeros(self.size, np.int32)
        """A number for each entity's smallest class, or 0."""
        by_size = sorted(edges.classes, key=lambda name: -len(edges.members[name]))
        for number, name in enumerate(by_size, 1):
            self.kind[edges.members[name]] = number

    def pairs(self, block: slice) -> Ints:
        starts = self._starts[block]
        rows, ends = (self._steps[starts] @ self._steps).nonzero()
        return np.sort(pack(starts[rows], ends)[starts[rows] != ends])

    def are_closed(self, pairs: Ints) -> Flags:
        return contains(self.network.pairs, pairs)

    def may_start(self, pairs: Ints) -> Flags:
        """Whether each pair's first entity can be the A of a triad that ends at the second."""
        xs, ys = unpack(pairs)
        return np.logical_and(contains(self._starts, xs), xs != ys)  # type: ignore[no-any-return]

    def open_triads(self, block: slice) -> Iterator[Triads]:
        pairs = self.pairs(block)
        return self.described(pairs[~self.are_closed(pairs)])

    def sample(self, seed: int) -> tuple[Triads, Floats]:
        """The closed pairs and a bounded share of the open ones, with weights that undo that."""
        share = min(1.0, _SAMPLE_PATHS / max(self.path_count, 1))
        parts: list[Triads] = []
        for pairs in map(self.pairs, self.blocks):
            drawn = hash_to_unit_interval(pairs, seed) < share
            parts += self.described(pairs[self.are_closed(pairs) | drawn])
        triads = Triads.together(parts or [self._describe(np.zeros(0, np.int64))])
        return triads, np.where(triads.closed, 1, 1 / share)

    def described(self, pairs: Ints) -> Iterator[Triads]:
        return (self._describe(pairs[part]) for part in affordable(self.index, pairs))

    def facts_between(self, pairs: Ints) -> tuple[Ints, Ints]:
        """The place in `pairs` and the relation's number, for each fact from an A to its C."""
        keys, relations = self._facts
        rows, places = matching(keys, pairs)
        return rows, relations[places]

    @cached_property
    def _facts(self) -> tuple[Ints, Ints]:
        own = list(self.edges.facts.values())
        order = np.argsort(keys := joined(own), kind="stable")
        return keys[order], np.repeat(np.arange(len(own)), [len(part) for part in own])[order]

    def _describe(self, pairs: Ints) -> Triads:
        (xs, ys), degree, arrows = unpack(pairs), self.network.degree, self.index.arrows
        sums, patterns = between(self.index, pairs, degree)
        closed = self.are_closed(pairs)
        degrees = np.stack([degree[xs], degree[ys]]) - closed
        return Triads(pairs, closed, sums, degrees, patterns, arrows)


def fold_of(pairs: Ints, folds: int, seed: int) -> Ints:
    """The same for both directions, and whether or not a fact joins the two."""
    return (hash_to_unit_interval(unordered(pairs), seed) * folds).astype(np.int8)
