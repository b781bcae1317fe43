"""The rule languages that are mined on request: with constants, with classes, and longer."""

from dataclasses import dataclass

from sparqlmine.counting.protocol import Engine, Refinement, aimed
from sparqlmine.mining.languages import Candidates, Language, closed_rules, refined, supported
from sparqlmine.rules.rule import Rule

CONSTANT_SUPPORT = 3
"""The support that a rule with a constant needs, unless the user asks for another. Any two facts
about one entity make such a rule with a support of 1, and chance makes many with a support of 2."""


def typed_rules(engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
    """AMIE's rules, and each of them with a class for x and one for y."""
    plain = closed_rules(engine, head, min_support, max_atoms)
    return plain | refined(engine, plain, Refinement.TYPES, min_support)


@dataclass(frozen=True)
class OnlyTyped:
    """A language's rules with a class for x and one for y."""

    language: Language

    def __call__(self, engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
        plain = self.language(engine, head, min_support, max_atoms)
        return refined(engine, plain, Refinement.TYPES, min_support)


@dataclass(frozen=True)
class ConstantRules:
    """Rules for h(x,c), and the same for h(c,y).

    The body is a(x,d) or a(x,z). With `through`, it is a(x,z) ∧ b(z,d), where b is no inverse.
    """

    min_support: int
    through: bool

    def __call__(self, engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
        if max_atoms < (3 if self.through else 2):
            return {}
        refinement = Refinement.CONSTANT_PATH if self.through else Refinement.CONSTANT
        seed, least = aimed(Rule.empty(head), engine.scope), max(min_support, self.min_support)
        found, recounted = {}, []
        for rule, support in engine.refine(seed, refinement, least).items():
            if (guarded := rule.guarded()) is rule:
                found[rule] = support
            else:
                recounted.append(guarded)
        return found | supported(engine, recounted, least)


@dataclass(frozen=True)
class Longer:
    """A language's rules, and those with a body of three atoms whose variables all differ.

    Such a body is a chain, or a shorter body with one more atom on x and y.
    """

    language: Language
    seeds: Language
    """Gives the rules with no body to which the chains are added."""

    def __call__(self, engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
        scope, short = engine.scope, self.language(engine, head, min_support, max_atoms)
        context = scope.link_predicate, scope.type_predicate
        full = [rule for rule in short if sum(a.predicate not in context for a in rule.body) == 2]
        closed = refined(engine, full, Refinement.CLOSING, min_support)
        wider = sorted({rule.with_distinct_variables() for rule in closed})
        seeds = self.seeds(engine, head, min_support, 1)
        return (
            short
            | supported(engine, wider, min_support)
            | refined(engine, seeds, Refinement.CHAIN, min_support)
        )


def bare_head(engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
    return supported(engine, [aimed(Rule.empty(head), engine.scope)], min_support)


def richer_languages(
    *, constants: bool, types: bool, max_atoms: int, has_min_support: bool
) -> tuple[Language, ...]:
    """What is searched after AMIE's rules, the cheapest and most useful first."""
    least = 1 if has_min_support else CONSTANT_SUPPORT
    stages: list[tuple[bool, Language]] = [
        (constants, ConstantRules(least, through=False)),
        (types, typed_rules),
        (max_atoms > 3, Longer(closed_rules, bare_head)),
        (constants, ConstantRules(least, through=True)),
    ]
    return tuple(language for wanted, language in stages if wanted)
