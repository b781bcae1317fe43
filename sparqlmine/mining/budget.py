"""Bounds a search by time, or by the number of steps that an earlier search got through."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from sparqlmine.parallel import run_tasks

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
        """The results of the first steps, up to one that was not done in time."""
        results = run_tasks(work, tasks[: self.steps], jobs, description, self.seconds)
        return results, Reach(len(results), len(tasks))
