"""Writes triples in any RDF format, and cuts a file of predictions down."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import groupby
from pathlib import Path
from typing import Any

from pyoxigraph import NamedNode, RdfFormat, Triple, serialize

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.files import write_text
from sparqlmine.formats.turtle import STATEMENT_CLASSES, Prefixes, Records, declarations
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.terms.names import DEFAULT_BASE, PROV, SM

RDF_FORMATS = ("ttl", "nt", "nq", "trig", "n3", "rdf", "jsonld")
_XML_NAME_AT_END = re.compile(r"[/#:](?:[^/#:]*[^\w.-])?[\d.-]*[^\W\d][\w.-]*$")


def write_rdf(
    triples: Sequence[Triple], target: Path, prefixes: Mapping[str, str], kind: str
) -> None:
    """Oxigraph is given no prefixes, since other programs misread the escapes in its names."""
    format = target.suffix[1:].lower()
    if format in ("ttl", "trig", "n3"):
        write_text(target, _turtle(triples, prefixes), kind)
        return
    if format == "rdf":
        for predicate in {triple.predicate.value for triple in triples}:
            if not _XML_NAME_AT_END.search(predicate):
                raise SparqlmineError(
                    f"RDF/XML cannot hold the property <{predicate}>, which does not end in an XML "
                    "name. Export as .ttl or .nt."
                )
    text = (serialize(triples, format=RdfFormat.from_extension(format)) or b"").decode()
    # The checksum that ends the file closes this object.
    write_text(target, ['{"@graph": ' * (format == "jsonld"), text.rstrip(), "\n"], kind)


def _turtle(triples: Sequence[Triple], known: Mapping[str, str]) -> Iterator[str]:
    iris = {term.value for triple in triples for term in triple if isinstance(term, NamedNode)}
    prefixes = Prefixes(known, iris)

    def text(term: Any) -> str:
        return prefixes.term(term.value) if isinstance(term, NamedNode) else str(term)

    yield declarations(prefixes.used)
    for subject, own in groupby(triples, lambda triple: triple.subject):
        properties = (f"{text(triple.predicate)} {text(triple.object)}" for triple in own)
        yield f"\n{text(subject)} " + " ;\n    ".join(properties) + " .\n"


def only_predictions(path: Path, records: Records, kept: Set[str]) -> Iterator[Triple]:
    """The named predictions with their reasons and rules, and the run and the labels."""
    dropped = set(records.of_class(*STATEMENT_CLASSES, SM + "CheckedTriple")) - kept
    dropped |= {reason for name in dropped for reason in records.all(name, SM + "reason")}
    cited = {rule for name in kept for rule in records.all(name, PROV + "wasDerivedFrom")}
    dropped |= set(records.of_class(SM + "Rule")) - cited
    for quad in DataFile.at(path).quads(DEFAULT_BASE):
        if getattr(quad.subject, "value", "") not in dropped:
            yield quad.triple
