"""Finds a pattern that matches one blank node and no other, so that an update can name it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from sparqlmine.terms.literals import comparable
from sparqlmine.terms.quads import Quad

_MOST_HOPS = 3
"""How many other blank nodes a pattern may pass on its way to an IRI or a literal."""


class BlankPatterns:
    """A *trait* of a node is one of its quads with the node left out."""

    def __init__(self, quads: Iterable[Quad]) -> None:
        """`quads` must hold every quad with a blank node, for each of the predicates among them."""
        self._quads_of: dict[str, list[Quad]] = defaultdict(list)
        self._holders: dict[Quad, set[str]] = defaultdict(set)
        for quad in sorted(set(quads)):
            for node in set(quad.blank_nodes):
                self._quads_of[node].append(quad)
                self._holders[_trait(quad, node)].add(node)

    def pattern(
        self, node: str, stays: Callable[[Quad], bool], replaced: Sequence[Quad] = ()
    ) -> list[Quad] | None:
        """Quads that single the node out, both before an update and after it; or else None.

        `stays` says which quads no update deletes. `replaced` is a quad of the node and its
        replacement. One of the two is always there to be matched, so they help too.
        """
        candidates = None
        if replaced and all(quad.blank_nodes == [node] for quad in replaced):
            candidates = {node}.union(*(self._holders[_trait(quad, node)] for quad in replaced))
        return self._search(node, stays, candidates, ())

    def _search(
        self,
        node: str,
        stays: Callable[[Quad], bool],
        candidates: set[str] | None,
        visited: tuple[str, ...],
    ) -> list[Quad] | None:
        def holders(quad: Quad) -> set[str]:
            return self._holders[_trait(quad, node)]

        # What refers to the node comes first, since it also tells a reader which node is meant.
        usable = [quad for quad in self._quads_of[node] if stays(quad)]
        usable.sort(key=lambda quad: (quad.object != node, len(holders(quad))))
        chosen: list[Quad] = []
        for quad in usable:
            if quad.blank_nodes != [node]:
                continue
            narrowed = holders(quad) if candidates is None else candidates & holders(quad)
            if not chosen or narrowed != candidates:
                chosen.append(quad)
                candidates = narrowed
            if candidates == {node}:
                return chosen
        if candidates == {node}:
            return chosen
        for quad in usable if len(visited) < _MOST_HOPS else ():
            neighbours = set(quad.blank_nodes) - {node, *visited}
            narrowed = holders(quad) if candidates is None else candidates & holders(quad)
            if neighbours and narrowed == {node}:
                around = self._search(neighbours.pop(), stays, None, (*visited, node))
                if around is not None:
                    return [*around, quad, *chosen]
        return None


def _trait(quad: Quad, node: str) -> Quad:
    subject = "" if quad.subject == node else quad.subject
    value = "" if quad.object == node else comparable(quad.object)
    return Quad(subject, quad.predicate, value, quad.graph)
