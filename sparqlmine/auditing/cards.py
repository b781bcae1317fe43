"""Makes the record of each finding: first its words, and then its edits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from sparqlmine.auditing.editor import Fault, FindingEditor
from sparqlmine.auditing.search import Ground, merged
from sparqlmine.auditing.statements import Statements
from sparqlmine.counting.protocol import Engine
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.source_quads import SourceQuads
from sparqlmine.results.edit_wording import changes_shown
from sparqlmine.results.record import DUPLICATE, Prediction
from sparqlmine.results.ties import twin_fact, twins_of
from sparqlmine.results.wording import Wording, labels_for
from sparqlmine.rules.rule import Atom
from sparqlmine.runtime.progress import stage
from sparqlmine.schema.ontology import Ontology
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.paths import Step


class Cards:
    """The findings of one audit. `data` is None if the constraints were checked with SPARQL."""

    def __init__(self, graph: Graph, data: Statements | None, grounds: Iterable[Ground]) -> None:
        self._graph = graph
        self._data = data
        self._grounds = {found[0].claim: found for found in merged(grounds)}

    def findings(self) -> list[Prediction]:
        """A record for each finding, as yet without its edits."""
        graph = self._graph
        terms = {term for grounds in self._grounds.values() for term in grounds[0].fact}
        wording = Wording(self._labels(terms), graph.names, graph.scope)
        return [self._finding(grounds, wording) for grounds in self._grounds.values()]

    def _finding(self, grounds: list[Ground], wording: Wording) -> Prediction:
        kind, fact, confidence, _, _, measured = grounds[0]
        return wording.finding(
            kind,
            fact,
            confidence,
            [ground.reason for ground in grounds],
            correction=next((one.remedy.words for one in grounds if one.remedy.words), ""),
            rule=measured.constraint.text(self._graph.names.short) if measured else "",
            rule_label=measured.description if measured else "",
        )

    def with_edits(
        self, findings: Sequence[Prediction], start_engine: Callable[[], Engine]
    ) -> list[Prediction]:
        """Those of the findings that are kept, with their edits. The engine finds twins."""
        graph = self._graph
        engine = cache(start_engine)
        ontology = Ontology(graph.catalogue, graph.scope)

        @cache
        def twins(relation: str) -> list[Step]:
            is_stored = relation in graph.relations and relation not in graph.scope.path_of
            found = twins_of(relation, engine(), ontology) if is_stored else []
            return [twin for twin in found if twin.predicate not in graph.scope.path_of]

        findings = self._without_inverses(findings, twins)
        faults = [
            Fault(one.kind, one.triple, [ground.remedy for ground in self._grounds[one.claim]])
            for one in findings
        ]
        blank_quads = self._data.blank_quads if self._data else []
        with stage("Preparing the edits"):
            edits = FindingEditor(SourceQuads(graph), faults, twins, blank_quads).edits()
        return [replace(one, edits=choices) for one, choices in zip(findings, edits, strict=True)]

    def _without_inverses(
        self, findings: Sequence[Prediction], twins: Callable[[str], list[Step]]
    ) -> list[Prediction]:
        """A fault that the graph stores twice is listed once, where it is likeliest."""
        listed: set[tuple[str, Atom]] = set()
        kept = set()
        for one in sorted(findings, key=lambda one: (-one.confidence, one.claim)):
            is_incoming = self._grounds[one.claim][0].remedy.is_incoming
            fact = Atom(*one.triple[::-1]) if is_incoming else one.triple
            if one.kind == DUPLICATE:  # the same two may share several values
                fact = fact._replace(predicate="")
            if (one.kind, fact) not in listed:
                kept.add(one.claim)
                same = [fact, *(twin_fact(fact, twin) for twin in twins(fact.predicate))]
                listed.update((one.kind, twin) for twin in same)
        return [one for one in findings if one.claim in kept]

    def labels_in_edits(self, findings: Iterable[Prediction]) -> dict[str, str]:
        """The labels that it takes to show the findings' edits, and to list the work by hand."""
        return self._labels(set(_terms_shown(findings)))

    def _labels(self, terms: set[str]) -> dict[str, str]:
        blank = {term for term in terms if term.startswith(BLANK)}
        labels = labels_for(self._graph, terms - blank)
        return labels | (self._data.blank_labels(blank) if self._data else {})


def _terms_shown(findings: Iterable[Prediction]) -> Iterator[str]:
    for edit in (edit for finding in findings for edit in finding.edits):
        for change in (*changes_shown(edit), *edit.by_hand):
            yield from (
                term for quad in change.quads for term in quad.triple if term[0] not in '"?'
            )
