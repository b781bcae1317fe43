import gzip

import numpy as np
import pytest

import sparqlmine
from sparqlmine.model.saving import read_model
from sparqlmine.model.screen import Screen
from tests.support.graphs import ROOT, hide, store_of, studio


def examples(seed):
    """The confidence grows with the prior, and half as fast in relation 1. Relation 2 is rare."""
    random = np.random.default_rng(seed)
    relation = random.choice(3, 30_000, p=[0.5, 0.4995, 0.0005])
    prior, other = random.random((2, len(relation))) ** 2
    confidence = np.minimum(0.99, prior * np.where(relation == 1, 1, 2) * (0.1 + other))
    return {"prior_precision": prior, "other": other, "relation": relation}, confidence


def test_the_screen_passes_nearly_all_that_reach_a_confidence_and_few_others():
    columns, confidence = examples(0)
    rows = {str(n): np.flatnonzero(columns["relation"] == n) for n in range(3)}
    screen = Screen.fit(columns, columns["prior_precision"], confidence, rows, seed=0)
    usual, demanding, rare = (screen.least_prior(relation, 0.5) for relation in rows)
    assert 0 < rare <= screen.least_prior("unseen", 0.5) < 0.6 * demanding
    assert usual < 0.6 * demanding
    assert screen.least_prior("1", 0) == 0

    columns, confidence = examples(1)
    needed = np.full(len(confidence), 0.5)
    for number in (0, 1):
        own, passes = columns["relation"] == number, screen.passes(str(number), columns, needed)
        assert passes[own & (confidence >= 0.5)].mean() > 0.999
        assert passes[own & (confidence < 0.25) & (columns["prior_precision"] < 0.5)].mean() < 0.02


@pytest.mark.parametrize("films", [100, 120, 160])
def test_a_screen_from_few_examples_loses_no_prediction(films):
    graph = sparqlmine.open_graph(store_of(hide(studio(films), ["composer"])[0]))
    every = sparqlmine.semantify(graph, min_confidence=0)
    expected = {one.triple for one in every if one.confidence >= 0.5}
    assert {one.triple for one in sparqlmine.semantify(graph)} == expected != set()


@pytest.mark.parametrize("name", ["model-1-screened", "model-2"])
def test_a_stored_screen_of_each_format_loses_no_prediction(name, tmp_path):
    stored = gzip.decompress((ROOT / f"tests/stored/2/{name}.json.gz").read_bytes())
    (model := tmp_path / "model.json").write_bytes(stored)
    visible, hidden = hide(studio(800), ("composer", "director", "actor"))
    graph = sparqlmine.open_graph(store_of(visible))
    assert read_model(model, graph).models["links"].screen.least_prior("any", 0.5) > 0
    every = sparqlmine.semantify(graph, model=model, min_confidence=0)
    found = {one.triple for one in sparqlmine.semantify(graph, model=model)}
    assert found == {one.triple for one in every if one.confidence >= 0.5}
    assert len(found & hidden) >= 0.75 * len(hidden)
