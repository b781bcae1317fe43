"""Writes triples in any RDF format of Oxigraph's, and cuts a file of predictions down."""

from collections.abc import Iterable, Iterator, Set
from pathlib import Path

from pyoxigraph import RdfFormat, Triple, serialize

from sparqlmine.formats.files import replacing
from sparqlmine.formats.turtle import Records
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.terms.names import DEFAULT_BASE, PROV, SM

RDF_FORMATS = ("ttl", "nt", "nq", "trig", "n3", "rdf", "jsonld")


def write_rdf(triples: Iterable[Triple], target: Path, prefixes: dict[str, str]) -> None:
    syntax = RdfFormat.from_extension(target.suffix[1:].lower())
    with replacing(target) as temporary:
        serialize(triples, temporary, syntax, prefixes=prefixes)


def only_predictions(path: Path, records: Records, kept: Set[str]) -> Iterator[Triple]:
    """The named predictions with their reasons and rules, and the run and the labels."""
    dropped = set(records.of_class(SM + "Prediction")) - kept
    dropped |= {reason for name in dropped for reason in records.all(name, SM + "reason")}
    cited = {rule for name in kept for rule in records.all(name, PROV + "wasDerivedFrom")}
    dropped |= set(records.of_class(SM + "Rule")) - cited
    for quad in DataFile.at(path).quads(DEFAULT_BASE):
        if getattr(quad.subject, "value", "") not in dropped:
            yield quad.triple
