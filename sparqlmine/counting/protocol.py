"""What the search asks of an engine. Both engines give the same answers."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import Protocol

from sparqlmine.graph.edges import RelationSize
from sparqlmine.rules.rule import EXTRA_VARIABLES, Atom, MeasuredRule, Rule, X, Y, Z
from sparqlmine.rules.sparql import Measure
from sparqlmine.terms.scope import Scope

NO_FACTS = RelationSize(0, 0, 0, 0)
UNLIMITED = 1 << 62


class Refinement(Enum):
    """A way to make a rule more specific, with a and b over all relations and their inverses."""

    CLOSING = auto()
    """Add a(x, y)."""
    PATH = auto()
    """Add a(x, z) and b(z, y), to a rule that has no z."""
    TYPES = auto()
    """Add type(x, C) and type(y, D), over all classes."""
    CHAIN = auto()
    """Add a(x, z), b(z, w) and c(w, y), with all four variables different."""
    CONSTANT = auto()
    """Put a constant at one end of the head, and add a(v, d) or a(v, z) for its other end v."""
    CONSTANT_PATH = auto()
    """The same with a(v, z) and b(z, d), where b is no inverse."""


class Engine(Protocol):
    """Counts rules on one graph. Any thread may call it."""

    @property
    def scope(self) -> Scope: ...

    @property
    def relations(self) -> Mapping[str, RelationSize]: ...

    def refine(self, rule: Rule, refinement: Refinement, min_support: int) -> dict[Rule, int]:
        """The refinements that keep `min_support`, with their support. No atom occurs twice."""

    def count(
        self, rules: Sequence[Rule], measure: Measure, limits: Sequence[int] | None = None
    ) -> list[int]:
        """Each rule's count. One that reaches its limit may be any number from there up."""


def measure_name(measure: Measure) -> str:
    return measure.value.replace("_", " ").replace("pca", "PCA")


def aimed(rule: Rule, scope: Scope) -> Rule:
    """The rule, kept to the scope's class of subjects."""
    if scope.subject_class is None or rule.head.subject != X:
        return rule
    member = Atom(X, scope.type_predicate, scope.subject_class)
    return rule if member in rule.body else rule.extended(member)


def head_size(engine: Engine, relation: str) -> int:
    """The relation's facts about subjects in scope."""
    if engine.scope.subject_class is None:
        return engine.relations.get(relation, NO_FACTS).facts
    return engine.count([aimed(Rule.empty(relation), engine.scope)], Measure.SUPPORT)[0]


def functional_variable(engine: Engine, rule: Rule) -> str:
    if rule.constant:
        return X if rule.head.subject == X else Y
    return engine.relations.get(rule.head.predicate, NO_FACTS).functional_variable


def measured(
    engine: Engine, rules: Sequence[Rule], *, with_body_size: bool = False
) -> list[MeasuredRule]:
    """The rules with their exact counts."""
    supports = engine.count(rules, Measure.SUPPORT)
    pca_sizes = engine.count(rules, Measure.PCA_BODY_SIZE)
    body_sizes = engine.count(rules, Measure.BODY_SIZE) if with_body_size else [None] * len(rules)
    relations = {rule.head.predicate for rule in rules}
    sizes = {relation: head_size(engine, relation) for relation in relations}
    return [
        MeasuredRule(
            rule, support, pca, sizes[rule.head.predicate], functional_variable(engine, rule), body
        )
        for rule, support, pca, body in zip(rules, supports, pca_sizes, body_sizes, strict=True)
    ]


def step(start: str, relation: str, end: str, *, backward: bool) -> Atom:
    return Atom(end, relation, start) if backward else Atom(start, relation, end)


def chained(rule: Rule, steps: Iterable[tuple[str, bool]]) -> Rule:
    """The rule with a chain, given as three relations and whether each is followed backwards."""
    nodes = X, *EXTRA_VARIABLES[:2], Y
    atoms = [
        step(a, r, b, backward=back)
        for (a, b), (r, back) in zip(pairwise(nodes), steps, strict=True)
    ]
    return Rule(rule.head, (*rule.body, *atoms)).with_distinct_variables()


def link_atoms(scope: Scope) -> tuple[Atom, Atom]:
    """The link from x to y, and the one back."""
    return Atom(X, scope.link_predicate, Y), Atom(Y, scope.link_predicate, X)


def known_object(relation: str, scope: Scope) -> Rule:
    """link(x,y) ∧ r(z,y) ⇒ r(x,y). Without z ≠ x, every fact would be its own evidence."""
    return Rule(Atom(X, relation, Y), (link_atoms(scope)[0], Atom(Z, relation, Y)), ((X, Z),))


def owners(rule: Rule) -> tuple[str, ...]:
    """The ends of the head that can stay a variable: not y, if the body already speaks of x."""
    return (X,) if rule.body else (X, Y)


def with_constant(rule: Rule, owner: str, constant: str) -> Rule:
    relation = rule.head.predicate
    head = Atom(X, relation, constant) if owner == X else Atom(constant, relation, Y)
    return Rule(head, rule.body)


def typed(rule: Rule, type_predicate: str, x_class: str, y_class: str) -> Rule:
    """The rule with a class for each head variable."""
    types = Atom(X, type_predicate, x_class), Atom(Y, type_predicate, y_class)
    if rule.body[-1].predicate == type_predicate:
        return rule.extended(*set(types).difference(rule.body))
    return Rule(rule.head, rule.body + types, rule.unequal)


def typed_variants(
    rules: Sequence[Rule], type_predicate: str, cheap: Container[tuple[Atom, ...]] = ()
) -> dict[Rule, dict[int, tuple[str, str]]]:
    """The places and classes of rules that differ only in their classes, under their common part.

    One pass over the common part's pairs counts them all. A rule with no such sibling is left out,
    unless the body of its common part is `cheap`.
    """
    variants: dict[Rule, dict[int, tuple[str, str]]] = defaultdict(dict)
    for place, (head, body, unequal) in enumerate(rules):
        if len(body) > 2 and body[-1].predicate == body[-2].predicate == type_predicate:
            (x, _, x_class), (y, _, y_class) = body[-2:]
            if (x, y) == (X, Y) == head[::2] and x_class[0] != "?" and y_class[0] != "?":
                variants[Rule(head, body[:-2], unequal)][place] = x_class, y_class
    return {
        rule: siblings
        for rule, siblings in variants.items()
        if len(siblings) > 1 or rule.body in cheap
    }
