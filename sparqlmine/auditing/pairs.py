"""Constraints on the pairs that relations join: no loops, no cycles, and no pair in two."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sparqlmine.auditing.checks import (
    DECLARED,
    FEWEST_CASES,
    Check,
    Suspect,
    beyond_chance,
    fault_chance,
    nearly_holds,
    share,
)
from sparqlmine.auditing.remedies import Remedy
from sparqlmine.auditing.statements import Statements
from sparqlmine.results.record import WRONG
from sparqlmine.rules.constraint import REPEATED, Constraint
from sparqlmine.rules.rule import Atom, X, Y
from sparqlmine.runtime.arrays import Ints, contains, distinct, joined, matching, swapped, unpack
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.paths import Step
from sparqlmine.vocabularies import skos

_LONGEST_CYCLE = 4
"""Longer cycles arise by chance, and do not show which of their facts is wrong."""
_MOST_SHARING = 12
"""A pair that more properties join than this is not compared across them."""
_CHECKED_AS_SKOS = {skos.BROADER, skos.NARROWER, skos.RELATED, *skos.MAPPINGS}
"""`hierarchies.py` checks how these go together, in either direction."""
_SHORTEST_TEXT = 30
"""Two properties of one entity hardly ever share so long a text, unless it was pasted in error."""


def _wrong(
    p: str,
    keys: Ints,
    confidence: float,
    reason: str,
    rivals: Callable[[int, int], Iterable[Atom]] = lambda subject, value: (),
) -> Iterator[Suspect]:
    """`rivals` gives the facts that conflict with the one between two entities."""
    for subject, value in zip(*(end.tolist() for end in unpack(keys)), strict=True):
        remedy = Remedy(rivals=tuple(rivals(subject, value)))
        yield Suspect(WRONG, subject, p, value, confidence, reason, remedy)


def loops_and_cycles(data: Statements) -> Iterator[Check]:
    for p, keys in data.relations.items():
        subjects, objects = unpack(keys)
        if not contains(distinct(subjects), objects).any():
            continue  # nothing is at both ends, so these constraints would say nothing
        name, is_loop = data.name(p), subjects == objects
        if nearly_holds(len(keys), loops := is_loop.sum()):
            reason = f"it is its own {name}, as in only {share(loops, len(keys))} such facts"
            found = _wrong(p, keys[is_loop], fault_chance(len(keys), loops, 0.8), reason)
            constraint = Constraint.of([(X, p, Y)], [(X, "!=", Y)])
            yield Check.of(constraint, len(keys), loops, f"Nothing is its own {name}", found)
        yield from _cycles(data, p, keys[~is_loop])


def _cycles(data: Statements, p: str, keys: Ints) -> Iterator[Check]:
    nodes, ends = np.unique(np.concatenate(unpack(keys)), return_inverse=True)
    sources, targets = np.split(ends, 2)
    is_mutual = contains(keys, swapped(keys))
    if not nearly_holds(len(keys), mutual := is_mutual.sum()):
        return
    arcs = csr_array((np.ones(len(keys), bool), (sources, targets)), (len(nodes), len(nodes)))
    component = connected_components(arcs, connection="strong")[1]
    in_cycle = component[sources] == component[targets]
    is_short = in_cycle & (np.bincount(component)[component[sources]] <= _LONGEST_CYCLE)
    # A fact could be mutual only if its object has the relation too.
    chained = contains(distinct(sources), targets).sum()
    # Where long cycles are usual, the relation is no hierarchy and a short one is no fault.
    chance = fault_chance(chained, in_cycle.sum(), 0.3) * is_short.sum() / max(in_cycle.sum(), 1)
    name, body = data.name(p), [(X, p, Y), (X, "!=", Y)]
    reason = f"each is the other's {name}; {share(len(keys) - mutual, len(keys))} go one way only"

    def reverse(subject: int, value: int) -> list[Atom]:
        return [data.fact(value, p, subject)]

    found = _wrong(p, keys[is_mutual & (sources < targets)], chance, reason, reverse)
    constraint = Constraint.of(body, [(Y, p, X)], negated=True)
    yield Check.of(constraint, len(keys), mutual, f"No two are each other's {name}", found)
    if nearly_holds(len(keys), in_cycle.sum()) and p not in data.scope.path_of:
        counts = share(in_cycle.sum(), len(keys))
        reason = f"{name} leads back in a cycle here, as in only {counts} facts"
        rows = is_short & ~is_mutual
        found = _short_cycles(data, p, keys[rows], component[sources[rows]], chance / 2, reason)
        constraint = Constraint.of(body, [(Y, p + REPEATED, X)], negated=True)
        yield Check.of(constraint, len(keys), in_cycle.sum(), f"{name} has no cycles", found)


def _short_cycles(
    data: Statements, p: str, keys: Ints, cycles: Ints, confidence: float, reason: str
) -> Iterator[Suspect]:
    """One suspect for each cycle, whose other facts are its rivals. `cycles` numbers them."""
    facts_of = defaultdict(list)
    for cycle, key in zip(cycles.tolist(), keys.tolist(), strict=True):
        facts_of[cycle].append(divmod(key, 1 << 32))
    for facts in facts_of.values():
        (subject, value), *others = facts
        steps = ", ".join(f"{data.name(start)} → {data.name(end)}" for start, end in facts)
        remedy = Remedy(rivals=tuple(data.fact(start, p, end) for start, end in others))
        yield Suspect(WRONG, subject, p, value, confidence, f"{reason}: {steps}", remedy)


def disjoint_properties(data: Statements) -> Iterator[Check]:
    """Only properties that share a pair are compared: most of the others never could."""
    names = list(data.pairs)
    keys = joined(list(data.pairs.values()))
    owners = np.repeat(np.arange(len(names)), [len(pairs) for pairs in data.pairs.values()])
    _, place, uses = np.unique(keys, return_inverse=True, return_counts=True)
    shared = np.flatnonzero((uses[place] > 1) & (uses[place] <= _MOST_SHARING))
    shared = shared[np.argsort(keys[shared], kind="stable")]
    left, right = (owners[shared[rows]] for rows in matching(keys[shared], keys[shared]))
    for code in distinct((left * len(names) + right)[left < right]).tolist():
        two = names[code // len(names)], names[code % len(names)]
        p, q = sorted(two, key=lambda name: len(data.pairs[name]))
        if {p, q} <= _CHECKED_AS_SKOS and {p, q} != {skos.BROADER, skos.NARROWER}:
            continue
        declared = two in (*skos.DISJOINT_LABELS, (skos.BROADER, skos.NARROWER))
        declared = declared or Step(q, False) in data.ontology.barred_relations(p)
        if declared or nearly_holds(len(data.pairs[p]), 0):
            yield from _disjoint(data, p, q, declared=declared)


def _disjoint(data: Statements, p: str, q: str, *, declared: bool) -> Iterator[Check]:
    pairs = data.pairs[p]
    other = data.pairs[q]
    both = pairs[contains(other, pairs)]
    subject_uses, object_uses = (
        np.searchsorted(ends, mine, "right") - np.searchsorted(ends, mine)
        for ends, mine in zip(map(np.sort, unpack(other)), unpack(pairs), strict=True)
    )
    # A text belongs to one entity, so any entity with both properties could have repeated it.
    are_texts = _are_texts(data, both)
    possible = ((subject_uses > 0) & (are_texts | (object_uses > 0))).sum()
    if declared:
        chance = DECLARED
    elif possible < FEWEST_CASES or not nearly_holds(possible, len(both)):
        return
    elif p not in data.relations and not (all(map(is_label, (p, q))) or are_texts):
        return  # two numbers or codes of one entity are often equal for good reasons
    else:
        expected = float(subject_uses @ object_uses) / len(other)
        chance = fault_chance(possible, len(both), 0.1) * beyond_chance(len(both), expected)
    first = data.name(p)
    second = data.name(q)
    counts = share(len(both), len(pairs))
    reason = f"this value is both its {first} and its {second}, as in only {counts} facts"
    reason += ", and the vocabulary forbids it" * declared
    constraint = Constraint.of([(X, p, Y)], [(X, q, Y)], negated=True)
    description = f"Nothing has the same {first} and {second}"
    suspects = _wrong(
        p, both, chance, reason, lambda subject, value: [data.fact(subject, q, value)]
    )
    yield Check.of(constraint, len(pairs), len(both), description, suspects)


def _are_texts(data: Statements, pairs: Ints) -> bool:
    values = (data.terms[value] for value in unpack(pairs)[1].tolist())
    return all(
        is_literal(value) and " " in value and len(value) > _SHORTEST_TEXT for value in values
    )
