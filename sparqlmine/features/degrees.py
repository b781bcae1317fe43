"""Evidence from how many facts each end has, of this relation and of any."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from sparqlmine.arrays import Ints, contains, unpack
from sparqlmine.features.evidence import Columns, FeatureSource, both_ends
from sparqlmine.graph.digraph import ALONG, BACK
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.remarks import Remark, RemarkColumn


class DegreeFeatures(FeatureSource):
    COMPARED = ("value_share_of_relation",)
    CONNECTING = ("fact_along", "fact_back")

    def columns(self, triples: Conclusions) -> Columns:
        evidence, (xs, ys) = self.evidence, unpack(triples.pairs)
        facts, size = evidence.facts, evidence.edges.relations[triples.relation]
        roles, sides = evidence.ends(triples.relation), (facts.outgoing, facts.incoming)

        def of_end(end: int, ends: Ints) -> Columns:
            in_role, on_side = (own[end][ends].astype(np.float32) for own in (roles, sides))
            return {
                "has_value": in_role > 0,
                "in_role": in_role,
                "in_other_role": roles[1 - end][ends],
                "share_of_own_facts": in_role / (on_side + 0.5),
                "share_of_relation": in_role / size.facts,
                "facts_on_this_side": on_side,
                "facts_on_other_side": sides[1 - end][ends],
                "usual_in_role": np.full(len(ends), size.facts / len(roles[end]), np.float32),
            }

        of_subject, ways = of_end(0, xs), facts.ways(triples.pairs)
        if (with_literal := evidence.attributes.with_literal.get(triples.relation)) is not None:
            of_subject["has_value"] |= contains(with_literal, xs)
        return {
            "same_entity": xs == ys,
            "relation_loops": np.full(len(xs), size.loops / size.facts, np.float32),
            "fact_along": ways & ALONG > 0,
            "fact_back": ways & BACK > 0,
        } | both_ends(of_subject, of_end(1, ys))

    def remarks(self, relation: str, pairs: Ints) -> Iterator[RemarkColumn]:
        uses = self.evidence.ends(relation)[1]
        yield RemarkColumn(uses[unpack(pairs)[1]].astype(np.int32), _used_by)


@cache
def _used_by(others: int) -> Remark:
    count = "no others" if others == 0 else "1 other" if others == 1 else f"{others:,} others"
    return Remark("{object} is the {relation} value of " + count)
