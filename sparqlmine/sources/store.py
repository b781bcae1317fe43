"""The embedded Oxigraph store: opening it, filling it and querying it."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pyoxigraph import DefaultGraph, NamedNode, Quad, Store

from sparqlmine.errors import SparqlmineError
from sparqlmine.parallel import interruptibly
from sparqlmine.sources.database import Row
from sparqlmine.templates import query
from sparqlmine.terms.graph_choice import GraphChoice

_LOCKED = re.compile("While lock file|lock hold by|Failed to create lock file")  # RocksDB's words


def is_store(folder: Path) -> bool:
    return (folder / "CURRENT").is_file() and any(folder.glob("MANIFEST-*"))


def open_store(folder: Path, *, writable: bool = False) -> Store:
    if not is_store(folder):
        raise SparqlmineError(
            f"{folder} is not a store. Name the files in it, or make a store in a new folder "
            "with `sparqlmine load`."
        )
    _require_free(folder, folder)  # reading beside a writer is undefined in Oxigraph
    try:
        return Store(folder) if writable else Store.read_only(str(folder))
    except (OSError, RuntimeError) as error:
        if _LOCKED.search(str(error)):
            raise _busy(folder) from None
        raise SparqlmineError(
            f"The store {folder} cannot be opened: {error}. Check the free space, or load its "
            "files into a new folder."
        ) from None


def require_finished(path: Path) -> None:
    """Say why a store is not there, if its first load is under way or was killed."""
    if not is_store(path) and (staging := _staging(path)).is_dir():
        _require_free(staging, path)
        raise SparqlmineError(f"The load into {path} did not finish. Run it again.")


def fill_store(folder: Path, quads: Iterable[Quad]) -> None:
    """Add quads to a store, which is made if need be. On any failure nothing changes."""
    try:
        if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
            store = open_store(folder, writable=True)
            store.extend(quads)  # one transaction
            with suppress(OSError):  # the log holds it either way
                store.flush()
        else:
            _fill_new(folder, quads)
    except OSError as error:
        if _LOCKED.search(str(error)):
            raise _busy(folder) from None
        raise SparqlmineError(
            f"{folder} could not be written ({error}), and is as it was. Make room, and load again."
        ) from None


def _fill_new(folder: Path, quads: Iterable[Quad]) -> None:
    """The bulk loader is faster but not atomic, so it works in a folder of its own."""
    staging = _staging(folder)
    staging.parent.mkdir(parents=True, exist_ok=True)
    _require_free(staging, folder)
    shutil.rmtree(staging, ignore_errors=True)  # what a killed load left
    store = Store(staging)
    try:
        store.bulk_extend(quads)
        interruptibly(store.optimize)
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    finally:
        del store  # the only way to close it, which an exception's frames would put off
    staging.replace(folder.resolve())


def _staging(folder: Path) -> Path:
    folder = folder.resolve()
    return folder.parent / f".{folder.name}.loading"


def _require_free(folder: Path, shown: Path) -> None:
    """Tests RocksDB's lock, which only another process can be seen to hold."""
    with suppress(FileNotFoundError, AttributeError):  # Windows has no lockf
        lock = folder / "LOCK"
        descriptor = _never_closed(lock.resolve(), lock.stat().st_ino)
        try:
            os.lockf(descriptor, os.F_TEST, 0)
        except (BlockingIOError, PermissionError):
            raise _busy(shown) from None


@cache
def _never_closed(path: Path, inode: int) -> int:
    """Closing any descriptor of a file would release the lock that this process has on it."""
    return os.open(path, os.O_RDONLY)


def _busy(folder: Path) -> SparqlmineError:
    return SparqlmineError(
        f"The store {folder} is being written by another program. Let it finish first."
    )


class StoreDatabase:
    """The `Database` of some graphs of a store."""

    is_oxigraph = True

    def __init__(self, store: Store, choice: GraphChoice) -> None:
        self.store = store
        self._graphs: list[Any] = [DefaultGraph()]
        ours = set() if choice.wanted else {g for (g,) in self.select(query("prediction_graphs"))}
        named = [graph for graph in store.named_graphs() if graph.value not in ours]
        choice.meet(graph.value for graph in named if isinstance(graph, NamedNode))
        self._graphs = [graph for graph in named if choice.takes(graph.value)]
        if choice.takes_default_graph:
            self._graphs.append(DefaultGraph())

    def select(self, text: str, rows: int | None = None) -> list[Row]:
        def solutions() -> list[Row]:
            return [tuple(term.value if term else "" for term in row) for row in self._run(text)]

        return interruptibly(solutions)

    def select_costly(self, text: str) -> list[Row]:
        return self.select(text)

    def count(self, text: str) -> int:
        return int(self.select(text)[0][0])

    def can_name(self, iri: str) -> bool:
        return True

    def resume(self, state: object) -> None:
        """A store's answers are cheap, so none is kept."""

    def finish(self) -> None:
        """See `resume`."""

    def quads(self, predicates: Sequence[str] | None = None) -> Iterator[Quad]:
        for graph in self._graphs:
            for predicate in [None] if predicates is None else map(NamedNode, predicates):
                yield from self.store.quads_for_pattern(None, predicate, None, graph)

    def _run(self, text: str) -> Any:
        return self.store.query(text, default_graph=self._graphs)
