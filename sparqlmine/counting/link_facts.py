"""Matches the bodies that are a link with facts at its ends, without a join.

Each fact is looked up among the links only once, whatever the number of rules.
"""

from sparqlmine.counting.protocol import known_object, link_atoms
from sparqlmine.graph.index.counts import Counts
from sparqlmine.graph.index.digraph import ALONG, BACK
from sparqlmine.graph.index.index import Index
from sparqlmine.rules.rule import Rule, X, Y
from sparqlmine.rules.sparql import Measure
from sparqlmine.runtime.arrays import Ints, contains, swapped, unpack
from sparqlmine.terms.scope import Scope


class LinkFacts:
    def __init__(self, index: Index, scope: Scope) -> None:
        self._index, self._facts = index, index.edges.facts
        self._scope, self._links = scope, link_atoms(scope)

    def pairs(self, rule: Rule, *, with_head: bool = False) -> tuple[Ints, Ints] | None:
        """The x and y of the body's pairs, if it has a link and facts, all between x and y.

        `with_head` keeps only the pairs for which the head holds too.
        """
        links = [atom for atom in rule.body if atom in self._links]
        facts = [atom for atom in (*rule.body, *[rule.head] * with_head) if atom not in links]
        if not links or not facts or rule.unequal or rule.constant:
            return None
        if any({x, y} != {X, Y} or relation not in self._facts for x, relation, y in facts):
            return None
        first, *others = sorted(facts, key=lambda atom: len(self._facts[atom.predicate]))
        ways = sum(ALONG if link.subject == first.subject else BACK for link in links)
        is_linked = self._index.link_ways(first.predicate) & ways == ways
        pairs = self._facts[first.predicate].compress(is_linked)
        for subject, relation, _ in others:
            oriented = pairs if subject == first.subject else swapped(pairs)
            pairs = pairs[contains(self._facts[relation], oriented)]
        subjects, objects = unpack(pairs)
        return (subjects, objects) if first.subject == X else (objects, subjects)

    def count_known_object(self, rule: Rule, measure: Measure) -> int | None:
        """The count of a `known_object` rule; None for any other rule."""
        index, relation = self._index, rule.head.predicate
        if rule != known_object(relation, self._scope) or relation not in self._facts:
            return None
        links, arrow = index.shared.links, index.relation_arrow[relation]
        objects = unpack(self._facts[relation])[1]
        uses, linked = Counts(objects), index.link_ways(relation) & ALONG > 0
        only_by_itself = int((uses[objects.compress(linked)] == 1).sum())
        if measure is Measure.SUPPORT:
            return int(linked.sum()) - only_by_itself
        if measure is Measure.BODY_SIZE or index.edges.relations[relation].functional_end:
            return int(links.incoming[uses.keys].sum()) - only_by_itself
        is_object, batches = index.has_arrow(arrow + 1), links.around(index.sources(arrow), ALONG)
        cases = sum(int(is_object.take(pairs & 0xFFFFFFFF).sum()) for pairs, _ in batches)
        return cases - only_by_itself
