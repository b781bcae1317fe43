"""Evidence that a triple only repeats a stated one, whose object has another IRI.

`Robert_Downey_Jr.` beside a stated `Robert_Downey,_Jr.` is a duplicate for the audit to report. It
is no new fact, however plainly a text asserts it.
"""

from collections.abc import Iterator

import numpy as np

from sparqlmine.features.evidence import Columns, FeatureSource, per_relation
from sparqlmine.graph.index.counts import Counts
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.results.remarks import NO_REMARK, Remark, RemarkColumn
from sparqlmine.runtime.arrays import Flags, Ints, contains, distinct, pack, unpack

_DOUBLE_RATIO = 0.02
"""The likelihood ratio of a double. Few namesakes that are values of one subject are two things."""
_REMARK = Remark("{subject} already has a {relation} value with the same name as {object}")


class DoubleFeatures(FeatureSource):
    """Compares the name of a triple's object with those of the subject's stated values."""

    LIKELIHOOD_RATIOS = ("rivals_double_ratio",)

    def columns(self, triples: Conclusions) -> Columns:
        """Whether a stated value has the object's name, and how many of its words they have."""
        descriptions = self.evidence.descriptions
        if descriptions is None:
            return {}
        relation = triples.relation
        subjects, objects = unpack(triples.pairs)
        stated_words = self._stated_words(relation)
        overlap = descriptions.name_words.share_within(objects, stated_words, subjects)
        overlap[contains(self.evidence.edges.facts[relation], triples.pairs)] = np.nan
        ratio = np.where(self._are_doubles(relation, triples.pairs), _DOUBLE_RATIO, 1)
        return {"rivals_double_ratio": ratio, "rivals_name_overlap": overlap}

    def remarks(self, relation: str, pairs: Ints) -> Iterator[RemarkColumn]:
        """Tells of a stated value with the same name."""
        if self.evidence.descriptions is not None:
            keys = np.where(self._are_doubles(relation, pairs), 0, NO_REMARK)
            yield RemarkColumn(keys, lambda key: _REMARK)

    def _are_doubles(self, relation: str, pairs: Ints) -> Flags:
        keys = self._with_names(pairs)
        is_stated = contains(self.evidence.edges.facts[relation], pairs)
        has_name = unpack(keys)[1] != 0
        return has_name & (self._stated_names(relation)[keys] > is_stated)  # type: ignore[no-any-return]

    def _with_names(self, pairs: Ints) -> Ints:
        """The pairs of each subject and its object's name. A literal has none."""
        assert self.evidence.descriptions is not None
        subjects, objects = unpack(pairs)
        return pack(subjects, self.evidence.descriptions.name_keys[objects])

    @per_relation
    def _stated_names(self, relation: str) -> Counts:
        return Counts(self._with_names(self.evidence.edges.facts[relation]))

    @per_relation
    def _stated_words(self, relation: str) -> Ints:
        assert self.evidence.descriptions is not None
        subjects, objects = unpack(self.evidence.edges.facts[relation])
        rows, words = self.evidence.descriptions.name_words.of(objects)
        return distinct(pack(subjects[rows], words))
