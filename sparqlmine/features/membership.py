"""Tells the members of a set of entities from others, by their traits."""

import numpy as np

from sparqlmine.features.logistic import fit_logistic
from sparqlmine.graph.index.counts import ABSENT, Counts
from sparqlmine.runtime.arrays import Flags, Floats, Ints, offsets


class Membership:
    """A logistic regression, in which an example's own label is no evidence for it.

    Traits come as two arrays: the sorted places of some entities, and a trait beside each.
    """

    def __init__(self, examples: Ints, is_member: Flags, rows: Ints, traits: Ints) -> None:
        """Learn from the sorted entities `examples`."""
        uses = Counts(traits)
        self._examples = Counts(examples)
        self._shared = Counts(uses.keys[uses.counts > 1])
        cells = self._shared.places(traits)
        is_shared = cells != ABSENT
        starts = offsets(rows[is_shared], len(examples))
        weights, residuals = fit_logistic(starts, cells[is_shared], is_member, len(self._shared))
        # Leaving a row out takes its residual from each of its weights. The rows that share a
        # common trait would make up for that, so such a trait counts for less.
        rarity = np.bincount(rows, is_shared / np.sqrt(uses[traits]), len(examples))
        # The last number of each array serves whatever is absent.
        self._own_parts = np.append(residuals * rarity, 0)
        self._weights = np.append(weights, 0)

    def odds(self, entities: Ints, rows: Ints, traits: Ints) -> Floats:
        """For each entity, the members for each other example that has such traits."""
        log_odds = np.bincount(rows, self._weights[self._shared.places(traits)], len(entities))
        odds: Floats = np.exp(log_odds - self._own_parts[self._examples.places(entities)])
        return odds
