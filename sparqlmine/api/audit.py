"""`audit`."""

from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from sparqlmine.api.graphs import open_graph
from sparqlmine.api.returned.findings import Findings
from sparqlmine.api.returned.writable import Summary
from sparqlmine.api.steps.given_rules import stated_rules
from sparqlmine.api.steps.keywords import takes
from sparqlmine.auditing.cards import Cards
from sparqlmine.auditing.search import (
    constraints_of,
    grounds_against_facts,
    grounds_by_sparql,
    grounds_of,
    mine_constraints,
)
from sparqlmine.auditing.stated_facts import suspect_facts
from sparqlmine.auditing.stated_types import suspect_types
from sparqlmine.auditing.statements import Statements
from sparqlmine.counting.choice import EngineChoice
from sparqlmine.counting.constraints import ConstraintCounter
from sparqlmine.curation.teaching import Teaching
from sparqlmine.errors import UsageError
from sparqlmine.features.evidence import Evidence
from sparqlmine.formats.files import output_format, write_text
from sparqlmine.formats.overwriting import forcing
from sparqlmine.formats.rules.shapes import SHAPES, as_shapes
from sparqlmine.graph.contents import Contents, set_aside, totals
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import require_facts
from sparqlmine.options.messages import naming_keywords
from sparqlmine.options.values import PathLike
from sparqlmine.rules.constraint import Constraint, MeasuredConstraint
from sparqlmine.runtime.workers import start_workers
from sparqlmine.settings import AuditSettings, PredictSettings


class Audit(Findings):
    """Findings, with the constraints that were mined for them."""

    constraints: list[MeasuredConstraint]

    @naming_keywords(PredictSettings, force="force=True")
    def save_shapes(self, path: PathLike, *, force: bool = False) -> None:
        """Write the constraints as SHACL shapes in a .ttl file, each with its counts."""
        with forcing(force):
            output_format(Path(path), ("ttl",), self.inputs, SHAPES)
            write_text(Path(path), as_shapes(self.constraints, self.graph.dialect), SHAPES)


@takes(AuditSettings)
def audit(settings: AuditSettings) -> Audit:
    """Find wrong facts, missing values and duplicate entities, the likeliest faults first.

    >>> sorted({finding.kind for finding in sparqlmine.audit("examples/cities.ttl")})
    ['duplicate', 'missing', 'wrong']
    """
    if settings.scheduler and settings.constraints is not None:
        raise UsageError("With --constraints the database does the counting. Drop --scheduler.")
    teaching = Teaching(settings.verdicts)
    with (
        open_graph.run(settings) as graph,
        start_workers(settings.jobs, settings.scheduler) as workers,
    ):
        inputs = list(teaching.files)
        if settings.constraints is None:
            graph.require_memory("Mining constraints", "Give --constraints", learning=True)
            engine = EngineChoice("index", "it mines the constraints")
            data = Statements(graph)
            if not data.pairs:
                require_facts(graph)
            checked: Container[str] = {*data.pairs, graph.scope.type_predicate}
            checks = mine_constraints(data)
            constraints = constraints_of(checks)
            grounds = list(grounds_of(data, checks))
            if graph.relations:
                evidence = Evidence.of_graph(graph, workers)
                suspects = suspect_facts(evidence, settings.seed, workers)
                suspects += suspect_types(evidence, workers.jobs)
                grounds += grounds_against_facts(graph, suspects)
            cards = Cards(graph, data, grounds)
        else:
            stated = stated_rules(settings.constraints, graph, with_constraints=True)
            engine = EngineChoice("sparql", "the constraints are given")
            counter = ConstraintCounter(graph)
            given = [Constraint.of_rule(one.rule) for one in stated]
            constraints = counter.measured(
                given + [one for one, _ in stated.constraints], workers.jobs
            )
            cards = Cards(graph, None, grounds_by_sparql(graph, counter, constraints))
            checked = graph.catalogue.census()
            inputs += stated.files
        findings = teaching.corrected_findings(cards.findings())
        notes = list(teaching.notes)
        kept = [one for one in findings if one.confidence >= settings.min_confidence]
        kept = cards.with_edits(kept, lambda: engine.start(graph, with_classes=False))
        if not kept:
            notes.append(f"No findings: none reaches --min-confidence {settings.min_confidence}.")
        summary = Summary(_contents(graph, checked), engine, notes + graph.sources.faults.notes())
        recorded = {
            "min-confidence": str(float(settings.min_confidence)),
            "seed": str(settings.seed),
        }
        if teaching.files:
            recorded["verdicts"] = "\n".join(map(str, teaching.files))
        labels = cards.labels_in_edits(kept)
        result = Audit(kept, graph, summary, recorded, inputs=inputs, labels=labels)
        result.constraints = constraints
        return result


def _contents(graph: Graph, checked: Container[str]) -> Contents:
    """The checked properties' literals and blank nodes are not set aside, as in other commands."""
    contents = graph.contents
    census = graph.catalogue.census()
    rows = set_aside(graph.scope, census, graph.relations, contents.links, {})
    aside = totals((why, n) for p, why, n in rows if p not in checked or "out of scope" in why)
    literals = totals(
        ("values", n.with_literals) for p, n in census.items() if p in checked and n.with_literals
    )
    return replace(contents, set_aside=aside, literals=literals)
