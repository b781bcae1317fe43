import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.graphs import CITIES, EX, ROOT, store_of, triples

ALL = {"scorer": "max", "min_confidence": 0}


def short(predictions):
    return {" ".join(term.removeprefix(EX) for term in p.triple) for p in predictions}


def test_the_example_yields_the_facts_that_were_left_out():
    found = sparqlmine.semantify(CITIES)
    left_out = {"Linz river Danube", "Dresden country Germany", "Poland capital Warsaw"}
    assert left_out <= short(found)
    assert not any(p.predicate == EX + "flowsThrough" and "Basel" in p.subject for p in found)
    assert found.run.scorer == "bound"
    assert "too little to learn from" in found.summary.notes[0]
    assert all(p.confidence < max(rule.pca_confidence for rule in p.rules) for p in found)


def test_a_link_has_its_relations_ranked():
    lines = [f"s{n} link o{n}; s{n} a S; o{n} a O" for n in range(4)]
    graph = triples(";".join([*lines, "s0 p o0; s1 p o1; s0 q o0; s2 q other"]))
    found = sparqlmine.semantify(store_of(graph), min_support=1, **ALL)
    ranked = [(p.predicate, p.rank, p.confidence) for p in found if p.subject == EX + "s3"]
    assert ranked == [(EX + "p", 1, 1.0), (EX + "q", 2, 0.5)]


def test_link_and_type_predicates_can_be_chosen():
    lines = [f"s{n} cites o{n}; s{n} kind S; o{n} kind O" for n in range(3)]
    store = store_of(triples(";".join([*lines, "s0 p o0; s1 p o1"])))
    with pytest.raises(SparqlmineError, match="`link_predicate`"):
        sparqlmine.semantify(store)
    untyped = sparqlmine.semantify(store, link_predicate="ex:cites", min_support=1, **ALL)
    assert "`type_predicate`" in untyped.summary.notes[0]
    found = sparqlmine.semantify(
        store, link_predicate="ex:cites", type_predicate="ex:kind", min_support=1, **ALL
    )
    assert short(found) == {"s2 p o2"}


@pytest.mark.parametrize("engine", ["index", "sparql"])
@pytest.mark.parametrize(("facts", "proposed"), [(19, True), (20, False)])
def test_loops_are_proposed_only_if_a_twentieth_of_the_facts_are_loops(engine, facts, proposed):
    graph = triples(";".join(["a p a; a q a; b q b", *(f"s{n} p o{n}" for n in range(facts))]))
    found = sparqlmine.predict(
        store_of(graph), rules="?x ex:q ?y => ?x ex:p ?y", engine=engine, **ALL
    )
    assert short(found) == ({"b p b"} if proposed else set())


def test_written_rules_are_counted_and_applied():
    found = sparqlmine.predict(CITIES, rules=ROOT / "examples/cities.rules", **ALL)
    assert short(found) == {"Vltava flowsThrough Czechia", "Danube flowsThrough Slovakia"}
    danube = next(p for p in found if p.subject == EX + "Danube")
    assert danube.known_values == (EX + "Austria", EX + "Hungary", EX + "Serbia")
    assert set(danube.reasons[0].facts) == triples(
        "Bratislava river Danube; Bratislava country Slovakia"
    )


@pytest.mark.parametrize(
    ("rule", "hint"),
    [
        ("?x ex:rivr ?y => ?x ex:country ?y", "ex:river"),
        ("?x ex:river ?y & ?x a ex:Cty => ?x ex:country ?y", "ex:City"),
    ],
)
def test_a_slip_in_a_written_rule_is_an_error(rule, hint):
    with pytest.raises(SparqlmineError, match=f"Did you mean {hint}"):
        sparqlmine.predict(CITIES, rules=[rule])


def test_rules_mined_elsewhere_are_recounted_and_skipped_where_they_cannot_apply():
    mined = sparqlmine.mine(store_of(triples("a p b; a q b; a r b")), min_head_size=1)
    found = sparqlmine.predict(store_of(triples("a p b; a q b; a q c")), rules=mined, **ALL)
    assert [(p.object, p.confidence) for p in found] == [(EX + "c", 0.5)]
    assert "4 of the rules were skipped" in found.summary.notes[0]


def test_reasons_leave_out_near_duplicates():
    rules = [
        "?x ex:to ?z & ?z ex:b ?y => ?x ex:h ?y",
        "?x ex:twin ?z & ?z ex:also ?y => ?x ex:h ?y",
        "?x ex:c ?y => ?x ex:h ?y",
        "?x ex:c ?y & ?x ex:d ?y => ?x ex:h ?y",
    ]
    lines = [f"s{n} to z; s{n} twin z; s{n} c o; s{n} d o" for n in range(3)]
    graph = triples(";".join([*lines, "z b o; z also o; s0 h o; s1 h o"]))
    (found,) = sparqlmine.predict(store_of(graph), rules=rules, scorer="noisy-or", min_confidence=0)
    assert (len(found.rules), len(found.reasons)) == (4, 2)
    assert {bool(reason.rule.rule.extra_variables) for reason in found.reasons} == {True, False}


def test_an_empty_result_names_the_least_confidence():
    found = sparqlmine.semantify(CITIES, min_confidence=0.99)
    assert not list(found)
    assert "`min_confidence` is 0.99" in found.summary.notes[-1]
