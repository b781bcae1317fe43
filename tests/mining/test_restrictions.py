"""The options that narrow `mine`: index = SPARQL = brute force, and what a user is told."""

import re
from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sparqlmine
from sparqlmine.options.amie_flags import OUR_FLAGS
from sparqlmine.settings import MineSettings
from tests.support.brute_force import BruteForce
from tests.support.graphs import CITIES, EX, ROOT, TYPE, random_graphs, store_of, triples
from tests.support.in_process import run
from tests.support.mining import OPEN, mined

SOME = st.sets(st.sampled_from([EX + name for name in "pqr"]), max_size=2)


def allowed(relations, only, barred):
    return all(one not in barred and (one in only or not only) for one in relations)


@settings(max_examples=40)
@given(random_graphs(), SOME, SOME, SOME, st.sampled_from(["0", "0.3", "0.5"]), st.booleans())
def test_closed_rules(graph, only, barred, no_heads, least, distinct):
    oracle = BruteForce(graph)
    only, barred, no_heads = (own & set(oracle.relations) for own in (only, barred, no_heads))
    expected = {
        (head, body): counts
        for (head, body), counts in oracle.rules(1, Fraction(3, 10), distinct=distinct).items()
        if head not in no_heads
        and allowed((atom[1] for atom in body), only, barred)
        and Fraction(counts[0], counts[2]) >= Fraction(least)
    }
    found = mined(
        graph,
        body=only,
        exclude_body=barred,
        exclude_head=no_heads,
        min_standard_confidence=float(least),
        distinct_variables=distinct,
    )
    assert {(r.head.predicate, frozenset(r.body)): n for r, n in found.items()} == expected


@settings(max_examples=12)
@given(random_graphs(), SOME, SOME)
def test_only_the_chosen_relations_take_constants(graph, only, barred):
    oracle = BruteForce(graph)
    only, barred = (only & set(oracle.relations)) or {EX + "p"}, barred & set(oracle.relations)
    expected = {
        (head, body, unequal): counts
        for (head, body, unequal), counts in oracle.constant_rules(2, Fraction(3, 10)).items()
        if allowed((p for s, p, o in (head, *body) if s[0] + o[0] != "??"), only, barred)
    }
    found = mined(graph, constants_for=only, exclude_constants_for=barred, min_support=2)
    ours = {(r.head, frozenset(r.body), r.unequal): n for r, n in found.items() if r.constant}
    assert ours == expected


@settings(max_examples=8)
@given(random_graphs())
def test_richer_rules_are_narrowed_too(graph):
    oracle = BruteForce(graph)
    richer = {"constants": True, "types": True, "max_atoms": 4, "min_support": 2}
    for rule, counts in mined(graph, body="ex:p", distinct_variables=True, **richer).items():
        assert {atom.predicate for atom in rule.body} <= {EX + "p", TYPE}
        variables = {variable for atom in rule.body for variable in atom.variables}
        assert set(map(frozenset, combinations(variables, 2))) <= set(map(frozenset, rule.unequal))
        pairs = oracle.pairs(rule.body, rule.unequal)
        assert counts[2] == len(pairs)
        if not rule.constant:
            assert counts == oracle.counts(rule.head.predicate, rule.body, rule.unequal)


def test_a_rule_with_a_constant_needs_three_facts_unless_told_otherwise():
    lines = (
        f"p{n}_{size} born t{size}; p{n}_{size} speaks l{size}"
        for size in (1, 2, 3)
        for n in range(size)
    )
    store = store_of(triples(";".join(lines)))
    for given_support, supports in ((None, {3}), (0, {1, 2, 3}), (2, {2, 3})):
        options = {"constants": True, "min_support": given_support, **OPEN}
        for rules in (
            sparqlmine.mine(store, **options),
            sparqlmine.predict(store, scorer="max", **options).rules,
        ):
            assert {rule.support for rule in rules} == supports


def test_an_empty_result_names_what_emptied_it():
    store = store_of(triples("a p b; a q b; c p d; e q f"))

    def notes(**options):
        return " ".join(sparqlmine.mine(store, **OPEN, **options).summary.notes)

    assert "best standard confidence is 0.5 and" in notes(min_standard_confidence=0.6)
    assert "narrowed by `exclude_body`" in notes(exclude_body="ex:")
    assert "needs a support of 3" in notes(constants=True, min_standard_confidence=0.6)


@pytest.mark.parametrize("flag", ["--body", "--exclude-body", "--exclude-head", "--constants-for"])
def test_a_mistyped_relation_is_refused(flag):
    assert "Did you mean ex:river" in run("mine", CITIES, flag, "ex:rivr", status=1).stderr


def test_excluding_the_head_names_the_flag_for_bodies():
    failed = run("mine", CITIES, "--head", "ex:river", "--exclude", "ex:river", status=1)
    assert "--exclude-body" in failed.stderr


def test_each_flag_of_amie_names_ours_as_the_docs_do():
    table = re.findall(r"(?m)^\| `-(\w+)` \| `(\S+)`", (ROOT / "docs/amie.md").read_text())
    assert dict(table) == OUR_FLAGS
    assert {one.flag for one in MineSettings.options} | {"--output", "--format"} >= {
        *OUR_FLAGS.values()
    }
    for theirs, ours in table:
        assert f"Use {ours} " in run("mine", CITIES, f"-{theirs}", "1", status=2).stderr
    assert "no counterpart" in run("mine", CITIES, "-oute", status=2).stderr
    with pytest.raises(TypeError, match="Did you mean 'exclude_body'"):
        sparqlmine.mine(CITIES, bexr="ex:river")
