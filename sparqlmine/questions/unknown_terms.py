"""Finds the given triples and questions of which the graph can say nothing."""

from collections.abc import Sequence

from sparqlmine.graph.graph import Graph
from sparqlmine.results.record import SOUGHT
from sparqlmine.rules.rule import Atom
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import is_literal


def unusable_rows(graph: Graph, rows: Sequence[Atom]) -> dict[Atom, str]:
    """The rows with a term that is unknown or out of scope, each with the reason in words."""
    ends = list({end for row in rows for end in (row.subject, row.object)} - {SOUGHT})
    numbers = graph.edges.terms.ids(ends).tolist()
    of_end = {
        end: _problem_of_end(graph, end, is_known=number >= 0)
        for end, number in zip(ends, numbers, strict=True)
    }
    relations = {row.predicate for row in rows} - {SOUGHT}
    of_relation = {relation: _problem_of_relation(graph, relation) for relation in relations}
    problems = {
        row: of_relation.get(row.predicate) or of_end.get(row.subject) or of_end.get(row.object)
        for row in rows
    }
    return {row: problem for row, problem in problems.items() if problem}


def _problem_of_end(graph: Graph, end: str, *, is_known: bool) -> str | None:
    if end.startswith(BLANK):
        return "a blank node names no entity of the graph"
    if not is_known:
        kind = "value" if is_literal(end) else "entity"
        return f"the graph has no {kind} {graph.names.short(end)}"
    if not (is_literal(end) or graph.scope.is_entity(end)):
        return f"{graph.names.short(end)} is out of scope"
    return None


def _problem_of_relation(graph: Graph, relation: str) -> str | None:
    name = graph.names.short(relation)
    if relation not in graph.catalogue.census() and relation not in graph.relations:
        return f"the graph has no relation {name}"
    if relation not in graph.relations or not graph.scope.is_head(relation):
        return f"{name} is scored in a table only if it is named as a head"
    return None
