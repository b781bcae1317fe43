"""Gathers literals by property, and decides from its values what each property holds."""

import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.literals.attributes import Attributes, LiteralUse, Quantity
from sparqlmine.graph.literals.forms import Form, read_form
from sparqlmine.graph.literals.stored_texts import Spool, StoredTexts
from sparqlmine.runtime.arrays import Floats, Ints, is_first
from sparqlmine.sources.literals import LiteralTriple
from sparqlmine.sources.memory import BYTES_PER_TRIPLE, most_triples
from sparqlmine.terms.scope import Scope

_MOST = 0.8
"""A property holds dates, or numbers, if this share of its valid values are such."""
_PLAIN_YEARS = 1000, 2100
_LONG_TEXT_WORDS = 8
_LOWER_CASE_SHARE = 1 / 3
"""A short description has at least this share of words without a capital, and a name has less."""
_SAMPLE = 2_000
"""So many different values decide whether a property holds texts."""
_BYTES_PER_ROW = 25
# In scripts that are written without spaces, a few characters count as one word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{1,3}|\S+")
_OTHER_NAME = re.compile("(?i)(label|name|title|synonym)s?$")

Batch = list[tuple[int, LiteralTriple]]
"""Literals, each with the id of its subject."""
OtherNames = Iterator[tuple[int, str]]
"""Entities, each with a name that is not its label."""


class _Rows(NamedTuple):
    """One property's distinct valid literals."""

    entities: Ints
    forms: Ints
    values: Floats
    """A string has a hash here."""
    starts: Ints
    sizes: Ints
    """Where a string lies in the spool. The size is 0 for whatever cannot be a text."""


class _Column:
    """One property's literals as they arrive."""

    def __init__(self) -> None:
        self.entities, self.forms, self.values = array("i"), array("b"), array("d")
        self.starts, self.sizes = array("q"), array("i")

    def add(self, entity: int, form: Form, value: float, start: int, size: int) -> None:
        self.entities.append(entity)
        self.forms.append(form)
        self.values.append(value)
        self.starts.append(start)
        self.sizes.append(size)

    def rows(self) -> _Rows:
        columns = self.entities, self.forms, self.values, self.starts, self.sizes
        rows = _Rows._make(map(np.asarray, columns))
        keys = rows.values, rows.forms, rows.entities
        order = np.lexsort(keys)
        order = order[np.any([is_first(key[order]) for key in keys], axis=0)]
        return _Rows._make(column[order] for column in rows)


def gather_attributes(batches: Iterable[Batch], scope: Scope) -> tuple[Attributes, OtherNames]:
    """The dates, numbers and texts among the literals, and the entities' other names."""
    spool = Spool()
    columns = _columns(batches, spool)
    quantities, uses, texts = {}, {}, []
    other_names = []
    for predicate in sorted(columns):
        rows = columns.pop(predicate).rows()
        if scope.reads_values(predicate) and (found := _quantity(rows)):
            quantities[predicate], used = found
            uses[predicate] = LiteralUse("dates" if found[0].is_date else "numbers", used)
        elif _OTHER_NAME.search(predicate):
            other_names.append(_strings(rows, spool))
        elif _are_texts(rows, spool):
            kept = rows.sizes > 0
            uses[predicate] = LiteralUse("texts", int(kept.sum()))
            texts.append((rows.entities[kept], rows.starts[kept], rows.sizes[kept]))
    stored = StoredTexts(spool, *map(np.concatenate, zip(*texts, strict=True))) if texts else None
    return Attributes(quantities, stored, uses=uses), chain.from_iterable(other_names)


def _strings(rows: _Rows, spool: Spool) -> OtherNames:
    for row in np.flatnonzero(rows.sizes).tolist():
        text = spool.read(rows.starts.item(row), rows.sizes.item(row))
        yield rows.entities.item(row), text.decode()


def _columns(batches: Iterable[Batch], spool: Spool) -> dict[str, _Column]:
    """A string goes to the spool if it could be a text."""
    columns: dict[str, _Column] = defaultdict(_Column)
    room = most_triples() * BYTES_PER_TRIPLE // 4 // _BYTES_PER_ROW
    for batch in batches:
        strings = bytearray()
        for entity, (_, predicate, text, _, datatype) in batch:
            form, value = read_form(text, datatype)
            size, start = 0, spool.size + len(strings)
            if form is Form.STRING:
                text = _single_spaced(text)
                value = zlib.crc32(encoded := text.encode(errors="replace"))
                if " " in text or text.isalpha() or not text.isascii():
                    strings += encoded
                    size = len(encoded)
            if form is not Form.INVALID:
                columns[predicate].add(entity, form, value, start, size)
        if strings:
            spool.add(bytes(strings))
        if (room := room - len(batch)) < 0:
            largest = max(columns, key=lambda predicate: len(columns[predicate].entities))
            raise SparqlmineError(
                f"The literals would not fit in memory. --exclude '<{largest}>', "
                "or take a slice of the graph with `sparqlmine load --class`."
            )
    return columns


def _single_spaced(text: str) -> str:
    """Most texts are so already, and splitting one takes longer than parsing it."""
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def _quantity(rows: _Rows) -> tuple[Quantity, int] | None:
    """The property's dates or numbers, and how many literals they come from."""
    is_date, is_number, values = rows.forms <= Form.YEAR, rows.forms == Form.NUMBER, rows.values
    is_whole = is_number & (values == np.floor(values))
    first, last = _PLAIN_YEARS
    is_year = is_whole & (values >= first) & (values <= last)
    if (is_date | is_year).mean() >= _MOST:
        # Earlier years count too, but a number up to 31 among dates is usually a stray day.
        is_year = is_whole & (values <= last) & ((values < 0) | (values > 31))
        kept, years = is_date | is_year, values + 0.5 * is_year
        return _earliest(rows.entities[kept], years[kept], rows.forms[kept]), int(kept.sum())
    if is_number.mean() >= _MOST and not are_identifiers(values[is_number]):
        return _median(rows.entities[is_number], values[is_number]), int(is_number.sum())
    return None


def _earliest(entities: Ints, years: Floats, forms: Ints) -> Quantity:
    """Of each entity's dates, the most precise one of the earliest year."""
    order = np.lexsort((years, forms, np.floor(years), entities))
    order = order[is_first(entities[order])]
    return Quantity(True, entities[order], years[order])


def _median(entities: Ints, numbers: Floats) -> Quantity:
    """Of each entity's numbers, the middle one; or the lower of the two in the middle."""
    order = np.lexsort((numbers, entities))
    starts = np.flatnonzero(is_first(entities[order]))
    order = order[starts + (np.diff(starts, append=len(order)) - 1) // 2]
    return Quantity(False, entities[order], numbers[order])


def are_identifiers(numbers: Floats) -> bool:
    """Whole numbers that hardly repeat, and that are consecutive, or large and evenly spread.

    Large measurements, such as populations, do not repeat either, but most lie near the lowest.
    """
    if len(numbers) < 10 or (numbers % 1).any() or len(np.unique(numbers)) < 0.98 * len(numbers):
        return False
    low, middle, high = np.quantile(numbers, (0.02, 0.5, 0.98))
    is_consecutive = high - low < 2 * len(numbers)
    return bool(is_consecutive or (middle >= 10_000 and middle - low > (high - low) / 5))


def _are_texts(rows: _Rows, spool: Spool) -> bool:
    """Whether the strings are texts, and not names or codes."""
    different = np.unique(rows.values, return_index=True)[1]
    sample = different[:: len(different) // _SAMPLE + 1]
    words = lower_case = 0
    for row in sample[rows.sizes[sample] > 0].tolist():
        row_words = _WORD.findall(spool.read(rows.starts.item(row), rows.sizes.item(row)).decode())
        words += len(row_words)
        lower_case += sum(word[0].isalpha() and not word[0].isupper() for word in row_words)
    length = words / len(sample)
    return length >= _LONG_TEXT_WORDS or (length >= 2 and lower_case >= _LOWER_CASE_SHARE * words)
