"""Where a run's tasks are done: on this machine's threads, or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from sparqlmine.runtime.parallel import Result, Task, available_cores, run_tasks

if TYPE_CHECKING:
    from sparqlmine.runtime.cluster import Cluster

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

_TIME_EXPONENT = 2 / 3
"""A task's time grows about as this power of its size. Of those from 0 to 1, it tracked the stages
of mining, learning, scoring and the audit best on DBpedia, FB15k-237 and CoDEx-S."""


@dataclass(frozen=True)
class Workers:
    """Runs the same tasks on threads or on a cluster.

    A cluster gets each task's function pickled, with all that it refers to. So whatever is large,
    or holds a cache or a lock, must come from `shared`.
    """

    jobs: int
    """The number of threads on this machine."""
    cluster: "Cluster | None" = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A task on a cluster does all of its work on its own thread."""
        return Workers, (1,)

    def shared(
        self,
        build: Callable[Arguments, Value],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Value:
        """The result of this call, as an object that tasks and later calls may refer to.

        A cluster gets the call once, and each of its workers repeats it. The cluster keeps the
        object for as long as this process does. It must allow weak references, unlike a dict.
        """
        value = build(*arguments, **keywords)
        if self.cluster:
            self.cluster.share(value, lambda: build(*arguments, **keywords))
        return value

    def sent(self, value: Value) -> Value:
        """As `shared`, for an object that can be pickled."""
        return self.shared(lambda: value)

    def run(
        self,
        work: Callable[[Task], Result],
        tasks: Sequence[Task],
        description: str,
        sizes: Sequence[int] | None = None,
    ) -> list[Result]:
        """The result of each task, in the tasks' order.

        `sizes`, such as each relation's number of facts, serve to estimate the time left.
        """
        return self.run_and_keep(work, lambda result: result, tasks, description, sizes)

    def run_and_keep(
        self,
        work: Callable[[Task], Result],
        keep: Callable[[Result], Value],
        tasks: Sequence[Task],
        description: str,
        sizes: Sequence[int] | None = None,
    ) -> list[Value]:
        """As `run`, but `keep` reduces each result as soon as it is there, on this machine."""
        threads, keeping = self.jobs, threading.Semaphore(self.jobs)
        if self.cluster:
            # A thread waits for each task that is under way. Few results can pile up that way.
            work, threads = self.cluster.remote(work)

        def kept(task: Task) -> Value:
            result = work(task)
            with keeping:
                return keep(result)

        weights = sizes and [round(size**_TIME_EXPONENT) for size in sizes]
        return run_tasks(kept, tasks, threads, description, weights=weights)


ONE_THREAD = Workers(1)


@contextmanager
def start_workers(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    """The workers of one run. A cluster is tested at once, before any graph is read."""
    jobs = jobs or available_cores()
    if scheduler is None:
        yield Workers(jobs)
    else:
        from sparqlmine.runtime.cluster import connected

        with connected(scheduler) as cluster:
            yield Workers(jobs, cluster)
