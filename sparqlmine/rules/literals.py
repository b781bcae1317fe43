"""Gives a graph the literals that some rules have as constants."""

from collections.abc import Iterable

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.graph import Graph
from sparqlmine.rules.rule import Rule, is_variable
from sparqlmine.terms.literals import is_literal


def fits_the_literals(rule: Rule, graph: Graph) -> bool:
    """False if a variable would stand for literals, or a literal is the value of a relation."""
    census = graph.catalogue.census()
    for _, predicate, value in (rule.head, *rule.body):
        tally = census.get(predicate)
        if tally and tally.with_literals:
            fails = is_literal(value) if tally.between_iris else is_variable(value)
            if fails:
                return False
    return True


def with_literals_of(rules: Iterable[Rule], graph: Graph) -> Graph:
    atoms = {atom for rule in rules for atom in (rule.head, *rule.body)}
    properties = {atom.predicate for atom in atoms if is_literal(atom.object)}
    if properties:
        graph = graph.with_constants(graph.repeated_values((), always=properties))
    for _, predicate, value in sorted(atoms):
        has_literals, shown = predicate in graph.scope.with_constants, graph.names.short(predicate)
        if has_literals and is_variable(value):
            raise SparqlmineError(
                f"{shown} has only literals, and a variable such as {value} never stands for one. "
                'Write the value itself, as in "m".'
            )
        if is_literal(value) and not has_literals and predicate in graph.relations:
            raise SparqlmineError(
                f"{shown} has IRIs as values, so {graph.names.short(value)} cannot be its "
                "constant. Write an IRI in its place."
            )
    return graph
