"""What an opened graph keeps from one run for the next, so that nothing is trained twice."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TypeVar

from sparqlmine.graph.graph import Graph
from sparqlmine.model.saving import Learned, read_model

Value = TypeVar("Value")


def kept(graph: Graph, slot: Hashable, key: object, make: Callable[[], Value]) -> Value:
    """What `make` gave the last time that the slot was filled, if its key and scope were these."""
    key = graph.reading.scope, key
    if slot not in graph.kept or graph.kept[slot][0] != key:
        graph.kept.pop(slot, None)  # so that the old and the new are never both in memory
        graph.kept[slot] = key, make()
    value: Value = graph.kept[slot][1]
    return value


def learned_on(graph: Graph, file: Path | None) -> Learned:
    """What has been trained on the graph so far, or else was read from the file and added since.

    The file is read again if it has changed.
    """
    slot = "learned", graph.reading.scope, file
    if file is None:
        return kept(graph, slot, None, Learned)
    version = None
    if file.exists():
        status = file.stat()
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return kept(graph, slot, version, lambda: read_model(file, graph))
