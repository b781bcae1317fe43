"""Finds where one entity's text names another entity, and the words around each such mention.

Nothing here depends on the facts or on a language. A *name* is an entity's label, or a run of rare
capitalised words. A *list* is one name, or several with only commas and conjunctions between them.
All names in a list have the same context, since "starring A, B and C" says the same of each.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sparqlmine.arrays import pack
from sparqlmine.graph.attributes import Attributes

# Scripts that are written without spaces are matched character by character.
_TOKEN = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|\w+|[^\w\s]|\n")
_QUALIFIER = re.compile(r"\s+\([^()]*\)$")
_SENTENCE_ENDS = frozenset(".!?\n\u3002\u0964")
_COMMAS = frozenset(",\u3001\uff0c\u060c")
_NAME = "<name>"

MOST_NAMESAKES = 10
"""A label that more entities share identifies none of them."""
_COMMON_WORD_SHARE = 0.02
"""A capitalised word in this share of the texts, such as "American", is a word and not a name."""
_CONJUNCTION_SHARE = 0.1
"""A conjunction is what ends at least this share of the comma-separated lists of names."""


class _Name(NamedTuple):
    start: int
    end: int
    """Places among the text's tokens."""
    entities: Sequence[int]
    """Those with this label; none for a name that the graph does not know."""


class Mentions:
    """A row for each mention, sorted by the pair of the text's owner and the mentioned entity."""

    def __init__(self, attributes: Attributes) -> None:
        self._texts = attributes.texts
        finder = _NameFinder(attributes)
        conjunctions = finder.conjunctions(self._texts.values())
        vocabulary: dict[str, int] = {}
        rows, cells, starts = [], [], [0]
        for owner, text in sorted(self._texts.items()):
            matches = list(_TOKEN.finditer(text))
            tokens = [match[0] for match in matches]
            for number, (first, last, names) in enumerate(_sentences(tokens, finder.find(tokens))):
                words, lists = _masked(tokens, first, last, _lists(tokens, names, conjunctions))
                sentence = matches[first].start(), matches[last - 1].end()
                for place_in_sentence, members in lists.items():
                    found = [
                        (
                            *(owner, entity, len(starts) - 1, place, len(members), number),
                            *(len(name.entities), name.end - name.start, *sentence),
                            *(matches[name.start].start(), matches[name.end - 1].end()),
                        )
                        for place, name in enumerate(members)
                        for entity in name.entities
                        if owner not in name.entities
                    ]
                    if found:
                        context = sorted(set(_context(words, place_in_sentence, number)))
                        cells += [vocabulary.setdefault(one, len(vocabulary)) for one in context]
                        starts.append(len(cells))
                        rows += found
        table = np.array(sorted(rows), np.int32).reshape(-1, 12).T
        self.owner, self.target, self.list, self.place, self.list_size, self.sentence = table[:6]
        self.namesakes, self.name_length = table[6:8]
        self._spans = table[8:].T
        self.pairs = pack(self.owner, self.target)
        contexts = csr_array(
            (
                np.ones(len(cells), np.float32),
                np.array(cells, np.int32),
                np.array(starts, np.int32),
            ),
            (len(starts) - 1, len(vocabulary)),
        )
        self.contexts = contexts[:, np.flatnonzero(contexts.sum(axis=0) > 1)]
        """A row for each list, and a column for each feature of the words around it."""

    def quotation(self, row: int) -> tuple[str, str, str]:
        """The mention's sentence in three parts: before the mention, the mention, and after it."""
        first, last, start, end = self._spans[row].tolist()
        text = self._texts[self.owner.item(row)]
        return text[first:start], text[start:end], text[end:last].rstrip()


class _NameFinder:
    def __init__(self, attributes: Attributes) -> None:
        self._entities: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for entity, label in sorted(attributes.names.items()):
            if tokens := tuple(_TOKEN.findall(_QUALIFIER.sub("", label))):
                # The label "Drama film" must also match the words "drama film".
                for first in {tokens[0], tokens[0].lower()}:
                    self._entities[first, *tokens[1:]].append(entity)
                    self._lengths[first].add(len(tokens))
        texts = attributes.texts.values()
        self._uses = Counter(word for text in texts for word in set(_TOKEN.findall(text)))
        self._common = max(2, _COMMON_WORD_SHARE * len(texts))

    def find(self, tokens: list[str]) -> list[_Name]:
        """The longest label at each place. A label inside a longer name is no mention."""
        names, start = [], 0
        while start < len(tokens):
            end, entities = self._label_at(tokens, start)
            if not entities and self._starts_with_two_capitals(tokens, start):
                end = start + 2
            while end < len(tokens) and self._continues_a_name(tokens, start, end):
                if self._label_at(tokens, end)[0] > end + 1:
                    break  # what came before is a title, as in "Sir Alec Guinness"
                end, entities = end + 1, ()
            if end > start:
                names.append(_Name(start, end, entities))
            start = max(end, start + 1)
        return names

    def conjunctions(self, texts: Iterable[str]) -> set[tuple[str, ...]]:
        """What stands before the last name of a list, such as "and" or ", und"."""
        endings: Counter[tuple[str, ...]] = Counter()
        for text, _ in zip(texts, range(2_000), strict=False):
            tokens = _TOKEN.findall(text)
            gaps = [tuple(tokens[a.end : b.start]) for a, b in pairwise(self.find(tokens))]
            endings.update(
                tuple(token for token in gap if token not in _COMMAS)
                for before, gap in pairwise(gaps)
                if len(before) == 1 and before[0] in _COMMAS and 0 < len(gap) <= 2
            )
        del endings[()]
        least = _CONJUNCTION_SHARE * endings.total()
        return {gap for gap, n in endings.items() if n >= least and gap[0] not in _SENTENCE_ENDS}

    def _label_at(self, tokens: list[str], start: int) -> tuple[int, Sequence[int]]:
        for length in sorted(self._lengths.get(tokens[start], ()), reverse=True):
            label = tuple(tokens[start : start + length])
            entities = self._entities.get(label, ()) if len(label) == length else ()
            if 0 < len(entities) <= MOST_NAMESAKES:
                return start + length, entities
        return start, ()

    def _starts_with_two_capitals(self, tokens: list[str], start: int) -> bool:
        """These are a name even if both words are common, unless a label starts at the second."""
        if not 0 < start < len(tokens) - 1 or tokens[start - 1] in _SENTENCE_ENDS:
            return False
        capitals = tokens[start][0].isupper() and tokens[start + 1][0].isupper()
        return capitals and not self._label_at(tokens, start + 1)[1]

    def _continues_a_name(self, tokens: list[str], start: int, place: int) -> bool:
        token = tokens[place]
        if place > start and token in ".-'\u2019" and place + 1 < len(tokens):
            after_an_initial = len(tokens[place - 1]) == 1
            return tokens[place + 1][0].isupper() and (token != "." or after_an_initial)
        if not token[0].isupper() or (place > start and not tokens[start][0].isupper()):
            return False
        if place > start and len(token) == 1:
            return True
        uses = self._uses[token]
        return uses < self._common and uses > self._uses[token.lower()]


def _sentences(tokens: list[str], names: list[_Name]) -> Iterator[tuple[int, int, list[_Name]]]:
    """Each sentence's first token, its end and its names. A full stop in a name ends nothing."""
    name_at = {name.start: name for name in names}
    first, place, own = 0, 0, []
    while place < len(tokens):
        if name := name_at.get(place):
            own.append(name)
        place = name.end if name else place + 1
        is_stop = not name and tokens[place - 1] in _SENTENCE_ENDS
        if place == len(tokens) or (is_stop and not tokens[place][0].islower()):
            yield first, place, own
            first, own = place, []


def _lists(
    tokens: list[str], names: list[_Name], conjunctions: set[tuple[str, ...]]
) -> list[list[_Name]]:
    lists: list[list[_Name]] = []
    for name in names:
        gap = tokens[lists[-1][-1].end : name.start] if lists else []
        words = tuple(token for token in gap if token not in _COMMAS)
        if gap and (not words or words in conjunctions):
            lists[-1].append(name)
        else:
            lists.append([name])
    return lists


def _masked(
    tokens: list[str], first: int, last: int, lists: list[list[_Name]]
) -> tuple[list[str], Mapping[int, list[_Name]]]:
    """The sentence with one placeholder for each list, and the lists by their place in it."""
    words: list[str] = []
    places = {}
    for members in lists:
        words += tokens[first : members[0].start]
        places[len(words)], first = members, members[-1].end
        words.append(_NAME)
    words += tokens[first:last]
    return ["<number>" if word.isdigit() else word.lower() for word in words], places


def _context(words: list[str], place: int, sentence: int) -> Iterator[str]:
    before, after = ["<start>", *words[:place]], [*words[place + 1 :], "<end>"]
    for length in range(1, 5):
        yield "before " + " ".join(before[-length:])
    for length in range(1, 3):
        yield "after " + " ".join(after[:length])
    # The words since the last list matter more than the earlier ones, such as "a remake of".
    kind = "near "
    for word in reversed(before[-30:]):
        kind = "earlier " if word == _NAME else kind
        yield kind + word
    yield f"sentence {min(sentence, 3)}"
