"""The first run on graphs as users have them."""

import csv
import json
import shlex
import subprocess
import sys

import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.formats.predictions.reading import read_predictions
from tests.support.graphs import EX, store_of, triples
from tests.support.in_process import run
from tests.support.real_shapes import museum, wikidata, write_clutter, write_turtle
from tests.support.sources import call, every_way, sentences

MAKER = "maker=crm:P108i_was_produced_by/crm:P14_carried_out_by"
DBO = "http://dbpedia.org/ontology/"


@pytest.mark.parametrize("shape", [museum, wikidata])
def test_following_the_profile_puts_the_planted_facts_at_the_top(tmp_path, shape):
    turtle, missing = shape()
    write_turtle(tmp_path / "my graph.ttl", turtle)
    suggested = run("profile", "my graph.ttl", cwd=tmp_path).stdout.splitlines()[-1]
    run(*shlex.split(suggested)[1:], cwd=tmp_path)
    found = [one.sentence for one in read_predictions(tmp_path / "predictions.ttl")]
    assert sorted(found[: len(missing)]) == sorted(missing)


def test_the_profile_of_wikidata(tmp_path):
    found = sparqlmine.profile(write_turtle(tmp_path / "graph.ttl", wikidata()[0]))
    assert found.contents.preset == "wikidata"
    assert [(found.labels[r.relation], r.facts, r.functionality) for r in found.relations] == [
        ("country", 53, 1),
        ("located in", 48, 1),
    ]
    assert list(found.classes.values()) == [48, 48]
    assert found.label_languages == {"en": 59, "de": 50, "mul": 8}
    reasons = {
        one.predicate.removeprefix("http://www.wikidata.org/prop/"): one.reason
        for one in found.set_aside
    }
    assert (reasons["P17"], reasons["direct/P18"]) == (
        "outside the preset",
        "with an end out of scope",
    )


def test_the_profile_finds_twins_inverses_and_graphs(tmp_path):
    lines = [f":s{n} :p :o{n} ; :twin :o{n} . :o{n} :back :s{n} ." for n in range(20)]
    found = sparqlmine.profile(write_turtle(tmp_path / "g.trig", ":g { " + " ".join(lines) + " }"))
    kinds = {c.companion: c.kind for c in found.companions if c.relation == EX + "p"}
    assert kinds == {EX + "twin": "twin", EX + "back": "inverse"}
    assert found.named_graphs == [EX + "g"]


@every_way
def test_wikidata_in_another_language(way, tmp_path):
    found = call(
        sparqlmine.predict,
        way,
        tmp_path,
        wikidata()[0],
        language="de",
        scorer="max",
        min_head_size=1,
        min_confidence=0.9,
    )
    assert "Stadt 5 → Staat → Land 1" in sentences(found)
    assert "?x [liegt in] ?z & ?z [Staat] ?y => ?x [Staat] ?y" in "".join(
        found.rules.serialize("tsv")
    )


@every_way
def test_a_named_path_serves_as_head_and_as_body(way, tmp_path):
    turtle, missing = museum()
    rules = call(sparqlmine.mine, way, tmp_path, turtle, paths=MAKER, min_head_size=1, min_pca=0.9)
    counts = {rules.text(rule): (rule.support, rule.pca_body_size) for rule in rules}
    assert counts["?x crm:P65_shows_visual_item ?z & ?z crm:P67_refers_to ?y => ?x maker ?y"] == (
        57,
        57,
    )
    assert counts["?x maker ?z & ?y crm:P67_refers_to ?z => ?x crm:P65_shows_visual_item ?y"] == (
        57,
        57,
    )
    assert not sparqlmine.verify(rules, tmp_path / "graph.trig", paths=MAKER).differences
    found = call(sparqlmine.predict, way, tmp_path, turtle, paths=MAKER, heads="maker")
    assert sorted(sentences(found)) == sorted(m.replace("carried_out_by", "maker") for m in missing)


def test_the_summary_offers_paths_and_a_bad_one_is_an_error(tmp_path):
    source = write_turtle(tmp_path / "graph.ttl", museum()[0])
    assert (
        MAKER.replace("maker", "`paths` carried_out_by")
        in sparqlmine.mine(source).summary.notes[-1]
    )
    for path, message in (
        ("m=crm:P14_carried_out_by/crm:P108i_was_produced_by", "joins no two IRIs"),
        ("m=crm:P108i_was_produced_by/crm:P14_carried_out", "Did you mean crm:P14_carried_out_by"),
        ("m=crm:P108i_was_produced_by*", "is not NAME=STEP/STEP"),
        ("m=http://example.org/p", "is not NAME=STEP/STEP"),
    ):
        with pytest.raises(SparqlmineError, match=message):
            sparqlmine.mine(source, paths=path)


def test_a_path_that_repeats_a_relation_is_not_offered(tmp_path):
    turtle = "".join(
        f":p{n} :memberOf :c{n % 3} . [] :who :p{n} ; :where :c{n % 3} . :p{n} :born [ :at- :t{n % 4} ] ."
        for n in range(20)
    )
    found = sparqlmine.profile(write_turtle(tmp_path / "graph.ttl", turtle))
    assert [one.path for one in found.paths] == ["at=:born/:at-"]


DBPEDIA = "".join(
    f"dbr:F{n} a dbo:Film, yago:Movie ; dbo:wikiPageWikiLink dbr:P{n}, dbr:Category:Films ; dbp:director dbr:P{n} ; "
    f"dct:subject dbr:Category:Films ; dbo:genre dbr:Category:Films {f'; dbo:director dbr:P{n}' if n else ''} . dbr:P{n} a dbo:Person .".replace(
        "dbr:Category:Films", "<http://dbpedia.org/resource/Category:Films>"
    )
    + "\n"
    for n in range(10)
)


@every_way
def test_a_link_with_only_a_dbp_fact_is_a_gap_to_fill(way, tmp_path):
    found = call(sparqlmine.semantify, way, tmp_path, DBPEDIA, min_confidence=0)
    assert [p.triple for p in found] == [
        ("http://dbpedia.org/resource/F0", DBO + "director", "http://dbpedia.org/resource/P0")
    ]
    contents = found.summary.contents
    assert (contents.preset, contents.relations, contents.links, contents.classes) == (
        "dbpedia",
        2,
        10,
        2,
    )


@every_way
def test_a_preset_is_easy_to_override(way, tmp_path):
    def heads(**options):
        rules = call(
            sparqlmine.mine, way, tmp_path, DBPEDIA, min_head_size=1, max_atoms=2, **options
        )
        return {rules.graph.names.short(rule.rule.head.predicate) for rule in rules}

    assert heads() == {"dbo:director"}
    assert heads(heads="dbp:director") == {"dbp:director"}
    assert heads(include=["dbo:", "dbp:"]) == {"dbo:director", "dbp:director"}
    assert heads(preset="none") == {"dbo:director", "dbp:director", "dbo:genre", "dct:subject"}
    (tmp_path / "own.toml").write_text('heads = ["dct:"]')
    assert heads(preset=str(tmp_path / "own.toml")) == {"dct:subject"}


@every_way
def test_namesakes_show_their_identifier(way, tmp_path):
    turtle = ':s :hint :o ; :r :o . :a :hint :b, :c . :b rdfs:label "Paris"@en . :c rdfs:label "Rome"@en . :far rdfs:label "Paris"@en .'
    found = call(
        sparqlmine.predict, way, tmp_path, turtle, rules="?x ex:hint ?y => ?x ex:r ?y", scorer="max"
    )
    assert sentences(found) == ["a → r → Paris (ex:b)", "a → r → Rome"]


class TestAim:
    # `studio ⇒ maker` is right for 2 of 3 paintings, and for none of 20 prints.
    TURTLE = """
    :p1 :maker :m ; :studio :m . :p2 :maker :m ; :studio :m . :p3 :maker :other ; :studio :m .
    :p4 :studio :m . :p5 :studio :m . :print :studio :m .
    :p1 a :Painting . :p2 a :Painting . :p3 a :Painting . :p4 a :Painting . :p5 a :Oil .
    :Oil rdfs:subClassOf :Painting .
    """ + "".join(f":q{n} :maker :other ; :studio :m ." for n in range(20))

    @every_way
    def test_thresholds_are_measured_inside_the_class(self, way, tmp_path):
        def predict(**options):
            limits = {"min_head_size": 3, "min_head_coverage": 0.5, "min_pca": 0.6, "max_atoms": 2}
            return call(
                sparqlmine.predict,
                way,
                tmp_path,
                self.TURTLE,
                heads="ex:maker",
                scorer="max",
                **limits,
                **options,
            )

        assert not list(predict())
        found = predict(subject_class="ex:Painting")
        assert [(r.support, r.pca_body_size, r.head_size) for r in found.rules] == [(2, 3, 3)]
        assert [s[:2] for s in sentences(found)] == ["p3", "p4", "p5"]
        aim = {"subject_class": "ex:Painting", "only_missing": True}
        assert [s[:2] for s in sentences(predict(**aim))] == ["p4", "p5"]
        assert [s[:2] for s in sentences(predict(top=1, **aim))] == ["p4"]

    @pytest.mark.parametrize("scorer", ["noisy-or", "calibrated"])
    def test_links_can_be_aimed_too(self, scorer):
        lines = [
            f"{s}{n} link o{n}; {s}{n} a {s.upper()}; o{n} a O" for s in "ab" for n in range(5)
        ]
        graph = triples(";".join(lines + [f"{s}{n} p o{n}" for s in "ab" for n in range(4)]))
        found = sparqlmine.semantify(
            store_of(graph), subject_class="ex:A", scorer=scorer, min_support=2, min_confidence=0
        )
        assert sentences(found) == ["a4 → p → o4"]


def test_settings_can_live_in_a_file_and_flags_win(tmp_path):
    write_turtle(tmp_path / "graph.ttl", museum()[0])
    name, path = MAKER.split("=")
    settings = tmp_path / "settings.toml"
    settings.write_text(
        f'head = ["maker"]\ntop = 2\nonly-missing = true\n[path]\n{name} = "{path}"\n'
    )
    source = [tmp_path / "graph.ttl", "--config", settings, "--json"]
    assert json.loads(run("predict", *source).stdout)["predictions"] == 2
    assert json.loads(run("predict", *source, "--top", 1).stdout)["predictions"] == 1
    assert "maker=" in json.loads(run("profile", *source).stdout)["next"]
    settings.write_text("min-suport = 3")
    assert "Did you mean min-support" in run("mine", *source, status=2).stderr


def test_messy_films_do_as_well_as_clean_ones(shared, tmp_path):
    def score(*arguments):
        command = [sys.executable, shared / "score.py", *arguments]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    data, output = shared / "data/dbpedia-films", tmp_path / "predictions.csv"
    score("split", data, tmp_path)
    clutter = write_clutter(tmp_path / "clutter.nt", tmp_path / "facts.nt.gz", data / "links.nt.gz")
    sources = [tmp_path / "facts.nt.gz", data / "links.nt.gz", *data.glob("types*"), clutter]
    run(
        "semantify",
        *sources,
        *(shared / "data/dbpedia-ontology").glob("*.gz"),
        "--min-confidence",
        0.0002,
        "-o",
        output,
    )
    figures = score("links", data, tmp_path, output)
    for figure, floor in {
        "accuracy": 0.93,
        "ap_judged": 0.63,
        "ap_closed": 0.48,
        "confident_precision": 0.93,
    }.items():
        assert figures[figure] >= floor - 0.05, figures
    assert figures["confident"] >= 285, figures
    assert figures["overconfidence"] <= 0.1, figures
    assert figures["calibration_error"] <= 0.25, figures
    with output.open(encoding="utf-8-sig", newline="") as lines:
        for row in csv.DictReader(lines):
            assert row["predicate"].startswith(DBO)
            assert "Category:" not in row["subject"] + row["object"]
