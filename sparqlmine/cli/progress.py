"""Progress and remarks on standard error."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from typing import TextIO

from sparqlmine.progress import Advance, listening

_TERMINAL_SECONDS, _LOG_SECONDS = 0.25, 60
"""The time before the first report, and between two."""
_LEAST_SHARE, _LEAST_SECONDS = 0.03, 3
"""Before a stage has got this far, its pace says little about the time left."""

_quiet: ContextVar[bool] = ContextVar("quiet", default=False)


def remark(text: str) -> None:
    """A line of the summary."""
    if not _quiet.get():
        print(text, file=sys.stderr)


@contextmanager
def showing_progress(*, quiet: bool) -> Iterator[None]:
    """Reports come from a thread of their own, so they go on while one long task runs."""
    _quiet.set(quiet)
    if quiet:
        yield
        return
    display, over = Display(sys.stderr), threading.Event()

    def report() -> None:
        with suppress(OSError):  # nobody reads standard error any more
            while not over.wait(_TERMINAL_SECONDS if display.is_terminal else _LOG_SECONDS):
                display.report()

    threading.Thread(target=report, daemon=True).start()
    try:
        with listening(display.stage):
            yield
    finally:
        over.set()
        display.close()


@dataclass(eq=False)
class _Stage:
    description: str
    total: int | None
    start: float
    done: int = 0

    def text(self, now: float) -> str:
        """The time left supposes that the rest goes at the stage's average pace."""
        if not self.total:
            return f"{self.description}: {self.done:,}" if self.done else self.description
        share, seconds = min(self.done / self.total, 1), now - self.start
        text = f"{self.description}: {int(100 * share)}%"
        if _LEAST_SHARE <= share < 1 and seconds >= _LEAST_SECONDS:
            text += f", about {_roughly(seconds * (1 - share) / share)} left"
        return text


def _roughly(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 120 else f"{minutes / 60:.1f} h"


class Display:
    """Reports the latest stage under way. A terminal has one line, which is rewritten and cleared.
    A log gets a new line each time."""

    def __init__(self, stream: TextIO, clock: Callable[[], float] = time.monotonic) -> None:
        self._stream, self.is_terminal = stream, stream.isatty()
        self._clock, self._start = clock, clock()
        self._stages: list[_Stage] = []
        self._width = 0  # of the line on the terminal
        self._lock = threading.Lock()

    @contextmanager
    def stage(self, description: str, total: int | None) -> Iterator[Advance]:
        stage = _Stage(description, total, self._clock())

        def advance(steps: int) -> None:
            with self._lock:
                stage.done += steps

        with self._lock:
            self._stages.append(stage)
        try:
            yield advance
        finally:
            with self._lock:
                self._stages = [other for other in self._stages if other is not stage]
                if not self._stages:
                    self._draw("")

    def report(self) -> None:
        with self._lock:
            if not self._stages:
                return
            now = self._clock()
            line = f"{timedelta(seconds=int(now - self._start))} {self._stages[-1].text(now)}"
            if self.is_terminal:
                columns = os.get_terminal_size(self._stream.fileno()).columns or 80
                self._draw(line[: columns - 1])  # a line that wraps could not be rewritten
            else:
                print(line, file=self._stream, flush=True)

    def close(self) -> None:
        """After an error, a stage in a generator may still be open."""
        with self._lock:
            self._stages = []
            self._draw("")

    def _draw(self, line: str) -> None:
        if line or self._width:
            print(line.ljust(self._width), end="\r", file=self._stream, flush=True)
        self._width = len(line)
