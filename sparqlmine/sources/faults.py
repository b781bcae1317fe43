"""What is wrong with a source: IRIs that were mended, and lines that were skipped."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from sparqlmine.errors import UsageError
from sparqlmine.terms.names import DEFAULT_BASE, is_iri

_NOT_IN_AN_IRI = re.compile(r'[\x00-\x20\x7f-\x9f"<>\\^`{|}\[\]\ufff0-\uffff]|%(?![0-9A-Fa-f]{2})')
_MOST_NAMED = 50
_HEADER = b"# Lines that sparqlmine skipped.\n"


class Faults:
    def __init__(self, skipped_to: Path | None = None, inputs: Iterable[Path] = ()) -> None:
        """Lines are skipped only if there is a file to keep them in."""
        self.skipped_to, self.mended = skipped_to, set[str]()
        self.relative: set[str] = set()
        """The IRIs that were made from relative ones, for lack of a base."""
        self.passed_over: dict[Path, str] = {}
        """The files that were not read, each with the reason."""
        self.remarks: list[str] = []
        """Other things that the summary should say about the source, in whole sentences."""
        self._skipped: set[tuple[Path, int]] = set()
        if skipped_to is None:
            return
        if skipped_to.exists() and (
            any(path.exists() and path.samefile(skipped_to) for path in inputs)
            or (skipped_to.stat().st_size and not _is_untouched(skipped_to))
        ):
            raise UsageError(
                f"{skipped_to} would be lost. Give --skip-bad-lines a new file to fill."
            )
        skipped_to.write_bytes(_HEADER)

    def valid(self, iri: str) -> str:
        """The IRI, with any characters that are not allowed in one percent-encoded."""
        if is_iri(iri):
            return iri
        start, mark, fragment = _NOT_IN_AN_IRI.sub(lambda odd: quote(odd[0]), iri).partition("#")
        mended = start + mark + fragment.replace("#", "%23")
        if not is_iri(mended):
            mended = DEFAULT_BASE + quote(iri, safe="", errors="replace")
        self.mended.add(mended)
        return mended

    def skip(self, path: Path, number: int, line: bytes, problem: str) -> bool:
        """Save a bad line to the file of skipped lines. False if the user gave no such file."""
        if self.skipped_to is not None and (path, number) not in self._skipped:
            self._skipped.add((path, number))
            note = " ".join(f"# {path}, line {number}: {problem}".split())
            line = line.rstrip(b"\r\n").replace(b"\n", b" ") + b"\n"
            with self.skipped_to.open("ab") as kept:
                kept.write(note.encode(errors="replace") + _checksum(line) + line)
        return self.skipped_to is not None

    def notes(self) -> list[str]:
        notes = list(self.remarks)
        if self.mended:
            count, example = len(self.mended), min(self.mended)
            notes.append(f"Invalid IRIs that were percent-encoded: {count:,}, such as <{example}>.")
        if self.relative:
            notes.append(
                f"Relative IRIs that became names: {len(self.relative):,}, such as "
                f"<{min(self.relative)}>. Give the address that they are relative to with --base."
            )
        for reason in dict.fromkeys(self.passed_over.values()):
            paths = [path for path, why in self.passed_over.items() if why == reason]
            notes.append(f"Passed over as {reason}: {', '.join(_named(paths))}")
        if self._skipped:
            notes.append(
                f"Bad lines that were skipped: {len(self._skipped):,}, kept in {self.skipped_to}."
            )
        return notes


def _named(paths: list[Path]) -> Iterator[str]:
    """Every path, but a pattern for a great many of one folder and type, such as pictures."""
    alike = defaultdict(list)
    for path in sorted(paths):
        alike[path.with_name("*" + path.suffix)].append(path)
    for pattern, group in alike.items():
        if len(group) > _MOST_NAMED:
            yield f"{len(group):,} files {pattern}"
        else:
            yield from map(str, group)


def _checksum(line: bytes) -> bytes:
    """Ends the note above a skipped line, and shows whether someone has mended the line since."""
    return b" [%08x]\n" % zlib.crc32(line)


def _is_untouched(path: Path) -> bool:
    with path.open("rb") as lines:
        return lines.readline(len(_HEADER)) == _HEADER and all(
            note.endswith(_checksum(next(lines, b""))) for note in lines
        )
