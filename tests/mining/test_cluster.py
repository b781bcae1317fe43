"""The same tasks on a real Dask cluster of worker processes."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial

import pytest
from distributed import Client, Scheduler, SpecCluster

import sparqlmine
from sparqlmine.runtime import cluster
from sparqlmine.runtime.progress import listening
from sparqlmine.runtime.workers import start_workers
from tests.support.graphs import CITIES, EX, hide, store_of, studio, towns, triples
from tests.support.servers import free_port

LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


class Dask:
    """A scheduler in this process, and a process for each worker."""

    def __init__(self, client, folder):
        self.client, self.address, self._folder = client, client.scheduler.address, folder
        self.processes = {}

    def start_workers(self, count):
        command = [sys.executable, "-m", "dask", "worker", self.address, "--no-nanny"]
        command += ["--nthreads", "2", "--memory-limit", "0", "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        for _ in range(count):
            process = subprocess.Popen(command, cwd=self._folder, stderr=subprocess.DEVNULL)
            self.processes[process.pid] = process
        self.client.wait_for_workers(count, 300)

    def kill_the_fullest_worker(self):
        """The one that holds the most recipes, so that some of them may be lost."""
        held = self.client.run(lambda dask_worker: (len(dask_worker.data), os.getpid()))
        process = self.processes.pop(max(held.values())[1])
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    scheduler = {"cls": Scheduler, "options": {"port": 0, **LOOPBACK}}
    with SpecCluster(scheduler=scheduler) as spec, Client(spec, set_as_default=False) as own:
        running = Dask(own, tmp_path_factory.mktemp("dask"))
        try:
            running.start_workers(2)
            yield running
        finally:
            for process in running.processes.values():
                process.kill()
                process.wait()


@pytest.fixture(scope="module")
def store():
    """With texts and years, which the workers also need, and with a few wrong facts."""
    whole = studio(300)
    graph = hide(whole, ["composer"])[0] | triples("film1 composer actor3; film2 director film7")
    graph |= hide(towns(300), ["nationality"])[0]
    label, abstract = "http://www.w3.org/2000/01/rdf-schema#label", EX + "abstract"
    for film, relation, person in sorted(whole):
        if relation == EX + "composer":
            name = f"Anna {person.removeprefix(EX).title()}"
            text = f"This is a film of some length, and its music was written by {name} in Rome."
            year = f'"{1950 + len(film + person)}"^^<http://www.w3.org/2001/XMLSchema#gYear>'
            graph |= {(person, label, f'"{name}"'), (film, abstract, f'"{film[-3:]}: {text}"')}
            graph.add((film, EX + "year", year))
    return store_of(graph)  # an opened graph would keep its model from one call to the next


@pytest.mark.parametrize(
    "command",
    [
        sparqlmine.audit,
        sparqlmine.mine,
        partial(sparqlmine.semantify, scorer="max", min_confidence=0.01),
        partial(sparqlmine.predict, min_confidence=0.01),
    ],
)
def test_results_are_those_of_local_threads(dask, store, command):
    assert list(command(store, scheduler=dask.address)) == list(command(store)) != []


def test_a_shared_object_is_built_once_in_each_process_that_needs_it(dask, tmp_path):
    def build():
        with (tmp_path / str(os.getpid())).open("a") as record:
            record.write("built")
        return threading.Event()  # which cannot be pickled

    with start_workers(1, dask.address) as workers:
        first = workers.shared(build)
        second = workers.shared(lambda: partial(first.is_set))
        used = set()
        for _ in range(2):
            used.update(workers.run(lambda _: second() or os.getpid(), range(9), ""))
            dask.client.amm.run_once()  # Dask drops the copies of results that no task waits for
    assert used <= dask.processes.keys()
    built = {int(file.name): file.read_text() for file in tmp_path.iterdir()}
    assert built == dict.fromkeys({os.getpid(), *used}, "built")


def test_workers_drop_what_the_run_no_longer_needs(dask):
    def objects_held():
        return sum(len(own._objects) for own in cluster._by_client.values())

    with start_workers(1, dask.address) as workers:
        for _ in range(4):
            shared = workers.shared(threading.Event)
            held = workers.run(lambda _, own=shared: own.is_set() or objects_held(), range(4), "")
            assert set(held) == {2}  # the event, and the function of the tasks
    assert set(dask.client.run(objects_held).values()) == {0}


def test_a_task_that_fails_is_reported_with_its_cause(dask):
    with (
        pytest.raises(sparqlmine.SparqlmineError, match=r"cluster at .* failed: division by zero"),
        start_workers(1, dask.address) as workers,
    ):
        workers.run(lambda number: 1 / number, [1, 0], "")


def test_predictions_are_the_same_when_a_worker_is_killed(dask, store):
    @contextmanager
    def kill_in_the_second_round(description, total):
        def advance(steps):
            if description.endswith("round 2") and len(dask.processes) == 2:
                dask.kill_the_fullest_worker()

        yield advance

    with listening(kill_in_the_second_round):
        spread = sparqlmine.semantify(store, scheduler=dask.address)
    assert len(dask.processes) == 1
    assert spread.run.scorer == "calibrated"
    assert list(spread) == list(sparqlmine.semantify(store)) != []


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr("sparqlmine.runtime.cluster._PATIENCE", 1)
    with pytest.raises(sparqlmine.SparqlmineError, match="Dask cluster at tcp://127"):
        sparqlmine.mine(CITIES, scheduler=f"tcp://127.0.0.1:{free_port()}")


def test_given_constraints_take_no_cluster():
    with pytest.raises(sparqlmine.SparqlmineError, match="Drop `scheduler`"):
        sparqlmine.audit(CITIES, constraints="some.rules", scheduler="tcp://127.0.0.1:1")
