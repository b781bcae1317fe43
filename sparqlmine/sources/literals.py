"""Reads the triples that have a literal, in a second pass that only some jobs make."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from pyoxigraph import Literal, NamedNode, Quad

from sparqlmine.errors import EndpointError, TooHeavyError
from sparqlmine.runtime.parallel import run_tasks
from sparqlmine.runtime.templates import iri_list, query
from sparqlmine.sources.database import Row, batches
from sparqlmine.sources.endpoint.database import EndpointDatabase
from sparqlmine.sources.faults import Faults
from sparqlmine.sources.query_splitting import in_parts
from sparqlmine.terms.names import XSD, is_iri, is_language

_BATCHES_AT_A_TIME = 64


class LiteralTriple(NamedTuple):
    subject: str
    predicate: str
    text: str
    language: str
    datatype: str

    @property
    def literal(self) -> Literal:
        """A server may hold a language tag or a datatype that is not valid."""
        if self.language:
            language = self.language if is_language(self.language) else "und"
            return Literal(self.text, language=language)
        datatype = self.datatype if is_iri(self.datatype) else XSD + "string"
        return Literal(self.text, datatype=NamedNode(datatype))


def language_fits(tag: str, language: str) -> bool:
    """Whether a literal is in the wanted language, in a regional form of it, or in none."""
    return tag.lower().partition("-")[0] in ("", "mul", language.lower().partition("-")[0])


def language_test(language: str) -> str:
    """The same as `language_fits`, as a SPARQL test of ?o."""
    main = Literal(language.partition("-")[0])
    return f'(LANG(?o) = "" || LANG(?o) = "mul" || LANGMATCHES(LANG(?o), {main}))'


def literals_among(
    quads: Iterable[Quad], predicates: Collection[str], faults: Faults
) -> Iterator[LiteralTriple]:
    """The literals of some predicates, apart from those of blank nodes."""
    for quad in quads:
        if type(value := quad.object) is Literal and type(subject := quad.subject) is NamedNode:
            predicate = quad.predicate.value
            if predicate in predicates or (predicate := faults.valid(predicate)) in predicates:
                iri, language = faults.valid(subject.value), value.language or ""
                yield LiteralTriple(iri, predicate, value.value, language, value.datatype.value)


def endpoint_literals(
    database: EndpointDatabase, end: str, iris: Iterable[str], wanted: str
) -> Iterator[LiteralTriple]:
    """The literals whose `end` (?s or ?p) is one of the IRIs, and that pass the test `wanted`."""

    def ask(some: Sequence[str]) -> list[Row]:
        return database.select(query("literals", end=end, iris=iri_list(some), wanted=wanted))

    def work(batch: Sequence[str]) -> list[Row]:
        try:
            return [row for rows in in_parts(ask, batch) for row in rows]
        except TooHeavyError as error:
            raise EndpointError(
                f"Could not read the literals: {error} "
                "Give a larger --timeout, or --exclude their properties."
            ) from None

    parts = list(batches(list(filter(database.can_name, iris))))
    jobs = database.client.connection.connections
    for some in batches(parts, _BATCHES_AT_A_TIME):
        for rows in run_tasks(work, some, jobs, "Reading literals"):
            yield from map(LiteralTriple._make, rows)
