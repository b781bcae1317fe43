"""Finds the hierarchical relations, such as a species' family, order and kingdom."""

from sparqlmine.counting.protocol import Engine, Refinement
from sparqlmine.parallel import run_tasks
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z
from sparqlmine.rules.sparql import Measure

_LEAST_SUPPORT = 20
_LEAST_COVERAGE = 0.02
_TRANSITIVE_COVERAGE = 0.2
_INHERITED = 0.8


def hierarchical_relations(engine: Engine, jobs: int) -> frozenset[str]:
    """Those that are transitive, those on a ladder of four levels, and those above such a level.

    r lies above q if q(A,B) ∧ r(B,C) ⇒ r(A,C) mostly holds. On a ladder each level lies above
    the one before it.
    """
    levels = [relation for relation in engine.relations if _is_level(engine, relation)]
    found = run_tasks(lambda r: _below(engine, r), levels, jobs, "Finding hierarchies")
    below = {r: own.intersection(levels) for r, own in zip(levels, found, strict=True)}
    ladders = [(relation,) for relation in levels]
    for _ in range(3):
        ladders = [(*own, q) for own in ladders for q in below[own[-1]] if q not in own]  # type: ignore[misc]
    rungs = {relation for ladder in ladders for relation in ladder}
    return frozenset(rungs | {r for r in levels if r in below[r] or below[r] & rungs})


def _is_level(engine: Engine, relation: str) -> bool:
    """It gathers several subjects under each object, and hardly ever leads back."""
    facts, _, objects, _ = engine.relations[relation]
    back = Rule.empty(relation).extended(Atom(Y, relation, X))
    return facts >= 1.5 * objects and 20 * engine.count([back], Measure.SUPPORT)[0] <= facts


def _below(engine: Engine, relation: str) -> set[str]:
    facts = engine.relations[relation].facts
    least = max(_LEAST_SUPPORT, int(_LEAST_COVERAGE * facts))
    supports = {
        rule: support
        for rule, support in engine.refine(Rule.empty(relation), Refinement.PATH, least).items()
        if rule.body[0].subject == X and rule.body[1] == Atom(Z, relation, Y)
        if rule.body[0].predicate != relation or support >= _TRANSITIVE_COVERAGE * facts
    }
    sizes = engine.count(list(supports), Measure.PCA_BODY_SIZE)
    return {
        rule.body[0].predicate
        for (rule, support), size in zip(supports.items(), sizes, strict=True)
        if support >= _INHERITED * size
    }
