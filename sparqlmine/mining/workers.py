"""Where each head's rules are mined: on this machine's threads, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from sparqlmine.counting.protocol import Engine
from sparqlmine.errors import SparqlmineError
from sparqlmine.parallel import run_tasks
from sparqlmine.progress import stage
from sparqlmine.version import VERSION

Result = TypeVar("Result")
_PATIENCE = 30  # seconds without a scheduler or a worker


@dataclass(frozen=True)
class Workers:
    jobs: int
    scheduler: str | None = None

    def for_heads(
        self,
        work: Callable[[Engine, str], Result],
        engine: Engine,
        heads: Sequence[str],
        description: str,
    ) -> list[Result]:
        if self.scheduler is None:
            return run_tasks(lambda head: work(engine, head), heads, self.jobs, description)
        with _cluster(self.scheduler) as client, stage(description, len(heads)) as advance:
            import cloudpickle
            from distributed import wait

            # As a task, unlike scattered data, the graph can be made again if its workers die.
            packed = cloudpickle.dumps((work, engine))
            shared = client.submit(_unpack, packed, VERSION, pure=False)
            futures = [
                client.submit(_run, shared, head, pure=False, priority=-n)
                for n, head in enumerate(heads)
            ]
            waiting = set(futures)
            while waiting:
                try:
                    done, waiting = wait(waiting, timeout=_PATIENCE, return_when="FIRST_COMPLETED")
                except TimeoutError:
                    client.wait_for_workers(1, _PATIENCE)
                else:
                    advance(len(done))
            return list(client.gather(futures))

    def check(self) -> None:
        """Test the cluster, so that a failure shows before the graph is read."""
        if self.scheduler is not None:
            with _cluster(self.scheduler) as client:
                client.submit(_unpack, b"N.", VERSION, pure=False).result()  # a pickled None


@contextmanager
def _cluster(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise SparqlmineError(
            '--scheduler needs Dask. Install it: pip install ".[dask]" in the clone.'
        ) from None
    try:
        with (
            warnings.catch_warnings(),
            Client(address, timeout=_PATIENCE, set_as_default=False) as client,
            client.as_current(),
        ):
            warnings.filterwarnings("ignore", "Sending large graph")
            client.wait_for_workers(1, _PATIENCE)
            yield client
    except SparqlmineError:
        raise
    except Exception as error:  # Dask's own errors share no base class
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        raise SparqlmineError(
            f"The Dask cluster at {address} failed: {cause}. Check that it has workers, "
            "each with this version of sparqlmine and with memory for the graph."
        ) from None


def _unpack(packed: bytes, version: str) -> Any:
    import pickle

    if version != VERSION:
        raise SparqlmineError(f"A worker has sparqlmine {VERSION}. Install {version} there.")
    return pickle.loads(packed)


def _run(shared: tuple[Callable[[Engine, str], Result], Engine], head: str) -> Result:
    work, engine = shared
    return work(engine, head)
