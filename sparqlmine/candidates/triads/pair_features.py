"""The graph features of the data set dbp2."""

import numpy as np

from sparqlmine.candidates.triads.centrality import Centrality, Network
from sparqlmine.candidates.triads.triad_graph import TriadGraph, Triads, fold_of
from sparqlmine.runtime.arrays import Floats, draw_seed, unpack

FEATURES = (
    "jaccard",
    "paths",
    *(f"{name}_{end}" for end in "ac" for name in ("degree", *Centrality._fields)),
)
_FOLDS = 5


class PairFeatures:
    """Describes pairs by the columns of FEATURES.

    A pair's centralities are those of a graph that lacks its fold of the pairs. So they are the
    same whether or not a fact joins the two.
    """

    def __init__(self, graph: TriadGraph, seed: int, jobs: int) -> None:
        self._seed = draw_seed(seed, "centrality folds")
        pairs = graph.network.pairs
        folds = fold_of(pairs, _FOLDS, self._seed)
        networks = (Network(pairs[folds != fold], graph.size) for fold in range(_FOLDS))
        by_fold = [network.centrality(seed, jobs) for network in networks]
        self._centrality = np.array(by_fold, np.float32)

    def __call__(self, triads: Triads) -> Floats:
        """A row for each pair, and a column for each of FEATURES."""
        folds = fold_of(triads.pairs, _FOLDS, self._seed)
        columns = [triads.jaccard, triads.paths]
        for degrees, ends in zip(triads.degrees, unpack(triads.pairs), strict=True):
            columns += [degrees, self._centrality[folds, :, ends]]
        return np.column_stack(columns)
