"""Finds the proposals that say the same as a stated fact, or as each other.

A graph may store one statement twice: with inverse relations, such as `parent` and `child`, with
twin relations of the same meaning, or with a symmetric relation in both directions.
"""

import hashlib
from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np

from sparqlmine.counting.protocol import Engine
from sparqlmine.mining.companions import find_twins
from sparqlmine.results.matching import Matcher
from sparqlmine.results.reasons import NONE
from sparqlmine.rules.rule import Atom
from sparqlmine.runtime.arrays import Ints, contains, distinct, swapped
from sparqlmine.schema.ontology import Ontology
from sparqlmine.terms.paths import Step


def twins_of(relation: str, engine: Engine, ontology: Ontology) -> list[Step]:
    """The relation's inverses and twins, whether the ontology declares them or the facts show them.

    A relation that only implies another, as `capital` does `country`, is not its twin.
    """
    if relation not in engine.relations:  # as the types are not
        return []
    declared = ontology.implied_by(relation) & ontology.implying(relation)
    observed = {Step(one.companion, one.inverse) for one in find_twins(engine, relation)}
    others = (declared | observed) - {Step(relation, False)}
    return sorted(step for step in others if step.predicate in engine.relations)


def stated_twins(pairs: Ints, twins: Sequence[Step], matcher: Matcher) -> Ints:
    """For each pair, the place of a twin relation that the graph states it with, or NONE."""
    found = np.full(len(pairs), NONE, np.int32)
    for place, (relation, backward) in enumerate(twins):
        turned = swapped(pairs) if backward else pairs
        found[contains(matcher.values(relation, distinct(turned >> 32)), turned)] = place
    return found


def twin_fact(fact: Atom, twin: Step) -> Atom:
    subject, _, value = fact[::-1] if twin.backward else fact
    return Atom(subject, twin.predicate, value)


def twins_text(twins: Sequence[Step]) -> str:
    """The relations as `Prediction.twins` has them."""
    return " ".join("^" * backward + f"<{relation}>" for relation, backward in twins)


def twin_facts(fact: Atom, twins: str) -> list[Atom]:
    """The fact under each of the relations that `twins_text` wrote."""
    return [twin_fact(fact, Step(one.strip("^<>"), one[0] == "^")) for one in twins.split()]


class Ties:
    """Finds the proposals that say the same as a given one."""

    def __init__(self, proposed: Mapping[str, Ints], twins: Mapping[str, Sequence[Step]]) -> None:
        """`proposed` has each relation's sorted pairs."""
        self._twins: dict[str, set[Step]] = {}
        for relation in proposed:
            for other, backward in twins[relation]:
                if other in proposed:
                    self._twins.setdefault(relation, set()).add(Step(other, backward))
                    self._twins.setdefault(other, set()).add(Step(relation, backward))
        self._proposed = {relation: proposed[relation] for relation in self._twins}

    def group(self, relation: str, subject: int, value: int) -> list[tuple[int, str, int]]:
        """The fact with all its twins that are proposed too; nothing if it has none."""
        if relation not in self._twins or not self._is_proposed(subject, relation, value):
            return []
        found = [(subject, relation, value)]
        for x, predicate, y in found:  # the list grows until it holds the twins of the twins
            for other, backward in self._twins[predicate]:
                twin = (y, other, x) if backward else (x, other, y)
                if twin not in found and self._is_proposed(*twin):
                    found.append(twin)
        return found if len(found) > 1 else []

    def _is_proposed(self, subject: int, relation: str, value: int) -> bool:
        pairs, pair = self._proposed[relation].data, subject << 32 | value
        place = bisect_left(pairs, pair)
        return place < len(pairs) and pairs[place] == pair


def tie_name(group: Sequence[Atom]) -> str:
    """It starts with letters, so that no spreadsheet takes it for a number."""
    return "tie-" + hashlib.sha256(" ".join(group[0]).encode()).hexdigest()[:12]
