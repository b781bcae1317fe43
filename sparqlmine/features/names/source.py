"""Evidence from the entities whose labels and definitions are most like those of a triple's owner.

They may have the owner's value, as terms with similar names have the same parent. Or they may be
that value, as "Bilayer graphene" is the parent of "Twisted bilayer graphene".
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sparqlmine.features.evidence import Columns, FeatureSource, per_relation
from sparqlmine.features.names.nearest import Nearest, Table
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.results.remarks import NO_REMARK, Argument, Explanation, Remark, RemarkColumn
from sparqlmine.runtime.arrays import Ints, contains, distinct, joined, offsets, pack, unpack

_SAMPLE = 500
"""About so many of a relation's facts decide whether names tell anything about it."""
_LEAST_FACTS = 25
_LEAST_FOUND = 5
_LEAST_SHARE_FOUND = 0.1
"""Names must lead to so many of those facts, and to this share, beyond what chance gives."""
_LEAST_SHARE_SUGGESTED = 0.03
_LEAST_SHARE_ARGUED = 0.3
"""A smaller share of the votes is given as a reason only if there is no other."""
_MOST_NAMED = 3
_KINDS = "name", "text"
_IN_WORDS = "name", "name and text"
_MEASURES = "share", "voters", "best_voter", "cosine", "value_within"
_COLUMNS = (*(f"like_{kind}_{name}" for kind in _KINDS for name in _MEASURES), "like_owner_within")


class _Findings(NamedTuple):
    """What the look-alikes say of one relation. All pairs have the owner first."""

    facts: Ints
    votes: list[Table]
    """By name and by text. There are none if they tell nothing about the relation."""
    are_values: bool
    """The look-alikes are often the owner's values themselves."""


class NameFeatures(FeatureSource):
    """Compares a triple's owner with its value, and with the others that have this value."""

    COMPARED = ("like_name_share", "like_text_share", "like_name_cosine")
    PRECISIONS = ("like_name_share", "like_text_share", "like_name_cosine")

    def columns(self, triples: Conclusions) -> Columns:
        """They are NaN for a relation of which names tell nothing."""
        descriptions = self.evidence.descriptions
        if descriptions is None:
            return {}
        votes = self._findings(triples.relation).votes
        if not votes:
            return dict.fromkeys(_COLUMNS, np.full(len(triples.pairs), np.nan, np.float32))
        pairs = self.evidence.owner_first(triples.relation, triples.pairs)
        owners, values = unpack(pairs)
        names = descriptions.name_words
        columns = []
        for nearest, table, words in zip(
            self._nearest, votes, (names.pairs, descriptions.text_words), strict=True
        ):
            within = names.share_within(values, words, owners)
            columns += [*table.of(pairs), *nearest.cosines.of(pairs), within]
        columns.append(names.share_within(owners, names.pairs, values))
        return dict(zip(_COLUMNS, columns, strict=True))

    def suggestions(self, relation: str) -> Ints:
        """The values of each entity's look-alikes, and perhaps those look-alikes themselves."""
        facts, votes, are_values = self._findings(relation)
        found = [table.pairs[table.numbers[0] >= _LEAST_SHARE_SUGGESTED] for table in votes]
        if are_values:
            ends = distinct(np.concatenate(unpack(facts)))
            found += [nearest.pairs_with(ends) for nearest in self._nearest]
        return self.evidence.owner_first(relation, joined(found).astype(np.int64))

    def remarks(self, relation: str, pairs: Ints) -> Iterator[RemarkColumn]:
        """Names the look-alikes that have the value, or says that the value is one of them."""
        facts, votes, are_values = self._findings(relation)
        if not votes:
            return
        pairs = self.evidence.owner_first(relation, pairs)
        owner_end = self.evidence.edges.relations[relation].functional_end
        ends = ("{object}", "{subject}") if owner_end else ("{subject}", "{object}")
        shares = np.array([table.of(pairs)[0] for table in votes])
        for kind, nearest in enumerate(self._nearest):
            is_told = (shares.argmax(axis=0) == kind) & (shares[kind] > 0)
            is_strong = shares[kind] >= _LEAST_SHARE_ARGUED
            vote = _Vote(self.evidence.edges.terms, nearest, facts, pairs, _IN_WORDS[kind], ends)
            for sort, chosen in ((Argument, is_strong), (Explanation, ~is_strong)):
                yield vote.column(sort, np.flatnonzero(is_told & chosen))
        if are_values:
            is_near = np.any([contains(one.cosines.pairs, pairs) for one in self._nearest], axis=0)
            remark = Explanation("{subject} and {object} have similar names or texts")
            yield RemarkColumn(np.where(is_near, 0, NO_REMARK), lambda key: remark)

    @property
    def _nearest(self) -> list[Nearest]:
        descriptions = self.evidence.descriptions
        return [descriptions.by_name, descriptions.by_text] if descriptions else []

    @per_relation
    def _findings(self, relation: str) -> _Findings:
        facts = np.sort(self.evidence.owner_first(relation, self.evidence.edges.facts[relation]))
        if len(facts) < _LEAST_FACTS:
            return _Findings(facts, [], False)
        sample = facts[:: len(facts) // _SAMPLE + 1]
        owners, values = unpack(sample)
        by_chance = pack(owners, np.roll(values, len(values) // 2))
        least = max(_LEAST_FOUND, _LEAST_SHARE_FOUND * len(sample))
        are_values = False
        are_voters = False
        for nearest in self._nearest:
            found, lucky = (
                len(distinct(nearest.voters(facts, one)[0])) for one in (sample, by_chance)
            )
            are_voters |= found - lucky >= least
            are_values |= bool(contains(nearest.cosines.pairs, sample).sum() >= least)
        votes = [one.votes(facts) for one in self._nearest] if are_values or are_voters else []
        return _Findings(facts, votes, are_values)


class _Vote:
    """Puts into words how the look-alikes of one kind vote on some triples."""

    def __init__(
        self,
        terms: Sequence[str],
        nearest: Nearest,
        facts: Ints,
        pairs: Ints,
        kind: str,
        ends: tuple[str, str],
    ) -> None:
        self._terms = terms
        self._nearest = nearest
        self._facts = facts
        self._pairs = pairs
        self._kind = kind
        self._ends = ends

    def column(self, sort: type[Remark], rows: Ints) -> RemarkColumn:
        """A remark of this sort for each of the triples at these places."""
        pairs = self._pairs[rows]
        places, voters = self._nearest.voters(self._facts, pairs)
        starts = offsets(places, len(pairs))
        totals = np.bincount(self._nearest.around(unpack(pairs)[0])[0], minlength=len(pairs))
        terms = self._terms
        owner, value = self._ends
        subject, object = ("…", value) if owner == "{subject}" else (value, "…")
        alike = f"entities that are most like {owner} by {self._kind}"
        fact = f"{subject} → {{relation}} → {object}"

        def remark(key: int) -> Remark:
            agreeing = voters[starts[key] : starts[key + 1]].tolist()
            named = tuple(terms[voter] for voter in agreeing[:_MOST_NAMED])
            examples = "; ".join(f"{{{place}}}" for place in range(len(named)))
            count = f"{len(agreeing)} of the {totals[key]} {alike}"
            return sort(f"{count} have {fact}, such as {examples}", entities=named)

        keys = np.full(len(self._pairs), NO_REMARK, np.int32)
        keys[rows] = np.arange(len(rows))
        return RemarkColumn(
            keys, remark, tuple(terms[voter] for voter in distinct(voters).tolist())
        )
