"""Finds quads in each kind of source, with their graphs and with literals exactly as written.

Mining needs neither, so it keeps neither. An edit needs both, for the few facts that it touches.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import pyoxigraph as ox

from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.database import Row
from sparqlmine.sources.endpoint.database import EndpointDatabase
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.sources.files.literals import skip_edges
from sparqlmine.sources.files.rdf import raw_quads
from sparqlmine.sources.query_splitting import counting, in_parts
from sparqlmine.sources.store import StoreDatabase
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.graph_choice import GraphChoice
from sparqlmine.terms.literals import literal_with
from sparqlmine.terms.names import XSD, is_iri, is_language
from sparqlmine.terms.quads import Quad

if TYPE_CHECKING:
    import rdflib

_XSD, _MARKED_XSD = "2001/XMLSchema#", "2001/XMLSchema-as-written#"
_LANGUAGE_TAG = re.compile(rb"""(?:["']@|lang(?:uage)?"?\s*[=:]\s*["'])([A-Za-z]+(?:-\w+)*)""")


class Pattern(NamedTuple):
    """The quads whose parts are among these. A part that is None may be anything."""

    subjects: Collection[str] | None = None
    predicates: Collection[str] | None = None
    objects: Collection[str] | None = None
    """These must be IRIs."""
    with_blank_node: bool = False
    """If true, only quads that have a blank node match; otherwise only those that have none."""

    def matches(self, subject: str, predicate: str, value: str) -> bool:
        return (
            (self.predicates is None or predicate in self.predicates)
            and (self.subjects is None or subject in self.subjects)
            and (self.objects is None or value in self.objects)
            and self.with_blank_node == (subject.startswith(BLANK) or value.startswith(BLANK))
        )


@dataclass(frozen=True)
class _MarkedFile(DataFile):
    """A file that is altered on its way to the parser, which would lose two things.

    It reads `"a"^^xsd:string` as `"a"`, so the namespace of XML Schema gets a mark. And it puts
    language tags in lower case, so their spellings are noted.
    """

    tags: dict[str, str] = field(default_factory=dict, compare=False)

    def blocks(self) -> Iterator[tuple[int, bytes]]:
        for line, block in super().blocks():
            for tag in sorted(set(_LANGUAGE_TAG.findall(block))):
                self.tags.setdefault(tag.decode().lower(), tag.decode())
            yield line, block.replace(_XSD.encode(), _MARKED_XSD.encode())


def in_rdf_file(
    file: DataFile,
    base: str,
    faults: Faults,
    graphs: GraphChoice,
    patterns: Sequence[Pattern],
    needs_edges: bool,
) -> Iterator[Quad]:
    """Without `needs_edges`, it may pass over triples between IRIs, which is much faster."""
    marked = _MarkedFile(**vars(file))

    @lru_cache(1 << 16)
    def iri_of(parsed: str) -> str:
        return faults.valid(parsed.replace(_MARKED_XSD, _XSD))

    def literal_of(literal: ox.Literal) -> str:
        text, suffix = literal.value.replace(_MARKED_XSD, _XSD), _suffix(literal)
        if literal.language:
            return literal_with(text, "@" + marked.tags.get(suffix[1:], suffix[1:]))
        return literal_with(text, suffix and f"^^<{iri_of(suffix[3:-1])}>")

    parsed = raw_quads(marked, base, faults, None if needs_edges else skip_edges)
    return among(graphs.select(parsed), patterns, iri_of, literal_of)


def among(
    quads: Iterable[ox.Quad],
    patterns: Sequence[Pattern],
    iri_of: Callable[[str], str] = str,
    literal_of: Callable[[ox.Literal], str] = str,
) -> Iterator[Quad]:
    """Those of Oxigraph's quads that match a pattern. A triple term matches none."""

    def name(term: Any) -> str:
        if type(term) is ox.NamedNode:
            return iri_of(term.value)
        return BLANK + term.value if type(term) is ox.BlankNode else ""

    for quad in quads:
        subject = name(quad.subject)
        predicate = iri_of(quad.predicate.value)
        term = quad.object
        value = name(term)
        if not subject or not any(one.matches(subject, predicate, value) for one in patterns):
            continue
        if type(term) is ox.Literal:
            value = literal_of(term)
        graph = quad.graph_name
        if value:
            yield Quad(
                subject, predicate, value, name(graph) if type(graph) is ox.NamedNode else ""
            )


def _suffix(literal: ox.Literal) -> str:
    return str(literal).rpartition('"')[2]


def in_store(database: StoreDatabase, pattern: Pattern) -> Iterator[Quad]:
    """A store has put its literals in a canonical form, and is changed in that form."""
    place, iris = _narrowest(pattern)
    for graph in database.graphs:
        for iri in iris:
            parts: list[Any] = [None, None, None, graph]
            parts[place] = ox.NamedNode(iri)
            yield from among(database.store.quads_for_pattern(*parts), [pattern])


def _narrowest(pattern: Pattern) -> tuple[int, list[str]]:
    """The part of a pattern by which a database looks it up, and that part's IRIs."""
    place = next(place for place in (0, 2, 1) if pattern[place] is not None)
    iris: Any = pattern[place]
    return place, sorted(iris)


def in_rdflib(source: "rdflib.Graph", graphs: GraphChoice, pattern: Pattern) -> Iterator[Quad]:
    import rdflib
    from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

    def text(term: Any) -> str:
        if isinstance(term, rdflib.Literal):
            return _literal(str(term), term.language or "", term.datatype or "")
        return BLANK + term.encode().hex() if isinstance(term, rdflib.BNode) else str(term)

    place, iris = _narrowest(pattern)
    for part in (
        source.store.contexts() if isinstance(source, rdflib.ConjunctiveGraph) else [source]
    ):
        is_named = part is not source and isinstance(part.identifier, rdflib.URIRef)
        name = str(part.identifier) if is_named else ""
        name = "" if name == str(DATASET_DEFAULT_GRAPH_ID) else name
        if not (graphs.takes(name) if name else graphs.takes_default_graph):
            continue
        for iri in iris:
            wanted: Any = tuple(rdflib.URIRef(iri) if at == place else None for at in range(3))
            for triple in part.triples(wanted):
                subject, predicate, value = map(text, triple)
                if pattern.matches(subject, predicate, value):
                    yield Quad(subject, predicate, value, name)


def on_endpoint(database: EndpointDatabase, pattern: Pattern) -> Iterator[Quad]:
    """Quads with blank nodes come in one answer, since their labels hold only within that."""
    place, iris = _narrowest(pattern)
    tests = ["isBlank(?s) || isBlank(?o)" if pattern.with_blank_node else "isIRI(?s)"]
    if not pattern.with_blank_node:
        tests.append("!isBlank(?o)")
    if place != 1 and pattern.predicates is not None:
        tests.append(f"?p IN ({iri_list(sorted(pattern.predicates), ', ')})")
    triple = "?s ?p ?o"
    if database.graphs:
        triple = f"VALUES ?g {{ {iri_list(database.graphs)} }} GRAPH ?g {{ {triple} }}"

    def ask(some: Sequence[str]) -> list[Row]:
        text = query(
            "quads",
            end=("?s", "?p", "?o")[place],
            iris=iri_list(some),
            triple=triple,
            tests=" && ".join(f"({test})" for test in tests),
            direction="LANGDIR(?o)" if database.is_oxigraph else '""',
        )
        return database.select_in_graphs(text, with_blank_nodes=pattern.with_blank_node)

    iris = list(filter(database.can_name, iris))
    with counting("the facts that an edit changes"):
        answers = [ask(iris)] if pattern.with_blank_node else list(in_parts(ask, iris))
    for rows in answers:
        for subject, predicate, node, text, language, direction, datatype, graph in rows:
            if not node:
                node = _literal(text, language, datatype) + (direction and f"--{direction}")
            if pattern.matches(subject, predicate, node):
                yield Quad(subject, predicate, node, graph)


def _literal(text: str, language: str, datatype: str) -> str:
    """A server may hold a language tag or a datatype that is not valid."""
    if language:
        return literal_with(text, f"@{language if is_language(language) else 'und'}")
    if not datatype:
        return literal_with(text, "")
    return literal_with(text, f"^^<{datatype if is_iri(datatype) else XSD + 'string'}>")
