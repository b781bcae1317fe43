"""The rules that each scorer uses, on links and on facts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sparqlmine.counting.protocol import Engine, aimed, measured
from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.mining import languages, thresholds
from sparqlmine.mining.budget import Budget, Reach
from sparqlmine.mining.languages import Language
from sparqlmine.mining.richer import Longer, OnlyTyped, richer_languages
from sparqlmine.mining.search import Search, rules_of_heads
from sparqlmine.rules.rule import MeasuredRule, Rule
from sparqlmine.runtime.workers import Workers
from sparqlmine.schema.ontology import Ontology

ScorerName = Literal["calibrated", "noisy-or", "max"]
RulesByHead = dict[str, list[MeasuredRule]]


@dataclass(frozen=True)
class Method:
    """A scorer, with the search for the rules that make its candidates."""

    scorer: ScorerName
    on_links: bool
    """Propose only for unsemantified links."""
    search: Search
    seed: int = 0
    given: tuple[Rule, ...] | None = None
    """Rules to apply in place of those that the search would find."""
    budget: Budget | None = None
    with_rule_evidence: bool = True
    """False keeps from the model which rules made its candidates, to measure what they add."""
    flags: tuple[str, ...] = ()
    """The options by which the search differs from the usual one."""

    @classmethod
    def usual(
        cls,
        scorer: ScorerName,
        on_links: bool,
        heads: tuple[str, ...],
        limits: dict[str, float],
        seed: int,
        *,
        constants: bool = False,
        types: bool = False,
    ) -> "Method":
        """The scorer with the rules that suit it. `limits` replaces some of their thresholds."""
        if scorer not in ("calibrated", "noisy-or", "max"):
            raise UsageError(f"There is no scorer {scorer!r}. Choose calibrated, noisy-or or max.")
        if on_links and (constants or types):
            raise UsageError(
                "--constants and --types are not for links. Drop them, or use predict."
            )
        learns = scorer == "calibrated"
        if on_links:
            search = _search_on_links(heads, limits, learns=learns)
        else:
            defaults = thresholds.LEARNING_ON_FACTS if learns else thresholds.AMIE
            chosen = defaults.replacing(**limits)
            richer = richer_languages(
                constants=constants,
                types=types,
                max_atoms=chosen.max_atoms,
                has_min_support="min_support" in limits,
            )
            search = Search(languages.closed_rules, chosen, heads, richer=richer)
        flags = [f"--{name.replace('_', '-')} {value}" for name, value in sorted(limits.items())]
        if constants:
            flags.append("--constants")
        if types:
            flags.append("--types")
        return cls(scorer, on_links, search, seed, flags=tuple(flags))

    def searching(self, **changes: object) -> "Method":
        """The same method with some fields of its `Search` changed."""
        return replace(self, search=replace(self.search, **changes))  # type: ignore[arg-type]

    def without_mirrors(self, graph: Graph) -> "Method":
        """The method that learns nothing for the relations that only restate another."""
        if self.given is not None:
            return self.searching(mirrors=frozenset())
        sizes = {name: size for name, size in graph.relations.items() if graph.scope.is_head(name)}
        mirrors = Ontology(graph.catalogue, graph.scope).mirrors(sizes)
        return self.searching(mirrors=frozenset(mirrors))

    def heads(self, engine: Engine) -> list[str]:
        """The relations for which the method proposes facts."""
        if self.given is None:
            return self.search.large_heads(engine)
        heads = {rule.head.predicate for rule in self.given}
        return sorted(heads.intersection(self.search.heads or heads, engine.relations))

    def within_budget(
        self, engine: Engine, jobs: int, searches: int = 1
    ) -> tuple["Method", RulesByHead | None, Reach | None]:
        """The method cut down so that this many searches fit its budget, with the rules found on
        the way and how far the search got. Without a budget nothing is searched."""
        if not self.budget or self.given is not None:
            return self, None, None
        budget = replace(
            self.budget, seconds=self.budget.seconds and self.budget.seconds / searches
        )
        search, mined, reach = self.search.within(budget, engine, jobs)
        by_head: RulesByHead = {head: [] for head in self.heads(engine)}
        for one in mined:
            by_head[one.rule.head.predicate].append(one)
        return replace(self, search=search, budget=None), by_head, reach

    def rules_by_head(self, engine: Engine, heads: Sequence[str], workers: Workers) -> RulesByHead:
        """The rules of each of these relations, found in parallel."""
        found = rules_of_heads(self.rules_of, engine, heads, workers)
        return dict(zip(heads, found, strict=True))

    def rules_of(self, engine: Engine, head: str) -> list[MeasuredRule]:
        """One relation's rules: mined, or else the given ones, counted on this graph."""
        if self.given is None:
            return self.search.rules_of(engine, head)
        rules = [aimed(rule, engine.scope) for rule in self.given if rule.head.predicate == head]
        return list(filter(self.search.thresholds.admits, measured(engine, rules)))


def _search_on_links(heads: tuple[str, ...], limits: dict[str, float], *, learns: bool) -> Search:
    language = languages.open_link_rules if learns else languages.typed_link_rules
    defaults = thresholds.LEARNING_ON_LINKS if learns else thresholds.PAPER
    search = Search(language, defaults.replacing(**limits), heads)
    if search.thresholds.max_atoms > 3:
        longer: Language = Longer(languages.link_rules, languages.link_rules)
        search = replace(search, richer=(longer if learns else OnlyTyped(longer),))
    if learns:
        # This rule is there to widen the field, so it needs no confidence of its own.
        lenient = defaults.replacing(**{"min_pca": 0.0, **limits})
        search = replace(search, also=Search(languages.known_object_rule, lenient))
    return search
