"""Reads the files of `--verdicts`."""

import os

from sparqlmine.curation.history import VerdictHistory
from sparqlmine.formats.verdicts.verdict import ACCEPTED, REJECTED
from sparqlmine.model.teacher import Label, Teacher
from sparqlmine.options.values import Files, paths_in


class Teaching(Teacher):
    """A `Teacher` with the verdicts that stand in some files."""

    def __init__(self, given: Files | None) -> None:
        self.files = paths_in(given if isinstance(given, str | os.PathLike) else list(given or ()))
        history = VerdictHistory(self.files)
        self.refused = history.refused_facts()
        """The facts that a run must not propose again."""
        labels = {
            claim: Label(standing.outcome == ACCEPTED, was_read=not standing.decisive.unread)
            for claim, standing in history.standing.items()
            if standing.outcome in (ACCEPTED, REJECTED)
        }
        super().__init__(labels)
        if self.files:
            self.notes.append(history.note)
