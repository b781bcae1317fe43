"""Whether a fact's value holds its role in error, judged by the value's other facts.

A composer of 19 films is unlikely to be the editor of a twentieth, since editors mostly do nothing
else. A writer of one film may well have directed 19.
"""

import numpy as np

from sparqlmine.features.evidence import Evidence
from sparqlmine.graph.index.counts import Counts
from sparqlmine.runtime.arrays import Floats, contains, pack, unpack

_STRAY_ROLE = (1, 8)
"""The beta distribution of the share of a value's facts in a role that it holds in error."""
_TRUE_ROLES = [
    (mean * size, (1 - mean) * size)
    for mean in (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)
    for size in (1, 2, 4, 8)
]
"""The beta distributions among which that for true roles is chosen."""
_UNUSUAL = 0.02
"""The share of true facts that look like errors by their roles, such as an actor's one film as a
director. It bounds what the roles alone can say."""
_UNCONFUSABLE_WEIGHT = (0.0, 0.5)
"""For subjects, which have many relations as a matter of course, and for objects."""
_ERROR_RATES = (0.01, 0.03, 0.06, 0.1, 0.2)
_PRIOR_WRONG = 4
_PRIOR_RIGHT = 196
"""Pseudo-counts, which keep a small relation's error rate near one in fifty."""
_CONFUSABLE_SHARE = 0.25
"""A relation can be mixed up with another if this share of its owners have the other too."""
_SAMPLED_OWNERS = 1_000


class StrayRoles:
    """Counts how often each entity is the value of each relation, as a subject and as an object."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self._totals = np.zeros((2, evidence.size), np.int32)
        """For each side, each entity's number of facts."""
        self.usual = np.zeros((2, evidence.size), np.int32)
        """For each side, the number of the relation that most of each entity's facts have."""
        most = np.zeros((2, evidence.size), np.int32)
        for number, relation in enumerate(evidence.edges.facts):
            for side, ends in enumerate(evidence.ends(relation)):
                is_more = ends.counts > most[side, ends.keys]
                most[side, ends.keys[is_more]] = ends.counts[is_more]
                self.usual[side, ends.keys[is_more]] = number
                self._totals[side, ends.keys] += ends.counts

    def log_odds(self, relation: str) -> tuple[Floats, float]:
        """For each fact, the log likelihood ratio that its value holds the role in error; and the
        relation's prior log-odds of an error.

        Among a value's other facts, the number with this relation is beta-binomial. The
        distribution for true roles and the error rate are fitted by maximum likelihood.
        """
        from scipy.special import betaln  # SciPy is slow to import

        side = 1 - self.evidence.edges.relations[relation].functional_end
        values = unpack(self.evidence.edges.facts[relation])[side]
        others_in_role = self.evidence.ends(relation)[side][values] - 1
        other_facts = pack(others_in_role, self._totals[side][values] - 1)
        cases = Counts(other_facts)
        in_role, total = unpack(cases.keys)

        a, b = np.array([_STRAY_ROLE, *_TRUE_ROLES]).T[:, :, None]
        log_likelihoods = betaln(in_role + a, total - in_role + b) - betaln(a, b)
        wrong = log_likelihoods[0]
        if_true = log_likelihoods[1:]
        log_posteriors = [
            np.logaddexp(if_true + np.log(1 - rate), wrong + np.log(rate)) @ cases.counts
            + _PRIOR_WRONG * np.log(rate)
            + _PRIOR_RIGHT * np.log(1 - rate)
            for rate in _ERROR_RATES
        ]
        best_role, best_rate = divmod(
            int(np.argmax(np.transpose(log_posteriors))), len(_ERROR_RATES)
        )
        right = if_true[best_role]
        rate = _ERROR_RATES[best_rate]
        right = np.logaddexp(right + np.log(1 - _UNUSUAL), wrong + np.log(_UNUSUAL))
        ratio = (wrong - right)[cases.places(other_facts)]

        # Anyone may act in many films and have one child. A rare role points to an error mainly if
        # the owner could as well have had the value's usual relation, and the two were mixed up.
        usual_of_values = self.usual[side, values]
        usual = Counts(usual_of_values)
        confusable = np.array([self.are_confusable(relation, n) for n in usual.keys.tolist()])
        is_confusable = confusable[usual.places(usual_of_values)]
        ratio[(ratio > 0) & ~is_confusable] *= _UNCONFUSABLE_WEIGHT[side]
        return ratio, float(np.log(rate / (1 - rate)))

    def are_confusable(self, relation: str, other: int) -> bool:
        """Whether the owners of the relation commonly have the relation with this number too."""
        index = self.evidence.engine.index
        end = self.evidence.edges.relations[relation].functional_end
        owners = index.sources(index.relation_arrow[relation] + end)
        sample = owners[:: len(owners) // _SAMPLED_OWNERS + 1]
        return bool(contains(index.sources(2 * other + end), sample).mean() >= _CONFUSABLE_SHARE)
