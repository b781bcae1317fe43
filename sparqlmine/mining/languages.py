"""Rule languages. Each lists the candidate rules of one head that keep a given support.

Support never grows as atoms are added, so only rules that reach it are refined further.
"""

from collections.abc import Callable, Iterable

from sparqlmine.counting.protocol import Engine, Refinement, aimed, known_object, link_atoms
from sparqlmine.rules.rule import Rule, X, Y
from sparqlmine.rules.sparql import Measure

Candidates = dict[Rule, int]
"""Rules with their support."""
Language = Callable[[Engine, str, int, int], Candidates]
"""Takes an engine, a head relation, the least support and the most atoms."""


def closed_rules(engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
    """AMIE's rules. Their bodies are a(x,y), a(x,y) ∧ b(x,y) and a(x,z) ∧ b(z,y)."""
    return _with_bodies(engine, [aimed(Rule.empty(head), engine.scope)], min_support, max_atoms)


def link_rules(engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
    """link(x,y) or link(y,x), alone or with one of AMIE's bodies."""
    found = supported(engine, _bare_link_rules(engine, head), min_support)
    return found | _with_bodies(engine, found, min_support, max_atoms)


def typed_link_rules(engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
    """The paper's semantification rules: link rules with a class for x and one for y."""
    untyped = link_rules(engine, head, min_support, max_atoms)
    return refined(engine, untyped, Refinement.TYPES, min_support)


def open_link_rules(engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
    """The calibrated scorer's rules for links that have no fact yet.

    They are a link alone, with two classes, or with one of AMIE's bodies. A body with a head's
    fact from x to y never holds on such a link, and is left out.
    """
    scope = engine.scope

    def can_hold(rule: Rule) -> bool:
        direct = [a.predicate for a in rule.body if (a.subject, a.object) == (X, Y)]
        return not any(p != scope.link_predicate and scope.is_head(p) for p in direct)

    bare = supported(engine, _bare_link_rules(engine, head), min_support)
    typed = refined(engine, bare, Refinement.TYPES, min_support)
    return bare | typed | _with_bodies(engine, bare, min_support, max_atoms, can_hold)


def known_object_rule(engine: Engine, head: str, min_support: int, max_atoms: int) -> Candidates:
    rule = aimed(known_object(head, engine.scope), engine.scope)
    return supported(engine, [rule], min_support) if max_atoms > 1 else {}


def _bare_link_rules(engine: Engine, head: str) -> list[Rule]:
    return list(map(aimed(Rule.empty(head), engine.scope).extended, link_atoms(engine.scope)))


def supported(engine: Engine, rules: list[Rule], min_support: int) -> Candidates:
    supports = zip(rules, engine.count(rules, Measure.SUPPORT), strict=True)
    return {rule: support for rule, support in supports if support >= min_support}


def _with_bodies(
    engine: Engine,
    seeds: Iterable[Rule],
    min_support: int,
    max_atoms: int,
    is_wanted: Callable[[Rule], bool] | None = None,
) -> Candidates:
    """`is_wanted` chooses among the rules that gain an atom between x and y."""

    def closed(rules: Iterable[Rule]) -> Candidates:
        found = refined(engine, rules, Refinement.CLOSING, min_support)
        return {rule: found[rule] for rule in filter(is_wanted, found)}

    short = closed(seeds) if max_atoms >= 2 else {}
    if max_atoms < 3:
        return short
    return short | closed(short) | refined(engine, seeds, Refinement.PATH, min_support)


def refined(
    engine: Engine, rules: Iterable[Rule], refinement: Refinement, min_support: int
) -> Candidates:
    found: Candidates = {}
    for rule in rules:
        found |= engine.refine(rule, refinement, min_support)
    return found
