"""Applies a curator's verdicts to a run. `verdicts.py` has the regression that does the work."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sparqlmine.graph.graph import Graph
from sparqlmine.model.verdicts import Correction, groups_of
from sparqlmine.results.conclusions import Scored
from sparqlmine.results.record import Claim, Prediction
from sparqlmine.results.selection import have_values
from sparqlmine.runtime.arrays import Ints
from sparqlmine.terms.arena import Terms

_MOST_RAISED = 50
"""A candidate that verdicts would have to raise more than so many times is not scored."""


class Label(NamedTuple):
    """What the verdicts say of one claim."""

    is_right: bool
    was_read: bool
    """A verdict that was given unread holds for its claim, but teaches nothing about others."""


class Teacher:
    """Corrects a run's confidences, by comparing those of the judged claims with their verdicts."""

    def __init__(self, judged: Mapping[Claim, Label]) -> None:
        self.judged = judged
        self.notes: list[str] = []
        """Lines for the run's summary."""

    def least_before_correction(self, confidence: float) -> float:
        """What a candidate needs from the model to reach this confidence after the correction."""
        return confidence / _MOST_RAISED if self.judged else confidence

    def judged_pairs(self, terms: Sequence[str]) -> dict[str, Ints]:
        """For each relation, the sorted pairs of the facts that were judged."""
        claims = self._claims(terms)
        return {relation: np.array(sorted(claims[relation]), np.int64) for relation in claims}

    def corrected(
        self, heads: Sequence[Scored], graph: Graph, taught_by: Sequence[Scored] | None = None
    ) -> list[Scored]:
        """Each relation's scored triples, corrected. An accepted fact gets confidence 1.

        The correction is fitted on the judged triples among `taught_by`, or else among `heads`.
        """
        taught_by = heads if taught_by is None else taught_by
        claims = self._claims(heads[0].matcher.terms if heads else [])
        relations = sorted({head.triples.relation for head in (*heads, *taught_by)})

        def judged_by_place(head: Scored) -> dict[int, Claim]:
            by_pair = claims[head.triples.relation]
            places = np.flatnonzero(np.isin(head.triples.pairs, list(by_pair))).tolist()
            return {place: by_pair[head.triples.pairs.item(place)] for place in places}

        def groups(head: Scored, places: Ints | slice) -> Ints:
            number = relations.index(head.triples.relation)
            return groups_of(number, have_values(head, places, graph))

        rows: list[tuple[int, float, Claim]] = []
        for head in taught_by:
            judged = judged_by_place(head)
            places = np.array(list(judged), int)
            confidences = head.confidence[places].tolist()
            rows += zip(groups(head, places).tolist(), confidences, judged.values(), strict=True)
        correction = self._fitted(2 * len(relations), rows)
        corrected = []
        for head in heads:
            confidence = correction(groups(head, slice(None)), head.confidence).copy()
            for place, claim in judged_by_place(head).items():
                if self.judged[claim].is_right:
                    confidence[place] = 1
            corrected.append(head._replace(confidence=confidence))
        return corrected

    def corrected_findings(self, findings: Sequence[Prediction]) -> list[Prediction]:
        """An audit's findings, corrected. Those accepted get 1, and those rejected go."""
        number: dict[tuple[str, str], int] = {}
        groups = [number.setdefault((one.kind, one.predicate), len(number)) for one in findings]
        rows = [
            (group, finding.confidence, finding.claim)
            for group, finding in zip(groups, findings, strict=True)
            if finding.claim in self.judged
        ]
        correction = self._fitted(len(number), rows)
        stated = np.array([finding.confidence for finding in findings])
        corrected = correction(np.array(groups, int), stated).tolist()
        return [
            replace(finding, confidence=1.0 if finding.claim in self.judged else confidence)
            for finding, confidence in zip(findings, corrected, strict=True)
            if finding.claim not in self.judged or self.judged[finding.claim].is_right
        ]

    def _claims(self, terms: Sequence[str]) -> dict[str, dict[int, Claim]]:
        """The judged facts by their relation and pair."""
        ends = sorted({end for claim in self.judged for end in claim.fact})
        if isinstance(terms, Terms):
            numbers = zip(ends, terms.ids(ends).tolist(), strict=True)
            number = {end: n for end, n in numbers if n >= 0}
        else:  # the SPARQL engine's, which are few and in no order
            number = {term: n for n, term in enumerate(terms)}
        claims: dict[str, dict[int, Claim]] = defaultdict(dict)
        for claim in self.judged:
            if not claim.kind and claim.subject in number and claim.object in number:
                claims[claim.predicate][number[claim.subject] << 32 | number[claim.object]] = claim
        return claims

    def _fitted(self, groups: int, judged: Iterable[tuple[int, float, Claim]]) -> Correction:
        """The correction from each judged claim's group and confidence."""
        read = sorted(row for row in judged if self.judged[row[2]].was_read)
        if read:
            self.notes.append(f"Corrected the confidences by {len(read):,} of the verdicts.")
        return Correction(
            groups,
            np.array([group for group, _, _ in read], int),
            np.array([confidence for _, confidence, _ in read]),
            [self.judged[claim].is_right for _, _, claim in read],
        )
