"""Runs every search for constraints, and merges their findings into one list."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from sparqlmine.auditing import (
    classes,
    hierarchies,
    names,
    pairs,
    quantities,
    siblings,
    spelling,
    texts,
    uniqueness,
)
from sparqlmine.auditing.checks import NO_VALUE, Check, fault_chance, share
from sparqlmine.auditing.remedies import Remedy
from sparqlmine.auditing.statements import Statements
from sparqlmine.auditing.value_roles import Suspect
from sparqlmine.counting.constraints import ConstraintCounter
from sparqlmine.graph.graph import Graph
from sparqlmine.results.record import DUPLICATE, MISSING, WRONG, Claim
from sparqlmine.results.wording import Wording, labels_for
from sparqlmine.rules.constraint import MeasuredConstraint
from sparqlmine.rules.rule import Atom, X
from sparqlmine.runtime.progress import stage
from sparqlmine.schema.taxonomy import declared_hierarchies
from sparqlmine.vocabularies import common

_SEARCHES = (
    pairs.loops_and_cycles,
    pairs.disjoint_properties,
    hierarchies.related_ancestors,
    hierarchies.implied_edges,
    hierarchies.mixed_cycles,
    hierarchies.clashing_mappings,
    hierarchies.clashing_classes,
    names.placeholders,
    names.same_names,
    spelling.undefined_properties,
    uniqueness.single_values,
    uniqueness.identifying_values,
    classes.class_constraints,
    texts.written_forms,
    spelling.misspelt_datatypes,
    spelling.misspelt_namespaces,
    spelling.misspelt_properties,
    spelling.misspelt_identifiers,
    siblings.dependencies,
    quantities.quantity_constraints,
)
_CEILINGS = {WRONG: 0.97, DUPLICATE: 0.97, MISSING: 0.85}
"""Even a constraint that always holds has true exceptions, above all where a value is absent."""


class Ground(NamedTuple):
    """One reason to suspect a fault."""

    kind: str
    fact: Atom
    confidence: float
    reason: str
    remedy: Remedy = Remedy()
    constraint: MeasuredConstraint | None = None

    @property
    def claim(self) -> Claim:
        return Claim.of(self.fact, self.kind)


def mine_constraints(data: Statements) -> list[Check]:
    with stage("Mining constraints"):
        return [check for search in _SEARCHES for check in search(data)]


def constraints_of(checks: Iterable[Check]) -> list[MeasuredConstraint]:
    return [check.measured for check in checks if check.measured]


def grounds_of(data: Statements, checks: Iterable[Check]) -> Iterator[Ground]:
    """The suspects of mined constraints, with terms in place of their ids."""
    for check in checks:
        for suspect in check.suspects:
            value = "" if suspect.object == NO_VALUE else data.terms[suspect.object]
            fact = Atom(data.terms[suspect.subject], suspect.predicate, value)
            confidence = suspect.confidence * _CEILINGS[suspect.kind]
            yield Ground(
                suspect.kind, fact, confidence, suspect.reason, suspect.remedy, check.measured
            )


def grounds_by_sparql(
    graph: Graph, counter: ConstraintCounter, constraints: Iterable[MeasuredConstraint]
) -> Iterator[Ground]:
    """Every exception to constraints that the user gave, which are therefore likely to be true."""
    census = graph.catalogue.census()
    for measured in constraints:
        if not measured.exceptions:
            continue
        counts = share(measured.exceptions, measured.cases)
        reason = f"it breaks {measured.description}, like {counts} cases"
        chance = max(0.5, fault_chance(measured.cases, measured.exceptions, 0.9))
        head = measured.constraint.head[0]
        has_literals = head.predicate in census and census[head.predicate].with_literals > 0
        is_incoming = head.subject != X
        remedy = Remedy(example='""' if has_literals and not is_incoming else "")
        remedy = remedy._replace(is_incoming=is_incoming)
        undescribed = replace(measured, description="")
        for fact in map(Atom._make, counter.exceptions(measured.constraint)):
            kind = WRONG if fact.object else MISSING
            yield Ground(kind, fact, chance * _CEILINGS[kind], reason, remedy, undescribed)


def grounds_against_facts(graph: Graph, suspects: list[Suspect]) -> Iterator[Ground]:
    """What the model says against the stated facts between IRIs.

    It goes by the other roles of a fact's ends, which say nothing where those are classes.
    """
    spared = common.OF_ANY_CLASS.union(declared_hierarchies(graph), graph.scope.restrictions)
    suspects = [one for one in suspects if one.fact.predicate not in spared]
    terms = {term for one in suspects for term in (*one.fact, *(one.correction or ()))}
    wording = Wording(labels_for(graph, terms.union(graph.relations)), graph.names, graph.scope)
    for fact, confidence, remarks, meant in suspects:
        remedy = Remedy(wording.fact(meant), ((fact, meant),)) if meant else Remedy()
        for remark in remarks:
            yield Ground(WRONG, fact, confidence, wording.remark(remark, fact), remedy)


def merged(grounds: Iterable[Ground]) -> list[list[Ground]]:
    """The grounds of each finding, strongest first.

    The strongest gives the finding's confidence, since the others mostly restate it.
    """
    in_order = sorted(grounds, key=lambda one: (-one.confidence, one.fact, one.kind, one.reason))
    against = _by_claim(in_order)
    return list(_by_claim(_blamed(ground, against) for ground in in_order).values())


def _by_claim(grounds: Iterable[Ground]) -> dict[Claim, list[Ground]]:
    by_claim: dict[Claim, list[Ground]] = defaultdict(list)
    for ground in grounds:
        earlier = by_claim[ground.claim]
        if all(ground.reason != other.reason for other in earlier):
            earlier.append(ground)
    return by_claim


def _blamed(ground: Ground, against: Mapping[Claim, list[Ground]]) -> Ground:
    """Where facts conflict, the ground falls on the one that other evidence doubts most."""
    if ground.kind != WRONG or not ground.remedy.rivals:
        return ground
    conflict = [ground.fact, *ground.remedy.rivals]

    def doubt(fact: Atom) -> float:
        others = (
            other.confidence
            for other in against.get(Claim.of(fact, WRONG), ())
            if {other.fact, *other.remedy.rivals} != set(conflict)
        )
        return max(others, default=0)

    blamed = max(conflict, key=doubt)
    if blamed == ground.fact:
        return ground
    rivals = tuple(fact for fact in conflict if fact != blamed)
    return ground._replace(fact=blamed, remedy=Remedy(rivals=rivals))
