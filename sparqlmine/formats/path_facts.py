"""Turns a fact of a named path into triples that the graph's own vocabulary has.

A route records the path's steps and the nodes between them: `<producedBy> _:b1 <carriedOutBy>`.
A step backwards starts with ^. A node is ? if it cannot be known or made.
"""

import re
from collections.abc import Iterable
from itertools import pairwise

from sparqlmine.arrays import Ints, distinct, swapped, unpack
from sparqlmine.errors import SparqlmineError
from sparqlmine.formats.turtle import STORED_NAMES, minted
from sparqlmine.graph.graph import Graph
from sparqlmine.rules.rule import Atom
from sparqlmine.sources.triples import Triples
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.names import is_iri
from sparqlmine.terms.paths import Step

UNKNOWN = "?"
_ROUTE = re.compile(r"\^?<[^<> ]+>(?: (?:<[^<> ]+>|_:[a-z0-9]+) \^?<[^<> ]+>)*")
_NEARLY_ALL = 0.9  # real graphs have a few exceptions to any habit


class _StepUse:
    """How the graph uses one step of a path."""

    def __init__(self, triples: Triples, step: Step) -> None:
        keys = triples.of(step.predicate)
        self._triples = triples
        self._starts, self._ends = unpack(distinct(swapped(keys)) if step.backward else keys)
        self.is_single = len(distinct(self._starts)) >= _NEARLY_ALL * len(keys)
        """A node has one such step at most, as a work has one production."""
        self.is_private = len(distinct(self._ends)) >= _NEARLY_ALL * len(keys)
        """Its end belongs to its start alone, unlike a town in which many were born."""

    def named_end(self, start: str) -> str | None:
        """The one node that this step leads to, if it has an IRI."""
        number = self._triples.terms.find(start)
        first, last = self._starts.searchsorted([number, number + 1])
        ends: Ints = self._ends[first:last]
        is_known = self.is_single and len(ends) == 1 and self._triples.are_iris(ends)[0]
        return self._triples.terms[ends[0]] if is_known else None


def routes_of(graph: Graph, facts: Iterable[Atom]) -> dict[Atom, str]:
    """A route for each of the facts whose relation is a path."""
    paths = graph.scope.path_of
    if not paths:
        return {}
    triples = graph.catalogue.part(graph.scope.steps.iris)
    uses = {step: _StepUse(triples, step) for path in paths.values() for step in path.steps[:-1]}
    routes = {}
    for fact in (fact for fact in facts if fact.predicate in paths):
        node, parts, steps = fact.subject, [], paths[fact.predicate].steps
        for step in steps:
            parts.append("^" * step.backward + f"<{step.predicate}>")
            if len(parts) == 2 * len(steps) - 1:
                break
            if not (use := uses[step]).is_private or node == UNKNOWN:
                parts.append(node := UNKNOWN)
            elif end := use.named_end(node):
                parts.append(f"<{(node := end)}>")
            else:  # facts about one subject share the new node, if it can have only one
                name = minted("node", node, parts[-1], *(() if use.is_single else fact))
                parts.append(node := f"{BLANK}b{name.rpartition(':')[2]}")
        routes[fact] = " ".join(parts)
    return routes


def stated_steps(route: str) -> int:
    """How many of a route's first triples the graph already has: those that lead to an IRI."""
    return sum(node.startswith("<") for node in route.split()[1::2])


def triples_of(fact: Atom, route: str) -> list[Atom]:
    """The fact itself, if it has no route. A new node is a blank node."""
    if not route:
        return [fact]
    parts = route.split()
    plain = [part.removeprefix("^").strip("<>") for part in parts]
    if not _ROUTE.fullmatch(route) or not all(is_iri(p) or p.startswith(BLANK) for p in plain):
        subject, relation, value = map(STORED_NAMES.short, fact)
        raise SparqlmineError(
            f"{relation} stands for a path, and the nodes on it between {subject} and {value} are "
            "not known. New ones cannot be made up where the graph shares them among subjects. "
            "Add this fact by hand, and export the others with --relation."
        )
    nodes = pairwise([fact.subject, *plain[1::2], fact.object])
    return [
        Atom(end, predicate, start) if step.startswith("^") else Atom(start, predicate, end)
        for (start, end), step, predicate in zip(nodes, parts[::2], plain[::2], strict=True)
    ]
