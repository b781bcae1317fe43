"""Picks each proposal's strongest reasons: a few rules, without their near-duplicates."""

from functools import cache

import numpy as np

from sparqlmine.results.conclusions import Conclusions
from sparqlmine.results.matching import Matcher
from sparqlmine.rules.rule import is_variable
from sparqlmine.runtime.arrays import Flags, Ints, distinct

MOST_REASONS = 3
NONE = -1
_SAME_CONCLUSIONS = 0.9


def strongest_reasons(
    conclusions: Conclusions, row_of: Ints, matcher: Matcher, link_predicate: str
) -> tuple[Ints, Ints]:
    """For each kept pair, the places of its reasons' rules and those rules' extra bindings.

    `row_of` gives each pair's row in the result, or NONE. A rule is passed over if it says the same
    as a stronger one, or leads through the same entity.
    """
    rules = [measured.rule for measured in conclusions.rules]
    width = max([1, *(len(rule.extra_variables) for rule in rules)])
    chosen = np.full((row_of.max() + 1, MOST_REASONS), NONE, np.int32)
    bindings = np.full((*chosen.shape, width), NONE, np.int32)
    facts = [
        {
            atom
            for atom in rule.body
            if atom.predicate != link_predicate and (rule.constant or is_variable(atom.object))
        }
        for rule in rules
    ]

    @cache
    def says_the_same(first: int, second: int) -> bool:
        """They share a fact, or have only links and types, or conclude nearly the same."""
        if facts[first] & facts[second] or not (facts[first] or facts[second]):
            return True
        few, many = sorted((conclusions.places[first], conclusions.places[second]), key=len)
        least = _SAME_CONCLUSIONS * len(many)
        return len(few) >= max(least, 10) and np.isin(few, many).sum() >= least

    for number, places in enumerate(conclusions.places):
        places = places[row_of[places] != NONE]
        places = places[chosen[row_of[places], -1] == NONE]
        if not len(places):
            continue
        earlier = chosen[row_of[places]]
        alike = [
            other
            for other in distinct(earlier.ravel()).tolist()
            if other != NONE and says_the_same(other, number)
        ]
        places = places[~np.isin(earlier, alike).any(axis=1)]
        rows = row_of[places]
        bound = np.zeros((0, len(places)), np.int32)
        if rules[number].extra_variables and len(places):
            bound = matcher.bindings(rules[number], conclusions.pairs[places])  # type: ignore[assignment]
            new: Flags = (bindings[rows, :, 0] != bound[0][:, None]).all(axis=1)
            rows = rows[new]
            bound = bound[:, new]
        slots = (chosen[rows] != NONE).sum(axis=1)
        chosen[rows, slots] = number
        bindings[rows, slots, : len(bound)] = bound.T
    return chosen, bindings
