"""IRIs that stand for the same thing, by owl:sameAs or a redirect."""

import numpy as np

from sparqlmine.runtime.arrays import Ints, distinct, joined, pack, unpack
from sparqlmine.sources.triples import Triples
from sparqlmine.terms.scope import ALIAS_PREDICATES


class Aliases:
    """Gives all aliases of an entity one number. The id -1, of an IRI that is not there, stays."""

    def __init__(self, triples: Triples) -> None:
        size = len(triples.terms)
        pairs = joined([triples.between_iris(predicate) for predicate in ALIAS_PREDICATES])
        self.exist = bool(len(pairs))
        self._number = np.append(np.arange(size), -1)
        if self.exist:
            from scipy.sparse import coo_array
            from scipy.sparse.csgraph import connected_components

            links = coo_array((np.ones(len(pairs), bool), unpack(pairs)), shape=(size, size))
            self._number[:-1] = connected_components(links, directed=False)[1]

    def entities(self, ids: Ints) -> Ints:
        return self._number[ids]

    def pairs(self, subjects: Ints, objects: Ints) -> Ints:
        return pack(self._number[subjects], self._number[objects])

    def facts(self, keys: Ints) -> Ints:
        """Sorted, to look pairs up in."""
        return distinct(self.pairs(*unpack(keys)))
