"""All the verdicts on a set of predictions, from whichever files and sheets hold them."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats.overwriting import is_unchanged
from sparqlmine.formats.predictions.reading import PredictionFile
from sparqlmine.formats.predictions.spreadsheets import is_sheet
from sparqlmine.formats.verdicts.file import Sample, VerdictFile, beside, file_state
from sparqlmine.formats.verdicts.sheet import VerdictSheet
from sparqlmine.formats.verdicts.verdict import ACCEPTED, NEVER, REJECTED, SUFFIX, Standing, Verdict
from sparqlmine.results.record import WRONG, Claim
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.sources.files.table import Table
from sparqlmine.terms.quads import fact_key

_BY_TIME = attrgetter("time")


class VerdictHistory:
    """`standing` has what holds for each claim, as of the last `refresh` or change."""

    def __init__(self, paths: Iterable[Path], destination: Path | None = None) -> None:
        """The `paths` must exist. `destination` takes new verdicts, and is made with the first."""
        self._sources: dict[Path, VerdictFile | VerdictSheet] = {}
        for path in paths:
            self._include(_source(DataFile.at(path).path, "verdict"))
        self.destination = destination
        if destination:
            self._include(VerdictFile(destination))
        self.standing: dict[Claim, Standing] = {}
        self.changed: set[Claim] = set()
        """The claims whose standing may have changed. Whoever watches them clears this."""
        self._waiting: set[Claim] = set()
        self._last = NEVER
        self.refresh()

    @property
    def note(self) -> str:
        """Says which files were read."""
        read = [
            f"{source.path} ({len(source.by_claim):,})"
            for source in self._sources.values()
            if source.by_claim
        ]
        return f"Read verdicts from {', '.join(read)}." if read else "Found no verdicts."

    @property
    def paths(self) -> list[Path]:
        """The files that verdicts were read from, which no output may replace."""
        return [source.path for source in self._sources.values() if source.by_claim]

    @property
    def samples(self) -> list[Sample]:
        return sorted(sample for file in self._files for sample in file.samples)

    def refresh(self) -> None:
        for source in self._sources.values():
            self._waiting |= source.refresh()  # kept for later, if the next one cannot be read
        for claim in self._waiting:
            named = self._recorded(claim).items()
            valid = [one for name, one in named if not self._is_undone(name)]
            if verdicts := valid + self._only_in_sheets(claim):
                self.standing[claim] = Standing.of(verdicts)
                self._last = max(self._last, self.standing[claim].time)
            else:
                self.standing.pop(claim, None)
        self.changed |= self._waiting
        self._waiting = set()

    def true_and_false(self) -> tuple[set[Atom], set[Atom]]:
        """The facts that were accepted, and those confirmed wrong. If both, the later holds."""
        accepted = (one.decisive for one in self.standing.values() if one.outcome == ACCEPTED)
        is_true = {}
        for verdict in sorted(accepted, key=_BY_TIME):
            if not verdict.claim.kind:
                is_true[verdict.claim.fact] = True
            elif verdict.edit is not None:  # the curator may have blamed another fact
                deleted = (change.deleted for change in verdict.edit.changes if change.deleted)
                is_true |= {Atom(*fact_key(quad)): False for quad in deleted}
            elif verdict.claim.kind == WRONG:
                is_true[verdict.claim.fact] = False
        true = {fact for fact, holds in is_true.items() if holds}
        return true, is_true.keys() - true

    def refused_facts(self) -> list[Atom]:
        """Those that should not be proposed: rejected, or confirmed wrong."""
        rejected = (
            claim for claim, standing in self.standing.items() if standing.outcome == REJECTED
        )
        return [
            *(claim.fact for claim in rejected if not claim.kind),
            *sorted(self.true_and_false()[1]),
        ]

    def record(self, verdicts: Sequence[Verdict]) -> datetime:
        """Save one action's verdicts, and return the time that they are given.

        What a sheet says of the same claims is copied first, so that it counts as earlier.
        """
        self.refresh()
        earlier = self._dated(v for one in verdicts for v in self._only_in_sheets(one.claim))
        time = self._now()
        self._file.add([*earlier, *(verdict._replace(time=time) for verdict in verdicts)])
        self.refresh()
        return time

    def copy_to(self, path: Path, claims: Iterable[Claim]) -> int:
        """Add to a file the standing verdicts that it lacks, and return their number."""
        self.destination = path
        self._include(VerdictFile(path))
        self.refresh()
        new = []
        file = self._file
        for claim in filter(self.standing.__contains__, claims):
            held = file.by_claim.get(claim, {})
            in_sheets = self._only_in_sheets(claim)
            others = (v for v in self.standing[claim].verdicts if v not in in_sheets)
            new += [*(v for v in others if v not in held.values()), *self._dated(in_sheets)]
        self._file.add(new)
        self.refresh()
        return len(new)

    def undo(self, time: datetime) -> None:
        """Withdraw one action. A later verdict on the same claim stands."""
        for file in self._files:
            named = (pair for by_name in file.by_claim.values() for pair in by_name.items())
            names = {name for name, verdict in named if verdict.time == time}
            file.undo(sorted(names - file.undone), self._now())
        self.refresh()

    def latest_action(self, reviewer: str, is_wanted: Callable[[Claim], bool]) -> list[Verdict]:
        """The verdicts that a reviewer last gave in the page at once, and has not undone."""
        given = [
            verdict
            for file in self._files
            for named in file.by_claim.values()
            for name, verdict in named.items()
            if verdict.reviewer == reviewer and verdict.seen is None and not self._is_undone(name)
        ]
        for _, action in groupby(sorted(given, key=_BY_TIME, reverse=True), _BY_TIME):
            verdicts = list(action)
            if any(is_wanted(verdict.claim) for verdict in verdicts):
                return verdicts
        return []

    def outdates(self, verdict: Verdict) -> Verdict | None:
        """The saved verdict that leaves no need for this one, which the page has delivered.

        That is the same verdict, if it is sent again, or one that its reviewer gave later.
        """
        for name, saved in reversed(self._recorded(verdict.claim).items()):
            if verdict.given is None or saved.reviewer != verdict.reviewer or saved.unread:
                continue
            is_later = (saved.given or saved.time) > verdict.given
            if saved.given == verdict.given or (is_later and not self._is_undone(name)):
                return saved
        return None

    def unread_actions(self) -> list[list[Verdict]]:
        """The verdicts in files that still hold and were given unread, by action, latest first."""
        actions = defaultdict(list)
        for standing in self.standing.values():
            if standing.decisive.unread and standing.decisive.seen is None:
                actions[standing.decisive.time].append(standing.decisive)
        return [actions[time] for time in sorted(actions, reverse=True)]

    def note_sample(self, size: int, seed: int, digest: str) -> None:
        self._last = max([self._last, *map(_BY_TIME, self.samples)])
        self._file.note(Sample(self._now(), size, seed, digest))
        self.refresh()

    def _include(self, source: VerdictFile | VerdictSheet) -> None:
        self._sources.setdefault(source.path.resolve(), source)

    @property
    def _files(self) -> list[VerdictFile]:
        return [source for source in self._sources.values() if isinstance(source, VerdictFile)]

    @property
    def _file(self) -> VerdictFile:
        return next(
            f
            for f in self._files
            if self.destination and f.path.resolve() == self.destination.resolve()
        )

    def _is_undone(self, name: str) -> bool:
        return any(name in file.undone for file in self._files)

    def _recorded(self, claim: Claim) -> dict[str, Verdict]:
        named = (pair for file in self._files for pair in file.by_claim.get(claim, {}).items())
        return dict(sorted(named, key=lambda pair: pair[1].time))

    def _only_in_sheets(self, claim: Claim) -> list[Verdict]:
        sheets = (source for source in self._sources.values() if isinstance(source, VerdictSheet))
        cells = (sheet.by_claim[claim] for sheet in sheets if claim in sheet.by_claim)
        news = (cell.verdict for cell in cells if cell.is_news(self._recorded(claim).values()))
        return sorted(news, key=_BY_TIME)

    def _dated(self, verdicts: Iterable[Verdict]) -> list[Verdict]:
        return [verdict._replace(time=self._now()) for verdict in verdicts]

    def _now(self) -> datetime:
        """Later than every verdict, even if the clock was set back."""
        self._last = max(datetime.now(UTC), self._last + timedelta(microseconds=1))
        return self._last


class FoundVerdicts(VerdictHistory):
    """The history of a file of predictions, with the files that it finds by itself.

    It looks in the predictions' folder, and at what their run was given as --verdicts. A file
    there is read if it has a verdict on any of the predictions.
    """

    def __init__(
        self, path: Path, claims: Collection[Claim], named: Path | None, of_run: Iterable[str] = ()
    ) -> None:
        """If a file is `named`, no others are looked for. Only a sheet has to exist."""
        destination = named if named and not is_sheet(named) else beside(path)
        if destination.suffix.lower() != ".ttl" or not destination.parent.is_dir():
            raise UsageError(
                f"{destination}: give --verdicts a .ttl or .csv file, in a folder that exists."
            )
        self._folder = None if named else path.parent
        self._claims = claims
        self._of_run = [folder / name for name in of_run for folder in (path.parent, Path())]
        self._unrelated: dict[Path, VerdictFile | VerdictSheet] = {}
        self._sheet = VerdictSheet(path) if is_sheet(path) else None
        super().__init__([named] if named and is_sheet(named) else [], destination)
        if not (named or destination.exists()):
            self.destination = next(
                (f.path for f in self._files if os.access(f.path, os.W_OK)), destination
            )

    @classmethod
    def of(cls, path: Path, predictions: PredictionFile, named: Path | None) -> "FoundVerdicts":
        return cls(path, predictions.places, named, predictions.verdict_files)

    def refresh(self) -> None:
        if self._sheet:
            self._include(self._sheet)
        for key, source in list(self._sources.items()):
            if isinstance(source, VerdictSheet) and not source.path.exists():
                self._waiting.update(self._sources.pop(key).by_claim)
        for path in self._nearby():
            if path.resolve() not in self._sources:
                source = self._unrelated.setdefault(path, _source(path))
                try:
                    changed = source.refresh()
                except SparqlmineError as error:
                    raise SparqlmineError(
                        f"{error} To pass over this file, name another with --verdicts."
                    ) from None
                if any(claim in self._claims for claim in changed):
                    self._include(self._unrelated.pop(path))
                    self._waiting.update(source.by_claim)
        super().refresh()

    def _nearby(self) -> Iterator[Path]:
        if self._folder:
            yield from filter(Path.is_file, self._of_run)
            for path in sorted(self._folder.iterdir()):
                if path.name.lower().endswith(SUFFIX):
                    yield from [path] * (path.is_file() and os.access(path, os.R_OK))
                elif is_sheet(path) and _may_have_verdicts(path, file_state(path)):
                    yield path


def _source(path: Path, *needed: str) -> VerdictFile | VerdictSheet:
    return VerdictSheet(path, *needed) if is_sheet(path) else VerdictFile(path)


@lru_cache(4096)
def _may_have_verdicts(table: Path, state: tuple[int, int]) -> bool:
    """A sheet that nobody has changed has none of its own. `state` keeps the cache fresh."""
    with suppress(SparqlmineError, OSError):  # then it is some other file
        if not table.is_file():
            return False
        columns = Table(DataFile.at(table, "table"), column="predicate").column_names
        return {*Atom._fields, "verdict"} <= set(columns) and not is_unchanged(table)
    return False
