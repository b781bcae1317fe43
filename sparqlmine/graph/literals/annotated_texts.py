"""Reads texts in the NLP Interchange Format (NIF), in which DBpedia publishes Wikipedia's pages.

A *context* holds a text, and each of its *annotations* says which entity some characters name.
"""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from zlib import crc32

import numpy as np

from sparqlmine.graph.literals.markup import Span, with_markup
from sparqlmine.runtime.arrays import Flags, Ints, distinct, swapped, unpack
from sparqlmine.sources.literals import LiteralTriple
from sparqlmine.sources.triples import Triples
from sparqlmine.terms.names import ITS, NIF
from sparqlmine.terms.scope import NIF_TEXT

_BEGIN = NIF + "beginIndex"
_END = NIF + "endIndex"
_ANCHOR = NIF + "anchorOf"
_CONTEXT = NIF + "referenceContext"
_SOURCE = NIF + "sourceUrl"
_TARGET = ITS + "taIdentRef"
_AFTER_THE_OWNER = re.compile(r"(\?dbpv=[^?]*|(/abstract)?#[^#]*)$")
"""What a context's IRI adds to that of the entity which the text describes."""
_OFFSET = re.compile(r"\+?[0-9]{1,9}")
_UNSTATED = -1
_BATCH = 1 << 14

Read = Callable[[Collection[str]], Iterator[LiteralTriple]]
"""Gives all literals of some predicates."""


def annotated_texts(triples: Triples, is_entity: Flags, read: Read) -> Iterator[LiteralTriple]:
    """Each context's text as one of its owner, with the annotations as Markdown links."""
    annotations = _Annotations(triples, is_entity, read)
    for context in read([NIF_TEXT]):
        number = triples.terms.find(context.subject)
        itself = [context.subject, _AFTER_THE_OWNER.sub("", context.subject)]
        possible = np.append(triples.ids(itself), _objects(triples.of(_SOURCE), number))
        for owner in possible[(possible >= 0) & is_entity[possible]][:1].tolist():
            text = with_markup(context.text, annotations.spans(number, context.text))
            yield context._replace(subject=triples.terms[owner], text=text)


class _Annotations:
    """Those that name an entity of the graph."""

    def __init__(self, triples: Triples, is_entity: Flags, read: Read) -> None:
        self._terms = triples.terms
        targets = triples.between_iris(_TARGET)
        self._targets = targets[is_entity[unpack(targets)[1]]]
        self._by_context = distinct(swapped(triples.between_iris(_CONTEXT)))
        self._stated = {
            predicate: np.full(len(self._terms), _UNSTATED, np.int32)
            for predicate in (_BEGIN, _END, _ANCHOR)
        }
        """For each term, its two offsets and a checksum of its words."""
        literals = read(self._stated) if len(self._targets) else iter(())
        while some := list(islice(literals, _BATCH)):
            numbers = triples.ids([one.subject for one in some]).tolist()
            for number, one in zip(numbers, some, strict=True):
                if number >= 0 and one.predicate == _ANCHOR:
                    self._stated[_ANCHOR][number] = _checksum(one.text)
                elif number >= 0 and _OFFSET.fullmatch(one.text):
                    self._stated[one.predicate][number] = int(one.text)

    def spans(self, context: int, text: str) -> Iterator[Span]:
        """An annotation is passed over if its offsets do not give the words that it states."""
        for annotation in _objects(self._by_context, context).tolist():
            start, end, anchor = (column.item(annotation) for column in self._stated.values())
            if 0 <= start < end <= len(text) and anchor in (_UNSTATED, _checksum(text[start:end])):
                for target in _objects(self._targets, annotation).tolist():
                    yield Span(start, end, self._terms[target])


def _objects(pairs: Ints, subject: int) -> Ints:
    first, end = pairs.searchsorted([subject << 32, (subject + 1) << 32])
    return unpack(pairs[first:end])[1]


def _checksum(words: str) -> int:
    return crc32(words.encode(errors="replace")) >> 1
