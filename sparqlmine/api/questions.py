"""`predict` for one question."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sparqlmine.api.jobs import Job
from sparqlmine.api.learning import evidence_of, learned_in, predictor_for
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
from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import entity_named
from sparqlmine.predictions.proposals import HeadProposals, Proposals
from sparqlmine.predictions.selection import BEYOND_TOP, Selection
from sparqlmine.rules.rule import Atom, best_first
from sparqlmine.sources.source import PathLike, Source
from sparqlmine.tasks.method import Method
from sparqlmine.tasks.predictor import TOO_LITTLE
from sparqlmine.tasks.questions.answering import best_answers
from sparqlmine.tasks.questions.ranker import Ranker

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
    model: PathLike | None,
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
    learned = learned_in(model)
    graph, budget = graph_of(source, options, SearchOptions), budget_of(options)
    graph.require_memory("A question", "Use --include", learning=True)
    job = Job.on(graph, {**options, "engine": "index", "heads": relations})
    job.check()
    graph, (head,) = job.graph, job.heads
    entity, evidence = entity_named(graph, subject or value or ""), evidence_of(graph)
    method = Method.usual("calibrated", False, job.heads, {}, seed)
    predictor = predictor_for(job, method, learned, evidence)
    ranker = Ranker(evidence, [head], budget, seed, job.jobs)
    if head not in learned.rankers:
        learned.rankers[head] = ranker.train(_EXAMPLE_FACTS, {})
    ranker.trees, index = learned.rankers[head], evidence.engine.index
    selection = replace(selection, top=selection.top or ANSWERS)
    refused = sum(fact.predicate == head and entity in fact for fact in rejected)
    arrow, most = (
        index.relation_arrow[head] + (subject is None),
        (selection.top or 0) + refused + _SPARE,
    )
    scored, shares = best_answers(predictor, ranker, arrow, index.id_of(entity), most)
    ontology_filter = job.ontology_filter(rejected)
    heads = [
        HeadProposals.of(
            scored,
            selection=selection,
            ontology_filter=ontology_filter,
            engine=evidence.engine,
            shares=shares,
        )
        for _ in shares[:1]
    ]
    proposals = Proposals(heads, index.edges.terms, on_links=False, by_object=subject is None)
    rules, notes = best_first(proposals.cited_rules()), ranker.reach.notes
    if not len(proposals):
        notes.append("No answers: no rule speaks for one that is new, and confident enough.")
    elif predictor.scorer == "bound":
        notes.append(TOO_LITTLE)
    settings = {
        "head": head,
        "subject" if subject else "object": entity,
        "seed": seed,
        "steps": ranker.reach.steps,
    }
    run = run_of("predict", predictor.scorer, settings, selection, graph, [proposals.digest], rules)
    proposals.left_out.pop(BEYOND_TOP, None)
    result = Predictions(
        proposals, Rules(rules, graph, job.summary(notes, 0, proposals.left_out)), run
    )
    result.learned = learned
    graph.finish()
    return result
