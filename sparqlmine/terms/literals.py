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
