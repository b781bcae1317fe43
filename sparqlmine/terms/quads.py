"""A triple with its graph, in which each term is text, exactly as the source writes it."""

from typing import NamedTuple

from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import comparable, is_literal

UNKNOWN_GRAPH = "?"
"""The graph of a quad from a pipe, or from a file that did not yet record graphs."""


class Quad(NamedTuple):
    """A triple in a graph. A term is an IRI, a blank node such as `_:b1`, or a literal.

    A literal is its N-Triples text, with its own lexical form, datatype, language tag and base
    direction.
    """

    subject: str
    predicate: str
    object: str
    graph: str = ""
    """The IRI of a named graph, or an empty string for the default graph."""

    @property
    def triple(self) -> tuple[str, str, str]:
        return self.subject, self.predicate, self.object

    @property
    def blank_nodes(self) -> list[str]:
        return [end for end in (self.subject, self.object) if end.startswith(BLANK)]


def fact_key(fact: tuple[str, ...]) -> tuple[str, str, str]:
    """A key that is the same for all ways to write one fact, in any graph."""
    return fact[0], fact[1], comparable(fact[2])


def term_text(term: str) -> str:
    """A term as N-Triples writes it."""
    return term if is_literal(term) or term.startswith(BLANK) else f"<{term}>"
