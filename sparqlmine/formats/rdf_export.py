"""Writes triples in any RDF format, and cuts a file of predictions down."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from pyoxigraph import NamedNode, RdfFormat, Triple, parse, serialize

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.turtle import STATEMENT_CLASSES, Prefixes, Records, declarations
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.terms.names import DEFAULT_BASE, PROV, SM
from sparqlmine.terms.quads import UNKNOWN_GRAPH, Quad, term_text

RDF_FORMATS = ("ttl", "nt", "nq", "trig", "n3", "rdf", "jsonld")
_XML_NAME_AT_END = re.compile(r"[/#:](?:[^/#:]*[^\w.-])?[\d.-]*[^\W\d][\w.-]*$")


def rdf_text(quads: Sequence[Quad], format: str, prefixes: Mapping[str, str]) -> Iterable[str]:
    """The text of a file in one of RDF_FORMATS. Only N-Quads and TriG keep the graphs.

    Oxigraph writes only RDF/XML and JSON-LD, since it would alter the literals, and since other
    programs misread the escapes in its prefixed names.
    """
    keeps_graphs = format in ("nq", "trig")
    placed = (
        quad if keeps_graphs and quad.graph != UNKNOWN_GRAPH else quad._replace(graph="")
        for quad in quads
    )
    quads = list(dict.fromkeys(placed))
    if format in ("ttl", "trig", "n3"):
        return _turtle(quads, prefixes)
    lines = [" ".join(map(term_text, filter(None, quad))) + " .\n" for quad in quads]
    if format in ("nt", "nq"):
        return lines
    if format == "rdf":
        for predicate in {quad.predicate for quad in quads}:
            if not _XML_NAME_AT_END.search(predicate):
                raise SparqlmineError(
                    f"RDF/XML cannot hold the property <{predicate}>, which does not end in an XML "
                    "name. Export as .ttl or .nt."
                )
    parsed = parse("".join(lines), RdfFormat.N_TRIPLES, lenient=True)
    text = (serialize(parsed, format=RdfFormat.from_extension(format)) or b"").decode().rstrip()
    # The checksum that ends the file closes this object.
    return [f'{{"@graph": {text}\n' if format == "jsonld" else f"{text}\n"]


def _turtle(quads: Sequence[Quad], known: Mapping[str, str]) -> Iterator[str]:
    iris = {term for quad in quads for term in quad if term and term_text(term) != term}
    prefixes = Prefixes(known, iris)

    def text(term: str) -> str:
        return prefixes.term(term) if term in iris else term

    yield declarations(prefixes.used)
    for graph, in_graph in groupby(sorted(quads, key=attrgetter("graph")), attrgetter("graph")):
        if graph:
            yield f"\n{text(graph)} {{"
        for subject, about in groupby(in_graph, attrgetter("subject")):
            properties = (f"{text(quad.predicate)} {text(quad.object)}" for quad in about)
            yield f"\n{text(subject)} " + " ;\n    ".join(properties) + " .\n"
        if graph:
            yield "}\n"


def only_predictions(path: Path, records: Records, kept: Set[str]) -> Iterator[Triple]:
    """The named predictions with their reasons and rules, and the run and the labels."""
    dropped = set(records.of_class(*STATEMENT_CLASSES, SM + "CheckedTriple")) - kept
    dropped |= {reason for name in dropped for reason in records.all(name, SM + "reason")}
    cited = {rule for name in kept for rule in records.all(name, PROV + "wasDerivedFrom")}
    dropped |= set(records.of_class(SM + "Rule")) - cited
    for quad in DataFile.at(path).quads(DEFAULT_BASE):
        if getattr(quad.subject, "value", "") not in dropped:
            yield quad.triple


def as_quad(triple: Triple) -> Quad:
    """One of Oxigraph's triples, with its terms as text."""
    subject, predicate, value = (
        term.value if isinstance(term, NamedNode) else str(term) for term in triple
    )
    return Quad(subject, predicate, value)
