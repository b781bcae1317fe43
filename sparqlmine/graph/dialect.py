"""Writes facts, links and types as SPARQL patterns that match only what is in scope."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.triples import Tally
from sparqlmine.terms.paths import FILLERS, ON_PROPERTY, SUBCLASS_OF, NamedPath, Restriction
from sparqlmine.terms.scope import Patterns, Scope

_NOTHING = "FILTER(1 = 0)"


def term(text: str) -> str:
    """A variable, a literal, or an IRI in its brackets."""
    return text if text.startswith(("?", '"')) else f"<{text}>"


def one_of(wanted: Sequence[str], others: Sequence[str]) -> str:
    """A test that {0} is wanted. It lists the smaller set, since servers search lists linearly."""
    if not others:
        return ""
    return _listed("IN", wanted) if len(wanted) < len(others) else _listed("NOT IN", others)


def _listed(operator: str, iris: Sequence[str]) -> str:
    return f"{{0}} {operator} ({iri_list(iris, ', ')})"


def outside(variable: str, patterns: Patterns) -> str:
    # A valid IRI holds no quote, backslash or brace, so it is safe inside a string.
    tests = [f"{variable} != <{iri}>" for iri in sorted(patterns.iris)]
    return " && ".join(tests + [f'!STRSTARTS(STR({variable}), "{s}")' for s in patterns.namespaces])


def inside(variable: str, patterns: Patterns) -> str:
    return f"!({outside(variable, patterns)})"


def _along(path: NamedPath, subject: str, value: str) -> str:
    """The path's pattern. Where a backward step follows a forward one, literals are ruled out."""
    stem = "?_" + hashlib.sha256(f"{subject} {path.relation} {value}".encode()).hexdigest()[:6]
    if isinstance(path, Restriction):
        restricts = f"<{ON_PROPERTY}> <{path.relation}> ; {iri_list(FILLERS, '|')} {term(value)}"
        return f"{term(subject)} <{SUBCLASS_OF}> {stem} . {stem} {restricts} ."
    parts, start, steps = [], term(subject), []
    for number, (step, following) in enumerate(zip_longest(path.steps, path.steps[1:])):
        steps.append("^" * step.backward + term(step.predicate))
        if following and following.backward and not step.backward:
            middle = f"{stem}{number}"
            parts.append(f"{start} {'/'.join(steps)} {middle} . FILTER(!isLiteral({middle}))")
            start, steps = middle, []
    return " ".join([*parts, f"{start} {'/'.join(steps)} {term(value)} ."])


def entity_test(scope: Scope, variable: str) -> str:
    """A test of whether an IRI is in scope; empty if all are."""
    unwanted = scope.exclude | scope.unwanted_entities
    tests = [outside(variable, unwanted)] if unwanted else []
    if scope.only_entities:
        tests.append(inside(variable, scope.only_entities))
    return " && ".join(tests)


@dataclass(frozen=True)
class Dialect:
    """Writes the SPARQL patterns and filters that keep a query within one graph's scope."""

    scope: Scope
    type_path: str
    is_relation: str
    """A test of whether the predicate {0} is a relation; empty if all are."""
    iris_only: bool
    """No triple holds a literal or a blank node, so that no variable need be tested for it."""
    all_in_scope: bool = False
    """No IRI is out of scope, so that no variable need be tested for it."""
    for_oxigraph: bool = False
    """Allows the forms that are faster there, but that other servers may get wrong."""

    @classmethod
    def of(cls, scope: Scope, census: Mapping[str, Tally], *, portable: bool) -> "Dialect":
        """A `portable` dialect guards every variable, whatever this graph holds today."""
        joining = [predicate for predicate, tally in census.items() if tally.between_iris]
        relations = [predicate for predicate in joining if not scope.why_not_a_relation(predicate)]
        test = one_of(relations, sorted(set(joining).difference(relations)))
        if portable and (scope.include or scope.named):
            test = _listed("IN", relations)
        elif portable:
            others = scope.reserved | scope.exclude | scope.unwanted_relations | scope.steps
            test = outside("{0}", others)
            test += f" && {inside('{0}', scope.only_relations)}" if scope.only_relations else ""
        type_path = term(scope.type_predicate)
        if scope.subclass_predicate in census:
            type_path += f"/{term(scope.subclass_predicate)}*"
        mixed = any(tally.with_blank_nodes or tally.with_literals for tally in census.values())
        return cls(scope, type_path, test, iris_only=not (portable or mixed))

    def atom(self, subject: str, predicate: str, value: str) -> str:
        if predicate == self.scope.type_predicate and not value.startswith("?"):
            return self.member(subject, value) if self.scope.is_class(value) else _NOTHING
        if not all(end.startswith("?") or self.scope.is_entity(end) for end in (subject, value)):
            return _NOTHING
        path = self.scope.path_of.get(predicate)
        if path is not None:
            return _along(path, subject, value)
        pattern = f"{term(subject)} {term(predicate)} {term(value)} ."
        if predicate == self.scope.link_predicate and self.scope.paper_links:
            return " ".join([pattern, self._in_a_fact(subject), self._in_a_fact(value)])
        return pattern

    def member(self, entity: str, of_class: str) -> str:
        return f"{term(entity)} {self.type_path} {term(of_class)} ."

    def any_fact(self, subject: str, relation: str, value: str, *guarded: str) -> str:
        """A fact of any relation, which is bound to the variable `relation`."""
        pattern = f"{term(subject)} {relation} {term(value)} ."
        if self.is_relation:
            pattern += f" FILTER({self.is_relation.format(relation)})"
        if self.scope.paths:
            named = [
                f"{self.atom(subject, name, value)} BIND(<{name}> AS {relation})"
                for name in self.scope.path_of
            ]
            pattern = " UNION ".join(f"{{ {branch} }}" for branch in (pattern, *named))
        return f"{pattern} {self.guard(*guarded)}".rstrip()

    def head_fact(self, subject: str, relation: str, value: str) -> str:
        """A fact of any relation that could be a head."""
        heads = self.scope.heads
        pattern = self.any_fact(subject, relation, value)
        return f"{pattern} FILTER({inside(relation, heads)})" if heads else pattern

    def guard(self, *variables: str) -> str:
        """A filter that keeps these variables to entities in scope."""
        tests = [] if self.iris_only else [f"isIRI({variable})" for variable in variables]
        if not self.all_in_scope:
            tests += filter(None, (entity_test(self.scope, variable) for variable in variables))
        return f"FILTER({' && '.join(tests)})" if tests else ""

    def _in_a_fact(self, end: str) -> str:
        return query(
            "in_a_fact",
            outgoing=self.any_fact(end, "?_relation", "?_end", "?_end"),
            incoming=self.any_fact("?_end", "?_relation", end, "?_end"),
        )
