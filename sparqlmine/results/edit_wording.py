"""Edits in words, with labels in place of IRIs."""

from typing import NamedTuple

from sparqlmine.results.edits import OPEN_IRI, OPEN_LITERAL, Change, Edit
from sparqlmine.results.wording import Wording
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.literals import is_literal
from sparqlmine.terms.quads import UNKNOWN_GRAPH, Quad

_MOST_SHOWN = 4


class Line(NamedTuple):
    """One quad of a change."""

    verb: str
    """`delete` or `insert`."""
    labels: tuple[str, ...]
    graph: str
    """Empty for the default graph."""
    quad: Quad


def changes_shown(edit: Edit) -> tuple[Change, ...]:
    """The changes that a card shows before it is unfolded. It only counts the others."""
    return edit.changes[:_MOST_SHOWN]


def lines_of(change: Change, wording: Wording) -> list[Line]:
    """A literal is shown whole. So is an IRI, if its label would hide what the change is."""

    def label(term: str, place: int) -> str:
        if term.startswith((OPEN_IRI, OPEN_LITERAL)):
            return "?"
        if is_literal(term):
            return wording.names.short(term)
        if term.startswith(BLANK) and term not in wording.labels:
            return "a blank node" if change.deleted or change.where else "a new blank node"
        return wording.relation(term) if place == 1 else wording.entity(term)

    def shown(term: str, place: int) -> str:
        others = {quad[place] for quad in change.quads} - {term}
        is_hidden = change.deleted and any(
            label(other, place) == label(term, place) for other in others
        )
        return f"<{term}>" if is_hidden else label(term, place)

    lines: list[Line] = []
    for quad in change.quads:
        verb = "delete" if change.deleted and not lines else "insert"
        labels = tuple(shown(term, place) for place, term in enumerate(quad.triple))
        is_named = quad.graph not in ("", UNKNOWN_GRAPH)
        lines.append(Line(verb, labels, wording.names.short(quad.graph) if is_named else "", quad))
    return lines


def change_in_words(change: Change, wording: Wording) -> str:
    """Such as `delete Linz → code → "AT0LNZ", and insert Linz → code → "ATLNZ"`."""
    parts = []
    for verb, labels, graph, _ in lines_of(change, wording):
        parts.append(f"{verb} {' → '.join(labels)}" + (f" in {graph}" if graph else ""))
    return ", and ".join(parts)
