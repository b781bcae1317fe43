"""The proposals that a run keeps, held as arrays and turned into objects one at a time."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from sparqlmine.arrays import (
    Flags,
    Floats,
    Ints,
    contains,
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
from sparqlmine.predictions.record import Prediction, Reason
from sparqlmine.predictions.remarks import Explanation, Quotation, Remark, Remarks
from sparqlmine.predictions.selection import Selection
from sparqlmine.predictions.ties import (
    stated_twins,
    tie_name,
    tied_groups,
    twin_fact,
    twins_of,
    twins_text,
)
from sparqlmine.predictions.wording import Wording
from sparqlmine.rules.rule import Atom, MeasuredRule, X, Y
from sparqlmine.rules.sparql import Measure
from sparqlmine.schema.ontology_filter import Finding, OntologyFilter
from sparqlmine.terms.paths import Step

MOST_KNOWN_VALUES = 5
_CHUNK = 10_000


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
    with_body_size: dict[int, MeasuredRule]
    """The reasons' rules by their places, with all their cases counted."""
    all_rules: tuple[Ints, Ints] | None
    """Where each row's rules start in the second array."""
    values: Ints
    literal_values: dict[str, list[str]]
    """The known values that are literals, by subject."""
    entailed: Flags
    twins: list[Step]
    stated_twin: Ints
    """For a repair, the place in `twins` of the relation that already states it."""
    left_out: Counter[str]
    """Why others that were confident enough are not here."""
    highest: float

    @classmethod
    def of(
        cls,
        scored: Scored,
        *,
        selection: Selection | None,
        ontology_filter: OntologyFilter,
        engine: Engine,
        cite_all: bool = False,
    ) -> "HeadProposals":
        """Without a selection, every triple is kept."""
        conclusions, confidence, matcher = scored.triples, scored.confidence, scored.matcher
        relation, rules = conclusions.relation, conclusions.rules
        if selection:
            kept, entailed, left_out = selection.choose(scored, ontology_filter)
        else:
            findings = ontology_filter.findings(relation, conclusions.pairs, matcher.terms)
            kept, entailed, left_out = findings >= 0, findings == Finding.ENTAILED, Counter()
        row_of = np.where(kept, np.cumsum(kept) - 1, NONE)
        pairs, all_rules = conclusions.pairs[kept], None
        if cite_all:
            rows = [row_of[places[kept[places]]] for places in conclusions.places]
            firings = joined([pack(own, np.full_like(own, n)) for n, own in enumerate(rows)])
            row, rule = unpack(np.sort(firings))
            all_rules = offsets(row, len(pairs)), rule
        remarks = scored.remarks(relation, pairs)
        reasons, bindings = strongest_reasons(
            conclusions, row_of, matcher, engine.scope.link_predicate
        )
        is_quoted = [any(isinstance(one, Quotation) for one in own) for own in remarks]
        reasons[np.array(is_quoted, bool), -1] = NONE  # the quotation takes one of the places
        cited = distinct(reasons[reasons != NONE]).tolist()
        sizes = engine.count([rules[n].rule for n in cited], Measure.BODY_SIZE)
        twins = twins_of(relation, engine, ontology_filter.ontology) if len(pairs) else []
        subjects = distinct(pairs >> 32)
        values = matcher.values(relation, subjects)
        return cls(
            relation,
            rules,
            pairs,
            confidence[kept],
            remarks,
            reasons,
            bindings,
            {n: replace(rules[n], body_size=size) for n, size in zip(cited, sizes, strict=True)},
            all_rules,
            values,
            ontology_filter.graph.literal_values(
                relation, {matcher.terms[s] for s in subjects.tolist()}
            ),
            entailed[kept],
            twins,
            np.where(contains(values, pairs), NONE, stated_twins(pairs, twins, matcher)),
            left_out,
            highest=float(confidence.max()),
        )

    def cited(self) -> list[int]:
        """The places of the rules that any row cites."""
        return distinct(self.all_rules[1]).tolist() if self.all_rules else list(self.with_body_size)

    def rule(self, place: int) -> MeasuredRule:
        return self.with_body_size.get(place) or self.rules[place]


class Proposals:
    """All relations' proposals: best first, then by subject, relation and object."""

    def __init__(self, heads: list[HeadProposals], terms: Sequence[str], *, on_links: bool) -> None:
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

        order = np.lexsort((value, head, subject, -confidence))
        self._head, self._row = head[order], place_in_run(head)[order]
        rivals = pack(subject, value if on_links else head)[order]
        by_rivals = np.argsort(rivals, kind="stable")
        self._rank = np.empty(len(order), np.int32)
        self._rank[by_rivals] = place_in_run(rivals[by_rivals]) + 1
        self.questions = int((self._rank == 1).sum())
        """The number of links, or else of subjects with a relation, that have a proposal."""
        self.repairs = sum(int((head.stated_twin != NONE).sum()) for head in heads)
        new = {h.relation: h.pairs[~contains(h.values, h.pairs)] for h in heads}
        self._ties = tied_groups(new, {h.relation: h.twins for h in heads}, terms)

        digest = hashlib.sha256("\n".join(terms[entity] for entity in used).encode())
        for column in (subject, head, value, confidence):
            digest.update(column[order].tobytes())
        self.digest = digest.hexdigest()

    def __len__(self) -> int:
        return len(self._head)

    def triples(self) -> Iterator[Atom]:
        """In no particular order."""
        return (self._fact(head, row) for head in self._heads for row in range(len(head.pairs)))

    def in_order(self) -> Iterator[Atom]:
        rows = zip(self._head.tolist(), self._row.tolist(), strict=True)
        return (self._fact(self._heads[head], row) for head, row in rows)

    def predictions(
        self,
        wording: Wording,
        scorer: str,
        command: str,
        routes: Mapping[Atom, str],
        places: slice | Ints,
    ) -> Iterator[Prediction]:
        known_values = lru_cache(1 << 14)(self._known_values)
        twins = [twins_text(head.twins) for head in self._heads]
        columns = [column[places] for column in (self._head, self._row, self._rank)]
        for start in range(0, len(columns[0]), _CHUNK):
            chunk = (column[start : start + _CHUNK].tolist() for column in columns)
            for number, row, rank in zip(*chunk, strict=True):
                head = self._heads[number]
                fact = self._fact(head, row)
                reasons = tuple(self._reasons(head, row, fact, wording))
                rules = [reason.rule for reason in reasons if reason.rule]
                if head.all_rules:
                    starts, places = head.all_rules
                    rules = list(map(head.rule, places[starts[row] : starts[row + 1]].tolist()))
                first_rule = reasons[0].rule if reasons else None
                is_repair = head.stated_twin.item(row) != NONE
                yield wording.prediction(
                    fact,
                    *known_values(number, head.pairs.item(row) >> 32),
                    confidence=head.confidence.item(row),
                    scorer=scorer,
                    command=command,
                    rank=rank,
                    reasons=reasons,
                    evidence=tuple(self._evidence(head, row, fact, wording)),
                    rule=wording.rule(first_rule.rule) if first_rule else "",
                    rules=tuple(rules),
                    entailed=head.entailed.item(row),
                    repair=is_repair,
                    twins="" if is_repair else twins[number],
                    tie=tie_name(self._ties[fact]) if fact in self._ties else "",
                    via=routes.get(fact, ""),
                )

    def cited_rules(self, *, with_body_size: bool = False) -> list[MeasuredRule]:
        return [
            head.rule(place) if with_body_size else head.rules[place]
            for head in self._heads
            for place in head.cited()
        ]

    def iris(self) -> set[str]:
        """Every IRI that the predictions or their evidence may mention."""
        parts = [end for h in self._heads for pairs in (h.pairs, h.values) for end in unpack(pairs)]
        parts += [head.reason_bindings.ravel() for head in self._heads]
        entities = {self._terms[e] for e in distinct(joined(parts)).tolist() if e != NONE}
        atoms = [atom for m in self.cited_rules() for atom in (m.rule.head, *m.rule.body)]
        remarks = {one for head in self._heads for own in head.remarks for one in own}
        entities.update(p for one in remarks if isinstance(one, Remark) for p in one.properties)
        entities.update(twin.predicate for head in self._heads for twin in head.twins)
        return (
            {head.relation for head in self._heads if len(head.pairs)}
            | entities
            | {term for atom in atoms for term in atom if term[0] != "?"}
        )

    def _known_values(self, head: int, subject: int) -> tuple[tuple[str, ...], int]:
        values = self._heads[head].values
        low, high = values.searchsorted((subject << 32, (subject + 1) << 32)).tolist()
        known = [self._terms[key & 0xFFFFFFFF] for key in values[low:high].tolist()]
        known += self._heads[head].literal_values.get(self._terms[subject], ())
        return tuple(sorted(known)[:MOST_KNOWN_VALUES]), len(known)

    def _fact(self, head: HeadProposals, row: int) -> Atom:
        subject, value = divmod(head.pairs.item(row), 1 << 32)
        return Atom(self._terms[subject], head.relation, self._terms[value])

    def _reasons(
        self, head: HeadProposals, row: int, fact: Atom, wording: Wording
    ) -> Iterator[Reason]:
        for remark in head.remarks[row]:
            if isinstance(remark, Quotation):
                yield wording.quotation_reason(remark)
            elif isinstance(remark, Explanation):
                yield Reason(wording.remark(remark, fact))
        for place, extra in zip(
            head.reason_rules[row].tolist(), head.reason_bindings[row].tolist(), strict=True
        ):
            if place != NONE:
                measured = head.rule(place)
                binding = {X: fact.subject, Y: fact.object}
                if extra[0] != NONE:
                    values = (self._terms[entity] for entity in extra)
                    binding.update(zip(measured.rule.extra_variables, values, strict=False))
                facts = tuple(atom.substitute(binding) for atom in measured.rule.body)
                yield wording.rule_reason(measured, facts)

    def _evidence(
        self, head: HeadProposals, row: int, fact: Atom, wording: Wording
    ) -> Iterator[str]:
        if (place := head.stated_twin.item(row)) != NONE:
            stated = twin_fact(fact, head.twins[place])
            yield f"this is a repair, since the graph already states {wording.fact(stated)}"
        for other in self._ties.get(fact, ()):
            if other != fact:
                yield f"this says the same as the prediction {wording.fact(other)}"
        for remark in head.remarks[row]:
            if isinstance(remark, Remark) and not isinstance(remark, Explanation):
                yield wording.remark(remark, fact)
