"""The change set: the sum of the edits that were accepted in one file, and nothing else."""

from collections.abc import Callable, Iterator

from sparqlmine.curation.decisions import Decision, Decisions
from sparqlmine.curation.sparql_update import comment, update_text
from sparqlmine.errors import UsageError
from sparqlmine.results.edit_wording import change_in_words
from sparqlmine.results.edits import Change, Edit
from sparqlmine.terms.graph_choice import DEFAULT_GRAPH
from sparqlmine.terms.quads import UNKNOWN_GRAPH, Quad, fact_key

_MOST_LISTED = 20


class ChangeSet:
    """`changes` are those that an update makes, and `by_hand` those that it cannot."""

    def __init__(self, decisions: Decisions) -> None:
        self._wording = decisions.wording
        self._notes = [f"Left out {why}: {n:,}." for why, n in (+decisions.left_out).items()]
        changes = self._without_clashes(decisions.accepted)
        self.changes = [change for change in changes if not change.by_hand]
        self.by_hand = [change for change in changes if change.by_hand]

    def _without_clashes(self, decisions: list[Decision]) -> list[Change]:
        """A quad that two cards delete gets only one replacement, or it would have two values.

        The card that is about this very quad decides, and between two such the later verdict.
        """
        ranked = [
            (fact_key(change.quads[0]) == fact_key(edit.changes[0].quads[0]), verdict.time, change)
            for verdict, edit in decisions
            for change in edit.changes
        ]
        chosen: dict[object, Change] = {}
        clashes = set()
        for *_, change in sorted(ranked, key=lambda one: one[:2]):
            key = change.deleted or change.inserted
            if key in chosen and chosen[key].inserted != change.inserted:
                clashes.add(key)
            chosen[key] = change
        if clashes:
            self._notes.append(
                f"Facts that two cards change in different ways: {len(clashes):,}. Each follows "
                "the card that is about it, or else the later verdict."
            )
        return sorted(chosen.values(), key=lambda change: change.quads)

    @property
    def deleted(self) -> list[Quad]:
        return [change.deleted for change in self.changes if change.deleted]

    @property
    def added(self) -> list[tuple[Quad, ...]]:
        """The quads of each added fact. That of a named path has several."""
        return list(dict.fromkeys(change.inserted for change in self.changes if change.inserted))

    @property
    def graphs(self) -> set[str]:
        return {quad.graph for change in self.changes for quad in change.quads}

    @property
    def work_by_hand(self) -> list[str]:
        return [change_in_words(change, self._wording) for change in self.by_hand]

    @property
    def notes(self) -> list[str]:
        """What is not in the update, and why."""
        if not self.by_hand:
            return list(self._notes)
        work = [f"  {line}" for line in self.work_by_hand[:_MOST_LISTED]]
        if len(self.by_hand) > _MOST_LISTED:
            work.append("  and more, which a .ru file lists in its comments")
        return [*self._notes, f"Changes to make by hand: {len(self.by_hand):,}.", *work]

    def keep_one_side(self, *, insertions: bool) -> None:
        """Drop the deletions, or else the insertions."""

        def side(changes: list[Change]) -> list[Change]:
            if not insertions:
                return [one._replace(inserted=()) for one in changes if one.deleted]
            return [_without_deletion(one) for one in changes if one.inserted]

        self.changes = side(self.changes)
        self.by_hand = side(self.by_hand)

    def leave_to_hand(self, is_possible: Callable[[Change], bool]) -> None:
        """Move the changes that a format cannot express to `by_hand`."""
        self.by_hand += [change for change in self.changes if not is_possible(change)]
        self.changes = list(filter(is_possible, self.changes))

    def plain_quads(self) -> list[Quad]:
        """One side as data, with all the triples along a path. A file cannot name a stated blank
        node, so its changes are left to do by hand."""
        self.leave_to_hand(_has_no_stated_blank_node)
        quads: set[Quad] = set()
        for change in self.changes:
            quads.update(change.quads)
            quads.update(change.where)
        return sorted(quads)

    def update(self, graph: str | None, *, undo: bool = False) -> Iterator[str]:
        """The text of a SPARQL update. `graph` is the target where the source had no graph."""
        target = self._target(graph)

        def placed(term: str) -> str:
            return target if term in ("", UNKNOWN_GRAPH) else term

        changes = Edit(tuple(self.changes)).renamed(placed).changes
        work = [] if undo else [comment(f"By hand: {line}") for line in self.work_by_hand]
        return iter([*work, *update_text(changes, undo=undo)])

    def _target(self, graph: str | None) -> str:
        graphs = self.graphs
        if graph is None and UNKNOWN_GRAPH in graphs:
            raise UsageError(
                "These cards do not record which graph holds their facts. "
                "Add --graph IRI, or --graph default."
            )
        target = "" if graph in (None, DEFAULT_GRAPH) else str(graph)
        if graph is not None and graphs.isdisjoint(("", UNKNOWN_GRAPH)) and graphs - {target}:
            raise UsageError(
                "Each change goes to the named graph that its card records, such as "
                f"<{min(graphs - {target})}>. Drop --graph."
            )
        return target


def _has_no_stated_blank_node(change: Change) -> bool:
    stated = (*change.where, change.deleted) if change.deleted else change.where
    return not any(quad.blank_nodes for quad in stated)


def _without_deletion(change: Change) -> Change:
    """A blank node may be singled out only by the quad that now stays."""
    if change.deleted and change.deleted.blank_nodes:
        change = change._replace(where=(*change.where, change.deleted))
    return change._replace(deleted=None)
