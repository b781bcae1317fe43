"""Turns a fact of a named path into triples that the graph's own vocabulary has.

A route records the path's steps and the nodes between them: `<producedBy> _:b1 <carriedOutBy>`.
A step backwards starts with ^. A node is ? if it cannot be known or made.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from sparqlmine.graph.graph import Graph
from sparqlmine.rules.rule import Atom
from sparqlmine.runtime.arrays import Ints, distinct, swapped, unpack
from sparqlmine.sources.triples import Triples
from sparqlmine.terms.arena import BLANK
from sparqlmine.terms.names import OWL, RDF, is_iri
from sparqlmine.terms.paths import FILLERS, ON_PROPERTY, SUBCLASS_OF, Restriction, Step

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
    named = graph.scope.named_paths
    uses = {step: _StepUse(triples, step) for path in named for step in path.steps[:-1]}

    def route(fact: Atom) -> str:
        path = paths[fact.predicate]
        if isinstance(path, Restriction):
            return f"<{SUBCLASS_OF}> {_new_node(*fact)} {_step_text(path.steps[1])}"
        return _route(fact, path.steps, uses)

    return {fact: route(fact) for fact in facts if fact.predicate in paths}


def _new_node(*maker: str) -> str:
    digest = hashlib.sha256("\n".join(maker).encode()).hexdigest()
    return f"{BLANK}b{digest[:20]}"


def _route(fact: Atom, steps: Sequence[Step], uses: Mapping[Step, _StepUse]) -> str:
    node = fact.subject
    parts = []
    for step in steps[:-1]:
        parts.append(_step_text(step))
        use = uses[step]
        if node == UNKNOWN or not use.is_private:
            node = UNKNOWN
            parts.append(node)
        elif end := use.named_end(node):
            node = end
            parts.append(f"<{node}>")
        else:  # facts about one subject share the new node, if it can have only one
            maker = (node, parts[-1]) if use.is_single else (node, parts[-1], *fact)
            node = _new_node(*maker)
            parts.append(node)
    return " ".join([*parts, _step_text(steps[-1])])


def _step_text(step: Step) -> str:
    return f"^<{step.predicate}>" if step.backward else f"<{step.predicate}>"


def triples_along(fact: Atom, route: str) -> tuple[list[Atom], list[Atom]] | None:
    """The triples of a path's fact: the first ones, which the graph already has, and the new ones.

    A new node is a blank node. The result is None if some node of the route is not known.
    """
    parts = route.split()
    plain = [part.removeprefix("^").strip("<>") for part in parts]
    if not _ROUTE.fullmatch(route) or not all(is_iri(p) or p.startswith(BLANK) for p in plain):
        return None
    nodes = pairwise([fact.subject, *plain[1::2], fact.object])
    triples = [
        Atom(end, predicate, start) if step.startswith("^") else Atom(start, predicate, end)
        for (start, end), step, predicate in zip(nodes, parts[::2], plain[::2], strict=True)
    ]
    if plain[0] == SUBCLASS_OF and plain[-1] in FILLERS and len(plain) == 3:
        triples.append(Atom(plain[1], RDF + "type", OWL + "Restriction"))
        triples.append(Atom(plain[1], ON_PROPERTY, fact.predicate))
    stated = sum(node.startswith("<") for node in parts[1::2])
    return triples[:stated], triples[stated:]
