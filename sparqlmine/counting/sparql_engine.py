"""The engine that counts with SPARQL COUNT queries alone."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise, product
from typing import TypeVar

from sparqlmine.counting.protocol import (
    NO_FACTS,
    UNLIMITED,
    Refinement,
    chained,
    functional_variable,
    measure_name,
    owners,
    step,
    typed,
    typed_variants,
    with_constant,
)
from sparqlmine.errors import TooHeavyError
from sparqlmine.graph.edges import RelationSize
from sparqlmine.graph.view import View
from sparqlmine.rules.rule import EXTRA_VARIABLES, Atom, Rule, X, Y, Z
from sparqlmine.rules.sparql import Measure, count_query, pairs_pattern
from sparqlmine.rules.syntax import rule_text
from sparqlmine.runtime.building import cached_once
from sparqlmine.runtime.templates import query
from sparqlmine.sources.database import Row, batches
from sparqlmine.sources.query_splitting import counting, whole_or_in_parts
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Scope

COUNTS_PER_QUERY = 20
_FENCE = 2_000_000_000
_ROWS_PER_LOOKUP = 50
"""Oxigraph reads about so many of a relation's facts in the time that it takes to look one up."""
Result = TypeVar("Result")


class SparqlEngine:
    def __init__(self, view: View, scope: Scope) -> None:
        self.view, self._dialect = view, view.dialect
        self.scope = scope
        self._select = view.database.select
        self._body_sizes = cached_once(
            partial(self._class_pairs, measure=Measure.BODY_SIZE, least=1)
        )

    @property
    def relations(self) -> Mapping[str, RelationSize]:
        return self.view.relations

    def refine(self, rule: Rule, refinement: Refinement, min_support: int) -> dict[Rule, int]:
        if refinement is Refinement.TYPES:
            return {
                typed(rule, self.scope.type_predicate, c, d): support
                for (c, d), support in self._class_pairs(rule, Measure.SUPPORT, min_support).items()
                if self._classes.issuperset((c, d))
            }
        if refinement is Refinement.CHAIN:
            return self._chains(rule, min_support)
        if refinement in (Refinement.CONSTANT, Refinement.CONSTANT_PATH):
            return dict(
                self._constants(rule, min_support, through=refinement is Refinement.CONSTANT_PATH)
            )
        find = self._paths if refinement is Refinement.PATH else self._closings
        return {
            rule.extended(*atoms): support
            for atoms, support in find(rule, min_support).items()
            if atoms[0] != rule.head and atoms[0] not in rule.body
        }

    def count(
        self, rules: Sequence[Rule], measure: Measure, limits: Sequence[int] | None = None
    ) -> list[int]:
        limits = limits or [UNLIMITED] * len(rules)
        counts: dict[int, int] = {}
        for common, places in typed_variants(rules, self.scope.type_predicate).items():
            if measure is Measure.BODY_SIZE:  # many heads share a body
                by_classes = self._body_sizes(common.with_any_head())
            else:
                by_classes = self._class_pairs(common, measure, 1)
            counts |= {place: by_classes.get(classes, 0) for place, classes in places.items()}
        for batch in batches([p for p in range(len(rules)) if p not in counts], COUNTS_PER_QUERY):
            parts = [
                query(
                    "batch_count",
                    count=self._count_query(rules[place], measure, limits[place], ""),
                    place=str(place),
                )
                for place in batch
            ]
            try:
                rows = self._select(query("batch", counts="\nUNION\n".join(parts)), len(batch))
                counts |= {int(place): int(count) for place, count in rows if count}
            except TooHeavyError:
                pass
            counts |= {
                p: self._count_alone(rules[p], measure, limits[p]) for p in batch if p not in counts
            }
        return [counts[place] for place in range(len(rules))]

    def split(self, ask: Callable[[str], Result], atom: Atom, variable: str) -> Iterator[Result]:
        """Ask once; or if that is too heavy, for a few entities of an atom's end at a time."""

        def entities() -> list[str]:
            pattern = f"{self._dialect.atom(*atom)} {self._dialect.guard(variable)}"
            return [
                iri for (iri,) in self._select(query("ends", variable=variable, pattern=pattern))
            ]

        return whole_or_in_parts(ask, variable, entities)

    def _split(
        self, ask: Callable[[str], Result], rule: Rule, measure: Measure, what: str
    ) -> Iterator[Result]:
        """Each pair has one functional end, so the counts of the parts add up."""
        variable = functional_variable(self, rule)
        atoms = rule.body if measure is Measure.BODY_SIZE else (rule.head,)
        name = measure_name(measure)
        with counting(f"the {name} of {what}`{rule_text(rule, Names().short).strip()}`"):
            yield from self.split(ask, next(a for a in atoms if variable in a.variables), variable)

    def _count_query(self, rule: Rule, measure: Measure, limit: int, within: str) -> str:
        functional = functional_variable(self, rule)
        scanned = not within and self._is_best_scanned(rule, measure)
        return count_query(rule, measure, functional, self._dialect, limit, within, scanned=scanned)

    def _is_best_scanned(self, rule: Rule, measure: Measure) -> bool:
        """Whether Oxigraph had better read a body's two relations whole than look them up.

        With a third atom, it would have to keep all matches of the first two in memory.
        """
        if not self._dialect.for_oxigraph or measure is Measure.SUPPORT or len(rule.body) != 2:
            return False
        sizes = [self.relations.get(a.predicate, NO_FACTS).facts for a in (rule.head, *rule.body)]
        return not rule.constant and max(sizes[1:]) <= _ROWS_PER_LOOKUP * min(sizes)

    def _count_alone(self, rule: Rule, measure: Measure, limit: int) -> int:
        def ask(within: str) -> int:
            return self.view.database.count(self._count_query(rule, measure, limit, within))

        total = 0
        for part in self._split(ask, rule, measure, ""):
            if (total := total + part) >= limit:
                break
        return total

    def _grouped(
        self, template: str, rule: Rule, measure: Measure, least: int, **parts: str
    ) -> dict[Row, int]:
        """The groups of a query on the rule's pairs whose count reaches `least`."""

        def ask(within: str) -> list[Row]:
            pairs = pairs_pattern(
                rule, measure, functional_variable(self, rule), self._dialect, within
            )
            having = "" if within or least < 2 else f"HAVING (COUNT(*) >= {least})"
            return self.view.database.select_costly(
                query(template, pairs=pairs, having=having, **parts)
            )

        totals: Counter[Row] = Counter()
        for rows in self._split(ask, rule, measure, "the refinements of "):
            totals.update({row[:-1]: int(row[-1]) for row in rows})
        return {group: total for group, total in totals.items() if total >= least}

    def _closings(self, rule: Rule, least: int) -> dict[tuple[Atom, ...], int]:
        fact = self._dialect.any_fact
        found = self._grouped(
            "closing_supports",
            rule,
            Measure.SUPPORT,
            least,
            forward=fact(X, "?a", Y),
            backward=fact(Y, "?a_back", X),
        )
        return {(step(X, a or back, Y, backward=not a),): n for (a, back), n in found.items()}

    def _paths(self, rule: Rule, least: int) -> dict[tuple[Atom, ...], int]:
        steps, start = min(
            (self._first_steps[end].get(rule.head.predicate, 0), end) for end in (X, Y)
        )
        end, fact = Y if start == X else X, self._dialect.any_fact
        hashed = self._dialect.for_oxigraph
        found = self._grouped(
            "path_supports_hashed" if hashed else "path_supports",
            rule,
            Measure.SUPPORT,
            least,
            end=end,
            fence=f"LIMIT {_FENCE}" if 0 < steps < _FENCE // 2 else "",
            first=fact(start, "?a", Z, Z),
            first_back=fact(Z, "?a_back", start, Z),
            second=fact(Z, "?b", end),
            second_back=fact(end, "?b_back", Z),
        )
        return {
            (
                step(start, a or a_back, Z, backward=not a),
                step(Z, b or b_back, end, backward=not b),
            ): n
            for (a, a_back, b, b_back), n in found.items()
        }

    def _chains(self, rule: Rule, least: int) -> dict[Rule, int]:
        fact, parts, nodes = self._dialect.any_fact, {}, (X, *EXTRA_VARIABLES[:2], Y)
        for name, letter, (start, end) in zip(
            ("first", "second", "third"), "abc", pairwise(nodes), strict=True
        ):
            parts[name] = fact(start, f"?{letter}", end, end)
            parts[f"{name}_back"] = fact(end, f"?{letter}_back", start, end)
        return {
            chained(
                rule, [(a or back, not a) for a, back in zip(row[::2], row[1::2], strict=True)]
            ): n
            for row, n in self._grouped(
                "chain_supports", rule, Measure.SUPPORT, least, **parts
            ).items()
        }

    def _constants(self, rule: Rule, least: int, *, through: bool) -> Iterator[tuple[Rule, int]]:
        fact = self._dialect.any_fact
        last_step = self.view.with_literals.any_fact
        for owner, grouped in product(owners(rule), ["?b ?d"] if through else [Z, ""]):
            found = self._grouped(
                "constant_supports",
                rule,
                Measure.SUPPORT,
                least,
                constant=Y if owner == X else X,
                grouped=grouped,
                first=(last_step if grouped == Z else fact)(owner, "?a", Z, Z),
                first_back=fact(Z, "?a_back", owner, Z),
                second=last_step(Z, "?b", "?d", "?d") if through else "",
            )
            for (constant, a, back, *rest), support in found.items():
                body = [step(owner, a or back, rest[0] if len(rest) == 1 else Z, backward=not a)]
                body += [Atom(Z, *rest)] if through else []
                if (opened := with_constant(rule, owner, constant)).head != body[0]:
                    yield opened.extended(*body), support

    def _class_pairs(self, rule: Rule, measure: Measure, least: int) -> dict[Row, int]:
        member = self._dialect.member
        template = "class_pairs_in_steps" if self._dialect.for_oxigraph else "class_pairs"
        return self._grouped(
            template, rule, measure, least, x_type=member(X, "?c"), y_type=member(Y, "?d")
        )

    @cached_property
    def _classes(self) -> set[str]:
        return set(self.view.classes)

    @cached_property
    def _first_steps(self) -> dict[str, dict[str, int]]:
        """For each end and relation, how many rows the first step of a path query yields."""
        fact = self._dialect.any_fact
        steps: dict[str, dict[str, int]] = {X: {}, Y: {}}
        for end in (X, Y):
            text = query(
                "fan_out",
                end=end,
                outgoing=fact(end, "?a", Z, Z),
                incoming=fact(Z, "?a", end, Z),
                fact=fact(X, "?h", Y),
            )
            with suppress(TooHeavyError):  # it only guides the choice of a query
                steps[end] = {relation: int(total) for relation, total in self._select(text)}
        return steps
