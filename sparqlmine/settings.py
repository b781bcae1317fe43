"""The options of every command, declared once: first the shared groups, then the commands.

A command's class inherits the groups that it takes. To add an option, add a field to one class.
The kinds of value and the options for reading a graph are in the package `options`.
This module is imported by `sparqlmine --help`, so it must not import anything heavy.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from sparqlmine.options.declaring import Settings, Value, argument, option
from sparqlmine.options.reading import Connecting, Loading, Parsing, Reading
from sparqlmine.options.values import (
    Atoms,
    Columns,
    Count,
    File,
    Files,
    Folder,
    Iri,
    Iris,
    Name,
    Names,
    NewSource,
    OneSource,
    OtherSource,
    PathLike,
    Port,
    Positive,
    Seconds,
    Seed,
    Share,
    Url,
)

if TYPE_CHECKING:
    from pyoxigraph import Store
    from SPARQLWrapper import SPARQLWrapper

    from sparqlmine.graph.graph import Graph
    from sparqlmine.results.record import Prediction
    from sparqlmine.rules.rule import MeasuredRule
    from sparqlmine.sources.source import Source

AnySource = Annotated["Source | Graph", Value(list[str], "SOURCE...", "a source or a Graph")]
RuleSource = Annotated[
    "PathLike | Iterable[MeasuredRule | str]", Value(Path, "RULES", "a path, Rules or rule texts")
]
PredictionFile = Annotated[PathLike, Value(Path, "PREDICTIONS", "a path")]
AnyPredictions = Annotated[
    "Sequence[Prediction] | PathLike", Value(Path, "PREDICTIONS", "Predictions or a path")
]
Target = Annotated["Store | PathLike | SPARQLWrapper", Value(str, "TARGET", "a store or endpoint")]

_SOURCE = "RDF files, tables, folders of them (- is standard input), a store, or an endpoint."
_PREDICTIONS = "A .ttl, .csv or .xlsx file of predictions or findings."
_VERDICTS = "Use only this file of verdicts, and none of those beside the predictions."


class GraphSettings(Reading):
    """A source, and how to read it. For `open_graph` and `profile`."""

    source: AnySource = argument(_SOURCE, kw_only=False)


class Heads(Settings, panel="Rules"):
    """The relations to conclude."""

    heads: Iris | None = option("Only rules that conclude this relation.", flag="--head")


class Entailing(Heads, panel="Rules"):
    """Whether to keep results that the ontology already implies."""

    entailed: bool = option("Keep, and mark, what merely follows from the ontology.", False)


class Supporting(Settings, panel="Rules"):
    """Thresholds on the size of a rule and on the evidence for it."""

    min_support: Count | None = option("The fewest known facts that a rule must conclude.")
    min_head_coverage: Share | None = option("The least support, as a share of the head's facts.")
    min_head_size: Count | None = option("The fewest facts that a relation needs to be a head.")
    max_atoms: Atoms | None = option("The most atoms, with the head but without links and types.")

    @property
    def limits(self) -> dict[str, float]:
        """The thresholds that were given. The others have defaults that depend on the command."""
        return {one.name: getattr(self, one.name) for one in self.changed(Limiting)}


class Limiting(Supporting, panel="Rules"):
    """Those thresholds, and the one on a rule's confidence."""

    min_pca: Share | None = option("The lowest PCA confidence.")


class Richer(Settings, panel="Rules"):
    """Kinds of rule that are mined only on request."""

    constants: bool = option("Also mine rules that conclude a constant.", False)
    types: bool = option("Also mine rules with a class for each end.", False)


class Budgeting(Settings, panel="Rules"):
    """When to cut the search for rules short."""

    time_limit: Seconds | None = option("Stop the search after this long, and keep its rules.")
    steps: Count | None = option("Stop the search after this many steps, to repeat an earlier one.")


class Threads(Settings, panel="Running"):
    """How much of this machine to use."""

    jobs: Positive | None = option("The number of threads; one for each core by default.")


class Scheduling(Threads, panel="Running"):
    """Where the work runs: in threads or on a cluster."""

    scheduler: Url | None = option("Send the work to the Dask cluster at this address.")


class Counting(Scheduling, panel="Running"):
    """Which engine counts the rules, and where."""

    engine: Literal["auto", "sparql", "index"] = option(
        "What counts the rules. The answers are the same.", "auto"
    )


class Forcing(Settings, panel="Output"):
    """Whether an output may replace a file that we did not write."""

    force: bool = option("Replace a file that is not our unchanged output. Never an input.", False)


class Seeded(Settings):
    """The seed of all random choices."""

    seed: Seed = option("Chooses the facts that are hidden.", 0)


class JobSettings(Entailing, GraphSettings, Counting):
    """What every search needs. A command that lacks one of these options gets its default."""


class Proposing(Seeded):
    """Which predictions are kept, and what is reused from earlier runs."""

    min_confidence: Share | None = option(
        "The lowest confidence to keep; by default 0.5, 0.1 for triads, and 0 for what is asked."
    )
    only_missing: bool = option("Only for subjects that have no value yet.", False)
    top: Positive | None = option("The most predictions for each relation or question.")
    verdicts: Files | None = option("Leave out what these verdicts reject, and learn from them.")
    model: File | None = option("Use this saved model, and train only the parts that it lacks.")


class Scoring(Proposing):
    """Where the rules come from, and how they give a confidence."""

    scorer: Literal["calibrated", "noisy-or", "max"] = option(
        "calibrated learns from the graph; noisy-or is the paper's score.", "calibrated"
    )
    rules: RuleSource | None = option("Apply these rules, and mine none.")


class Asking(Settings, panel="One question"):
    """One question: two parts of a triple, whose third is sought."""

    subject: Iri | None = option("Ask for the best objects of this entity. A label will do.")
    relation: Iri | None = option("The question's relation. Without it, ask what joins the two.")
    object: Iri | None = option("Ask for the best subjects of this entity. A label will do.")


class Given(Settings, panel="Given triples"):
    """A table of triples to score and of questions to answer."""

    candidates: OneSource | None = option("Score this table's triples. A ? makes a question.")
    candidate_columns: Columns | None = option("That table's columns, if not those of --columns.")


class Triads(Seeded):
    """How pairs are chosen in step one of `triads`, and which relations they may get."""

    method: Literal["combined", "apriori", "kmeans"] = option(
        "What decides whether two entities should be connected.", "combined"
    )
    min_pair_score: Share | None = option(
        "The lowest score of a pair in step one. By default the closed pairs set it."
    )
    hierarchical: Iris | None = option(
        "Never propose this relation; or `none`. By default they are found from the data."
    )


class LoadSettings(Loading):
    """For `load`."""

    source: NewSource = argument(_SOURCE, kw_only=False)
    store: Folder = argument("The store's folder; made if need be.", kw_only=False, flag="--store")
    of_class: Iri | None = option("Take only a slice, around this class's members.", flag="--class")
    limit: Positive = option("The most members in a slice.", 5000)
    seed: Seed = option("Chooses a slice's members.", 0)


FOR_ANY_LOAD = ("base", "skip_bad_lines", "input_format", "columns", "encoding")
"""The other options of `Loading` have an effect only on a slice."""


class Restricting(Settings, panel="Rules"):
    """Which relations may stand where in a rule."""

    exclude_head: Iris | None = option("No rules that conclude this relation or namespace.")
    body: Iris | None = option("Allow only this relation or namespace in bodies.")
    exclude_body: Iris | None = option("Keep this relation or namespace out of bodies.")
    constants_for: Iris | None = option("Like --constants, but only this relation takes them.")
    exclude_constants_for: Iris | None = option("Like --constants, but this relation takes none.")
    distinct_variables: bool = option("Let no two variables stand for the same entity.", False)


class MineSettings(Limiting, Richer, Restricting, Budgeting, JobSettings, panel="Rules"):
    """For `mine`."""

    standard_confidence: bool = option("Also count each rule's body size.", False)
    min_standard_confidence: Share | None = option("The lowest standard confidence.")


class VerifySettings(Reading, Threads):
    """For `verify`."""

    rules: RuleSource = argument("The rules to count again.", kw_only=False)
    source: AnySource = argument(_SOURCE, kw_only=False)


class GainSettings(Supporting, JobSettings):
    """For `gain`."""


class SemantifySettings(Scoring, Limiting, Budgeting, JobSettings):
    """For `semantify`."""


class PredictSettings(Asking, Given, SemantifySettings, Richer):
    """For `predict`."""

    @property
    def is_question(self) -> bool:
        """Whether the user names the triples, or asks for those that complete one."""
        return bool(self.changed(Asking) or self.changed(Given))


NOT_FOR_A_QUESTION = (
    *(one.name for group in (Limiting, Richer) for one in group.options),
    *("engine", "scheduler", "subject_class", "rules", "scorer"),
)
"""A question finds and weighs its own rules."""


class TriadSettings(Triads, Proposing, Entailing, GraphSettings, Threads):
    """For `triads`."""

    scorer: Literal["calibrated", "apriori"] = option(
        "calibrated is the confidence of predict; apriori is the paper's score.", "calibrated"
    )


class AuditSettings(Seeded, GraphSettings, Scheduling):
    """For `audit`."""

    min_confidence: Share = option("The lowest confidence to keep.", 0.15)
    constraints: RuleSource | None = option("Check only these, with SPARQL where the data is.")
    verdicts: Files | None = option("Learn from these verdicts, and leave out what they reject.")


class TriadEvaluationSettings(Triads, Heads, GraphSettings, Threads):
    """For `evaluate_triads`."""


class HoldOutSettings(Seeded, Entailing, Limiting, Richer, Budgeting, GraphSettings, Threads):
    """For `evaluate_links` and `evaluate_facts`."""

    scorers: Names = option(
        "calibrated, noisy-or, max or calibrated-without-rules.",
        ("calibrated", "noisy-or", "max"),
        flag="--scorer",
    )


class ReleaseSettings(Reading):
    """For `evaluate_release`."""

    predictions: AnyPredictions = argument(
        "Predictions, or the earlier version as RDF, to predict on.", kw_only=False
    )
    later: AnySource = argument("The later version of the graph.", kw_only=False)
    earlier: OtherSource | None = option("The version that was mined, to count the additions.")


class RankingSettings(Seeded, Parsing, Budgeting, Threads, Forcing):
    """For `evaluate_ranking`."""

    train: OneSource = argument("The facts to learn rules from.", kw_only=False, flag="--train")
    valid: OneSource | None = argument("Facts to train the ranker.", kw_only=False, flag="--valid")
    test: OneSource = argument("The facts to rank.", kw_only=False, flag="--test")
    inference: OneSource | None = option("Answer from these facts, and not from those of --train.")
    relations: Iris | None = option("Rank only the test triples of this one.", flag="--relation")
    joined_pairs: bool = option(
        "Let the ranker see whether a fact already joins two entities.",
        True,
        flag="--no-joined-pairs",
    )
    save_rankings: File | None = option("Save the rankings as .jsonl, or as .txt like AnyBURL.")


class ClassificationSettings(Seeded, Parsing, Threads):
    """For `evaluate_classification`."""

    train: OneSource = argument("The facts to learn from.", kw_only=False, flag="--train")
    valid: OneSource = argument("True triples to set thresholds.", kw_only=False, flag="--valid")
    valid_negatives: OneSource = argument("False ones.", kw_only=False, flag="--valid-negatives")
    test: OneSource = argument("True triples to classify.", kw_only=False, flag="--test")
    test_negatives: OneSource = argument("False ones.", kw_only=False, flag="--test-negatives")
    model: File | None = option("Use this model, which `predict` saved for the same facts.")


class ExplainSettings(Settings):
    """For `explain`."""

    predictions: PredictionFile = argument(_PREDICTIONS, kw_only=False)
    subject: Iri = argument("The subject's IRI or label.", kw_only=False)
    object: Iri | None = argument("The object's IRI or label.", kw_only=False, default=None)


class VerdictSettings(Settings):
    """For `evaluate_verdicts`."""

    predictions: PredictionFile = argument(_PREDICTIONS, kw_only=False)
    verdicts: File | None = option(_VERDICTS)


class ReviewSettings(VerdictSettings):
    """For `review`."""

    sample: Positive | None = option("Review a random sample of this size, to estimate precision.")
    seed: Seed = option("Chooses the sample.", 0)
    reviewer: Name | None = option("Your name; your login name by default.")
    port: Port = option("The page's port; 0 takes any free one.", 0)
    browser: bool = option("Open the page in a browser.", True, flag="--no-browser")


class ExportSettings(Forcing):
    """For `export`."""

    file: File = argument("Predictions, verdicts or rules.", kw_only=False)
    output: File = argument(
        "RDF or .csv; for facts also .ru (the change set) or .qs (QuickStatements); "
        "for rules .rq (CONSTRUCT) or .ttl (SHACL).",
        kw_only=False,
        flag="--output",
    )
    accepted: bool = option("Export the accepted facts, as plain triples.", False)
    wrong: bool = option("Export the facts confirmed wrong, as plain triples.", False)
    undo: bool = option("Write the update that undoes the change set.", False)
    rules: bool = option("Export the rules that the predictions cite.", False)
    verdicts: File | None = option(_VERDICTS)
    relations: Iris | None = option("Export only this relation.", flag="--relation")
    min_confidence: Share = option("The lowest confidence; for rules, PCA confidence.", 0)
    graph: Iris | None = option("The graph to change, where the source had no named graphs.")
    separately: bool = option("Write a query for each rule, not one for all.", False)


class PublishSettings(Connecting):
    """For `publish`."""

    predictions: PredictionFile = argument("A .ttl file of predictions.", kw_only=False)
    target: Target = argument("A store's folder, or an endpoint's update URL.", kw_only=False)
    output_graph: Iri | None = option("The graph; urn:sparqlmine:predictions:COMMAND by default.")
    query_url: Url | None = option("The endpoint's URL for queries, if the update URL takes none.")
