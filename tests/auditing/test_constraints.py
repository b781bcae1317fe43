"""The miner's arrays, SPARQL and pySHACL agree on a constraint's exceptions."""

import random
import re
from collections import Counter

import pyshacl
import pytest
import rdflib

import sparqlmine
from sparqlmine.rules.constraint import parse_constraint
from tests.auditing.generated import register, with_faults, written
from tests.support.in_process import run

SH, SM = rdflib.Namespace("http://www.w3.org/ns/shacl#"), rdflib.Namespace("urn:sparqlmine:vocab:")
SMALL = """ex:ann a ex:Person ; ex:born "1950-06-01"^^xsd:date ; ex:died "1950"^^xsd:gYear ;
    ex:child ex:bob ; ex:age 3 ; ex:code "a1" .
ex:bob a ex:Person ; ex:born "1940"^^xsd:gYear ; ex:died "1939-12-31"^^xsd:date ;
    ex:child ex:ann, ex:cy ; ex:age 200, "old" ; ex:code "b"@en .
ex:cy a ex:Person ."""


def damaged(seed, people):
    """A register in which some values are dropped, doubled, or taken from another property."""
    draw, graph = random.Random(seed), register(people, seed)
    for _ in range(people // 5):
        own, other = (graph[draw.choice(list(graph))] for _ in range(2))
        predicate = draw.choice(list(own))
        values = draw.choice([[], other.get(predicate, []), draw.choice(list(other.values()))])
        own[predicate] = draw.choice([[], own[predicate]]) + values
    return graph


@pytest.mark.parametrize("seed", range(5))
def test_sparql_counts_what_the_miner_counted(tmp_path, seed):
    source = written(tmp_path / "graph.ttl", damaged(seed, 150) if seed else with_faults())
    found = sparqlmine.audit(source)
    found.save_shapes(tmp_path / "shapes.ttl")
    checked = sparqlmine.verify(tmp_path / "shapes.ttl", source)
    assert checked.differences == []
    assert len(checked.constraints) == len(found.constraints)
    assert sum(one.exceptions > 0 for one in checked.constraints) >= 10
    names, scope = found.graph.names, found.graph.scope
    for one in found.constraints:
        assert parse_constraint(one.constraint.text(names.short), names, scope) == one.constraint


def test_pyshacl_reports_the_same_exceptions(tmp_path):
    source = written(tmp_path / "graph.ttl", damaged(3, 20))
    run("audit", source, "--save-shapes", "shapes.ttl", cwd=tmp_path)
    shapes = rdflib.Graph().parse(tmp_path / "shapes.ttl")
    stated = {shape: int(count) for shape, count in shapes.subject_objects(SM.exceptions)}
    for shape in sorted(shape for shape, count in stated.items() if not count)[3:]:
        shapes.remove(
            (shape, None, None)
        )  # pySHACL is slow, so most of those that hold are left out
    _, report, _ = pyshacl.validate(rdflib.Graph().parse(source), shacl_graph=shapes)
    reported = Counter(shape for _, shape in report.subject_objects(SH.sourceShape))
    assert reported == +Counter(stated)
    assert len(reported) >= 3


def reported_by_pyshacl(source, shapes):
    """The focus node and the value of each violation."""
    conforms, report, _ = pyshacl.validate(str(source), shacl_graph=str(shapes))
    assert isinstance(report, rdflib.Graph), report
    assert not conforms
    return sorted(
        (str(node).rpartition("/")[2], str(report.value(result, SH.value)).rpartition("/")[2])
        for result, node in report.subject_objects(SH.focusNode)
    )


@pytest.mark.parametrize(
    "name", ["value", "this", "path", "failure", "PATH", "currentShape", "values", "service"]
)
def test_a_shape_keeps_a_variable_apart_from_those_of_shacl(tmp_path, name):
    source = written(tmp_path / "small.ttl", {}, SMALL)
    text = f"?x ex:child ?y & ?x ex:age ?{name} => number(?{name}) < 120"
    sparqlmine.audit(source, constraints=text).save_shapes(tmp_path / "shapes.ttl")
    assert reported_by_pyshacl(source, tmp_path / "shapes.ttl") == [("bob", "ann"), ("bob", "cy")]


@pytest.mark.parametrize(
    "value",
    [
        "Customer Service Desk",
        "terminus 2",
        "our values (2020)",
        "in $PATH",
        "known as ?this",
        r"C:\\uface",
    ],
)
def test_a_shape_may_hold_any_words_in_a_value(tmp_path, value):
    facts = f'ex:a ex:kind "{value}" . ex:b ex:kind "other" .'
    source = written(tmp_path / "desks.ttl", {}, facts)
    text = f'?x ex:kind ?y => ?y = "{value}"'
    sparqlmine.audit(source, constraints=text).save_shapes(tmp_path / "shapes.ttl")
    assert reported_by_pyshacl(source, tmp_path / "shapes.ttl") == [("b", "other")]
    assert not sparqlmine.verify(tmp_path / "shapes.ttl", source).differences


@pytest.mark.parametrize(
    ("text", "cases", "subjects"),
    [
        ("?x ex:born ?a & ?x ex:died ?b => date(?a) <= date(?b)", 2, ["bob"]),
        ("?x ex:child ?y => not ?y ex:child ?x", 3, ["ann", "bob"]),
        ("?x ex:child ?y => not ?y (ex:child)+ ?x", 3, ["ann", "bob"]),
        ("?x a ex:Person => ?x ex:born ?d", 3, ["cy"]),
        ("?x ex:age ?y => number(?y) < 120", 2, ["bob"]),
        ('?x ex:code ?y => ?y =~ "[0-9]" & lang(?y) = ""', 2, ["bob"]),
        ('?x ex:age ?y => datatype(?y) = "number"', 3, ["bob"]),
    ],
)
def test_a_written_constraint_is_counted_and_audited(tmp_path, text, cases, subjects):
    source = written(tmp_path / "small.ttl", {}, SMALL)
    (counted,) = sparqlmine.verify(text, source).constraints
    assert (counted.cases, counted.exceptions) == (cases, len(subjects))
    found = sparqlmine.audit(source, constraints=text)
    assert sorted(one.subject_label for one in found) == subjects
    assert {one.kind for one in found} == {"missing" if subjects == ["cy"] else "wrong"}


def test_verify_shows_a_count_that_changed(tmp_path):
    graph = register(20)
    run("audit", written(tmp_path / "g.ttl", graph), "--save-shapes", "shapes.ttl", cwd=tmp_path)
    graph["ex:person3"]["ex:town"] = []
    output = run("verify", "shapes.ttl", written(tmp_path / "g.ttl", graph), status=1, cwd=tmp_path)
    assert "ex:town ?z\n  exceptions: stated 0, counted 1" in output.stdout


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("?a ex:age ?b => ?b < 3", "needs an atom with ?x"),
        ("?x ex:age ?a => ?b < 3", "?b is compared, but is in no atom"),
        ("?x ex:age ?a => size(?a) < 3", "size(?a) is no variable"),
        ("?x ex:age ?a} => ?x < 3", "?a} is no variable"),
    ],
)
def test_a_bad_constraint_says_what_is_wrong(tmp_path, text, problem):
    with pytest.raises(sparqlmine.SparqlmineError, match=re.escape(problem)):
        sparqlmine.verify(text, written(tmp_path / "small.ttl", {}, SMALL))


def test_a_constraint_predicts_nothing(tmp_path):
    with pytest.raises(sparqlmine.SparqlmineError, match="is a constraint"):
        sparqlmine.predict(
            written(tmp_path / "g.ttl", {}, SMALL), rules="?x ex:child ?y => ?x != ?y"
        )
