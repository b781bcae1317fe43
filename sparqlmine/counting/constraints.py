"""Counts constraints and lists their exceptions with SPARQL, where the data is."""

from collections.abc import Iterator, Sequence

from pyoxigraph import Store

from sparqlmine.graph.dialect import term
from sparqlmine.graph.graph import Graph
from sparqlmine.rules.constraint import Constraint, MeasuredConstraint
from sparqlmine.runtime.parallel import run_tasks
from sparqlmine.runtime.templates import query
from sparqlmine.sources.database import Database
from sparqlmine.sources.literals import LiteralTriple
from sparqlmine.sources.query_splitting import counting
from sparqlmine.sources.store import StoreDatabase
from sparqlmine.terms.graph_choice import GraphChoice


class ConstraintCounter:
    """It uses the source's own database. Files, or a source with an ontology, are copied."""

    def __init__(self, graph: Graph) -> None:
        self._graph, ontology = graph, graph.reading.ontology
        self._database: Database
        if graph.database is not None and (ontology is None or graph.sources.endpoint):
            self._database = graph.database
            return
        store = Store()
        store.extend(graph.graphs.select(graph.sources.quads(graph.names)))
        store.extend(ontology.quads(graph.names) if ontology else ())
        self._database = StoreDatabase(store, GraphChoice())

    def measured(self, constraints: Sequence[Constraint], jobs: int) -> list[MeasuredConstraint]:
        dialect = self._graph.dialect

        def measure(constraint: Constraint) -> MeasuredConstraint:
            text = constraint.text(self._graph.names.short)
            with counting(f"the constraint {text}"):
                cases, exceptions = map(self._database.count, constraint.count_queries(dialect))
            return MeasuredConstraint(constraint, cases, exceptions, text)

        return run_tasks(measure, constraints, jobs, "Counting constraints")

    def exceptions(self, constraint: Constraint) -> Iterator[tuple[str, str, str]]:
        """The facts at fault that have no blank node. The object is empty where one is missing."""
        subject, predicate, value = constraint.at_fault(self._graph.scope)
        text = query(
            "exceptions",
            subject=term(subject),
            value=term(value or '""'),
            pattern=constraint.exceptions_pattern(self._graph.dialect),
        )
        with counting(f"the exceptions to {constraint.text(self._graph.names.short)}"):
            rows = self._database.select(text)
        for subject, found, language, datatype in rows:
            if datatype and value:
                found = str(
                    LiteralTriple(subject, predicate, found, language, datatype[1:]).literal
                )
            yield subject, predicate, found
