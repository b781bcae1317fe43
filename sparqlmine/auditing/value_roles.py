"""Explains a suspect fact by the roles that its value usually holds."""

from typing import NamedTuple

import numpy as np

from sparqlmine.features.stray_roles import StrayRoles
from sparqlmine.results.remarks import Remark
from sparqlmine.rules.rule import Atom
from sparqlmine.runtime.arrays import contains

_UNLIKE_THE_OTHERS = Remark(
    "the classes, neighbours and other facts of {subject} and {object} are unlike those of other "
    "{relation} facts"
)


class Suspect(NamedTuple):
    """A stated fact with the chance that it is wrong."""

    fact: Atom
    confidence: float
    reasons: tuple[Remark, ...]
    correction: Atom | None
    """The same two ends with the value's usual relation, if the graph lacks that fact."""


def explained(roles: StrayRoles, relation: str, pair: int, confidence: float) -> Suspect:
    """The fact with its reason, and with a correction if another relation was probably meant."""
    index = roles.evidence.engine.index
    edges = index.edges
    ends = divmod(pair, 1 << 32)
    fact = Atom(edges.terms[ends[0]], relation, edges.terms[ends[1]])
    side = 1 - edges.relations[relation].functional_end
    usual_number = roles.usual.item(side, ends[side])
    usual = index.relations[usual_number]

    def facts_with(name: str) -> int:
        return len(index.targets(np.array([ends[side]]), index.relation_arrow[name] + side))

    in_this_role = facts_with(relation)
    in_usual_role = facts_with(usual)
    if in_usual_role <= in_this_role:
        return Suspect(fact, confidence, (_UNLIKE_THE_OTHERS,), None)
    role = "{object} is the value" if side else "{subject} is the subject"
    others = "only in this fact" if in_this_role == 1 else f"in {in_this_role:,}"
    words = f"{role} of {{0}} in {in_usual_role:,} facts, and of {{relation}} {others}"
    is_stated = contains(edges.facts[usual], np.array([pair])).item()
    was_meant = roles.are_confusable(relation, usual_number) and not is_stated
    correction = fact._replace(predicate=usual) if was_meant else None
    return Suspect(fact, confidence, (Remark(words, (usual,)),), correction)
