"""The list of feature sources, and the table of features that they make together."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import reduce
from typing import NamedTuple

import numpy as np

from sparqlmine.features.conflicts import ConflictFeatures
from sparqlmine.features.degrees import DegreeFeatures
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource
from sparqlmine.features.links import LinkFeatures
from sparqlmine.features.names.doubles import DoubleFeatures
from sparqlmine.features.names.source import NameFeatures
from sparqlmine.features.neighbours import NeighbourFeatures
from sparqlmine.features.paths import PathFeatures
from sparqlmine.features.premises import Premises
from sparqlmine.features.roles import RoleFeatures
from sparqlmine.features.rules import RuleFeatures
from sparqlmine.features.similar import SimilarityFeatures
from sparqlmine.features.text.source import TextFeatures
from sparqlmine.features.values import ValueFeatures
from sparqlmine.graph.index.counts import Counts
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.results.remarks import NO_REMARK, RemarkColumn
from sparqlmine.runtime.arrays import Flags, Floats, Ints, distinct, highest, joined, unpack

SOURCES: tuple[type[FeatureSource], ...] = (
    RuleFeatures,
    SimilarityFeatures,
    NameFeatures,
    DoubleFeatures,
    DegreeFeatures,
    NeighbourFeatures,
    PathFeatures,
    RoleFeatures,
    LinkFeatures,
    ValueFeatures,
    TextFeatures,
    ConflictFeatures,
    Premises,
)
WITHOUT_RULES = tuple(one for one in SOURCES if one not in (RuleFeatures, SimilarityFeatures))
"""Similar entities stand in for rules with constants, so they are left out too."""

_SUMMARIES = (
    ("prior_precision", "PRECISIONS", np.fmax, 0.0),
    ("connected", "CONNECTING", np.fmax, 0.0),
    ("text_probability", "TEXT_PROBABILITIES", np.fmax, 0.0),
    ("likelihood_ratio", "LIKELIHOOD_RATIOS", np.fmin, 1.0),
)
"""The columns that the calibration and the screen read. Each has its name, the list in which
sources name the columns that it sums up, the way to combine those, and its value without any."""


class _Ends(NamedTuple):
    """The subjects, or the objects, of some triples."""

    entities: Ints
    """The distinct ones."""
    rows: Ints
    """For each triple, the place of its end among those."""


class Features:
    """Describes triples by every source, from the side of the end that *owns* the value.

    The owner is the relation's functional end, such as the film of `director` and the town of
    `hasTown`. So the columns of the two ends are named `owner_` and `value_` here, and one model
    serves a relation and its inverse alike. A triple's *rivals* are the other candidates that have
    the same owner and relation. `owner_end` is 0 for the subject and 1 for the object.
    """

    def __init__(
        self, evidence: Evidence, sources: Sequence[type[FeatureSource]] = SOURCES
    ) -> None:
        self.evidence = evidence
        self.sources = [source(evidence) for source in sources]

    def only(self, sources: Sequence[type[FeatureSource]]) -> "Features":
        """The features of fewer sources, which share all that those have computed."""
        fewer = copy(self)
        fewer.sources = [source for source in self.sources if type(source) in sources]
        return fewer

    @property
    def conflicts(self) -> ConflictFeatures:
        """The source that knows the constraints, which also serves where there is no model."""
        return next(source for source in self.sources if isinstance(source, ConflictFeatures))

    def columns(self, triples: Conclusions, owner_end: int, rivals: Flags | bool = True) -> Columns:
        """All features. `rivals` marks the triples that count as rivals of the others."""
        return self.completed(self.quick_columns(triples, owner_end, rivals), triples, owner_end)

    def quick_columns(
        self, triples: Conclusions, owner_end: int, rivals: Flags | bool = True
    ) -> Columns:
        """The columns by which triples are screened, and those that need all of their rivals."""
        ends = _distinct_ends(triples)
        quick = [source for source in self.sources if source.is_quick()]
        columns = _described(quick, triples, ends, owner_end)
        owners = ends[owner_end].rows
        for name in self._listed("COMPARED"):
            if name in columns:
                values = np.fmax(columns[name], 0)
                counted = values * rivals
                best = highest(owners, counted, len(values))[owners]
                columns[f"rivals_{name}_sum"] = np.bincount(owners, counted)[owners] - counted
                columns[f"rivals_{name}_lead"] = values - best
        return self._summed_up(columns, len(owners))

    def completed(self, quick: Columns, triples: Conclusions, owner_end: int) -> Columns:
        """All columns, for triples whose quick ones are given. They need not include rivals."""
        sources = [source for source in self.sources if not source.is_quick()]
        costly = _described(sources, triples, _distinct_ends(triples), owner_end)
        return self._summed_up(quick | costly, len(triples.pairs))

    def structural_prior(self, columns: Columns) -> Floats:
        """The prior precision without what the texts say."""
        of_texts = self._listed("TEXT_PROBABILITIES")
        names = [name for name in self._listed("PRECISIONS") if name not in of_texts]
        return _combined(columns, names, np.fmax, np.zeros_like(columns["prior_precision"]))

    def reliability(self, triples: Conclusions) -> Floats:
        """For each triple, the chance that the facts are true on which its evidence rests."""
        reliability = np.ones(len(triples.pairs))
        for source in self.sources:
            reliability *= source.reliability(triples)
        return reliability

    def suggestions(self, relation: str) -> Ints:
        """The sorted pairs that some source speaks for, even if no rule concludes them."""
        return distinct(joined([source.suggestions(relation) for source in self.sources]))

    def remarks(self, relation: str, pairs: Ints) -> list[RemarkColumn]:
        """What the sources have to tell a curator about these triples."""
        columns = (column for source in self.sources for column in source.remarks(relation, pairs))
        return [column for column in columns if (column.keys != NO_REMARK).any()]

    def _listed(self, kind: str) -> list[str]:
        return [name for source in self.sources for name in getattr(source, kind)]

    def _summed_up(self, columns: Columns, rows: int) -> Columns:
        for summary, kind, combine, neutral in _SUMMARIES:
            start = np.full(rows, neutral, np.float32)
            columns[summary] = _combined(columns, self._listed(kind), combine, start)
        return columns


def _combined(columns: Columns, names: Iterable[str], combine: np.ufunc, start: Floats) -> Floats:
    return reduce(combine, (columns[name] for name in names if name in columns), start)


def _distinct_ends(triples: Conclusions) -> list[_Ends]:
    found = []
    for ends in unpack(triples.pairs):
        counts = Counts(ends)
        found.append(_Ends(counts.keys, counts.places(ends)))
    return found


def _described(
    sources: Sequence[FeatureSource], triples: Conclusions, ends: list[_Ends], owner_end: int
) -> Columns:
    roles = ("value", "owner") if owner_end else ("owner", "value")
    prefixes = dict(zip(("subject", "object"), roles, strict=True))
    columns: Columns = {}
    for source in sources:
        for name, column in source.columns(triples).items():
            prefix, underscore, rest = name.partition("_")
            columns[prefixes.get(prefix, prefix) + underscore + rest] = column
        for end, (entities, rows) in enumerate(ends):
            for name, column in source.entity_columns(triples.relation, end, entities).items():
                columns[f"{roles[end]}_{name}"] = column.take(rows)
    return columns
