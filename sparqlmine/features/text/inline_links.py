"""Finds the links in texts. A link settles which entity its words mean."""

from typing import NamedTuple

import numpy as np

from sparqlmine.features.text.name_finder import Names
from sparqlmine.features.text.tokens import Tokens
from sparqlmine.graph.literals.markup import LINK
from sparqlmine.runtime.arrays import Ints, flags_at, spread
from sparqlmine.terms.arena import Terms


class InlineLinks(NamedTuple):
    """The links to the graph's entities, in bytes of the text `without_markup`."""

    starts: Ints
    ends: Ints
    entities: Ints

    @classmethod
    def of(cls, text: bytes, terms: Terms) -> "InlineLinks":
        """The links in a text that still has its markup."""
        spans = []
        targets = []
        removed = 0
        for link in LINK.finditer(text):
            start = link.start() - removed
            spans.append((start, start + len(link["words"])))
            targets.append(link["target"].decode())
            removed += len(link[0]) - len(link["words"])
        entities = terms.ids(targets)
        starts, ends = np.array(spans, int).reshape(-1, 2)[entities >= 0].T
        return cls(starts, ends, entities[entities >= 0])

    def settle(self, names: Names, tokens: Tokens) -> Names:
        """Each link is a name of its one entity, and replaces the names that it overlaps."""
        if not len(self.entities):
            return names
        starts = np.searchsorted(tokens["start"], self.starts)
        ends = np.searchsorted(tokens["start"], self.ends)
        has_words = ends > starts
        is_linked = flags_at(spread(starts, ends)[1], len(tokens))
        linked_before = np.append(0, np.cumsum(is_linked))
        stays = linked_before[names.ends] == linked_before[names.starts]

        starts = np.append(names.starts[stays], starts[has_words])
        ends = np.append(names.ends[stays], ends[has_words])
        namesakes = np.append(names.namesakes[stays], np.ones(has_words.sum(), int))
        of_names = names.entities[np.repeat(stays, names.namesakes)]
        entities = np.append(of_names, self.entities[has_words])
        order = np.argsort(starts)
        entity_order = np.argsort(np.repeat(starts, namesakes), kind="stable")
        return Names(starts[order], ends[order], namesakes[order], entities[entity_order])
