"""The graph as the audit sees it: every value of every property, with literals and blank nodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from hashlib import sha256

import numpy as np
from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from sparqlmine.arrays import (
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
from sparqlmine.graph.edges import class_finder
from sparqlmine.graph.graph import Graph
from sparqlmine.graph.literals import Literals
from sparqlmine.predictions.wording import Wording
from sparqlmine.schema.ontology import Ontology
from sparqlmine.sources.endpoint.database import EndpointDatabase
from sparqlmine.sources.literals import LiteralTriple
from sparqlmine.templates import iri_list, query
from sparqlmine.terms.arena import BLANK, Terms
from sparqlmine.terms.labels import is_label
from sparqlmine.terms.names import OWL, RDF, RDFS
from sparqlmine.terms.scope import Scope

_ALSO_AUDITED = (RDF + "value", RDFS + "comment", OWL + "sameAs")
_LONGEST_QUOTATION = 60
_LABEL_DEPTH = 2
Row = tuple[str, str, str | Literal]


class Statements:
    """Ids follow the order of the terms, in which literals come first."""

    def __init__(self, graph: Graph) -> None:
        triples, scope = graph.read(), graph.scope
        self.graph, self.scope = graph, scope
        self.ontology = Ontology(graph.catalogue, scope)
        audited = [p for p in triples.census() if _is_audited(p, scope)]
        wanted = {*audited, *scope.steps.iris, scope.type_predicate}
        rows: dict[str, list[str]] = defaultdict(list)
        literals: dict[str, Literal] = {}
        for subject, predicate, value in _rows_not_between_iris(graph, wanted):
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

    @cached_property
    def _iri_beside(self) -> Ints:
        """For each blank node, an IRI that refers to it, or else one that it refers to; or -1."""
        keys = self._between_nodes(joined(list(self.pairs.values())).astype(np.int64))
        beside = np.full(self.size, -1)
        for blanks, others in (unpack(np.sort(keys)), unpack(np.sort(swapped(keys)))):
            rows = self.is_blank[blanks] & ~self.is_blank[others]
            beside[blanks[rows]] = others[rows]
        return beside

    def blank_labels(self, terms: Iterable[str]) -> dict[str, str]:
        return {term: self.name(self.id_of(term)) for term in terms if term.startswith(BLANK)}

    def name(self, term: int | np.integer | str) -> str:
        """A term in words, given its id or its IRI."""
        if isinstance(term, str):
            self._labels.update(self.graph.labels([term]))
            is_property = term in self.pairs or term == self.scope.type_predicate
            return (
                f"'{self._wording.relation(term)}'" if is_property else self._wording.entity(term)
            )
        if term < len(self.literals):
            text = self._wording.entity(self.terms[term])
            return f"“{text[:_LONGEST_QUOTATION]}{'…' * (len(text) > _LONGEST_QUOTATION)}”"
        if not self.is_blank[term]:
            return self.name(self.terms[term])
        near = self._iri_beside[term]
        return "a blank node" + (f" of {self.name(near)}" if near >= 0 else "")


def _among(keys: Ints, allowed: Flags) -> Ints:
    subjects, objects = unpack(keys)
    return keys[allowed[subjects] & allowed[objects]]


def _is_audited(predicate: str, scope: Scope) -> bool:
    if scope.why_not_a_relation(predicate) in (None, "as steps of a path"):
        return True
    is_usual = predicate in _ALSO_AUDITED or is_label(predicate, scope.label_predicates)
    return is_usual and predicate not in scope.exclude and not scope.include


def _rows_not_between_iris(graph: Graph, wanted: set[str]) -> Iterator[Row]:
    """Blank nodes are read anew with their literals, since each reading labels them afresh."""
    triples, database, sources = graph.read(), graph.database, graph.sources
    census = {p: tally for p, tally in triples.census().items() if p in wanted}
    if with_literals := {p for p, tally in census.items() if tally.with_literals}:
        reader = Literals(sources, database, graph.names, graph.graphs, census)
        for one in reader.read(with_literals, None, "isIRI(?s)"):
            yield one.subject, one.predicate, one.literal
    if any(tally.with_blank_nodes for tally in census.values()):
        yield from _relabelled(list(_rows_with_blank_nodes(graph, set(census))))


def _relabelled(rows: list[Row]) -> Iterator[Row]:
    """Labels blank nodes by their surroundings, so that each run gives the same findings."""
    label = {end: "" for row in rows for end in row[::2] if str(end).startswith(BLANK)}
    for _ in range(_LABEL_DEPTH):
        around: dict[str | Literal, list[str]] = defaultdict(list)
        for subject, predicate, value in rows:
            around[subject].append(f"{predicate} {label.get(value, value)}")
            around[value].append(f"{label.get(subject, subject)} {predicate}")
        label = {
            node: sha256(str(sorted(around[node])).encode()).hexdigest()[:12] for node in label
        }
    copies: Counter[str] = Counter()
    for node, text in label.items():
        label[node] = f"{BLANK}b{text}{copies[text] or ''}"
        copies[text] += 1
    return ((label.get(s, s), p, label.get(o, o)) for s, p, o in rows)


def _rows_with_blank_nodes(graph: Graph, wanted: set[str]) -> Iterator[Row]:
    triples, database, sources = graph.read(), graph.database, graph.sources
    if isinstance(database, EndpointDatabase):
        text = query("blank_statements", predicates=iri_list(sorted(wanted)))
        for subject, predicate, value, language, datatype in database.select_with_blank_nodes(text):
            literal = LiteralTriple(subject, predicate, value, language, datatype[1:])
            yield subject, predicate, literal.literal if datatype else value
    elif database is not None:
        yield from _blank_rows(database.quads(sorted(wanted)), wanted, "")
    elif not sources.files:
        yield from _blank_rows(graph.graphs.select(sources.quads(graph.names)), wanted, "")
    elif all(file.path.is_file() for file in sources.files):
        for number, file in enumerate(sources.files):
            quads = graph.graphs.select(sources.file_quads(file, graph.names))
            yield from _blank_rows(quads, wanted, f"{number}-")
    else:  # a pipe cannot be read again, so its blank nodes go without their literals
        for predicate in wanted:
            yield from ((s, predicate, o) for s, o in triples.named(triples.of(predicate)))


def _blank_rows(quads: Iterable[Quad], wanted: set[str], prefix: str) -> Iterator[Row]:
    def text(node: NamedNode | BlankNode) -> str:
        return BLANK + prefix + node.value if isinstance(node, BlankNode) else node.value

    for quad in quads:
        subject, predicate, value = quad.subject, quad.predicate.value, quad.object
        has_blank = BlankNode in (type(subject), type(value))
        if has_blank and predicate in wanted and isinstance(subject, NamedNode | BlankNode):
            if isinstance(value, Literal):
                yield text(subject), predicate, value
            elif isinstance(value, NamedNode | BlankNode):
                yield text(subject), predicate, text(value)
