"""Finds relations whose facts come together: twins, stored inverses and symmetric relations."""

import math
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from sparqlmine.counting.protocol import Engine, Refinement
from sparqlmine.rules.rule import Rule, X

_LEAST_FACTS = 20
_BOTH_WAYS = 0.8
_ONE_WAY = 0.97
_NOT_MUCH_WIDER = 0.5


class Companion(NamedTuple):
    relation: str
    companion: str
    inverse: bool
    share: float
    """Of the relation's facts, the share that have the companion's fact beside them."""


def find_companions(engine: Engine) -> list[Companion]:
    """Pairs of relations that share 80% of the facts of each, or 97% of the facts of the first."""
    return [one for one, back in _overlaps(engine) if back >= _BOTH_WAYS or one.share >= _ONE_WAY]


def find_twins(engine: Engine, relation: str) -> list[Companion]:
    """The relations that share 80% of their facts with this one, and it with them."""
    return [one for one, back in _overlaps(engine, [relation]) if back >= _BOTH_WAYS]


def find_doubles(engine: Engine, mirrors: Container[str]) -> frozenset[str]:
    """Redundant relations: a preferred one has 80% of their facts, which are half of its own."""

    def merit(relation: str) -> tuple[bool, bool, int, str]:
        head = engine.scope.is_head(relation)
        return head, relation not in mirrors, engine.relations[relation].facts, relation

    return frozenset(
        one.relation
        for one, back in _overlaps(engine)
        if back >= _NOT_MUCH_WIDER and merit(one.companion) > merit(one.relation)
    )


def _overlaps(engine: Engine, only: Iterable[str] = ()) -> Iterator[tuple[Companion, float]]:
    """Each relation with 80% of its facts in another, and their share of that other's facts."""
    for relation in only or engine.relations:
        size = engine.relations[relation]
        if size.facts >= _LEAST_FACTS:
            least = math.ceil(_BOTH_WAYS * size.facts)
            supports = engine.refine(Rule.empty(relation), Refinement.CLOSING, least)
            for rule, shared in sorted(supports.items()):
                subject, other, _ = rule.body[0]
                companion = Companion(relation, other, subject != X, shared / size.facts)
                yield companion, shared / engine.relations[other].facts
