"""Writes files that appear whole or not at all."""

import csv
import io
import os
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.formats.verdicts import holds_verdicts
from sparqlmine.sources.files.data_file import is_our_output


def output_format(path: Path, formats: Collection[str], inputs: Iterable[Path] = ()) -> str:
    """The format that the path's extension names. Checks all that can be known before writing."""
    chosen = path.suffix.lower().removeprefix(".")
    if chosen not in formats:
        endings = " or ".join(f".{name}" for name in formats)
        raise UsageError(f"{path}: the name must end in {endings}, which chooses the format.")
    if path.is_dir() or not path.parent.is_dir():
        problem = "is a folder" if path.is_dir() else "is in a folder that does not exist"
        raise SparqlmineError(f"{path} {problem}. Choose another place to write.")
    is_input = path.exists() and any(other.exists() and path.samefile(other) for other in inputs)
    if is_input and not is_our_output(path):
        raise UsageError(f"{path} is also an input, and would be lost. Choose another name.")
    if holds_verdicts(path):
        raise UsageError(f"{path} is a file of verdicts, which would be lost. Choose another name.")
    return chosen


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that takes the place of `path` if the block ends well."""
    target = path.resolve()
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        yield temporary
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


def write_text(path: Path, parts: Iterable[str]) -> None:
    # Excel reads a CSV as UTF-8 only if it starts with a byte-order mark.
    encoding = "utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8"
    with replacing(path) as temporary, temporary.open("w", encoding=encoding, newline="") as out:
        out.writelines(parts)
        out.flush()
        os.fsync(out.fileno())


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    waiting, chunk = iter(rows), list[Sequence[object]]([columns])
    while chunk:
        text = io.StringIO()
        csv.writer(text).writerows(chunk)
        yield text.getvalue()
        chunk = list(islice(waiting, 1000))
