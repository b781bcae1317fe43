"""`semantify` and `predict`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Unpack

from sparqlmine.api.jobs import Job, require_links
from sparqlmine.api.mine import RuleSource, have_classes, relations_in, stated_rules
from sparqlmine.api.options import (
    SearchOptions,
    budget_of,
    check_seed,
    graph_of,
    heads_of,
    richer_of,
    thresholds_of,
)
from sparqlmine.api.results import Predictions, Rules
from sparqlmine.api.runs import rejected_in, run_of
from sparqlmine.counting.protocol import Engine
from sparqlmine.errors import UsageError
from sparqlmine.formats.rule_reading import StatedRule
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import require_class, require_relation
from sparqlmine.mining.diagnosis import why_no_rules
from sparqlmine.mining.search import Search
from sparqlmine.mining.thresholds import Thresholds
from sparqlmine.predictions.proposals import HeadProposals, Proposals
from sparqlmine.predictions.selection import Selection
from sparqlmine.rules.rule import Atom, is_variable
from sparqlmine.rules.syntax import safeguarded
from sparqlmine.sources.source import PathLike, Source
from sparqlmine.tasks.method import Method, ScorerName
from sparqlmine.tasks.proposing import Outcome, by_formula, by_model

DEFAULT_MIN_CONFIDENCE = 0.5


def semantify(
    source: Source | Graph,
    *,
    rules: RuleSource | None = None,
    scorer: ScorerName = "calibrated",
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    only_missing: bool = False,
    top: int | None = None,
    verdicts: PathLike | Iterable[PathLike] | None = None,
    model: PathLike | None = None,
    seed: int = 0,
    **options: Unpack[SearchOptions],
) -> Predictions:
    """Propose relations for the links that no fact explains. Rules are mined unless given."""
    selection = Selection(min_confidence, only_missing, top, bool(options.get("entailed")))
    return _propose(
        "semantify", source, rules, scorer, selection, rejected_in(verdicts), model, seed, options
    )


def predict(
    source: Source | Graph,
    *,
    subject: str | None = None,
    relation: str | None = None,
    object: str | None = None,
    rules: RuleSource | None = None,
    scorer: ScorerName = "calibrated",
    min_confidence: float | None = None,
    only_missing: bool = False,
    top: int | None = None,
    verdicts: PathLike | Iterable[PathLike] | None = None,
    model: PathLike | None = None,
    seed: int = 0,
    **options: Unpack[SearchOptions],
) -> Predictions:
    """Propose facts that the graph lacks, with no need of links. Rules are mined unless given.

    With a relation and a subject or an object, give the best answers to that question alone.
    """
    question, rejected = (subject, relation, object), rejected_in(verdicts)
    if min_confidence is None:
        min_confidence = 0 if any(question) else DEFAULT_MIN_CONFIDENCE
    selection = Selection(min_confidence, only_missing, top, bool(options.get("entailed")))
    if not any(question):
        return _propose("predict", source, rules, scorer, selection, rejected, model, seed, options)
    if rules is not None or scorer != "calibrated":
        raise UsageError("A question finds and weighs its own rules. Drop --rules and --scorer.")
    from sparqlmine.api.questions import answer

    return answer(source, question, selection, rejected, model, seed, options)


def _propose(
    command: str,
    source: Source | Graph,
    rules: RuleSource | None,
    scorer: ScorerName,
    selection: Selection,
    rejected: list[Atom],
    model: PathLike | None,
    seed: int,
    options: Mapping[str, Any],
) -> Predictions:
    on_links, limits, graph = (
        command == "semantify",
        thresholds_of(options),
        graph_of(source, options, SearchOptions),
    )
    check_seed(seed)
    method = Method.usual(
        scorer, on_links, heads_of(graph, options), limits, seed, **richer_of(options)
    )
    method = replace(method, budget=budget_of(options) or None)
    if scorer != "calibrated" and model is not None:
        raise UsageError(f"--scorer {scorer} uses no model. Drop it, or drop --model.")
    if scorer == "calibrated":
        from sparqlmine.api.learning import evidence_of, learned_in, predictor_for
        from sparqlmine.tasks.predictor import TOO_LITTLE

        learned = learned_in(model)
        graph.require_memory("The calibrated scorer", "Use --scorer noisy-or", learning=True)
    job = Job.on(graph, options)
    notes: list[str] = []
    if rules is None:
        job.check(links=on_links)
        method = method.searching(mirrors=job.mirrors)
    else:
        stated = stated_rules(rules, job.graph)
        heads, used = (
            {one.rule.head.predicate for one in stated},
            relations_in((one.rule for one in stated), job.graph),
        )
        job = replace(job, graph=job.graph.admitting(heads, used), mines=False)
        job.check(links=on_links)
        notes += stated.notes
        method = _with_rules(method, stated, job.graph, limits, notes)

    graph = job.graph
    typed = (
        on_links or bool(options.get("types"))
        if method.given is None
        else have_classes(method.given, graph)
    )
    engine = job.choice.start(graph, with_classes=typed)
    keep = partial(
        HeadProposals.of,
        selection=selection,
        ontology_filter=job.ontology_filter(rejected),
        cite_all=scorer != "calibrated",
    )
    if scorer == "calibrated":
        evidence = evidence_of(graph)
        predictor = predictor_for(job, method, learned, evidence)
        outcome = by_model(predictor, partial(keep, engine=evidence.engine), job.jobs)
    else:
        outcome = by_formula(method, engine, partial(keep, engine=engine), job.workers)
    proposals = Proposals(outcome.kept, outcome.terms, on_links=on_links)
    left_out = proposals.left_out
    cut = outcome.reach.notes if outcome.reach else []
    notes += cut
    if outcome.scorer == "bound" and outcome.rules:
        notes.append(TOO_LITTLE)
    if left_out and not len(proposals):
        notes.append(
            "No predictions: all that were confident enough were left out, as counted above."
        )
    elif not len(proposals) and (outcome.rules or not cut):
        notes.append(_why_empty(method, outcome, graph, engine, selection.min_confidence, job.jobs))

    listed = job.listed(outcome.rules)
    summary = job.summary(notes, len(outcome.rules) - len(listed), left_out)
    data = graph.contents.links, proposals.digest
    run = run_of(
        command,
        outcome.scorer,
        _settings(method, graph)
        | richer_of(options)
        | {"steps": outcome.reach.steps if outcome.reach and cut else None},
        selection,
        graph,
        data,
        outcome.rules,
    )
    result = Predictions(
        proposals, Rules(listed, graph, summary, on_links=on_links, reach=outcome.reach), run
    )
    if scorer == "calibrated":
        result.learned = learned
    if rules is not None:
        result.rules.inputs = stated.files
    graph.finish()
    return result


def _with_rules(
    method: Method,
    stated: list[StatedRule],
    graph: Graph,
    limits: dict[str, float],
    notes: list[str],
) -> Method:
    """Rules mined elsewhere may use what this graph lacks; in one without counts it is a slip."""
    usable = []
    for one in stated:
        missing = relations_in([one.rule], graph) - graph.relations.keys()
        if not one.figures:
            _require_terms(one, graph)
        if not missing:
            usable.append(safeguarded(one.rule, graph.scope))
    if stated and not usable:
        _require_terms(stated[0], graph)
    if skipped := len(stated) - len(usable):
        notes.append(
            f"{skipped:,} of the rules were skipped: they use relations that this graph lacks."
        )
    search = Search(method.search.language, Thresholds().replacing(**limits), method.search.heads)
    return replace(method, search=search, given=tuple(sorted(set(usable))))


def _require_terms(stated: StatedRule, graph: Graph) -> None:
    for relation in sorted(relations_in([stated.rule], graph)):
        require_relation(graph, relation)
    for _, predicate, value in stated.rule.body:
        if predicate == graph.scope.link_predicate:
            require_links(graph)
        elif predicate == graph.scope.type_predicate and not is_variable(value):
            require_class(graph, value)


def _settings(method: Method, graph: Graph) -> dict[str, object]:
    links = "paper" if graph.scope.paper_links else "all"
    return {
        **asdict(method.search.thresholds),
        "head": method.search.heads,
        "rules": "mined" if method.given is None else "given",
        "training_links": method.on_links and links,
        "seed": method.scorer == "calibrated" and method.seed,
    }


def _why_empty(
    method: Method,
    outcome: Outcome[HeadProposals],
    graph: Graph,
    engine: Engine,
    least: float,
    jobs: int,
) -> str:
    if outcome.kept:
        offered, best = sum(h.offered for h in outcome.kept), max(h.highest for h in outcome.kept)
        return (
            f"No predictions: the best of {offered:,} proposals has confidence {best:.3g} "
            f"and --min-confidence is {least}."
        )
    if outcome.rules:
        where = " on an unsemantified link" if method.on_links else ""
        return f"No predictions: the rules conclude nothing new{where}. Try a lower --min-pca."
    if method.given is not None:
        return "No rules: none of those given has one of the heads and reaches the thresholds."
    if method.on_links and method.scorer != "calibrated" and not graph.contents.types:
        return (
            f"No rules: the paper's rules need classes, and the graph has no "
            f"{graph.names.short(graph.scope.type_predicate)} triples. Add the file that holds "
            "them, name their predicate with --type-predicate, or use --scorer calibrated."
        )
    return f"No rules: {why_no_rules(method.search, engine, jobs)}."
