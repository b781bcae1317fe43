"""Evidence from what the text of one end says about the other, learned by distant supervision."""

from collections.abc import Iterator

import numpy as np

from sparqlmine.features.evidence import Columns, Evidence, FeatureSource
from sparqlmine.features.text.mentions import COUNTS
from sparqlmine.features.text.reader import LEAST_SCORE, ExplainedMentions, Found, Reader
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.results.remarks import NO_REMARK, Quotation, RemarkColumn
from sparqlmine.runtime.arrays import (
    Ints,
    contains,
    distinct,
    is_first,
    joined,
)
from sparqlmine.runtime.building import built_once


class TextFeatures(FeatureSource):
    """Finds the sentences in which one end names the other, and scores the best of them."""

    COMPARED = ("text_score",)
    PRECISIONS = ("text_score",)
    TEXT_PROBABILITIES = ("text_score",)

    def __init__(self, evidence: Evidence) -> None:
        super().__init__(evidence)
        self._readers: dict[str, list[Reader]] = {}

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
        quoted = contains(best.pairs[best.scores >= LEAST_SCORE], pairs)
        rows = np.full(len(pairs), NO_REMARK, np.int32)
        rows[quoted] = best.rows[np.searchsorted(best.pairs, pairs[quoted])]

        def quotation(row: int) -> Quotation:
            owner, before, mention, after = mentions.quotation(row)
            return Quotation(terms[owner], before, mention, after)

        yield RemarkColumn(rows, quotation, quotes=True)

    @built_once
    def _explained(self) -> ExplainedMentions:
        return ExplainedMentions(self.evidence)

    def _readers_of(self, relation: str) -> list[Reader]:
        """The subject's text may name the object, and the object's text the subject."""
        if self.evidence.mentions is None:
            return []
        if relation not in self._readers:
            readers = (Reader(self.evidence, relation, end, self._explained) for end in (0, 1))
            self._readers[relation] = [one for one in readers if one.classifier is not None]
        return self._readers[relation]

    def _best_mentions(self, relation: str, pairs: Ints) -> Found:
        """For each pair that has a mention, the one with the highest score. Sorted by the pair."""
        parts = [Found(*(np.zeros(0, kind) for kind in (np.int64, int, np.float32, float)))]
        parts += [reader.read(pairs) for reader in self._readers_of(relation)]
        every = Found(*map(np.concatenate, zip(*parts, strict=True)))
        order = np.lexsort((-every.scores, every.pairs))
        best = order[is_first(every.pairs[order])]
        return Found._make(column[best] for column in every)
