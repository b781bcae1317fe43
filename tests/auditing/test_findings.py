"""What an audit finds, and what it leaves alone."""

import csv
import random

import pytest

import sparqlmine
from sparqlmine.auditing.checks import fault_chance
from tests.auditing.generated import FAULTS, register, with_faults, written
from tests.support.graphs import CITIES
from tests.support.in_process import run

EX = "http://example.org/"


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    return written(tmp_path_factory.mktemp("audit") / "staff.ttl", with_faults())


@pytest.fixture(scope="module")
def findings(faulty):
    return list(sparqlmine.audit(faulty))


def reasons(finding):
    return " ".join(map(str, finding.reasons))


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: f"{fault[0]}-{fault[1]}")
def test_a_planted_fault_is_found_with_its_reason(findings, fault):
    entity, _, _, kind, words = fault
    own = [one for one in findings if one.subject == EX + entity and one.kind == kind]
    assert any(words in reasons(one) for one in own), list(map(str, own))


def test_little_else_is_found(findings):
    planted = {EX + entity for entity, *_ in FAULTS}
    others = [one for one in findings if one.subject not in planted]
    blank, *_ = [one for one in others if one.subject.startswith("_:")]
    (name,) = with_faults()["ex:person25"]["rdfs:label"]
    assert blank.subject_label == f"[Contract of {name[1:-1]}: from 1999; until 1989]"
    assert "“1999”, is after the 'until', “1989”" in reasons(blank)
    # Both dates of the planted contract are findings. The only strays are three towns in which, by
    # chance, nobody lives.
    strays = [one for one in others if one.subject != blank.subject]
    assert len(strays) <= 3
    assert all(one.confidence < 0.3 for one in strays)


def test_a_misspelling_has_its_correction(findings):
    corrections = {one.correction for one in findings}
    assert {
        "write “permanent”",
        "use the datatype xsd:dateTime",
        f"use <{EX}height>",
    } <= corrections


@pytest.mark.parametrize("seed", range(3))
def test_random_variation_gives_next_to_no_findings(tmp_path, seed):
    found = sparqlmine.audit(written(tmp_path / "clean.ttl", register(seed=seed)))
    assert len(found) <= 3
    assert all(one.confidence < 0.3 for one in found)


def test_few_cases_say_little():
    assert fault_chance(20, 2) < 0.6 < 0.95 < fault_chance(5000, 2)
    assert fault_chance(5000, 1000) < 0.1


def test_the_order_of_the_lines_and_a_store_change_nothing(faulty, findings, tmp_path):
    lines = faulty.read_text("utf-8").splitlines(keepends=True)
    shuffled = tmp_path / "staff.ttl"
    shuffled.write_text("".join(lines[:3] + random.Random(1).sample(lines[3:], len(lines) - 3)))
    assert list(sparqlmine.audit(shuffled)) == findings
    sparqlmine.load(faulty, tmp_path / "store")
    in_store = {one.claim[:2] for one in sparqlmine.audit(tmp_path / "store")}
    assert {one.claim[:2] for one in findings if one.subject[0] != "_"} <= in_store


def test_a_fault_of_a_whole_property_is_one_finding(tmp_path):
    graph = {
        f"ex:e{n}": {"ex:at": [f'"{n} May"^^xsd:date'], "ex:on": ['"1"^^xsd:bolean']}
        for n in range(50)
    }
    found = sparqlmine.audit(written(tmp_path / "dates.ttl", graph))
    assert sorted(one.predicate for one in found) == [EX + "at", EX + "on"]


def test_a_subclass_that_never_has_a_property_does_not_lack_it(tmp_path):
    graph = {f"ex:e{n}": {"a": ["ex:Shop"], "ex:street": [f"ex:s{n % 7}"]} for n in range(200)}
    graph |= {f"ex:web{n}": {"a": ["ex:Shop", "ex:WebShop"]} for n in range(5)}
    graph["ex:e7"]["ex:street"] = []
    assert [one.subject for one in sparqlmine.audit(written(tmp_path / "g.ttl", graph))] == [
        EX + "e7"
    ]


def test_a_named_path_is_a_relation(tmp_path):
    graph = {f"ex:maker{n}": {"ex:birth": [f"[ ex:year {1500 + 9 * n} ]"]} for n in range(40)}
    for n in range(120):
        making = f"[ ex:by ex:maker{n % 40} ; ex:in {1530 + 9 * (n % 40) - 50 * (n == 7)} ]"
        graph[f"ex:work{n}"] = {"ex:making": [making]}
    paths = {
        "ex:maker": "ex:making/ex:by",
        "ex:born": "ex:birth/ex:year",
        "ex:made": "ex:making/ex:in",
    }
    found = sparqlmine.audit(written(tmp_path / "art.ttl", graph), paths=paths)
    (named,) = [one for one in found if one.subject.startswith(EX)]
    assert (named.subject, named.predicate) == (EX + "work7", EX + "made")


def test_a_vocabulary_needs_no_counts(tmp_path):
    axioms = """@prefix owl: <http://www.w3.org/2002/07/owl#> .
        ex:mother a owl:FunctionalProperty ; rdfs:range ex:Woman . ex:Woman owl:disjointWith ex:Man .
        ex:ann ex:mother ex:eve, ex:ida . ex:bob ex:mother ex:tom . ex:tom a ex:Man .
        ex:cat skos:broader ex:mammal ; skos:related ex:animal . ex:mammal skos:broader ex:animal ."""
    found = sparqlmine.audit(written(tmp_path / "family.ttl", {}, axioms), min_confidence=0.9)
    assert {one.subject for one in found} == {EX + "ann", EX + "bob", EX + "cat"}


def test_the_example_has_a_fault_of_each_kind(tmp_path):
    assert "Set aside    nothing" in run("audit", CITIES, "-o", "findings.csv", cwd=tmp_path).stderr
    with (tmp_path / "findings.csv").open(encoding="utf-8-sig") as file:
        assert {row["kind"] for row in csv.DictReader(file)} == {"wrong", "missing", "duplicate"}
    assert f"sparqlmine audit {CITIES} -o" in run("profile", CITIES).stdout


def test_measures_in_a_table_have_no_format_but_must_be_numbers(tmp_path):
    values = [f"{n % 23}.5" for n in range(200)] + ["-3.5", "7", "n/a"]
    graph = {f"ex:day{n}": {"ex:degrees": [f'"{value}"']} for n, value in enumerate(values)}
    found = sparqlmine.audit(written(tmp_path / "weather.ttl", graph))
    assert [one.object for one in found] == ['"n/a"']


def test_findings_are_written_back_and_never_audited_themselves(tmp_path):
    run("load", CITIES, "--store", "store", cwd=tmp_path)
    before = run("audit", "store", "--format", "csv", cwd=tmp_path).stdout
    assert "predictions:audit" in run("audit", "store", "--write-back", cwd=tmp_path).stderr
    assert run("audit", "store", "--format", "csv", cwd=tmp_path).stdout == before


def test_only_an_iri_of_another_data_set_identifies_its_subject(tmp_path):
    graph = {
        f"ex:p{n}": {"ex:match": [f"<http://ids.test/{n or 1}>"], "ex:wrote": [f"ex:book{n or 2}"]}
        for n in range(200)
    }
    found = sparqlmine.audit(written(tmp_path / "authors.ttl", graph))
    assert [one.predicate for one in found if one.kind == "duplicate"] == [EX + "match"]


def test_numbers_too_large_for_an_integer_and_a_long_datatype_are_audited(tmp_path):
    graph = {f"ex:e{n}": {"ex:serial": [f'"{10**40 * n}"']} for n in range(10, 30)}
    graph["ex:e12"]["ex:odd"] = [f'"1"^^xsd:{"z" * 80}']
    found = sparqlmine.audit(written(tmp_path / "odd.ttl", graph))
    assert EX + "odd" in {one.predicate for one in found}
