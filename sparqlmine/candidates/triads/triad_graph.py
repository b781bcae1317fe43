"""The pairs (A, C) at the ends of a path A → B → C, streamed in blocks, and what joins them.

An *arrow* is a relation with a direction: 2r follows relation number r from subject to object, and
2r + 1 goes back. A *pattern* is the two arrows that lead from A through a common neighbour to C, as
one number. An *item* is half of a forward path: 2r for the relation r from A to a B, and 2r + 1 for
r from a B to C.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from scipy.sparse import csr_array

from sparqlmine.candidates.triads.centrality import Network
from sparqlmine.counting.neighbourhoods import affordable, between
from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.edges import Edges
from sparqlmine.graph.index.index import Index
from sparqlmine.runtime.arrays import (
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
from sparqlmine.runtime.parallel import run_tasks

MOST_PATHS = 2_000_000_000
MOST_RELATIONS = 20_000
_BLOCK_PATHS = 400_000
_SAMPLE_PATHS = 500_000

Result = TypeVar("Result")


def items_of(patterns: Ints, arrows: int) -> tuple[Ints, Ints]:
    """The item from A and the item to C of each forward pattern, in a graph of so many arrows."""
    first, second = np.divmod(patterns, arrows)
    return first, second + 1


def leads_to_c(items: Ints) -> Flags:
    """Which items are the second step of a path."""
    are_odd: Flags = items % 2 == 1
    return are_odd


def relation_of(items: Ints) -> Ints:
    """The number of each item's relation."""
    return items // 2


@dataclass(frozen=True)
class Triads:
    """Some pairs, a row each. Nothing here but `closed` depends on a fact between the two."""

    pairs: Ints
    closed: Flags
    sums: Floats
    """The four sums of `counting.kernels.describe_pairs`, which the properties below name."""
    degrees: Ints
    """Of A and of C, not counting each other."""
    patterns: Ints
    """Packed and sorted: a row, and one of its pair's patterns."""
    arrows: int
    """How many arrows the graph has."""

    def __len__(self) -> int:
        return len(self.pairs)

    @property
    def paths(self) -> Floats:
        """The number of entities B on a path A → B → C."""
        return self.sums[1, :]

    @property
    def resource_allocation(self) -> Floats:
        """The sum of 1 / degree over the common neighbours."""
        return self.sums[2, :]

    @property
    def adamic_adar(self) -> Floats:
        """The sum of 1 / log degree over the common neighbours."""
        return self.sums[3, :]

    @property
    def jaccard(self) -> Floats:
        """The share of the two ends' neighbours that they have in common."""
        common = self.sums[0, :]
        shares: Floats = common / (self.degrees.sum(axis=0) - common)
        return shares

    @cached_property
    def forward_patterns(self) -> Ints:
        """Those of `patterns` that follow both facts from subject to object."""
        first, second = np.divmod(unpack(self.patterns)[1], self.arrows)
        is_forward: Flags = (first % 2 == 0) & (second % 2 == 0)
        return self.patterns[is_forward]

    @cached_property
    def items(self) -> Ints:
        """Packed and sorted: a row, and one of its pair's items."""
        rows, patterns = unpack(self.forward_patterns)
        from_a, to_c = items_of(patterns, self.arrows)
        return distinct(np.concatenate([pack(rows, from_a), pack(rows, to_c)]))

    def only(self, rows: Ints) -> Self:
        """The pairs in these rows, in this order."""
        old_rows, patterns = unpack(self.patterns)
        new_rows, places = matching(old_rows, rows)
        return replace(
            self,
            pairs=self.pairs[rows],
            closed=self.closed[rows],
            sums=self.sums[:, rows],
            degrees=self.degrees[:, rows],
            patterns=pack(new_rows, patterns[places]),
        )

    @classmethod
    def together(cls, parts: Sequence[Self]) -> Self:
        """The pairs of one or more parts, one part after the other."""
        patterns = []
        first_row = 0
        for part in parts:
            rows, part_patterns = unpack(part.patterns)
            patterns.append(pack(rows + first_row, part_patterns))
            first_row += len(part)
        return cls(
            pairs=np.hstack([part.pairs for part in parts]),
            closed=np.hstack([part.closed for part in parts]),
            sums=np.hstack([part.sums for part in parts]),
            degrees=np.hstack([part.degrees for part in parts]),
            patterns=joined(patterns),
            arrows=parts[0].arrows,
        )


class TriadGraph:
    """The triads of a cleaned graph. With a `subject_class`, only its members are an A.

    All the pairs would not fit in memory, so they come in `blocks`, each for a run of entities A.
    """

    def __init__(self, edges: Edges, subject_class: str | None) -> None:
        self.edges = edges
        self.size = len(edges.terms)
        self.index = Index(edges)
        facts = distinct(joined(list(edges.facts.values())).astype(np.int64))
        self.network = Network(facts, self.size)
        self._steps = csr_array((np.ones(len(facts), bool), unpack(facts)), (self.size, self.size))
        self._starts: Ints = np.arange(self.size)
        if subject_class is not None:
            self._starts = edges.members.get(subject_class, self._starts[:0])
        out_degrees = np.diff(self._steps.indptr).astype(np.int64)
        paths_by_start = (self._steps @ out_degrees)[self._starts]
        self.path_count = int(paths_by_start.sum())
        if self.path_count > MOST_PATHS or len(edges.facts) > MOST_RELATIONS:
            raise SparqlmineError(
                f"The graph has {self.path_count:,} paths of two facts and {len(edges.facts):,} "
                f"relations; triads takes {MOST_PATHS:,} and {MOST_RELATIONS:,} at most. "
                "--exclude its largest hubs, or use --include or --subject-class."
            )
        self.blocks = list(slices(paths_by_start, _BLOCK_PATHS))

    def pairs(self, block: slice) -> Ints:
        """The block's pairs, open and closed, sorted."""
        starts = self._starts[block]
        rows, ends = (self._steps[starts] @ self._steps).nonzero()
        return np.sort(pack(starts[rows], ends)[starts[rows] != ends])

    def are_closed(self, pairs: Ints) -> Flags:
        """Which pairs a fact joins, in either direction."""
        return contains(self.network.pairs, pairs)

    def may_start(self, pairs: Ints) -> Flags:
        """Whether each pair's first entity can be the A of a triad that ends at the second."""
        firsts, lasts = unpack(pairs)
        differ: Flags = firsts != lasts
        return contains(self._starts, firsts) & differ

    def open_triads(self, block: slice) -> Iterator[Triads]:
        """The block's open pairs, described in a few batches."""
        pairs = self.pairs(block)
        return self.described(pairs[~self.are_closed(pairs)])

    def map_open_triads(
        self, work: Callable[[Triads], Result], jobs: int, title: str
    ) -> list[Result]:
        """The results of `work` for all batches of open pairs, in their order, from threads."""

        def work_on_block(block: slice) -> list[Result]:
            return list(map(work, self.open_triads(block)))

        by_block = run_tasks(work_on_block, self.blocks, jobs, title)
        return [result for results in by_block for result in results]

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
        """Any pairs with what joins them, in batches that fit in memory."""
        return (self._describe(pairs[part]) for part in affordable(self.index, pairs))

    def facts_between(self, pairs: Ints) -> tuple[Ints, Ints]:
        """The place in `pairs` and the relation's number, for each fact from an A to its C."""
        fact_pairs, relations = self._facts
        rows, places = matching(fact_pairs, pairs)
        return rows, relations[places]

    @cached_property
    def _facts(self) -> tuple[Ints, Ints]:
        """The sorted pairs of all facts, beside the numbers of their relations."""
        by_relation = list(self.edges.facts.values())
        pairs = joined(by_relation)
        relations = np.repeat(np.arange(len(by_relation)), [len(part) for part in by_relation])
        order = np.argsort(pairs, kind="stable")
        return pairs[order], relations[order]

    def _describe(self, pairs: Ints) -> Triads:
        degree = self.network.degree
        sums, patterns = between(self.index, pairs, degree)
        closed = self.are_closed(pairs)
        firsts, lasts = unpack(pairs)
        degrees = np.stack([degree[firsts], degree[lasts]]) - closed
        return Triads(pairs, closed, sums, degrees, patterns, self.index.arrows)


def fold_of(pairs: Ints, folds: int, seed: int) -> Ints:
    """Each pair's fold. It is the same in both directions, and whether or not a fact joins them."""
    return (hash_to_unit_interval(unordered(pairs), seed) * folds).astype(np.int8)
