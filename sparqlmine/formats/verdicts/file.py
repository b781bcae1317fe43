"""The Turtle file of verdicts, which only grows and which several programs may share."""

import os
import sys
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pyoxigraph import RdfFormat, parse

from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.predictions.edit_text import (
    edits_text,
    parse_edits,
    parse_value,
    terms_text,
)
from sparqlmine.formats.predictions.spreadsheets import checked_claim
from sparqlmine.formats.turtle import TRUE, VERDICTS_VERSION, Records, full_term, minted, string
from sparqlmine.formats.verdicts.verdict import OUTCOMES, SUFFIX, UNSURE, Verdict
from sparqlmine.results.record import Claim
from sparqlmine.sources.files.data_file import DataFile, extension, open_bytes
from sparqlmine.terms.names import PREFIXES, PROV, RDF, SM

_FIRST_WORDS = "# Verdicts for sparqlmine"
_HEADER = (
    f"{_FIRST_WORDS}. Each reviewer's latest on a fact holds, unless it was undone.\n"
    + "".join(f"@prefix {name}: <{PREFIXES[name]}> .\n" for name in ("prov", "rdf", "sm", "xsd"))
    + f"<urn:sparqlmine:verdicts> a sm:VerdictSet ; sm:formatVersion {VERDICTS_VERSION} .\n"
).encode()
_OUTCOME_OF = {SM + outcome.capitalize(): outcome for outcome in OUTCOMES}


class Sample(NamedTuple):
    time: datetime
    size: int
    seed: int
    digest: str
    """Of the predictions that it was drawn from."""


def beside(predictions: Path) -> Path:
    """For p.ttl and p.csv alike, p.verdicts.ttl."""
    stem = predictions.name[: predictions.name.lower().rfind(extension(predictions))]
    return predictions.with_name(stem + SUFFIX)


def is_verdict_file(path: Path) -> bool:
    if path.name.lower().endswith(SUFFIX):
        return True
    if extension(path) != ".ttl" or not path.is_file():
        return False
    with open_bytes(path) as stream:
        return bool(stream.read(len(_FIRST_WORDS)) == _FIRST_WORDS.encode())


def file_state(path: Path) -> tuple[int, int]:
    """Changes whenever the file does."""
    status = path.stat() if path.exists() else None
    return (status.st_size, status.st_mtime_ns) if status else (0, 0)


class VerdictFile:
    """Each change is one write at the file's end, and is on disk when its method returns.

    A change shows in the attributes after the next `refresh`, whichever program made it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.by_claim: dict[Claim, dict[str, Verdict]] = defaultdict(dict)
        """The verdicts by their names, those that were undone included."""
        self.undone: set[str] = set()
        self.samples: list[Sample] = []
        self._claim_of: dict[str, Claim] = {}
        self._state, self._text = (0, 0), b""

    def refresh(self) -> set[Claim]:
        """Read what is new, and return the claims that it is about."""
        if (state := file_state(self.path)) == self._state:
            return set()
        text = self.path.read_bytes() if state[0] else b""
        whole, records, is_addition = self._parse(text)
        try:
            verdicts = {name: _verdict(records, name) for name in records.of_class(SM + "Verdict")}
            samples = [_sample(records, name) for name in records.of_class(SM + "Sample")]
        except (KeyError, ValueError) as error:
            raise SparqlmineError(
                f"{self.path} has an odd value ({error}). Mend its line."
            ) from None
        changed: set[Claim] = set()
        if not is_addition:
            changed.update(self.by_claim)
            for part in (self.by_claim, self.undone, self.samples, self._claim_of):
                part.clear()
        for name, verdict in verdicts.items():
            self.by_claim[verdict.claim][name] = verdict
            self._claim_of[name] = verdict.claim
        undone = {name for name, _ in records.pairs(PROV + "invalidatedAtTime")}
        self.undone |= undone
        self.samples += samples
        self._state, self._text = state, whole
        names = (undone | verdicts.keys()) & self._claim_of.keys()
        return changed.union(self._claim_of[name] for name in names)

    def add(self, verdicts: Iterable[Verdict]) -> None:
        self._append("".join(map(_line, verdicts)))

    def undo(self, names: Iterable[str], time: datetime) -> None:
        self._append("".join(f"<{n}> prov:invalidatedAtTime {_stamp(time)} .\n" for n in names))

    def note(self, sample: Sample) -> None:
        self._append(
            f"<{minted('sample', *map(str, sample))}> a sm:Sample ; sm:size {sample.size} ; "
            f"sm:seed {sample.seed} ; sm:drawnFrom {string(sample.digest)} ; "
            f"prov:generatedAtTime {_stamp(sample.time)} .\n"
        )

    def _parse(self, text: bytes) -> tuple[bytes, Records, bool]:
        """The text less a line that a crash cut off, its records, and whether only the new ones."""
        is_addition = _HEADER in self._text and text.startswith(self._text)

        def records_of(whole: bytes) -> Records:
            part = _HEADER + whole[len(self._text) :] if is_addition else whole
            with DataFile(self.path, "ttl").located():
                return Records(self.path, parse(part.removeprefix(BOM_UTF8), RdfFormat.TURTLE))

        try:
            records = records_of(text)
        except SparqlmineError:
            is_ours = _FIRST_WORDS.encode() in text
            if text.endswith(b"\n") or not is_ours:
                raise
            records = records_of(text := text[: text.rfind(b"\n") + 1])
        if records and not records.of_class(SM + "VerdictSet"):
            raise SparqlmineError(
                f"{self.path} holds no verdicts. Give a file from `sparqlmine review`."
            )
        return text, records, is_addition

    def _append(self, lines: str) -> None:
        if not lines:
            return
        try:
            with self.path.open("ab", buffering=0) as file:
                if sys.platform != "win32":
                    import fcntl

                    fcntl.flock(file, fcntl.LOCK_EX)  # or another's line could seem to be cut off
                whole = self._parse(self.path.read_bytes())[0]
                opening = b"\n" * (whole[-1:] not in b"\n") + _HEADER * (_HEADER not in whole)
                text = opening + lines.encode()
                file.truncate(len(whole))
                if file.write(text) != len(text):
                    file.truncate(len(whole))
                    raise OSError(None, "the disk is full")
                os.fsync(file.fileno())
        except OSError as error:
            raise SparqlmineError(
                f"{self.path} could not be written: {error.strerror}. Make room, or name "
                "another file with --verdicts."
            ) from None


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone(UTC)


def _sample(records: Records, name: str) -> Sample:
    size, seed, digest = (records.one(name, SM + part) for part in ("size", "seed", "drawnFrom"))
    return Sample(_time(records.one(name, PROV + "generatedAtTime")), int(size), int(seed), digest)


def _verdict(records: Records, name: str) -> Verdict:
    def text(predicate: str) -> str:
        return records.optional(name, predicate) or ""

    subject, predicate = (records.one(name, RDF + part) for part in ("subject", "predicate"))
    outcome = _OUTCOME_OF[records.one(name, SM + "outcome")]
    return Verdict(
        _time(records.one(name, PROV + "generatedAtTime")),
        checked_claim(
            str(records.path), subject, predicate, text(RDF + "object"), text(SM + "kind")
        ),
        outcome,
        records.one(name, SM + "reviewer"),
        unread=text(SM + "byRule") in TRUE and outcome != UNSURE,
        via=text(SM + "via"),
        twins=text(SM + "twins"),
        seen=_time(seen) if (seen := text(SM + "seen")) else None,
        edit=next(iter(parse_edits(text(SM + "edit"))), None),
        value=parse_value(value) if (value := text(SM + "rightValue")) else "",
        cards=text(SM + "reviewOf"),
        given=_time(given) if (given := text(SM + "givenAt")) else None,
    )


def _stamp(time: datetime) -> str:
    return f'"{time.isoformat()}"^^xsd:dateTime'


def _line(verdict: Verdict) -> str:
    subject, predicate, value = map(full_term, verdict.claim.fact)
    properties = {
        "sm:outcome": f"sm:{verdict.outcome.capitalize()}",
        "sm:kind": verdict.claim.kind and string(verdict.claim.kind),
        "rdf:subject": subject,
        "rdf:predicate": predicate,
        "rdf:object": value,
        "sm:via": verdict.via and string(verdict.via),
        "sm:twins": verdict.twins and string(verdict.twins),
        "sm:edit": verdict.edit and string(edits_text([verdict.edit], " ")),
        "sm:rightValue": verdict.value and string(terms_text([verdict.value])),
        "sm:reviewOf": verdict.cards and string(verdict.cards),
        "sm:givenAt": verdict.given and _stamp(verdict.given),
        "sm:byRule": verdict.unread and "true",
        "sm:seen": verdict.seen and _stamp(verdict.seen),
        "sm:reviewer": string(verdict.reviewer),
        "prov:generatedAtTime": _stamp(verdict.time),
    }
    listed = " ; ".join(f"{name} {text}" for name, text in properties.items() if text)
    return f"<{verdict.name}> a sm:Verdict ; {listed} .\n"
