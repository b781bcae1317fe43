"""Rules and predictions as the functions return them: to iterate, save or convert."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nlargest
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from pyoxigraph import Quad, RdfFormat, Store, parse

from sparqlmine.api.naming import Naming
from sparqlmine.counting.choice import EngineChoice, choose_engine
from sparqlmine.errors import UsageError
from sparqlmine.formats.files import output_format, write_text
from sparqlmine.formats.foreign_rules import anyburl_lines, as_anyburl_means
from sparqlmine.formats.frames import data_frame, html_table
from sparqlmine.formats.named_graph import Target, replace_graph, target_at
from sparqlmine.formats.overwriting import MODEL, PREDICTIONS, RULES, forcing, sealed
from sparqlmine.formats.prediction_table import COLUMNS, LABEL_COLUMNS, as_csv, as_row
from sparqlmine.formats.prediction_writing import PREDICTION_FORMATS, Run, statements_as_turtle
from sparqlmine.formats.rule_json import rules_as_json
from sparqlmine.formats.rule_reading import COUNTS, SHARES
from sparqlmine.formats.rule_writing import RULE_FORMATS, RuleDescriber, rules_as_tsv
from sparqlmine.formats.verdict_history import VerdictHistory
from sparqlmine.graph.contents import Contents
from sparqlmine.graph.graph import Graph
from sparqlmine.messages import naming_keywords
from sparqlmine.mining.budget import Reach
from sparqlmine.predictions.conclusions import lower_bound
from sparqlmine.predictions.insertions import PredictionEditor
from sparqlmine.predictions.label_table import LabelTable
from sparqlmine.predictions.path_facts import routes_of
from sparqlmine.predictions.proposals import Proposals
from sparqlmine.predictions.record import Prediction
from sparqlmine.predictions.wording import TerseWording, Wording, labels_for, labels_in_order
from sparqlmine.progress import stage, tracked
from sparqlmine.rules.rule import MeasuredRule, is_variable
from sparqlmine.rules.sparql import Measure
from sparqlmine.rules.syntax import rule_text
from sparqlmine.sources.endpoint.requests import Connection
from sparqlmine.sources.source import PathLike
from sparqlmine.terms.graph_choice import PREDICTION_GRAPHS
from sparqlmine.terms.names import DEFAULT_BASE

if TYPE_CHECKING:
    import rdflib

    from sparqlmine.model.saving import Learned


_RULE_FIGURES = (*COUNTS, *SHARES, "functional_variable", "entailed")


@dataclass(frozen=True)
class Summary:
    """What a run read, how it counted, and notes for its user, such as why it found nothing."""

    contents: Contents
    engine: EngineChoice
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    """How many rules and predictions were held back, by kind and reason."""


class _Writable:
    formats: tuple[str, ...]
    kind: str
    graph: Graph
    inputs: Sequence[Path]
    """The files that were read, which no output may replace."""

    @cached_property
    def _naming(self) -> Naming:
        return Naming(self.graph.sources, self.graph.names)

    def serialize(self, format: str | None = None) -> Iterator[str]:
        """The text of a file, piece by piece, in one of `formats`; by default in the first."""
        if format is not None and format not in self.formats:
            raise UsageError(f"The format is {format!r}. Give {' or '.join(self.formats)}.")
        return self._serialize(format or self.formats[0])

    def _serialize(self, format: str) -> Iterator[str]:
        raise NotImplementedError

    def _to_save(self, format: str, folder: Path) -> Iterator[str]:
        """The text for a file in this folder. It may report progress, unlike `_serialize`."""
        return self._serialize(format)

    @naming_keywords(force="force=True")
    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a file in the format of its extension. It appears whole or not at all.

        It replaces only an earlier output that nobody has changed. With `force`, it replaces any
        file but an input.
        """
        with forcing(force), stage(f"Writing {Path(path).name}"):
            chosen = output_format(Path(path), self.formats, self.inputs, self.kind)
            write_text(Path(path), self._to_save(chosen, Path(path).parent), self.kind)

    def to_rdflib(self) -> rdflib.Graph:
        """The same triples as in the Turtle file."""
        import rdflib

        return rdflib.Graph().parse(data="".join(self.serialize("ttl")), format="turtle")


class Rules(_Writable, Sequence[MeasuredRule]):
    """Rules with their counts, best first. They save as .tsv, .ttl, .json or .anyburl."""

    formats, kind = RULE_FORMATS, RULES

    def __init__(
        self,
        rules: Iterable[MeasuredRule],
        graph: Graph,
        summary: Summary,
        *,
        on_links: bool = False,
        reach: Reach | None = None,
        inputs: Iterable[Path] = (),
    ) -> None:
        self.inputs = [*graph.paths, *inputs]
        self._rules, self.graph, self.summary = list(rules), graph, summary
        self._cut = f"{reach.steps} of {reach.total}" if reach and reach.notes else ""
        self.describer = RuleDescriber(graph.dialect, graph.relations, on_links)
        atoms = {
            atom for measured in self._rules for atom in (measured.rule.head, *measured.rule.body)
        }
        iris = {term for atom in atoms for term in atom if not is_variable(term)}
        self._wording = Wording(labels_for(graph, iris), graph.names, graph.scope)

    @overload
    def __getitem__(self, place: int) -> MeasuredRule: ...
    @overload
    def __getitem__(self, place: slice) -> list[MeasuredRule]: ...
    def __getitem__(self, place: int | slice) -> MeasuredRule | list[MeasuredRule]:
        if isinstance(place, slice):
            return list(map(self._naming.rule, self._rules[place]))
        return self._naming.rule(self._rules[place])

    def __len__(self) -> int:
        return len(self._rules)

    def __repr__(self) -> str:
        return f"<{len(self):,} rules>"

    def _repr_html_(self) -> str:
        return html_table(
            self._rows(),
            ("label", "support", "pca_confidence", "head_coverage"),
            f"{len(self):,} rules, best first",
        )

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each rule."""
        return data_frame(self._rows(), ("rule", "label", "head", *_RULE_FIGURES))

    def _rows(self) -> Iterator[dict[str, object]]:
        for m in self:
            texts = {"rule": self.text(m), "label": self.readable(m), "head": m.rule.head.predicate}
            yield {**texts, **{name: getattr(m, name) for name in _RULE_FIGURES}}

    def text(self, measured: MeasuredRule) -> str:
        """A rule in the syntax that `predict` reads, with this graph's prefixes and names."""
        return rule_text(measured.with_iris().rule, self.graph.names.short)

    def readable(self, measured: MeasuredRule) -> str:
        """A rule for people: with the graph's labels, where it has them."""
        return self._wording.labelled_rule(measured.with_iris().rule)

    def strongest(self, count: int) -> list[MeasuredRule]:
        """The rules with the highest lower bound on confidence: 99 of 100 comes before 2 of 2."""
        return list(map(self._naming.rule, nlargest(count, self._rules, key=lower_bound)))

    def _serialize(self, format: str) -> Iterator[str]:
        if format == "json":
            return sealed(rules_as_json(self, self._wording, self._cut), self.kind, format)
        if format == "anyburl":
            return self._as_anyburl() if self._rules else iter(())
        write = {"tsv": rules_as_tsv, "ttl": self.describer.document}[format]
        text = write(self._rules, self._wording, self._cut)
        return sealed(text, self.kind) if format == "ttl" else text

    def _as_anyburl(self) -> Iterator[str]:
        """Its format gives a rule another meaning, so each is counted again."""
        rules = as_anyburl_means(m.rule for m in self._rules)
        with self.graph as graph:
            engine = choose_engine(graph, "auto").start(graph)
            supports, sizes = (engine.count(rules, m) for m in (Measure.SUPPORT, Measure.BODY_SIZE))
        counts = (
            {"support": str(support), "body_size": str(size)}
            for support, size in zip(supports, sizes, strict=True)
        )
        return anyburl_lines(zip(rules, counts, strict=True), self.graph.names)


class Reviewable(_Writable, Sequence[Prediction]):
    """What predictions and findings have in common."""

    formats, kind = PREDICTION_FORMATS, PREDICTIONS
    columns: tuple[str, ...] = COLUMNS
    run: Run
    summary: Summary
    _learned: Learned | None
    _has_paths: bool

    def _set_run(self, run: Run) -> None:
        self.run = run
        self._verdict_files = [path.resolve() for path in run.verdict_files]

    def _serialize(self, format: str) -> Iterator[str]:
        return self._text(self._records_for(format), format, self.run)

    def _to_save(self, format: str, folder: Path) -> Iterator[str]:
        records = tracked(self._records_for(format), "Writing predictions", total=len(self))
        return self._text(records, format, self.run.with_verdict_files(self._verdict_files, folder))

    def _records_for(self, format: str) -> Iterator[Prediction]:
        return self.with_iris()

    def _text(self, records: Iterable[Prediction], format: str, run: Run) -> Iterator[str]:
        """Turtle names the run's files of verdicts, and a sheet shows their verdicts instead."""
        if format == "ttl":
            return sealed(self._as_turtle(records, run), self.kind)
        standing = VerdictHistory(filter(Path.exists, self._verdict_files)).standing
        return as_csv(records, standing, self.columns, has_paths=self._has_paths)

    def _as_turtle(self, records: Iterable[Prediction], run: Run) -> Iterator[str]:
        raise NotImplementedError

    def with_iris(self, places: slice = slice(None)) -> Iterator[Prediction]:
        """The records with IRIs in place of a table's names, as the files have them."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[Prediction]:
        return map(self._naming.prediction, self.with_iris())

    @overload
    def __getitem__(self, place: int) -> Prediction: ...
    @overload
    def __getitem__(self, place: slice) -> list[Prediction]: ...
    def __getitem__(self, place: int | slice) -> Prediction | list[Prediction]:
        if isinstance(place, slice):
            return list(map(self._naming.prediction, self.with_iris(place)))
        if not isinstance(place, SupportsIndex):
            raise TypeError(f"{place!r} is no position or slice. For columns, use to_pandas().")
        if not -len(self) <= place < len(self):
            raise IndexError(f"There are {len(self):,} {self.kind}, so none at {place}.")
        return self[place : place + 1 or None][0]

    @naming_keywords(force="force=True")
    def save_model(self, path: PathLike, *, force: bool = False) -> None:
        """Write all that the graph has trained as .json, for a later run's `model`."""
        from sparqlmine.model.saving import as_json

        if self._learned is None:
            raise UsageError(f"--scorer {self.run.scorer} trains no model. Drop --save-model.")
        with forcing(force):
            output_format(Path(path), ("json",), self.inputs, MODEL)
            write_text(Path(path), as_json(self._learned, self.graph.edges), MODEL)

    def _repr_html_(self) -> str:
        columns = (*LABEL_COLUMNS, "confidence", "reason")
        return html_table(self._rows(), columns, repr(self).strip("<>"))

    def to_pandas(self) -> Any:
        """A DataFrame with the columns of the CSV, and a table's own names in place of IRIs."""
        return data_frame(self._rows(), self.columns)

    def _rows(self) -> Iterator[dict[str, object]]:
        for one in self.with_iris():
            row = as_row(one) | self._naming.cells(one)
            iris = (iri for iri in row["known_iris"].split() if not iri.startswith(DEFAULT_BASE))
            yield row | {"known_iris": " ".join(iris), "edit": self._naming.text(row["edit"])}

    def explanations(self) -> Iterator[Prediction]:
        """The predictions, each of which prints itself in plain words."""
        return iter(self)

    @naming_keywords(output_graph="graph")
    def write_back(self, target: Store | PathLike | None = None, graph: str | None = None) -> str:
        """Replace a named graph with these predictions, and return its name.

        The target is a store, its folder or an update URL; by default, the source.
        """
        name = self.graph.names.iri(graph or PREDICTION_GRAPHS + self.run.command)
        triples = (quad.triple for quad in _parsed(self._to_write_back()))
        replace_graph(write_target(self.graph, target), name, triples)
        return name

    def _to_write_back(self) -> Iterator[str]:
        return self.serialize("ttl")


class Predictions(Reviewable):
    """Proposed facts with their evidence, best first. They save as .ttl or .csv."""

    def __init__(
        self, proposals: Proposals, rules: Rules, run: Run, learned: Learned | None
    ) -> None:
        self._proposals, self.rules, self._learned = proposals, rules, learned
        self._set_run(run)
        self.graph, self.summary, self.inputs = rules.graph, rules.summary, rules.inputs
        self.questions = proposals.questions
        self.repairs = proposals.repairs
        """How many of the predictions merely restore the inverse or twin of a stated fact."""
        self._routes = routes_of(self.graph, proposals.triples())
        self._has_paths = bool(self._routes)
        with stage("Finding labels"):
            labels = LabelTable(labels_in_order(self.graph, proposals.iris()))
        self.wording = Wording(labels, self.graph.names, self.graph.scope)
        self._terse = TerseWording(labels, self.graph.names, self.graph.scope)
        self._terse.entity = self.wording.entity  # so that they share its cache
        self._editor = PredictionEditor(
            self.graph, proposals.twins(), lambda: self._worded(self._terse)
        )

    def strongest(self, count: int) -> list[Prediction]:
        """The first predictions that are no repairs."""
        return [self[place] for place in self._proposals.first_beyond_repairs(count)]

    def with_iris(self, places: slice = slice(None)) -> Iterator[Prediction]:
        return self._editor.with_edits(self._worded(self.wording, places))

    def _worded(self, wording: Wording, places: slice = slice(None)) -> Iterator[Prediction]:
        scorer, command = self.run.scorer, self.run.command
        return self._proposals.predictions(wording, scorer, command, self._routes, places)

    def __len__(self) -> int:
        return len(self._proposals)

    def __repr__(self) -> str:
        return (
            f"<{len(self):,} predictions from {len(self.rules):,} rules, scorer {self.run.scorer}>"
        )

    def _records_for(self, format: str) -> Iterator[Prediction]:
        wording = self._terse if format == "ttl" else self.wording
        return self._editor.with_edits(self._worded(wording))

    def _as_turtle(self, records: Iterable[Prediction], run: Run) -> Iterator[str]:
        rules = self.rules.describer, self._proposals.cited_rules(with_body_size=True)
        return statements_as_turtle(records, self._proposals.iris(), run, self.wording, rules)


def write_target(graph: Graph, target: Store | PathLike | None) -> Target:
    sources, client = graph.sources, graph.sources.endpoint
    if target is None:
        target = client.url if client else sources.folder or sources.store
    if target is None:
        raise UsageError(
            "--write-back needs a store or an endpoint as the source. "
            "Make a store with `sparqlmine load`."
        )
    return target_at(
        target, client.url if client else None, client.connection if client else Connection()
    )


def _parsed(turtle: Iterator[str]) -> Iterator[Quad]:
    """The first piece holds the prefixes, and each of the others whole statements."""
    header = next(turtle)
    while pieces := list(islice(turtle, 1000)):
        yield from parse(header + "".join(pieces), RdfFormat.TURTLE)
