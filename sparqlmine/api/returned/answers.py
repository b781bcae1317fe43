"""Given triples and the answers to questions, as `predict` returns them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from sparqlmine.api.returned.predictions import Predictions
from sparqlmine.api.returned.rules import Rules
from sparqlmine.formats.predictions.table import ANSWER_COLUMNS
from sparqlmine.formats.predictions.writing import Run
from sparqlmine.formats.turtle import minted
from sparqlmine.model.saving import Learned
from sparqlmine.results.naming import Naming
from sparqlmine.results.proposals import Proposals
from sparqlmine.results.record import NEW, SOUGHT, STATED, Prediction, Reason
from sparqlmine.results.wording import Wording
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.source import Sources


class Row(NamedTuple):
    """What belongs to a row of the result and not to its triple, which other rows may share."""

    number: int
    triple: Atom
    status: str
    note: str
    """A remark or, for a triple that was not scored, its reason."""
    rank: int = 1
    share: float | None = None


class Answers(Predictions):
    """A record for each given triple and each answer, in the order of the rows that asked."""

    columns = ANSWER_COLUMNS

    def __init__(
        self,
        proposals: Proposals,
        rules: Rules,
        run: Run,
        learned: Learned | None,
        rows: list[Row],
        table: Sources | None,
    ) -> None:
        run = replace(run, name=minted("run", run.name, *map(str, rows)))
        self._listed = rows
        self._table = table
        self._places = {triple: place for place, triple in enumerate(proposals.in_order())}
        super().__init__(proposals, rules, run, learned)

    def _worded(self, wording: Wording, places: slice = slice(None)) -> Iterator[Prediction]:
        return self._records(self._listed[places], wording)

    def strongest(self, count: int) -> list[Prediction]:
        """The first records that are no repairs, in the order of the rows."""
        return list(islice((one for one in self if not one.repair), count))

    def __len__(self) -> int:
        return len(self._listed)

    def _as_turtle(self, records: Iterable[Prediction], run: Run) -> Iterator[str]:
        """A question that has no answer is no statement."""
        return super()._as_turtle((one for one in records if SOUGHT not in one.triple), run)

    def _to_write_back(self) -> Iterator[str]:
        new = [row for row in self._listed if row.status == NEW]
        return self._as_turtle(self._editor.with_edits(self._records(new, self.wording)), self.run)

    @cached_property
    def _naming(self) -> Naming:
        return Naming(self.graph.sources, self.graph.names, self._table)

    def _records(self, rows: list[Row], wording: Wording) -> Iterator[Prediction]:
        scorer = self.run.scorer
        command = self.run.command
        places = [self._places[row.triple] for row in rows if row.status in (NEW, STATED)]
        scored = self._proposals.predictions(
            wording, scorer, command, self._routes, np.array(places, int)
        )
        for number, triple, status, note, rank, share in rows:
            fields: dict[str, Any] = {"row": number, "status": status, "rank": rank, "share": share}
            if status in (NEW, STATED):
                one = next(scored)
                yield replace(one, evidence=(*filter(None, [note]), *one.evidence), **fields)
            else:
                fields |= {"scorer": scorer, "command": command, "reasons": (Reason(note),)}
                yield wording.prediction(triple, (), 0, 0.0, **fields)
