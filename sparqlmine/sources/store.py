"""The embedded Oxigraph store: opening it, filling it and querying it."""

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pyoxigraph import DefaultGraph, Literal, NamedNode, Quad, Store

from sparqlmine.errors import SparqlmineError
from sparqlmine.runtime.parallel import interruptibly
from sparqlmine.runtime.templates import query
from sparqlmine.sources.database import Row
from sparqlmine.sources.snapshot import state_of
from sparqlmine.sources.store_lock import (
    ReadLock,
    being_written,
    require_no_other_writer,
    write_lock,
)
from sparqlmine.terms.graph_choice import GraphChoice

_LOCKED = re.compile("While lock file|lock hold by|Failed to create lock file")  # RocksDB's words
_STORE_FILE = re.compile(r"\d{6,}\.(sst|log)|(MANIFEST|OPTIONS)-\d+|IDENTITY|LOCK|LOG(\.old.*)?")
_STAGING = ".loading"
_MOST_IN_A_TRANSACTION = 50_000
"""A transaction is held in memory, but is quicker than the bulk loader for a few quads."""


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
        _raise_if_locked(folder, error)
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
        _raise_if_locked(folder, error)
        raise SparqlmineError(
            f"{folder} could not be written ({error}), and is as it was. "
            "Make room or check its permissions, and load again."
        ) from None


def _raise_if_locked(folder: Path, error: Exception) -> None:
    if _LOCKED.search(str(error)):
        raise being_written(folder) from None


def fill_store(folder: Path, quads: Iterable[Quad]) -> None:
    """Add quads to a store, or make one in an empty folder. On any failure nothing changes."""
    _discard_unfinished(folder)
    if not is_store(folder):
        if any(path.name != "lost+found" for path in folder.iterdir()):
            raise _not_a_store(folder)
        _fill_in_bulk(folder, quads)
        return
    store, later = open_store(folder, writable=True), iter(quads)
    try:
        first = list(islice(later, _MOST_IN_A_TRANSACTION))
        if len(first) < _MOST_IN_A_TRANSACTION:
            store.extend(first)
            with suppress(OSError):  # the write-ahead log holds it either way
                store.flush()
            return
    finally:
        del store  # the only way to close it, which an exception's frames would delay
    _fill_in_bulk(folder, chain(first, later))


def _fill_in_bulk(folder: Path, quads: Iterable[Quad]) -> None:
    """The bulk loader needs little memory but is not atomic, so it works on a copy in a subfolder.

    The folder itself cannot be replaced: it may be a mount point or the working directory. So the
    copy's files are moved into it. RocksDB numbers new files past all old ones, and ignores them
    until CURRENT names the new manifest.
    """
    staging, state = folder / _STAGING, state_of(folder)
    old = [path for path in folder.iterdir() if _STORE_FILE.fullmatch(path.name)]
    try:
        staging.mkdir()
        for path in [*old, folder / "CURRENT"] if old else ():
            _copy(path, staging / path.name)
        store = Store(staging)
        try:
            store.bulk_extend(quads)
            interruptibly(store.flush if old else store.optimize)
        finally:
            del store
        require_no_other_writer(folder)
        if state_of(folder) != state:
            raise being_written(folder)
        new = sorted((path.name for path in staging.iterdir()), key="CURRENT".__eq__)
        for name in new:
            if name != "LOCK" or not old:
                (staging / name).replace(folder / name)
    except BaseException:
        _discard_unfinished(folder)
        raise
    shutil.rmtree(staging, ignore_errors=True)
    for path in old:
        if path.name not in new:
            with suppress(OSError):  # RocksDB removes it later
                path.unlink()


def _copy(source: Path, target: Path) -> None:
    """Tables never change, so a hard link does for them. Closing LOCK would release its lock."""
    if source.suffix == ".sst":
        with suppress(OSError):  # some file systems have no links
            target.hardlink_to(source)
    if source.name != "LOCK" and not target.exists():
        shutil.copyfile(source, target)


def _discard_unfinished(folder: Path) -> None:
    """Remove a load's subfolder, and the files that a first load has already moved out of it."""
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

    @property
    def graphs(self) -> list[Any]:
        """The graphs that are read, as Oxigraph names them."""
        return self._graphs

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
