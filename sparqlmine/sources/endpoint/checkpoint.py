"""Keeps an endpoint's answers on disk, so that an interrupted command need not ask again."""

import hashlib
import json
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.endpoint.client import Answer

LIFETIME_SECONDS = 24 * 3600

_command: ContextVar[Callable[[], object] | None] = ContextVar("command", default=None)


@contextmanager
def in_command(describe: Callable[[], object]) -> Iterator[None]:
    """A checkpoint that is opened in this block serves only commands with the same description.

    A command that runs inside another is a part of that one.
    """
    token = _command.set(_command.get() or describe)
    try:
        yield
    finally:
        _command.reset(token)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]


class Checkpoint:
    """Holds nothing until it is opened. Its file shows neither the URL nor any credential."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._path: Path | None = None
        self._table: sqlite3.Connection | None = None
        self.resumed_from: int | None = None
        """When the interrupted run began, in seconds since 1970, if its answers are reused."""

    def open(self, source: object, state: object) -> None:
        """Reuse the answers that this command got under a day ago, if the state is the same.

        There is no checkpoint outside a command, or if no cache folder can be written.
        """
        describe = _command.get()
        if describe is None:
            return
        state = (describe(), state)
        if chosen := os.environ.get("SPARQLMINE_CACHE"):
            self._open_in(Path(chosen), source, state)
            return
        with suppress(OSError, RuntimeError):  # the latter if there is no home folder
            cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
            self._open_in(Path(cache, "sparqlmine"), source, state)

    def _open_in(self, folder: Path, source: object, state: object) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        wanted = f"{_digest(source)}-{_digest(state)}"
        self._path = folder / f"{wanted}-{int(time.time())}.checkpoint"
        for path in folder.glob(f"{'?' * 32}-{'?' * 32}-[0-9]*.checkpoint"):
            name, _, started = path.stem.rpartition("-")
            fresh = time.time() - int(started) < LIFETIME_SECONDS
            if fresh and name == wanted:
                self._path = path
                self.resumed_from = int(started)
            elif not fresh or name.startswith(_digest(source)):
                path.unlink(missing_ok=True)
        self._path.touch(mode=0o600)
        self._table = sqlite3.connect(self._path, 60, isolation_level=None, check_same_thread=False)
        self._run("PRAGMA synchronous = OFF")
        self._run("CREATE TABLE IF NOT EXISTS answers (query TEXT PRIMARY KEY, answer BLOB)")

    def get(self, text: str) -> Answer | None:
        rows = self._run("SELECT answer FROM answers WHERE query = ?", _digest(text))
        return Answer(*json.loads(zlib.decompress(rows[0][0]))) if rows else None

    def put(self, text: str, answer: Answer) -> None:
        if self._table is not None:
            packed = zlib.compress(json.dumps(answer).encode(), 1)
            self._run("REPLACE INTO answers VALUES (?, ?)", _digest(text), packed)

    def forget(self, texts: Iterable[str]) -> None:
        for text in texts:
            self._run("DELETE FROM answers WHERE query = ?", _digest(text))

    def discard(self) -> None:
        with self._lock:
            if self._table is not None and self._path is not None:
                self._table.close()
                self._path.unlink(missing_ok=True)
            self._table = None

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            if self._table is None:
                return []
            try:
                return self._table.execute(statement, values).fetchall()
            except sqlite3.Error as error:
                if self._path is not None and not self._path.exists():
                    self._table = None  # another run on this source has finished, and removed it
                    return []
                raise SparqlmineError(
                    f"The checkpoint {self._path} failed: {error}. "
                    "Delete it, or set SPARQLMINE_CACHE to another folder."
                ) from None
