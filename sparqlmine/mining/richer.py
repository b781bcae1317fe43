"""The rule languages that are mined on request: with constants, with classes, and longer."""

from dataclasses import dataclass

from sparqlmine.counting.protocol import Engine, Refinement, aimed
from sparqlmine.mining.languages import Candidates, Language, closed_rules, refined, supported
from sparqlmine.rules.rule import Rule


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


def constant_rules(engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
    """a(x,d) ⇒ h(x,c) and a(x,z) ⇒ h(x,c); and the same for h(c,y)."""
    return _with_constants(engine, head, Refinement.CONSTANT, min_support) if max_atoms > 1 else {}


def constant_path_rules(engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
    """a(x,z) ∧ b(z,d) ⇒ h(x,c), where b is no inverse; and the same for h(c,y)."""
    if max_atoms < 3:
        return {}
    return _with_constants(engine, head, Refinement.CONSTANT_PATH, min_support)


def _with_constants(engine: Engine, head: str, refinement: Refinement, least: int) -> Candidates:
    found, recounted = {}, []
    seed = aimed(Rule.empty(head), engine.scope)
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


def richer_languages(*, constants: bool, types: bool, max_atoms: int) -> tuple[Language, ...]:
    """What is searched after AMIE's rules, the cheapest and most useful first."""
    stages: list[tuple[bool, Language]] = [
        (constants, constant_rules),
        (types, typed_rules),
        (max_atoms > 3, Longer(closed_rules, bare_head)),
        (constants, constant_path_rules),
    ]
    return tuple(language for wanted, language in stages if wanted)
