"""Progress and remarks on standard error."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from math import inf

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from sparqlmine.runtime.progress import Advance, listening, notice_listeners

_LOG_SECONDS = 60

_quiet: ContextVar[bool] = ContextVar("quiet", default=False)


def remark(text: str) -> None:
    """Print a line of the summary."""
    if not _quiet.get():
        print(text, file=sys.stderr)


@contextmanager
def showing_progress(*, quiet: bool) -> Iterator[None]:
    """Show the stages of this block: as bars on a terminal, and once a minute in a log."""
    _quiet.set(quiet)
    if quiet:
        yield
        return
    display = Display(Console(stderr=True, force_terminal=sys.stderr.isatty()))
    over = threading.Event()

    def keep_logging() -> None:
        with suppress(OSError):  # nobody reads standard error any more
            while not over.wait(_LOG_SECONDS):
                display.print_stages()

    if not display.console.is_interactive:
        threading.Thread(target=keep_logging, daemon=True).start()
    # The cache makes it print each notice once.
    notice_listeners.append(print_once := cache(partial(display.console.out, highlight=False)))
    try:
        with listening(display.stage):
            yield
    finally:
        notice_listeners.remove(print_once)
        over.set()
        display.live.stop()  # after an error, a stage in a generator may still be open


class Display(Progress):
    """Rich's progress bars, with one for each stage under way."""

    def __init__(self, console: Console) -> None:
        super().__init__(
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            *([BarColumn()] if console.is_interactive else []),
            TaskProgressColumn(text_format_no_percentage="{task.completed:,}"),
            TimeRemainingColumn(),
            console=console,
            disable=not console.is_interactive,
            transient=True,
            refresh_per_second=4,
            speed_estimate_period=inf,  # one step may take minutes
            redirect_stdout=False,
            redirect_stderr=False,
        )

    @contextmanager
    def stage(self, description: str, total: int | None) -> Iterator[Advance]:
        """Show a stage. The bars go with the last one, so that results get a clean terminal."""
        task = self.add_task(description, total=total or None)

        def advance(steps: int) -> None:
            with suppress(KeyError):  # a thread may outlive its stage
                self.advance(task, steps)

        self.start()
        try:
            yield advance
        finally:
            self.remove_task(task)
            if not self.tasks:
                self.live.stop()

    def print_stages(self) -> None:
        """Print a line for each stage. Rich by itself shows nothing where it cannot redraw."""
        if tasks := self.tasks:
            self.console.print(self.make_tasks_table(tasks))
