"""Index = SPARQL = brute force, on random graphs with self-loops and hubs."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sparqlmine
from sparqlmine.counting.choice import choose_engine
from sparqlmine.counting.protocol import measured
from sparqlmine.rules.syntax import parse_rule
from tests.support.brute_force import BruteForce
from tests.support.graphs import random_graphs, store_of, triples, write

ENGINES = ("index", "sparql")
OPEN = {"min_head_size": 1, "min_head_coverage": 0}
WRITTEN_RULES = [
    "?x ex:p ?z & ?z ex:q ?w & ?y ex:q ?w => ?x ex:p ?y",
    "?x ex:p ?z & ?x ex:q ?z & ?x ex:q ?y => ?x ex:p ?y",
    "?x ex:q ?y & ?y ex:p ex:e0 => ?x ex:p ?y",
    "?x ex:q ?y & ?y ex:p ex:absent => ?x ex:p ?y",
    "?x ex:q ex:e0 & ex:e0 ex:p ?y => ?x ex:p ?y",
    "?x a ex:A & ?y ex:q ?z & ?z ex:p ex:e1 => ?x ex:p ?y",
    "?x ex:p ?z & ?z ex:q ?x & ?y a ex:B => ?x ex:p ?y",
    "?x ex:q ex:e0 & ?y ex:p ?z & ?z ex:p ?y => ?x ex:p ?y",
    "?x ex:absent ?z & ?z ex:q ?y => ?x ex:p ?y",
    "?x dbo:wikiPageWikiLink ?y & ?w ex:p ?y & ?w != ?x => ?x ex:p ?y",
    "?x ex:q ?z & ?z ex:r ?y & ?y dbo:wikiPageWikiLink ?x & ?x a ex:A => ?x ex:p ?y",
    "?x dbo:wikiPageWikiLink ?y & ?w ex:q ?y & ?w != ?x => ?x ex:q ?y",
    "?x dbo:wikiPageWikiLink ?y & ?y ex:q ?x => ?x ex:p ?y",
    "?y dbo:wikiPageWikiLink ?x & ?x ex:q ?y & ?y ex:p ?x => ?x ex:p ?y",
    "?x dbo:wikiPageWikiLink ?y & ?y dbo:wikiPageWikiLink ?x & ?y ex:r ?x => ?x ex:q ?y",
    "?x dbo:wikiPageWikiLink ?y & ?x ex:absent ?y => ?x ex:p ?y",
    "?y dbo:wikiPageWikiLink ?x & ?x ex:q ?z & ?y ex:p ?z & ?y a ex:B => ?x ex:p ?y",
    "?y ex:p ?z & ?z dbo:wikiPageWikiLink ?x & ?z a ex:B => ?x ex:p ?y",
]


def table(rules):
    return {
        (m.rule.head.predicate, frozenset(m.rule.body)): (m.support, m.pca_body_size, m.body_size)
        for m in rules
    }


@given(random_graphs(), st.integers(1, 3), st.sampled_from(["0", "0.3", "0.5"]))
def test_mined_rules_and_counts(graph, support, pca):
    expected = BruteForce(graph).rules(support, Fraction(pca))
    for engine in ENGINES:
        options = {"engine": engine, "min_support": support, "min_pca": float(pca), **OPEN}
        assert (
            table(sparqlmine.mine(store_of(graph), standard_confidence=True, **options)) == expected
        )


@pytest.mark.parametrize("on_links", [True, False])
@settings(max_examples=20)
@given(graph=random_graphs())
def test_rules_and_noisy_or_predictions(on_links, graph, tmp_path_factory):
    oracle = BruteForce(graph)
    rules = oracle.rules(2, Fraction(1, 5), semantification=on_links)
    propose = sparqlmine.semantify if on_links else sparqlmine.predict
    options = {"scorer": "noisy-or", "min_confidence": 0, "min_support": 2, "min_pca": 0.2, **OPEN}
    file = write(tmp_path_factory.mktemp("graph") / "graph.nt", graph)
    runs = [propose(s, engine=e, **options) for s in (store_of(graph), file) for e in ENGINES]
    for found in runs:
        assert {k: v[:2] for k, v in table(found.rules).items()} == {
            k: v[:2] for k, v in rules.items()
        }
        scores = {prediction.triple: prediction.confidence for prediction in found}
        assert scores == pytest.approx(oracle.noisy_or(rules, on_links=on_links), abs=1e-6)
        assert list(found) == list(runs[0])
        assert found.run.name == runs[0].run.name
    for prediction in runs[0]:
        assert {fact for reason in prediction.reasons for fact in reason.facts} <= oracle.triples


@settings(max_examples=25)
@given(random_graphs())
def test_written_rules_of_any_shape(graph):
    oracle, opened = BruteForce(graph), sparqlmine.open_graph(store_of(graph))
    rules = [parse_rule(text, opened.names, opened.scope) for text in WRITTEN_RULES]
    expected = [oracle.counts(rule.head.predicate, rule.body, rule.unequal) for rule in rules]
    for name in ENGINES:
        counted = measured(choose_engine(opened, name).start(opened), rules, with_body_size=True)
        assert [(m.support, m.pca_body_size, m.body_size) for m in counted] == expected


def test_paths_through_dense_hubs():
    """Here the SPARQL engine takes its hashed query, and the index searches the hub's list."""
    lines = [f"e{a} p e{b}" for a in range(7) for b in range(7) if (a + 2 * b) % 3]
    lines += [f"e{a} q e{b}" for a in range(7) for b in range(7) if (a * b) % 4 == 1]
    graph = triples(";".join([*lines, "lone r e0", "lone q e1"]))
    for engine in ENGINES:
        found = sparqlmine.mine(store_of(graph), engine=engine, standard_confidence=True, **OPEN)
        assert table(found) == BruteForce(graph).rules(1, Fraction(1, 10))


def test_auto_takes_sparql_for_a_small_graph_and_the_index_for_a_dense_one():
    small = triples("a p b; b p a")
    dense = triples(";".join(f"e{a} p e{b}" for a in range(30) for b in range(30)))
    assert sparqlmine.mine(store_of(small)).summary.engine.name == "sparql"
    assert sparqlmine.mine(store_of(dense)).summary.engine.name == "index"


def test_a_graph_that_does_not_fit_is_counted_in_place(monkeypatch):
    monkeypatch.setattr("sparqlmine.sources.memory.BYTES_PER_TRIPLE", 1 << 60)
    store = store_of(triples("a p b; b p a"))
    rules = sparqlmine.mine(store, **OPEN)
    assert "would not fit" in rules.summary.engine.reason
    assert not rules.graph.in_memory
    assert [rule.support for rule in rules] == [2]
    with pytest.raises(sparqlmine.SparqlmineError, match='scorer="noisy-or"'):
        sparqlmine.predict(store)
