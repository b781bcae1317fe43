"""An audit's findings as the function returns them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from sparqlmine.api.returned.predictions import Reviewable
from sparqlmine.api.returned.writable import Summary
from sparqlmine.formats.predictions.table import FINDING_COLUMNS
from sparqlmine.formats.predictions.writing import Run, statements_as_turtle
from sparqlmine.formats.turtle import minted
from sparqlmine.graph.graph import Graph
from sparqlmine.results.ordering import varied_order
from sparqlmine.results.path_facts import UNKNOWN
from sparqlmine.results.record import Prediction
from sparqlmine.results.wording import Wording
from sparqlmine.version import VERSION


class Findings(Reviewable):
    """Likely faults of a graph, each a `Prediction` with a `kind`. They save as .ttl or .csv."""

    columns = FINDING_COLUMNS

    def __init__(
        self,
        findings: Iterable[Prediction],
        graph: Graph,
        summary: Summary,
        settings: Mapping[str, str],
        *,
        inputs: Iterable[Path] = (),
        labels: Mapping[str, str] | None = None,
    ) -> None:
        """No two findings may have the same claim. `settings` go into the record of the run, and
        `labels` are for the other terms that the edits have."""
        paths = graph.scope.path_of
        found = [replace(one, via=UNKNOWN) if one.predicate in paths else one for one in findings]
        order = varied_order(
            [one.claim for one in found],
            [one.confidence for one in found],
            [one.rule for one in found],
        )
        self._findings = [found[place] for place in order]
        self._labels = labels or {}
        self._has_paths = any(one.via for one in found)
        self._learned = None
        self.graph = graph
        self.summary = summary
        self.inputs = [*graph.paths, *inputs]
        data = (f"{one.claim} {one.confidence}" for one in self._findings)
        name = minted("run", VERSION, "audit", str(dict(settings)), *data)
        scorer = self._findings[0].scorer if self._findings else "calibrated"
        self._set_run(Run(name, "audit", scorer, graph.sources.descriptions, settings))

    def with_iris(self, places: slice = slice(None)) -> Iterator[Prediction]:
        """The findings at these places, with IRIs in place of a table's names."""
        return iter(self._findings[places])

    def __len__(self) -> int:
        return len(self._findings)

    def __repr__(self) -> str:
        return f"<{len(self):,} findings>"

    def _as_turtle(self, records: Iterable[Prediction], run: Run) -> Iterator[str]:
        findings = self._findings
        names = self.graph.names
        scope = self.graph.scope
        unlabelled = Wording({}, names, scope)
        labels = {
            term: label
            for one in findings
            for term, label, plain in zip(
                one.triple, one.labels, unlabelled.labels_of(one.triple), strict=True
            )
            if term and label != plain
        }
        labels = {**self._labels, **labels}
        terms = {term for one in findings for term in (*one.triple, *one.known_values)}
        wording = Wording(dict(sorted(labels.items())), names, scope)
        return statements_as_turtle(records, terms.union(labels), run, wording)
