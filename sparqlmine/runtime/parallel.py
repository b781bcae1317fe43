"""Runs tasks on threads. Oxigraph and the Numba kernels both release the GIL."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, takewhile
from queue import Empty, SimpleQueue
from typing import TypeVar

from sparqlmine.runtime.progress import stage

Task = TypeVar("Task")
Result = TypeVar("Result")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_tasks(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    jobs: int,
    description: str,
    seconds: float | None = None,
    *,
    weights: Sequence[int] | None = None,
) -> list[Result]:
    """The result of each task, in the tasks' order; or of the first ones, if time runs out.

    `weights` are the tasks' relative costs, from which the time left is estimated. On this machine,
    a light task is mostly Python, which runs on one thread at a time, and a heavy one mostly
    kernels. So one thread starts with the light tasks, while the others do the heavy ones.
    """
    costs = weights or [1] * len(tasks)
    light = sorted(range(len(weights or ())), key=costs.__getitem__)[: 4 * len(tasks) // 5]
    with stage(description, sum(costs)) as advance:
        return _run(work, tasks, jobs, lambda place: advance(costs[place]), seconds, light)


def _run(
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    jobs: int,
    on_done: Callable[[int], None],
    seconds: float | None = None,
    light: Sequence[int] = (),
) -> list[Result]:
    """Neither a query nor a kernel can be cancelled. So the workers are daemons, which the standard
    library's executor does not offer, and the caller only waits: Ctrl-C reaches it at once.
    """
    in_order, untaken = iter(range(len(tasks))), dict.fromkeys(range(len(tasks)), True)
    results: dict[int, Result] = {}
    outcomes: SimpleQueue[BaseException | int] = SimpleQueue()
    stop, start = threading.Event(), time.monotonic()

    def worker(first: Sequence[int]) -> None:
        for place in chain(first, in_order):
            if stop.is_set():
                return
            if not untaken.pop(place, False):
                continue
            try:
                results[place] = work(tasks[place])
            except BaseException as error:
                outcomes.put(error)
                return
            outcomes.put(place)

    try:
        for number in range(min(jobs, len(tasks))):
            threading.Thread(
                target=worker, args=[light if number == 1 else ()], daemon=True
            ).start()
        for _ in tasks:
            left = seconds and max(0.0, seconds - (time.monotonic() - start))
            outcome = outcomes.get(timeout=left)
            if isinstance(outcome, BaseException):
                raise outcome
            on_done(outcome)
    except Empty:
        pass
    finally:
        stop.set()
    return [results[place] for place in takewhile(results.__contains__, range(len(tasks)))]


def interruptibly(work: Callable[[], Result]) -> Result:
    """Run one call that cannot be cancelled, so that Ctrl-C need not wait for it."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    return _run(lambda _: work(), [None], 1, lambda place: None)[0]


@contextmanager
def ahead(items: Iterator[Task]) -> Iterator[Iterator[Task]]:
    """The same items, made on another thread a few steps before they are wanted."""
    made: SimpleQueue[tuple[Task] | BaseException | None] = SimpleQueue()
    room, stop = threading.Semaphore(4), threading.Event()

    def make() -> None:
        try:
            for item in items:
                made.put((item,))
                room.acquire()
                if stop.is_set():
                    break
            made.put(None)
        except BaseException as error:
            made.put(error)

    def taken() -> Iterator[Task]:
        while (outcome := made.get()) is not None:
            if isinstance(outcome, BaseException):
                raise outcome
            room.release()
            yield outcome[0]

    threading.Thread(target=make, daemon=True).start()
    try:
        yield taken()
    finally:
        stop.set()
        room.release()
