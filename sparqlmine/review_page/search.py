"""Finds predictions by a name or an IRI."""

from functools import cached_property

import numpy as np

from sparqlmine.arrays import Ints
from sparqlmine.formats.prediction_reading import PredictionFile
from sparqlmine.formats.turtle import STORED_NAMES
from sparqlmine.predictions.wording import plain

NO_MATCH = 4


class Search:
    def __init__(self, predictions: PredictionFile) -> None:
        self._predictions = predictions

    def ranks(self, text: str) -> Ints:
        """For each prediction, how well it matches: 0 is best."""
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
        return [plain("\n{}\n{}\n{}\n".format(*own)) for own in labels]
