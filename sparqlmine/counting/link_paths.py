"""The links, indexed by the paths of two facts that run beside them.

A join would walk such a path through its hubs, for every rule anew. This walks each link once.
"""

from sparqlmine.counting.joins import Joiner
from sparqlmine.counting.neighbourhoods import affordable, between
from sparqlmine.counting.protocol import link_atoms
from sparqlmine.graph.index.postings import Postings
from sparqlmine.rules.rule import Rule, X, Y, Z, is_variable
from sparqlmine.runtime.arrays import Ints, joined, swapped, unpack
from sparqlmine.runtime.building import BuiltTogether


class LinkPaths:
    def __init__(self, joiner: Joiner) -> None:
        self._joiner, self._index = joiner, joiner.index
        self._links = link_atoms(joiner.scope)
        self._by_pattern = BuiltTogether(len(self._index.edges.links), Postings.joined)

    def pairs(self, rule: Rule) -> tuple[Ints, Ints] | None:
        """The x and y of the body's pairs, if it is a link, a path and perhaps classes."""
        if (places := self.places(rule)) is None:
            return None
        sources, targets = unpack(self._index.edges.links.take(places))
        return (sources, targets) if rule.body[0].subject == X else (targets, sources)

    def places(self, rule: Rule) -> Ints | None:
        """The same, as the sorted places of their links among all."""
        if len(rule.body) < 3 or rule.body[0] not in self._links or rule.unequal or rule.constant:
            return None
        link, first, second, *types = rule.body
        joiner, index = self._joiner, self._index
        if (first.variables, second.variables) != ({X, Z}, {Y, Z}) or not all(
            predicate == joiner.scope.type_predicate and end in (X, Y) and not is_variable(value)
            for end, predicate, value in types
        ):
            return None
        a, b = joiner.arrow(first, X), joiner.arrow(second, Z)
        if max(a, b) >= index.link_arrow:
            return None
        pattern = a * index.arrows + b if link.subject == X else (b ^ 1) * index.arrows + (a ^ 1)
        places = self._by_pattern.value(self._part).of_key(pattern)
        for end, _, of_class in types:
            classes, ends = index.shared.classes, unpack(index.edges.links[places])
            places = places[classes.within(of_class)[classes.of[ends[end != link.subject]]]]
        return places

    def _part(self, rows: slice) -> Postings:
        links = self._index.edges.links[rows]
        entries = [
            swapped(between(self._index, links[run])[1]) + (rows.start + run.start)
            for run in affordable(self._index, links)
        ]
        return Postings.of(joined(entries))
