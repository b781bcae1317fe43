"""Evidence from how many facts each end has, of this relation and of any."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from sparqlmine.arrays import Ints, contains, unpack
from sparqlmine.features.evidence import Columns, FeatureSource, both_ends
from sparqlmine.predictions.conclusions import Conclusions
from sparqlmine.predictions.remarks import Remark


class DegreeFeatures(FeatureSource):
    COMPARED = ("value_share_of_relation",)
    CONNECTING = ("fact_along", "fact_back")

    def columns(self, triples: Conclusions) -> Columns:
        evidence, (xs, ys) = self.evidence, unpack(triples.pairs)
        facts, size = evidence.facts, evidence.edges.relations[triples.relation]
        as_subject, as_object = map(evidence.count, unpack(evidence.edges.facts[triples.relation]))

        def of_end(
            ends: Ints, role: Ints, other_role: Ints, side: Ints, other_side: Ints
        ) -> Columns:
            return {
                "has_value": role[ends] > 0,
                "in_role": role[ends],
                "in_other_role": other_role[ends],
                "share_of_own_facts": role[ends] / (side[ends] + 0.5),
                "share_of_relation": role[ends] / size.facts,
                "facts_on_this_side": side[ends],
                "facts_on_other_side": other_side[ends],
                "usual_in_role": np.full(len(ends), size.facts / np.count_nonzero(role)),
            }

        of_subject = of_end(xs, as_subject, as_object, facts.outgoing, facts.incoming)
        if (with_literal := evidence.attributes.with_literal.get(triples.relation)) is not None:
            of_subject["has_value"] |= contains(with_literal, xs)
        return {
            "same_entity": xs == ys,
            "relation_loops": np.full(len(xs), size.loops / size.facts),
            "fact_along": contains(facts.pairs, triples.pairs),
            "fact_back": contains(facts.turned, triples.pairs),
        } | both_ends(
            of_subject,
            of_end(ys, as_object, as_subject, facts.incoming, facts.outgoing),
        )

    def remarks(self, relation: str, pairs: Ints) -> Iterable[Remark]:
        uses = self.evidence.count(unpack(self.evidence.edges.facts[relation])[1])
        return map(_used_by, uses[unpack(pairs)[1]].tolist())


@cache
def _used_by(others: int) -> Remark:
    count = "no others" if others == 0 else "1 other" if others == 1 else f"{others:,} others"
    return Remark("{object} is the {relation} value of " + count)
