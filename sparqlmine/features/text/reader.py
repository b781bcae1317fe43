"""Reads what the texts of one end of a relation say about the other end.

A logistic regression learns which words surround a list of names that holds a known value. Any
other list in the text of an owner with a value is a negative example. So is a list in any text that
holds the value of a competing relation.
"""

from typing import NamedTuple

import numpy as np

from sparqlmine.features.evidence import Evidence
from sparqlmine.features.text.contexts import Classifier
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    flags_at,
    hash_to_unit_interval,
    is_first,
    joined,
    matching,
    pack,
    spread,
    swapped,
    unpack,
)

_LEAST_EXAMPLES = 10
_MOST_EXAMPLES = 25_000
"""A classifier learns from about so many mentions at most."""
LEAST_SCORE = 0.05
"""A mention that scores less makes no candidate."""
_LEAST_CUE_SHARE = 0.05
"""Nor does one unless, in all texts, this share of the mentions with one of its cues are known
values. So the search for candidates takes time in proportion to the relation's facts."""
_MOST_COMPETING = 2_000
"""A classifier gets about so many negative examples from other relations at most."""
_MOST_OVERLAP = 0.05
"""Another relation competes if at most this share of its mentions are also this one's values."""
_ODDS_IF_JOINED = 30
"""A namesake that a link or a fact joins to the text's owner is so much likelier to be meant."""


class Found(NamedTuple):
    """Some mentions, as evidence for one relation."""

    pairs: Ints
    rows: Ints
    scores: Floats
    stated_in_list: Floats
    """Of the other entities in the mention's list, the share that are known values."""


class ExplainedMentions:
    """A sample of the mentions whose entity is joined to the text's owner by some fact."""

    def __init__(self, evidence: Evidence) -> None:
        mentions = evidence.mentions
        assert mentions is not None
        targets = mentions.fields["target"]
        rows = np.arange(0, len(targets), len(targets) // (10 * _MOST_EXAMPLES) + 1)
        pairs = pack(mentions.owners(rows), targets[rows])
        is_explained = evidence.facts.ways(pairs) > 0
        self.rows = rows[is_explained]
        self.pairs = pairs[is_explained]
        """Each has the text's owner first."""
        order = np.argsort(self.pairs)
        ordered = self.pairs[order]
        explained: list[Ints] = [
            order[matching(ordered, one_way)[1]]
            for facts in evidence.edges.facts.values()
            for one_way in (facts, swapped(facts))
        ]
        self._places = joined(explained)
        self._arrows = np.repeat(np.arange(len(explained)), list(map(len, explained)))

    def competing(self, facts: Ints) -> Ints:
        """The rows that only other relations explain, which hardly ever go with these facts.

        A director is often the writer too, so a director's name does not show that words are no
        sign of a writer. The facts are sorted, and have the text's owner first.
        """
        is_stated = contains(facts, self.pairs)
        shared = np.bincount(self._arrows, is_stated[self._places])
        overlaps = shared > _MOST_OVERLAP * np.bincount(self._arrows)
        may_hold = flags_at(self._places[overlaps[self._arrows]], len(self.rows))
        return self.rows[~may_hold & ~contains(unpack(facts)[0], unpack(self.pairs)[0])]


class Reader:
    """Reads the texts of one end of a relation: 0 for the subject, and 1 for the object."""

    def __init__(
        self, evidence: Evidence, relation: str, end: int, explained: ExplainedMentions
    ) -> None:
        mentions = evidence.mentions
        assert mentions is not None
        facts = evidence.edges.facts[relation]
        self._evidence = evidence
        self._mentions = mentions
        self._relation = relation
        self._facts = facts
        self._end = end
        owners = distinct(unpack(facts)[end])
        starts, ends = mentions.ranges(owners)
        self._sampled_share = min(1, _MOST_EXAMPLES / max((ends - starts).sum(), 1))
        sampled = owners[hash_to_unit_interval(owners, 0) < self._sampled_share]
        rows, pairs, lists = self._mentions_by(sampled)
        stated = contains(facts, pairs)
        self._stated_rows = rows[stated].astype(np.int32)
        right = np.bincount(lists, stated) > 0
        self.classifier = None
        if right.sum() >= _LEAST_EXAMPLES and not right.all():
            competing = explained.competing(np.sort(swapped(facts)) if end else facts)
            competing = competing[is_first(mentions.fields["list"][competing])]
            competing = competing[:: len(competing) // _MOST_COMPETING + 1]
            examples = np.append(rows[is_first(lists)], competing)
            right = np.append(right, np.zeros(len(competing), bool))
            self.classifier = Classifier.trained(*self._contexts(examples), right)

    def read(self, pairs: Ints) -> Found:
        """Every mention of one of the pairs."""
        rows, named, lists = self._mentions_by(distinct(unpack(pairs)[self._end]))
        asked = np.flatnonzero(contains(np.sort(pairs), named))
        their_lists = lists[asked]
        sizes = np.bincount(lists)
        has_others = np.zeros(len(sizes), bool)
        has_others[their_lists] = sizes[their_lists] > 1
        # Looking a pair up among the facts is slow, so it is done only in the lists that matter.
        stated = has_others[lists]
        stated[stated] = contains(self._facts, named[stated])
        values = np.bincount(lists[stated], minlength=len(sizes))[their_lists] - stated[asked]
        share = values / np.where(has_others[their_lists], sizes[their_lists] - 1, np.nan)
        scores = self._scores(rows[asked])
        in_doubt = (scores >= LEAST_SCORE) & (self._mentions.fields["namesakes"][rows[asked]] > 1)
        if in_doubt.any():
            scores[in_doubt] *= self._chances_meant(rows, named, asked[in_doubt])
        return Found(named[asked], rows[asked], scores, share)

    def _chances_meant(self, rows: Ints, named: Ints, places: Ints) -> Floats:
        """A mention means one entity, so namesakes compete for it, by how well they suit the
        relation and by whether the graph joins them to the text's owner.

        `rows` are all mentions in some texts, and `places` are those among them that are wanted.
        """
        evidence = self._evidence
        fields = self._mentions.fields
        starts_name = is_first(pack(fields["list"][rows], fields["place_in_list"][rows]))
        names = np.cumsum(starts_name, dtype=np.int64)
        rivals = np.flatnonzero(contains(names[places], names))
        pairs = named[rivals]
        value_end = 1 - self._end
        weights = evidence.suitability.of(self._relation, value_end, unpack(pairs)[value_end])
        for edges in (evidence.links, evidence.facts):
            weights *= np.where(edges.ways(pairs), _ODDS_IF_JOINED, 1)
        totals = np.bincount(names[rivals], weights)
        chances: Floats = weights[rivals.searchsorted(places)] / totals[names[places]]
        return chances

    def suggestions(self) -> Ints:
        """The pairs of the mentions that have a usual cue and score high enough."""
        most = 1 / (_LEAST_CUE_SHARE * self._sampled_share)
        rows = distinct(
            joined([cues.like(self._stated_rows, most) for cues in self._mentions.cues])
        )
        rows = rows[self._scores(rows) >= LEAST_SCORE]
        return self._pairs(self._mentions.owners(rows), rows)

    def _mentions_by(self, owners: Ints) -> tuple[Ints, Ints, Ints]:
        """The mentions in some texts, their pairs, and their lists numbered from 0."""
        places, rows = spread(*self._mentions.ranges(owners))
        pairs = self._pairs(owners[places], rows)
        lists = np.cumsum(is_first(self._mentions.fields["list"][rows])) - 1
        return rows, pairs, lists

    def _pairs(self, owners: Ints, rows: Ints) -> Ints:
        targets = self._mentions.fields["target"][rows]
        return pack(targets, owners) if self._end else pack(owners, targets)

    def _contexts(self, rows: Ints) -> tuple[Ints, Ints, Ints]:
        table = self._mentions.fields
        return self._mentions.words, table["list"][rows], table["sentence"][rows]

    def _scores(self, rows: Ints) -> Floats:
        assert self.classifier is not None
        return self.classifier.scores(*self._contexts(rows))
