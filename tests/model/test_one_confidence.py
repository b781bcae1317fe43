"""A fact has one confidence, whichever command asks, and a saved model gives it again."""

import gzip
import json

import numpy as np
import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.candidates.method import Method
from sparqlmine.model.model import Model
from sparqlmine.results.conclusions import Conclusions
from tests.support.graphs import EX, ROOT, hide, store_of, studio, towns, triples

GRAPH, HIDDEN = hide(towns(600), ["nationality"])
GRAPH |= triples("; ".join(f"person{n} nationality country{n % 5}" for n in range(0, 600, 30)))


def confidences(predictions):
    return {one.triple: one.confidence for one in predictions}


@pytest.fixture(scope="module")
def predicted():
    return sparqlmine.predict(store_of(GRAPH), min_confidence=0)


@pytest.fixture(scope="module")
def model(predicted, tmp_path_factory):
    predicted.save_model(path := tmp_path_factory.mktemp("model") / "model.json")
    return path


@pytest.mark.parametrize(
    "ask",
    [
        lambda graph: sparqlmine.predict(graph, subject=min(HIDDEN)[0], relation="ex:nationality"),
        lambda graph: sparqlmine.predict(graph, object=min(HIDDEN)[2], relation="ex:nationality"),
        lambda graph: sparqlmine.predict(graph, heads="ex:nationality", entailed=True),
        lambda graph: sparqlmine.triads(graph, min_confidence=0),
    ],
    ids=["subject", "object", "one head", "triads"],
)
def test_every_way_of_asking_gives_the_confidence_of_predict(predicted, ask):
    expected, found = confidences(predicted), confidences(ask(store_of(GRAPH)))
    shared = found.keys() & expected.keys()
    assert max(found[fact] for fact in shared) > 0.5
    assert {fact: found[fact] for fact in shared} == {fact: expected[fact] for fact in shared}
    assert all(found[fact] <= 0.05 for fact in found.keys() - shared)


def test_predict_and_semantify_agree_on_an_open_link():
    makers = {
        (o, EX + "made", s) for s, p, o in studio(160) if p in (EX + "director", EX + "composer")
    }
    graph = sparqlmine.open_graph(store_of(hide(studio(160), ["director"])[0] | makers))
    by_links = confidences(sparqlmine.semantify(graph, min_confidence=0))
    by_rules = confidences(sparqlmine.predict(graph, min_confidence=0))
    shared = by_links.keys() & by_rules.keys()
    assert len(shared) > 5
    assert all(by_links[fact] == by_rules[fact] for fact in shared)


def test_predict_and_semantify_agree_where_names_are_evidence_too(shared):
    graph = sparqlmine.open_graph(shared / "data" / "congress" / "graph.nt.gz")
    by_links = confidences(sparqlmine.semantify(graph))
    by_rules = confidences(sparqlmine.predict(graph))
    both = by_links.keys() & by_rules.keys()
    assert len(both) > 30
    assert {fact: by_rules[fact] for fact in both} == {fact: by_links[fact] for fact in both}


def test_a_saved_model_skips_training_and_gives_the_same_file(predicted, model, monkeypatch):
    monkeypatch.setattr("sparqlmine.model.parts.train", None)
    again = sparqlmine.predict(store_of(GRAPH), min_confidence=0, model=model)
    assert "".join(again.serialize()) == "".join(predicted.serialize())
    fact = min(HIDDEN)
    answers = sparqlmine.predict(store_of(GRAPH), subject=fact[0], relation=fact[1], model=model)
    assert confidences(answers)[fact] == confidences(predicted)[fact]


def test_a_saved_model_applies_to_a_later_version_with_new_entities_and_relations(model):
    later = GRAPH | triples("aaron born town3; aaron aardvark person1; person2 aardvark person1")
    found = confidences(sparqlmine.predict(store_of(later), model=model))
    assert found[EX + "aaron", EX + "nationality", EX + "country3"] > 0.8


def test_a_saved_model_is_trained_for_the_relations_that_it_lacks(model, tmp_path, monkeypatch):
    graph = towns(600, seed=5)
    graph |= {(s, EX + "visited", o) for s, p, o in graph if p == EX + "born"}
    graph |= triples("; ".join(f"guest{n} born town{n}" for n in range(20)))
    fresh = confidences(sparqlmine.predict(store_of(graph)))
    found = sparqlmine.predict(store_of(graph), model=model)
    assert any("lacks it: the model of facts for further" in note for note in found.summary.notes)

    def of(relation, predictions):
        return {fact: predictions[fact] for fact in predictions if fact[1] == EX + relation}

    assert of("visited", confidences(found)) == of("visited", fresh) != {}
    assert of("nationality", confidences(found)) != of("nationality", fresh)

    found.save_model(extended := tmp_path / "extended.json")
    monkeypatch.setattr("sparqlmine.model.parts.train", None)
    assert confidences(sparqlmine.predict(store_of(graph), model=extended)) == confidences(found)


@pytest.mark.parametrize("command", [sparqlmine.predict, sparqlmine.semantify, sparqlmine.triads])
def test_a_model_of_an_unrelated_graph_is_refused(model, command):
    films = studio(40) | triples("director1 born town1")
    with pytest.raises(SparqlmineError, match=r"another graph\. It knows 1 of this graph's 4 rel"):
        command(store_of(films), model=model)


def test_a_loaded_model_gives_any_triples_the_confidence_of_predict(predicted, model):
    graph = sparqlmine.open_graph(store_of(GRAPH))
    loaded = Model.load(model, graph, Method.usual("calibrated", False, (), {}, seed=0))
    facts = sorted(HIDDEN & confidences(predicted).keys())[:5]
    pairs = np.array([graph.index.id_of(s) << 32 | graph.index.id_of(o) for s, _, o in facts])
    found = loaded.confidence(Conclusions(EX + "nationality", pairs))
    assert found.tolist() == [confidences(predicted)[fact] for fact in facts]
    assert found.max() > 0.5


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved.update(format_version=99), "newer format"),
        (lambda saved: saved["models"]["facts"]["stated"]["tested"][0].insert(0, 0), "damaged"),
        (lambda saved: saved["models"]["facts"]["stated"].update(features=["one"]), "damaged"),
        (lambda saved: saved["models"]["facts"]["judged"]["features"].append("text"), "lacks"),
    ],
)
def test_a_model_that_does_not_fit_is_refused(model, tmp_path, damage, message):
    saved = json.loads(model.read_text())
    damage(saved)
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(SparqlmineError, match=message):
        sparqlmine.predict(store_of(GRAPH), model=tmp_path / "model.json")


def test_a_file_from_a_graph_too_small_to_learn_from_does_not_stop_training(predicted, tmp_path):
    sparqlmine.predict(store_of(towns(20))).save_model(model := tmp_path / "model.json")
    again = sparqlmine.predict(store_of(GRAPH), min_confidence=0, model=model)
    assert confidences(again) == confidences(predicted)


@pytest.mark.parametrize("folder", ["2", "3"])
def test_a_stored_model_still_gives_its_confidences(tmp_path, folder):
    stored = gzip.decompress((ROOT / "tests/stored" / folder / "model.json.gz").read_bytes())
    (model := tmp_path / "model.json").write_bytes(stored)
    found = sparqlmine.predict(store_of(GRAPH), model=model)
    assert not any("Trained" in note for note in found.summary.notes)
    assert len(HIDDEN & confidences(found).keys()) > 0.8 * len(HIDDEN)
