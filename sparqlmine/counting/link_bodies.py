"""The body sizes of the two commonest kinds of link rule, without walking all links for each."""

from functools import cached_property
from typing import Any

import numpy as np

from sparqlmine.arrays import contains, joined, unpack
from sparqlmine.graph.index import Index
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z
from sparqlmine.terms.scope import Scope


class LinkBodies:
    def __init__(self, index: Index, scope: Scope) -> None:
        self._index, self._scope = index, scope
        self._classes = {name: number for number, name in enumerate(index.edges.members)}

    def size(self, rule: Rule) -> int | None:
        """For a link with two classes, or with a known object. None for any other rule."""
        link, has_type = self._scope.link_predicate, self._scope.type_predicate
        match rule.body:
            case _ if rule.constant:
                return None
            case (first, (x, p, x_class), (y, q, y_class)) if (
                first in (Atom(X, link, Y), Atom(Y, link, X))
                and (x, p, y, q, rule.unequal) == (X, has_type, Y, has_type, ())
                and self._classes.keys() >= {x_class, y_class}
            ):
                ends = self._classes[x_class], self._classes[y_class]
                return int(self._between_classes[ends if first.subject == X else ends[::-1]])
            case (first, (z, relation, y)) if (first, z, y, rule.unequal) == (
                Atom(X, link, Y),
                Z,
                Y,
                ((X, Z),),
            ) and relation in self._index.relation_arrow:
                return self._to_known_objects(relation)
        return None

    def _to_known_objects(self, relation: str) -> int:
        """The links to the relation's objects, less those from an object's only subject."""
        index, facts = self._index, self._index.edges.facts[relation]
        objects, places, uses = np.unique(unpack(facts)[1], return_inverse=True, return_counts=True)
        links = index.slot_sizes(objects, np.full_like(objects, index.link_arrow + 1)).sum()
        return int(links - contains(index.edges.links, facts[uses[places] == 1]).sum())

    @cached_property
    def _between_classes(self) -> Any:
        """The number of links from the members of each class to those of each class."""
        from scipy.sparse import csr_array

        edges, size = self._index.edges, self._index.size
        members = list(edges.members.values())
        cells = np.repeat(np.arange(len(members)), list(map(len, members))), joined(members)
        classes = csr_array((np.ones(len(cells[0]), np.int32), cells), (len(members), size))
        links = csr_array((np.ones(len(edges.links), np.int32), unpack(edges.links)), (size, size))
        return classes @ links @ classes.T
