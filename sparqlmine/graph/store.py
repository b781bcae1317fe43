"""The embedded Oxigraph store: opening it, filling it and querying it."""

import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pyoxigraph import DefaultGraph, NamedNode, Quad, Store

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.database import Row
from sparqlmine.graph.graph_choice import GraphChoice
from sparqlmine.parallel import interruptibly
from sparqlmine.templates import query


def is_store(folder: Path) -> bool:
    return (folder / "CURRENT").is_file() and any(folder.glob("MANIFEST-*"))


def open_store(folder: Path, *, writable: bool = False) -> Store:
    if not is_store(folder):
        raise SparqlmineError(
            f"{folder} is not a store. Name the files in it, or make a store in a new folder "
            "with `sparqlmine load`."
        )
    try:
        return Store(folder) if writable else Store.read_only(str(folder))
    except (OSError, RuntimeError) as error:
        if "lock" in str(error).lower():
            raise SparqlmineError(
                f"The store {folder} is being written by another program. Let it finish first."
            ) from None
        raise SparqlmineError(
            f"The store {folder} cannot be opened: {error}. Load its files into a new folder."
        ) from None


def fill_store(folder: Path, quads: Iterable[Quad]) -> None:
    """Add quads to a store, which is made if need be. On any failure nothing changes."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        open_store(folder, writable=True).extend(quads)  # one transaction
        return
    # The bulk loader is faster but not atomic, so it works in a folder of its own.
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.loading")
    try:
        store = Store(staging)
        store.bulk_extend(quads)
        interruptibly(store.optimize)
        del store  # the only way to close it
        staging.replace(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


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
