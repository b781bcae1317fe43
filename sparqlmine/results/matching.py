"""Finds what rules conclude, with either engine."""

import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Protocol

import numpy as np

from sparqlmine.counting.protocol import Engine, typed_variants
from sparqlmine.counting.sparql_engine import SparqlEngine
from sparqlmine.graph.edges import RelationSize
from sparqlmine.rules.rule import Rule, X, Y
from sparqlmine.rules.sparql import Measure, predictions_query
from sparqlmine.rules.syntax import rule_text
from sparqlmine.runtime.arrays import Flags, Ints, contains, flags_at, pack, unpack
from sparqlmine.runtime.building import built_once, cached_once
from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.database import Row
from sparqlmine.sources.query_splitting import counting, in_parts
from sparqlmine.sources.store import StoreDatabase
from sparqlmine.terms.names import Names

if TYPE_CHECKING:
    from sparqlmine.counting.index_engine import IndexEngine

_FEW_LINKS = 2_000_000


def takes_loops(size: RelationSize) -> bool:
    """Whether r(a, a) may be proposed. A few stray loops would let thousands through."""
    return 20 * size.loops >= size.facts


class Matcher(Protocol):
    """Entities are numbers into `terms`, and pairs are packed."""

    @property
    def terms(self) -> Sequence[str]: ...

    def conclusions(self, rules: Sequence[Rule]) -> list[Ints]:
        """For each of one head's rules, the distinct pairs that it proposes."""

    def bindings(self, rule: Rule, pairs: Ints) -> Ints:
        """For pairs that the rule proposes, a row of values for each of its extra variables.

        Of several bindings, this is the first in the order of the IRIs.
        """

    def values(self, relation: str, subjects: Ints) -> Ints:
        """The pairs of the relation's facts about these subjects, sorted."""


def matcher_for(engine: Engine, *, on_open_links: bool) -> Matcher:
    if isinstance(engine, SparqlEngine):
        return SparqlMatcher(engine, on_open_links)
    return IndexMatcher(engine, on_open_links)  # type: ignore[arg-type]


class IndexMatcher:
    def __init__(self, engine: "IndexEngine", on_open_links: bool) -> None:
        self._engine, self._only_links = engine, on_open_links
        self._edges = engine.index.edges
        self.terms = self._edges.terms
        self._open_links = lru_cache(1024)(partial(_on_open_links, engine))

    def conclusions(self, rules: Sequence[Rule]) -> list[Ints]:
        found: dict[int, Ints] = {}
        for common, variants in typed_variants(rules, self._engine.scope.type_predicate).items():
            pairs = self._proposed(common)
            xs, ys = unpack(pairs)
            x_in = {c: self._is_member(c)[xs] for c in {c for c, _ in variants.values()}}
            y_in = {d: self._is_member(d)[ys] for d in {d for _, d in variants.values()}}
            found |= {place: pairs[x_in[c] & y_in[d]] for place, (c, d) in variants.items()}
        return [found[p] if p in found else self._proposed(rule) for p, rule in enumerate(rules)]

    def bindings(self, rule: Rule, pairs: Ints) -> Ints:
        return self._engine.joiner.matches(rule, *unpack(pairs))[2:]

    def values(self, relation: str, subjects: Ints) -> Ints:
        facts = self._edges.facts.get(relation, self._edges.types)  # the only other head
        return facts[contains(subjects, facts >> 32)]

    def _is_member(self, of_class: str) -> Flags:
        return flags_at(self._edges.members.get(of_class, np.zeros(0, int)), len(self.terms))

    def _proposed(self, rule: Rule) -> Ints:
        head = rule.head.predicate
        if self._only_links:  # then the head plays no part, and many heads share a body
            pairs = self._open_links(rule.with_any_head())
        else:
            pairs = body_pairs(self._engine, rule)
            pairs = pairs[~contains(self._edges.facts[head], pairs)]
        if takes_loops(self._edges.relations[head]):
            return pairs
        xs, ys = unpack(pairs)
        return pairs[np.flatnonzero(xs != ys)]


def _on_open_links(engine: "IndexEngine", rule: Rule) -> Ints:
    pairs = body_pairs(engine, rule)
    return pairs[engine.index.edges.are_open_links(pairs)]


def body_pairs(engine: "IndexEngine", rule: Rule) -> Ints:
    """The pairs for which the body holds, sorted."""
    if (found := engine.beside_links(rule, Measure.BODY_SIZE)) is not None:
        return np.sort(pack(*found), kind="stable")  # which is quick if they are in order
    joiner = engine.joiner
    if rule.constant and engine.index.id_of(rule.constant) < 0:
        return np.zeros(0, np.int64)
    start = min(sorted(rule.head.variables), key=lambda end: len(joiner.starts(rule, end)))
    return np.sort(pack(*joiner.pairs(rule, start, joiner.starts(rule, start))))


class SparqlMatcher:
    def __init__(self, engine: SparqlEngine, on_open_links: bool) -> None:
        self._engine, self._view, self._on_open_links = engine, engine.view, on_open_links
        self.terms: list[str] = []
        self._ids: dict[str, int] = {}
        self._lock = threading.Lock()
        self._matches: dict[Rule, tuple[Ints, Ints]] = {}
        self._on_links = cached_once(self._matched)
        self._members = cached_once(self._members_of)

    def conclusions(self, rules: Sequence[Rule]) -> list[Ints]:
        if self._has_few_links:
            type_predicate = self._engine.scope.type_predicate
            for common, variants in typed_variants(rules, type_predicate).items():
                loops = takes_loops(self._view.relations[common.head.predicate])
                pairs, values = self._on_links((common.with_any_head(), loops))
                xs, ys = unpack(pairs)
                for place, (c, d) in variants.items():
                    fits = contains(self._members(c), xs) & contains(self._members(d), ys)
                    self._matches[rules[place]] = pairs[fits], values[:, fits]
        for rule in rules:
            if rule not in self._matches:
                loops = takes_loops(self._view.relations[rule.head.predicate])
                self._matches[rule] = self._matched((rule, loops))
        return [self._matches[rule][0] for rule in rules]

    def bindings(self, rule: Rule, pairs: Ints) -> Ints:
        proposed, values = self._matches[rule]
        return values[:, np.searchsorted(proposed, pairs)]

    def values(self, relation: str, subjects: Ints) -> Ints:
        dialect = self._view.dialect
        fact = f"{dialect.atom(X, relation, Y)} {dialect.guard(Y)}"

        def ask(some: Sequence[str]) -> list[Row]:
            return self._view.database.select(query("values", subjects=iri_list(some), fact=fact))

        with counting(f"the known values of <{relation}>"):
            parts = in_parts(ask, sorted(self.terms[subject] for subject in subjects.tolist()))
            rows = [row for part in parts for row in part]
        return np.sort(pack(*self._numbered(rows, 2)))

    @built_once
    def _has_few_links(self) -> bool:
        """Then a body's open links are fetched once, for all heads and classes that go with it."""
        is_local = isinstance(self._view.database, StoreDatabase)
        return self._on_open_links and is_local and self._view.link_count <= _FEW_LINKS

    def _members_of(self, name: str) -> Ints:
        members = self._view.members(name) if self._engine.scope.is_class(name) else []
        return np.sort(self._numbered([(member,) for member in members], 1)[0])

    def _matched(self, rule_and_loops: tuple[Rule, bool]) -> tuple[Ints, Ints]:
        """The sorted pairs that a rule proposes, and their first bindings."""
        rule, loops = rule_and_loops
        rows = self._proposed(rule, loops)
        if rule.extra_variables:
            rows = list({row[:2]: row for row in sorted(rows, reverse=True)}.values())
        columns = self._numbered(rows, 2 + len(rule.extra_variables))
        pairs = pack(columns[0], columns[1])
        order = np.argsort(pairs)
        return pairs[order], columns[2:, order]

    def _proposed(self, rule: Rule, loops: bool) -> list[Row]:
        def ask(within: str) -> list[Row]:
            text = predictions_query(
                rule,
                self._view.dialect,
                loops=loops,
                on_open_links=self._on_open_links,
                within=within,
            )
            return self._view.database.select_costly(text)

        with counting(f"the conclusions of `{rule_text(rule, Names().short)}`"):
            start = min(rule.head.variables)
            parts = self._engine.split(
                ask, next(a for a in rule.body if start in a.variables), start
            )
            return [row for part in parts for row in part]

    def _numbered(self, rows: list[tuple[str, ...]], width: int) -> Ints:
        with self._lock:
            for iri in {iri for row in rows for iri in row}.difference(self._ids):
                self._ids[iri] = len(self.terms)
                self.terms.append(iri)
        ids = [self._ids[iri] for row in rows for iri in row]
        return np.array(ids, np.int32).reshape(-1, width).T
