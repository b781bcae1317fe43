"""The list of feature sources, and the table of features that they make together."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from sparqlmine.arrays import Flags, Floats, Ints, distinct, highest, joined, unpack
from sparqlmine.features.conflicts import ConflictFeatures
from sparqlmine.features.degrees import DegreeFeatures
from sparqlmine.features.evidence import Columns, Evidence, FeatureSource
from sparqlmine.features.links import LinkFeatures
from sparqlmine.features.neighbours import NeighbourFeatures
from sparqlmine.features.paths import PathFeatures
from sparqlmine.features.roles import RoleFeatures
from sparqlmine.features.rules import RuleFeatures
from sparqlmine.features.similar import SimilarityFeatures
from sparqlmine.features.text import TextFeatures
from sparqlmine.features.values import ValueFeatures
from sparqlmine.graph.counts import Counts
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.remarks import NO_REMARK, RemarkColumn

SOURCES: tuple[type[FeatureSource], ...] = (
    RuleFeatures,
    SimilarityFeatures,
    DegreeFeatures,
    NeighbourFeatures,
    PathFeatures,
    RoleFeatures,
    LinkFeatures,
    ValueFeatures,
    TextFeatures,
    ConflictFeatures,
)
WITHOUT_RULES = tuple(own for own in SOURCES if own not in (RuleFeatures, SimilarityFeatures))
"""Similar entities stand in for rules with constants, so they are left out too."""

_SUMMARIES = (
    ("promise", "PROMISING", np.fmax, 0.0),
    ("connected", "CONNECTING", np.fmax, 0.0),
    ("testimony", "TESTIMONY", np.fmax, 0.0),
    ("objection", "OBJECTION", np.fmin, 1.0),
)
"""The columns that the model reads by name. Each sums up those that the sources list for it."""


class Features:
    """Describes triples by every source, from the side of the end that *owns* the value.

    The owner is the relation's functional end, such as the film of `director` and the town of
    `hasTown`. So the columns of the two ends are named `owner_` and `value_` here, and one model
    serves a relation and its inverse alike. A triple's *rivals* are the other candidates that have
    the same owner and relation.
    """

    def __init__(
        self, evidence: Evidence, sources: Sequence[type[FeatureSource]] = SOURCES
    ) -> None:
        self.evidence = evidence
        self.sources = [source(evidence) for source in sources]
        self._quick = [own for own in self.sources if own.COMPARED + own.PROMISING + own.TESTIMONY]

    def columns(self, triples: Conclusions, owner_end: int, rivals: Flags | bool = True) -> Columns:
        """`owner_end` is 0 for the subject and 1 for the object. `rivals` marks the triples that
        count as rivals of the others."""
        return self.completed(self.quick_columns(triples, owner_end, rivals), triples, owner_end)

    def quick_columns(
        self, triples: Conclusions, owner_end: int, rivals: Flags | bool = True
    ) -> Columns:
        """The columns by which triples are screened, and those that need all of their rivals."""
        ends = _distinct_ends(triples)
        columns, owners = _described(self._quick, triples, ends, owner_end), ends[owner_end][1]
        for name in (name for source in self._quick for name in source.COMPARED):
            if name in columns:
                own = np.fmax(columns[name], 0)
                counted = own * rivals
                columns[f"rivals_{name}_sum"] = np.bincount(owners, counted)[owners] - counted
                columns[f"rivals_{name}_lead"] = own - highest(owners, counted, len(own))[owners]
        return self._summed_up(columns, len(owners))

    def completed(self, quick: Columns, triples: Conclusions, owner_end: int) -> Columns:
        """All columns, for triples whose quick ones are given. They need not include rivals."""
        others = [source for source in self.sources if source not in self._quick]
        columns = _described(others, triples, _distinct_ends(triples), owner_end)
        return self._summed_up(quick | columns, len(triples.pairs))

    def _summed_up(self, columns: Columns, rows: int) -> Columns:
        for summary, kind, combine, neutral in _SUMMARIES:
            names = [name for source in self.sources for name in getattr(source, kind)]
            present = (columns[name] for name in names if name in columns)
            columns[summary] = reduce(combine, present, np.full(rows, neutral, np.float32))
        return columns

    def promise_without_testimony(self, columns: Columns) -> Floats:
        names = [n for own in self.sources for n in own.PROMISING if n not in own.TESTIMONY]
        present = (columns[name] for name in names if name in columns)
        return reduce(np.fmax, present, np.zeros(len(columns["promise"]), np.float32))

    def suggestions(self, relation: str) -> Ints:
        return distinct(joined([source.suggestions(relation) for source in self.sources]))

    def remarks(self, relation: str, pairs: Ints) -> list[RemarkColumn]:
        columns = (own for source in self.sources for own in source.remarks(relation, pairs))
        return [column for column in columns if (column.keys != NO_REMARK).any()]


def _distinct_ends(triples: Conclusions) -> list[tuple[Ints, Ints]]:
    """For the subjects and for the objects: the distinct ones, and each triple's among them."""
    return [
        (own.keys, own.places(ends)) for ends in unpack(triples.pairs) for own in [Counts(ends)]
    ]


def _described(
    sources: Sequence[FeatureSource],
    triples: Conclusions,
    ends: list[tuple[Ints, Ints]],
    owner_end: int,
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
