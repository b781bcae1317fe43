"""Holds millions of labels with no Python object for each."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from sparqlmine.terms.arena import Texts


class LabelTable(Mapping[str, str]):
    """Labels by IRI, in the order in which they were given."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        text, starts, hashes = bytearray(), array("q", [0]), array("q")
        for iri, label in pairs:
            hashes.append(hash(iri))
            for part in (iri, label):
                text += f"{part}\n".encode(errors="surrogatepass")
                starts.append(len(text))
        self._texts = Texts(np.frombuffer(text, np.uint8), np.asarray(starts))
        """Each IRI, followed by its label."""
        order = np.argsort(hashes)
        self._hashes, self._places = np.asarray(hashes)[order].data, order.astype(np.int32).data

    def __len__(self) -> int:
        return len(self._hashes)

    def __iter__(self) -> Iterator[str]:
        return islice(self._texts, 0, None, 2)

    def __getitem__(self, iri: str) -> str:
        label: str | None = self.get(iri)
        if label is None:
            raise KeyError(iri)
        return label

    def get(self, iri: str, default: Any = None) -> Any:
        """Many IRIs have no label, and the inherited method would raise an error for each."""
        hashes, wanted = self._hashes, hash(iri)
        at = bisect_left(hashes, wanted)
        while at < len(hashes) and hashes[at] == wanted:
            if self._texts[2 * self._places[at]] == iri:
                return self._texts[2 * self._places[at] + 1]
            at += 1
        return default
