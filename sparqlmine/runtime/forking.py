"""Writes millions of records as text on several cores. Python's threads cannot share that work."""

import gc
import multiprocessing
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from multiprocessing.connection import Connection
from typing import Generic, TypeVar

from sparqlmine.runtime.progress import stage

Item = TypeVar("Item")

PART = 5_000
"""So many records are made at a time."""
_LEAST_PARTS = 10
"""Fewer parts are not worth a process."""


@dataclass(frozen=True)
class Records(Generic[Item]):
    """Records that are made a part at a time, from nothing but what is in memory."""

    make: Callable[[slice], Iterable[Item]]
    size: int
    jobs: int

    def __iter__(self) -> Iterator[Item]:
        return iter(self.make(slice(None)))


def texts_of(
    write: Callable[[Iterable[Item]], Iterable[str]], records: Iterable[Item]
) -> Iterator[str]:
    """The same text as `write(records)`. It must write each record with no regard to the others."""
    if not isinstance(records, Records):
        yield from write(records)
        return

    def text(start: int) -> str:
        return "".join(write(records.make(slice(start, start + PART))))

    starts = range(0, records.size, PART)
    # Other systems cannot fork, or cannot do so safely.
    forks = sys.platform == "linux" and records.jobs > 1 and len(starts) >= _LEAST_PARTS
    with stage("Writing predictions", records.size) as advance:
        parts = _in_processes(text, starts, records.jobs) if forks else map(text, starts)
        for start, part in zip(starts, parts, strict=True):
            yield part
            advance(min(PART, records.size - start))


def _in_processes(text: Callable[[int], str], starts: Sequence[int], jobs: int) -> Iterator[str]:
    """The processes take turns. If one fails, its parts are made here, where the error shows."""
    readers: list[Connection] = []
    processes = []
    try:
        for number in range(jobs):
            reader, writer = multiprocessing.Pipe(duplex=False)
            readers.append(reader)
            with writer:
                processes.append(_forked(map(text, starts[number::jobs]), writer, readers))
        for start, reader in zip(starts, cycle(readers), strict=False):
            try:
                part = reader.recv()
            except (EOFError, OSError):
                part = text(start)
            yield part
    finally:
        for reader in readers:  # this makes any process end that is still at work
            reader.close()
        for process in filter(None, processes):
            with suppress(ChildProcessError):  # the host program may ignore its children
                os.waitpid(process, 0)


def _forked(texts: Iterator[str], writer: Connection, readers: list[Connection]) -> int:
    """The id of a new process that sends the texts, or 0 if the system has no room for one."""
    try:
        with warnings.catch_warnings():  # the process takes no lock that another thread may hold
            warnings.simplefilter("ignore", DeprecationWarning)
            if process := os.fork():
                return process
    except OSError:
        return 0
    try:
        gc.freeze()  # or the collector would make it copy all of the parent's objects
        for reader in readers:
            reader.close()
        for text in texts:
            writer.send(text)
    finally:
        os._exit(0)
