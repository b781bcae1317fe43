"""The engine that counts on the integer index."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from sparqlmine.counting import kernels
from sparqlmine.counting.chains import chain_supports
from sparqlmine.counting.class_pairs import ClassPairs
from sparqlmine.counting.constant_counts import count_constant_rules
from sparqlmine.counting.joins import Joiner
from sparqlmine.counting.link_facts import LinkFacts
from sparqlmine.counting.link_paths import LinkPaths
from sparqlmine.counting.protocol import (
    UNLIMITED,
    Refinement,
    chained,
    functional_variable,
    link_atoms,
    owners,
    step,
    typed,
    typed_variants,
    with_constant,
)
from sparqlmine.counting.short_bodies import ShortBodies
from sparqlmine.graph.edges import Edges, RelationSize
from sparqlmine.graph.index.counts import Counts
from sparqlmine.graph.index.digraph import ALONG
from sparqlmine.graph.index.index import Index
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z
from sparqlmine.rules.sparql import Measure
from sparqlmine.runtime.arrays import Flags, Ints, contains, pack, unpack
from sparqlmine.runtime.parallel import available_cores
from sparqlmine.terms.scope import Scope


class IndexEngine:
    def __init__(self, index: Index, scope: Scope) -> None:
        self.index, self.scope = index, scope
        self.joiner = Joiner(index, scope)
        self.link_paths = LinkPaths(self.joiner)
        self._link_facts = LinkFacts(index, scope)
        self._has_value = lru_cache(2 * available_cores() + 8)(index.has_arrow)
        self._bare_links = [(link,) for link in link_atoms(scope)]
        self._short = ShortBodies(self.joiner)

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the edges travel to a cluster's workers, which index them again."""
        return _on_edges, (replace(self.index.edges), self.scope)

    @property
    def relations(self) -> Mapping[str, RelationSize]:
        return self.index.edges.relations

    def refine(self, rule: Rule, refinement: Refinement, min_support: int) -> dict[Rule, int]:
        xs, ys = self._short.support(rule) or self.pairs(rule, Measure.SUPPORT)
        if len(xs) < min_support:
            return {}
        refinements: dict[Refinement, Callable[..., Iterator[tuple[Rule, int]]]] = {
            Refinement.CLOSING: self._closings,
            Refinement.PATH: self._paths,
            Refinement.TYPES: self._types,
            Refinement.CHAIN: self._chains,
            Refinement.CONSTANT: partial(self._constants, through=False),
            Refinement.CONSTANT_PATH: partial(self._constants, through=True),
        }
        return dict(refinements[refinement](rule, xs, ys, min_support))

    def count(
        self, rules: Sequence[Rule], measure: Measure, limits: Sequence[int] | None = None
    ) -> list[int]:
        limits = limits or [UNLIMITED] * len(rules)
        counts = self._count_typed(rules, measure)
        if measure is not Measure.SUPPORT:
            counts |= self._short.count(rules, measure, limits)
        if len(counts) < len(rules) and any(rule.constant for rule in rules):
            counts |= count_constant_rules(self.joiner, rules, measure)
        for place, rule in enumerate(rules):
            if place in counts:
                continue
            if (found := self.beside_links(rule, measure)) is not None:
                counts[place] = len(found[0])
            elif (count := self._link_facts.count_known_object(rule, measure)) is not None:
                counts[place] = count
            elif measure is Measure.SUPPORT:
                counts[place] = len(self.pairs(rule, measure)[0])
            elif measure is Measure.BODY_SIZE and self._is_bare_link(rule):
                counts[place] = len(self.index.edges.links)
            else:
                counts[place] = self.joiner.count(rule, *self._starts(rule, measure), limits[place])
        return [counts[place] for place in range(len(rules))]

    def pairs(self, rule: Rule, measure: Measure) -> tuple[Ints, Ints]:
        """The x and y of the distinct pairs that the measure counts."""
        if (found := self.beside_links(rule, measure)) is not None:
            return found
        if measure is not Measure.SUPPORT:
            return self.joiner.pairs(rule, *self._starts(rule, measure))
        if not rule.body and not rule.constant:
            return unpack(self.index.edges.facts[rule.head.predicate])
        start = functional_variable(self, rule)
        with_head = Rule(rule.head, (rule.head, *rule.body), rule.unequal)
        return self.joiner.pairs(with_head, start, self.joiner.starts(with_head, start))

    def beside_links(self, rule: Rule, measure: Measure) -> tuple[Ints, Ints] | None:
        """The same for a body with a link that needs no join; None for any other."""
        if measure is Measure.SUPPORT and (found := self._link_facts.pairs(rule, with_head=True)):
            return found
        found = self.link_paths.pairs(rule) or self._link_facts.pairs(rule)
        if found is None or measure is Measure.BODY_SIZE:
            return found
        (xs, ys), start = found, functional_variable(self, rule)
        has_value = self._has_value(self.joiner.arrow(rule.head, start))
        kept = np.flatnonzero(has_value.take(found[start == Y]))
        if measure is Measure.SUPPORT:
            facts = self.index.edges.facts.get(rule.head.predicate, xs[:0])
            kept = kept[contains(facts, pack(xs[kept], ys[kept]))]
        return xs[kept], ys[kept]

    def _is_bare_link(self, rule: Rule) -> bool:
        return rule.body in self._bare_links and not rule.unequal and not rule.constant

    def _starts(self, rule: Rule, measure: Measure) -> tuple[str, Ints]:
        """An end of the head, and the entities from which to count. A body's size can be counted
        from either."""
        start = functional_variable(self, rule)
        if measure is Measure.BODY_SIZE and not rule.constant and rule.body[0].variables == {X, Y}:
            start = min((X, Y), key=lambda end: len(self.joiner.starts(rule, end)))
        entities = self.joiner.starts(rule, start)
        if measure is Measure.PCA_BODY_SIZE:
            arrow = self.joiner.arrow(rule.head, start)
            if len(with_value := self.index.sources(arrow)) < len(entities):
                return start, with_value
            return start, entities.compress(self._has_value(arrow).take(entities))
        return start, entities

    def _closings(self, rule: Rule, xs: Ints, ys: Ints, least: int) -> Iterator[tuple[Rule, int]]:
        counts = np.zeros(self.index.arrows, np.int64)
        kernels.count_closings(self.index.neighbours, xs, ys, counts)
        for arrow in np.flatnonzero(counts >= least).tolist():
            atom = self._short.closing[arrow]
            if atom != rule.head and atom not in rule.body:
                yield rule.extended(atom), int(counts[arrow])

    def _paths(self, rule: Rule, xs: Ints, ys: Ints, least: int) -> Iterator[tuple[Rule, int]]:
        x_arrows, y_arrows = (self._frequent_arrows(ends, least) for ends in (xs, ys))
        x_is_hub = self.index.fact_degrees.take(xs) >= self.index.fact_degrees.take(ys)
        counts = (
            self._common_neighbours(xs[x_is_hub], ys[x_is_hub], x_arrows, y_arrows)
            + self._common_neighbours(ys[~x_is_hub], xs[~x_is_hub], y_arrows, x_arrows).T
        )
        for a, b, support in _cells(counts, x_arrows, y_arrows, least):
            yield rule.extended(self._short.from_x[a], self._short.from_y[b]), support

    def _chains(self, rule: Rule, xs: Ints, ys: Ints, least: int) -> Iterator[tuple[Rule, int]]:
        chains, supports = chain_supports(
            self.index, xs, ys, range(3, 4), self.joiner.scratch.places
        )
        relations, kept = self.index.relations, supports >= least
        for arrows, support in zip(chains[kept].tolist(), supports[kept].tolist(), strict=True):
            yield chained(rule, [(relations[a // 2], bool(a % 2)) for a in arrows]), support

    def _constants(
        self, rule: Rule, xs: Ints, ys: Ints, least: int, *, through: bool
    ) -> Iterator[tuple[Rule, int]]:
        from sparqlmine.counting.constants import FREE, constant_supports  # SciPy is slow to import

        terms = self.index.edges.terms
        relations = self.index.relations

        @cache
        def atom(start: str, arrow: int, end: int) -> Atom:
            return step(
                start,
                relations[arrow // 2],
                Z if end == FREE else terms[end],
                backward=bool(arrow % 2),
            )

        @cache
        def body(owner: str, first: int, last: int, end: int) -> tuple[Atom, ...]:
            if through:
                return atom(owner, first, FREE), atom(Z, last, end)
            return (atom(owner, last, end),)

        @cache
        def opening(owner: str, constant: int) -> Rule:
            return with_constant(rule, owner, terms[constant])

        for owner in owners(rule):
            ends = (xs, ys) if owner == X else (ys, xs)
            for constant, first, last, end, support in constant_supports(
                self.index, *ends, least, through=through
            ):
                opened = opening(owner, constant)
                atoms = body(owner, first, last, end)
                if opened.head != atoms[0]:
                    yield (
                        opened.extended(*atoms) if opened.body else Rule(opened.head, atoms),
                        support,
                    )

    def _frequent_arrows(self, entities: Ints, least: int) -> Flags:
        counts = np.zeros(self.index.arrows, np.int64)
        kernels.count_arrows(self.index.slots, entities, counts)
        return counts[: self.index.link_arrow] >= least

    def _common_neighbours(self, hubs: Ints, ends: Ints, rows: Flags, columns: Flags) -> Ints:
        hubs, ends = unpack(np.sort(pack(hubs, ends)))
        seen, counts = np.zeros((2, np.count_nonzero(rows), np.count_nonzero(columns)), np.int32)
        numbers, places = (_numbered(rows), _numbered(columns)), self.joiner.scratch.places
        kernels.count_paths(self.index.neighbours, hubs, ends, *numbers, places, seen, counts)
        return counts  # type: ignore[no-any-return]

    def _types(self, rule: Rule, xs: Ints, ys: Ints, least: int) -> Iterator[tuple[Rule, int]]:
        shared = self.index.shared
        pairs = ClassPairs(shared.classes, Counts(shared.cells(pack(xs, ys))))
        for classes, support in pairs.frequent(least, self.index.edges.classes).items():
            yield typed(rule, self.scope.type_predicate, *classes), support

    def _count_typed(self, rules: Sequence[Rule], measure: Measure) -> dict[int, int]:
        found: dict[int, int] = {}
        for common, variants in typed_variants(
            rules, self.scope.type_predicate, self._bare_links
        ).items():
            shared = self.index.shared
            classes = list(variants.values())
            if measure is Measure.SUPPORT or not self._is_bare_link(common):
                cells = Counts(shared.cells(pack(*self.pairs(common, measure))))
            else:
                first, cells = self._link_cells(common, measure)
                classes = classes if first == X else [pair[::-1] for pair in classes]
            found.update(zip(variants, ClassPairs(shared.classes, cells).of(classes), strict=True))
        return found

    def _link_cells(self, rule: Rule, measure: Measure) -> tuple[str, Counts]:
        """The cells of the links that a bare link rule counts, after the variable, ?x or ?y, whose
        signature is first in each cell."""
        shared, source = self.index.shared, rule.body[0].subject
        if measure is Measure.BODY_SIZE:
            return source, shared.link_cells
        start, entities = self._starts(rule, measure)
        batches = shared.links.around(entities, ALONG + (start != source))
        return start, Counts.of_batches(shared.cells(pairs) for pairs, _ in batches)


def _on_edges(edges: Edges, scope: Scope) -> IndexEngine:
    return IndexEngine(Index(edges), scope)


def _numbered(chosen: Flags) -> Ints:
    """0, 1, 2 and so on at the chosen places, and -1 at the others."""
    places = np.flatnonzero(chosen)
    numbers = np.full(len(chosen), -1, np.int32)
    numbers[places] = np.arange(len(places))
    return numbers


def _cells(counts: Ints, rows: Flags, columns: Flags, least: int) -> Iterator[tuple[int, int, int]]:
    """The row, column and count of each cell that reaches `least`, in the first numbering."""
    row, column = np.nonzero(counts >= least)
    return zip(
        np.flatnonzero(rows)[row].tolist(),
        np.flatnonzero(columns)[column].tolist(),
        counts[row, column].tolist(),
        strict=True,
    )
