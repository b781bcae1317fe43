"""Index = SPARQL = brute force for rules with constants, with classes and with four atoms."""

import tracemalloc
from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

import sparqlmine
from sparqlmine.rules.rule import Atom, Rule
from tests.support.brute_force import BruteForce
from tests.support.graphs import TYPE, random_graphs, store_of, towns, triples
from tests.support.mining import OPEN, mined


@settings(max_examples=15)
@given(random_graphs(), st.integers(2, 3))
def test_rules_with_constants(graph, support):
    found = mined(graph, constants=True, min_support=support)
    ours = {
        (rule.head, frozenset(rule.body), rule.unequal): n
        for rule, n in found.items()
        if rule.constant
    }
    assert ours == BruteForce(graph).constant_rules(support, Fraction(3, 10))


@settings(max_examples=15)
@given(random_graphs(), st.integers(1, 3))
def test_rules_of_four_atoms(graph, support):
    oracle, found = BruteForce(graph), mined(graph, max_atoms=4, min_support=support)
    expected = {
        Rule.canonical(
            Atom("?x", head, "?y"), [Atom(*atom) for atom in body]
        ).with_distinct_variables(): n
        for (head, body), n in oracle.chain_rules(support, Fraction(3, 10)).items()
    }
    assert {rule: n for rule, n in found.items() if len(rule.extra_variables) == 2} == expected
    for rule, counts in found.items():
        assert counts == oracle.counts(rule.head.predicate, rule.body, rule.unequal)
        assert bool(rule.unequal) == (len(rule.body) == 3)
    assert {rule: n for rule, n in found.items() if len(rule.body) < 3} == mined(
        graph, min_support=support
    )


@settings(max_examples=15)
@given(random_graphs())
def test_a_typed_rule_beats_the_same_rule_without_classes(graph):
    oracle = BruteForce(graph)
    for rule, counts in mined(graph, types=True, min_support=2).items():
        assert counts == oracle.counts(rule.head.predicate, rule.body)
        plain = [atom for atom in rule.body if atom.predicate != TYPE]
        if len(plain) < len(rule.body):
            assert Fraction(*counts[:2]) > Fraction(*oracle.counts(rule.head.predicate, plain)[:2])


@settings(max_examples=8)
@given(random_graphs())
def test_predictions_follow_from_their_reasons_with_either_engine(graph):
    options = {
        "scorer": "max",
        "min_confidence": 0,
        "min_support": 2,
        "constants": True,
        "max_atoms": 4,
        "types": True,
        **OPEN,
    }
    index, sparql = (
        list(sparqlmine.predict(store_of(graph), engine=e, **options)) for e in ("index", "sparql")
    )
    assert index == sparql
    known = BruteForce(graph).triples
    for one in index:
        assert one.triple not in known
        assert {fact for reason in one.reasons for fact in reason.facts} <= known


def test_classes_single_out_a_rule():
    lines = [
        f"a{n} p b{n}; a{n} a {'AB'[n % 2]}; b{n} a C; a{n} q {'bc'[n % 2]}{n}" for n in range(20)
    ]
    rules = sparqlmine.mine(store_of(triples(";".join(lines))), types=True, heads="ex:q", **OPEN)
    assert rules.text(rules[0]) == "?x ex:p ?y & ?x rdf:type ex:A & ?y rdf:type ex:C => ?x ex:q ?y"


def test_a_fact_never_proves_itself():
    graph = triples(
        ";".join(f"a{n} same b{n}; b{n} largestCity c{n}; c{n} country b{n}" for n in range(200))
    )
    for engine in ("index", "sparql"):
        rules = sparqlmine.mine(
            store_of(graph),
            max_atoms=4,
            constants=True,
            min_support=1,
            heads="ex:same",
            engine=engine,
        )
        assert not [m for m in rules if not m.rule.constant]


def test_rule_files_with_every_shape_verify(tmp_path):
    store = store_of(towns(120))
    rules = sparqlmine.mine(store, constants=True, max_atoms=4, min_support=3)
    assert "?x ex:born ?z & ?z ex:in ex:country1 => ?x ex:nationality ex:country1" in map(
        rules.text, rules
    )
    for name in ("rules.tsv", "rules.ttl"):
        rules.save(tmp_path / name)
        checked = sparqlmine.verify(tmp_path / name, store)
        assert (checked.differences, list(checked.rules)) == ([], list(rules))


def test_constants_around_a_two_way_hub_need_linear_memory():
    def peak(people):
        lines = (f"p{n} memberOf Club; Club hasMember p{n}" for n in range(people))
        graph = sparqlmine.open_graph(store_of(triples(";".join(lines))))
        tracemalloc.start()
        try:
            rules = sparqlmine.mine(graph, constants=True, engine="index")
            assert {rule.support for rule in rules} == {people}
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    sparqlmine.mine(store_of(towns(200)), constants=True, engine="index")  # loads the kernels
    assert peak(2000) < 4 * peak(500)
