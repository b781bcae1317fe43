"""Runs functions on a Dask cluster, whose workers build the large objects for themselves.

An index or a set of features is not sent. A *recipe* is: the pickled call that built the object.
Where a pickle refers to such an object, it holds only the key of the recipe.
"""

import io
import pickle
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import Any

from sparqlmine.errors import SparqlmineError
from sparqlmine.runtime.parallel import Result, Task
from sparqlmine.version import VERSION

try:
    from cloudpickle import Pickler
    from distributed import Client, Future
except ImportError:
    raise SparqlmineError(
        '--scheduler needs Dask. Install it: pip install ".[dask]" in the clone.'
    ) from None

_PATIENCE = 30  # seconds without a scheduler or a worker
_TASKS_PER_THREAD = 2
"""With one more task waiting, a worker's thread is not idle while its result travels."""

Sent = dict[int, Future]
"""A recipe on the cluster and, after it, all that it needs directly or not, by their keys."""


class Cluster:
    def __init__(self, address: str, client: Client) -> None:
        self._address, self._client, self._keys = address, client, count()
        self._sent: dict[int, Sent] = {}
        """The recipes of the shared objects, by the ids of those objects."""

    def share(self, value: object, build: Callable[[], object]) -> None:
        """From now on, a worker calls `build` to get its own `value`."""
        if id(value) not in self._sent:
            self._sent[id(value)] = self._send(build)
            weakref.finalize(value, self._sent.pop, id(value))

    def remote(self, work: Callable[[Task], Result]) -> tuple[Callable[[Task], Result], int]:
        """The same function, but done by a worker; and how many calls keep the cluster busy."""
        sent, free = self._send(lambda: work), self._slots()
        in_use = set(sent).union(*self._sent.copy().values())
        context = self._client.id, in_use, list(sent), *sent.values()

        def call(task: Task) -> Result:
            # Left to itself, Dask would send every task to the worker that has the graph already.
            worker = free.get()
            try:
                result: Result = self._result(worker, task, *context)
                return result
            finally:
                free.put(worker)

        return call, free.qsize()

    def _slots(self) -> SimpleQueue[str]:
        """Each worker's address, once for each task that it may be given at a time."""
        with _explaining_failures(self._address):
            while not (threads := self._client.nthreads()):
                self._client.wait_for_workers(1, _PATIENCE)
        slots: SimpleQueue[str] = SimpleQueue()
        # Workers take turns, since the first tasks are the largest.
        for turn in range(_TASKS_PER_THREAD * max(threads.values())):
            for worker in threads:
                if turn < _TASKS_PER_THREAD * threads[worker]:
                    slots.put(worker)
        return slots

    def _result(self, worker: str, *arguments: object) -> Any:
        """A task may take any time, as long as the cluster has a worker."""
        with _explaining_failures(self._address):
            future = self._client.submit(
                _work_on, *arguments, pure=False, workers=[worker], allow_other_workers=True
            )
            while True:
                try:
                    return future.result(_PATIENCE)
                except TimeoutError:
                    if future.status == "error":  # the task itself raised it
                        raise
                    self._client.wait_for_workers(1, _PATIENCE)

    def _send(self, build: Callable[[], object]) -> Sent:
        packed = io.BytesIO()
        pickler = _KeyPickler(packed, self._sent)
        pickler.dump(build)
        with _explaining_failures(self._address), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # As a task, unlike scattered data, a recipe outlives the workers that held it.
            future = self._client.submit(bytes, packed.getvalue(), pure=False)
        return {next(self._keys): future, **pickler.needed}


class _KeyPickler(Pickler):  # type: ignore[misc]
    """Writes a key in place of each shared object, and lists the recipes that those need."""

    def __init__(self, file: io.BytesIO, shared: dict[int, Sent]) -> None:
        super().__init__(file)
        self._shared = shared
        self.needed: Sent = {}

    def persistent_id(self, value: object) -> int | None:
        if sent := self._shared.get(id(value)):
            self.needed |= sent
            key: int = next(iter(sent))
            return key
        return None


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    with _explaining_failures(address):
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    try:
        with _explaining_failures(address):
            client.wait_for_workers(1, _PATIENCE)
            client.run(_require_version, VERSION)
            _free_memory(client)
        try:
            yield Cluster(address, client)
        finally:
            with suppress(Exception):  # a cluster that has failed must not hide the first error
                _free_memory(client)
    finally:
        client.close()


def _free_memory(client: Client) -> None:
    """Let the workers drop what they built for this client, and for any that has gone."""
    clients = client.run_on_scheduler(lambda dask_scheduler: set(dask_scheduler.clients))
    client.run(_keep_clients, set(clients) - {client.id}, on_error="ignore")


@contextmanager
def _explaining_failures(address: str) -> Iterator[None]:
    try:
        yield
    except SparqlmineError:
        raise
    except Exception as error:  # Dask's own errors share no base class
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        raise SparqlmineError(
            f"The Dask cluster at {address} failed: {cause}. Check that it has workers, "
            "each with this version of sparqlmine and with memory for the graph."
        ) from None


# The rest runs on the workers.


def _require_version(version: str) -> None:
    if version != VERSION:
        raise SparqlmineError(f"A worker has sparqlmine {VERSION}. Install {version} there.")


class _Built:
    """The objects that this process has built for one client.

    They are kept apart from Dask's own results, of which it drops copies and spills others to disk.
    """

    def __init__(self) -> None:
        self._objects: dict[int, Any] = {}
        self._lock = threading.RLock()

    def get(self, key: int, recipes: dict[int, bytes]) -> Any:
        with self._lock:
            if key not in self._objects:
                build = _KeyUnpickler(recipes[key], partial(self.get, recipes=recipes)).load()
                self._objects[key] = build()
            return self._objects[key]

    def keep_only(self, keys: set[int]) -> None:
        with self._lock:
            self._objects = {key: built for key, built in self._objects.items() if key in keys}


class _KeyUnpickler(pickle.Unpickler):
    def __init__(self, packed: bytes, built: Callable[[int], object]) -> None:
        super().__init__(io.BytesIO(packed))
        self._built = built

    def persistent_load(self, key: int) -> object:
        return self._built(key)


_by_client: dict[str, _Built] = {}


def _work_on(task: object, client: str, in_use: set[int], keys: list[int], *recipes: bytes) -> Any:
    built = _by_client.setdefault(client, _Built())
    built.keep_only(in_use)
    work = built.get(keys[0], dict(zip(keys, recipes, strict=True)))
    return work(task)


def _keep_clients(clients: set[str]) -> None:
    for client in _by_client.keys() - clients:
        _by_client.pop(client, None)
