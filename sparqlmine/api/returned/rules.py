"""Rules as the functions return them: to iterate, save or convert."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from pathlib import Path
from typing import Any, overload

from sparqlmine.api.returned.writable import Summary, Writable
from sparqlmine.counting.choice import choose_engine
from sparqlmine.formats.frames import data_frame, html_table
from sparqlmine.formats.overwriting import RULES, sealed
from sparqlmine.formats.rules.as_json import rules_as_json
from sparqlmine.formats.rules.foreign import anyburl_lines, as_anyburl_means
from sparqlmine.formats.rules.reading import COUNTS, SHARES
from sparqlmine.formats.rules.writing import RULE_FORMATS, RuleDescriber, rules_as_tsv
from sparqlmine.graph.graph import Graph
from sparqlmine.mining.budget import Reach
from sparqlmine.results.conclusions import lower_bound
from sparqlmine.results.wording import Wording, labels_for
from sparqlmine.rules.rule import MeasuredRule, is_variable
from sparqlmine.rules.sparql import Measure
from sparqlmine.rules.syntax import rule_text

_RULE_FIGURES = (*COUNTS, *SHARES, "functional_variable", "entailed")


class Rules(Writable, Sequence[MeasuredRule]):
    """Rules with their counts, best first. They save as .tsv, .ttl, .json or .anyburl."""

    formats = RULE_FORMATS
    kind = RULES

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
        self._rules = list(rules)
        self.graph = graph
        self.summary = summary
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
        for measured in self:
            yield {
                "rule": self.text(measured),
                "label": self.readable(measured),
                "head": measured.rule.head.predicate,
                **{name: getattr(measured, name) for name in _RULE_FIGURES},
            }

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
            supports = engine.count(rules, Measure.SUPPORT)
            sizes = engine.count(rules, Measure.BODY_SIZE)
        counts = (
            {"support": str(support), "body_size": str(size)}
            for support, size in zip(supports, sizes, strict=True)
        )
        return anyburl_lines(zip(rules, counts, strict=True), self.graph.names)
