"""An edit as the page shows it: a title and a small diff."""

import hashlib

from sparqlmine.curation.page.listing import Json
from sparqlmine.formats.predictions.edit_text import edits_text, terms_text
from sparqlmine.results.edit_wording import changes_shown, lines_of
from sparqlmine.results.edits import OPEN_IRI, OPEN_LITERAL, Edit
from sparqlmine.results.record import DUPLICATE, MISSING, Claim
from sparqlmine.results.wording import Wording
from sparqlmine.terms.quads import fact_key


def name_of(edit: Edit) -> str:
    """What the page sends to choose this edit. An edit that has changed has another name."""
    return hashlib.sha256(edits_text([edit]).encode()).hexdigest()[:16]


def edit_view(edit: Edit, claim: Claim, wording: Wording, *, whole: bool = False) -> Json:
    """Unless the `whole` edit is wanted, `more` counts the changes that are not listed."""
    changes = edit.changes if whole else changes_shown(edit)
    lines = [
        {
            "verb": line.verb,
            "labels": line.labels,
            "graph": line.graph,
            "text": terms_text(line.quad),
            "change": number,
            "by_hand": change.by_hand,
            "open": _open_end(line.quad.triple),
        }
        for number, change in enumerate(changes)
        for line in lines_of(change, wording)
    ]
    return {
        "name": name_of(edit),
        "title": _title(edit, claim),
        "lines": lines,
        "more": len(edit.changes) - len(changes),
        "deletes": len(edit.deletes),
        "inserts": len(edit.inserts),
        "by_hand": len(edit.by_hand),
        "hint": _hint(edit.open_value, wording),
    }


def _open_end(triple: tuple[str, str, str]) -> int | None:
    """The place of the term that the curator may type."""
    is_open = [term.startswith((OPEN_IRI, OPEN_LITERAL)) for term in triple]
    return is_open.index(True) if any(is_open) else None


def _title(edit: Edit, claim: Claim) -> str:
    if not edit.changes:
        return "Confirm the fault, and change nothing"
    first = edit.changes[0].deleted
    if first is None:
        titles = {DUPLICATE: "Declare them the same", MISSING: "Add the value, if you know it"}
        return titles.get(claim.kind, "Add it")
    deleted = {fact_key(change.deleted) for change in edit.changes if change.deleted}
    is_one_fact = len({frozenset(fact[::2]) for fact in deleted}) == 1  # with its twins
    is_swap = len(deleted) == 2 and len({fact[0] for fact in deleted}) == 1
    what = "it" if is_one_fact or is_swap else f"all {len(deleted):,}"
    if not edit.is_deletion:
        return f"Mend {what}"
    if fact_key(first) != claim.fact:
        return "This fact is wrong instead"
    return f"Delete {what}, or type the right value" if edit.open_value else f"Delete {what}"


def _hint(open_value: str, wording: Wording) -> str:
    """What kind of value to type."""
    suffix = open_value.removeprefix(OPEN_LITERAL)
    if open_value == OPEN_IRI:
        return "an IRI"
    if suffix.startswith("^^"):
        return f"a value of {wording.names.short(suffix[3:-1])}"
    return f"a text {suffix}".strip() if open_value else ""
