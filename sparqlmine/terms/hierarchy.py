"""Reachability among classes, relations and the like."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

Node = TypeVar("Node")


class Hierarchy(Generic[Node]):
    """Follows `child → parent` pairs, cycles included."""

    def __init__(self, pairs: Iterable[tuple[Node, Node]]) -> None:
        self._parents: dict[Node, list[Node]] = defaultdict(list)
        for child, parent in pairs:
            self._parents[child].append(parent)

    def above(self, start: Node) -> set[Node]:
        """`start` and all that it reaches."""
        found, waiting = {start}, [start]
        while waiting:
            for parent in self._parents.get(waiting.pop(), ()):
                if parent not in found:
                    found.add(parent)
                    waiting.append(parent)
        return found
