"""Whether a fact's value holds its role in error, judged by the value's other facts.

A composer of 19 films is unlikely to be the editor of a twentieth, since editors mostly do nothing
else. A writer of one film may well have directed 19.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from sparqlmine.arrays import Floats, contains, pack, unpack
from sparqlmine.features.evidence import Evidence
from sparqlmine.graph.counts import Counts
from sparqlmine.predictions.remarks import Remark
from sparqlmine.rules.rule import Atom

_STRAY_ROLE = (1, 8)
"""The beta distribution of the share of a value's facts in a role that it holds in error."""
_UNUSUAL = 0.02
"""The share of true facts that look like errors by their roles, such as an actor's one film as a
director. It bounds what the roles alone can say."""
_UNCONFUSABLE_WEIGHT = (0.0, 0.5)
"""For subjects, which have many relations as a matter of course, and for objects."""
_TRUE_ROLES = [
    (mean * size, (1 - mean) * size)
    for mean in (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98)
    for size in (1, 2, 4, 8)
]
_ERROR_RATES = (0.01, 0.03, 0.06, 0.1, 0.2)
_PRIOR_WRONG, _PRIOR_RIGHT = 4, 196
"""Pseudo-counts, which keep a small relation's error rate near one in fifty."""


class Suspect(NamedTuple):
    fact: Atom
    confidence: float
    reasons: tuple[Remark, ...]
    correction: Atom | None
    """The same two ends with the value's usual relation, if the graph lacks that fact."""


class ValueRoles:
    """How often each entity is the value of each relation, on either side."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._index = evidence, evidence.engine.index
        most = np.zeros((2, evidence.size), np.int32)
        self._totals, self._usual = np.zeros((2, 2, evidence.size), np.int32)
        """For each side: each entity's facts, and the number of the relation that most have."""
        for number, relation in enumerate(evidence.edges.facts):
            for side, ends in enumerate(evidence.ends(relation)):
                entities, counts = ends.keys, ends.counts
                better = counts > most[side, entities]
                most[side, entities[better]] = counts[better]
                self._usual[side, entities[better]] = number
                self._totals[side, entities] += counts

    def log_odds(self, relation: str) -> tuple[Floats, float]:
        """For each fact, the log likelihood ratio that its value holds the role in error; and the
        relation's prior log-odds of an error.

        Among a value's other facts, the number with this relation is beta-binomial. The
        distribution for true roles and the error rate are fitted by maximum likelihood.
        """
        side = 1 - self._evidence.edges.relations[relation].functional_end
        values = unpack(self._evidence.edges.facts[relation])[side]
        others = pack(
            self._evidence.ends(relation)[side][values] - 1, self._totals[side][values] - 1
        )
        cases = Counts(others)
        in_role, total = unpack(cases.keys)

        def likelihood(a: float, b: float) -> Floats:
            return betaln(in_role + a, total - in_role + b) - betaln(a, b)  # type: ignore[no-any-return]

        wrong = likelihood(*_STRAY_ROLE)

        def fit(candidate: tuple[Floats, float]) -> float:
            right, rate = candidate
            mixture = np.logaddexp(right + np.log(1 - rate), wrong + np.log(rate))
            return float(
                cases.counts @ mixture
                + _PRIOR_WRONG * np.log(rate)
                + _PRIOR_RIGHT * np.log(1 - rate)
            )

        right, rate = max(product([likelihood(*own) for own in _TRUE_ROLES], _ERROR_RATES), key=fit)
        right = np.logaddexp(right + np.log(1 - _UNUSUAL), wrong + np.log(_UNUSUAL))
        # Anyone may act in many films and have one child. A rare role points to an error mainly if
        # the owner could as well have had the value's usual relation, and the two were mixed up.
        usual = Counts(of_values := self._usual[side, values])
        confusable = np.array([self._are_confusable(relation, own) for own in usual.keys.tolist()])
        ratio = (wrong - right)[cases.places(others)]
        ratio[(ratio > 0) & ~confusable[usual.places(of_values)]] *= _UNCONFUSABLE_WEIGHT[side]
        return ratio, float(np.log(rate / (1 - rate)))

    def explained(self, relation: str, pair: int, confidence: float) -> Suspect:
        index, edges, ends = self._index, self._evidence.edges, divmod(pair, 1 << 32)
        side = 1 - edges.relations[relation].functional_end
        usual = index.relations[self._usual[side, ends[side]]]
        arrows = [index.relation_arrow[name] + side for name in (relation, usual)]
        own, most = (len(index.targets(np.array([ends[side]]), arrow)) for arrow in arrows)
        fact = Atom(edges.terms[ends[0]], relation, edges.terms[ends[1]])
        if most <= own:
            return Suspect(fact, confidence, (_UNLIKE_THE_OTHERS,), None)
        value, role = ("{object}", "value") if side else ("{subject}", "subject")
        others = "only in this fact" if own == 1 else f"in {own:,}"
        reason = Remark(
            f"{value} is the {role} of {{0}} in {most:,} facts, and of {{relation}} {others}",
            (usual,),
        )
        is_stated = contains(edges.facts[usual], np.array([pair])).item()
        fits = self._are_confusable(relation, arrows[1] // 2) and not is_stated
        return Suspect(
            fact, confidence, (reason,), fact._replace(predicate=usual) if fits else None
        )

    def _are_confusable(self, relation: str, other: int) -> bool:
        """Whether the owners of the relation commonly own the relation with this number too."""
        index, end = self._index, self._evidence.edges.relations[relation].functional_end
        owners = index.sources(index.relation_arrow[relation] + end)
        sample = owners[:: len(owners) // 1_000 + 1]
        return bool(contains(index.sources(2 * other + end), sample).mean() >= 0.25)


_UNLIKE_THE_OTHERS = Remark(
    "the classes, neighbours and other facts of {subject} and {object} are unlike those of other "
    "{relation} facts"
)
