"""A graph's edges as a networkx object."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from sparqlmine.runtime.arrays import Ints, unpack

if TYPE_CHECKING:
    import networkx


def multigraph(
    terms: Sequence[str],
    pairs: Mapping[str, Ints],
    labels_of: Callable[[Iterable[str]], Mapping[str, str]],
    name_of: Callable[[str], str],
) -> networkx.MultiDiGraph[str]:
    """Each predicate's pairs as edges that have the predicate as their key."""
    import networkx

    network: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    labels = labels_of(pairs)
    for predicate, keys in pairs.items():
        ends = zip(*(ids.tolist() for ids in unpack(keys)), strict=True)
        key, data = name_of(predicate), {"label": labels[predicate]}
        network.add_edges_from((terms[s], terms[o], key, data) for s, o in ends)
    networkx.set_node_attributes(network, labels_of(network), "label")
    renamed = {iri: name for iri in network if (name := name_of(iri)) != iri}
    return networkx.relabel_nodes(network, renamed) if renamed else network
