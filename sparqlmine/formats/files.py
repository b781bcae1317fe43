"""Writes files that appear whole or not at all, and never in place of anyone's work."""

import csv
import io
import os
import stat
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats.overwriting import ANY_KIND, require_replaceable
from sparqlmine.formats.verdicts.verdict import SUFFIX
from sparqlmine.sources.files.data_file import STANDARD_INPUT
from sparqlmine.sources.files.seals import seal


def output_format(
    path: Path, formats: Collection[str], inputs: Iterable[Path] = (), kind: str = ANY_KIND
) -> str:
    """The format that the path's extension names. Checks all that can be known before writing."""
    chosen = path.suffix.lower().removeprefix(".")
    if chosen not in formats:
        endings = " or ".join(f".{name}" for name in formats)
        raise UsageError(f"{path}: the name must end in {endings}, which chooses the format.")
    if path.is_dir() or not path.parent.is_dir():
        problem = "is a folder" if path.is_dir() else "is in a folder that does not exist"
        raise SparqlmineError(f"{path} {problem}. Choose another place to write.")
    if path.exists() and any(_is_read_as(path, other) for other in inputs):
        raise UsageError(f"{path} is also an input, and would be lost. Choose another name.")
    if path.name.lower().endswith(SUFFIX):
        raise UsageError(f"{path} is for verdicts, which would be lost. Choose another name.")
    require_replaceable(path, kind)
    return chosen


def _is_read_as(path: Path, source: Path) -> bool:
    if str(source) == STANDARD_INPUT:
        source = Path("/dev/stdin")  # which the shell may have opened from a file
    return source.exists() and path.samefile(source)


@contextmanager
def replacing(path: Path, kind: str = ANY_KIND) -> Iterator[Path]:
    """A temporary path that takes the place of `path` if the block ends well.

    The old file is checked at the last moment, since someone may have saved it during the run.
    """
    target = path.resolve()
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        if target.exists():
            _create_like(temporary, target)
        yield temporary
        seal(temporary, path.suffix[1:].lower(), kind)
        with temporary.open("ab") as written:
            os.fsync(written.fileno())
        require_replaceable(path, kind)
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    except OSError as error:
        raise SparqlmineError(
            f"{path} could not be written: {error.strerror}. Nothing was changed; "
            "make room or choose another place."
        ) from None
    finally:
        temporary.unlink(missing_ok=True)


def _create_like(path: Path, original: Path) -> None:
    """Make an empty file that only those can read who can read the original.

    A run that is killed leaves this file behind. Its owner has to be able to write it.
    """
    status = original.stat()
    path.touch(mode=0o600, exist_ok=False)
    with suppress(OSError, AttributeError):  # we may not be in the group, and Windows has none
        os.chown(path, -1, status.st_gid)
    path.chmod(status.st_mode | stat.S_IRUSR | stat.S_IWUSR)


def write_text(path: Path, parts: Iterable[str], kind: str = ANY_KIND) -> None:
    """Write the parts as one UTF-8 file, and seal it as an output of this kind."""
    # Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
    encoding = "utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8"
    with (
        replacing(path, kind) as temporary,
        temporary.open("w", encoding=encoding, newline="", buffering=1 << 20) as out,
    ):
        out.writelines(parts)


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Yield the text of a CSV file with this header, in pieces of many rows."""
    return chain(csv_rows([columns]), csv_rows(rows))


def csv_rows(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """The same without a header."""
    waiting = iter(rows)
    while chunk := list(islice(waiting, 1000)):
        text = io.StringIO()
        csv.writer(text).writerows(chunk)
        yield text.getvalue()
