"""The engine that counts with SPARQL COUNT queries alone."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from sparqlmine.counting.protocol import (
    Refinement,
    functional_variable,
    step,
    typed,
    typed_variants,
)
from sparqlmine.graph.database import batches
from sparqlmine.graph.edges import RelationSize
from sparqlmine.graph.scope import Scope
from sparqlmine.graph.view import View
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z
from sparqlmine.rules.sparql import Measure, count_query, pairs_pattern
from sparqlmine.templates import query

COUNTS_PER_QUERY = 20


class SparqlEngine:
    def __init__(self, view: View, scope: Scope) -> None:
        self.view, self._dialect = view, view.dialect
        self.scope = scope
        self._select = view.database.select

    @property
    def relations(self) -> Mapping[str, RelationSize]:
        return self.view.relations

    def refine(self, rule: Rule, refinement: Refinement, min_support: int) -> dict[Rule, int]:
        if refinement is Refinement.TYPES:
            return {
                typed(rule, self.scope.type_predicate, *classes): support
                for classes, support in self._class_pairs(rule, Measure.SUPPORT).items()
                if support >= min_support and self._classes.issuperset(classes)
            }
        found = self._paths(rule) if refinement is Refinement.PATH else self._closings(rule)
        return {
            rule.extended(*atoms): support
            for atoms, support in found.items()
            if support >= min_support and atoms[0] != rule.head and atoms[0] not in rule.body
        }

    def count(
        self, rules: Sequence[Rule], measure: Measure, limits: Sequence[int] | None = None
    ) -> list[int]:
        counts: dict[int, int] = {}
        for common, places in typed_variants(rules, self.scope.type_predicate).items():
            by_classes = self._class_pairs(common, measure)
            counts |= {place: by_classes.get(classes, 0) for place, classes in places.items()}
        for batch in batches([p for p in range(len(rules)) if p not in counts], COUNTS_PER_QUERY):
            parts = []
            for place in batch:
                rule, limit = rules[place], limits[place] if limits else None
                text = count_query(
                    rule, measure, functional_variable(self, rule), self._dialect, limit
                )
                parts.append(query("batch_count", count=text, place=str(place)))
            rows = self._select(query("batch", counts="\nUNION\n".join(parts)))
            counts |= {int(place): int(count) for place, count in rows}
        return [counts[place] for place in range(len(rules))]

    def _pairs(self, rule: Rule, measure: Measure = Measure.SUPPORT) -> str:
        return pairs_pattern(rule, measure, functional_variable(self, rule), self._dialect)

    def _closings(self, rule: Rule) -> dict[tuple[Atom, ...], int]:
        text = query(
            "closing_supports",
            pairs=self._pairs(rule),
            forward=self._dialect.any_fact(X, "?a", Y),
            backward=self._dialect.any_fact(Y, "?a_back", X),
        )
        rows = self._select(text)
        return {(step(X, a or back, Y, backward=not a),): int(n) for a, back, n in rows}

    def _paths(self, rule: Rule) -> dict[tuple[Atom, ...], int]:
        steps, start = min((self._first_steps[end][rule.head.predicate], end) for end in (X, Y))
        end, fact = Y if start == X else X, self._dialect.any_fact
        # Hashing an edge costs about as much as looking up one second step.
        hashed = steps > 2 * sum(size.facts for size in self.relations.values())
        text = query(
            "path_supports_hashed" if hashed else "path_supports",
            pairs=self._pairs(rule),
            first=fact(start, "?a", Z, Z),
            first_back=fact(Z, "?a_back", start, Z),
            second=fact(Z, "?b", end),
            second_back=fact(end, "?b_back", Z),
        )
        return {
            (
                step(start, a or a_back, Z, backward=not a),
                step(Z, b or b_back, end, backward=not b),
            ): int(n)
            for a, a_back, b, b_back, n in self._select(text)
        }

    def _class_pairs(self, rule: Rule, measure: Measure) -> dict[tuple[str, str], int]:
        text = query(
            "class_pairs",
            pairs=self._pairs(rule, measure),
            x_type=self._dialect.member(X, "?c"),
            y_type=self._dialect.member(Y, "?d"),
        )
        return {(x_class, y_class): int(n) for x_class, y_class, n in self._select(text)}

    @cached_property
    def _classes(self) -> set[str]:
        return set(self.view.classes)

    @cached_property
    def _first_steps(self) -> dict[str, dict[str, int]]:
        """For each end and relation, how many rows the first step of a path query yields."""
        fact, steps = self._dialect.any_fact, {}
        for end in (X, Y):
            text = query(
                "fan_out",
                end=end,
                outgoing=fact(end, "?a", Z, Z),
                incoming=fact(Z, "?a", end, Z),
                fact=fact(X, "?h", Y),
            )
            steps[end] = {relation: int(total) for relation, total in self._select(text)}
        return steps
