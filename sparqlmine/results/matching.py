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
from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.database import Row
from sparqlmine.sources.query_splitting import counting, in_parts
from sparqlmine.terms.names import Names

if TYPE_CHECKING:
    from sparqlmine.counting.index_engine import IndexEngine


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
            pairs = self._open_links(
                Rule(rule.head._replace(predicate=""), rule.body, rule.unequal)
            )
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

    def conclusions(self, rules: Sequence[Rule]) -> list[Ints]:
        for rule in rules:
            first = {row[:2]: row for row in sorted(self._proposed(rule), reverse=True)}
            columns = self._numbered(list(first.values()), 2 + len(rule.extra_variables))
            pairs = pack(columns[0], columns[1])
            order = np.argsort(pairs)
            self._matches[rule] = pairs[order], columns[2:, order]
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

    def _proposed(self, rule: Rule) -> list[Row]:
        loops = takes_loops(self._view.relations[rule.head.predicate])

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
