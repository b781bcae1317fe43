"""The graph as the audit sees it: every value of every property, with literals and blank nodes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce

import numpy as np
from pyoxigraph import Literal

from sparqlmine.auditing.blank_nodes import BlankNames, blank_quads_of, parsed_value
from sparqlmine.graph.edges import class_members
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.literals.literals import Literals
from sparqlmine.results.wording import Wording
from sparqlmine.rules.rule import Atom
from sparqlmine.runtime.arrays import (
    Flags,
    Ints,
    chained,
    contains,
    distinct,
    flags_at,
    joined,
    pack,
    swapped,
    unordered,
    unpack,
)
from sparqlmine.schema.ontology import Ontology
from sparqlmine.terms.arena import BLANK, Terms
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.literals import is_literal, literal_parts
from sparqlmine.terms.names import OWL, RDF, RDFS
from sparqlmine.terms.paths import SUBCLASS_OF, Restriction
from sparqlmine.terms.scope import Scope
from sparqlmine.vocabularies import common, owl, skos, wikibase

_ALSO_AUDITED = (RDF + "value", RDFS + "comment", OWL + "sameAs")
_LONGEST_QUOTATION = 60
_FEW_PROPERTIES = 0.2
"""Properties are judged like other terms only if they are this share of all that has a type."""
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
            if isinstance(path, Restriction):
                pairs[path.relation] = pack(*(new_id[end] for end in unpack(triples.along(path))))
                continue
            steps = [self._between_nodes(pairs[p]) if back else pairs[p] for p, back in path.steps]
            ways = zip(steps, path.steps, strict=True)
            turned = (distinct(swapped(keys)) if step.backward else keys for keys, step in ways)
            pairs[path.relation] = reduce(chained, turned)
        self.is_blank = np.array([term.startswith(BLANK) for term in self.terms], bool)
        allowed = self.is_blank | np.array([scope.is_entity(term) for term in self.terms], bool)
        allowed &= ~self._are_no_terms(pairs[scope.type_predicate])
        self.is_deprecated = self._are_deprecated()
        is_judged = allowed & ~self.is_deprecated
        if SUBCLASS_OF in audited:  # a class expression is no parent that could be judged
            pairs[SUBCLASS_OF] = _among(pairs[SUBCLASS_OF], ~self.is_blank, ~self.is_blank)
        for direct in filter(wikibase.DIRECT_PROPERTY.fullmatch, audited):  # nor an unknown value
            pairs[direct] = _among(pairs[direct], ~self.is_blank, ~self.is_blank)
        self.pairs = {
            predicate: keys
            for predicate in sorted({*audited, *scope.path_of})
            if len(keys := _among(pairs[predicate], is_judged, allowed))
        }
        """Each property's distinct (subject, value) pairs, packed and sorted."""
        types = self._between_nodes(pairs[scope.type_predicate])
        self.members = class_members(types[is_judged[types >> 32]], self.terms, triples, scope)
        self._precisions: dict[str, dict[tuple[str, str], int]] = {}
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

    def _are_no_terms(self, types: Ints) -> Flags:
        """What describes the graph's axioms, and its properties unless they are the data."""
        entities, classes = unpack(types)

        def members(names: Iterable[str]) -> Flags:
            return self.flags(entities[contains(np.sort(self.terms.ids(names)), classes)])

        are_few = members(owl.PROPERTY_CLASSES).sum() < _FEW_PROPERTIES * len(distinct(entities))
        return members(owl.BOOKKEEPING_CLASSES + (owl.PROPERTY_CLASSES if are_few else ()))

    def _are_deprecated(self) -> Flags:
        if owl.DEPRECATED not in self.graph.read().census():
            return np.zeros(self.size, bool)
        return self.flags(self.terms.ids(self.graph.deprecated(self.terms[len(self.literals) :])))

    def _between_nodes(self, keys: Ints) -> Ints:
        return keys[unpack(keys)[1] >= len(self.literals)]

    @cached_property
    def relations(self) -> dict[str, Ints]:
        """The properties that have no literal."""
        return {p: k for p, k in self.pairs.items() if unpack(k)[1].min() >= len(self.literals)}

    @cached_property
    def joined_pairs(self) -> Ints:
        """The sorted pairs that some relation joins, with the lower id first."""
        return distinct(unordered(joined(list(self.relations.values())).astype(np.int64)))

    @cached_property
    def hierarchies(self) -> dict[str, Ints]:
        """The sorted edges from children to parents, by the property that leads upwards."""
        found = {p: self.relations[p] for p in (SUBCLASS_OF, skos.BROADER) if p in self.relations}
        if skos.NARROWER in self.relations:
            edges = swapped(self.relations[skos.NARROWER])
            found[skos.BROADER] = distinct(np.append(edges, found.get(skos.BROADER, edges)))
        return found

    def need_no_value(self, predicate: str, *, backward: bool) -> Flags:
        """The entities that a vocabulary excuses from having the property, or being its value."""
        # A class inherits restrictions, and needs none of its own.
        if predicate in self.scope.restrictions or predicate in common.EDITING_HISTORY:
            return np.ones(self.size, bool)
        upward = skos.BROADER if backward and predicate == skos.NARROWER else predicate
        if upward in self.hierarchies and backward == (upward != predicate):
            tops = [unpack(self.hierarchies[upward])[1]]  # a root is a parent, and has none
            for end, p in enumerate((skos.TOP_CONCEPT_OF, skos.HAS_TOP_CONCEPT)):
                tops += [unpack(self.pairs[p])[end]] if p in self.pairs else []
            declared = joined(tops[1:])
            return self.flags(declared if len(declared) else tops[0])
        claims = wikibase.Claims(self.graph.read(), predicate)
        excused = () if backward else claims.without_value() | claims.with_unknown_value()
        return self.flags(self.terms.ids(excused))

    def known_part(self, subject: int, predicate: str, date: int) -> str:
        """The start of a date's text that holds. A Wikibase writes a century like a day."""
        text = self.literals[date].value
        if predicate not in self._precisions:
            self._precisions[predicate] = self._read_precisions(predicate)
        precision = self._precisions[predicate].get(
            (self.terms[subject], text), wikibase.FULL_PRECISION
        )
        if precision >= wikibase.FULL_PRECISION:
            return text
        return text[: wikibase.DIGITS_BY_PRECISION.get(precision, 0)]

    def _read_precisions(self, predicate: str) -> dict[tuple[str, str], int]:
        holders = list(wikibase.Claims(self.graph.read(), predicate).value_nodes())
        nodes = [node for _, node in holders]
        times, precisions = (
            self.graph.literal_values(p, nodes) if nodes else {}
            for p in (wikibase.TIME_VALUE, wikibase.TIME_PRECISION)
        )
        return {
            (item, literal_parts(times[node][0])[0]): int(literal_parts(precisions[node][0])[0])
            for item, node in holders
            if node in times and node in precisions
        }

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


def _among(keys: Ints, as_subject: Flags, as_object: Flags) -> Ints:
    subjects, objects = unpack(keys)
    return keys[as_subject[subjects] & as_object[objects]]


def _is_audited(predicate: str, scope: Scope) -> bool:
    if scope.why_not_a_relation(predicate) in (None, "as steps of a path"):
        return True
    is_usual = predicate in _ALSO_AUDITED or is_label(predicate, scope.label_predicates)
    is_usual = is_usual or (predicate in scope.reserved and common.is_undefined(predicate))
    return is_usual and predicate not in scope.exclude and not scope.include
