"""The data set dbp0: the facts that triads are made of."""

import re

import numpy as np

from sparqlmine.arrays import Ints, pack, unpack
from sparqlmine.graph.edges import Edges

_HELPER_NODE = re.compile(r"dbpedia\.org/resource/.+__[0-9]+$")


def cleaned(edges: Edges) -> tuple[Edges, Ints]:
    """Without links, loops and helper nodes, and numbered afresh so that links leave no trace.

    The array gives the old id of each entity.
    """
    has_page = np.array([not _HELPER_NODE.search(iri) for iri in edges.terms], bool)
    used, kept = np.zeros(len(edges.terms), bool), {}
    for relation, keys in edges.facts.items():
        xs, ys = unpack(keys)
        if (wanted := has_page[xs] & has_page[ys] & (xs != ys)).any():
            kept[relation] = xs[wanted], ys[wanted]
            used[xs[wanted]] = used[ys[wanted]] = True
    members = {name: own for name, ids in edges.members.items() if len(own := ids[used[ids]])}
    used[edges.terms.ids(members)] = True
    number: Ints = np.cumsum(used, dtype=np.int32) - 1
    clean = Edges(
        edges.terms.take(np.flatnonzero(used)),
        {relation: pack(number[xs], number[ys]) for relation, (xs, ys) in kept.items()},
        np.zeros(0, np.int64),
        {name: number[ids] for name, ids in members.items()},
        edges.heads,
        paper_links=False,
    )
    return clean, np.flatnonzero(used)
