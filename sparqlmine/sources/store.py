"""The embedded Oxigraph store: opening it, filling it and querying it."""

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pyoxigraph import DefaultGraph, Literal, NamedNode, Quad, Store

from sparqlmine.errors import SparqlmineError
from sparqlmine.parallel import interruptibly
from sparqlmine.sources.database import Row
from sparqlmine.sources.store_lock import (
    ReadLock,
    being_written,
    require_no_other_writer,
    write_lock,
)
from sparqlmine.templates import query
from sparqlmine.terms.graph_choice import GraphChoice

_LOCKED = re.compile("While lock file|lock hold by|Failed to create lock file")  # RocksDB's words
_STORE_FILE = re.compile(r"\d{6,}\.(sst|log)|(MANIFEST|OPTIONS)-\d+|IDENTITY|LOCK|LOG(\.old.*)?")
_STAGING = ".loading"


def is_store(folder: Path) -> bool:
    return (folder / "CURRENT").is_file() and any(folder.glob("MANIFEST-*"))


def require_store(folder: Path) -> None:
    if not is_store(folder):
        raise _not_a_store(folder)


def open_store(folder: Path, *, writable: bool = False) -> Store:
    """The caller holds the folder's `ReadLock`, or its `write_lock` if it is to be writable."""
    require_store(folder)
    require_no_other_writer(folder)
    try:
        return Store(folder) if writable else Store.read_only(str(folder))
    except (OSError, RuntimeError) as error:
        if _LOCKED.search(str(error)):
            raise being_written(folder) from None
        raise SparqlmineError(
            f"The store {folder} cannot be opened: {error}. Check the free space, or load its "
            "files into a new folder."
        ) from None


def require_finished(path: Path) -> None:
    """Say why a store is not there, if its first load is under way or was killed."""
    if (path / _STAGING).is_dir():
        ReadLock(path)  # which raises while another process loads
        if not is_store(path):
            raise SparqlmineError(f"The load into {path} did not finish. Run it again.")


@contextmanager
def filling(folder: Path) -> Iterator[None]:
    """Hold the lock that `fill_store` needs, and explain a failure to write."""
    if folder.exists() and not folder.is_dir():
        raise _not_a_store(folder)
    try:
        with write_lock(folder):
            yield
    except OSError as error:
        if _LOCKED.search(str(error)):
            raise being_written(folder) from None
        raise SparqlmineError(
            f"{folder} could not be written ({error}), and is as it was. "
            "Make room or check its permissions, and load again."
        ) from None


def fill_store(folder: Path, quads: Iterable[Quad]) -> None:
    """Add quads to a store, or make one in an empty folder. On any failure nothing changes."""
    if not is_store(folder):
        _fill_new(folder, quads)
        return
    store = open_store(folder, writable=True)
    try:
        store.extend(quads)  # one transaction
        with suppress(OSError):  # the write-ahead log holds it either way
            store.flush()
    finally:
        del store  # the only way to close it, which an exception's frames would delay


def _fill_new(folder: Path, quads: Iterable[Quad]) -> None:
    """The bulk loader is faster but not atomic, so it works in a subfolder.

    The folder itself cannot be replaced: it may be a mount point or the working directory.
    """
    staging = folder / _STAGING
    _discard_unfinished(folder)
    if any(path.name != "lost+found" for path in folder.iterdir()):
        raise _not_a_store(folder)
    try:
        store = Store(staging)
        try:
            store.bulk_extend(quads)
            interruptibly(store.optimize)
        finally:
            del store
        # The folder becomes a store only with CURRENT, so that file is moved last.
        for path in sorted(staging.iterdir(), key=lambda path: path.name == "CURRENT"):
            path.rename(folder / path.name)
        staging.rmdir()
    except BaseException:
        _discard_unfinished(folder)
        raise


def _discard_unfinished(folder: Path) -> None:
    """Remove the subfolder of a first load, and the files that were already moved out of it."""
    if (folder / _STAGING).is_dir() and not is_store(folder):
        for path in folder.iterdir():
            if _STORE_FILE.fullmatch(path.name):
                path.unlink()
    shutil.rmtree(folder / _STAGING, ignore_errors=True)


def _not_a_store(folder: Path) -> SparqlmineError:
    return SparqlmineError(
        f"{folder} is not a store. Make one in a new or empty folder with `sparqlmine load`."
    )


def _as_text(term: Any, whole: bool) -> str:
    if whole and isinstance(term, Literal):
        return str(term)
    return term.value if term else ""


class StoreDatabase:
    """The `Database` of some graphs of a store."""

    is_oxigraph = True

    def __init__(self, store: Store, choice: GraphChoice, as_terms: Sequence[str] = ()) -> None:
        """A literal is returned as its text alone, except in the variables named in `as_terms`."""
        self.store, self._as_terms = store, as_terms
        self._graphs: list[Any] = [DefaultGraph()]
        ours = set() if choice.wanted else {g for (g,) in self.select(query("prediction_graphs"))}
        named = [graph for graph in store.named_graphs() if graph.value not in ours]
        choice.met.update(graph.value for graph in named if isinstance(graph, NamedNode))
        self._graphs = [graph for graph in named if choice.takes(graph.value)]
        if choice.takes_default_graph:
            self._graphs.append(DefaultGraph())

    def select(self, text: str, rows: int | None = None) -> list[Row]:
        def solutions() -> list[Row]:
            found: Any = self.store.query(text, default_graph=self._graphs)
            whole = [variable.value in self._as_terms for variable in found.variables]
            if any(whole):
                return [tuple(map(_as_text, row, whole)) for row in found]
            return [tuple(term.value if term else "" for term in row) for row in found]

        return interruptibly(solutions)

    def select_costly(self, text: str) -> list[Row]:
        return self.select(text)

    def count(self, text: str) -> int:
        return int(self.select(text)[0][0])

    def can_name(self, iri: str) -> bool:
        return True

    def resume(self, state: object) -> None:
        """A store needs no checkpoint."""

    def finish(self) -> None:
        """A store has no checkpoint to delete."""

    def quads(self, predicates: Sequence[str] | None = None) -> Iterator[Quad]:
        for graph in self._graphs:
            for predicate in [None] if predicates is None else map(NamedNode, predicates):
                yield from self.store.quads_for_pattern(None, predicate, None, graph)
