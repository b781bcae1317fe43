"""The proposals that a run keeps, held as arrays and turned into objects one at a time."""

import hashlib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, islice
from operator import attrgetter

import numpy as np

from sparqlmine.counting.protocol import Engine
from sparqlmine.results.conclusions import Scored
from sparqlmine.results.reasons import MOST_REASONS, NONE, strongest_reasons
from sparqlmine.results.record import Prediction, Reason
from sparqlmine.results.remarks import (
    NO_REMARK,
    Argument,
    Explanation,
    Quotation,
    RemarkColumn,
    have_quotations,
)
from sparqlmine.results.selection import Selection
from sparqlmine.results.ties import (
    Ties,
    stated_twins,
    tie_name,
    twin_fact,
    twins_of,
    twins_text,
)
from sparqlmine.results.wording import Wording
from sparqlmine.rules.rule import Atom, MeasuredRule, X, Y
from sparqlmine.rules.sparql import Measure
from sparqlmine.runtime.arrays import (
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
from sparqlmine.schema.ontology_filter import Finding, OntologyFilter
from sparqlmine.terms.arena import Terms
from sparqlmine.terms.paths import Step

MOST_KNOWN_VALUES = 5
_atom = partial(tuple.__new__, Atom)
"""Makes an atom from a tuple, in half the time that its constructor takes."""
_extra_variables = lru_cache(1 << 16)(attrgetter("extra_variables"))


@dataclass(frozen=True)
class HeadProposals:
    """One relation's proposals, a row each."""

    relation: str
    rules: tuple[MeasuredRule, ...]
    pairs: Ints
    confidence: Floats
    remarks: list[RemarkColumn]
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
    twins_in_reasons: dict[str, list[Step]]
    """The twins of each relation that a reason's rule has in its body."""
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
        conclusions = scored.triples
        confidence = scored.confidence
        matcher = scored.matcher
        relation = conclusions.relation
        rules = conclusions.rules
        if selection:
            kept, entailed, left_out = selection.choose(scored, ontology_filter)
        else:
            findings = ontology_filter.findings(relation, conclusions.pairs, matcher.terms)
            kept = findings >= 0
            entailed = findings == Finding.ENTAILED
            left_out = Counter()
        row_of = np.where(kept, np.cumsum(kept) - 1, NONE)
        pairs = conclusions.pairs[kept]
        all_rules = None
        if cite_all:
            rows = [row_of[places[kept[places]]] for places in conclusions.places]
            firings = joined(
                [pack(rule_rows, np.full_like(rule_rows, n)) for n, rule_rows in enumerate(rows)]
            )
            row, rule = unpack(np.sort(firings))
            all_rules = offsets(row, len(pairs)), rule
        remarks = scored.remarks(relation, pairs)
        reasons, bindings = strongest_reasons(
            conclusions, row_of, matcher, engine.scope.link_predicate
        )
        reasons[have_quotations(remarks, len(pairs)), -1] = NONE  # a quotation takes one place
        cited = distinct(reasons[reasons != NONE]).tolist()
        sizes = engine.count([rules[n].rule for n in cited], Measure.BODY_SIZE)
        twins = twins_of(relation, engine, ontology_filter.ontology) if len(pairs) else []
        in_bodies = {atom.predicate for place in cited for atom in rules[place].rule.body}
        twins_in_reasons = {
            other: twins_of(other, engine, ontology_filter.ontology)
            for other in in_bodies.intersection(engine.relations)
        }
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
                relation, map(matcher.terms.__getitem__, subjects.data)
            ),
            entailed[kept],
            twins,
            twins_in_reasons,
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
        self._term = lru_cache(1 << 14)(terms.__getitem__)
        self._ids_are_in_order = isinstance(terms, Terms)
        self.left_out = sum((head.left_out for head in heads), Counter[str]())
        sizes = [len(head.pairs) for head in self._heads]
        head = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        confidence = np.concatenate([np.zeros(0), *(h.confidence for h in self._heads)])
        subject, value = unpack(joined([h.pairs for h in self._heads]).astype(np.int64, copy=False))
        names, place = _in_order_of_names(terms, [subject, value])
        subject, value = place[subject], place[value]
        digest = hashlib.sha256(names.text[:-1].data)
        del names, place

        order = np.lexsort((value, head, subject, -confidence)).astype(np.int32)
        for column in (subject, head, value, confidence):
            digest.update(column[order].data)
        self.digest = digest.hexdigest()

        self._head = head[order]
        self._row = order - offsets(head, len(sizes))[self._head]
        rivals = pack(subject, value if on_links else head)[order]
        del subject, head, value, confidence, order
        by_rivals = np.argsort(rivals, kind="stable")
        self._rank = np.empty(len(rivals), np.int32)
        self._rank[by_rivals] = place_in_run(rivals[by_rivals]) + 1
        self.questions = int((self._rank == 1).sum())
        """The number of links, or else of subjects with a relation, that have a proposal."""
        self.repairs = sum(int((head.stated_twin != NONE).sum()) for head in heads)
        new = {h.relation: h.pairs[~contains(h.values, h.pairs)] for h in heads}
        self._ties = Ties(new, {h.relation: h.twins for h in heads})

    def __len__(self) -> int:
        return len(self._head)

    def triples(self) -> Iterator[Atom]:
        """In no particular order."""
        return (self._fact(head, row) for head in self._heads for row in range(len(head.pairs)))

    def twins(self) -> dict[str, list[Step]]:
        """The twins of each relation of the proposals and of their reasons."""
        found: dict[str, list[Step]] = {}
        for head in self._heads:
            found |= head.twins_in_reasons
            if len(head.pairs):
                found[head.relation] = head.twins
        return found

    def in_order(self) -> Iterator[Atom]:
        rows = zip(self._head.tolist(), self._row.tolist(), strict=True)
        return (self._fact(self._heads[head], row) for head, row in rows)

    def count_of(self, relation: str) -> int:
        """How many proposals one relation has."""
        return sum(len(head.pairs) for head in self._heads if head.relation == relation)

    def first_discoveries(self, count: int, type_predicate: str) -> list[int]:
        """The places of the best proposals that are no repairs, and no types unless all are."""
        has_others = self.count_of(type_predicate) < len(self)
        is_shown = [head.relation != type_predicate or not has_others for head in self._heads]
        twins = [head.stated_twin.data for head in self._heads]
        rows = enumerate(zip(self._head.data, self._row.data, strict=True))
        places = (n for n, (head, row) in rows if is_shown[head] and twins[head][row] == NONE)
        return list(islice(places, count))

    def predictions(
        self,
        wording: Wording,
        scorer: str,
        command: str,
        routes: Mapping[Atom, str],
        places: slice | Ints,
    ) -> Iterator[Prediction]:
        twins = [twins_text(head.twins) for head in self._heads]
        columns = (column[places].data for column in (self._head, self._row, self._rank))
        for number, row, rank in zip(*columns, strict=True):
            head = self._heads[number]
            subject, value = divmod(head.pairs.item(row), 1 << 32)
            fact = _atom((self._term(subject), head.relation, self._term(value)))
            reasons, spare, remarks = _worded_remarks(head, row, fact, wording)
            reasons += self._rule_reasons(head, row, fact, wording)
            reasons = reasons[:MOST_REASONS] or spare[:1]
            if head.all_rules:
                starts, cited = head.all_rules
                rules = list(map(head.rule, cited[starts[row] : starts[row + 1]].tolist()))
            else:
                rules = [reason.rule for reason in reasons if reason.rule]
            first_rule = reasons[0].rule if reasons else None
            stated_twin = head.stated_twin.item(row)
            is_repair = stated_twin != NONE
            evidence = []
            if is_repair:
                stated = wording.fact(twin_fact(fact, head.twins[stated_twin]))
                evidence.append(f"this is a repair, since the graph already states {stated}")
            if group := self._ties.group(head.relation, subject, value):
                tied = sorted(
                    [Atom(self._term(x), relation, self._term(y)) for x, relation, y in group]
                )
                others = (wording.fact(other) for other in tied if other != fact)
                evidence += (f"this says the same as the prediction {one}" for one in others)
            yield wording.prediction(
                fact,
                *self._known_values(head, subject, fact.subject),
                confidence=head.confidence.item(row),
                scorer=scorer,
                command=command,
                rank=rank,
                reasons=tuple(reasons),
                evidence=(*evidence, *remarks),
                rule=wording.rule(first_rule.rule) if first_rule else "",
                rules=tuple(rules),
                entailed=head.entailed.item(row),
                repair=is_repair,
                twins="" if is_repair else twins[number],
                tie=tie_name(tied) if group else "",
                via=routes.get(fact, ""),
            )

    def cited_rules(self, *, with_body_size: bool = False) -> list[MeasuredRule]:
        return [
            head.rule(place) if with_body_size else head.rules[place]
            for head in self._heads
            for place in head.cited()
        ]

    def iris(self) -> Terms:
        """Every IRI that the predictions or their evidence may mention."""
        ends = (end for h in self._heads for pairs in (h.pairs, h.values) for end in unpack(pairs))
        bindings = (h.reason_bindings[h.reason_bindings != NONE] for h in self._heads)
        entities, _ = _in_order_of_names(self._terms, chain(ends, bindings))
        atoms = {atom for m in self.cited_rules() for atom in (m.rule.head, *m.rule.body)}
        others = {term for atom in atoms for term in atom if term[0] != "?"}
        for head in self._heads:
            others.update([head.relation] if len(head.pairs) else ())
            for twins in (head.twins, *head.twins_in_reasons.values()):
                others.update(twin.predicate for twin in twins)
            others.update(name for column in head.remarks for name in column.properties)
        return entities.with_more(sorted(term for term in others if term not in entities))[0]

    def _known_values(
        self, head: HeadProposals, subject: int, iri: str
    ) -> tuple[tuple[str, ...], int]:
        """The first few of the subject's values, and how many it has."""
        values, literals = head.values.data, head.literal_values.get(iri, ())
        low = bisect_left(values, subject << 32)
        high = bisect_left(values, (subject + 1) << 32, low)
        if low == high and not literals:
            return (), 0
        count = high - low + len(literals)
        if self._ids_are_in_order:
            high = min(high, low + MOST_KNOWN_VALUES)
        known = [self._term(key & 0xFFFFFFFF) for key in values[low:high]]
        return tuple(sorted([*known, *literals])[:MOST_KNOWN_VALUES]), count

    def _fact(self, head: HeadProposals, row: int) -> Atom:
        subject, value = divmod(head.pairs.item(row), 1 << 32)
        return Atom(self._term(subject), head.relation, self._term(value))

    def _rule_reasons(
        self, head: HeadProposals, row: int, fact: Atom, wording: Wording
    ) -> list[Reason]:
        reasons = []
        for slot, place in enumerate(head.reason_rules[row].tolist()):
            if place == NONE:
                break
            measured, binding = head.with_body_size[place], {X: fact.subject, Y: fact.object}
            for number, variable in enumerate(_extra_variables(measured.rule)):
                binding[variable] = self._term(head.reason_bindings.item(row, slot, number))
            value = binding.get
            facts = [_atom((value(s, s), p, value(o, o))) for s, p, o in measured.rule.body]
            reasons.append(wording.rule_reason(measured, tuple(facts)))
        return reasons


def _worded_remarks(
    head: HeadProposals, row: int, fact: Atom, wording: Wording
) -> tuple[list[Reason], list[Reason], list[str]]:
    """A row's remarks that are reasons, those that may stand in for one, and the others."""
    reasons: list[Reason] = []
    spare = []
    others = []
    for column in head.remarks:
        if (key := column.keys.item(row)) != NO_REMARK:
            remark = column.remark(key)
            if isinstance(remark, Quotation):
                reasons.insert(0, wording.quotation_reason(remark))
            elif isinstance(remark, Argument):
                reasons.append(Reason(wording.remark(remark, fact)))
            elif isinstance(remark, Explanation):
                spare.append(Reason(wording.remark(remark, fact)))
            else:
                others.append(wording.remark(remark, fact))
    return reasons, spare, others


def _in_order_of_names(terms: Sequence[str], parts: Iterable[Ints]) -> tuple[Terms, Ints]:
    """The terms that have these ids, and for each id its place among them."""
    place = np.zeros(len(terms), np.int32)
    for ids in parts:
        place[ids] = 1
    used = np.flatnonzero(place)
    if isinstance(terms, Terms):
        names = terms.take(used)
    else:  # the SPARQL engine numbers entities as it meets them
        used = np.array(sorted(used.tolist(), key=terms.__getitem__), int)
        names = Terms.of(terms[entity] for entity in used.tolist())
    place[used] = np.arange(len(used))
    return names, place
