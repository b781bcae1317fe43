"""Evidence from what the text of one end says about the other, learned by distant supervision.

For each relation, a logistic regression learns which words surround a list of names that holds a
known value. Its examples come from the entities that have a value, since only there is a mention
that is no value likely to be a true negative.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import (
    Floats,
    Ints,
    contains,
    distinct,
    hash_to_unit_interval,
    is_first,
    swapped,
)
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.remarks import Quotation

_LEAST_EXAMPLES = 10
_MOST_LISTS = 50_000
_LEAST_SCORE = 0.05
"""A mention that scores less makes no candidate."""


class _Reading(NamedTuple):
    """What the texts say about one relation: the best mention for each pair, sorted by the pair."""

    pairs: Ints
    mentions: Ints
    scores: Floats
    stated_in_list: Floats
    """Of the other entities in the mention's list, the share that are known values."""


class TextFeatures(FeatureSource):
    COMPARED = PROMISING = TESTIMONY = ("text_score",)

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._readings: dict[str, _Reading] = {}

    def suggestions(self, relation: str) -> Ints:
        reading = self._reading(relation)
        return reading.pairs[reading.scores >= _LEAST_SCORE]

    def columns(self, triples: Conclusions) -> Columns:
        if (mentions := self.evidence.mentions) is None:
            return {}
        reading = self._reading(triples.relation)
        found = contains(reading.pairs, triples.pairs)
        rows = np.searchsorted(reading.pairs, triples.pairs[found])
        own = reading.mentions[rows]
        columns = {}
        for name, values in {
            "text_score": reading.scores[rows],
            "rivals_stated_in_list": reading.stated_in_list[rows],
            "text_place_in_list": mentions.place[own],
            "text_list_size": mentions.list_size[own],
            "text_sentence": mentions.sentence[own],
            "text_namesakes": mentions.namesakes[own],
            "text_name_length": mentions.name_length[own],
        }.items():
            columns[name] = np.full(len(found), np.nan, np.float32)
            columns[name][found] = values
        return columns

    def remarks(self, relation: str, pairs: Ints) -> Iterator[Quotation | None]:
        reading, mentions = self._reading(relation), self.evidence.mentions
        rows = np.searchsorted(reading.pairs, pairs)
        for row, quoted in zip(rows, contains(self.suggestions(relation), pairs), strict=True):
            if quoted and mentions is not None:
                mention = reading.mentions.item(row)
                owner = self.evidence.edges.terms[mentions.owner[mention]]
                yield Quotation(owner, *mentions.quotation(mention))
            else:
                yield None

    def _reading(self, relation: str) -> _Reading:
        if relation not in self._readings:
            self._readings[relation] = self._read(self.evidence.edges.facts[relation])
        return self._readings[relation]

    def _read(self, facts: Ints) -> _Reading:
        """The subject's text may name the object, and the object's text the subject."""
        parts = [_Reading(*(np.zeros(0, kind) for kind in (np.int64, int, float, float)))]
        if (mentions := self.evidence.mentions) is not None:
            for pairs, known in (
                (mentions.pairs, facts),
                (swapped(mentions.pairs), np.sort(swapped(facts))),
            ):
                if (scores := self._classify(known)) is not None:
                    parts.append(_Reading(pairs, np.arange(len(pairs)), *scores))
        every = _Reading(*map(np.concatenate, zip(*parts, strict=True)))
        order = np.lexsort((-every.scores, every.pairs))
        best = order[is_first(every.pairs[order])]
        return _Reading._make(column[best] for column in every)

    def _classify(self, known: Ints) -> tuple[Floats, Floats] | None:
        """Each mention's score, given the known pairs of a text's owner and a value."""
        mentions = self.evidence.mentions
        assert mentions is not None
        stated = contains(known, mentions.pairs)
        if stated.sum() < _LEAST_EXAMPLES:
            return None
        values_in_list = np.bincount(mentions.list, stated)
        lists = distinct(mentions.list[contains(distinct(known >> 32), mentions.owner)])
        lists = lists[hash_to_unit_interval(lists, 0) * len(lists) < _MOST_LISTS]
        right = values_in_list[lists] > 0
        if right.sum() < _LEAST_EXAMPLES or right.all():
            return None
        from sklearn.linear_model import LogisticRegression

        words = mentions.contexts[:, mentions.contexts[lists].sum(axis=0) > 1]
        scores = (
            LogisticRegression(solver="liblinear", random_state=0)
            .fit(words[lists], right)
            .predict_proba(words)
        )
        others = np.bincount(mentions.list)[mentions.list] - 1
        share = (values_in_list[mentions.list] - stated) / np.where(others, others, np.nan)
        return scores[mentions.list, 1], share
