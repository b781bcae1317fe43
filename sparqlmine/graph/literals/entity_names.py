"""Gathers the names of a graph's entities: their labels, synonyms and redirects."""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np

from sparqlmine.graph.edges import Edges
from sparqlmine.graph.literals.columns import OtherNames
from sparqlmine.graph.literals.stored_texts import NameBatch, StoredNames
from sparqlmine.runtime.arrays import Flags, Ints, unpack
from sparqlmine.runtime.progress import stage

NamesOf = Callable[[Iterable[str]], dict[str, str]]
"""Gives the label of each IRI, or else the words of the IRI."""
_BATCH = 1 << 14


def stored_names(
    edges: Edges, is_entity: Flags, names_of: NamesOf, others: OtherNames
) -> StoredNames:
    """Each entity's label, and then the other names."""
    facts = np.zeros(len(is_entity), np.int32)
    for pairs in edges.facts.values():
        np.add.at(facts, unpack(pairs)[1], np.int32(1))
    names = StoredNames()
    entities = np.flatnonzero(is_entity).astype(np.int32)
    with stage("Reading labels", len(entities)) as advance:
        for first in range(0, len(entities), _BATCH):
            batch = entities[first : first + _BATCH]
            names.add(NameBatch(batch, _labels(edges, batch, names_of), facts[batch]))
            advance(len(batch))
    while some := list(islice(others, _BATCH)):
        batch = np.array([entity for entity, _ in some], np.int32)
        names.add(NameBatch(batch, [name for _, name in some], facts[batch], are_labels=False))
    return names


def redirect_titles(
    edges: Edges, is_entity: Flags, redirects: Ints, names_of: NamesOf
) -> OtherNames:
    """The title of a redirect names its target, unless the graph uses the redirect itself."""
    pages, targets = unpack(redirects)
    rows = np.flatnonzero(is_entity[targets] & ~is_entity[pages])
    for first in range(0, len(rows), _BATCH):
        batch = rows[first : first + _BATCH]
        yield from zip(targets[batch].tolist(), _labels(edges, pages[batch], names_of), strict=True)


def _labels(edges: Edges, entities: Ints, names_of: NamesOf) -> list[str]:
    iris = list(edges.terms.take(entities))
    found = names_of(iris)
    return [found[iri] for iri in iris]
