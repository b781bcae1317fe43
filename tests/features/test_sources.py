"""Feature sources describe any triple, whether or not the graph states it."""

import numpy as np

import sparqlmine
from sparqlmine.api.learning import evidence_of
from sparqlmine.arrays import pack
from sparqlmine.features.sources import Features
from sparqlmine.predictions.conclusions import Conclusions
from tests.support.graphs import EX, store_of, triples

GRAPH = triples(
    "ann born linz; bob born linz; cid born graz; linz in austria; graz in austria;"
    "ann citizen austria; cid citizen peru; ann link austria; austria link ann; bob link austria"
)


def test_a_stated_triple_a_proposed_one_and_an_absurd_one_get_the_same_columns():
    graph = sparqlmine.open_graph(store_of(GRAPH))
    evidence, (rule,) = (
        evidence_of(graph),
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
