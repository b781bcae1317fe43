"""An engine that answers each request only once, for a graph that gets many questions."""

from collections.abc import Sequence
from functools import cache

from sparqlmine.counting.protocol import Engine
from sparqlmine.rules.rule import Rule
from sparqlmine.rules.sparql import Measure


class RememberingEngine:
    def __init__(self, engine: Engine) -> None:
        self._engine, self.scope, self.relations = engine, engine.scope, engine.relations
        self.refine = cache(engine.refine)
        self._counts: dict[Measure, dict[Rule, int]] = {measure: {} for measure in Measure}

    def count(
        self, rules: Sequence[Rule], measure: Measure, limits: Sequence[int] | None = None
    ) -> list[int]:
        """The counts are exact, whatever the limits."""
        known = self._counts[measure]
        if lacking := [rule for rule in rules if rule not in known]:
            known.update(zip(lacking, self._engine.count(lacking, measure), strict=True))
        return [known[rule] for rule in rules]
