"""The proposals that a run keeps, held as arrays and turned into objects one at a time."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import (
    Flags,
    Floats,
    Ints,
    distinct,
    joined,
    offsets,
    pack,
    place_in_run,
    unpack,
)
from sparqlmine.counting.protocol import Engine
from sparqlmine.predictions.conclusions import Scored
from sparqlmine.predictions.reasons import NONE, strongest_reasons
from sparqlmine.predictions.remarks import Remark, Remarks
from sparqlmine.predictions.selection import Selection
from sparqlmine.rules.rule import Atom, MeasuredRule, X, Y
from sparqlmine.schema.ontology_filter import OntologyFilter

MOST_KNOWN_VALUES = 5
_CHUNK = 10_000


class Reason(NamedTuple):
    """A rule, and the facts that made it fire."""

    rule: MeasuredRule
    facts: tuple[Atom, ...]


@dataclass(frozen=True)
class Prediction:
    subject: str
    predicate: str
    object: str
    confidence: float
    rank: int
    """1 for the best relation of a link; without links, for the subject's best value."""
    rules: tuple[MeasuredRule, ...]
    """The reasons' rules; under noisy-or and max, all that conclude the fact."""
    reasons: tuple[Reason, ...]
    known_values: tuple[str, ...]
    """The first few values that the subject already has for the relation."""
    known_value_count: int
    remarks: Remarks = ()
    """The other evidence that the model weighed."""
    share: float | None = None
    """For an answer to a question, its chance if the question has a missing answer at all."""
    entailed: bool = False
    """The fact merely follows from known ones by the ontology."""

    @property
    def triple(self) -> Atom:
        return Atom(self.subject, self.predicate, self.object)


@dataclass(frozen=True)
class HeadProposals:
    """One relation's proposals, a row each."""

    relation: str
    rules: tuple[MeasuredRule, ...]
    pairs: Ints
    confidence: Floats
    remarks: list[Remarks]
    reason_rules: Ints
    reason_bindings: Ints
    all_rules: tuple[Ints, Ints] | None
    """Where each row's rules start in the second array."""
    values: Ints
    entailed: Flags
    left_out: Counter[str]
    """Why others that were confident enough are not here."""
    offered: int
    """How many there were before the least confidence was applied."""
    highest: float
    shares: Floats | None = None

    @classmethod
    def of(
        cls,
        scored: Scored,
        *,
        selection: Selection,
        ontology_filter: OntologyFilter,
        engine: Engine,
        cite_all: bool = False,
        shares: Floats | None = None,
    ) -> "HeadProposals":
        conclusions, confidence, matcher, remarks = scored
        kept, entailed, left_out = selection.choose(
            scored, ontology_filter, _merit(confidence, shares)
        )
        row_of = np.where(kept, np.cumsum(kept) - 1, NONE)
        pairs, all_rules = conclusions.pairs[kept], None
        if cite_all:
            rows = [row_of[places[kept[places]]] for places in conclusions.places]
            firings = joined([pack(own, np.full_like(own, n)) for n, own in enumerate(rows)])
            row, rule = unpack(np.sort(firings))
            all_rules = offsets(row, len(pairs)), rule
        return cls(
            conclusions.relation,
            conclusions.rules,
            pairs,
            confidence[kept],
            remarks(conclusions.relation, pairs),
            *strongest_reasons(conclusions, row_of, matcher, engine.scope.link_predicate),
            all_rules,
            matcher.values(conclusions.relation, distinct(pairs >> 32)),
            entailed[kept],
            left_out,
            offered=len(kept),
            highest=float(confidence.max()),
            shares=None if shares is None else shares[kept],
        )

    def cited(self) -> list[MeasuredRule]:
        numbers = self.all_rules[1] if self.all_rules else self.reason_rules.ravel()
        return [self.rules[number] for number in distinct(numbers).tolist() if number != NONE]


def _merit(confidence: Floats, shares: Floats | None) -> Floats:
    """An answer comes early if it is likely to be true, or the likeliest if any is missing."""
    return confidence if shares is None else np.maximum(confidence, shares)


class Proposals:
    """All relations' proposals: best first, then by subject, relation and object."""

    def __init__(
        self,
        heads: list[HeadProposals],
        terms: list[str],
        *,
        on_links: bool,
        by_object: bool = False,
    ) -> None:
        self._heads, self._terms = sorted(heads, key=lambda head: head.relation), terms
        self.left_out = sum((head.left_out for head in heads), Counter[str]())
        sizes = [len(head.pairs) for head in self._heads]
        head = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        confidence = np.concatenate([np.zeros(0), *(h.confidence for h in self._heads)])
        ends = unpack(joined([h.pairs for h in self._heads]).astype(np.int64))
        # The SPARQL engine numbers entities as it meets them, so ids say nothing of order.
        used = sorted(distinct(np.concatenate(ends)).tolist(), key=terms.__getitem__)
        place = np.zeros(len(terms), np.int32)
        place[used] = range(len(used))
        subject, value = (place[end] for end in ends)

        merit = [_merit(h.confidence, h.shares) for h in self._heads]
        order = np.lexsort((value, head, subject, -np.concatenate([np.zeros(0), *merit])))
        self._head, self._row = head[order], place_in_run(head)[order]
        rivals = pack(value if by_object else subject, value if on_links else head)[order]
        by_rivals = np.argsort(rivals, kind="stable")
        self._rank = np.empty(len(order), np.int32)
        self._rank[by_rivals] = place_in_run(rivals[by_rivals]) + 1
        self.questions = int((self._rank == 1).sum())
        """The number of links, or else of subjects with a relation, that have a proposal."""

        digest = hashlib.sha256("\n".join(terms[entity] for entity in used).encode())
        for column in (subject, head, value, confidence):
            digest.update(column[order].tobytes())
        self.digest = digest.hexdigest()

    def __len__(self) -> int:
        return len(self._head)

    def __iter__(self) -> Iterator[Prediction]:
        known_values = lru_cache(1 << 14)(self._known_values)
        for start in range(0, len(self), _CHUNK):
            chunk = (
                a[start : start + _CHUNK].tolist() for a in (self._head, self._row, self._rank)
            )
            for head, row, rank in zip(*chunk, strict=True):
                subject = self._heads[head].pairs.item(row) >> 32
                yield self._prediction(self._heads[head], row, rank, *known_values(head, subject))

    def cited_rules(self) -> list[MeasuredRule]:
        return [rule for head in self._heads for rule in head.cited()]

    def iris(self) -> set[str]:
        """Every IRI that the predictions or their evidence may mention."""
        parts = [end for h in self._heads for pairs in (h.pairs, h.values) for end in unpack(pairs)]
        parts += [head.reason_bindings.ravel() for head in self._heads]
        entities = {self._terms[e] for e in distinct(joined(parts)).tolist() if e != NONE}
        atoms = [atom for m in self.cited_rules() for atom in (m.rule.head, *m.rule.body)]
        remarks = {one for head in self._heads for own in head.remarks for one in own}
        entities.update(p for one in remarks if isinstance(one, Remark) for p in one.properties)
        return (
            {head.relation for head in self._heads if len(head.pairs)}
            | entities
            | {term for atom in atoms for term in atom if term[0] != "?"}
        )

    def _known_values(self, head: int, subject: int) -> tuple[tuple[str, ...], int]:
        values = self._heads[head].values
        low, high = values.searchsorted((subject << 32, (subject + 1) << 32)).tolist()
        known = sorted(self._terms[key & 0xFFFFFFFF] for key in values[low:high].tolist())
        return tuple(known[:MOST_KNOWN_VALUES]), len(known)

    def _prediction(
        self, head: HeadProposals, row: int, rank: int, known: tuple[str, ...], known_count: int
    ) -> Prediction:
        terms, (subject, value) = self._terms, divmod(head.pairs.item(row), 1 << 32)
        reasons = []
        for number, extra in zip(
            head.reason_rules[row].tolist(), head.reason_bindings[row].tolist(), strict=True
        ):
            if number != NONE:
                measured = head.rules[number]
                binding = {X: terms[subject], Y: terms[value]}
                if extra[0] != NONE:
                    binding |= {
                        v: terms[e]
                        for v, e in zip(measured.rule.extra_variables, extra, strict=False)
                    }
                reasons.append(
                    Reason(measured, tuple(a.substitute(binding) for a in measured.rule.body))
                )
        rules = tuple(reason.rule for reason in reasons)
        if head.all_rules:
            starts, numbers = head.all_rules
            rules = tuple(head.rules[n] for n in numbers[starts[row] : starts[row + 1]].tolist())
        return Prediction(
            subject=terms[subject],
            predicate=head.relation,
            object=terms[value],
            confidence=head.confidence.item(row),
            rank=rank,
            rules=rules,
            reasons=tuple(reasons),
            known_values=known,
            known_value_count=known_count,
            remarks=head.remarks[row],
            share=None if head.shares is None else head.shares.item(row),
            entailed=head.entailed.item(row),
        )
