"""The predictions with their states and corrected confidences: filtered, ordered and counted."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sparqlmine.curation.page.search import NO_MATCH, Search
from sparqlmine.evaluation.metrics import BANDS, Share
from sparqlmine.formats.predictions.reading import PredictionFile
from sparqlmine.formats.verdicts.verdict import DISPUTED, OUTCOMES, UNREAD, Standing
from sparqlmine.model.verdicts import Correction, groups_of
from sparqlmine.results.ordering import varied_order
from sparqlmine.results.record import Claim
from sparqlmine.runtime.arrays import Flags, Floats, Ints
from sparqlmine.terms.names import PREFIXES, RDF

Json = dict[str, Any]
STATES = ("open", *OUTCOMES, DISPUTED, *UNREAD.values())
OPEN, _ACCEPTED, _REJECTED, _UNSURE, _DISPUTED, *_UNREAD = range(len(STATES))
REPAIRS, TYPES = "repairs", "types"
"""These kinds of prediction may be thousands, so each is listed apart and accepted by groups."""
_TYPE_PREDICATES = RDF + "type", PREFIXES["wdt"] + "P31"
_MOST_RULES = 100


@dataclass(frozen=True)
class Filter:
    relation: str = ""
    rule: str = ""
    verdict: str = ""
    kind: str = ""
    search: str = ""
    low: float = 0
    high: float = 1
    order: str = ""
    """Empty for best first, or `teach`, `sample` or `group`."""


class Column:
    """A name for each prediction, held as a number."""

    def __init__(self, values: Iterable[str]) -> None:
        numbers: dict[str, int] = {}
        self.numbers = np.array([numbers.setdefault(value, len(numbers)) for value in values], int)
        self.number_of = numbers

    def where(self, name: str) -> Flags:
        return np.asarray(self.numbers == self.number_of.get(name, -1))


class Listing:
    """Its arrays have an item for each place in the file of predictions."""

    def __init__(self, predictions: PredictionFile) -> None:
        self._predictions, self._search = predictions, Search(predictions)
        claims = predictions.claims
        self.stated = np.array(predictions.confidences)
        self.relation = Column(map(group_of, claims))
        self.rule = Column(predictions.rules)
        self.kind = Column(map(_kind_of, claims, predictions.repairs))
        self.state = np.zeros(len(claims), np.int8)
        self._taught: tuple[Correction, Floats] | None = None

    def update(self, claims: Iterable[Claim], standing: Mapping[Claim, Standing]) -> None:
        for claim in claims:
            if (place := self._predictions.places.get(claim)) is not None:
                current = standing.get(claim)
                self.state[place] = STATES.index(current.words) if current else OPEN
        self._taught = None

    @property
    def taught(self) -> tuple[Correction, Floats]:
        """The correction by the verdicts that were read, and the confidences that it gives."""
        if self._taught is None:
            judged = np.isin(self.state, (_ACCEPTED, _REJECTED))
            # A run with --verdicts has learned from them, and left only the accepted, as certain.
            certain = self.stated == 1
            if np.isin(self.state[certain], (_ACCEPTED, _UNREAD[0])).all():
                judged &= ~certain
            right = (self.state[judged] == _ACCEPTED).tolist()
            groups = self._groups
            correction = Correction(groups.max() + 1, groups[judged], self.stated[judged], right)
            self._taught = correction, correction(groups, self.stated)
        return self._taught

    def places(self, wanted: Filter, sample: Ints | None) -> Ints:
        """Those that match, in order. A sample keeps its own order."""
        (correction, confidence), state = self.taught, self.state
        found = (confidence >= wanted.low) & (confidence <= wanted.high)
        for column, name in ((self.relation, wanted.relation), (self.rule, wanted.rule)):
            if name:
                found &= column.where(name)
        if wanted.kind and sample is None:  # a sample is of all kinds
            found &= self.kind.where(wanted.kind)
        if sample is not None:  # and needs each of its predictions read
            state = np.where(np.isin(state, _UNREAD), OPEN, state)
        if wanted.verdict:
            found &= state == STATES.index(wanted.verdict)
        ranks = self._search.ranks(wanted.search) if wanted.search.strip() else np.zeros(len(found))
        found &= ranks < NO_MATCH
        if sample is not None:
            return sample[found[sample]]
        places = np.flatnonzero(found)
        if wanted.order == "teach":
            places = places[correction.most_telling(self._groups[places], self.stated[places])]
        elif correction.verdicts and self._predictions.claims[0].kind:
            order = varied_order(
                self._predictions.claims, confidence.tolist(), self._predictions.rules
            )
            places = np.array(order)[found[order]]
        elif correction.verdicts:
            places = places[np.argsort(-confidence[places], kind="stable")]
        return places[np.argsort(ranks[places], kind="stable")]

    def progress(self) -> Json:
        return _tally(np.bincount(self.state, minlength=len(STATES)))

    def tables(self) -> Json:
        """The counts by kind, confidence, relation and rule."""
        confidence = self.taught[1]
        band = np.minimum((confidence * BANDS).astype(int), BANDS - 1)

        def table(names: Iterable[str], groups: Ints) -> list[Json]:
            size = groups.max() + 1
            counts = np.bincount(groups * len(STATES) + self.state, minlength=size * len(STATES))
            expected = np.bincount(groups, confidence * (self.state == OPEN)).tolist()
            rows = zip(names, counts.reshape(size, -1), expected, strict=False)
            return [{"key": k, "expected": e, **_tally(row)} for k, row, e in rows if row.any()]

        def most_promising_first(column: Column) -> list[Json]:
            rows = table(column.number_of, column.numbers)
            return sorted((row for row in rows if row["key"]), key=lambda row: -row["expected"])

        in_words, labels = self._predictions.rule_in_words, self._relation_labels
        rules = most_promising_first(self.rule)
        return {
            "kinds": sorted(table(self.kind.number_of, self.kind.numbers), key=_is_listed_apart),
            "bands": table((f"{n / BANDS}" for n in range(BANDS)), band)[::-1],
            "relations": [
                r | {"label": labels[r["key"]]} for r in most_promising_first(self.relation)
            ],
            "rules": [row | {"label": in_words(row["key"])} for row in rules[:_MOST_RULES]],
            "rule_count": len(rules),
        }

    @cached_property
    def _groups(self) -> Ints:
        """What is corrected together: among findings, each kind of a relation is apart."""
        relations = Column(claim.kind + group_of(claim) for claim in self._predictions.claims)
        return groups_of(relations.numbers, np.array(self._predictions.has_value))

    @cached_property
    def _relation_labels(self) -> dict[str, str]:
        places = np.unique(self.relation.numbers, return_index=True)[1].tolist()
        return dict(zip(self.relation.number_of, map(self.group_label, places), strict=True))

    def group_label(self, place: int) -> str:
        """The label of a card's relation, and for a type that of its class too."""
        _, relation, value = self._predictions.labels(place)
        return f"{relation}: {value}" if _is_a_type(self._predictions.claims[place]) else relation


def group_of(claim: Claim) -> str:
    """What the page takes for the claim's relation. Each class of the types is one."""
    return f"{claim.predicate} {claim.object}" if _is_a_type(claim) else claim.predicate


def _is_a_type(claim: Claim) -> bool:
    return not claim.kind and claim.predicate in _TYPE_PREDICATES


def _kind_of(claim: Claim, is_repair: bool) -> str:
    if is_repair:
        return REPAIRS
    return TYPES if _is_a_type(claim) else claim.kind or "discoveries"


def _is_listed_apart(row: Json) -> bool:
    return row["key"] in (REPAIRS, TYPES)


def _tally(counts: Ints) -> Json:
    """What was judged unread says nothing of precision."""
    right, wrong = counts.item(_ACCEPTED), counts.item(_REJECTED)
    return {
        "total": int(counts.sum()),
        **dict(zip(STATES, counts.tolist(), strict=True)),
        "precision": asdict(Share.among(right, right + wrong)),
    }
