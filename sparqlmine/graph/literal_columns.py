"""Gathers literals by property, and decides from its values what each property holds."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, distinct, is_first
from sparqlmine.errors import SparqlmineError
from sparqlmine.graph.attributes import Attributes, LiteralUse, Quantity
from sparqlmine.graph.literal_forms import Form, read_form
from sparqlmine.sources.literals import LiteralTriple
from sparqlmine.sources.memory import BYTES_PER_TRIPLE, most_triples
from sparqlmine.terms.scope import Scope

_MOST = 0.8
"""A property holds dates, or numbers, if this share of its valid values are such."""
_PLAIN_YEARS = 1000, 2100
_LONG_TEXT_WORDS = 8
_LOWER_CASE_SHARE = 1 / 3
"""A short description has at least this share of words without a capital, and a name has less."""
_BYTES_PER_ROW = 21
# In scripts that are written without spaces, a few characters count as one word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{1,3}|\S+")
_OTHER_NAME = re.compile("(?i)(label|name|title|synonym)s?$")


class _Rows(NamedTuple):
    """One property's distinct valid literals."""

    entities: Ints
    forms: Ints
    values: Floats
    keys: Ints
    """Hashes, which are equal for equal values."""


class _Column:
    """One property's literals as they arrive. A string is kept only if it could be a text."""

    def __init__(self) -> None:
        self.entities, self.forms = array("i"), array("b")
        self.values, self.keys = array("d"), array("q")
        self.strings: dict[int, str] = {}

    def add(self, entity: int, text: str, form: Form, value: float) -> int:
        """Returns about how many bytes it took."""
        key, size = hash(text if form is Form.STRING else f"{form} {value}"), _BYTES_PER_ROW
        self.entities.append(entity)
        self.forms.append(form)
        self.values.append(value)
        self.keys.append(key)
        could_be_text = form is Form.STRING and (
            " " in text or text.isalpha() or not text.isascii()
        )
        if could_be_text and key not in self.strings:
            self.strings[key] = text
            size += BYTES_PER_TRIPLE + len(text)
        return size

    def rows(self) -> _Rows:
        rows = _Rows._make(map(np.array, (self.entities, self.forms, self.values, self.keys)))
        order = np.lexsort((rows.keys, rows.entities))
        order = order[is_first(rows.entities[order]) | is_first(rows.keys[order])]
        return _Rows._make(column[order] for column in rows)


def gather_attributes(literals: Iterable[tuple[int, LiteralTriple]], scope: Scope) -> Attributes:
    """The dates, numbers and texts among the literals. Each comes with its subject's id."""
    columns = _columns(literals)
    quantities, uses = {}, {}
    texts: dict[int, list[str]] = defaultdict(list)
    for predicate in sorted(columns):
        column = columns.pop(predicate)
        rows = column.rows()
        if scope.reads_values(predicate) and (found := _quantity(rows)):
            quantities[predicate], used = found
            uses[predicate] = LiteralUse("dates" if found[0].is_date else "numbers", used)
        elif not _OTHER_NAME.search(predicate) and (own := list(_texts(rows, column.strings))):
            uses[predicate] = LiteralUse("texts", len(own))
            for entity, text in own:
                texts[entity].append(text)
    return Attributes(quantities, {e: _joined(texts[e]) for e in sorted(texts)}, uses=uses)


def _columns(literals: Iterable[tuple[int, LiteralTriple]]) -> dict[str, _Column]:
    columns: dict[str, _Column] = defaultdict(_Column)
    room = most_triples() * BYTES_PER_TRIPLE // 4
    for entity, (_, predicate, text, _, datatype) in literals:
        form, value = read_form(text, datatype)
        if form is not Form.INVALID:
            room -= columns[predicate].add(entity, " ".join(text.split()), form, value)
        if room < 0:
            largest = max(columns, key=lambda p: sum(map(len, columns[p].strings.values())))
            raise SparqlmineError(
                f"The literals would not fit in memory. --exclude '<{largest}>', "
                "or take a slice of the graph with `sparqlmine load --class`."
            )
    return columns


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
    if is_number.mean() >= _MOST and not _are_identifiers(values[is_number], is_whole[is_number]):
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


def _are_identifiers(numbers: Floats, is_whole: Flags) -> bool:
    """Whole numbers that hardly repeat, and that are consecutive, or large and evenly spread.

    Large measurements, such as populations, do not repeat either, but most lie near the lowest.
    """
    if len(numbers) < 10 or not is_whole.all() or len(np.unique(numbers)) < 0.98 * len(numbers):
        return False
    low, middle, high = np.quantile(numbers, (0, 0.5, 1))
    is_consecutive = high - low < 2 * len(numbers)
    return bool(is_consecutive or (middle >= 10_000 and middle - low > (high - low) / 5))


def _texts(rows: _Rows, strings: dict[int, str]) -> Iterator[tuple[int, str]]:
    """The entities and their strings, if these are texts and not names or codes."""
    words = lower_case = 0
    for text in strings.values():
        own = _WORD.findall(text)
        words += len(own)
        lower_case += sum(word[0].isalpha() and not word[0].isupper() for word in own)
    length = words / len(distinct(rows.keys))
    if length >= _LONG_TEXT_WORDS or (length >= 2 and lower_case >= _LOWER_CASE_SHARE * words):
        pairs = zip(rows.entities.tolist(), rows.keys.tolist(), strict=True)
        yield from ((entity, strings[key]) for entity, key in pairs if key in strings)


def _joined(texts: list[str]) -> str:
    """Longest first. A text that another starts with, such as a short abstract, is dropped."""
    texts = sorted(texts)
    kept = [a for a, b in zip(texts, [*texts[1:], ""], strict=True) if not b.startswith(a)]
    return "\n".join(sorted(kept, key=len, reverse=True))
