"""Gives each prediction its edit, and the edits that delete the facts which it rests on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from sparqlmine.graph.graph import Graph
from sparqlmine.graph.source_quads import Placement, SourceQuads
from sparqlmine.results.edits import Change, Edit, Key, deletion_of
from sparqlmine.results.path_facts import triples_along
from sparqlmine.results.record import NO_PROPOSALS, WRONG, Claim, Prediction
from sparqlmine.results.ties import twin_fact, twin_facts
from sparqlmine.rules.rule import Atom
from sparqlmine.schema.taxonomy import declared_hierarchies, taxonomy_of
from sparqlmine.sources.as_written import Pattern
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.paths import Step
from sparqlmine.terms.quads import UNKNOWN_GRAPH, Quad, fact_key

_CHUNK = 2_000
"""The premises of this many predictions are looked up in memory at once."""


def insertion_of(fact: Atom, twins: str, route: str, placed: Callable[..., Quad]) -> Edit:
    """The edit that adds a fact with its twins, or the triples along its route.

    `placed` makes a quad of a subject, a relation and a value.
    """
    if not route:
        facts = dict.fromkeys([fact, *twin_facts(fact, twins)]) if twins else [fact]
        return Edit(
            tuple([Change(None, (placed(*one),)) for one in facts if not is_literal(one[0])])
        )
    triples = triples_along(fact, route)
    if triples is None:
        return Edit((Change(None, (placed(*fact),), by_hand=True),))
    graph = placed(fact.subject, (triples[0] + triples[1])[0].predicate, "").graph
    stated, new = (tuple(Quad(*triple, graph) for triple in part) for part in triples)
    return Edit((Change(None, new, stated),))


def assumed_edit(claim: Claim, twins: str, route: str) -> Edit:
    """The edit of a card or a verdict of format 1 or 2, which recorded none, and no graph."""

    def placed(*fact: str) -> Quad:
        return Quad._make((*fact, UNKNOWN_GRAPH))

    if not claim.kind:
        return insertion_of(claim.fact, twins, route, placed)
    if claim.kind != WRONG:
        return Edit()
    facts = [claim.fact, *twin_facts(claim.fact, twins)]
    quads = [placed(*fact) for fact in facts if not is_literal(fact.subject)]
    return deletion_of(quads, by_hand=bool(route or quads[0].blank_nodes))


class PredictionEditor:
    """Adds the edits to the records of one run.

    Most sources have a single graph, and need not be read again for this. Any other is read when
    the editor is made, since it may be closed by the time that the predictions are written.
    """

    def __init__(
        self,
        graph: Graph,
        twins: Mapping[str, Sequence[Step]],
        records: Callable[[], Iterable[Prediction]],
        *,
        with_hierarchies: bool = False,
    ) -> None:
        """`twins` has the relations of the predictions and of their reasons."""
        self._source = SourceQuads(graph)
        self._twins = twins
        scope = graph.scope
        self._with_literals = scope.with_constants.intersection(twins)
        is_plain = self._source.graphs == [""]
        self._relations = {
            relation
            for relation in twins.keys() - {scope.link_predicate, scope.type_predicate}
            if relation not in scope.path_of
            and (twins[relation] or relation in self._with_literals or not is_plain)
        }
        """The relations whose facts take more than a plain deletion."""
        self._terms = graph.edges.terms if graph.in_memory else None
        declared = twins.keys() & declared_hierarchies(graph) if with_hierarchies else ()
        self._hierarchies = {name: taxonomy_of(graph, name) for name in declared}
        self._placement = Placement(self._source, _new_facts(records))
        self._written = self._spellings()
        self._stated: Mapping[Key, Sequence[Quad]] | None = None
        if self._with_literals or not self._source.edges_are_at_hand:
            self._stated = self._looked_up(records() if self._relations or declared else ())

    def with_edits(self, records: Iterable[Prediction]) -> Iterator[Prediction]:
        remaining = iter(records)
        while chunk := list(islice(remaining, _CHUNK)):
            stated = self._looked_up(chunk) if self._stated is None else self._stated
            for record in chunk:
                edits = {"edits": self._edits(record, stated)}
                if stated:
                    edits["premise_edits"] = self._premise_edits(record, stated)
                yield Prediction.of(vars(record), edits)

    def _edits(self, record: Prediction, stated: Mapping[Key, Sequence[Quad]]) -> tuple[Edit, ...]:
        if record.status in NO_PROPOSALS:
            return ()
        fact = record.triple
        if self._written:
            fact = fact._replace(object=self._written.get(fact[1:], fact.object))
        edit = insertion_of(fact, record.twins, record.via, self._placement.placed)
        redundant = (twin for old in self._redundant(fact) for twin in self._with_twins(old))
        deletion = deletion_of(quad for old in redundant for quad in stated.get(fact_key(old), ()))
        edits = [Edit(edit.changes + deletion.changes), edit] if deletion.changes else [edit]
        return tuple(map(self._source_permitting, edits))

    def _redundant(self, fact: Atom) -> list[Atom]:
        """The stated edges of a hierarchy that would follow from this new one."""
        hierarchy = self._hierarchies.get(fact.predicate)
        if hierarchy is None or self._terms is None:
            return []
        terms = self._terms
        implied = hierarchy.made_redundant(terms.find(fact.subject), terms.find(fact.object))
        return [Atom(terms[subject], fact.predicate, terms[value]) for subject, value in implied]

    def _premise_edits(
        self, record: Prediction, stated: Mapping[Key, Sequence[Quad]]
    ) -> tuple[Edit, ...]:
        edits = []
        for premise in dict.fromkeys(self._premises(record)):
            facts = self._with_twins(premise)
            quads = [quad for fact in facts for quad in stated.get(fact_key(fact), ())]
            if quads and quads != [Quad(*premise)] and fact_key(quads[0]) == fact_key(premise):
                edits.append(self._source_permitting(deletion_of(quads)))
        return tuple(edits)

    def _source_permitting(self, edit: Edit) -> Edit:
        if not self._source.has_invalid_iris:
            return edit
        changes = []
        for change in edit.changes:
            is_writable = all(map(self._source.is_writable, change.quads))
            changes.append(change if is_writable else change._replace(by_hand=True))
        return Edit(tuple(changes))

    def _premises(self, record: Prediction) -> list[Atom]:
        relations = self._relations
        return [fact for one in record.reasons for fact in one.facts if fact.predicate in relations]

    def _with_twins(self, fact: Atom) -> Iterable[Atom]:
        return dict.fromkeys([fact, *(twin_fact(fact, one) for one in self._twins[fact.predicate])])

    def _looked_up(self, records: Iterable[Prediction]) -> dict[Key, list[Quad]]:
        """The quads of the records' premises and of what they make redundant, with any twins."""
        if not (self._relations or self._hierarchies):
            return {}
        premises = {
            fact
            for record in records
            for fact in (*self._premises(record), *self._redundant(record.triple))
        }
        wanted = {fact_key(fact) for premise in premises for fact in self._with_twins(premise)}
        if not wanted:
            return {}
        subjects = {subject for subject, _, _ in wanted if not is_literal(subject)}
        pattern = Pattern(subjects, {predicate for _, predicate, _ in wanted})
        found = defaultdict(set)
        in_memory = self._source.edges_are_at_hand and not self._with_literals
        for quad in self._source.edges(pattern) if in_memory else self._source.select(pattern):
            if (key := fact_key(quad)) in wanted:
                found[key].add(quad)
        return {key: sorted(quads) for key, quads in found.items()}

    def _spellings(self) -> dict[tuple[str, ...], str]:
        """How the source writes each literal that a rule may conclude, by relation and literal."""
        written: dict[tuple[str, ...], str] = {}
        for quad in self._source.select(Pattern(predicates=self._with_literals)):
            key = fact_key(quad)[1:]
            written[key] = min(quad.object, written.get(key, quad.object))
        return written


def _new_facts(records: Callable[[], Iterable[Prediction]]) -> Iterator[tuple[str, str, str]]:
    """The facts whose graph the edits will ask for. The records are made only if this is read."""
    asked = []

    def placed(subject: str, relation: str, value: str) -> Quad:
        asked.append((subject, relation, value))
        return Quad(subject, relation, value)

    for record in records():
        if record.status not in NO_PROPOSALS:
            insertion_of(record.triple, record.twins, record.via, placed)
            yield from asked
            asked.clear()
