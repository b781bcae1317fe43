"""`mine` and `verify`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from pathlib import Path

from sparqlmine.api.graphs import open_graph
from sparqlmine.api.returned.rules import Rules
from sparqlmine.api.returned.writable import Summary
from sparqlmine.api.steps.jobs import Job, budget_of, workers_for
from sparqlmine.api.steps.keywords import takes
from sparqlmine.counting.choice import choose_engine
from sparqlmine.counting.constraints import ConstraintCounter
from sparqlmine.counting.protocol import measured
from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.rules.reading import (
    COUNTS,
    SHARES,
    StatedRule,
    StatedRules,
    read_rules,
    rules_of_lines,
)
from sparqlmine.formats.rules.writing import figures
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import require_facts, require_relation
from sparqlmine.mining.diagnosis import why_no_rules
from sparqlmine.mining.languages import closed_rules
from sparqlmine.mining.restrictions import Allowed, Restrictions
from sparqlmine.mining.richer import CONSTANT_SUPPORT, richer_languages
from sparqlmine.mining.search import Search
from sparqlmine.mining.thresholds import AMIE
from sparqlmine.options.values import Texts, listed
from sparqlmine.rules.constraint import MeasuredConstraint
from sparqlmine.rules.literals import fits_the_literals, with_literals_of
from sparqlmine.rules.rule import MeasuredRule, Rule, is_variable
from sparqlmine.rules.syntax import rule_text
from sparqlmine.runtime.parallel import available_cores, run_tasks
from sparqlmine.runtime.workers import Workers
from sparqlmine.settings import GraphSettings, MineSettings, Restricting, RuleSource, VerifySettings
from sparqlmine.sources.database import batches
from sparqlmine.terms.names import DEFAULT_BASE
from sparqlmine.terms.scope import Patterns


@takes(MineSettings)
def mine(settings: MineSettings) -> Rules:
    """Mine the closed Horn rules that AMIE finds, and richer ones on request.

    The default thresholds are AMIE's: min_head_size=100, min_head_coverage=0.01 and min_pca=0.1.

    >>> rules = sparqlmine.mine("examples/cities.ttl", min_head_size=5, heads="ex:capital")
    >>> {rule.rule.head.predicate for rule in rules}
    {'http://example.org/capital'}
    """
    least = settings.min_standard_confidence
    thresholds = AMIE.replacing(**settings.limits, min_standard_confidence=least)
    budget = budget_of(settings)
    with open_graph.run(settings) as graph, workers_for(settings) as workers:
        job, restrictions = _restricted_job(graph, settings, workers)
        has_min_support = settings.min_support is not None
        richer = richer_languages(
            constants=job.constants,
            types=settings.types,
            max_atoms=thresholds.max_atoms,
            has_min_support=has_min_support,
        )
        search = Search(
            restrictions.applied_to(closed_rules),
            thresholds,
            job.heads,
            with_body_size=settings.standard_confidence,
            mirrors=job.mirrors,
            richer=tuple(map(restrictions.applied_to, richer)),
        )
        engine, reach = job.choice.start(job.graph, with_classes=settings.types), None
        if budget:
            _, found, reach = search.within(budget, engine, job.jobs)
        else:
            found = search.run(engine, job.workers)
        rules, notes = job.shown(found), reach.notes if reach else []
        if not found and not notes:
            notes.append(f"No rules: {why_no_rules(search, engine, job.jobs)}.")
            if flags := ", ".join(one.flag for one in settings.changed(Restricting)):
                notes.append(f"The search was narrowed by {flags}.")
            if job.constants and not has_min_support:
                notes.append(
                    f"A rule with a constant needs a support of {CONSTANT_SUPPORT}, "
                    "unless --min-support is given."
                )
        if found and not rules:
            notes.append("No rules: all follow from the ontology. --entailed lists them.")
        return Rules(rules, job.graph, job.summary(notes, len(found) - len(rules), {}), reach=reach)


def _restricted_job(
    graph: Graph, settings: MineSettings, workers: Workers
) -> tuple[Job, Restrictions]:
    """A predicate that is named for bodies or constants is a relation, as a named head is."""

    def allowed(only: Texts | None, barred: Texts | None) -> Allowed:
        return Allowed(*(Patterns.parse(listed(texts), graph.names) for texts in (only, barred)))

    heads = allowed(None, settings.exclude_head)
    bodies = allowed(settings.body, settings.exclude_body)
    constants = allowed(settings.constants_for, settings.exclude_constants_for)
    job = Job.on(graph.admitting((), bodies.only.iris | constants.only.iris), settings, workers)
    job = job.with_constants(settings.constants or bool(constants))
    job.check()
    for own in (heads, bodies, constants):
        for relation in sorted(own.only.iris | own.barred.iris):
            require_relation(job.graph, relation)
    return job, Restrictions(heads, bodies, constants, settings.distinct_variables)


@dataclass(frozen=True)
class Difference:
    rule: str
    figure: str
    stated: str
    counted: str


@dataclass(frozen=True)
class Verification:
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

    def recount(batch: list[StatedRule]) -> list[MeasuredRule]:
        return measured(engine, [one.rule for one in batch], with_body_size=sized)

    tasks = [list(batch) for batch in batches(stated, 20)]
    counted = list(chain.from_iterable(run_tasks(recount, tasks, jobs, "Counting")))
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


def stated_rules(rules: RuleSource, graph: Graph, *, with_constraints: bool = False) -> StatedRules:
    stated = _read(rules, graph)
    if stated.constraints and not with_constraints:
        text = stated.constraints[0][0].text(graph.names.short)
        raise SparqlmineError(
            f"{text} is a constraint, which concludes no fact. "
            "Remove it, or give it to `verify` or `audit`."
        )
    return stated


def _read(rules: RuleSource, graph: Graph) -> StatedRules:
    if isinstance(rules, str) and (" => " in rules or " ⇒ " in rules):
        rules = rules.splitlines()
    if isinstance(rules, str | os.PathLike):
        # The names of a table, and so those of its rules, are under whatever base is given now.
        has_table = bool(graph.sources.rows) or not all(f.syntax for f in graph.sources.files)
        rebase = graph.names.base != DEFAULT_BASE or has_table
        stated = read_rules(Path(rules), graph.names, graph.scope, rebase=rebase)
        stated.files = (Path(rules),)
        if stated.is_foreign:  # to another miner, a literal is an entity like any other
            kept = [one for one in stated if fits_the_literals(one.rule, graph)]
            stated.skipped += len(stated) - len(kept)
            stated[:] = kept
        return stated
    given = list(rules)
    texts = [rule for rule in given if isinstance(rule, str)]
    mined = [rule.with_iris() for rule in given if not isinstance(rule, str)]
    stated = rules_of_lines(texts, graph.names, graph.scope, "The rules")
    stated[:0] = (StatedRule(rule.rule, figures(rule)) for rule in mined)
    return stated


def have_classes(rules: Iterable[Rule], graph: Graph) -> bool:
    return any(atom.predicate == graph.scope.type_predicate for rule in rules for atom in rule.body)


def relations_in(stated: Iterable[StatedRule], graph: Graph) -> set[str]:
    """The predicates that the rules use as relations, not as links or for classes."""
    scope = graph.scope
    return {
        atom.predicate
        for rule in (one.rule for one in stated)
        for atom in (rule.head, *rule.body)
        if atom is rule.head
        or not (
            atom.predicate == scope.link_predicate
            or (atom.predicate == scope.type_predicate and not is_variable(atom.object))
        )
    }
