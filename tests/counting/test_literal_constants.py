"""Short repeated values as constants: index = SPARQL = brute force, and what users can write."""

import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sparqlmine
from tests.support.brute_force import BruteForce
from tests.support.graphs import EX, random_graphs, store_of
from tests.support.literals import FAMILIES, ODD_VALUE
from tests.support.sources import call, every_way

OPEN = {"min_head_size": 1, "min_head_coverage": 0, "min_pca": 0.3}
VALUES = ['"m"', '"m"@en', '"a b\\"&"', '"1"^^<http://www.w3.org/2001/XMLSchema#integer>']


@settings(max_examples=12)
@given(random_graphs(), st.integers(0, 10**6))
def test_both_engines_count_rules_with_literals_as_brute_force_does(graph, seed):
    rng = random.Random(seed)
    with_values = graph | {
        (f"{EX}e{entity}", EX + name, value)
        for name in "uv"
        for value in rng.sample(VALUES, 2)
        for entity in rng.sample(range(6), 3)
    }
    options = {"standard_confidence": True, "min_support": 2, **OPEN}
    index, sparql = (
        list(sparqlmine.mine(store_of(with_values), engine=engine, constants=True, **options))
        for engine in ("index", "sparql")
    )
    assert index == sparql
    assert {
        (m.rule.head, frozenset(m.rule.body), m.rule.unequal): (
            m.support,
            m.pca_body_size,
            m.body_size,
        )
        for m in index
        if m.rule.constant
    } == BruteForce(with_values).constant_rules(2, Fraction(3, 10))
    without = list(sparqlmine.mine(store_of(graph), **options))
    assert [m for m in index if not m.rule.constant] == without
    assert list(sparqlmine.mine(store_of(with_values), **options)) == without


@every_way
def test_a_written_rule_has_literals_in_its_body_and_its_head(way, tmp_path):
    rules = [
        '?x ex:child ?y & ?x ex:gender "m" => ?y ex:father ?x',
        '?z ex:father ?x => ?x ex:gender "m"',
        f'?x ex:rank "01"^^xsd:int => ?x ex:note {ODD_VALUE}',
    ]
    found = call(sparqlmine.predict, way, tmp_path, FAMILIES, rules=rules, scorer="max")
    assert {one.triple for one in found} == {
        (EX + "kid1", EX + "father", EX + "dad1"),
        (EX + "dad0", EX + "gender", '"m"'),
        (EX + "kid2", EX + "note", ODD_VALUE),
    }


@pytest.mark.parametrize(
    "options", [{"heads": "ex:gender"}, {"subject": "ex:dad0", "relation": "ex:gender"}]
)
def test_naming_a_property_with_repeated_values_predicts_them(options, tmp_path):
    found = call(
        lambda source, engine: sparqlmine.predict(source, min_confidence=0.3, **options),
        "file-index",
        tmp_path,
        FAMILIES,
    )
    assert (EX + "dad0", EX + "gender", '"m"') in {one.triple for one in found}
    assert list(found.rules)
    assert all(one.rule.constant[0] == '"' for one in found.rules)


@pytest.mark.parametrize("name", ["rules.tsv", "rules.ttl"])
def test_rule_files_keep_literals(name, tmp_path):
    rules = call(sparqlmine.mine, "file-index", tmp_path, FAMILIES, constants=True, **OPEN)
    assert ODD_VALUE in {one.rule.constant for one in rules}
    rules.save(tmp_path / name)
    checked = sparqlmine.verify(tmp_path / name, tmp_path / "graph.trig")
    assert (checked.differences, list(checked.rules)) == ([], list(rules))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('?x ex:gender ?z & ?y ex:gender ?z & ?y ex:gender "m" => ?x ex:child ?y', "never stands"),
        ('?x ex:child "m" => ?x ex:gender "m"', "has IRIs as values"),
        ('"m" ex:gender ?x => ?x ex:gender "f"', "only an object"),
        ('?z ex:father ?x => ?x ex:gender "m', "not a valid literal"),
    ],
)
def test_a_literal_in_the_wrong_place_is_explained(rule, message, tmp_path):
    with pytest.raises(sparqlmine.SparqlmineError, match=message):
        call(sparqlmine.predict, "file-index", tmp_path, FAMILIES, rules=[rule], scorer="max")
