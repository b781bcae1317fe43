"""Rules as text: `?x dbo:director ?y & ?x dbo:writer ?y => ?x dbo:producer ?y`."""

import re
from collections import Counter
from collections.abc import Callable

from sparqlmine.errors import SparqlmineError
from sparqlmine.rules.rule import EXTRA_VARIABLES, Atom, Rule, is_variable
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.names import Names
from sparqlmine.terms.scope import Scope

MAX_BODY_ATOMS = 8
_EXAMPLE = "Write a rule like: ?x dbo:spouse ?z & ?z dbo:child ?y => ?x dbo:child ?y"
_TOKEN = re.compile(r'<[^<>]*>(?!\S)|"(?:[^"\\]|\\.)*+"(?:\^\^<[^<>]*>)?\S*|\S+')
_VARIABLE = re.compile(r"\?\w+")


class RuleShapeError(SparqlmineError):
    """The text is a rule, but not one that can be counted."""


def atom_text(atom: Atom, show: Callable[[str], str]) -> str:
    subject, predicate, value = atom
    subject = subject if subject[0] == "?" else show(subject)
    return f"{subject} {show(predicate)} {value if value[0] == '?' else show(value)}"


def body_text(rule: Rule, show: Callable[[str], str]) -> str:
    parts = [atom_text(atom, show) for atom in rule.body]
    return " & ".join(
        parts + [f"{a} != {b if is_variable(b) else show(b)}" for a, b in rule.unequal]
    )


def rule_text(rule: Rule, show: Callable[[str], str]) -> str:
    """`show` writes an IRI; with `Names.short` the text can be parsed again."""
    return f"{body_text(rule, show)} => {atom_text(rule.head, show)}"


def parse_atom(text: str, names: Names) -> Atom:
    return Atom(*(names.term(token) for token in _TOKEN.findall(text)))


def sides_of(text: str) -> list[list[list[str]]]:
    """The words of each part between two &, on each side of the arrow."""
    tokens = _TOKEN.findall(text)
    if tokens[-1:] == ["."]:
        tokens.pop()
    return [_split(side, ("&", "∧")) for side in _split(tokens, ("=>", "⇒"))]


def parse_rule(text: str, names: Names, scope: Scope, *, as_written: bool = False) -> Rule:
    """`as_written` is for rules that have counts, and so must not gain inequalities."""
    sides = sides_of(text)
    if len(sides) != 2:
        raise SparqlmineError(f"a rule needs one => with spaces around it. {_EXAMPLE}")
    head = _atom([token for part in sides[1] for token in part], names, scope)
    parts = [three for part in sides[0] for three in _in_threes(part)]
    tests = [part for part in parts if _is_test(part)]
    if len(parts) - len(tests) > MAX_BODY_ATOMS:
        raise SparqlmineError(f"a rule may have {MAX_BODY_ATOMS} body atoms at most. Shorten it.")
    body = [_atom(part, names, scope) for part in parts if not _is_test(part)]
    unequal = [(_term(a, names), _term(b, names)) for a, _, b in tests]
    _check(head, body, unequal)
    rule = Rule.canonical(head, body, unequal)
    return rule if as_written else safeguarded(rule, scope)


def safeguarded(rule: Rule, scope: Scope) -> Rule:
    """With the inequalities that keep the head's fact from proving itself."""
    context = (scope.link_predicate, scope.type_predicate)
    is_long = sum(atom.predicate not in context for atom in rule.body) > 2
    return (rule.with_distinct_variables() if is_long else rule).guarded()


def _term(token: str, names: Names) -> str:
    return token if is_variable(token) else names.term(token)


def _in_threes(tokens: list[str]) -> list[list[str]]:
    """AMIE writes nothing between atoms."""
    if not tokens or len(tokens) % 3:
        return [tokens]
    return [tokens[start : start + 3] for start in range(0, len(tokens), 3)]


def _is_test(tokens: list[str]) -> bool:
    return len(tokens) == 3 and tokens[1] in ("!=", "≠")


def _split(tokens: list[str], separators: tuple[str, ...]) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for token in tokens:
        if token in separators:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _atom(tokens: list[str], names: Names, scope: Scope) -> Atom:
    if len(tokens) != 3 or is_variable(tokens[1]):
        found = " ".join(tokens)[:80]
        raise SparqlmineError(f"{found!r} is not a subject, a relation and an object. {_EXAMPLE}")
    for token in tokens:
        if is_variable(token) and not _VARIABLE.fullmatch(token):
            raise SparqlmineError(f"{token} is not a variable. Use ? and then letters or digits.")
    if is_literal(tokens[0]) or is_literal(tokens[1]):
        raise SparqlmineError(f"{' '.join(tokens)[:80]}: only an object can be a literal.")
    subject, value = (_term(t, names) for t in (tokens[0], tokens[2]))
    return Atom(subject, scope.type_predicate if tokens[1] == "a" else names.iri(tokens[1]), value)


def _check(head: Atom, body: list[Atom], unequal: list[tuple[str, str]]) -> None:
    if head.subject == head.object or not head.variables:
        raise RuleShapeError("the head needs two different variables, or one and a constant.")
    if any(atom.subject == atom.object or not atom.variables for atom in body):
        raise RuleShapeError(
            "each atom needs a variable, and two different ends. Remove the other."
        )
    if head in body or len(set(body)) < len(body):
        raise RuleShapeError("an atom occurs twice. Remove one of them.")
    uses = Counter(variable for atom in (head, *body) for variable in atom.variables)
    if len(uses) > 2 + len(EXTRA_VARIABLES):
        raise RuleShapeError(f"a rule may have {2 + len(EXTRA_VARIABLES)} variables at most.")
    for a, b in unequal:
        if (
            a == b
            or not {t for t in (a, b) if is_variable(t)} <= uses.keys()
            or not uses.keys() & {a, b}
        ):
            raise RuleShapeError(
                f"{a} != {b} must compare a variable of the rule with another, or with a constant."
            )
    for variable, count in uses.items():
        is_free = len(head.variables) == 1 and variable not in head.variables
        if count == 1 and not is_free and not any(variable in pair for pair in unequal):
            raise RuleShapeError(
                f"{variable} occurs only once, so the rule is not closed. Use it in another atom."
            )
    start = head.subject if is_variable(head.subject) else head.object
    # With constants, AMIE also mines bodies that have one part about x and another about y.
    has_constant = any(len(atom.variables) == 1 for atom in body)
    reached = Rule(head, tuple(body)).reached_from(*(head.variables if has_constant else [start]))
    if not body:
        raise RuleShapeError(f"the body has no atom. {_EXAMPLE}")
    if reached != set(uses):
        raise RuleShapeError(
            f"the body does not join {start} to {min(set(uses) - reached)}. "
            "Add an atom between them."
        )
