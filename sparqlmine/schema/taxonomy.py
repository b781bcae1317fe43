"""Relations that form a hierarchy, in which a chain of facts implies the fact between its ends."""

from functools import lru_cache

import numpy as np

from sparqlmine.graph.graph import Graph
from sparqlmine.runtime.arrays import (
    Flags,
    Ints,
    contains,
    distinct,
    joined,
    matching,
    pack,
    swapped,
    unpack,
)
from sparqlmine.terms.hierarchy import Hierarchy
from sparqlmine.terms.names import RDFS
from sparqlmine.vocabularies import skos

_LEAST_FACTS = 100
_MOST_PARENTS = 2
_LEAST_CHILDREN = 2
"""In a hierarchy, these bound the mean number of a child's parents, and of a parent's children."""
_LEAST_DEEP_SHARE = 0.5
"""At least this share of its facts lead to a parent that has a parent too."""
_MOST_EXCEPTIONS = 0.02
"""At most this share of its chains of two facts lead back, or have a fact between their ends."""


class Taxonomy:
    """The sorted edges from children to parents. With `is_upward`, a subject is a child."""

    def __init__(self, edges: Ints, *, is_upward: bool, is_declared: bool) -> None:
        self.is_upward = is_upward
        self.is_declared = is_declared
        """A vocabulary says that it is a hierarchy. Otherwise only its facts look like one."""
        self._edges = edges
        children, parents = (ends.tolist() for ends in unpack(self._edges))
        self._above = lru_cache(1 << 12)(Hierarchy(zip(children, parents, strict=True)).above)

    def judged(self, subjects: Ints, objects: Ints) -> tuple[Flags, Flags]:
        """Which new facts the hierarchy already implies, and which would close a cycle."""
        children, parents = (subjects, objects) if self.is_upward else (objects, subjects)
        is_new = ~contains(self._edges, pack(children, parents))
        closes_a_cycle = self._lie_below(parents, children) & is_new
        return self._lie_below(children, parents) & is_new & ~closes_a_cycle, closes_a_cycle

    def made_redundant(self, subject: int, value: int) -> list[tuple[int, int]]:
        """The stated facts of the child that this new fact would imply, as subjects and objects."""
        child, parent = (subject, value) if self.is_upward else (value, subject)
        start, end = self._edges.searchsorted([child << 32, child + 1 << 32])
        stated = unpack(self._edges[start:end])[1].tolist()
        implied = [old for old in stated if old != parent and old in self._above(parent)]
        return [(child, old) if self.is_upward else (old, child) for old in implied]

    def _lie_below(self, lower: Ints, upper: Ints) -> Flags:
        found = np.zeros(len(lower), bool)
        for place in np.argsort(lower).tolist():
            found[place] = upper.item(place) in self._above(lower.item(place))
        return found


def declared_hierarchies(graph: Graph) -> set[str]:
    """The graph's relations that a vocabulary defines as hierarchies."""
    names = skos.BROADER, skos.NARROWER, graph.scope.subclass_predicate, RDFS + "subPropertyOf"
    return graph.relations.keys() & names


def taxonomy_of(graph: Graph, relation: str) -> Taxonomy | None:
    """The hierarchy that a relation stands for, if it does. The graph must fit in memory."""
    facts = graph.edges.facts
    if relation in (skos.BROADER, skos.NARROWER):
        edges = [facts[skos.BROADER]] if skos.BROADER in facts else []
        edges += [swapped(facts[skos.NARROWER])] if skos.NARROWER in facts else []
        is_upward = relation == skos.BROADER
        return Taxonomy(distinct(joined(edges)), is_upward=is_upward, is_declared=True)
    if relation in declared_hierarchies(graph):
        return Taxonomy(facts[relation], is_upward=True, is_declared=True)
    size = graph.edges.relations[relation]
    parents, children = sorted((size.subjects, size.objects))
    has_the_shape = _LEAST_CHILDREN * parents <= size.facts <= _MOST_PARENTS * children
    if size.facts < _LEAST_FACTS or not has_the_shape:
        return None
    is_upward = size.functional_end == 0
    upward = facts[relation] if is_upward else np.sort(swapped(facts[relation]))
    if not _is_layered(upward):
        return None
    return Taxonomy(upward, is_upward=is_upward, is_declared=False)


def _is_layered(edges: Ints) -> bool:
    children, parents = unpack(edges)
    rows, places = matching(children, parents)
    chains = pack(children[rows], parents[places])
    exceptions = contains(edges, chains) | (children[rows] == parents[places])
    is_deep = len(distinct(rows)) >= _LEAST_DEEP_SHARE * len(edges)
    return is_deep and bool(exceptions.mean() <= _MOST_EXCEPTIONS)
