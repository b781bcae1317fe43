"""The relations that may close a path: those that have closed one like it before."""

from collections.abc import Container

import numpy as np

from sparqlmine.candidates.triads.pair_scores import Training
from sparqlmine.candidates.triads.triad_graph import Triads
from sparqlmine.runtime.arrays import Ints, distinct, matching, pack, unpack


class Closings:
    """For each pattern of a path A → B → C, the `wanted` relations seen from such an A to its C."""

    def __init__(self, training: Training, wanted: Container[str]) -> None:
        known = training.triads
        fact_rows, relations = training.graph.facts_between(known.pairs)
        path_rows, patterns = unpack(known.forward_patterns)
        paths, facts = matching(fact_rows, path_rows)
        is_wanted = np.array([name in wanted for name in training.graph.index.relations], bool)
        closings = pack(patterns[paths], relations[facts])[is_wanted[relations[facts]]]
        self._patterns, self._relations = unpack(distinct(closings))

    def of(self, triads: Triads) -> tuple[Ints, Ints, Ints]:
        """The row, the pattern and the relation's number, for each way to close a pair's path."""
        rows, patterns = unpack(triads.forward_patterns)
        paths, closings = matching(self._patterns, patterns)
        return rows[paths], patterns[paths], self._relations[closings]
