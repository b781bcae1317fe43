"""Evidence that a rule's conclusion rests on a doubtful fact, so that an error is not spread.

A fact is doubtful if it breaks a strong constraint, or if its value probably holds the role in
error. Both take only counting, unlike an audit.
"""

import numpy as np

from sparqlmine.features.conflicts import ConflictFeatures
from sparqlmine.features.evidence import LEAST_RELIABILITY, Evidence, FeatureSource
from sparqlmine.features.stray_roles import StrayRoles
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.rules.rule import Rule, X, Y
from sparqlmine.runtime.arrays import Flags, Floats, Ints, contains, pack, unpack
from sparqlmine.runtime.building import built_once


class Premises(FeatureSource):
    """Checks the facts that each triple's strongest rule matches."""

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._conflicts = ConflictFeatures(evidence)
        self._doubtful_by_relation: dict[str, Ints] = {}

    def reliability(self, triples: Conclusions) -> Floats:
        """1, or the least reliability for a triple that has a doubtful premise."""
        is_doubtful = np.zeros(len(triples.pairs), bool)
        has_stronger_rule = np.zeros(len(triples.pairs), bool)
        for measured, concluded in zip(triples.rules, triples.places, strict=True):
            places = concluded[~has_stronger_rule[concluded]]
            has_stronger_rule[places] = True
            if len(places):
                self._mark(measured.rule, triples.pairs, places, is_doubtful)
        return np.where(is_doubtful, LEAST_RELIABILITY, 1)

    def _mark(self, rule: Rule, pairs: Ints, places: Ints, is_doubtful: Flags) -> None:
        """Marks those of the places where the rule matches a doubtful fact."""
        atoms = [
            atom
            for atom in rule.body
            if len(atom.variables) == 2 and len(self._doubtful(atom.predicate))
        ]
        if not atoms:
            return
        matches = self.evidence.engine.joiner.matches(rule, *unpack(pairs[places]))
        values_of = dict(zip((X, Y, *rule.extra_variables), matches, strict=True))
        matched = np.searchsorted(pairs, pack(values_of[X], values_of[Y]))
        for atom in atoms:
            premises = pack(values_of[atom.subject], values_of[atom.object])
            is_doubtful[matched] |= contains(self._doubtful(atom.predicate), premises)

    @built_once
    def _roles(self) -> StrayRoles:
        return StrayRoles(self.evidence)

    def _doubtful(self, relation: str) -> Ints:
        if relation not in self._doubtful_by_relation:
            self._doubtful_by_relation[relation] = self._find_doubtful(relation)
        return self._doubtful_by_relation[relation]

    def _find_doubtful(self, relation: str) -> Ints:
        facts = self.evidence.edges.facts.get(relation)
        if facts is None:  # a link
            return np.zeros(0, np.int64)
        log_ratio, prior_log_odds = self._roles.log_odds(relation)
        broken = [conflict.breaks for conflict in self._conflicts.conflicts(relation, facts)]
        return facts[np.any([log_ratio + prior_log_odds > 0, *broken], axis=0)]
