"""Missing types and parents are proposed, and wrong types are found."""

import random

import pytest

import sparqlmine
from tests.support.graphs import CITIES, EX
from tests.support.turtle import brief, local, terms, turtle


def cast(extra=()):
    """Films with a director and a town. Every tenth person and town has no type."""
    rng = random.Random(0)
    lines = ["ex:Director rdfs:subClassOf ex:Person . ex:Person owl:disjointWith ex:Town ."]
    for n in range(600):
        lines.append(
            f"ex:film{n} a ex:Film ; ex:director ex:p{n % 200} ; ex:shotIn ex:t{rng.randrange(100)} ."
        )
    lines += [f"ex:p{n} a ex:Director ." for n in range(200) if n % 10]
    lines += [f"ex:q{n} a ex:Person ; ex:watched ex:film{n} ." for n in range(100)]
    lines += [f"ex:t{n} a ex:Town ." for n in range(100) if n % 10]
    return [*lines, *extra]


def types_of(found):
    return {(entity, name) for entity, relation, name in brief(found) if relation == "type"}


def test_an_untyped_entity_gets_its_most_specific_class_with_a_reason(tmp_path):
    found = sparqlmine.predict(turtle(tmp_path, cast()))
    directors = {(f"p{n}", "Director") for n in range(0, 200, 10)}
    assert types_of(found) == directors | {(f"t{n}", "Town") for n in range(0, 100, 10)}
    assert found.types == 30
    of_director = next(one for one in found if one.subject == EX + "p0")
    assert "the object of 'director'" in of_director.reasons[0].text


def test_entailed_lists_the_superclass_too_and_a_disjoint_class_never_comes(tmp_path):
    path = turtle(tmp_path, cast(["ex:p10 a ex:Town ."]))
    found = types_of(sparqlmine.predict(path, heads="rdf:type", entailed=True, min_confidence=0.01))
    assert {("p0", "Director"), ("p0", "Person")} <= found
    assert not found & {("p10", "Director"), ("p10", "Person")}


def test_entities_of_a_kind_that_has_no_class_get_none(tmp_path):
    genres = [f"ex:film{n} ex:genre ex:genre{n % 150} ." for n in range(600)]
    found = types_of(sparqlmine.predict(turtle(tmp_path, cast(genres)), heads="rdf:type"))
    assert found
    assert not any(entity.startswith("genre") for entity, _ in found)


def test_a_few_editors_of_a_thesaurus_do_not_become_concepts(tmp_path):
    lines = [f"ex:c{n} ex:under ex:c{n // 5} ; ex:editor ex:user{n % 2} ." for n in range(1, 600)]
    lines += [f"ex:c{n} a ex:Concept ." for n in range(600) if n != 7]
    found = sparqlmine.predict(turtle(tmp_path, lines), heads="rdf:type")
    assert types_of(found) == {("c7", "Concept")}


def test_a_question_gets_a_type_that_no_rule_concludes():
    best, *_ = sparqlmine.predict(CITIES, subject="ex:Cracow", relation="rdf:type")
    assert (local(best.object), best.confidence > 0.8) == ("City", True)
    assert "are of class City" in best.reasons[0].text


def test_a_wrong_type_is_a_finding_that_the_right_one_replaces(tmp_path):
    found = sparqlmine.audit(turtle(tmp_path, cast(["ex:t0 a ex:Film ."])))
    (finding,) = (one for one in found if brief([one]) == {("t0", "type", "Film")})
    assert [local(quad.object) for quad in finding.edit.inserts] == ["Town"]


@pytest.mark.parametrize("parent", ["skos:broader", "rdfs:subClassOf"])
def test_names_alone_find_missing_parents_and_place_a_new_term(tmp_path, parent):
    lines, missing = terms(parent)
    graph = sparqlmine.open_graph(turtle(tmp_path, lines))
    found = sparqlmine.predict(graph, heads=parent, min_confidence=0.05)
    proposed = {(child, above) for child, _, above in brief(found)}
    assert proposed <= missing
    assert len(proposed) > 0.9 * len(missing)
    assert f"most like {found[0].subject_label} by name have" in found[0].reasons[0].text

    questions = [(EX + child, parent, "?") for child, _ in sorted(missing)]
    answers = sparqlmine.predict(graph, candidates=questions, top=1)
    assert {(child, above) for child, _, above in brief(answers)} == missing


def test_what_a_hierarchy_implies_or_forbids_is_not_proposed(tmp_path):
    path = turtle(tmp_path, terms()[0])
    rules = [
        "?x skos:broader ?z & ?z skos:broader ?y => ?x skos:broader ?y",
        "?y skos:broader ?x => ?x skos:broader ?y",
    ]
    found = sparqlmine.predict(path, rules=rules, min_confidence=0, min_support=0)
    assert not found
    assert sum(found.summary.left_out.values()) > 800


def test_a_new_parent_takes_away_the_edge_that_it_makes_redundant(tmp_path):
    lines = [*terms()[0], "ex:t0_0 skos:broader ex:root ."]
    (found,) = sparqlmine.predict(
        turtle(tmp_path, lines), candidates=[(EX + "t0_0", "skos:broader", EX + "t0")]
    )
    assert [quad.object for quad in found.edit.inserts] == [EX + "t0"]
    assert [quad.object for quad in found.edit.deletes] == [EX + "root"]
    assert not found.edits[1].deletes
