"""`evaluate_links`, `evaluate_facts`, `evaluate_ranking` and `evaluate_release`."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sparqlmine.api.graphs import open_graph
from sparqlmine.api.predict import predict
from sparqlmine.api.returned.predictions import Reviewable
from sparqlmine.api.steps.jobs import Job, budget_of
from sparqlmine.api.steps.keywords import takes
from sparqlmine.errors import SparqlmineError
from sparqlmine.evaluation.plots import save_plots
from sparqlmine.evaluation.release import ReleaseReport, check_release, literal_facts
from sparqlmine.formats.files import output_format, write_text
from sparqlmine.formats.overwriting import forcing
from sparqlmine.formats.predictions.reading import holds_a_run, read_predictions
from sparqlmine.graph.contents import Contents
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.lookup import require_facts
from sparqlmine.mining.languages import closed_rules
from sparqlmine.mining.search import Search
from sparqlmine.mining.thresholds import Thresholds
from sparqlmine.options.messages import naming_keywords
from sparqlmine.options.values import listed
from sparqlmine.runtime.parallel import available_cores
from sparqlmine.settings import (
    GraphSettings,
    HoldOutSettings,
    PredictSettings,
    RankingSettings,
    ReleaseSettings,
)
from sparqlmine.sources.files.data_file import is_rdf
from sparqlmine.sources.source import PathLike
from sparqlmine.terms.literals import is_literal

if TYPE_CHECKING:
    from sparqlmine.evaluation.holdout import ScorerReport
    from sparqlmine.evaluation.ranking import RankingReport

WITHOUT_RULES = "calibrated-without-rules"
"""The calibrated scorer on the same proposals, without the features of their rules."""


@dataclass(frozen=True)
class Evaluation:
    """How well each scorer, by its name, found the facts that were hidden."""

    contents: Contents
    hidden_facts: int
    scorers: "dict[str, ScorerReport]"

    @naming_keywords(PredictSettings, force="force=True")
    def plot(self, path: PathLike, *, force: bool = False) -> None:
        """Draw precision against recall and against stated confidence, as .png, .svg or .pdf."""
        qualities = {name: report.overall for name, report in self.scorers.items()}
        with forcing(force):
            save_plots(qualities, Path(path))


@takes(HoldOutSettings)
def evaluate_links(settings: HoldOutSettings) -> Evaluation:
    """Hide the facts behind one linked pair in ten, and see how well `semantify` finds them.

    >>> sparqlmine.evaluate_links("examples/cities.ttl", scorers="max").hidden_facts > 0
    True
    """
    return _hold_out(settings, on_links=True)


@takes(HoldOutSettings)
def evaluate_facts(settings: HoldOutSettings) -> Evaluation:
    """Hide one fact in ten, and see how well `predict` finds them.

    >>> found = sparqlmine.evaluate_facts("examples/cities.ttl", scorers="max", min_head_size=5)
    >>> found.scorers["max"].rules > 0
    True
    """
    return _hold_out(settings, on_links=False)


def _hold_out(settings: HoldOutSettings, *, on_links: bool) -> Evaluation:
    from sparqlmine.evaluation.holdout import HoldOut
    from sparqlmine.features.evidence import Evidence

    with open_graph.run(settings) as graph:
        job = Job.for_learning(graph, settings, "An evaluation", "Use --include")
        methods = {}
        for name in listed(settings.scorers):
            scorer: Any = "calibrated" if name == WITHOUT_RULES else name
            method = job.method(scorer, on_links, settings)
            methods[name] = replace(method, with_rule_evidence=name != WITHOUT_RULES)
        job.check(links=on_links)
        evidence = Evidence.of_graph(job.graph)
        search = Search(closed_rules, Thresholds(), job.heads, mirrors=job.mirrors)
        sought = search.large_heads(evidence.engine)
        holdout = HoldOut(evidence, sought, settings.seed, on_links=on_links)
        reports = {
            name: holdout.judge(method.searching(mirrors=job.mirrors), job.workers)
            for name, method in methods.items()
        }
        hidden = sum(map(len, holdout.hidden.values()))
        return Evaluation(job.graph.contents_with_attributes, hidden, reports)


@takes(RankingSettings)
def evaluate_ranking(settings: RankingSettings) -> "RankingReport":
    """Learn rules from `train` and the ranker from `valid`, and rank both ends of `test`.

    With `inference`, the test triples are answered from that graph, whose entities may all be new.

    >>> from pathlib import Path
    >>> _ = Path("test.ttl").write_text("PREFIX : <http://example.org/> :Linz :river :Danube .")
    >>> sparqlmine.evaluate_ranking("examples/cities.ttl", None, "test.ttl").queries
    2
    """
    from sparqlmine.evaluation.ranking import Splits, rank_test_split
    from sparqlmine.evaluation.ranking_files import as_anyburl, as_json

    with ExitStack() as stack, forcing(settings.force):

        def opened(source: Any) -> Graph:
            reading = settings.converted(GraphSettings, source=source, preset="none")
            return stack.enter_context(open_graph.run(reading))

        train = opened(settings.train)
        test = opened(settings.test)
        valid = None if settings.valid is None else opened(settings.valid)
        inference = None if settings.inference is None else opened(settings.inference)
        splits = Splits(train, valid, test, inference)
        graphs = [graph for graph in splits if graph is not None]
        output = Path(settings.save_rankings) if settings.save_rankings else None
        inputs = [path for graph in graphs for path in graph.paths]
        ending = output and output_format(output, ("jsonl", "txt"), inputs)
        for name, graph in splits._asdict().items():
            if graph is not None:
                _read_split(graph, f"--{name}")
        relations = [test.names.iri(name) for name in listed(settings.relations)]
        require_facts(test, relations)
        budget = budget_of(settings)
        jobs = settings.jobs or available_cores()
        report, ranked, terms = rank_test_split(
            splits, relations, budget, settings.seed, jobs, joined_pairs=settings.joined_pairs
        )
        if output:
            write = as_json if ending == "jsonl" else as_anyburl
            write_text(output, write(ranked, terms, train.names))
        return report


def _read_split(graph: Graph, flag: str) -> None:
    graph.read()
    try:
        require_facts(graph)
    except SparqlmineError as error:
        raise type(error)(f"{flag} cannot be used. {error}") from None


@takes(ReleaseSettings)
def evaluate_release(settings: ReleaseSettings) -> ReleaseReport:
    """Measure the share of predictions that a later version of the graph states.

    With `earlier`, a prediction is not counted if that version already stated it under an IRI
    that the later version makes an alias, and the report tells how many additions were found.
    The earlier version may also stand in place of the predictions, and is then predicted on.

    >>> found = sparqlmine.semantify("examples/cities.ttl", scorer="max", min_support=3)
    >>> sparqlmine.evaluate_release(found, "examples/cities.ttl").confirmed.right
    0
    """
    given = settings.predictions
    if isinstance(given, str | os.PathLike) and _is_a_graph(Path(given)):
        settings = replace(settings, earlier=given)
        given = predict.run(settings.converted(PredictSettings, source=given, min_confidence=0.05))
    if isinstance(given, str | os.PathLike):
        proposed = list(read_predictions(Path(given)))
    else:
        proposed = list(given.with_iris() if isinstance(given, Reviewable) else given)
    if any(one.kind for one in proposed):
        raise SparqlmineError(
            "These are an audit's findings, which predict nothing. Give predictions."
        )
    with open_graph.run(settings.converted(GraphSettings, source=settings.later)) as graph:
        triples = graph.read()
        literals = literal_facts(proposed, graph)
        require_facts(graph)
    for relation in sorted({one.predicate for one in proposed if not is_literal(one.object)}):
        if relation not in triples.by_predicate and relation not in graph.scope.path_of:
            raise SparqlmineError(
                f"The later version has no {graph.names.short(relation)}, which was predicted. "
                "Add the file that holds it, or give the same --path and --base as before."
            )
    before = None
    if settings.earlier is not None:
        with open_graph.run(settings.converted(GraphSettings, source=settings.earlier)) as earlier:
            before = earlier.read()
    return check_release(proposed, triples, literals, graph.scope, before)


def _is_a_graph(path: Path) -> bool:
    """Whether this is a folder or a file of RDF data, and no file of predictions."""
    if path.is_dir():
        return True
    return is_rdf(path) and not holds_a_run(path)
