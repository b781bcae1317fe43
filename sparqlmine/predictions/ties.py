"""Finds the proposals that say the same as a stated fact, or as each other.

A graph may store one statement twice: with inverse relations, such as `parent` and `child`, with
twin relations of the same meaning, or with a symmetric relation in both directions.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sparqlmine.arrays import Ints, contains, distinct, swapped
from sparqlmine.counting.protocol import Engine
from sparqlmine.mining.companions import find_twins
from sparqlmine.predictions.matching import Matcher
from sparqlmine.predictions.reasons import NONE
from sparqlmine.rules.rule import Atom
from sparqlmine.schema.ontology import Ontology
from sparqlmine.terms.hierarchy import Hierarchy
from sparqlmine.terms.paths import Step


def twins_of(relation: str, engine: Engine, ontology: Ontology) -> list[Step]:
    """The relation's inverses and twins, whether the ontology declares them or the facts show them.

    A relation that only implies another, as `capital` does `country`, is not its twin.
    """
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


def tied_groups(
    proposed: Mapping[str, Ints], twins: Mapping[str, Sequence[Step]], terms: Sequence[str]
) -> dict[Atom, list[Atom]]:
    """For each fact that is proposed together with a twin, all of its group in order."""

    def ties() -> Iterator[tuple[Atom, Atom]]:
        for relation, pairs in proposed.items():
            for twin in twins[relation]:
                if twin.predicate in proposed:
                    turned = swapped(pairs) if twin.backward else pairs
                    for pair in pairs[contains(proposed[twin.predicate], turned)].tolist():
                        subject, value = divmod(pair, 1 << 32)
                        fact = Atom(terms[subject], relation, terms[value])
                        yield fact, twin_fact(fact, twin)

    both_ways = [tie for a, b in ties() if a != b for tie in ((a, b), (b, a))]
    groups = Hierarchy(both_ways)
    return {fact: sorted(groups.above(fact)) for fact, _ in both_ways}


def tie_name(group: Sequence[Atom]) -> str:
    """It starts with letters, so that no spreadsheet takes it for a number."""
    return "tie-" + hashlib.sha256(" ".join(group[0]).encode()).hexdigest()[:12]
