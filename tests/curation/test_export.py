"""What is exported does, in the tool that it is for, what we say."""

import pyshacl
import pytest
import rdflib
from pyoxigraph import NamedNode, Store, parse

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.formats.predictions.reading import read_predictions
from sparqlmine.formats.verdicts.file import beside
from sparqlmine.rules.rule import Atom
from tests.support.graphs import CITIES, EX
from tests.support.in_process import run
from tests.support.verdicts import record

pytestmark = pytest.mark.filterwarnings("ignore:Dataset.default_context")  # pySHACL uses it


def values(triples):
    return {(t.subject.value, t.predicate.value, t.object.value) for t in triples}


@pytest.fixture
def accepted(predictions):
    facts = [one.triple for one in read_predictions(predictions)]
    record(
        beside(predictions),
        dict(zip(facts, ["accepted", "rejected", "unsure", "accepted"], strict=False)),
        "me",
    )
    return {facts[0], facts[3]}


def test_accepted_facts_as_turtle_and_as_an_update(predictions, accepted, tmp_path, monkeypatch):
    run("export", predictions, "--accepted", "-o", tmp_path / "a.ttl")
    sparqlmine.export(beside(predictions), tmp_path / "b.nt")
    assert (
        values(parse(path=tmp_path / "a.ttl")) == values(parse(path=tmp_path / "b.nt")) == accepted
    )
    store = Store()
    for graph in ("ex:data", "default"):
        sparqlmine.export(predictions, tmp_path / "a.ru", graph=graph)
        store.update((tmp_path / "a.ru").read_text("utf-8"))
    assert len(store) == 4
    assert values(store.quads_for_pattern(None, None, None, NamedNode(EX + "data"))) == accepted


def test_quickstatements_are_for_wikidata_alone(predictions, accepted, tmp_path):
    with pytest.raises(SparqlmineError, match="Wikidata's items"):
        sparqlmine.export(predictions, tmp_path / "a.qs")
    assert not (tmp_path / "a.qs").exists()
    fact = Atom(
        *(f"http://www.wikidata.org/{end}" for end in ("entity/Q1", "prop/direct/P2", "entity/Q3"))
    )
    record(tmp_path / "w.ttl", {fact: "accepted"}, "me")
    sparqlmine.export(tmp_path / "w.ttl", tmp_path / "a.qs")
    assert (tmp_path / "a.qs").read_text() == "Q1\tP2\tQ3\n"


@pytest.mark.parametrize("ending", ["csv", "ttl", "nt", "nq", "trig", "n3", "rdf", "jsonld"])
def test_chosen_predictions_read_back_from_every_format(predictions, ending):
    found = list(read_predictions(predictions))
    middle = found[len(found) // 2].confidence
    wanted = [e.triple for e in found if e.predicate == EX + "actor" and e.confidence >= middle]
    target = predictions.with_name(f"chosen.{ending}")
    assert sparqlmine.export(
        predictions, target, relations="ex:actor", min_confidence=middle
    ).count == len(wanted)
    assert [e.triple for e in read_predictions(target)] == wanted != []


@pytest.mark.parametrize("saved", ["rules.ttl", "rules.tsv"])
@pytest.mark.parametrize("command", ["semantify", "predict"])
def test_exported_rules_give_our_conclusions(tmp_path, command, saved, monkeypatch):
    monkeypatch.setattr("sparqlmine.formats.rules.engines._BRANCHES_PER_GROUP", 2)
    found = getattr(sparqlmine, command)(
        CITIES, scorer="max", min_support=5, min_head_size=5, min_confidence=0
    )
    ours, rules = {one.triple for one in found}, tmp_path / saved
    found.rules.save(rules)
    store = Store()
    store.load(path=CITIES)
    sparqlmine.export(rules, tmp_path / "all.rq")
    assert values(store.query((tmp_path / "all.rq").read_text("utf-8"))) == ours != set()
    sparqlmine.export(rules, tmp_path / "each.rq", separately=True)
    each = (tmp_path / "each.rq").read_text("utf-8").split("\n\n")
    assert len(each) == len(found.rules) > 2
    assert {fact for text in each for fact in values(store.query(text))} == ours
    sparqlmine.export(rules, tmp_path / "shacl.ttl")
    data = rdflib.Graph().parse(CITIES)
    before = set(data)
    pyshacl.validate(data, shacl_graph=str(tmp_path / "shacl.ttl"), advanced=True, inplace=True)
    assert {tuple(map(str, triple)) for triple in set(data) - before} == ours


@pytest.mark.parametrize(
    ("output", "options", "message"),
    [
        ("a.ttl", {"accepted": True}, "no verdicts"),
        ("p.ttl", {}, "also the input"),
        ("a.csv", {"relations": "ex:absent"}, "Check `relations`"),
        ("a.xlsx", {}, "must end in"),
        ("a.ttl", {"graph": "ex:g"}, r"\.ru"),
    ],
)
def test_a_mistake_is_named(predictions, output, options, message):
    with pytest.raises(SparqlmineError, match=message):
        sparqlmine.export(predictions, predictions.with_name(output), **options)


def test_notebooks_get_tables_and_frames(predictions):
    found = sparqlmine.semantify(
        predictions.with_name("graph.ttl"),
        scorer="max",
        min_support=5,
        engine="index",
        min_confidence=0,
    )
    assert "&lt;b&gt;bold" in found._repr_html_()
    assert "<img" not in found._repr_html_()
    assert found.rules._repr_html_().count("<tr>") == min(20, len(found.rules)) + 1
    assert list(found.to_pandas()["confidence"]) == [one.confidence for one in found]
    assert list(found.rules.to_pandas()["support"]) == [one.support for one in found.rules]
