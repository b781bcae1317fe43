"""`semantify` and `predict`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Unpack

from sparqlmine.api.mining import RuleSource, relations_in, stated_rules
from sparqlmine.api.options import (
    Options,
    graph_of,
    heads_of,
    jobs_of,
    require_facts,
    require_links,
    thresholds_of,
)
from sparqlmine.api.results import Predictions, Rules, Summary
from sparqlmine.counting.choice import choose_engine, index_engine, require_memory
from sparqlmine.counting.protocol import Engine
from sparqlmine.errors import UsageError
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.sources import Source
from sparqlmine.mining.diagnosis import why_no_rules
from sparqlmine.mining.search import Search
from sparqlmine.mining.thresholds import Thresholds
from sparqlmine.output.prediction_writing import Run
from sparqlmine.output.rule_reading import StatedRule
from sparqlmine.output.rule_writing import RuleDescriber
from sparqlmine.output.turtle import minted
from sparqlmine.prediction.methods import Method, Outcome, ScorerName, apply_method
from sparqlmine.prediction.proposals import HeadProposals, Proposals
from sparqlmine.rules.rule import is_variable
from sparqlmine.version import VERSION

DEFAULT_MIN_CONFIDENCE = 0.5


def semantify(
    source: Source | Graph,
    *,
    rules: RuleSource | None = None,
    scorer: ScorerName = "calibrated",
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    seed: int = 0,
    **options: Unpack[Options],
) -> Predictions:
    """Propose relations for the links that no fact explains. Rules are mined unless given."""
    return _propose("semantify", source, rules, scorer, min_confidence, seed, options)


def predict(
    source: Source | Graph,
    *,
    rules: RuleSource | None = None,
    scorer: ScorerName = "calibrated",
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    seed: int = 0,
    **options: Unpack[Options],
) -> Predictions:
    """Propose facts that the graph lacks, with no need of links. Rules are mined unless given."""
    return _propose("predict", source, rules, scorer, min_confidence, seed, options)


def _propose(
    command: str,
    source: Source | Graph,
    rules: RuleSource | None,
    scorer: ScorerName,
    min_confidence: float,
    seed: int,
    options: Mapping[str, Any],
) -> Predictions:
    if not 0 <= min_confidence <= 1:
        raise UsageError(f"--min-confidence is {min_confidence}. Give a share from 0 to 1.")
    on_links, jobs, graph = command == "semantify", jobs_of(options), graph_of(source, options)
    method = Method.usual(scorer, on_links, heads_of(graph, options), thresholds_of(options), seed)
    stated = None if rules is None else stated_rules(rules, graph)
    graph = graph.admitting(relations_in((one.rule for one in stated or ()), graph))
    choice = choose_engine(graph, options.get("engine") or "auto")
    if scorer == "calibrated":
        require_memory(graph, "The calibrated scorer", "Use --scorer noisy-or")
    require_facts(graph, method.search.heads)
    if on_links:
        require_links(graph)
    notes: list[str] = []
    if stated is not None:
        method = _with_rules(method, stated, graph, thresholds_of(options), notes)

    engine = choice.start(graph)
    keep = partial(
        HeadProposals.of,
        min_confidence=min_confidence,
        link_predicate=graph.scope.link_predicate,
        cite_all=scorer != "calibrated",
    )
    outcome = apply_method(method, engine, partial(index_engine, graph), keep, jobs)
    proposals = Proposals(outcome.kept, outcome.terms, on_links=on_links)
    if outcome.note and outcome.rules:
        notes.append(outcome.note)
    if not len(proposals):
        notes.append(_why_empty(method, outcome, graph, engine, min_confidence, jobs))

    settings = _settings(method, graph) | {"min-confidence": str(float(min_confidence))}
    data = [
        str(dict(graph.relations)),
        str(graph.contents.links),
        str(graph.contents.types),
        proposals.digest,
    ]
    name = minted(
        "run",
        VERSION,
        command,
        outcome.scorer,
        str(settings),
        *data,
        *map(RuleDescriber.name, outcome.rules),
    )
    summary = Summary(graph.contents, choice, notes)
    run = Run(name, command, outcome.scorer, graph.sources.descriptions, settings)
    return Predictions(proposals, Rules(outcome.rules, graph, summary, on_links=on_links), run)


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
            usable.append(one.rule)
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
        graph.require_relation(relation)
    for _, predicate, value in stated.rule.body:
        if predicate == graph.scope.link_predicate:
            require_links(graph)
        elif predicate == graph.scope.type_predicate and not is_variable(value):
            graph.require_class(value)


def _settings(method: Method, graph: Graph) -> dict[str, str]:
    scope = graph.scope
    lists = {
        "head": method.search.heads,
        "graph": sorted(graph.graphs.wanted),
        "include": scope.include.written(),
        "exclude": scope.exclude.written(),
    }
    settings = {
        name.replace("_", "-"): str(v) for name, v in asdict(method.search.thresholds).items()
    }
    settings |= {name: " ".join(values) for name, values in lists.items() if values}
    settings["rules"] = "mined" if method.given is None else "given"
    if method.on_links:
        settings["training-links"] = "paper" if scope.paper_links else "all"
    if method.scorer == "calibrated":
        settings["seed"] = str(method.seed)
    return settings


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
