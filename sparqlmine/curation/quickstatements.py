"""Changes as commands for QuickStatements, the tool that edits a Wikibase in bulk."""

import re
from collections.abc import Iterator, Sequence

from sparqlmine.results.edits import Change
from sparqlmine.terms.literals import is_literal, literal_parts
from sparqlmine.terms.names import XSD
from sparqlmine.terms.quads import Quad
from sparqlmine.vocabularies import wikibase

_PLAIN_TEXT = re.compile(r'[^\x00-\x1f"|]+')
"""A bar would end the value or the command, and the format has no escapes."""


def is_expressible(change: Change) -> bool:
    """Whether it concerns only a Wikibase's statements whose value is an item or a text.

    A date or a quantity has a precision or a unit, which its triple does not show.
    """
    return all(map(_command, change.quads))


def as_quickstatements(changes: Sequence[Change], *, undo: bool = False) -> Iterator[str]:
    """The commands for changes that are expressible. A leading minus removes a statement."""
    removed = sorted({_command(change.deleted) for change in changes if change.deleted})
    added = sorted({_command(quad) for change in changes for quad in change.inserted})
    if undo:
        removed, added = added, removed
    yield from (f"-{command}\n" for command in removed)
    yield from (f"{command}\n" for command in added)


def _command(quad: Quad) -> str:
    item = wikibase.ITEM.fullmatch(quad.subject)
    relation = wikibase.DIRECT_PROPERTY.fullmatch(quad.predicate)
    value = _value(quad.object)
    return f"{item[1]}\t{relation[2]}\t{value}" if item and relation and value else ""


def _value(term: str) -> str:
    if not is_literal(term):
        item = wikibase.ITEM.fullmatch(term)
        return item[1] if item else ""
    text, suffix = literal_parts(term)
    if not _PLAIN_TEXT.fullmatch(text):
        return ""
    if suffix.startswith("@"):
        return f'{suffix[1:].lower()}:"{text}"'
    return f'"{text}"' if suffix in ("", f"^^<{XSD}string>") else ""
