"""The graph as the audit sees it: every value of every property, with literals and blank nodes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce

import numpy as np
from pyoxigraph import Literal

from sparqlmine.auditing.blank_nodes import BlankNames, blank_quads_of, parsed_value
from sparqlmine.graph.edges import class_finder
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.literals.literals import Literals
from sparqlmine.results.wording import Wording
from sparqlmine.rules.rule import Atom
from sparqlmine.runtime.arrays import (
    Flags,
    Ints,
    chained,
    distinct,
    flags_at,
    joined,
    pack,
    swapped,
    unpack,
)
from sparqlmine.schema.ontology import Ontology
from sparqlmine.terms.arena import BLANK, Terms
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.names import OWL, RDF, RDFS
from sparqlmine.terms.scope import Scope

_ALSO_AUDITED = (RDF + "value", RDFS + "comment", OWL + "sameAs")
_LONGEST_QUOTATION = 60
Row = tuple[str, str, str | Literal]


class Statements:
    """Ids follow the order of the terms, in which literals come first."""

    def __init__(self, graph: Graph) -> None:
        triples, scope = graph.read(), graph.scope
        self.graph, self.scope = graph, scope
        self.ontology = Ontology(graph.catalogue, scope)
        audited = [p for p in triples.census() if _is_audited(p, scope)]
        wanted = {*audited, *scope.steps.iris, scope.type_predicate}
        self.blank_quads = blank_quads_of(graph, wanted)
        """The source's quads that have a blank node, with the labels that `terms` has."""
        rows: dict[str, list[str]] = defaultdict(list)
        literals: dict[str, Literal] = {}
        for subject, predicate, value in self._rows_not_between_iris(wanted):
            if isinstance(value, Literal):
                literals[text := str(value)] = value
                value = text
            rows[predicate] += (subject, value)
        self.terms = triples.terms
        if rows:
            self.terms = Terms.of(sorted(set(triples.terms).union(*rows.values())))
        self.literals = [literals[term] for term in self.terms[: len(literals)]]
        self.size = len(self.terms)
        number = {term: place for place, term in enumerate(self.terms)} if rows else {}
        new_id = np.array([number[t] for t in triples.terms] if rows else range(self.size), int)

        def pairs_of(predicate: str) -> Ints:
            held = pack(*(new_id[end] for end in unpack(triples.between_iris(predicate))))
            ids = np.array([number[term] for term in rows.get(predicate, ())], np.int64)
            return distinct(np.append(held, pack(ids[::2], ids[1::2])))

        pairs = {predicate: pairs_of(predicate) for predicate in wanted}
        for path in scope.paths:
            steps = [self._between_nodes(pairs[p]) if back else pairs[p] for p, back in path.steps]
            ways = zip(steps, path.steps, strict=True)
            turned = (distinct(swapped(keys)) if step.backward else keys for keys, step in ways)
            pairs[path.relation] = reduce(chained, turned)
        self.is_blank = np.array([term.startswith(BLANK) for term in self.terms], bool)
        allowed = self.is_blank | np.array([scope.is_entity(term) for term in self.terms], bool)
        self.pairs = {
            predicate: keys
            for predicate in sorted({*audited, *scope.path_of})
            if len(keys := _among(pairs[predicate], allowed))
        }
        """Each property's distinct (subject, value) pairs, packed and sorted."""
        self.members = self._members(pairs[scope.type_predicate], allowed)
        self._labels: dict[str, str] = {}
        self._wording = Wording(self._labels, graph.names, scope)

    def _rows_not_between_iris(self, wanted: set[str]) -> Iterator[Row]:
        graph = self.graph
        census = {p: tally for p, tally in graph.read().census().items() if p in wanted}
        if with_literals := {p for p, tally in census.items() if tally.with_literals}:
            reader = Literals(graph.sources, graph.database, graph.names, graph.graphs, census)
            for one in reader.read(with_literals, None, "isIRI(?s)"):
                yield one.subject, one.predicate, one.literal
        for quad in self.blank_quads:
            yield quad.subject, quad.predicate, parsed_value(quad.object)

    def _between_nodes(self, keys: Ints) -> Ints:
        return keys[unpack(keys)[1] >= len(self.literals)]

    def _members(self, types: Ints, allowed: Flags) -> dict[str, Ints]:
        classes_of = class_finder(self.graph.read(), self.scope)
        classes, entities = unpack(np.sort(swapped(self._between_nodes(types))))
        stated, starts = np.unique(classes, return_index=True)
        parts = defaultdict(list)
        for one, own in zip(stated.tolist(), np.split(entities, starts)[1:], strict=True):
            for name in classes_of(self.terms[one]):
                parts[name].append(own[allowed[own]])
        return {name: distinct(joined(parts[name])) for name in sorted(parts)}

    @cached_property
    def relations(self) -> dict[str, Ints]:
        """The properties that have no literal."""
        return {p: k for p, k in self.pairs.items() if unpack(k)[1].min() >= len(self.literals)}

    @cached_property
    def is_typed(self) -> Flags:
        return self.flags(joined(list(self.members.values())))

    @cached_property
    def is_described(self) -> Flags:
        """Whether each term has a class or is the subject of something."""
        subjects = joined([unpack(keys)[0] for keys in self.pairs.values()])
        return self.is_typed | self.flags(subjects)

    def flags(self, ids: Ints) -> Flags:
        return flags_at(ids, self.size)

    def values(self, subject: int, predicate: str) -> list[int]:
        keys = self.pairs[predicate]
        start, end = np.searchsorted(keys, [int(subject) << 32, int(subject) + 1 << 32])
        return list(unpack(keys[start:end])[1].tolist())

    def id_of(self, term: str) -> int:
        return self.terms.find(term)

    def fact(self, subject: int | np.integer, predicate: str, value: int | np.integer) -> Atom:
        """The fact between the terms with these ids."""
        return Atom(self.terms[int(subject)], predicate, self.terms[int(value)])

    @cached_property
    def _blank_names(self) -> BlankNames:
        return BlankNames(self.blank_quads, self.scope, self._plain_name)

    def _plain_name(self, term: str) -> str:
        """The label of an IRI or the text of a literal, with no quotes."""
        if not is_literal(term):
            self._labels.update(self.graph.labels([term]))
        is_property = term in self.pairs or term == self.scope.type_predicate
        text = self._wording.relation(term) if is_property else self._wording.entity(term)
        is_long = is_literal(term) and len(text) > _LONGEST_QUOTATION
        return text[:_LONGEST_QUOTATION] + "…" if is_long else text

    def blank_labels(self, terms: Iterable[str]) -> dict[str, str]:
        return {term: self.name(term) for term in terms if term.startswith(BLANK)}

    def name(self, term: int | np.integer | str) -> str:
        """A term in words, given the term or its id."""
        if not isinstance(term, str):
            term = self.terms[int(term)]
        if term.startswith(BLANK):
            return self._blank_names.of(term)
        if is_literal(term):
            return f"“{self._plain_name(term)}”"
        is_property = term in self.pairs or term == self.scope.type_predicate
        return f"'{self._plain_name(term)}'" if is_property else self._plain_name(term)


def _among(keys: Ints, allowed: Flags) -> Ints:
    subjects, objects = unpack(keys)
    return keys[allowed[subjects] & allowed[objects]]


def _is_audited(predicate: str, scope: Scope) -> bool:
    if scope.why_not_a_relation(predicate) in (None, "as steps of a path"):
        return True
    is_usual = predicate in _ALSO_AUDITED or is_label(predicate, scope.label_predicates)
    return is_usual and predicate not in scope.exclude and not scope.include
