"""Constraints: their one form, their text, and the SPARQL that defines their counts.

A constraint is `body => head` or `body => not head`. Both sides are atoms and comparisons, and a
variable that occurs only in the head means "some". A *case* is a distinct ?x that matches the
body, or a distinct (?x, ?y) if the body has ?y. It is an *exception* if the head fails for some
match of the body.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pyoxigraph import Literal

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.dialect import Dialect, entity_test, term
from sparqlmine.rules.rule import Atom, Rule, X, Y, is_variable
from sparqlmine.rules.syntax import MAX_BODY_ATOMS, sides_of
from sparqlmine.runtime.templates import query
from sparqlmine.terms.datatypes import NUMBER
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Scope

DATE = r"^[0-9]{4}(-[0-9]{2}(-[0-9]{2}([T ].*)?)?)?(Z|[-+][0-9]{2}:[0-9]{2})?$"
REPEATED = " +"
"""After a relation's IRI, this means one or more steps along it."""

_OPERATORS = ("=", "!=", "<", "<=", ">", ">=", "=~")
_CALL = re.compile(r"(\w+)\((\?\w+(?:,\?\w+)?)\)")
_VARIABLE = re.compile(r"\?[A-Za-z]\w*")
_AS_NUMBER = "<http://www.w3.org/2001/XMLSchema#double>(STR({}))"
_FUNCTIONS = {  # the SPARQL of each, and the pattern that its arguments must match
    "number": (_AS_NUMBER, NUMBER),
    "distance": (f"ABS({_AS_NUMBER} - {_AS_NUMBER})", NUMBER),
    "date": ("STR({})", DATE),
    "lang": ("LANG({})", ""),
    "datatype": (
        'IF(isNumeric({0}), "number", IF(isLiteral({0}), STR(DATATYPE({0})), "node"))',
        "",
    ),
}
_EXAMPLE = "Write a constraint like: ?x ex:born ?a & ?x ex:died ?b => date(?a) <= date(?b)"


class Constraint(NamedTuple):
    """A comparison is an atom whose predicate is an operator, such as `<=`."""

    body: tuple[Atom, ...]
    head: tuple[Atom, ...]
    negated: bool = False

    @classmethod
    def of(
        cls,
        body: Iterable[tuple[str, str, str]],
        head: Iterable[tuple[str, str, str]],
        *,
        negated: bool = False,
    ) -> "Constraint":
        return cls(tuple(map(Atom._make, body)), tuple(map(Atom._make, head)), negated)

    @classmethod
    def of_rule(cls, rule: Rule) -> "Constraint":
        """That the rule's conclusions are all stated."""
        body = [*rule.body, *(Atom(a, "!=", b) for a, b in rule.unequal)]
        names = {} if X in rule.head.variables else {Y: X}
        return cls.of((atom.substitute(names) for atom in body), [rule.head.substitute(names)])

    @property
    def case_variables(self) -> str:
        return f"{X} {Y}" if Y in _bound(self.body) else X

    def text(self, show: Callable[[str], str]) -> str:
        """`show` writes an IRI; with `Names.short` the text can be parsed again."""

        def word(token: str) -> str:
            if token.endswith(REPEATED):
                return f"({show(token.removesuffix(REPEATED))})+"
            return show(token) if _is_constant(token) and token not in _OPERATORS else token

        body, head = (" & ".join(" ".join(map(word, a)) for a in side) for side in self[:2])
        return f"{body} => {'not ' * self.negated}{head}"

    def at_fault(self, scope: Scope) -> Atom:
        """What an exception stands for: a missing value, with an empty object, or a body's atom."""
        if not self.negated and X in self.head[0][::2] and _bound(self.head) - _bound(self.body):
            return Atom(X, self.head[0].predicate.removesuffix(REPEATED), "")
        facts = [atom for atom in self.body if atom.predicate not in _OPERATORS]
        first = min(facts, key=lambda atom: atom.predicate == scope.type_predicate)
        return first._replace(predicate=first.predicate.removesuffix(REPEATED))

    def cases_pattern(self, dialect: Dialect) -> str:
        """A function in the head applies only to some values, and only those make cases."""
        bound = _bound(self.body)
        guards = [test for v, test in _argument_tests(self.head) if v in bound]
        return " ".join([_pattern(self.body, dialect, set()), *guards])

    def exceptions_pattern(self, dialect: Dialect) -> str:
        if _bound(self.head):
            holds = f"EXISTS {{ {_pattern(self.head, dialect, _bound(self.body))} }}"
            fails = holds if self.negated else f"NOT {holds}"
        else:
            fails = f"{'!' * (not self.negated)}({' && '.join(map(_comparison, self.head))})"
        return f"{self.cases_pattern(dialect)} FILTER({fails})"

    def count_queries(self, dialect: Dialect) -> list[str]:
        """The COUNT queries for the cases and for the exceptions."""
        patterns = self.cases_pattern(dialect), self.exceptions_pattern(dialect)
        return [query("cases", variables=self.case_variables, pattern=one) for one in patterns]


@dataclass(frozen=True)
class MeasuredConstraint:
    """A constraint with its counts on one graph."""

    constraint: Constraint
    cases: int
    exceptions: int
    description: str = ""


def is_constraint(text: str) -> bool:
    """Whether the text uses anything that a Horn rule cannot."""
    sides = sides_of(text)
    if len(sides) != 2:
        return False
    body, head = sides
    operators = {part[1] for part in body if len(part) == 3}.intersection(_OPERATORS) - {"!="}
    if operators or len(head) > 1 or _is_negation(head[0]) or set(head[0][1:2]) & set(_OPERATORS):
        return True
    return any(is_variable(t) and all(t not in part for part in body) for t in head[0][::2])


def _is_negation(tokens: list[str]) -> bool:
    return len(tokens) == 4 and tokens[0] == "not"


def parse_constraint(text: str, names: Names, scope: Scope) -> Constraint:
    sides = sides_of(text)
    if len(sides) != 2 or sum(map(len, sides)) > 2 * MAX_BODY_ATOMS:
        raise SparqlmineError(
            f"a constraint needs one =>, and {2 * MAX_BODY_ATOMS} parts at most. {_EXAMPLE}"
        )
    if negated := _is_negation(sides[1][0]):
        sides[1][0].pop(0)
    body, head = (tuple(_atom(tokens, names, scope) for tokens in side) for side in sides)
    if X not in _bound(body):
        raise SparqlmineError(f"the body needs an atom with {X}, the entity to check. {_EXAMPLE}")
    for side, known in ((body, _bound(body)), (head, _bound(body + head))):
        ends = (end for atom in side for end in atom[::2] if not _is_constant(end))
        if loose := {v for end in ends for v in _VARIABLE.findall(end)} - known:
            raise SparqlmineError(f"{min(loose)} is compared, but is in no atom. Add one for it.")
    return Constraint(body, head, negated)


def _atom(tokens: list[str], names: Names, scope: Scope) -> Atom:
    if len(tokens) != 3 or is_variable(tokens[1]) or is_literal(tokens[1]):
        raise SparqlmineError(f"{' '.join(tokens)[:80]!r} is no atom or comparison. {_EXAMPLE}")
    left, middle, right = tokens
    is_comparison = middle in _OPERATORS

    def end(token: str) -> str:
        if _VARIABLE.fullmatch(token) or (is_comparison and re.match(NUMBER, token)):
            return token
        if call := _CALL.fullmatch(token):
            arguments = 2 if call[1] == "distance" else 1
            if is_comparison and call[1] in _FUNCTIONS and call[2].count("?") == arguments:
                return token
        elif not is_variable(token):
            return names.term(token)
        raise SparqlmineError(
            f"{token} is no variable, and none of number(?a), date(?a), datatype(?a), lang(?a) "
            "and distance(?a,?b) in a comparison. Write one of those."
        )

    if middle.startswith("(") and middle.endswith(")+"):
        middle = names.iri(middle[1:-2]) + REPEATED
    elif not is_comparison:
        middle = scope.type_predicate if middle == "a" else names.iri(middle)
    return Atom(end(left), middle, end(right))


def _is_constant(token: str) -> bool:
    return not (is_variable(token) or _CALL.fullmatch(token) or re.match(NUMBER, token))


def _bound(atoms: Iterable[Atom]) -> set[str]:
    return {v for atom in atoms if atom.predicate not in _OPERATORS for v in atom.variables}


def _pattern(atoms: tuple[Atom, ...], dialect: Dialect, outer: set[str]) -> str:
    """`outer` are the variables that the enclosing pattern binds, and has tested already."""
    parts = []
    for subject, predicate, value in atoms:
        if predicate in _OPERATORS:
            parts.append(f"FILTER({_comparison(Atom(subject, predicate, value))})")
        elif predicate.endswith(REPEATED):
            parts.append(f"{term(subject)} <{predicate.removesuffix(REPEATED)}>+ {term(value)} .")
        else:
            parts.append(dialect.atom(subject, predicate, value))
    for variable in sorted(_bound(atoms) - outer):
        if in_scope := entity_test(dialect.scope, variable):
            parts.append(f"FILTER(!isIRI({variable}) || ({in_scope}))")
    return " ".join(parts + [test for v, test in _argument_tests(atoms) if v not in outer])


def _argument_tests(atoms: Iterable[Atom]) -> list[tuple[str, str]]:
    calls = filter(None, (_CALL.fullmatch(end) for atom in atoms for end in atom[::2]))
    wanted = {(v, _FUNCTIONS[call[1]][1]) for call in calls for v in call[2].split(",")}
    return [
        (v, f"FILTER(isLiteral({v}) && REGEX(STR({v}), {Literal(pattern)}))")
        for v, pattern in sorted(wanted)
        if pattern
    ]


def _comparison(atom: Atom) -> str:
    def value(token: str) -> str:
        if call := _CALL.fullmatch(token):
            return _FUNCTIONS[call[1]][0].format(*call[2].split(","))
        return term(token) if _is_constant(token) else token

    left, operator, right = value(atom.subject), atom.predicate, value(atom.object)
    functions = {call[1] for end in atom[::2] if (call := _CALL.fullmatch(end))}
    if operator == "=~":
        return f"(!isBlank({left}) && REGEX(STR({left}), {right}))"
    if "date" in functions:  # at the precision of the less precise, so that 1990 = 1990-05-01
        left, right = (
            f"SUBSTR(STR({a}), 1, STRLEN(STR({b})))" for a, b in ((left, right), (right, left))
        )
    elif "datatype" in functions:
        left, right = f"STR({left})", f"STR({right})"
    elif operator in ("=", "!=") and all(is_variable(t) or _is_constant(t) for t in atom[::2]):
        return f"{'!' * (operator == '!=')}sameTerm({left}, {right})"
    return f"{left} {operator} {right}"
