"""`semantify` and `predict`."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from sparqlmine.api.graphs import open_graph
from sparqlmine.api.returned.predictions import Predictions
from sparqlmine.api.steps.given_rules import have_classes, relations_in, stated_rules
from sparqlmine.api.steps.jobs import Job, workers_for
from sparqlmine.api.steps.keywords import takes
from sparqlmine.api.steps.proposing import ALL_LEFT_OUT, PredictionRun
from sparqlmine.candidates.method import Method
from sparqlmine.counting.protocol import Engine
from sparqlmine.errors import UsageError
from sparqlmine.formats.rules.reading import StatedRule
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import require_class, require_links, require_relation
from sparqlmine.mining.diagnosis import why_no_rules
from sparqlmine.mining.search import Search
from sparqlmine.mining.thresholds import Thresholds
from sparqlmine.model.proposing import by_formula
from sparqlmine.options.values import listed
from sparqlmine.results.proposals import HeadProposals, Proposals
from sparqlmine.rules.literals import with_literals_of
from sparqlmine.rules.rule import Atom, MeasuredRule, is_variable
from sparqlmine.rules.syntax import safeguarded
from sparqlmine.runtime.workers import Workers
from sparqlmine.settings import PredictSettings, SemantifySettings

DEFAULT_MIN_CONFIDENCE = 0.5
_FEW_FACTS = 50
_MOST_NAMED = 5


@takes(SemantifySettings)
def semantify(settings: SemantifySettings) -> Predictions:
    """Propose relations for the links that no fact explains. Rules are mined unless given.

    >>> predictions = sparqlmine.semantify("examples/cities.ttl")
    >>> "Linz → river → Danube" in [one.sentence for one in predictions]
    True
    """
    with open_graph.run(settings) as graph, workers_for(settings) as workers:
        return _propose("semantify", graph, settings.converted(PredictSettings), workers)


@takes(PredictSettings)
def predict(settings: PredictSettings) -> Predictions:
    """Propose facts that the graph lacks, with no need of links. Rules are mined unless given.

    With `candidates`, score those triples instead, and answer the rows that have a "?". With two
    of `subject`, `relation` and `object`, answer that one question.

    >>> predictions = sparqlmine.predict("examples/cities.ttl", min_confidence=0.3)
    >>> min(one.confidence for one in predictions) >= 0.3
    True
    >>> rows = [("ex:Linz", "ex:river", "ex:Danube"), ("ex:Atlantis", "ex:river", "?")]
    >>> [one.status for one in sparqlmine.predict("examples/cities.ttl", candidates=rows)]
    ['new', 'unknown term']
    """
    with open_graph.run(settings) as graph:
        if not settings.is_question:
            with workers_for(settings) as workers:
                return _propose("predict", graph, settings, workers)
        return answered(graph, settings)


def answered(graph: Graph, settings: PredictSettings, rows: Sequence[Atom] = ()) -> Predictions:
    """Score triples and answer questions: these rows, or else those in the settings."""
    from sparqlmine.api.steps.questions import Request

    request = Request(graph, settings, rows)
    graph.require_memory("A question or a given triple", "Use --include", learning=True)
    with workers_for(request.settings) as workers:
        run, method = _planned("predict", graph, request.settings, workers)
        run.job = run.job.in_memory()
        return request.answered(run, method)


def _planned(
    command: str, graph: Graph, settings: PredictSettings, workers: Workers
) -> tuple[PredictionRun, Method]:
    """Check the graph and the settings, and decide where the rules come from."""
    on_links = command == "semantify"
    learns = settings.scorer == "calibrated"
    if learns:
        graph.require_memory("The calibrated scorer", "Use --scorer noisy-or", learning=True)
    elif settings.model is not None:
        raise UsageError(f"--scorer {settings.scorer} uses no model. Drop it, or drop --model.")
    job = Job.on(graph, settings, workers)
    if not on_links and settings.rules is None:
        job = job.with_constants(settings.constants)
    method = job.method(settings.scorer, on_links, settings)
    stated = None if settings.rules is None else stated_rules(settings.rules, job.graph)
    if stated is not None:
        heads = {one.rule.head.predicate for one in stated}
        used = relations_in(stated, job.graph)
        graph = with_literals_of((one.rule for one in stated), job.graph.admitting(heads, used))
        job = replace(job, graph=graph, mines=False)
    run = PredictionRun(command, settings, job, DEFAULT_MIN_CONFIDENCE, learns=learns)
    job.check(links=on_links)
    if stated is None:
        return run, method.searching(mirrors=job.mirrors)
    run.notes += stated.notes
    run.inputs += stated.files
    return run, _with_rules(method, stated, job.graph, settings.limits, run.notes)


def _propose(
    command: str, graph: Graph, settings: PredictSettings, workers: Workers
) -> Predictions:
    """Mine or apply rules, score what they conclude, and keep what is confident enough."""
    learns = settings.scorer == "calibrated"
    named = set(map(graph.names.iri, listed(settings.heads)))
    with_types = learns and command == "predict" and settings.rules is None
    if with_types and named:  # the types have no rules, so they are no head of the search
        with_types = graph.scope.type_predicate in named
        others = sorted(named - {graph.scope.type_predicate})
        settings = replace(settings, heads=[f"<{iri}>" for iri in others])
    only_types = bool(named) and not settings.heads
    run, method = _planned(command, graph, settings, workers)
    job = run.job
    on_links = method.on_links
    if job.mines:
        needs_classes = on_links or settings.types
    else:
        needs_classes = have_classes(method.given or (), job.graph)
    engine = job.choice.start(job.graph, with_classes=needs_classes)
    if learns:
        outcome = run.proposed(None if only_types else method, with_types=with_types)
    else:
        outcome = by_formula(method, engine, run.keeper(engine), workers)
    kept = run.selected(outcome.kept)
    proposals = Proposals(kept, outcome.terms, on_links=on_links)
    reach = outcome.reach
    cut_short = reach.notes if reach else []
    run.notes += cut_short
    if outcome.scorer == "calibrated":
        run.notes += _note_on_small_relations(kept, job.graph)
    if not len(proposals) and (outcome.rules or not cut_short):
        why = (
            ALL_LEFT_OUT
            if proposals.left_out
            else _why_empty(method, kept, outcome.rules, run, engine, only_types=only_types)
        )
        run.notes.append(why)
    recorded = {
        **asdict(method.search.thresholds),
        "head": sorted(named),
        "rules": "mined" if job.mines else "given",
        "training_links": on_links and ("paper" if job.graph.scope.paper_links else "all"),
        "seed": learns and settings.seed,
        "constants": settings.constants,
        "types": settings.types,
        "steps": reach.steps if reach and cut_short else None,
    }
    scorer = outcome.scorer
    rules = outcome.rules
    kind = partial(Predictions, jobs=workers.jobs)
    return run.result(proposals, scorer, rules, recorded, mined=True, reach=reach, kind=kind)


def _note_on_small_relations(kept: list[HeadProposals], graph: Graph) -> list[str]:
    sizes = graph.relations
    proposed = (head.relation for head in kept if len(head.pairs) and head.relation in sizes)
    small = sorted(graph.names.short(one) for one in proposed if sizes[one].facts < _FEW_FACTS)
    if not small:
        return []
    more = f" and {len(small) - _MOST_NAMED:,} more" if len(small) > _MOST_NAMED else ""
    return [
        f"Check a few predictions first for {', '.join(small[:_MOST_NAMED])}{more}: a confidence "
        f"rests on little where a relation has fewer than {_FEW_FACTS} facts."
    ]


def _with_rules(
    method: Method,
    stated: list[StatedRule],
    graph: Graph,
    limits: dict[str, float],
    notes: list[str],
) -> Method:
    """The method with these rules in place of a search.

    A rule with counts was mined on some graph, and is skipped if this one lacks its relations. In
    a rule that was written by hand, an unknown relation is an error.
    """
    usable = []
    for one in stated:
        missing = relations_in([one], graph) - graph.relations.keys()
        if not one.figures:
            _require_terms(one, graph)
        if not missing:
            usable.append(safeguarded(one.rule, graph.scope))
    if stated and not usable:
        _require_terms(stated[0], graph)
    skipped = len(stated) - len(usable)
    if skipped:
        notes.append(
            f"{skipped:,} of the rules were skipped: they use relations that this graph lacks."
        )
    search = Search(method.search.language, Thresholds().replacing(**limits), method.search.heads)
    return replace(method, search=search, given=tuple(sorted(set(usable))))


def _require_terms(stated: StatedRule, graph: Graph) -> None:
    for relation in sorted(relations_in([stated], graph)):
        require_relation(graph, relation)
    for _, predicate, value in stated.rule.body:
        if predicate == graph.scope.link_predicate:
            require_links(graph)
        elif predicate == graph.scope.type_predicate and not is_variable(value):
            require_class(graph, value)


def _why_empty(
    method: Method,
    kept: list[HeadProposals],
    rules: list[MeasuredRule],
    run: PredictionRun,
    engine: Engine,
    *,
    only_types: bool,
) -> str:
    """A note that says at which step a run came to nothing, and which option would help."""
    graph = run.job.graph
    least = run.selection.min_confidence
    if only_types:
        return f"No predictions: no missing type has a confidence of {least} or more."
    if kept:
        return (
            f"No predictions: the best proposal that was scored has confidence "
            f"{max(h.highest for h in kept):.3g}, and --min-confidence is {least}."
        )
    if rules:
        where = " on an unsemantified link" if method.on_links else ""
        also = " or --min-confidence" if least and method.scorer == "calibrated" else ""
        likely = " that is likely enough" if also else ""
        return (
            f"No predictions: the rules conclude nothing new{where}{likely}. "
            f"Try a lower --min-pca{also}."
        )
    if method.given is not None:
        return "No rules: none of those given has one of the heads and reaches the thresholds."
    if method.on_links and method.scorer != "calibrated" and not graph.contents.types:
        return (
            f"No rules: the paper's rules need classes, and the graph has no "
            f"{graph.names.short(graph.scope.type_predicate)} triples. Add the file that holds "
            "them, name their predicate with --type-predicate, or use --scorer calibrated."
        )
    return f"No rules: {why_no_rules(method.search, engine, run.job.jobs)}."
