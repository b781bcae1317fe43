"""Progress and remarks on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sparqlmine.progress import Advance, listening

_quiet: ContextVar[bool] = ContextVar("quiet", default=False)


def remark(text: str) -> None:
    """A line of the summary."""
    if not _quiet.get():
        print(text, file=sys.stderr)


@contextmanager
def showing_progress(*, quiet: bool) -> Iterator[None]:
    _quiet.set(quiet)
    if quiet or not sys.stderr.isatty():
        yield
    else:
        with listening(_Bars().stage):
            yield


class _Bars:
    """Shows the stages under way, and clears them when they end."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._bars = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[done]}"),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )

    @contextmanager
    def stage(self, description: str, total: int | None) -> Iterator[Advance]:
        bars, done = self._bars, 0
        task = bars.add_task(description, total=total, done="")

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            out_of = f" of {total:,}" if total else ""
            bars.update(task, completed=done, done=f"{done:,}{out_of}")

        bars.start()
        try:
            yield advance
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()
