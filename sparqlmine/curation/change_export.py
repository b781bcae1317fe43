"""A change set as the text of a file, for `export` and for the review page alike."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sparqlmine.curation.change_set import ChangeSet
from sparqlmine.curation.decisions import Decisions
from sparqlmine.curation.quickstatements import as_quickstatements, is_expressible
from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats.files import csv_text
from sparqlmine.formats.rdf_export import RDF_FORMATS, rdf_text
from sparqlmine.terms.names import DEFAULT_BASE, PREFIXES
from sparqlmine.terms.quads import UNKNOWN_GRAPH, Quad

UPDATE_FORMATS = ("ru", "qs")
"""These can hold the whole change set. Any other format holds one of its two sides."""
CHANGE_FORMATS = (*RDF_FORMATS, "csv", *UPDATE_FORMATS)
INSERTIONS, DELETIONS = "accepted fact", "wrong fact"


class ChangeFile(NamedTuple):
    """The text of a file of changes, and what to tell the user about it."""

    text: Iterable[str]
    what: str
    size: int
    notes: list[str]


def change_file(
    decisions: Decisions,
    format: str,
    *,
    side: str = "",
    undo: bool = False,
    graph: str | None = None,
    prefixes: Mapping[str, str] = PREFIXES,
) -> ChangeFile:
    """`side` is INSERTIONS or DELETIONS, for a file that is to hold only those."""
    changes = ChangeSet(decisions)
    notes = []
    if format not in UPDATE_FORMATS:
        side = side or INSERTIONS
    if side == INSERTIONS and changes.deleted:
        notes.append(
            f"The facts to delete ({len(changes.deleted):,}) are not in it. --wrong exports them."
        )
    replaced = sum(1 for change in changes.changes if change.deleted and change.inserted)
    if side == DELETIONS and replaced:
        notes.append(f"Of these, {replaced:,} have a replacement, which --accepted exports.")
    if side:
        changes.keep_one_side(insertions=side == INSERTIONS)
    if side != DELETIONS and not changes.changes:
        _require_known_paths(decisions)
    if format == "ru":
        text: Iterable[str] = changes.update(graph, undo=undo)
    elif format == "qs":
        text = _quickstatements(changes, undo)
    elif format == "csv":
        text = _table(changes.plain_quads())
    else:
        text = rdf_text(changes.plain_quads(), format, prefixes)
    added, deleted = len(changes.added), len(changes.deleted)
    if format in UPDATE_FORMATS:
        does = "It undoes the update that" if undo else "It"
        notes.append(f"{does} adds {added:,} and deletes {deleted:,}.")
    iris = (term for change in changes.changes for quad in change.quads for term in quad)
    notes = [*note_on_base(iris), *changes.notes, *notes]
    return ChangeFile(text, side or "change", added + deleted, notes)


def note_on_base(iris: Iterable[str]) -> list[str]:
    """A note if any of the IRIs was made from a bare name, which the user's graph may not have."""
    made = [iri for iri in iris if iri.startswith(DEFAULT_BASE)]
    note = (
        "The source had bare names or relative IRIs, which are exported like <{}>. If your graph "
        "has other IRIs for them, run again from the source with --base."
    )
    return [note.format(min(made))] if made else []


def require_one_review(decisions: Decisions) -> None:
    """Refuse an update of verdicts from several rounds, since its undo would reverse them all."""
    if len({decision.verdict.cards for decision in decisions.accepted}) > 1:
        raise UsageError(
            "These verdicts were given on several files of predictions or findings, and some may "
            "have been applied already. Export one of those files, with this one as --verdicts."
        )


def _require_known_paths(decisions: Decisions) -> None:
    """Refuse a file that would be empty because the nodes on a path are not known."""
    for verdict, edit in decisions.accepted:
        if edit.by_hand and decisions.is_of_a_path(verdict):
            subject, relation, value = map(decisions.wording.names.short, verdict.claim.fact)
            raise SparqlmineError(
                f"{relation} stands for a path, and the nodes on it between {subject} and {value} "
                "are not known. New ones cannot be made up where the graph shares them among "
                "subjects. Add this fact by hand."
            )


def _quickstatements(changes: ChangeSet, undo: bool) -> Iterable[str]:
    was_empty = not changes.changes
    changes.leave_to_hand(is_expressible)
    if not (changes.changes or was_empty):
        raise SparqlmineError(
            "QuickStatements is for Wikidata's items or another Wikibase's, with an item or a "
            f"text as the value, and cannot {changes.work_by_hand[-1]}. Export as .ru."
        )
    return as_quickstatements(changes.changes, undo=undo)


def _table(quads: list[Quad]) -> Iterable[str]:
    """It has a column for the graph only if there are named ones."""
    if all(quad.graph in ("", UNKNOWN_GRAPH) for quad in quads):
        return csv_text(Quad._fields[:3], dict.fromkeys(quad.triple for quad in quads))
    return csv_text(Quad._fields, quads)
