"""The data set dbp0: the facts that triads are made of."""

import re

import numpy as np

from sparqlmine.graph.edges import Edges
from sparqlmine.runtime.arrays import Ints, pack, unpack

_HELPER_NODE = re.compile(r"dbpedia\.org/resource/.+__[0-9]+$")


def cleaned(edges: Edges) -> tuple[Edges, Ints]:
    """The graph without links, loops and helper nodes, and the old id of each of its entities.

    The entities are numbered afresh, so that the links leave no trace.
    """
    has_page = np.array([not _HELPER_NODE.search(iri) for iri in edges.terms], bool)
    used = np.zeros(len(edges.terms), bool)
    facts = {}
    for relation, pairs in edges.facts.items():
        subjects, objects = unpack(pairs)
        kept = has_page[subjects] & has_page[objects] & (subjects != objects)
        if kept.any():
            facts[relation] = subjects[kept], objects[kept]
            used[subjects[kept]] = True
            used[objects[kept]] = True
    members = {name: ids[used[ids]] for name, ids in edges.members.items() if used[ids].any()}
    used[edges.terms.ids(members)] = True
    old_ids = np.flatnonzero(used)
    new_ids: Ints = np.cumsum(used, dtype=np.int32) - 1
    clean = Edges(
        terms=edges.terms.take(old_ids),
        facts={relation: pack(new_ids[xs], new_ids[ys]) for relation, (xs, ys) in facts.items()},
        links=np.zeros(0, np.int64),
        members={name: new_ids[ids] for name, ids in members.items()},
        heads=edges.heads,
        paper_links=False,
    )
    return clean, old_ids
