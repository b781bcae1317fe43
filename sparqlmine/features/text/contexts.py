"""The words around a list of names: a classifier of them, and an index by the nearest ones.

A word is a 16-bit hash, and a feature of a context is a 20-bit hash.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from sparqlmine.features.logistic import fit_logistic, logistic
from sparqlmine.features.text.tokens import DIGITS, Tokens, mixed
from sparqlmine.runtime.arrays import Flags, Floats, Ints, spread
from sparqlmine.runtime.compiling import kernel

BOUNDARY, NAME, _NUMBER = range(3)
_WORDS = 1 << 16
_FEATURES = 1 << 20
_BEFORE, _AFTER, _NEAR, _EARLIER, _SENTENCE, _BIAS = (n * _WORDS for n in range(1, 7))
_WINDOW = 30
_LONGEST_BEFORE = 4
_LONGEST_AFTER = 2
_LAST_SENTENCE = 3
_MOST_FEATURES = _WINDOW + _LONGEST_BEFORE + _LONGEST_AFTER + 2
_BUCKET = 128  # of features, within which a weight is searched for
_LEAST_WEIGHT = 0.01


def word_ids(tokens: Tokens) -> Ints:
    """Each token as a word. All numbers are the same word."""
    words = np.maximum(tokens["key"].astype(np.uint16), _NUMBER + 1)
    words[tokens["flags"] & DIGITS > 0] = _NUMBER
    return words


class Classifier(NamedTuple):
    """A logistic regression. Its lists are places in `words`, each with its sentence's number."""

    features: Ints
    """Sorted. Those whose weight is nearly 0 are left out."""
    weights: Floats

    @classmethod
    def trained(cls, words: Ints, lists: Ints, sentences: Ints, right: Flags) -> Self:
        """Learn which of the lists are `right`, from the words around them."""
        cells = np.empty(len(lists) * _MOST_FEATURES, np.int32)
        starts = np.zeros(len(lists) + 1, np.int32)
        uses = np.zeros(_FEATURES, np.uint8)
        _tabulate(words, lists, sentences, uses, starts, cells)
        # A feature of only one list is dropped. Numbered anew, the others fit in the cache.
        features = np.flatnonzero(uses > 1).astype(np.int32)
        numbers = np.empty(_FEATURES, np.int32)
        numbers[features] = np.arange(len(features))
        cells = cells[: starts[-1]]
        is_shared = uses[cells] > 1
        table = np.append(0, np.cumsum(is_shared))[starts], numbers[cells[is_shared]]
        weights = fit_logistic(*table, right, len(features)).weights
        kept = np.abs(weights) >= _LEAST_WEIGHT
        return cls(features[kept], weights[kept].astype(np.float16))

    def scores(self, words: Ints, lists: Ints, sentences: Ints) -> Floats:
        """The probability that each list is right."""
        starts = np.searchsorted(
            self.features, np.arange(0, _FEATURES + 1, _BUCKET, dtype=np.int32)
        )
        model = self.features, self.weights.astype(np.float32), starts
        scores = np.empty(len(lists), np.float32)
        _score(words, lists, sentences, model, np.empty(_MOST_FEATURES, np.int32), scores)
        return scores


class CueIndex:
    """The mentions, sorted by the two words on one side of their list: -1 before it, 1 after it.

    A *cue* is the nearer of these words, or both.
    """

    def __init__(self, words: Ints, lists: Ints, side: int) -> None:
        self._words = words
        self._lists = lists
        self._side = side
        keys = np.empty(len(lists), np.uint64)
        _sort_keys(words, lists, side, keys)
        keys.sort()
        self._rows = keys.astype(np.uint32)

    def like(self, rows: Ints, most_for_each: float) -> Ints:
        """The mentions that share a cue with several of these, unless it has too many for each."""
        keys = np.empty(len(rows), np.uint64)
        _sort_keys(self._words, self._lists[rows], self._side, keys)
        found = []
        for width in (_WORDS, 1):
            cues, counts = np.unique((keys >> 32).astype(np.int64) // width, return_counts=True)
            cues = cues[counts > 1]
            counts = counts[counts > 1]
            bounds = np.stack([cues, cues + 1]) * width
            _search(self._words, self._lists, self._side, self._rows, bounds.ravel())
            starts, ends = bounds[:, bounds[1] - bounds[0] <= most_for_each * counts]
            found.append(self._rows[spread(starts, ends)[1]])
        return np.concatenate(found)


@kernel
def _cue(words: Ints, place: int, side: int) -> int:
    nearest = np.int64(words[place + side])
    return nearest * _WORDS + (0 if nearest == BOUNDARY else words[place + 2 * side])  # type: ignore[return-value]


@kernel
def _sort_keys(words: Ints, lists: Ints, side: int, keys: Ints) -> None:
    for row in range(len(lists)):
        keys[row] = (_cue(words, lists[row], side) << 32) | row


@kernel
def _search(words: Ints, lists: Ints, side: int, rows: Ints, cues: Ints) -> None:
    """Replaces each cue by the first place in the sorted rows where it is reached."""
    for n in range(len(cues)):
        low = 0
        high = len(rows)
        while low < high:
            middle = (low + high) // 2
            if _cue(words, lists[rows[middle]], side) < cues[n]:
                low = middle + 1
            else:
                high = middle
        cues[n] = low


@kernel
def _with(features: Ints, count: int, key: Any) -> int:
    """Adds a feature unless it is among the first `count`, and returns their new number."""
    features[count] = feature = np.int64(key) & (_FEATURES - 1)
    for n in range(count):
        if features[n] == feature:
            return count
    return count + 1


@kernel
def _context(words: Ints, place: int, sentence: int, features: Ints) -> int:
    """Lists the features of the list at `place`, and returns their number."""
    count = _with(features, 0, mixed(_BIAS, _BIAS - 1))
    count = _with(features, count, mixed(_SENTENCE, min(sentence, _LAST_SENTENCE)))
    for kind, side, longest in ((_BEFORE, -1, _LONGEST_BEFORE), (_AFTER, 1, _LONGEST_AFTER)):
        key = np.uint64(kind)
        at = int(np.int64(place))
        for _ in range(longest):
            at += side
            key = mixed(key, words[at])
            count = _with(features, count, key)
            if words[at] == BOUNDARY:
                break
    # The words since the last list matter more than the earlier ones, such as "a remake of".
    kind = _NEAR
    for at in range(place - 1, place - 1 - _WINDOW, -1):
        kind = _EARLIER if words[at] == NAME else kind
        count = _with(features, count, mixed(kind, words[at]))
        if words[at] == BOUNDARY:
            break
    return count


@kernel
def _score(
    words: Ints,
    lists: Ints,
    sentences: Ints,
    model: tuple[Ints, Floats, Ints],
    context: Ints,
    scores: Floats,
) -> None:
    features, weights, starts = model
    for row in range(len(lists)):
        total = 0.0
        for feature in context[: _context(words, lists[row], sentences[row], context)]:
            for place in range(starts[feature // _BUCKET], starts[feature // _BUCKET + 1]):
                total += weights[place] * (features[place] == feature)
        scores[row] = logistic(total)


@kernel
def _tabulate(
    words: Ints, lists: Ints, sentences: Ints, uses: Ints, starts: Ints, cells: Ints
) -> None:
    """Lists the features of each list in `cells`, and counts each feature's uses up to two."""
    for row in range(len(lists)):
        start = starts[row]
        starts[row + 1] = start + _context(words, lists[row], sentences[row], cells[start:])
    for feature in cells[: starts[-1]]:
        uses[feature] = min(uses[feature] + 1, 2)
