"""Evidence from how many facts each end has, of this relation and of any."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from sparqlmine.features.evidence import Columns, FeatureSource
from sparqlmine.graph.index.digraph import ALONG, BACK
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.results.remarks import Remark, RemarkColumn
from sparqlmine.runtime.arrays import Ints, contains, unpack


class DegreeFeatures(FeatureSource):
    """Counts the facts at each end, and those between the two."""

    COMPARED = ("value_share_of_relation",)
    CONNECTING = ("fact_along", "fact_back")

    def columns(self, triples: Conclusions) -> Columns:
        """Whether the two ends are the same entity, and whether another fact joins them."""
        size = self.evidence.edges.relations[triples.relation]
        xs, ys = unpack(triples.pairs)
        ways = self.evidence.facts.ways(triples.pairs)
        return {
            "same_entity": xs == ys,
            "relation_loops": np.full(len(xs), size.loops / size.facts, np.float32),
            "fact_along": ways & ALONG > 0,
            "fact_back": ways & BACK > 0,
        }

    def entity_columns(self, relation: str, end: int, entities: Ints) -> Columns:
        """How many facts each entity has in this role, in the opposite one, and in any."""
        evidence = self.evidence
        facts = evidence.edges.relations[relation].facts
        roles = evidence.ends(relation)
        sides = evidence.facts.outgoing, evidence.facts.incoming
        in_role = roles[end][entities].astype(np.float32)
        on_side = sides[end][entities].astype(np.float32)
        has_value = in_role > 0
        if end == 0 and relation in evidence.attributes.with_literal:
            has_value |= contains(evidence.attributes.with_literal[relation], entities)
        return {
            "has_value": has_value,
            "in_role": in_role,
            "in_other_role": roles[1 - end][entities].astype(np.float32),
            "share_of_own_facts": in_role / (on_side + 0.5),
            "share_of_relation": in_role / facts,
            "facts_on_this_side": on_side,
            "facts_on_other_side": sides[1 - end][entities],
            "usual_in_role": np.full(len(entities), facts / len(roles[end]), np.float32),
        }

    def remarks(self, relation: str, pairs: Ints) -> Iterator[RemarkColumn]:
        """Tells how many others have each object."""
        uses = self.evidence.ends(relation)[1]
        yield RemarkColumn(uses[unpack(pairs)[1]].astype(np.int32), _used_by)


@cache
def _used_by(others: int) -> Remark:
    count = {0: "no others", 1: "1 other"}.get(others, f"{others:,} others")
    return Remark("{object} is the {relation} value of " + count)
