"""Writes facts, links and types as SPARQL patterns that match only what is in scope."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sparqlmine.graph.scope import Patterns, Scope
from sparqlmine.graph.triples import Tally
from sparqlmine.templates import iri_list, query


def term(text: str) -> str:
    """A variable, or an IRI in its brackets."""
    return text if text.startswith("?") else f"<{text}>"


def one_of(wanted: Sequence[str], others: Sequence[str]) -> str:
    """A test that tells two sets of predicates apart. Lists are searched item by item."""
    if not others:
        return ""
    return _listed("IN", wanted) if len(wanted) < len(others) else _listed("NOT IN", others)


def _listed(operator: str, iris: Sequence[str]) -> str:
    return f"{{0}} {operator} ({iri_list(iris, ', ')})"


def _outside(variable: str, patterns: Patterns) -> str:
    # A valid IRI holds no quote, backslash or brace, so it is safe inside a string.
    tests = [f"{variable} != <{iri}>" for iri in sorted(patterns.iris)]
    return " && ".join(tests + [f'!STRSTARTS(STR({variable}), "{s}")' for s in patterns.namespaces])


@dataclass(frozen=True)
class Dialect:
    """How one graph's scope is spelled in SPARQL."""

    scope: Scope
    type_path: str
    is_relation: str
    """A test of whether the predicate {0} is a relation; empty if all are."""
    iris_only: bool
    """No triple holds a literal or a blank node, so that no variable needs a guard."""

    @classmethod
    def of(cls, scope: Scope, census: Mapping[str, Tally], *, portable: bool) -> "Dialect":
        """A `portable` dialect guards every variable, whatever this graph holds today."""
        joining = [predicate for predicate, tally in census.items() if tally.between_iris]
        relations = [predicate for predicate in joining if not scope.why_not_a_relation(predicate)]
        test = one_of(relations, sorted(set(joining).difference(relations)))
        if portable:
            asked = scope.include or scope.named
            test = (
                _listed("IN", relations)
                if asked
                else _outside("{0}", scope.reserved | scope.exclude)
            )
        type_path = term(scope.type_predicate)
        if scope.subclass_predicate in census:
            type_path += f"/{term(scope.subclass_predicate)}*"
        return cls(
            scope,
            type_path,
            is_relation=test,
            iris_only=not portable
            and not any(t.with_blank_nodes or t.with_literals for t in census.values()),
        )

    def atom(self, subject: str, predicate: str, value: str) -> str:
        if predicate == self.scope.type_predicate and not value.startswith("?"):
            return self.member(subject, value)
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
        return f"{pattern} {self.guard(*guarded)}".rstrip()

    def guard(self, *variables: str) -> str:
        """A filter that keeps these variables to entities in scope."""
        tests = []
        for variable in variables:
            if not self.iris_only:
                tests.append(f"isIRI({variable})")
            if self.scope.exclude:
                tests.append(_outside(variable, self.scope.exclude))
        return f"FILTER({' && '.join(tests)})" if tests else ""

    def _in_a_fact(self, end: str) -> str:
        return query(
            "in_a_fact",
            outgoing=self.any_fact(end, "?_relation", "?_end", "?_end"),
            incoming=self.any_fact("?_end", "?_relation", end, "?_end"),
        )
