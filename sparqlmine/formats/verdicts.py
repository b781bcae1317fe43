"""A curator's verdicts: a Turtle file that only grows, or a column of a spreadsheet."""

import os
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from pyoxigraph import RdfFormat, parse

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.spreadsheets import checked_claim, claim_in, is_sheet, sheet_rows
from sparqlmine.formats.turtle import FORMAT_VERSION, TRUE, Records, full_term, minted, string
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.files.data_file import DataFile, extension, open_bytes
from sparqlmine.terms.names import PREFIXES, PROV, RDF, SM

OUTCOMES = ACCEPTED, REJECTED, UNSURE = "accepted", "rejected", "unsure"
BY_RULE = "rejected by rule"
SUFFIX = ".verdicts.ttl"

_HEADER = (
    "# Verdicts for sparqlmine. A fact's latest one holds, unless it was undone.\n"
    + "".join(f"@prefix {name}: <{PREFIXES[name]}> .\n" for name in ("prov", "rdf", "sm", "xsd"))
    + f"<urn:sparqlmine:verdicts> a sm:VerdictSet ; sm:formatVersion {FORMAT_VERSION} .\n"
).encode()
_WORDS = {
    **dict.fromkeys((ACCEPTED, "accept", "a", "yes", "y", "true", "1", "ok"), ACCEPTED),
    **dict.fromkeys((REJECTED, BY_RULE, "reject", "r", "no", "n", "false", "0"), REJECTED),
    **dict.fromkeys((UNSURE, "u", "maybe", "?"), UNSURE),
}
_OUTCOME_OF = {SM + outcome.capitalize(): outcome for outcome in OUTCOMES}


class Verdict(NamedTuple):
    time: datetime
    """Shared by the verdicts of one action, and by no others of its file."""
    fact: Atom
    outcome: str
    reviewer: str
    by_rule: bool = False
    """It was rejected unread, with the rest of its rule."""
    via: str = ""
    """The fact's route, if its relation is a named path."""

    @property
    def words(self) -> str:
        return BY_RULE if self.by_rule else self.outcome

    @property
    def name(self) -> str:
        return minted("verdict", *self.fact, self.time.isoformat())


class Sample(NamedTuple):
    time: datetime
    size: int
    seed: int
    digest: str
    """Of the predictions that it was drawn from."""


def beside(predictions: Path) -> Path:
    """Where a file's verdicts are kept: for p.ttl and p.csv alike, p.verdicts.ttl."""
    stem = predictions.name[: predictions.name.lower().rfind(extension(predictions))]
    return predictions.with_name(stem + SUFFIX)


def is_verdict_file(path: Path) -> bool:
    if path.name.lower().endswith(SUFFIX):
        return True
    if extension(path) != ".ttl" or not path.is_file():
        return False
    with open_bytes(path) as stream:
        return bool(stream.read(25) == _HEADER[:25])


def latest(verdicts: Iterable[Verdict]) -> dict[Atom, Verdict]:
    return {verdict.fact: verdict for verdict in sorted(verdicts)}


def read_verdicts(path: Path) -> list[Verdict]:
    if is_sheet(path):
        return list(in_sheet(path, "verdict"))
    return list(VerdictFile(DataFile.at(path).path).current.values())


def in_sheet(path: Path, *needed: str) -> Iterator[Verdict]:
    """The file's time stands for theirs."""
    seen: dict[Atom, str] = {}
    for place, row in sheet_rows(path, *needed):
        if word := row.get("verdict"):
            if (outcome := _WORDS.get(word.lower())) is None:
                raise SparqlmineError(
                    f"{place}: the verdict {word!r} is unclear. Write accept, reject or unsure."
                )
            fact = claim_in(row, place).fact
            if seen.setdefault(fact, outcome) != outcome:
                raise SparqlmineError(
                    f"{place}: an earlier row has another verdict on this fact. Keep one."
                )
            time = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            yield Verdict(
                time,
                fact,
                outcome,
                row.get("reviewer") or path.name,
                word.lower() == BY_RULE,
                row.get("via", ""),
            )


class VerdictFile:
    """Each change is one write at the file's end, and is on disk when its method returns."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.routes: Mapping[Atom, str] = {}
        """Recorded with new verdicts, so that these can be exported without the predictions."""
        self._size = self._changed = -1
        self._last = datetime.fromtimestamp(0, UTC)
        self.refresh()

    def refresh(self) -> bool:
        """Take in what another program wrote. True if there was anything."""
        status = self.path.stat() if self.path.exists() else None
        size, changed = (status.st_size, status.st_mtime_ns) if status else (0, 0)
        if (size, changed) == (self._size, self._changed):
            return False
        whole = text = self.path.read_bytes() if size else b""
        try:
            records = self._records(text)
        except SparqlmineError:
            whole = text[: text.rfind(b"\n") + 1]  # a crash cut off a line that was never saved
            if whole == text or not (
                _HEADER in whole.replace(b"\r", b"") or _HEADER.startswith(text)
            ):
                raise
            records = self._records(whole)
        self._changed = -1  # until all is taken in, which may fail half-way
        self._take(records)
        self._size, self._whole_size, self._changed = len(text), len(whole), changed
        line_end = b"\n" * (whole[-1:] not in b"\n")
        self._opening = line_end + _HEADER * (not whole.startswith(_HEADER))
        return True

    def news_among(self, verdicts: Iterable[Verdict]) -> list[Verdict]:
        """Saving a spreadsheet dates all its rows anew, so one that repeats a verdict here is old.

        It is news only if it takes back the same reviewer's latest.
        """

        def is_news(verdict: Verdict) -> bool:
            if all(own.words != verdict.words for own in self._history.get(verdict.fact, ())):
                return True
            held = self.current[verdict.fact]
            return held.reviewer == verdict.reviewer and held.words != verdict.words

        return list(filter(is_news, verdicts))

    def record(
        self, outcomes: Mapping[Atom, str], reviewer: str, *, by_rule: bool = False
    ) -> datetime:
        time = self._now()
        self.add(
            [
                Verdict(time, fact, own, reviewer, by_rule, self.routes.get(fact, ""))
                for fact, own in outcomes.items()
            ]
        )
        return time

    def add(self, verdicts: list[Verdict]) -> None:
        self._append(map(_line, verdicts))
        for verdict in verdicts:
            self._hold(verdict.name, verdict)

    def undo(self, time: datetime) -> list[Atom]:
        """Withdraw one action. A later verdict on the same fact stands."""
        self.refresh()
        undone = self._by_time.get(time, {})
        self._append(
            f"<{name}> prov:invalidatedAtTime {_stamp(self._now())} .\n" for name in undone
        )
        for verdict in self._by_time.pop(time, {}).values():
            self._history[verdict.fact].remove(verdict)
            if history := self._history[verdict.fact]:
                self.current[verdict.fact] = max(history)
            else:
                del self.current[verdict.fact]
        return [verdict.fact for verdict in undone.values()]

    def note_sample(self, size: int, seed: int, digest: str) -> None:
        sample = Sample(self._now(), size, seed, digest)
        self._append(
            [
                f"<{minted('sample', *map(str, sample))}> a sm:Sample ; "
                f"sm:size {size} ; sm:seed {seed} ; "
                f"sm:drawnFrom {string(digest)} ; prov:generatedAtTime {_stamp(sample.time)} .\n"
            ]
        )
        self.samples.append(sample)

    def _now(self) -> datetime:
        """Later than all in the file, even if the clock was set back."""
        self._last = max(datetime.now(UTC), self._last + timedelta(microseconds=1))
        return self._last

    def _append(self, lines: Iterable[str]) -> None:
        self.refresh()
        text = self._opening + "".join(lines).encode()
        try:
            with self.path.open("ab", buffering=0) as file:
                if self._whole_size < self._size:
                    file.truncate(self._whole_size)
                start = os.fstat(file.fileno()).st_size
                if file.write(text) != len(text):
                    file.truncate(start)
                    raise OSError(None, "the disk is full")
                os.fsync(file.fileno())
                self._changed = os.fstat(file.fileno()).st_mtime_ns
        except OSError as error:
            raise SparqlmineError(
                f"{self.path} could not be written: {error.strerror}. Make room, or name "
                "another file with --verdicts."
            ) from None
        self._opening, self._size = b"", self._whole_size + len(text)
        self._whole_size = self._size

    def _records(self, text: bytes) -> Records:
        with DataFile(self.path, "ttl").located():
            return Records(self.path, parse(text.removeprefix(BOM_UTF8), RdfFormat.TURTLE))

    def _take(self, records: Records) -> None:
        def time_of(name: str) -> datetime:
            return datetime.fromisoformat(records.one(name, PROV + "generatedAtTime")).astimezone(
                UTC
            )

        if records and not records.of_class(SM + "VerdictSet"):
            raise SparqlmineError(
                f"{self.path} holds no verdicts. Give a file from `sparqlmine review`."
            )
        self.current: dict[Atom, Verdict] = {}
        self._history: dict[Atom, list[Verdict]] = defaultdict(list)
        self._by_time: dict[datetime, dict[str, Verdict]] = defaultdict(dict)
        try:
            for name in records.of_class(SM + "Verdict"):
                self._last = max(self._last, time := time_of(name))
                if not records.all(name, PROV + "invalidatedAtTime"):
                    fact = checked_claim(
                        str(self.path),
                        *(records.one(name, RDF + part) for part in Atom._fields),
                        "",  # type: ignore[call-arg]
                    ).fact
                    outcome = _OUTCOME_OF[records.one(name, SM + "outcome")]
                    by_rule = records.optional(name, SM + "byRule") in TRUE
                    reviewer = records.one(name, SM + "reviewer")
                    via = records.optional(name, SM + "via") or ""
                    self._hold(name, Verdict(time, fact, outcome, reviewer, by_rule, via))
            self.samples = sorted(
                Sample(
                    time_of(name),
                    int(records.one(name, SM + "size")),
                    int(records.one(name, SM + "seed")),
                    records.one(name, SM + "drawnFrom"),
                )
                for name in records.of_class(SM + "Sample")
            )
        except (KeyError, ValueError) as error:
            raise SparqlmineError(
                f"{self.path} has an odd value ({error}). Mend its line."
            ) from None

    def _hold(self, name: str, verdict: Verdict) -> None:
        if name not in self._by_time[verdict.time]:
            self._by_time[verdict.time][name] = verdict
            self._history[verdict.fact].append(verdict)
            self.current[verdict.fact] = max(self._history[verdict.fact])
            self._last = max(self._last, verdict.time)


def _stamp(time: datetime) -> str:
    return f'"{time.isoformat()}"^^xsd:dateTime'


def _line(verdict: Verdict) -> str:
    subject, predicate, value = map(full_term, verdict.fact)
    via = f"sm:via {string(verdict.via)} ; " if verdict.via else ""
    return (
        f"<{verdict.name}> a sm:Verdict ; sm:outcome sm:{verdict.outcome.capitalize()} ; "
        f"rdf:subject {subject} ; rdf:predicate {predicate} ; rdf:object {value} ; {via}"
        f"{'sm:byRule true ; ' * verdict.by_rule}sm:reviewer {string(verdict.reviewer)} ; "
        f"prov:generatedAtTime {_stamp(verdict.time)} .\n"
    )
