"""Evidence from what the text of one end says about the other, learned by distant supervision.

For each relation, a logistic regression learns which words surround a list of names that holds a
known value. Its examples come from the entities that have a value, since only there is a mention
that is no value likely to be a true negative.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparqlmine.features.evidence import Columns, Evidence, FeatureSource
from sparqlmine.features.text.contexts import Classifier
from sparqlmine.features.text.mentions import COUNTS, Mentions
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.results.remarks import NO_REMARK, Quotation, RemarkColumn
from sparqlmine.runtime.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    hash_to_unit_interval,
    is_first,
    joined,
    pack,
    spread,
    unpack,
)

_LEAST_EXAMPLES = 10
_MOST_EXAMPLES = 25_000
"""A classifier learns from about so many mentions at most."""
_LEAST_SCORE = 0.05
"""A mention that scores less makes no candidate."""
_LEAST_CUE_SHARE = 0.05
"""Nor does one unless, in all texts, this share of the mentions with one of its cues are known
values. So the search for candidates takes time in proportion to the relation's facts."""


class _Found(NamedTuple):
    """Some mentions, as evidence for one relation."""

    pairs: Ints
    rows: Ints
    scores: Floats
    stated_in_list: Floats
    """Of the other entities in the mention's list, the share that are known values."""


class _Reader:
    """Reads the texts of one end of a relation: 0 for the subject, and 1 for the object."""

    def __init__(self, mentions: Mentions, facts: Ints, end: int) -> None:
        self._mentions = mentions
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
            self.classifier = Classifier.trained(*self._contexts(rows[is_first(lists)]), right)

    def read(self, pairs: Ints) -> _Found:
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
        return _Found(named[asked], rows[asked], self._scores(rows[asked]), share)

    def suggestions(self) -> Ints:
        """The pairs of the mentions that have a usual cue and score high enough."""
        most = 1 / (_LEAST_CUE_SHARE * self._sampled_share)
        rows = distinct(
            joined([cues.like(self._stated_rows, most) for cues in self._mentions.cues])
        )
        rows = rows[self._scores(rows) >= _LEAST_SCORE]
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


class TextFeatures(FeatureSource):
    """Finds the sentences in which one end names the other, and scores the best of them."""

    COMPARED = ("text_score",)
    PRECISIONS = ("text_score",)
    TEXT_PROBABILITIES = ("text_score",)

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._readers: dict[str, list[_Reader]] = {}

    def suggestions(self, relation: str) -> Ints:
        """The pairs whose mentions look like those of the relation's known values."""
        return distinct(joined([reader.suggestions() for reader in self._readers_of(relation)]))

    def columns(self, triples: Conclusions) -> Columns:
        """The score of each triple's best mention, and where that stands in its text."""
        mentions = self.evidence.mentions
        if mentions is None:
            return {}
        best = self._best_mentions(triples.relation, triples.pairs)
        found = contains(best.pairs, triples.pairs)
        places = np.searchsorted(best.pairs, triples.pairs[found])
        of_mentions = {
            "text_score": best.scores,
            "rivals_stated_in_list": best.stated_in_list,
            **{f"text_{field}": mentions.fields[field][best.rows] for field in COUNTS},
        }
        columns = {}
        for name, values in of_mentions.items():
            columns[name] = np.full(len(triples.pairs), np.nan, np.float32)
            columns[name][found] = values[places]
        return columns

    def remarks(self, relation: str, pairs: Ints) -> Iterator[RemarkColumn]:
        """Quotes the sentence of each triple's best mention."""
        mentions = self.evidence.mentions
        if mentions is None:
            return
        best = self._best_mentions(relation, pairs)
        terms = self.evidence.edges.terms
        quoted = contains(best.pairs[best.scores >= _LEAST_SCORE], pairs)
        rows = np.full(len(pairs), NO_REMARK, np.int32)
        rows[quoted] = best.rows[np.searchsorted(best.pairs, pairs[quoted])]

        def quotation(row: int) -> Quotation:
            owner, before, mention, after = mentions.quotation(row)
            return Quotation(terms[owner], before, mention, after)

        yield RemarkColumn(rows, quotation, quotes=True)

    def _readers_of(self, relation: str) -> list[_Reader]:
        """The subject's text may name the object, and the object's text the subject."""
        mentions = self.evidence.mentions
        if mentions is None:
            return []
        if relation not in self._readers:
            readers = (
                _Reader(mentions, self.evidence.edges.facts[relation], end) for end in (0, 1)
            )
            self._readers[relation] = [one for one in readers if one.classifier is not None]
        return self._readers[relation]

    def _best_mentions(self, relation: str, pairs: Ints) -> _Found:
        """For each pair that has a mention, the one with the highest score. Sorted by the pair."""
        parts = [_Found(*(np.zeros(0, kind) for kind in (np.int64, int, np.float32, float)))]
        parts += [reader.read(pairs) for reader in self._readers_of(relation)]
        every = _Found(*map(np.concatenate, zip(*parts, strict=True)))
        order = np.lexsort((-every.scores, every.pairs))
        best = order[is_first(every.pairs[order])]
        return _Found._make(column[best] for column in every)
