"""Finds predictions by a name, an IRI, or a row that was pasted from a sheet or the page."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np

from sparqlmine.formats.predictions.reading import PredictionFile
from sparqlmine.formats.turtle import STORED_NAMES
from sparqlmine.results.wording import plain
from sparqlmine.runtime.arrays import Ints

NO_MATCH = 4


class Search:
    def __init__(self, predictions: PredictionFile) -> None:
        self._predictions = predictions
        self.ranks = lru_cache(1)(self._ranks)
        """For each prediction, how well it matches a text: 0 is best."""

    def _ranks(self, text: str) -> Ints:
        ranks = self._by_name(text)
        return self._in_row(text) if (ranks == NO_MATCH).all() else ranks

    def _in_row(self, text: str) -> Ints:
        """The cards of which the text holds most, if it holds their subject and their relation."""
        places = range(len(self._predictions.claims))
        row = text.replace('""', '"')
        shares = [_length_within(row, claim.fact) for claim in self._predictions.claims]
        if not any(shares):
            row = plain(text)
            shares = [_length_within(row, self._labels[n].split("\n")[1:4]) for n in places]
        best = np.array(shares) >= max(1, *shares)
        return np.where(best, 0, NO_MATCH)

    def _by_name(self, text: str) -> Ints:
        name = text.strip().removeprefix("<").removesuffix(">")
        if ":" in name and " " not in name:
            iris = {name, STORED_NAMES.expand(name)}
            lacks = np.array([iris.isdisjoint(claim) for claim in self._predictions.claims])
            if not lacks.all():
                return np.where(lacks, NO_MATCH, 0)
        words = plain(text).split()
        phrase = " ".join(words)
        # The whole name; the name before a qualifier, as in Ran (film); a name's start; any part.
        forms = (f"\n{phrase}\n", f"\n{phrase} (", f"\n{phrase}", "")
        ranks = np.full(len(self._labels), NO_MATCH)
        places = list(range(len(ranks)))
        for word in words:
            places = [place for place in places if word in self._labels[place]]
        for place in places:
            ranks[place] = next(n for n, form in enumerate(forms) if form in self._labels[place])
        return ranks

    @cached_property
    def _labels(self) -> list[str]:
        labels = map(self._predictions.labels, range(len(self._predictions.claims)))
        return [plain("\n{}\n{}\n{}\n".format(*of_claim)) for of_claim in labels]


def _length_within(text: str, terms: Iterable[str]) -> int:
    """How many letters of a fact's terms stand whole in the text. 0 if its first two do not."""
    length = 0
    for place, term in enumerate(terms):
        if term in text and re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text):
            length += len(term)
        elif place < 2:
            return 0
    return length
