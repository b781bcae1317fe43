"""Reads the value that a curator types for a wrong or a missing one."""

import re

from sparqlmine.errors import UsageError
from sparqlmine.results.edits import OPEN_IRI, OPEN_LITERAL, Edit
from sparqlmine.terms.datatypes import is_valid
from sparqlmine.terms.literals import is_literal, literal_parts, literal_with
from sparqlmine.terms.names import DEFAULT_BASE, Names
from sparqlmine.terms.quads import Quad

_WHOLE_LITERAL = re.compile(r'".*"(@[\w-]+|\^\^\S+)?', re.DOTALL)


def placeholder_like(term: str) -> str:
    """The term that stands for a typed value of the same kind as this one."""
    return OPEN_LITERAL + literal_parts(term)[1] if is_literal(term) else OPEN_IRI


def typed_term(typed: str, edit: Edit, names: Names) -> str:
    """The term for what the curator typed as an edit's `open_value`, if anything.

    Plain text takes the datatype or the language of the property's other values. A literal in
    quotes is taken as it is, and so is an IRI in angle brackets.
    """
    text, placeholder = typed.strip(), edit.open_value
    if not text:
        return ""
    if not placeholder:
        raise UsageError("This edit takes no value. Choose another, or leave the value empty.")
    quads = [quad for change in edit.changes for quad in change.quads]
    may_be_literal = all(quad.subject != placeholder for quad in quads)
    if may_be_literal and _WHOLE_LITERAL.fullmatch(text):
        return _checked(_literal(text, names))
    if placeholder == OPEN_IRI or (text.startswith("<") and text.endswith(">")):
        return _iri(text, quads, names)
    return _checked(literal_with(text, placeholder.removeprefix(OPEN_LITERAL)))


def _literal(text: str, names: Names) -> str:
    names.term(text)  # which refuses what is no literal
    value, suffix = literal_parts(text)
    if suffix.startswith("^^"):
        suffix = f"^^<{names.iri(suffix[2:])}>"
    return literal_with(value, suffix)


def _checked(literal: str) -> str:
    text, suffix = literal_parts(literal)
    if suffix.startswith("^^") and not is_valid(text, suffix[3:-1]):
        raise UsageError(
            f"{text!r} is no valid {Names().short(suffix[3:-1])}. Write a date like 1999-12-31 and "
            'a number like 1234.5, or give another datatype, as in "1999"^^xsd:gYear.'
        )
    return literal


def _iri(text: str, quads: list[Quad], names: Names) -> str:
    """A bare name will do only in a graph that has such names."""
    iri = names.iri(text)
    has_names = any(term.startswith(DEFAULT_BASE) for quad in quads for term in quad)
    if iri.startswith(DEFAULT_BASE) and not has_names:
        raise UsageError(
            f"{text!r} is no IRI, and the value here is an entity. Give its IRI, such as "
            "http://example.org/Linz; a label does not identify it."
        )
    return iri
