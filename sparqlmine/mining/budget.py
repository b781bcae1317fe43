"""Limits a search by time, or by a number of steps, which repeats a search that ran out of time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from sparqlmine.runtime.parallel import run_tasks

Task = TypeVar("Task")
Result = TypeVar("Result")


class Reach(NamedTuple):
    """How far a search got."""

    steps: int
    total: int

    @property
    def notes(self) -> list[str]:
        steps, total = self
        cut = f"The search stopped after {steps:,} of {total:,} steps. --steps {steps} repeats it."
        return [cut] if steps < total else []


@dataclass(frozen=True)
class Budget:
    seconds: float | None = None
    steps: int | None = None

    def __bool__(self) -> bool:
        return self.seconds is not None or self.steps is not None

    def run(
        self, work: Callable[[Task], Result], tasks: Sequence[Task], jobs: int, description: str
    ) -> tuple[list[Result], Reach]:
        """The results of the tasks, up to the first one that was not finished in time."""
        results = run_tasks(work, tasks[: self.steps], jobs, description, self.seconds)
        return results, Reach(len(results), len(tasks))
