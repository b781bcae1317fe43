"""Puts rules and a scorer together, and runs them head by head."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Generic, Literal, TypeVar

from sparqlmine.counting.protocol import Engine, aimed, measured
from sparqlmine.counting.sparql_engine import SparqlEngine
from sparqlmine.errors import UsageError
from sparqlmine.mining import languages, thresholds
from sparqlmine.mining.budget import Budget, Reach
from sparqlmine.mining.languages import Language
from sparqlmine.mining.richer import Longer, OnlyTyped, richer_languages
from sparqlmine.mining.search import Search
from sparqlmine.mining.workers import Workers
from sparqlmine.parallel import run_tasks
from sparqlmine.prediction.companions import find_doubles
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.matching import Matcher, matcher_for
from sparqlmine.predictions.scores import FORMULAS, LEAST_EXAMPLES, Scores, expected_rounds
from sparqlmine.rules.rule import MeasuredRule, Rule, best_first

if TYPE_CHECKING:
    from sparqlmine.counting.index_engine import IndexEngine
    from sparqlmine.prediction.calibration import CalibratedScorer

ScorerName = Literal["calibrated", "noisy-or", "max"]
Kept = TypeVar("Kept")

_TOO_LITTLE = (
    f"Too little to learn from (the rules find fewer than {LEAST_EXAMPLES} hidden facts "
    "again), so each confidence is a cautious lower bound from the best rule."
)


@dataclass(frozen=True)
class Method:
    scorer: ScorerName
    on_links: bool
    """Propose only for unsemantified links."""
    search: Search
    seed: int = 0
    given: tuple[Rule, ...] | None = None
    """Rules to apply in place of those that the search would find."""
    with_rule_evidence: bool = True
    budget: Budget | None = None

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

        language, defaults = {
            (True, True): (languages.open_link_rules, thresholds.LEARNING_ON_LINKS),
            (True, False): (languages.closed_rules, thresholds.LEARNING_ON_FACTS),
            (False, True): (languages.typed_link_rules, thresholds.PAPER),
            (False, False): (languages.closed_rules, thresholds.AMIE),
        }[scorer == "calibrated", on_links]
        search = Search(language, defaults.replacing(**limits), heads)
        atoms = search.thresholds.max_atoms
        if not on_links:
            search = replace(
                search, richer=richer_languages(constants=constants, types=types, max_atoms=atoms)
            )
        elif constants or types:
            raise UsageError(
                "--constants and --types are not for links. Drop them, or use predict."
            )
        elif atoms > 3:
            longer: Language = Longer(languages.link_rules, languages.link_rules)
            search = replace(
                search, richer=(longer if scorer == "calibrated" else OnlyTyped(longer),)
            )
        if scorer == "calibrated" and on_links:
            # This rule is there to widen the field, so it needs no confidence of its own.
            lenient = defaults.replacing(**{"min_pca": 0.0, **limits})
            search = replace(search, also=Search(languages.known_object_rule, lenient))
        return cls(scorer, on_links, search, seed)

    def without_heads(self, mirrors: frozenset[str]) -> "Method":
        return replace(self, search=replace(self.search, mirrors=mirrors))

    def heads(self, engine: Engine) -> list[str]:
        if self.given is None:
            return self.search.large_heads(engine)
        heads = {rule.head.predicate for rule in self.given}
        return sorted(heads.intersection(self.search.heads or heads, engine.relations))

    def rules_by_head(
        self, engine: Engine, heads: Sequence[str], workers: Workers
    ) -> dict[str, list[MeasuredRule]]:
        found = workers.for_heads(self.rules_of, engine, heads, "Mining rules")
        return dict(zip(heads, found, strict=True))

    def rules_of(self, engine: Engine, head: str) -> list[MeasuredRule]:
        if self.given is None:
            return self.search.rules_of(engine, head)
        counted = measured(
            engine,
            [aimed(rule, engine.scope) for rule in self.given if rule.head.predicate == head],
        )
        return list(filter(self.search.thresholds.admits, counted))


@dataclass(frozen=True)
class Outcome(Generic[Kept]):
    scorer: str
    """The one that made the numbers: `bound` if the calibrated one had too little to go by."""
    note: str
    rules: list[MeasuredRule]
    terms: list[str]
    reach: Reach | None
    kept: list[Kept]


def apply_method(
    method: Method,
    engine: Engine,
    indexed: Callable[[], "IndexEngine"],
    keep: Callable[[Conclusions, Scores, Matcher], Kept],
    workers: Workers,
) -> Outcome[Kept]:
    """Score what each head's rules conclude, and hold on only to what `keep` makes of it.

    `indexed` gives the same graph in memory, and is called only if a scorer must learn from it.
    """
    if method.scorer == "calibrated":
        doubles = find_doubles(engine, method.search.mirrors)
        method = replace(method, search=replace(method.search, doubles=doubles))
    heads, reach, mined = method.heads(engine), None, None
    if method.budget and method.given is None:
        budget = method.budget
        if budget.seconds and method.scorer == "calibrated":  # which mines again in every round
            facts = sum(engine.relations[head].facts for head in heads)
            budget = replace(budget, seconds=budget.seconds / (2 + expected_rounds(facts)))
        search, mined, reach = method.search.within(budget, engine, workers.jobs)
        method = replace(method, search=search, budget=None)
    learned = (
        _learned(method, heads, engine, indexed, workers) if method.scorer == "calibrated" else None
    )
    name, note = str(method.scorer), ""
    if learned is None and name == "calibrated":
        name, note = "bound", _TOO_LITTLE
        # The widest rules are of use only to a scorer that can weed them out.
        method = replace(method, search=replace(method.search, also=None))
    matcher = matcher_for(learned.engine if learned else engine, on_open_links=method.on_links)
    conclude = learned.conclude if learned else partial(Conclusions.of, matcher=matcher)
    scorer, by_head = learned or FORMULAS[name], defaultdict[str, list[MeasuredRule]](list)
    if mined is None or name == "bound":
        by_head.update(method.rules_by_head(engine, heads, workers))
    else:
        for one in mined:
            by_head[one.rule.head.predicate].append(one)

    def work(head: str) -> list[Kept]:
        conclusions = conclude(head, by_head[head])
        return [keep(conclusions, scorer(conclusions), matcher)] if len(conclusions.pairs) else []

    done = run_tasks(work, heads, workers.jobs, "Applying rules")
    rules = best_first(chain.from_iterable(by_head.values()))
    return Outcome(name, note, rules, matcher.terms, reach, [one for kept in done for one in kept])


def _learned(
    method: Method,
    heads: list[str],
    engine: Engine,
    indexed: Callable[[], "IndexEngine"],
    workers: Workers,
) -> "CalibratedScorer | None":
    """None if there is too little to learn from."""
    if sum(engine.relations[head].facts for head in heads) < LEAST_EXAMPLES:
        return None
    from sparqlmine.prediction.calibration import CalibratedScorer, Lesson

    in_memory = indexed() if isinstance(engine, SparqlEngine) else engine
    find_rules = partial(method.rules_by_head, workers=workers)
    lesson = Lesson(find_rules, heads, method.on_links, method.seed, method.with_rule_evidence)
    scorer = CalibratedScorer(in_memory, lesson)  # type: ignore[arg-type]
    return scorer if scorer.learn(workers.jobs) else None
