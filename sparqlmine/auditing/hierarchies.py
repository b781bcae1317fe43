"""Constraints on hierarchies, and the integrity conditions of SKOS that need more than one fact."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from sparqlmine.auditing.checks import DECLARED, Check, Suspect, fault_chance, share
from sparqlmine.auditing.remedies import Remedy
from sparqlmine.auditing.statements import Statements
from sparqlmine.results.record import WRONG
from sparqlmine.rules.constraint import REPEATED, Constraint
from sparqlmine.rules.rule import X, Y
from sparqlmine.runtime.arrays import Ints, contains, distinct, is_first, swapped, unpack
from sparqlmine.terms.hierarchy import Hierarchy
from sparqlmine.vocabularies import skos

_IMPLIED_PRIOR = 0.3
"""An implied edge is harmless, and some editors state one on purpose."""


def _listed(pairs: Ints) -> list[tuple[int, int]]:
    return list(zip(*(ends.tolist() for ends in unpack(pairs)), strict=True))


def _stated_edge(data: Statements, upward: str, child: int, parent: int) -> tuple[int, str, int]:
    """An edge as the graph states it, which in SKOS may be from the parent."""
    if upward in data.pairs and parent in data.values(child, upward):
        return child, upward, parent
    return parent, skos.NARROWER, child


def related_ancestors(data: Statements) -> Iterator[Check]:
    """SKOS forbids a concept to be related to any of its ancestors (S27)."""
    if skos.RELATED not in data.relations or skos.BROADER not in data.hierarchies:
        return
    related = data.pairs[skos.RELATED]
    above = lru_cache(1 << 10)(Hierarchy(_listed(data.hierarchies[skos.BROADER])).above)
    upward = [(x, y) for x, y in _listed(related) if x != y and y in above(x)]
    downward = [(x, y) for x, y in _listed(related) if x != y and x in above(y)]
    counts = share(len(upward) + len(downward), len(related))
    suspects = []
    for facts, relative in ((upward, "ancestor"), (downward, "descendant")):
        reason = f"it is related to its own {relative}, as in {counts} facts, and SKOS forbids that"
        for x, y in facts:
            child, parent = (x, y) if facts is upward else (y, x)
            is_an_edge = child << 32 | parent in data.hierarchies[skos.BROADER]
            edge = data.fact(*_stated_edge(data, skos.BROADER, child, parent))
            remedy = Remedy(rivals=(edge,) if is_an_edge else ())
            if facts is upward or (y, x) not in upward:
                suspects.append(Suspect(WRONG, x, skos.RELATED, y, DECLARED, reason, remedy))
    if skos.NARROWER in data.pairs and len(data.pairs.get(skos.BROADER, ())) < len(
        data.hierarchies[skos.BROADER]
    ):
        yield Check(None, suspects)  # a constraint cannot follow two properties in one chain
        return
    head = [(X, skos.BROADER + REPEATED, Y)]
    constraint = Constraint.of([(X, skos.RELATED, Y)], head, negated=True)
    description = "Nothing is related to an ancestor"
    yield Check.of(constraint, len(related), len(upward), description, suspects)


def implied_edges(data: Statements) -> Iterator[Check]:
    """An edge to a parent that another of the child's parents already lies under."""
    for upward, edges in data.hierarchies.items():
        above = lru_cache(1 << 10)(Hierarchy(_listed(edges)).above)
        children = unpack(edges)[0]
        parents_of: dict[int, list[int]] = {}
        for child, parent in _listed(edges[contains(children[~is_first(children)], children)]):
            parents_of.setdefault(child, []).append(parent)
        implied = {
            (child, parent): other
            for child, parents in parents_of.items()
            for other in parents
            for parent in above(other).intersection(parents) - {other}
            if child not in above(other) and other not in above(parent)
        }
        chance = fault_chance(len(edges), len(implied), _IMPLIED_PRIOR)
        suspects = []
        for (child, parent), other in sorted(implied.items()):
            reason = (
                f"this follows from other facts, since {data.name(child)} lies under "
                f"{data.name(other)}, and that under {data.name(parent)}; "
                f"{share(len(implied), len(edges))} edges are redundant like this"
            )
            suspects.append(
                Suspect(WRONG, *_stated_edge(data, upward, child, parent), chance, reason)
            )
        yield Check(None, suspects)


def mixed_cycles(data: Statements) -> Iterator[Check]:
    """A cycle of `broader` and `narrower` together, which neither has by itself."""
    if skos.BROADER not in data.relations or skos.NARROWER not in data.relations:
        return
    edges = data.hierarchies[skos.BROADER]
    only_downward = edges[~contains(data.pairs[skos.BROADER], edges)]
    if len(only_downward) in (0, len(edges)) or len(data.pairs[skos.NARROWER]) == len(edges):
        return
    above = Hierarchy(_listed(edges)).above
    reason = "with 'broader' and 'narrower' as one hierarchy, this closes a cycle"
    closing = [
        (child, parent) for child, parent in _listed(only_downward) if child in above(parent)
    ]
    yield Check(
        None,
        [
            Suspect(WRONG, parent, skos.NARROWER, child, DECLARED, reason)
            for child, parent in closing
        ],
    )


def clashing_mappings(data: Statements) -> Iterator[Check]:
    """An exact match is no broader, narrower or related match, in either direction (S46)."""
    if skos.EXACT_MATCH not in data.relations:
        return
    exact = data.pairs[skos.EXACT_MATCH]
    for p in data.relations.keys() & skos.NOT_WITH_AN_EXACT_MATCH:
        reason = f"these two are an exact match and also a {data.name(p)}, and SKOS forbids that"
        suspects = []
        either_way = distinct(np.append(exact, swapped(exact)))
        for x, y in _listed(data.pairs[p][contains(either_way, data.pairs[p])]):
            ends = (x, y) if y in data.values(x, skos.EXACT_MATCH) else (y, x)
            remedy = Remedy(rivals=(data.fact(ends[0], skos.EXACT_MATCH, ends[1]),))
            suspects.append(Suspect(WRONG, x, p, y, DECLARED, reason, remedy))
        yield Check(None, suspects)


def clashing_classes(data: Statements) -> Iterator[Check]:
    """Nothing is two of a concept, a scheme and a collection (S9 and S37)."""
    is_a = data.scope.type_predicate
    for two in skos.DISJOINT_CLASSES:
        if not data.members.keys() >= set(two):
            continue
        rare, usual = sorted(two, key=lambda name: len(data.members[name]))
        both = data.members[rare][contains(data.members[usual], data.members[rare])].tolist()
        reason = f"it is both a {data.name(rare)} and a {data.name(usual)}, and SKOS forbids that"
        suspects = []
        for entity in both:
            remedy = Remedy(rivals=(data.fact(entity, is_a, data.id_of(usual)),))
            suspects.append(
                Suspect(WRONG, entity, is_a, data.id_of(rare), DECLARED, reason, remedy)
            )
        constraint = Constraint.of([(X, is_a, rare)], [(X, is_a, usual)], negated=True)
        description = f"No {data.name(rare)} is a {data.name(usual)}"
        yield Check.of(constraint, len(data.members[rare]), len(both), description, suspects)
