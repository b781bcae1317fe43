"""An invented language, in which the names and abstracts of a generated graph are written.

Strings are NumPy arrays of bytes. Zero bytes pad them, also in the middle, until they are written.
"""

from itertools import count, islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparqlmine.runtime.arrays import Flags, Ints, is_first
from sparqlmine.terms.names import DBO, PREFIXES

Strings = NDArray[Any]

_GIVEN_NAMES = 1 << 12
_FAMILY_NAMES = 1 << 17
_WORDS = 400_000
# One name in so many is of each kind
_ONE_WORD = 50
_NAMESAKE = 20
_THREE_WORDS = 4
_QUALIFIERS = np.array([b"_(film)", b"_(band)", b"_(river)", b"_(politician)", b"_(1987_album)"])


def zipf(random: np.random.Generator, ranks: int | Ints, size: Any, exponent: float) -> Ints:
    """Ranks from 0, each about as likely as (rank + 2) ** -exponent."""
    power = 1 - exponent
    low, high = 2**power, (ranks + 2) ** power
    drawn = (low + random.random(size) * (high - low)) ** (1 / power) - 2
    return np.clip(drawn.astype(np.int64), 0, ranks - 1)


def glued(*parts: Strings | bytes) -> Strings:
    """The parts side by side."""
    columns = [np.asarray(part) for part in parts]
    rows = np.empty(np.broadcast(*columns).shape, [("", column.dtype) for column in columns])
    for field, column in zip(rows.dtype.names or (), columns, strict=True):
        rows[field] = column
    return rows.view(f"S{rows.itemsize}")


def written(strings: Strings) -> bytes:
    """The strings one after the other, without their padding."""
    return strings.tobytes().translate(None, b"\0")


def _only(where: Flags, strings: Strings | bytes) -> Strings:
    return np.where(where, strings, b"")


def _vocabulary(size: int, endings: list[str]) -> Strings:
    syllables = ["".join(pair) for pair in product("bdfghklmnprstvwz", "aeiou")]
    stems = ("".join(parts) for length in count(1) for parts in product(syllables, repeat=length))
    words = [stem + endings[n % len(endings)] for n, stem in enumerate(islice(stems, size))]
    return np.array(words, "S")


class Language:
    """Makes the name, the IRI and the abstract of an entity from its number."""

    def __init__(self, pages: int) -> None:
        self._pages = pages
        self._words = _vocabulary(_WORDS, ["", "r", "", "nd", "st", "", "ng"])
        self._titles = np.char.capitalize(self._words)
        self._given = np.char.capitalize(_vocabulary(_GIVEN_NAMES, ["n", "l", "s"]))
        self._family = np.char.capitalize(_vocabulary(_FAMILY_NAMES, ["son", "th", "ck", "rez"]))

    def names(self, entities: Ints, space: bytes = b" ") -> Strings:
        """As in Wikipedia, common words are also titles, and some entities share a name."""
        entities = entities - self._is_namesake(entities)
        is_word = (entities % _ONE_WORD == 0) & (entities < self._pages)
        mixed = entities * 0x9E3779B1 % (_GIVEN_NAMES * _FAMILY_NAMES)  # one to one
        family, given = np.divmod(mixed, _GIVEN_NAMES)
        middle = glued(space, self._given)[family % _GIVEN_NAMES]
        middle[family % _THREE_WORDS > 0] = b""
        names = glued(self._given[given], middle, space, self._family[family])
        names[is_word] = self._titles[entities[is_word] // _ONE_WORD]
        return names

    def iris(self, entities: Ints) -> Strings:
        """The entities' IRIs in angle brackets. A namesake's has a qualifier, such as (film)."""
        qualifiers = _QUALIFIERS[entities // _NAMESAKE % len(_QUALIFIERS)]
        qualifiers[~self._is_namesake(entities)] = b""
        return glued(f"<{PREFIXES['dbr']}".encode(), self.names(entities, b"_"), qualifiers, b">")

    def abstracts(self, random: np.random.Generator, pages: Ints, cues: Ints, named: Ints) -> bytes:
        """A line of N-Triples for each page. Its mentions with the same cue form one list.

        A cue is a number that stands for two words, as a relation has "directed by".
        """
        size = len(pages)
        order = np.lexsort((random.random(size), (cues + pages) * 7919 % 10_007, pages))
        pages, cues, named = pages[order], cues[order], named[order]
        opens_page = is_first(pages)
        opens_list = opens_page | is_first(cues)
        ends_page, ends_list = np.roll(opens_page, -1), np.roll(opens_list, -1)
        ends_sentence = ends_page | (ends_list & (random.random(size) < 0.7))

        def filler(most: int) -> Strings:
            words = self._words[zipf(random, _WORDS, (most, size), 1.1)]
            return glued(*(_only(random.random(size) < 0.7, glued(b" ", word)) for word in words))

        year = random.integers(1850, 2025, size).astype("S4")
        start = glued(self.iris(pages), f' <{DBO}abstract> "'.encode(), self.names(pages))
        capital = _only(
            np.roll(ends_sentence, 1), glued(b" ", self._titles[zipf(random, 40, size, 1.1)])
        )
        cue = glued(b" ", self._words[200 + cues], b" ", self._words[cues % 7], b" ")
        before = glued(np.where(opens_page, start, capital), filler(4), cue)
        after = glued(filler(3), _only(random.random(size) < 0.2, glued(b" in ", year)))
        parts = (
            np.where(opens_list, before, np.where(ends_list, b" and ", b", ")),
            self.names(named),
            _only(ends_list, after),
            _only(ends_sentence, b"."),
            _only(ends_page, b'"@en .\n'),
        )
        return written(glued(*parts))

    @staticmethod
    def _is_namesake(entities: Ints) -> Flags:
        return entities % _NAMESAKE == _NAMESAKE - 1  # type: ignore[no-any-return]
