"""An edit: the quads that accepting a prediction or a finding deletes and inserts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sparqlmine.terms.quads import Quad, fact_key

OPEN_IRI, OPEN_LITERAL = "?iri", "?text"
"""These stand for a value that the curator may type. A literal's suffix follows the second."""

Key = tuple[str, str, str]


class Change(NamedTuple):
    """A deletion, an insertion, or a deletion with the insertion that replaces it."""

    deleted: Quad | None = None
    inserted: tuple[Quad, ...] = ()
    """Several only for the triples along a named path."""
    where: tuple[Quad, ...] = ()
    """Stated quads that single out its blank nodes, or that are the first steps of its path."""
    beside: tuple[Quad, ...] = ()
    """If it takes a typed value, the values that are stated already."""
    by_hand: bool = False
    """No update can make this change, so an export lists it as work to do by hand."""

    @property
    def quads(self) -> tuple[Quad, ...]:
        """The deleted quad, if there is one, and then the inserted ones."""
        return (self.deleted, *self.inserted) if self.deleted else self.inserted

    @property
    def key(self) -> tuple[Key | None, ...]:
        """What it changes, whatever the graph and however the literals are written."""
        inserted = (fact_key(quad) for quad in self.inserted if not _open_term(quad))
        return (self.deleted and fact_key(self.deleted), *inserted)


@dataclass(frozen=True)
class Edit:
    """The changes that one verdict makes. An edit with none only confirms a fault."""

    changes: tuple[Change, ...] = ()

    @property
    def deletes(self) -> list[Quad]:
        """The quads that a change set deletes for it."""
        return [one.deleted for one in self.changes if one.deleted and not one.by_hand]

    @property
    def inserts(self) -> list[Quad]:
        """The quads that a change set inserts for it, unless the curator types a value."""
        automatic = (one for one in self.with_value("").changes if not one.by_hand)
        return [quad for change in automatic for quad in change.inserted]

    @property
    def by_hand(self) -> list[Change]:
        """The changes that no update can make."""
        return [change for change in self.changes if change.by_hand]

    @property
    def is_deletion(self) -> bool:
        """Whether it deletes something, and inserts nothing unless the curator types a value."""
        changes = self.with_value("").changes
        return bool(changes) and not any(change.inserted for change in changes)

    @property
    def open_value(self) -> str:
        """The term that stands for a typed value, or an empty string if the edit takes none."""
        terms = (_open_term(quad) for change in self.changes for quad in change.inserted)
        return next(filter(None, terms), "")

    @property
    def signature(self) -> tuple[Key | None, ...]:
        """The key of its first change.

        It tells a card's edits apart, and stays the same if a later run finds more of a fault.
        """
        return self.changes[0].key if self.changes else (None,)

    def keeping(self, is_kept: Callable[[Change], bool]) -> "Edit":
        """Only the changes that pass a test."""
        return Edit(tuple(filter(is_kept, self.changes)))

    def limited_to(self, seen: "Edit") -> "Edit":
        """Only the changes that another edit has too."""
        known = {change.key for change in seen.changes}
        return self.keeping(lambda change: change.key in known)

    def with_value(self, value: str) -> "Edit":
        """With a term in place of `open_value`, or without that insertion if `value` is empty.

        A value that is stated already is not inserted, since an undo would then delete it.
        """
        placeholder = self.open_value
        if not placeholder:
            return self
        stated = {fact_key(quad) for change in self.changes for quad in change.beside}
        changes = []
        for change in self.changes:
            inserted = []
            for quad in change.inserted:
                filled = Quad(*(value if term == placeholder else term for term in quad))
                if filled == quad or (value and fact_key(filled) not in stated):
                    inserted.append(filled)
            if change.deleted or inserted:
                changes.append(change._replace(inserted=tuple(inserted), beside=()))
        return Edit(tuple(changes))

    def renamed(self, name_of: Callable[[str], str]) -> "Edit":
        """With another name for each term."""

        def renamed(quads: Iterable[Quad]) -> tuple[Quad, ...]:
            return tuple(Quad(*map(name_of, quad)) for quad in quads)

        changes = []
        for deleted, inserted, where, beside, by_hand in self.changes:
            deleted = deleted and renamed([deleted])[0]
            parts = renamed(inserted), renamed(where), renamed(beside)
            changes.append(Change(deleted, *parts, by_hand))
        return Edit(tuple(changes))


def deletion_of(quads: Iterable[Quad], *, by_hand: bool = False) -> Edit:
    """The edit that deletes these quads."""
    return Edit(tuple(Change(quad, by_hand=by_hand) for quad in quads))


def _open_term(quad: Quad) -> str:
    for term in (quad.object, quad.subject):
        if term.startswith((OPEN_IRI, OPEN_LITERAL)):
            return term
    return ""
