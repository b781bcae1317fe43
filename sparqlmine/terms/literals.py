"""Literals as terms. Such a term is its N-Triples text: `"m"`, `"m"@en` or `"1"^^<datatype>`."""

from functools import lru_cache

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, Store, parse

_ANY = NamedNode("urn:any")


def is_literal(term: str) -> bool:
    return term[:1] == '"'


@lru_cache(1 << 12)
def parse_literal(term: str) -> Literal:
    """Raises ValueError unless the text is exactly one literal."""
    try:
        (quad,) = parse(f"{_ANY} {_ANY} {term} .", RdfFormat.N_TRIPLES)
    except (SyntaxError, ValueError):
        raise ValueError(f"{term} is not a valid literal") from None
    if not isinstance(quad.object, Literal):
        raise ValueError(f"{term} is not a literal")
    return quad.object


@lru_cache(1 << 12)
def literal_term(literal: Literal) -> str:
    """The term in the canonical form that a store gives it, in which `01` and `1` are the same."""
    store = Store()
    store.add(Quad(_ANY, _ANY, literal))
    return str(next(iter(store)).object)


def literal_parts(term: str) -> tuple[str, str]:
    """A literal's text, and its suffix as it is written: `@en-GB`, `^^<datatype>` or nothing."""
    quoted, _, suffix = term.rpartition('"')
    text = parse_literal(quoted + '"').value if "\\" in quoted else quoted[1:]
    return text, suffix


def literal_with(text: str, suffix: str) -> str:
    """The reverse of `literal_parts`."""
    return f"{Literal(text)}{suffix}"


def comparable(term: str) -> str:
    """A form in which terms are equal if a store would hold them as one. An IRI stays as it is.

    A base direction is dropped too, since mining and auditing do not read it.
    """
    if not is_literal(term):
        return term
    text, suffix = literal_parts(term)
    if not suffix.startswith("^^"):
        return literal_with(text, suffix.partition("--")[0].lower())
    return literal_term(Literal(text, datatype=NamedNode(suffix[3:-1])))
