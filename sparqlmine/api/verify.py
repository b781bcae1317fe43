"""`verify`."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain

from sparqlmine.api.graphs import open_graph
from sparqlmine.api.returned.rules import Rules
from sparqlmine.api.returned.writable import Summary
from sparqlmine.api.steps.given_rules import have_classes, relations_in, stated_rules
from sparqlmine.api.steps.keywords import takes
from sparqlmine.counting.choice import choose_engine
from sparqlmine.counting.constraints import ConstraintCounter
from sparqlmine.counting.protocol import measured, typed_variants
from sparqlmine.formats.rules.reading import (
    COUNTS,
    SHARES,
    StatedRules,
)
from sparqlmine.formats.rules.writing import figures
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import require_facts
from sparqlmine.rules.constraint import MeasuredConstraint
from sparqlmine.rules.literals import with_literals_of
from sparqlmine.rules.rule import MeasuredRule, Rule
from sparqlmine.rules.syntax import rule_text
from sparqlmine.runtime.parallel import available_cores, run_tasks
from sparqlmine.settings import GraphSettings, VerifySettings
from sparqlmine.sources.database import batches


@dataclass(frozen=True)
class Difference:
    """A figure of a rule or constraint whose stated value is not the one that SPARQL counts."""

    rule: str
    figure: str
    stated: str
    counted: str


@dataclass(frozen=True)
class Verification:
    """The result of counting rules again. All figures agree if there are no `differences`."""

    rules: Rules
    """The rules with the counts that SPARQL gave, in the order in which they were stated."""
    differences: list[Difference]
    unstated: int
    """How many rules and constraints came with no figures to compare."""
    constraints: Sequence[MeasuredConstraint] = ()
    """Any constraints, with the counts that SPARQL gave."""


@takes(VerifySettings)
def verify(settings: VerifySettings) -> Verification:
    """Count rules or constraints again with SPARQL, and compare with their stated figures.

    >>> rules = sparqlmine.mine("examples/cities.ttl", min_head_size=5)
    >>> sparqlmine.verify(rules, "examples/cities.ttl").differences
    []
    """
    with open_graph.run(settings.converted(GraphSettings)) as graph:
        stated = stated_rules(settings.rules, graph, with_constraints=True)
        jobs = settings.jobs or available_cores()
        result = _recount(stated, graph, jobs)
        if not stated.constraints:
            return result
        counted = ConstraintCounter(graph).measured([one for one, _ in stated.constraints], jobs)
        differences = [
            Difference(now.description, figure, value, str(getattr(now, figure)))
            for (_, counts), now in zip(stated.constraints, counted, strict=True)
            for figure, value in counts.items()
            if value != str(getattr(now, figure))
        ]
        unstated = result.unstated + sum(not counts for _, counts in stated.constraints)
        return Verification(result.rules, result.differences + differences, unstated, counted)


def _recount(stated: StatedRules, graph: Graph, jobs: int) -> Verification:
    used = relations_in(stated, graph)
    graph = with_literals_of((one.rule for one in stated), graph.admitting((), used))
    choice = choose_engine(graph, "sparql")
    if not stated and stated.constraints:  # which need no facts between IRIs
        summary = Summary(graph.contents, choice, graph.sources.faults.notes())
        return Verification(Rules([], graph, summary, inputs=stated.files), [], 0)
    require_facts(graph, sorted(relations_in((one for one in stated if not one.figures), graph)))
    engine = choice.start(graph, with_classes=have_classes((one.rule for one in stated), graph))
    sized = any({"body_size", "standard_confidence"} & one.figures.keys() for one in stated)

    def recount(batch: list[Rule]) -> list[MeasuredRule]:
        return measured(engine, batch, with_body_size=sized)

    # Rules that differ only in their classes are counted together, so they go into one task.
    rules = list(dict.fromkeys(one.rule for one in stated))
    variants = typed_variants(rules, graph.scope.type_predicate).values()
    tasks = [[rules[place] for place in places] for places in variants]
    typed = set(chain.from_iterable(tasks))
    tasks += map(list, batches([rule for rule in rules if rule not in typed], 20))
    found = chain.from_iterable(run_tasks(recount, tasks, jobs, "Counting"))
    by_rule = {one.rule: one for one in found}
    counted = [by_rule[one.rule] for one in stated]
    differences = [
        Difference(rule_text(one.rule, graph.names.short), figure, value, figures(now)[figure])
        for one, now in zip(stated, counted, strict=True)
        for figure, value in one.figures.items()
        if not _agrees(figure, value, now)
    ]
    notes = [
        f"The graph has no {graph.names.short(r)}. Are the source and --path as they were?"
        for r in sorted(used.difference(graph.relations))[:5]
    ]
    summary = Summary(graph.contents, choice, notes + stated.notes + graph.sources.faults.notes())
    unstated = sum(not one.figures for one in stated)
    return Verification(Rules(counted, graph, summary, inputs=stated.files), differences, unstated)


def _agrees(figure: str, stated: str, counted: MeasuredRule) -> bool:
    actual = getattr(counted, figure)
    if figure in SHARES:  # to as many places as are stated, but two at least
        places = max(2, -int(Decimal(stated).as_tuple().exponent))
        return bool(abs(actual - float(stated)) <= 0.5001 * 10.0 ** -min(places, 6))
    return bool(actual == (float(stated) if figure in COUNTS else stated))
