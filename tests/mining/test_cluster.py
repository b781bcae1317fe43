"""The same tasks on a real Dask cluster of two worker processes."""

import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from distributed import Client

import sparqlmine
from sparqlmine.progress import listening
from tests.support.graphs import CITIES, hide, store_of, studio
from tests.support.servers import free_port


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("dask")
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    commands = [
        ["scheduler", "--port", str(port)],
        *[["worker", address, "--no-nanny", "--nthreads", "1"]] * 2,
    ]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *own, *local], cwd=folder, stderr=subprocess.DEVNULL
        )
        for own in commands
    ]
    try:
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, 60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_predictions_are_the_same(cluster):
    store = store_of(hide(studio(), ["composer"])[0])
    spread, local = (sparqlmine.semantify(store, scheduler=own) for own in (cluster[0], None))
    assert list(spread) == list(local) != []
    assert spread.run.scorer == "calibrated"


def test_rules_are_the_same_when_a_worker_is_killed(cluster, shared):
    address, workers = cluster
    graph, killed = sparqlmine.open_graph(shared / "data/fb15k-237/train.tsv.gz"), threading.Event()
    heads = sorted(graph.relations)[::4]

    @contextmanager
    def kill_in_mid_run(description, total):
        done = []

        def advance(steps):
            done.append(steps)
            if description == "Mining rules" and 5 < sum(done) < total:
                workers[0].kill()
                killed.set()

        yield advance

    with listening(kill_in_mid_run):
        spread = sparqlmine.mine(graph, heads=heads, scheduler=address)
    assert killed.is_set()
    assert list(spread) == list(sparqlmine.mine(graph, heads=heads)) != []


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr("sparqlmine.mining.workers._PATIENCE", 1)
    with pytest.raises(sparqlmine.SparqlmineError, match="Dask cluster at tcp://127"):
        sparqlmine.mine(CITIES, scheduler=f"tcp://127.0.0.1:{free_port()}")
