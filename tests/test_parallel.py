import threading

import pytest

from sparqlmine.runtime import building
from sparqlmine.runtime.building import BuiltTogether
from sparqlmine.runtime.parallel import run_tasks


def test_a_light_task_runs_beside_the_heaviest_and_every_task_runs_once():
    started, together = [], threading.Barrier(2)

    def work(task):
        started.append(task)
        if task in (0, 9):
            together.wait(60)
        return -task

    results = run_tasks(work, range(10), 2, "Testing", weights=range(10, 0, -1))
    assert results == [-task for task in range(10)]
    assert sorted(started[:2]) == [0, 9]
    assert sorted(started) == list(range(10))


@pytest.mark.parametrize("rows", [0, 1, 10, 95])
def test_threads_build_each_part_once_and_get_the_same_value(rows, monkeypatch):
    monkeypatch.setattr(building, "_LEAST_PART", 10)
    built, whole = [], BuiltTogether(rows, lambda parts: [n for part in parts for n in part])

    def part(run):
        built.append(run.start)
        return list(range(rows)[run])

    values = run_tasks(lambda _: whole.value(part), range(4), 4, "Testing")
    assert values[0] == list(range(rows))
    assert all(value is values[0] for value in values)
    assert len(built) == len(set(built))


def test_a_value_is_built_again_after_its_join_has_failed():
    outcomes = iter([0, 1])
    whole = BuiltTogether(1, lambda parts: parts.pop() / next(outcomes))
    with pytest.raises(ZeroDivisionError):
        whole.value(lambda rows: 5)
    assert whole.value(lambda rows: 5) == 5
