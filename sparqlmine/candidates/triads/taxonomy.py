"""Finds the hierarchical relations, such as a species' family, order and kingdom."""

from functools import partial

from sparqlmine.counting.protocol import Engine, Refinement
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z
from sparqlmine.rules.sparql import Measure
from sparqlmine.runtime.parallel import run_tasks

_LEAST_SUPPORT = 20
_LEAST_COVERAGE = 0.02
_TRANSITIVE_COVERAGE = 0.2
_INHERITED = 0.8
_LADDER_LEVELS = 4
_LEAST_SUBJECTS_PER_OBJECT = 1.5
_MOST_LEADING_BACK = 0.05


def hierarchical_relations(engine: Engine, jobs: int) -> frozenset[str]:
    """The relations that are transitive, on a ladder of four levels, or above such a level.

    r lies above q if q(A,B) ∧ r(B,C) ⇒ r(A,C) mostly holds. On a ladder each level lies above
    the one before it.
    """
    levels = [relation for relation in engine.relations if _is_level(engine, relation)]
    found = run_tasks(partial(_below, engine), levels, jobs, "Finding hierarchies")
    below = {level: lower.intersection(levels) for level, lower in zip(levels, found, strict=True)}
    ladders = [[level] for level in levels]
    for _ in range(_LADDER_LEVELS - 1):
        ladders = [
            [*ladder, lower]
            for ladder in ladders
            for lower in below[ladder[-1]]
            if lower not in ladder
        ]
    rungs = {relation for ladder in ladders for relation in ladder}
    transitive = {level for level in levels if level in below[level]}
    above_rungs = {level for level in levels if below[level] & rungs}
    return frozenset(rungs | transitive | above_rungs)


def _is_level(engine: Engine, relation: str) -> bool:
    """It gathers several subjects under each object, and hardly ever leads back."""
    facts, _, objects, _ = engine.relations[relation]
    if facts < _LEAST_SUBJECTS_PER_OBJECT * objects:
        return False
    back = Rule.empty(relation).extended(Atom(Y, relation, X))
    return engine.count([back], Measure.SUPPORT)[0] <= _MOST_LEADING_BACK * facts


def _below(engine: Engine, relation: str) -> set[str]:
    """The relations q whose subjects mostly inherit this relation's value from their q."""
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
