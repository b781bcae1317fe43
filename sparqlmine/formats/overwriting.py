"""Decides whether an output may replace a file: only if that is provably ours, or with --force."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from sparqlmine.errors import UsageError
from sparqlmine.sources.files import seals

RULES = "rules"
EXPORTED_RULES = "exported rules"
PREDICTIONS = "predictions"
FACTS = seals.FACTS
PAIRS = "open pairs"
DATA_SET = seals.DATA_SET
MODEL = "model"
ANY_KIND = "output"
"""For formats that only one kind of output has, such as plots."""

_forced: ContextVar[bool] = ContextVar("forced", default=False)


@contextmanager
def forcing(force: bool) -> Iterator[None]:
    """If `force` is true, let the outputs of this block replace any file but an input."""
    token = _forced.set(force or _forced.get())
    try:
        yield
    finally:
        _forced.reset(token)


def sealed(text: Iterable[str], kind: str, format: str = "ttl") -> Iterator[str]:
    """Yield the text, and then the line with its checksum."""
    digest = hashlib.sha256()
    for part in text:
        digest.update(part.encode())
        yield part
    yield seals.last_line(format, kind, digest.hexdigest())


def is_unchanged(path: Path) -> bool:
    """Tell whether the file is provably an output of ours that nobody has changed."""
    return bool(seals.sealed_kinds(path))


def require_replaceable(path: Path, kind: str) -> None:
    """Refuse a file unless it is empty, or an unchanged output of this kind, or we are forced."""
    if not path.exists():
        return
    if not path.is_file():
        raise UsageError(f"{path} is not an ordinary file. Choose another name.")
    if _forced.get() or path.stat().st_size == 0:
        return
    kinds = seals.sealed_kinds(path)
    if kind in kinds or (kinds and kind == ANY_KIND):
        return
    if kinds:
        problem = f"holds the {min(kinds)} of an earlier run, which would be lost"
    else:
        problem = "is not known to be an unchanged output of sparqlmine, so work would be lost"
    raise UsageError(f"{path} {problem}. Choose another name, or replace it with --force.")
