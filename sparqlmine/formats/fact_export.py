"""Accepted facts for the graph's owner: as a SPARQL update, or as QuickStatements for Wikidata."""

import re
from collections.abc import Iterator, Sequence

from pyoxigraph import BlankNode, NamedNode, Triple

from sparqlmine.errors import SparqlmineError
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.database import batches
from sparqlmine.sources.triples import BLANK
from sparqlmine.templates import iri_list, query
from sparqlmine.terms.literals import is_literal, parse_literal
from sparqlmine.terms.names import PREFIXES

_WIKIDATA = re.compile(
    "{wd}(Q[0-9]+) {wdt}(P[0-9]+) {wd}(Q[0-9]+)".format_map(
        {name: re.escape(space) for name, space in PREFIXES.items()}
    )
)


def as_triple(fact: Atom) -> Triple:
    def node(end: str) -> BlankNode | NamedNode:
        return BlankNode(end.removeprefix(BLANK)) if end.startswith(BLANK) else NamedNode(end)

    subject, predicate, value = fact
    return Triple(
        node(subject),
        NamedNode(predicate),
        parse_literal(value) if is_literal(value) else node(value),
    )


def as_update(facts: Sequence[Sequence[Atom]], graph: str | None) -> Iterator[str]:
    """Adds to the default graph if `graph` is None.

    Servers refuse very long operations. A fact's triples stay in one, for their blank nodes.
    """
    for number, batch in enumerate(batches(facts)):
        own = dict.fromkeys(triple for fact in batch for triple in fact)
        triples = "\n".join(f"{as_triple(triple)} ." for triple in own)
        if any(end.startswith(BLANK) for triple in own for end in triple):
            placed = f"GRAPH {iri_list([graph])} {{\n{triples}\n}}" if graph else triples
            text = query("insert_with_blank_nodes", triples=placed)
        elif graph is None:
            text = query("insert_default", triples=triples)
        else:
            text = query("insert", graph=iri_list([graph]), triples=triples)
        yield ";\n" * (number > 0) + text + "\n"


def as_quickstatements(facts: Sequence[Atom]) -> Iterator[str]:
    for fact in facts:
        if not (found := _WIKIDATA.fullmatch(" ".join(fact))):
            raise SparqlmineError(
                f"{as_triple(fact)} is no statement between Wikidata's items. "
                "Choose with --relation, or export as .ttl."
            )
        yield "\t".join(found.groups()) + "\n"
