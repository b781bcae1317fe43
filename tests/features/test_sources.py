"""Feature sources describe any triple, whether or not the graph states it."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given

import sparqlmine
from sparqlmine.features.evidence import Evidence
from sparqlmine.features.paths import PathFeatures
from sparqlmine.features.sources import Features
from sparqlmine.results.conclusions import Conclusions
from sparqlmine.runtime.arrays import pack, unpack
from tests.support.graphs import EX, random_graphs, store_of, triples

GRAPH = triples(
    "ann born linz; bob born linz; cid born graz; linz in austria; graz in austria;"
    "ann citizen austria; cid citizen peru; ann link austria; austria link ann; bob link austria"
)


def test_a_stated_triple_a_proposed_one_and_an_absurd_one_get_the_same_columns():
    graph = sparqlmine.open_graph(store_of(GRAPH))
    evidence, (rule,) = (
        Evidence.of_graph(graph),
        sparqlmine.verify("?x ex:born ?z & ?z ex:in ?y => ?x ex:citizen ?y", graph).rules,
    )
    ids = [graph.index.id_of(EX + name) for name in ("ann", "bob", "graz", "austria")]
    pairs = pack(np.array(ids[:3]), np.full(3, ids[3]))
    proposed = Conclusions.ordered(EX + "citizen", pairs, [(rule, np.array([1]), 2)])
    columns = Features(evidence).columns(evidence.with_rules_on_facts(proposed), owner_end=0)
    assert {len(column) for column in columns.values()} == {3}
    assert (columns["rule_path"] > 0).tolist() == [True, True, False]
    assert columns["owner_has_value"].tolist() == [True, False, False]
    assert columns["link_back"].tolist() == [True, False, False]
    assert columns["paths_forward"].tolist() == [1, 1, 0]
    assert columns["value_in_role"].tolist() == [1, 1, 1]


@given(random_graphs())
def test_a_patterns_share_is_counted_over_all_joined_pairs_in_both_directions(graph):
    evidence = Evidence.of_graph(sparqlmine.open_graph(store_of(graph)))
    facts = {r: list(zip(*unpack(own), strict=True)) for r, own in evidence.edges.facts.items()}
    steps = [(x, (r, 0), y) for r, own in facts.items() for x, y in own]
    steps += [(y, (r, 1), x) for x, (r, _), y in steps]

    def patterns(x, y):
        return {(a, b) for s, a, z in steps if s == x for m, b, o in steps if (m, o) == (z, y)}

    cases = Counter(own for pair in {(x, y) for x, _, y in steps} for own in patterns(*pair))
    support = Counter(own for pair in facts[EX + "p"] for own in patterns(*pair))
    found = PathFeatures(evidence).columns(Conclusions(EX + "p", evidence.edges.links))
    links = zip(*unpack(evidence.edges.links), strict=True)
    expected = [sum(support[own] / (cases[own] + 2) for own in patterns(*link)) for link in links]
    assert found["pattern_share_sum"] == pytest.approx(expected)
