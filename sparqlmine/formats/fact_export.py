"""Accepted facts for the graph's owner: as a SPARQL update, or as QuickStatements for Wikidata."""

import re
from collections.abc import Iterator, Sequence

from sparqlmine.errors import SparqlmineError
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.database import batches
from sparqlmine.templates import iri_list, query
from sparqlmine.terms.names import PREFIXES

_WIKIDATA = re.compile(
    "{wd}(Q[0-9]+) {wdt}(P[0-9]+) {wd}(Q[0-9]+)".format_map(
        {name: re.escape(space) for name, space in PREFIXES.items()}
    )
)


def as_update(facts: Sequence[Atom], graph: str | None) -> Iterator[str]:
    """Into the default graph if `graph` is None. Servers refuse very long operations."""
    for number, batch in enumerate(batches(facts)):
        triples = "\n".join(f"{iri_list(fact)} ." for fact in batch)
        if graph is None:
            text = query("insert_default", triples=triples)
        else:
            text = query("insert", graph=iri_list([graph]), triples=triples)
        yield ";\n" * (number > 0) + text + "\n"


def as_quickstatements(facts: Sequence[Atom]) -> Iterator[str]:
    for fact in facts:
        if not (found := _WIKIDATA.fullmatch(" ".join(fact))):
            raise SparqlmineError(
                f"{iri_list(fact)} is no statement between Wikidata's items. "
                "Choose with --relation, or export as .ttl."
            )
        yield "\t".join(found.groups()) + "\n"
