"""Predictions as the functions return them: to iterate, save or convert."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

from pyoxigraph import Quad, RdfFormat, Store, parse

from sparqlmine.api.returned.rules import Rules
from sparqlmine.api.returned.writable import Summary, Writable
from sparqlmine.curation.history import VerdictHistory
from sparqlmine.errors import UsageError
from sparqlmine.formats.files import output_format, write_text
from sparqlmine.formats.frames import data_frame, html_table
from sparqlmine.formats.overwriting import MODEL, PREDICTIONS, forcing, sealed
from sparqlmine.formats.predictions.named_graph import Target, replace_graph, target_at
from sparqlmine.formats.predictions.table import COLUMNS, LABEL_COLUMNS, as_csv, as_row
from sparqlmine.formats.predictions.writing import PREDICTION_FORMATS, Run, statements_as_turtle
from sparqlmine.graph.graph import Graph
from sparqlmine.options.messages import naming_keywords
from sparqlmine.results.insertions import PredictionEditor
from sparqlmine.results.label_table import LabelTable
from sparqlmine.results.path_facts import routes_of
from sparqlmine.results.proposals import Proposals
from sparqlmine.results.record import Prediction
from sparqlmine.results.wording import TerseWording, Wording, labels_in_order
from sparqlmine.runtime.forking import Records
from sparqlmine.runtime.progress import stage, tracked
from sparqlmine.settings import PredictSettings
from sparqlmine.sources.endpoint.requests import Connection
from sparqlmine.sources.source import PathLike
from sparqlmine.terms.graph_choice import PREDICTION_GRAPHS
from sparqlmine.terms.names import DEFAULT_BASE

if TYPE_CHECKING:
    from sparqlmine.model.saving import Learned


class Reviewable(Writable, Sequence[Prediction]):
    """A sequence of records that a curator can review: predictions, or an audit's findings."""

    formats = PREDICTION_FORMATS
    kind = PREDICTIONS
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
        run = self.run.with_verdict_files(self._verdict_files, folder)
        return self._text(self._records_to_save(format), format, run)

    def _records_for(self, format: str, places: slice = slice(None)) -> Iterator[Prediction]:
        return self.with_iris(places)

    def _records_to_save(self, format: str) -> Iterable[Prediction]:
        return tracked(self._records_for(format), "Writing predictions", total=len(self))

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

    @naming_keywords(PredictSettings, force="force=True")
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

    @naming_keywords(PredictSettings, output_graph="graph")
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
        self, proposals: Proposals, rules: Rules, run: Run, learned: Learned | None, jobs: int = 1
    ) -> None:
        """`jobs` is the number of processes that may write a large file."""
        self._jobs = jobs
        self._proposals = proposals
        self.rules = rules
        self._learned = learned
        self._set_run(run)
        self.graph = rules.graph
        self.summary = rules.summary
        self.inputs = rules.inputs
        self.questions = proposals.questions
        self.repairs = proposals.repairs
        """How many of the predictions merely restore the inverse or twin of a stated fact."""
        self.types = proposals.count_of(self.graph.scope.type_predicate)
        """How many of them give an entity a class."""
        self._routes = routes_of(self.graph, proposals.triples())
        self._has_paths = bool(self._routes)
        with stage("Finding labels"):
            labels = LabelTable(labels_in_order(self.graph, proposals.iris()))
        self.wording = Wording(labels, self.graph.names, self.graph.scope)
        self._terse = TerseWording(labels, self.graph.names, self.graph.scope)
        self._terse.entity = self.wording.entity  # so that they share its cache
        self._editor = PredictionEditor(
            self.graph,
            proposals.twins(),
            lambda: self._worded(self._terse),
            with_hierarchies=learned is not None,
        )

    def strongest(self, count: int) -> list[Prediction]:
        """The first predictions apart from repairs and types, which may be thousands."""
        places = self._proposals.first_discoveries(count, self.graph.scope.type_predicate)
        return [self[place] for place in places]

    def with_iris(self, places: slice = slice(None)) -> Iterator[Prediction]:
        """The predictions at these places, with IRIs in place of a table's names."""
        return self._editor.with_edits(self._worded(self.wording, places))

    def _worded(self, wording: Wording, places: slice = slice(None)) -> Iterator[Prediction]:
        scorer = self.run.scorer
        command = self.run.command
        return self._proposals.predictions(wording, scorer, command, self._routes, places)

    def __len__(self) -> int:
        return len(self._proposals)

    def __repr__(self) -> str:
        return (
            f"<{len(self):,} predictions from {len(self.rules):,} rules, scorer {self.run.scorer}>"
        )

    def _records_for(self, format: str, places: slice = slice(None)) -> Iterator[Prediction]:
        wording = self._terse if format == "ttl" else self.wording
        return self._editor.with_edits(self._worded(wording, places))

    def _records_to_save(self, format: str) -> Iterable[Prediction]:
        return Records(partial(self._records_for, format), len(self), self._jobs)

    def _as_turtle(self, records: Iterable[Prediction], run: Run) -> Iterator[str]:
        rules = self.rules.describer, self._proposals.cited_rules(with_body_size=True)
        return statements_as_turtle(records, self._proposals.iris(), run, self.wording, rules)


def write_target(graph: Graph, target: Store | PathLike | None) -> Target:
    """The store or endpoint that predictions are written back to: by default, the source."""
    sources = graph.sources
    client = sources.endpoint
    if target is None:
        target = client.url if client else sources.folder or sources.store
    if target is None:
        raise UsageError(
            "--write-back needs a store or an endpoint as the source. "
            "Make a store with `sparqlmine load`."
        )
    if client:
        return target_at(target, client.url, client.connection)
    return target_at(target, None, Connection())


def _parsed(turtle: Iterator[str]) -> Iterator[Quad]:
    """The first piece holds the prefixes, and each of the others whole statements."""
    header = next(turtle)
    while pieces := list(islice(turtle, 1000)):
        yield from parse(header + "".join(pieces), RdfFormat.TURTLE)
