"""What `--verdicts` does to a run: it leaves out what was rejected, and corrects the rest."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from sparqlmine.arrays import Ints
from sparqlmine.formats.verdict_history import VerdictHistory
from sparqlmine.formats.verdicts import ACCEPTED, REJECTED
from sparqlmine.graph.graph import Graph
from sparqlmine.model.verdicts import Correction, groups_of
from sparqlmine.predictions.conclusions import Scored
from sparqlmine.predictions.record import Claim, Prediction
from sparqlmine.predictions.selection import have_values
from sparqlmine.settings import Files, paths_in
from sparqlmine.terms.arena import Terms

_MOST_RAISED = 50
"""A candidate that verdicts would have to raise more than so many times is not scored."""


class Teaching:
    """The correction is fitted on this run's own confidences for the claims that were judged."""

    def __init__(self, given: Files | None) -> None:
        self.files = paths_in(given if isinstance(given, str | os.PathLike) else list(given or ()))
        history = VerdictHistory(self.files)
        self.refused = history.refused_facts()
        self.notes = [history.note] if self.files else []
        self.judged = {
            c: own for c, own in history.standing.items() if own.outcome in (ACCEPTED, REJECTED)
        }

    def least_before_correction(self, confidence: float) -> float:
        return confidence / _MOST_RAISED if self.judged else confidence

    def judged_pairs(self, terms: Sequence[str]) -> dict[str, Ints]:
        """For each relation, the sorted pairs of the facts that were judged."""
        return {r: np.array(sorted(own), np.int64) for r, own in self._claims(terms).items()}

    def corrected(
        self, heads: Sequence[Scored], graph: Graph, taught_by: Sequence[Scored] | None = None
    ) -> list[Scored]:
        """Each relation's scored triples. An accepted fact gets confidence 1.

        The correction is fitted on the judged triples among `taught_by`, or else among `heads`.
        """
        teachers = heads if taught_by is None else taught_by
        wanted = self._claims(heads[0].matcher.terms if heads else [])
        relations = sorted({head.triples.relation for head in (*heads, *teachers)})

        def judged(head: Scored) -> dict[int, Claim]:
            own, pairs = wanted[head.triples.relation], head.triples.pairs
            places = np.flatnonzero(np.isin(pairs, list(own))).tolist()
            return {place: own[pairs.item(place)] for place in places}

        def groups(head: Scored, places: Ints | slice) -> Ints:
            number = relations.index(head.triples.relation)
            return groups_of(number, have_values(head, places, graph))

        rows: list[tuple[int, float, Claim]] = []
        for head in teachers:
            places = np.array(list(claims := judged(head)), int)
            stated = groups(head, places).tolist(), head.confidence[places].tolist()
            rows += zip(*stated, claims.values(), strict=True)
        correction, corrected = self._fitted(2 * len(relations), rows), []
        for head in heads:
            confidence = correction(groups(head, slice(None)), head.confidence).copy()
            confidence[[n for n, claim in judged(head).items() if self._is_right(claim)]] = 1
            corrected.append(head._replace(confidence=confidence))
        return corrected

    def corrected_findings(self, findings: Sequence[Prediction]) -> list[Prediction]:
        """Without those that were rejected. One that was accepted has confidence 1."""
        number: dict[tuple[str, str], int] = {}
        groups = [number.setdefault((one.kind, one.predicate), len(number)) for one in findings]
        pairs = zip(groups, findings, strict=True)
        judged = ((n, one.confidence, one.claim) for n, one in pairs if one.claim in self.judged)
        stated = np.array([one.confidence for one in findings])
        corrected = self._fitted(len(number), judged)(np.array(groups, int), stated).tolist()
        return [
            replace(one, confidence=1.0 if one.claim in self.judged else confidence)
            for one, confidence in zip(findings, corrected, strict=True)
            if one.claim not in self.judged or self._is_right(one.claim)
        ]

    def _claims(self, terms: Sequence[str]) -> dict[str, dict[int, Claim]]:
        """The judged facts by their relation and pair."""
        ends = sorted({end for claim in self.judged for end in claim.fact})
        if isinstance(terms, Terms):
            number = {e: n for e, n in zip(ends, terms.ids(ends).tolist(), strict=True) if n >= 0}
        else:  # the SPARQL engine's, which are few and in no order
            number = {term: n for n, term in enumerate(terms)}
        claims: dict[str, dict[int, Claim]] = defaultdict(dict)
        for claim in self.judged:
            if not claim.kind and claim.subject in number and claim.object in number:
                claims[claim.predicate][number[claim.subject] << 32 | number[claim.object]] = claim
        return claims

    def _is_right(self, claim: Claim) -> bool:
        return self.judged[claim].outcome == ACCEPTED

    def _fitted(self, groups: int, judged: Iterable[tuple[int, float, Claim]]) -> Correction:
        """From each judged claim's group and confidence. A verdict given unread teaches nothing."""
        read = sorted(row for row in judged if not self.judged[row[2]].decisive.unread)
        if read:
            self.notes.append(f"Corrected the confidences by {len(read):,} of the verdicts.")
        return Correction(
            groups,
            np.array([group for group, _, _ in read], int),
            np.array([confidence for _, confidence, _ in read]),
            [self._is_right(claim) for _, _, claim in read],
        )
