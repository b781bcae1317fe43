"""Figures of quality for proposals whose answers are known."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparqlmine.results.conclusions import wilson_interval
from sparqlmine.runtime.arrays import Flags, Floats, Ints, contains, place_in_run

BANDS = 10
_CURVE_POINTS = 50


@dataclass(frozen=True)
class Share:
    """A share with its 95% Wilson interval. `value` is None if there was nothing to count."""

    right: int
    total: int
    value: float | None
    low: float
    high: float

    @classmethod
    def of(cls, outcomes: Flags) -> "Share":
        """The share of the outcomes that are true."""
        return cls.among(int(outcomes.sum()), len(outcomes))

    @classmethod
    def among(cls, right: int, total: int) -> "Share":
        """The share `right / total`."""
        return cls(right, total, right / total if total else None, *wilson_interval(right, total))


@dataclass(frozen=True)
class Band:
    """The proposals with a confidence from `low` up to `high`."""

    low: float
    high: float
    stated: float
    """Their mean confidence."""
    observed: Share


def bands(confidence: Floats, right: Flags) -> list[Band]:
    """The bands of 0.1 that hold any proposal."""
    band = np.minimum((confidence * BANDS).astype(int), BANDS - 1)
    return [
        Band(
            n / BANDS,
            (n + 1) / BANDS,
            float(confidence[band == n].mean()),
            Share.of(right[band == n]),
        )
        for n in range(BANDS)
        if (band == n).any()
    ]


class Marked(NamedTuple):
    """Proposals, a row each, beside what is known of them."""

    relation: Ints
    question: Ints
    """The link, or else the relation and its functional end, that a proposal answers."""
    confidence: Floats
    right: Flags
    judged: Flags
    """The whole graph has a value for the functional end."""
    visible: Flags
    """That end still has a value after the hiding."""

    def only(self, rows: Flags | Ints) -> "Marked":
        """The proposals at these rows, which are given as a mask or as positions."""
        return Marked(*(column[rows] for column in self))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Quality:
    """The figures of a scorer on hidden facts. docs/evaluation.md defines each."""

    hidden_facts: int
    proposals: int
    coverage: float
    accuracy: float
    precision_at_1: Share
    precision_at_3: Share
    ap_judged: float
    ap_closed: float
    confident: int
    confident_precision: float | None
    overconfidence: float
    calibration_error: float | None
    bands_judged: list[Band]
    bands_visible: list[Band]
    precision_recall: list[tuple[float, float]]
    """Points (recall, precision) over the judged proposals."""


def quality(marked: Marked, questions: Ints, hidden_facts: int) -> Quality:
    """Compute the figures of some proposals, which must be sorted best first.

    `questions` are those that lost a fact, sorted, and `hidden_facts` is how many they lost.
    """
    asked = marked.only(contains(questions, marked.question))
    asked = asked.only(np.argsort(asked.question, kind="stable"))
    rank = place_in_run(asked.question)
    first = Share.of(asked.right[rank == 0])
    judged = marked.only(marked.judged)
    visible = marked.only(marked.visible)
    confident = Share.of(judged.right[judged.confidence >= 0.9])
    bands_judged = bands(judged.confidence, judged.right)
    bands_visible = bands(visible.confidence, visible.right)
    likely = [band for band in bands_judged if band.low >= 0.5]
    likely_proposals = sum(band.observed.total for band in likely)
    overstated = sum(max(0.0, _excess(band)) for band in likely)
    misstated = sum(abs(_excess(band)) for band in bands_visible)
    found = int(visible.right.sum())
    return Quality(
        hidden_facts=hidden_facts,
        proposals=len(marked.right),
        coverage=first.total / len(questions),
        accuracy=first.right / len(questions),
        precision_at_1=first,
        precision_at_3=Share.of(asked.right[rank < 3]),
        ap_judged=float(precisions(judged.right).sum() / hidden_facts),
        ap_closed=float(precisions(marked.right).sum() / hidden_facts),
        confident=confident.total,
        confident_precision=confident.value,
        overconfidence=overstated / max(1, likely_proposals),
        calibration_error=misstated / found if found else None,
        bands_judged=bands_judged,
        bands_visible=bands_visible,
        precision_recall=_curve(precisions(judged.right), hidden_facts),
    )


def precisions(right: Flags) -> Floats:
    """The precision at each right proposal."""
    places = np.flatnonzero(right) + 1
    return np.arange(1, len(places) + 1) / places


def _curve(precisions: Floats, hidden_facts: int) -> list[tuple[float, float]]:
    points = np.linspace(0, len(precisions) - 1, min(_CURVE_POINTS, len(precisions))).astype(int)
    return [((point + 1) / hidden_facts, float(precisions[point])) for point in points.tolist()]


def _excess(band: Band) -> float:
    """Right proposals expected, less those observed."""
    return band.stated * band.observed.total - band.observed.right
