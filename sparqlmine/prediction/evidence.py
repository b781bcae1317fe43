"""The evidence for each proposal, as numbers that a learner can weigh."""

from functools import cached_property

import numpy as np

from sparqlmine.arrays import (
    Flags,
    Floats,
    Ints,
    contains,
    distinct,
    highest,
    offsets,
    spread,
    swapped,
    unpack,
)
from sparqlmine.counting import kernels
from sparqlmine.graph.edges import Edges
from sparqlmine.prediction.kinds import Kinds
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.rules.rule import MeasuredRule, X, Y, is_variable

Columns = dict[str, Floats | Ints | Flags]


def tells_of_subject(column: str) -> bool:
    """Whether a column describes the subject's own record, or a proposal's rivals."""
    of_subject = column.startswith(("subject_", "share_of_subject", "has_value", "jaccard"))
    return of_subject or column.endswith(("_of_rivals", "_lead"))


def smoothed_confidence(measured: MeasuredRule) -> float:
    return measured.support / (measured.pca_body_size + 5)


def own_yield(measured: MeasuredRule, proposals: int) -> float:
    """The share of the rule's conclusions that are known facts."""
    return measured.support / (measured.support + proposals + 10)


class Lists:
    """For each entity, the sorted right ends of the pairs whose left end it is."""

    def __init__(self, pairs: Ints, entities: int) -> None:
        left, self.right = unpack(pairs)
        self.first = offsets(left, entities)

    def shared_with(self, other: "Lists", xs: Ints, ys: Ints) -> Ints:
        counts = np.zeros(len(xs), np.int32)
        kernels.count_shared(self.first, self.right, other.first, other.right, xs, ys, counts)
        return counts


class Ties:
    """Who is connected to whom, never mind why: by links if those are given, else by facts."""

    def __init__(self, pairs: Ints, entities: int) -> None:
        self.pairs = pairs
        self.sources, self.targets = unpack(pairs)
        self.outgoing = np.bincount(self.sources, minlength=entities)
        self.first = offsets(self.sources, entities)
        self.incoming = np.bincount(self.targets, minlength=entities)
        turned = swapped(pairs)
        self.returned = contains(np.sort(turned), pairs)
        self.returned_to = np.bincount(self.targets[self.returned], minlength=entities)
        self.neighbours = Lists(distinct(np.concatenate([pairs, turned])), entities)
        self.degree = np.diff(self.neighbours.first)

    @cached_property
    def common_neighbours(self) -> Ints:
        """For each tie. Links are the same in every fold, so this is worked out once."""
        return self.neighbours.shared_with(self.neighbours, self.sources, self.targets)


class Evidence:
    """Describes proposals by one graph, which must lack the facts that are hidden."""

    def __init__(self, edges: Edges, links: Ties | None, link_predicate: str, kinds: Kinds) -> None:
        self._edges, self._links, self._link_predicate = edges, links, link_predicate
        self._size = len(edges.terms)
        self._facts = Ties(edges.related_pairs, self._size)
        self._ties = links or self._facts
        explained = contains(edges.related_pairs, self._ties.pairs)
        self._explained_from = self._count(self._ties.sources[explained])
        self._explained_to = self._count(self._ties.targets[explained])
        self._kinds = kinds
        self._chances = kinds.totals(np.arange(self._size)), kinds.totals(self._ties.targets)
        if links:
            self._fact_back = contains(np.sort(swapped(edges.related_pairs)), links.pairs)

    def of_rules(self, conclusions: Conclusions) -> Columns:
        """The best smoothed confidence of each kind of rule, and how many rules agree."""
        kinds = ("link", "link_back", "direct", "known_object", "path")
        names = (*kinds, "second_path", "rule_count", "rule_sum", "rule_yield")
        columns = {name: np.zeros(len(conclusions.pairs), np.float32) for name in names}
        for (measured, places), size in zip(conclusions.firings(), conclusions.sizes, strict=True):
            if not len(places):
                continue
            rule = measured.rule
            confidence = smoothed_confidence(measured)
            facts = [
                a
                for a in rule.body
                if a.predicate != self._link_predicate and is_variable(a.object)
            ]
            if rule.constant:  # like a link, it holds no path from x to y
                kind = "link"
            elif not facts:
                kind = "link" if rule.body[0].subject == X else "link_back"
            elif not rule.extra_variables:
                kind = "direct"
            else:
                kind = "known_object" if len(facts) == 1 else "path"
            if kind == "path":
                beaten = np.minimum(columns[kind][places], confidence)
                columns["second_path"][places] = np.maximum(columns["second_path"][places], beaten)
            if facts:
                columns["rule_count"][places] += 1
                columns["rule_sum"][places] += confidence
            for name, value in ((kind, confidence), ("rule_yield", own_yield(measured, size))):
                columns[name][places] = np.maximum(columns[name][places], value)
        best = np.maximum.reduce([columns[kind] for kind in kinds if kind != "known_object"])
        xs, ys = unpack(conclusions.pairs)
        return {
            **columns,
            "best_rule": best,
            **self._rivals("best_rule_by_subject", best, xs),
            **self._rivals("best_rule_by_object", best, ys),
        }

    def of_entities(self, relation: str, pairs: Ints) -> Columns:
        """What the graph says of each pair's subject and object, with no rule involved."""
        xs, ys = unpack(pairs)
        known, facts, ties = self._edges.facts[relation], self._facts, self._ties
        values, uses = (self._count(ends) for ends in unpack(known))
        tied = known[contains(ties.pairs, known)]
        tied_values, tied_uses = (self._count(ends) for ends in unpack(tied))
        by_subject = self._edges.relations[relation].functional_variable != Y
        if self._links:
            rows = np.searchsorted(ties.pairs, pairs)
            common, fact_back = ties.common_neighbours[rows], self._fact_back[rows]
        else:
            common = ties.neighbours.shared_with(ties.neighbours, xs, ys)
            fact_back = contains(facts.pairs, swapped(pairs))
        with_value = distinct(unpack(known)[0])

        subjects_of = Lists(np.sort(swapped(known)), self._size)
        columns: Columns = {
            "has_value": (values[xs] if by_subject else uses[ys]) > 0,
            "subject_values": values[xs],
            "object_uses": uses[ys],
            "object_as_subject": values[ys],
            "subject_as_object": uses[xs],
            "share_of_object_facts": uses[ys] / (facts.incoming[ys] + 0.5),
            "share_of_subject_facts": values[xs] / (facts.outgoing[xs] + 0.5),
            "share_of_object_ties": tied_uses[ys] / (ties.incoming[ys] + 1),
            "subject_facts_out": facts.outgoing[xs],
            "subject_facts_in": facts.incoming[xs],
            "object_facts_out": facts.outgoing[ys],
            "object_facts_in": facts.incoming[ys],
            "fact_back": fact_back,
            "common_neighbours": common,
            "jaccard": common / np.maximum(ties.degree[xs] + ties.degree[ys] - common, 1),
            "neighbours_with_this_object": ties.neighbours.shared_with(subjects_of, xs, ys),
            "subject_class_has_value": self._kinds.best_rate(with_value, self._chances[0] + 5, xs),
            "object_class_is_value": self._kinds.best_rate(
                unpack(tied)[1], self._chances[1] + 20, ys
            ),
        }
        if self._links:
            returned = ties.returned[rows]
            meaning = self._usual_meaning(tied, with_value, values[xs] > 0, ys, returned)
            return columns | {
                "link_returned": returned,
                "share_of_subject_links": tied_values[xs] / (ties.outgoing[xs] + 1),
                "subject_links_out": ties.outgoing[xs],
                "subject_links_in": ties.incoming[xs],
                "object_links_out": ties.outgoing[ys],
                "object_links_in": ties.incoming[ys],
                "subject_links_explained": self._explained_from[xs] / (ties.outgoing[xs] + 1),
                "object_links_explained": self._explained_to[ys] / (ties.incoming[ys] + 1),
                "object_returns_links": ties.returned_to[ys] / (ties.incoming[ys] + 1),
                "usual_meaning": meaning,
                **self._rivals("usual_meaning", meaning, xs),
            }
        return columns | {
            "other_fact": contains(facts.pairs, pairs),
            "object_share": uses[ys] / len(known),
            **self._rivals("object_uses", uses[ys] / len(known), xs),
        }

    def _count(self, entities: Ints) -> Ints:
        return np.bincount(entities, minlength=self._size)

    def _usual_meaning(
        self, linked: Ints, with_value: Ints, has_value: Flags, ys: Ints, returned: Flags
    ) -> Floats:
        """How often a link to y is this relation, among other subjects that have a value for it.

        A link is compared only with those that are, like it, returned or not.
        """
        ties = self._ties
        telling = spread(ties.first[with_value], ties.first[with_value + 1])[1]
        groups = 2 * self._size
        links = np.bincount(2 * ties.targets[telling] + ties.returned[telling], minlength=groups)
        places = np.searchsorted(ties.pairs, linked)
        facts = np.bincount(2 * ties.targets[places] + ties.returned[places], minlength=groups)
        group = 2 * ys + returned
        return facts[group] / (links[group] - has_value + 1)

    def _rivals(self, name: str, strength: Floats, ends: Ints) -> Columns:
        """How each proposal compares with the others for the same entity."""
        total, best = np.bincount(ends, strength, self._size), highest(ends, strength, self._size)
        return {f"{name}_of_rivals": total[ends] - strength, f"{name}_lead": strength - best[ends]}
