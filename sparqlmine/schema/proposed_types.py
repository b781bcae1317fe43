"""What the classes' axioms and members say about proposed types."""

from itertools import permutations

import numpy as np

from sparqlmine.graph.edges import Edges
from sparqlmine.runtime.arrays import Flags, Ints, contains, distinct, flags_at, matching, unpack
from sparqlmine.schema.ontology import Ontology


def are_disjoint(edges: Edges, ontology: Ontology, pairs: Ints) -> Flags:
    """Which entities have a stated class that is declared disjoint with their proposed one."""
    entities, classes = unpack(pairs)
    found = np.zeros(len(pairs), bool)
    for proposed in distinct(classes).tolist():
        rows = classes == proposed
        for name in ontology.disjoint_with(edges.terms[proposed]).intersection(edges.members):
            found[rows] |= contains(edges.members[name], entities[rows])
    return found


def are_general(edges: Edges, ontology: Ontology, pairs: Ints) -> Flags:
    """Which of the sorted pairs follow from a narrower class that is proposed for the same entity.

    A class is narrower if another has all of its members and more, or is its declared superclass.
    """
    entities, classes = unpack(pairs)
    proposed = distinct(classes)
    names = [edges.terms[one] for one in proposed.tolist()]
    members = [edges.members.get(name, proposed[:0]) for name in names]
    is_narrower = np.zeros((len(names), len(names)), bool)
    for first, second in permutations(range(len(names)), 2):
        inner, outer = members[first], members[second]
        if len(inner) == len(outer):
            is_declared = ontology.is_subclass(names[first], names[second])
            is_mutual = ontology.is_subclass(names[second], names[first])
            is_narrower[first, second] = is_declared and not is_mutual
        elif 0 < len(inner) < len(outer) and contains(outer, inner[:1]).all():
            is_narrower[first, second] = contains(outer, inner).all()
    rows, others = matching(entities, entities)
    places = proposed.searchsorted(classes)
    return flags_at(rows[is_narrower[places[others], places[rows]]], len(pairs))
