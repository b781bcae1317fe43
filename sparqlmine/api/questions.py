"""`predict` for one question."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sparqlmine.answering.citing import as_conclusions
from sparqlmine.answering.training import train
from sparqlmine.api.jobs import Job
from sparqlmine.api.options import (
    GraphOptions,
    SearchOptions,
    budget_of,
    check_seed,
    graph_of,
    listed,
)
from sparqlmine.api.results import Predictions, Rules
from sparqlmine.api.runs import run_of
from sparqlmine.counting.choice import index_engine
from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import entity_named
from sparqlmine.predictions.matching import IndexMatcher
from sparqlmine.predictions.proposals import HeadProposals, Proposals
from sparqlmine.predictions.selection import BEYOND_TOP, Selection
from sparqlmine.rules.rule import Atom, best_first
from sparqlmine.sources.source import Source

ANSWERS = 10
_EXAMPLE_FACTS = 3_000
_SPARE = 30  # for answers that the ontology rules out
_ALLOWED = {*GraphOptions.__annotations__, "heads", "entailed", "jobs", "time_limit", "steps"} - {
    "subject_class"
}


def answer(
    source: Source | Graph,
    question: tuple[str | None, str | None, str | None],
    selection: Selection,
    rejected: list[Atom],
    seed: int,
    options: Mapping[str, Any],
) -> Predictions:
    subject, relation, value = question
    relations = listed(relation or options.get("heads"))
    if len(relations) != 1 or (subject is None) == (value is None):
        raise UsageError("A question is one --relation, with either --subject or --object.")
    if unused := sorted(
        name for name, own in options.items() if own not in (None, False) and name not in _ALLOWED
    ):
        flag = "--" + unused[0].replace("_", "-")
        raise UsageError(f"A question finds its own rules, so {flag} has no effect. Drop it.")
    check_seed(seed)
    graph, budget = graph_of(source, options, SearchOptions), budget_of(options)
    graph.require_memory("A question", "Use --include", learning=True)
    job = Job.on(graph, {**options, "engine": "index", "heads": relations})
    job.check()
    graph, (head,) = job.graph, job.heads
    entity, engine = entity_named(graph, subject or value or ""), index_engine(job.graph)
    answerer = train(engine, [head], {}, _EXAMPLE_FACTS, budget, seed, job.jobs)
    arrow = engine.index.relation_arrow[head] + (subject is None)
    found = answerer.witness.candidates(arrow, np.array([engine.index.id_of(entity)]))
    selection = replace(selection, top=selection.top or ANSWERS)
    refused = sum(fact.predicate == head and entity in fact for fact in rejected)
    scored = as_conclusions(
        answerer.witness,
        engine,
        arrow,
        found,
        answerer.scorer(found.evidence),
        (selection.top or 0) + refused + _SPARE,
    )
    matcher, heads = IndexMatcher(engine, on_open_links=False), []
    if len(scored[0].pairs):
        link, sieve = graph.scope.link_predicate, job.sieve(rejected)
        heads = [
            HeadProposals.of(
                *scored,
                matcher,
                selection=selection,
                sieve=sieve,
                link_predicate=link,
                cite_all=False,
            )
        ]
    proposals = Proposals(heads, matcher.terms, on_links=False, by_object=subject is None)
    rules, notes = best_first(proposals.cited_rules()), answerer.reach.notes
    if not len(proposals):
        notes.append("No answers: no rule speaks for one that is new, and confident enough.")
    elif answerer.scorer.name == "bound":
        notes.append("Too few facts to learn from, so each confidence is that of the best rule.")
    settings = {
        "head": head,
        "subject" if subject else "object": entity,
        "seed": seed,
        "steps": answerer.reach.steps,
    }
    run = run_of(
        "predict", answerer.scorer.name, settings, selection, graph, [proposals.digest], rules
    )
    proposals.left_out.pop(BEYOND_TOP, None)
    result = Predictions(
        proposals, Rules(rules, graph, job.summary(notes, 0, proposals.left_out)), run
    )
    graph.finish()
    return result
