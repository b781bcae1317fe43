"""Finds the predictions that rest on a doubtful fact, so that an error is not spread."""

import numpy as np

from sparqlmine.arrays import Flags, Ints, contains, pack, unpack
from sparqlmine.features.conflicts import ConflictFeatures
from sparqlmine.features.evidence import Evidence
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.rules.rule import X, Y
from sparqlmine.tasks.audit.value_roles import ValueRoles

DOUBTFUL_PREMISE_FACTOR = 0.45
"""Of two values where there should be one, either may be the wrong one."""


class Premises:
    """A fact is doubtful if it breaks a strong constraint, or if its value probably holds the role
    in error. Both take only counting, unlike an audit."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._roles = evidence, ValueRoles(evidence)
        self._conflicts = ConflictFeatures(evidence)
        self._found: dict[str, Ints] = {}

    def are_doubtful(self, triples: Conclusions) -> Flags:
        """Whether the facts that each triple's strongest rule matches include a doubtful one."""
        result, waiting = np.zeros(len(triples.pairs), bool), np.ones(len(triples.pairs), bool)
        for measured, every in zip(triples.rules, triples.places, strict=True):
            rule, places = measured.rule, every[waiting[every]]
            waiting[places] = False
            atoms = [atom for atom in rule.body if len(atom.variables) == 2] if len(places) else []
            if atoms := [atom for atom in atoms if len(self._doubtful(atom.predicate))]:
                rows = self._evidence.engine.joiner.matches(rule, *unpack(triples.pairs[places]))
                value = dict(zip((X, Y, *rule.extra_variables), rows, strict=True))
                matched = np.searchsorted(triples.pairs, pack(value[X], value[Y]))
                for subject, relation, other in atoms:
                    premises = pack(value[subject], value[other])
                    result[matched] |= contains(self._doubtful(relation), premises)
        return result

    def _doubtful(self, relation: str) -> Ints:
        if relation not in self._found:
            self._found[relation] = self._find_doubtful(relation)
        return self._found[relation]

    def _find_doubtful(self, relation: str) -> Ints:
        facts = self._evidence.edges.facts.get(relation)
        if facts is None:  # a link
            return np.zeros(0, np.int64)
        by_role, prior = self._roles.log_odds(relation)
        broken = [conflict.breaks for conflict in self._conflicts.conflicts(relation, facts)]
        return facts[np.any([by_role + prior > 0, *broken], axis=0)]
