"""Runs every search for constraints, and merges their findings into one list."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sparqlmine.counting.constraints import ConstraintCounter
from sparqlmine.graph.graph import Graph
from sparqlmine.predictions.record import DUPLICATE, MISSING, WRONG, Claim
from sparqlmine.predictions.wording import Wording, labels_for
from sparqlmine.progress import stage
from sparqlmine.rules.constraint import MeasuredConstraint
from sparqlmine.tasks.audit import classes, pairs, quantities, siblings, spelling, texts, uniqueness
from sparqlmine.tasks.audit.checks import NO_VALUE, Check, fault_chance, share
from sparqlmine.tasks.audit.statements import Statements
from sparqlmine.tasks.audit.value_roles import Suspect

_SEARCHES = (
    pairs.loops_and_cycles,
    pairs.disjoint_properties,
    pairs.related_ancestors,
    uniqueness.single_values,
    uniqueness.identifying_values,
    classes.class_constraints,
    texts.written_forms,
    spelling.misspelt_properties,
    spelling.misspelt_identifiers,
    siblings.dependencies,
    quantities.quantity_constraints,
)
_CEILINGS = {WRONG: 0.97, DUPLICATE: 0.97, MISSING: 0.85}
"""Even a constraint that always holds has true exceptions, above all where a value is absent."""
_UNDAMPED, _HALVING, _FLOOR = 3, 5, 0.6
"""After a constraint's first few findings, the confidence falls towards this share of itself."""


class Ground(NamedTuple):
    """One reason to suspect a claim."""

    confidence: float
    reason: str
    correction: str = ""
    constraint: str = ""


def mine_constraints(data: Statements) -> list[Check]:
    with stage("Mining constraints"):
        return [check for search in _SEARCHES for check in search(data)]


def constraints_of(checks: Iterable[Check]) -> list[MeasuredConstraint]:
    return [check.measured for check in checks if check.measured]


def grounds_of(data: Statements, checks: Iterable[Check]) -> Iterator[tuple[Claim, Ground]]:
    """Many exceptions to one constraint may have one innocent cause, so later ones count less."""
    for check in checks:
        text = check.measured.constraint.text(data.graph.names.short) if check.measured else ""
        for place, one in enumerate(sorted(check.suspects, key=lambda one: -one.confidence)):
            value = "" if one.object == NO_VALUE else data.terms[one.object]
            damping = _FLOOR + (1 - _FLOOR) / (1 + max(0, place + 1 - _UNDAMPED) / _HALVING)
            confidence = one.confidence * damping * _CEILINGS[one.kind]
            claim = Claim(data.terms[one.subject], one.predicate, value, one.kind)
            yield claim, Ground(confidence, one.reason, one.correction, text)


def grounds_by_sparql(
    counter: ConstraintCounter, constraints: Iterable[MeasuredConstraint]
) -> Iterator[tuple[Claim, Ground]]:
    """Every exception to constraints that the user gave, which are therefore likely to be true."""
    for one in constraints:
        reason = f"it breaks {one.description}, like {share(one.exceptions, one.cases)} cases"
        chance = max(0.5, fault_chance(one.cases, one.exceptions, 0.9))
        for fact in counter.exceptions(one.constraint) if one.exceptions else ():
            kind = WRONG if fact[2] else MISSING
            yield Claim(*fact, kind), Ground(chance * _CEILINGS[kind], reason, "", one.description)


def grounds_against_facts(graph: Graph, suspects: list[Suspect]) -> Iterator[tuple[Claim, Ground]]:
    """What the model says against the stated facts between IRIs."""
    terms = {term for one in suspects for term in (*one.fact, *(one.correction or ()))}
    wording = Wording(labels_for(graph, terms.union(graph.relations)), graph.names, graph.scope)
    for fact, confidence, remarks, meant in suspects:
        correction = wording.fact(meant) if meant else ""
        for remark in remarks:
            yield Claim(*fact, WRONG), Ground(confidence, wording.remark(remark, fact), correction)


def merged(grounds: Iterable[tuple[Claim, Ground]]) -> Iterator[tuple[Claim, float, list[Ground]]]:
    """Each claim with its confidence and its grounds, strongest first.

    The strongest ground gives the confidence, since the others mostly restate it. One fault often
    breaks several constraints, so each further finding on the same entity counts less.
    """
    by_claim: dict[Claim, list[Ground]] = defaultdict(list)
    for claim, ground in sorted(grounds, key=lambda one: (-one[1].confidence, one)):
        if all(ground.reason != other.reason for other in by_claim[claim]):
            by_claim[claim].append(ground)
    earlier: Counter[str] = Counter()
    for claim, own in by_claim.items():
        repeats = earlier[claim.subject] if own[0].constraint else 0
        yield claim, own[0].confidence * max(_FLOOR, 0.8**repeats), own
        earlier[claim.subject] += 1
