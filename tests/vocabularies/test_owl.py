"""An ontology's restrictions are facts, and its deprecated terms are left alone."""

import pyoxigraph as ox
import pytest

import sparqlmine
from tests.support.graphs import EX
from tests.support.turtle import brief, turtle
from tests.support.verdicts import fill_in

RULE = "?x ex:developsFrom ?z & ?z ex:partOf ?y => ?x ex:partOf ?y"


def restricted(term, relation, value, kind="someValuesFrom"):
    restriction = f"a owl:Restriction ; owl:onProperty ex:{relation} ; owl:{kind} ex:{value}"
    return f"ex:{term} a owl:Class ; rdfs:subClassOf [ {restriction} ] ."


@pytest.fixture
def anatomy(tmp_path):
    """A tissue is part of the organ that its bud is part of. That is not said of two."""
    lines = []
    for n in range(120):
        lines.append(
            restricted(f"bud{n}", "partOf", f"organ{n}", "hasValue" if n % 9 else "someValuesFrom")
        )
        lines.append(restricted(f"tissue{n}", "developsFrom", f"bud{n}"))
        lines += [restricted(f"tissue{n}", "partOf", f"organ{n}")] * (n > 1)
    lines += [restricted(f"cell{n}", "partOf", f"tissue{n}") for n in range(20)]
    return turtle(tmp_path, [*lines, "ex:organ1 owl:deprecated true ."])


@pytest.mark.parametrize("engine", ["index", "sparql"])
@pytest.mark.parametrize("in_a_store", [False, True])
def test_restrictions_are_facts_in_both_engines(anatomy, tmp_path, engine, in_a_store):
    if in_a_store:
        sparqlmine.load(anatomy, tmp_path / "store")
    rules = sparqlmine.mine(tmp_path / "store" if in_a_store else anatomy, engine=engine)
    assert rules.summary.contents.facts == 120 + 120 + 118 + 20
    assert {rules.text(one): one.support for one in rules}[RULE] == 118


def test_an_accepted_fact_is_a_restriction_again_and_never_has_a_deprecated_value(
    anatomy, tmp_path
):
    found = sparqlmine.predict(anatomy, rules=[RULE], scorer="max")
    assert brief(found) == {("tissue0", "partOf", "organ0")}
    found.save(sheet := tmp_path / "p.csv")
    fill_in(sheet, ["accept"])
    sparqlmine.export(sheet, tmp_path / "do.ru")
    sparqlmine.export(sheet, tmp_path / "undo.ru", undo=True)
    store = ox.Store()
    store.load(path=anatomy)
    before = set(store)
    store.update((tmp_path / "do.ru").read_text())
    assert store.query(
        f"""PREFIX owl: <http://www.w3.org/2002/07/owl#> ASK {{
        <{EX}tissue0> <http://www.w3.org/2000/01/rdf-schema#subClassOf>
        [ a owl:Restriction ; owl:onProperty <{EX}partOf> ; owl:someValuesFrom <{EX}organ0> ] }}"""
    )
    assert not list(store.quads_for_pattern(None, ox.NamedNode(EX + "partOf"), None))
    store.update((tmp_path / "undo.ru").read_text())
    assert set(store) == before


def test_without_presets_restrictions_are_set_aside(anatomy):
    plain = sparqlmine.profile(anatomy, preset="none")
    assert plain.contents.facts == 0
    assert "restrictions" not in plain.vocabularies["OWL"]
    assert "restrictions are facts" in sparqlmine.profile(anatomy).vocabularies["OWL"]


def test_only_a_current_term_needs_a_definition(tmp_path):
    lines = [
        f'ex:t{n} ex:space "plants" ; ex:definition "The term of number {n}." .' for n in range(200)
    ]
    lines += ['ex:old ex:space "plants" ; owl:deprecated true .', 'ex:new ex:space "plants" .']
    assert brief(sparqlmine.audit(turtle(tmp_path, lines))) == {("new", "definition", "")}
