"""Finds relations whose facts come together: twins, stored inverses and symmetric relations."""

import math
from typing import NamedTuple

from sparqlmine.counting.protocol import Engine, Refinement
from sparqlmine.rules.rule import Rule, X

_LEAST_FACTS = 20
_BOTH_WAYS = 0.8
_ONE_WAY = 0.97


class Companion(NamedTuple):
    relation: str
    companion: str
    inverse: bool
    share: float
    """Of the relation's facts, the share that have the companion's fact beside them."""


def find_companions(engine: Engine) -> list[Companion]:
    """Two relations that each mostly accompany the other, or one that nearly always does."""
    found = []
    for relation, size in engine.relations.items():
        if size.facts >= _LEAST_FACTS:
            least = math.ceil(_BOTH_WAYS * size.facts)
            for rule, shared in engine.refine(
                Rule.empty(relation), Refinement.CLOSING, least
            ).items():
                subject, other, _ = rule.body[0]
                mutual = shared >= _BOTH_WAYS * engine.relations[other].facts
                if mutual or shared >= _ONE_WAY * size.facts:
                    found.append(Companion(relation, other, subject != X, shared / size.facts))
    return sorted(found)
