"""How many triples fit in this machine's memory."""

import ctypes
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from sparqlmine.errors import SparqlmineError
from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.sources.triples import Tally
from sparqlmine.terms.scope import Scope

BYTES_PER_TRIPLE = 120
"""The index engine's peak memory for a fact, IRIs included."""
LINKS_PER_FACT = 6
"""So many links or types take the memory of one fact, since they are indexed more simply."""
LEARNING_FACTOR = 2
"""A job that trains a model needs this many times as much."""
_SAMPLE_BYTES = 1 << 24


def most_triples() -> int:
    """How many facts fit in the memory that this process may use."""
    if not hasattr(os, "sysconf"):
        return 1 << 30
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([memory, *cgroup_limits(Path("/"))]) // BYTES_PER_TRIPLE


def cgroup_limits(root: Path) -> Iterator[int]:
    """The memory limits of this process's control groups, v1 or v2, and of all groups above them.

    A container sees its own group at the top of the tree, whatever path the process is listed with.
    """
    tree, entries = root / "sys/fs/cgroup", ["0::/"]
    with suppress(OSError):
        entries = (root / "proc/self/cgroup").read_text().splitlines()
    for _, controllers, path in (entry.split(":", 2) for entry in entries):
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):  # "max" stands for no limit
                yield int((tree / controllers / level / name).read_text())


def release_freed_memory() -> None:
    """Give the system the memory that glibc would keep for later use. Elsewhere it does nothing."""
    with suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def as_facts(sizes: Mapping[str, int], scope: Scope) -> float:
    """How many facts take the same memory as so many triples of each predicate."""
    light = sum(sizes.get(p, 0) for p in {scope.link_predicate, scope.type_predicate})
    return sum(sizes.values()) - light + light / LINKS_PER_FACT


def files_fit(files: Iterable[DataFile], scope: Scope, most: int) -> bool:
    """Estimated from each file's start. The margin is wide, as reading stops at the limit too."""
    sizes = {f: f.path.stat().st_size for f in files if f.path.is_file()}
    if sum(sizes.values()) < most:  # no triple takes less than a byte
        return True
    light = scope.link_predicate, scope.type_predicate
    estimate = sum(as_facts(file.estimated_edges(_SAMPLE_BYTES, light), scope) for file in sizes)
    return estimate < 1.5 * most


def too_large(who: str, remedy: str) -> SparqlmineError:
    return SparqlmineError(
        f"{who} needs the edges in memory, and they would not fit. {remedy}, "
        "or take a slice of the graph with `sparqlmine load --class`."
    )


def triples_to_read(scope: Scope, census: Mapping[str, Tally]) -> dict[str, int]:
    return {p: sum(tally) for p, tally in census.items() if scope.is_read(p)}
