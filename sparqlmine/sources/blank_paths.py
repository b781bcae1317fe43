"""Finds the commonest paths through blank nodes, which are worth naming as relations."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sparqlmine.runtime.arrays import Ints, contains, distinct, swapped, unpack
from sparqlmine.sources.triples import Tally, Triples
from sparqlmine.terms.names import Names
from sparqlmine.terms.paths import NamedPath, Step
from sparqlmine.terms.scope import Scope

MOST_PATHS = 8
_LARGE_SHARE = 0.1
_NEARLY_ALL = 0.9
_MOST_PREDICATES = 40
_MOST_MATCHES = 10_000_000
_CODE = re.compile(r"^[A-Z]{1,2}[0-9]+[a-z]? ")


@dataclass(frozen=True)
class PathSuggestion:
    path: str
    """The value of a --path flag."""
    facts: int


def blank_share_is_large(scope: Scope, census: Mapping[str, Tally]) -> bool:
    tallies = [tally for p, tally in census.items() if not scope.why_not_a_relation(p)]
    blank = sum(tally.with_blank_nodes for tally in tallies)
    return blank > _LARGE_SHARE * (blank + sum(tally.between_iris for tally in tallies))


def suggest_paths(triples: Triples, scope: Scope, names: Names) -> list[PathSuggestion]:
    """Paths from an IRI to an IRI through one blank node or two, most facts first.

    A path that only repeats a relation, as the qualified form of a fact does, is left out.
    """
    census = triples.census()
    if not blank_share_is_large(scope, census):
        return []
    in_scope = [p for p in census if not scope.why_not_a_relation(p)]
    used = [p for p in in_scope if census[p].with_blank_nodes]
    predicates = sorted(used, key=lambda p: -census[p].with_blank_nodes)[:_MOST_PREDICATES]
    relations = list(map(triples.between_iris, in_scope))
    found: dict[tuple[Step, ...], int] = {}
    for steps, matches in _matches(triples, predicates).most_common(6 * MOST_PATHS):
        if matches <= _MOST_MATCHES and _reverse(steps) not in found:
            subjects, objects = unpack(pairs := triples.along(NamedPath("", steps)))
            named = triples.are_iris(subjects) & triples.are_iris(objects)
            if _repeats(pairs[named], relations):
                continue
            # Prefer the direction with more forward steps, then the one with more subjects.
            lean = sum(1 - 2 * step.backward for step in steps)
            forward = (lean, len(distinct(subjects[named]))) >= (0, len(distinct(objects[named])))
            if (chosen := steps if forward else _reverse(steps)) not in found:
                found[chosen] = int(named.sum())
    known = {steps for path in scope.paths for steps in (path.steps, _reverse(path.steps))}
    taken, suggestions = {*census, *scope.path_of}, []
    ranked = sorted(found.keys() - known, key=lambda steps: (-found[steps], steps))
    for steps in ranked[:MOST_PATHS]:
        relation = _name(steps, names, taken)
        taken.add(relation)
        suggestions.append(PathSuggestion(NamedPath(relation, steps).text(names), found[steps]))
    return suggestions


def _repeats(pairs: Ints, relations: list[Ints]) -> bool:
    """Whether a relation or its inverse has nearly all of these pairs, and few others."""
    return any(
        contains(facts, keys).sum() >= _NEARLY_ALL * max(len(facts), len(keys), 1)
        for keys in (pairs, swapped(pairs))
        for facts in relations
        if _NEARLY_ALL * len(facts) <= len(keys) <= len(facts) / _NEARLY_ALL
    )


def _matches(triples: Triples, predicates: list[str]) -> Counter[tuple[Step, ...]]:
    """How often each path matches, by products of sparse matrices of blank nodes and steps."""
    from scipy.sparse import coo_array

    steps = [Step(predicate, backward) for predicate in predicates for backward in (False, True)]
    blanks = len(triples.blank_nodes)
    first = triples.blank_nodes.start
    exits = []
    inner = {}
    for step in steps:
        keys = triples.of(step.predicate)
        sources, targets = unpack(swapped(keys) if step.backward else keys)
        from_blank = ~triples.are_iris(sources)
        to_iri = triples.are_iris(targets)
        exits.append(sources[from_blank & to_iri] - first)
        if (within := from_blank & ~to_iri).any():
            cells = sources[within] - first, targets[within] - first
            inner[step] = coo_array((np.ones(within.sum()), cells), shape=(blanks, blanks))
    columns = np.repeat(np.arange(len(steps)), [len(nodes) for nodes in exits])
    entries = np.ones(len(columns)), (np.concatenate(exits), columns)
    out = coo_array(entries, (blanks, len(steps))).tocsr()
    products = {(): out.T @ out} | {(step,): out.T @ (inner[step] @ out) for step in inner}
    matches: Counter[tuple[Step, ...]] = Counter()
    for middle, product in products.items():
        counts = product.toarray()
        for a, b in zip(*np.nonzero(counts), strict=True):
            if a != b:
                matches[(*_reverse((steps[a],)), *middle, steps[b])] = int(counts[a, b])
    return matches


def _reverse(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    return tuple(Step(step.predicate, not step.backward) for step in reversed(steps))


def _name(steps: tuple[Step, ...], names: Names, taken: set[str]) -> str:
    """The last step's words, without a code such as P14; more steps' words if that is taken."""
    labels = [_CODE.sub("", names.label(step.predicate)) for step in steps]
    words = ["_".join(re.findall("[A-Za-z0-9]+", label)) or "path" for label in labels]
    options = ["_".join(words[start:]) for start in reversed(range(len(words)))]
    options += [f"{words[-1]}_{number}" for number in range(2, len(taken) + 3)]
    return next(iri for iri in map(names.iri, options) if iri not in taken)
