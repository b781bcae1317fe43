"""Rules as text: `?x dbo:director ?y & ?x dbo:writer ?y => ?x dbo:producer ?y`."""

import re
from collections import Counter
from collections.abc import Callable

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.names import Names
from sparqlmine.graph.scope import Scope
from sparqlmine.rules.rule import EXTRA_VARIABLES, Atom, Rule, is_variable

MAX_BODY_ATOMS = 8
_EXAMPLE = "Write a rule like: ?x dbo:spouse ?z & ?z dbo:child ?y => ?x dbo:child ?y"
_TOKEN = re.compile(r"<[^<>]*>(?!\S)|\S+")
_VARIABLE = re.compile(r"\?\w+")


def atom_text(atom: Atom, show: Callable[[str], str]) -> str:
    return " ".join(term if is_variable(term) else show(term) for term in atom)


def body_text(rule: Rule, show: Callable[[str], str]) -> str:
    parts = [atom_text(atom, show) for atom in rule.body]
    return " & ".join(parts + [f"{a} != {b}" for a, b in rule.unequal])


def rule_text(rule: Rule, show: Callable[[str], str]) -> str:
    """`show` writes an IRI; with `Names.short` the text can be parsed again."""
    return f"{body_text(rule, show)} => {atom_text(rule.head, show)}"


def parse_atom(text: str, names: Names) -> Atom:
    return Atom(*(names.iri(token) for token in _TOKEN.findall(text)))


def parse_rule(text: str, names: Names, scope: Scope, *, as_written: bool = False) -> Rule:
    """A rule of more than two body atoms, links and types aside, gets distinct variables.

    Without them the head fact could prove itself. `as_written` is for rules that have counts.
    """
    tokens = _TOKEN.findall(text)
    if tokens[-1:] == ["."]:
        tokens.pop()
    sides = _split(tokens, ("=>", "⇒"))
    if len(sides) != 2:
        raise SparqlmineError(f"a rule needs one => with spaces around it. {_EXAMPLE}")
    head = _atom(sides[1], names, scope)
    parts = [three for part in _split(sides[0], ("&", "∧")) for three in _in_threes(part)]
    tests = [part for part in parts if _is_test(part)]
    if len(parts) - len(tests) > MAX_BODY_ATOMS:
        raise SparqlmineError(f"a rule may have {MAX_BODY_ATOMS} body atoms at most. Shorten it.")
    body = [_atom(part, names, scope) for part in parts if not _is_test(part)]
    unequal = [(a, b) for a, _, b in tests]
    _check(head, body, unequal)
    rule = Rule.canonical(head, body, unequal)
    context = (scope.link_predicate, scope.type_predicate)
    if not as_written and sum(atom.predicate not in context for atom in body) > 2:
        return rule.with_distinct_variables()
    return rule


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
    subject, value = (t if is_variable(t) else names.iri(t) for t in (tokens[0], tokens[2]))
    return Atom(subject, scope.type_predicate if tokens[1] == "a" else names.iri(tokens[1]), value)


def _check(head: Atom, body: list[Atom], unequal: list[tuple[str, str]]) -> None:
    if len(head.variables) != 2:
        raise SparqlmineError("the head needs two different variables, as in ?x dbo:child ?y.")
    if any(atom.subject == atom.object or not atom.variables for atom in body):
        raise SparqlmineError(
            "each atom needs a variable, and two different ends. Remove the other."
        )
    if head in body or len(set(body)) < len(body):
        raise SparqlmineError("an atom occurs twice. Remove one of them.")
    uses = Counter(variable for atom in (head, *body) for variable in atom.variables)
    if len(uses) > 2 + len(EXTRA_VARIABLES):
        raise SparqlmineError(f"a rule may have {2 + len(EXTRA_VARIABLES)} variables at most.")
    for a, b in unequal:
        if a == b or a not in uses or b not in uses:
            raise SparqlmineError(f"{a} != {b} must compare two different variables of the rule.")
    for variable, count in uses.items():
        if count == 1 and not any(variable in pair for pair in unequal):
            raise SparqlmineError(
                f"{variable} occurs only once, so the rule is not closed. Use it in another atom."
            )
    reached = {head.subject}
    for _ in body:
        reached |= {v for atom in body if atom.variables & reached for v in atom.variables}
    if reached != set(uses):
        raise SparqlmineError(
            f"the body does not join {head.subject} to {min(set(uses) - reached)}. "
            "Add an atom between them."
        )
