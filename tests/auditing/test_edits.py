"""Which fact a finding blames, and what it offers to do about it."""

import pytest

import sparqlmine
from sparqlmine.terms.names import XSD
from tests.auditing.generated import register, written
from tests.support.graphs import EX


def finding_on(tmp_path, graph, entity):
    found = sparqlmine.audit(written(tmp_path / "graph.ttl", graph))
    return next(one for one in found if one.subject == EX + entity and one.kind == "wrong")


@pytest.mark.parametrize("absurd", ["1066", "2999"])
def test_of_two_dates_the_unusual_one_is_blamed_and_both_are_offered(tmp_path, absurd):
    graph = register()
    (usual,) = graph["ex:person7"]["ex:born"]
    graph["ex:person7"]["ex:born"] = [usual, f'"{absurd}-01-01"^^xsd:date']
    finding = finding_on(tmp_path, graph, "person7")
    deleted = [quad.object[1:5] for edit in finding.edits for quad in edit.deletes]
    assert deleted[0] == absurd
    assert usual[1:5] in deleted[1:]


@pytest.mark.parametrize(
    ("relation", "stated", "mended"),
    [
        ("height", '"171.50 "^^xsd:decimal', f'"171.50"^^<{XSD}decimal>'),
        ("height", '"171.50"', f'"171.50"^^<{XSD}decimal>'),
        ("motto", '"Onward"', '"Onward"@en'),
    ],
)
def test_a_badly_written_value_is_replaced(tmp_path, relation, stated, mended):
    graph = register()
    for number in range(300):
        graph[f"ex:person{number}"]["ex:motto"] = [f'"Saying {"x" * (number % 9)}{number}"@en']
    graph["ex:person7"][f"ex:{relation}"] = [stated]
    edit = finding_on(tmp_path, graph, "person7").edit
    assert (len(edit.deletes), [quad.object for quad in edit.inserts]) == (1, [mended])


@pytest.mark.parametrize(
    ("relation", "stated", "is_deleted"),
    [
        ("born", '"1920 / 1940"^^xsd:date', False),
        ("born", '"1951-02-29"^^xsd:date', False),
        ("height", '"about 170 cm"', False),
        ("born", '"unknown"^^xsd:date', True),
        ("height", '"tall"', True),
    ],
)
def test_a_value_that_says_something_is_deleted_only_by_choice(
    tmp_path, relation, stated, is_deleted
):
    graph = register()
    graph["ex:person7"][f"ex:{relation}"] = [stated]
    finding = finding_on(tmp_path, graph, "person7")
    assert bool(finding.edit.deletes) == is_deleted
    assert any(edit.is_deletion and edit.open_value for edit in finding.edits)


def test_a_mend_whose_value_is_stated_already_is_not_offered_beside_the_deletion(tmp_path):
    graph = register()
    graph["ex:person7"]["ex:height"] = ['"171.50"^^xsd:decimal', '"171.50 "^^xsd:decimal']
    finding = finding_on(tmp_path, graph, "person7")
    assert [quad.object for quad in finding.edit.deletes] == [f'"171.50 "^^<{XSD}decimal>']
    effects = [(edit.deletes, edit.inserts) for edit in finding.edits]
    assert effects.count(effects[0]) == 1


def test_a_text_that_was_pasted_under_a_second_property_is_offered_under_both(tmp_path):
    graph = register()
    for number in range(80):
        person = graph[f"ex:person{number}"]
        person["ex:summary"] = [f'"A few words on the working life of person {number}"']
        person["ex:remark"] = [f'"Something that the editors noted about entry {number}"']
    graph["ex:person7"]["ex:remark"] = graph["ex:person7"]["ex:summary"]
    finding = finding_on(tmp_path, graph, "person7")
    deleted = {quad.predicate for edit in finding.edits for quad in edit.deletes}
    assert deleted == {EX + "summary", EX + "remark"}


def test_a_deprecated_value_is_called_so(tmp_path):
    graph = register()
    graph["ex:oldtown"] = graph["ex:town0"] | {
        "<http://www.w3.org/2002/07/owl#deprecated>": ["true"]
    }
    graph["ex:person7"]["ex:town"] = ["ex:oldtown"]
    assert "is deprecated" in finding_on(tmp_path, graph, "person7").reasons[0].text


def test_a_wrong_fact_takes_its_stated_inverse_with_it(tmp_path):
    graph = register()
    graph["ex:person200"]["ex:boss"] = ["ex:town3"]
    for person, properties in list(graph.items()):
        for boss in properties.get("ex:boss", []):
            graph[boss].setdefault("ex:manages", []).append(person)
    deleted = {quad.triple for quad in finding_on(tmp_path, graph, "person200").edit.deletes}
    person, town = EX + "person200", EX + "town3"
    assert deleted == {(person, EX + "boss", town), (town, EX + "manages", person)}


def test_days_that_never_were_all_get_the_same_confidence(tmp_path):
    graph = register()
    for number in range(15):
        dates = graph[f"ex:person{number}"]["ex:born"]
        dates[0] = f'"{int(dates[0][1:5]) | 1}-02-29"^^xsd:date'
    found = sparqlmine.audit(written(tmp_path / "graph.ttl", graph))
    invalid = [one for one in found if "no valid xsd:date" in one.reasons[0].text]
    assert len(invalid) == 15
    assert len({one.confidence for one in invalid}) == 1
