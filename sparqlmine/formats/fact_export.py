"""Facts as operations of a SPARQL update, or as QuickStatements for Wikidata."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pyoxigraph import BlankNode, NamedNode, Triple

from sparqlmine.errors import SparqlmineError
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.database import batches
from sparqlmine.templates import iri_list, query
from sparqlmine.terms.arena import BLANK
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


def insertions(facts: Sequence[Sequence[Atom]], graph: str | None) -> Iterator[str]:
    """Servers refuse very long operations. A fact's triples stay in one, for their blank nodes."""
    for batch in batches(facts):
        own = dict.fromkeys(triple for fact in batch for triple in fact)
        has_blank = any(end.startswith(BLANK) for triple in own for end in triple)
        name = "insert_with_blank_nodes" if has_blank else "insert_data"
        yield query(name, triples=_placed(map(as_triple, own), graph))


def deletions(triples: Sequence[Atom], graph: str | None) -> Iterator[str]:
    for batch in batches(triples):
        yield query("delete_data", triples=_placed(map(as_triple, batch), graph))


def removal_of_new_nodes(triples: Iterable[Atom], graph: str | None) -> str:
    """Deletes what was inserted with blank nodes, which can only be found by their triples."""
    patterns = (
        " ".join(f"?{t.value}" if isinstance(t, BlankNode) else str(t) for t in as_triple(triple))
        for triple in dict.fromkeys(triples)
    )
    return query("delete_with_blank_nodes", triples=_placed(patterns, graph))


def _placed(triples: Iterable[object], graph: str | None) -> str:
    """In the default graph if `graph` is None."""
    text = "\n".join(f"{triple} ." for triple in triples)
    return f"GRAPH {iri_list([graph])} {{\n{text}\n}}" if graph else text


def as_quickstatements(facts: Sequence[Atom]) -> Iterator[str]:
    for fact in facts:
        if not (found := _WIKIDATA.fullmatch(" ".join(fact))):
            raise SparqlmineError(
                f"{as_triple(fact)} is no statement between Wikidata's items. "
                "Choose with --relation, or export as .ttl."
            )
        yield "\t".join(found.groups()) + "\n"
