"""Reachability among classes, relations and the like."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar

from sparqlmine.runtime.arrays import Ints, distinct, joined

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

    def gathered(self, held: Mapping[Node, Ints]) -> dict[Node, Ints]:
        """For each node, the distinct numbers that it or any node below it holds."""
        parts: dict[Node, list[Ints]] = defaultdict(list, {node: [held[node]] for node in held})
        children = Counter(parent for parents in self._parents.values() for parent in parents)
        ready = [node for node in {*self._parents, *held} if not children[node]]
        found = {}
        while ready:
            node = ready.pop()
            if node in parts:
                found[node] = distinct(joined(parts.pop(node)))
            for parent in self._parents.get(node, ()):
                if node in found:
                    parts[parent].append(found[node])
                children[parent] -= 1
                if not children[parent]:
                    ready.append(parent)
        # What is left lies on a cycle or above one, so its children are never all done.
        around_cycles: dict[Node, list[Ints]] = defaultdict(list)
        for node, of_node in parts.items():
            for higher in self.above(node):
                around_cycles[higher] += of_node
        return found | {node: distinct(joined(of_node)) for node, of_node in around_cycles.items()}
