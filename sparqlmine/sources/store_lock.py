"""Keeps a store's readers and writers apart. Oxigraph leaves reading beside a writer undefined.

The lock is a `flock` on the store's folder: shared for readers and exclusive for a writer. The
system releases it when a process dies. Within one process, writers take turns and readers are no
obstacle, since a write-back goes to the store that was just read.
"""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from sparqlmine.errors import SparqlmineError

_HAS_LOCKS = os.name == "posix"  # elsewhere there is only RocksDB's own lock against two writers
if _HAS_LOCKS:
    import fcntl


class _FolderLock:
    def __init__(self, folder: Path) -> None:
        self._descriptor = os.open(folder, os.O_RDONLY) if _HAS_LOCKS else None
        self._in_use = threading.RLock()

    def change(self, operation: str) -> bool:
        """Apply LOCK_SH, LOCK_EX or LOCK_UN. False if another process is in the way."""
        with self._in_use:
            try:
                if self._descriptor is not None:
                    fcntl.flock(self._descriptor, getattr(fcntl, operation) | fcntl.LOCK_NB)
            except OSError as error:  # some network file systems cannot lock a folder at all
                return not isinstance(error, BlockingIOError)
        return True

    def close(self) -> None:
        with self._in_use:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None


@dataclass
class _Users:
    """The readers and the writer of one store, in this process."""

    turn: threading.RLock = field(default_factory=threading.RLock)
    readers: set[_FolderLock] = field(default_factory=set)
    writing: bool = False

    def release(self, reader: _FolderLock) -> None:
        """A reader stays listed until it is closed, or a writer would take it for a stranger."""
        reader.close()
        self.readers.discard(reader)


_USERS: dict[Path, _Users] = {}


class ReadLock:
    """Keeps other processes from writing a store for as long as this object lives."""

    def __init__(self, folder: Path) -> None:
        lock, users = _FolderLock(folder), _USERS.setdefault(folder.resolve(), _Users())
        weakref.finalize(self, users.release, lock)
        with users.turn:
            if not users.writing and not lock.change("LOCK_SH"):
                raise being_written(folder)
            users.readers.add(lock)


@contextmanager
def write_lock(folder: Path) -> Iterator[None]:
    """Lock a folder exclusively. A missing folder is made, and removed again if it stays empty."""
    users = _USERS.setdefault(folder.resolve(), _Users())
    with users.turn:
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        lock = _FolderLock(folder)
        for reader in users.readers.copy():
            reader.change("LOCK_UN")
        try:
            if not lock.change("LOCK_EX"):
                raise _being_read(folder) if lock.change("LOCK_SH") else being_written(folder)
            users.writing = True
            yield
        finally:
            if is_new and users.writing:
                with suppress(OSError):
                    folder.rmdir()
            users.writing = False
            lock.change("LOCK_UN")
            lock.close()
            for reader in users.readers.copy():
                reader.change("LOCK_SH")


def require_no_other_writer(folder: Path) -> None:
    """Test RocksDB's own lock, which any program that writes the store holds, such as a server."""
    if not _HAS_LOCKS:  # on Windows, an open LOCK file would itself keep every writer out
        return
    with suppress(FileNotFoundError):
        lock = folder / "LOCK"
        descriptor = _never_closed(lock.resolve(), lock.stat().st_ino)
        try:
            os.lockf(descriptor, os.F_TEST, 0)
        except (BlockingIOError, PermissionError):
            raise being_written(folder) from None


@cache
def _never_closed(path: Path, inode: int) -> int:
    """Closing any descriptor of a file would release the lock that this process has on it."""
    return os.open(path, os.O_RDONLY)


def being_written(folder: Path) -> SparqlmineError:
    return SparqlmineError(
        f"The store {folder} is being written by another program. Let it finish first."
    )


def _being_read(folder: Path) -> SparqlmineError:
    return SparqlmineError(
        f"The store {folder} is being read by another program, so it cannot be written. "
        "Let that program finish, or close it."
    )
