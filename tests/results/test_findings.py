"""Findings are written, read back and published as predictions are."""

import pyshacl
import pytest
from pyoxigraph import Store

import sparqlmine
from sparqlmine.formats.predictions.reading import read_predictions
from tests.support.findings import faults
from tests.support.graphs import EX, ROOT


@pytest.mark.parametrize("name", ["f.ttl", "f.csv", "again.nt", "again.csv"])
def test_findings_of_every_shape_read_back(tmp_path, name):
    def told(one):
        return one.claim, one.confidence, one.labels, one.reasons, one.correction, one.rule

    found = faults(tmp_path)
    for path in ("f.ttl", "f.csv"):
        found.save(tmp_path / path)
    if name.startswith("again"):
        sparqlmine.export(tmp_path / "f.ttl", tmp_path / name)
    assert list(map(told, read_predictions(tmp_path / name))) == list(map(told, found))
    text = str(sparqlmine.explain(tmp_path / name, "Ran")[0])
    assert text.startswith("wrong: Ran → editor → Toru")
    assert "likely correction: composer" in text


@pytest.mark.filterwarnings("ignore:Dataset.default_context")  # pySHACL uses it
def test_findings_conform_and_assert_nothing(tmp_path):
    found = faults(tmp_path)
    assert pyshacl.validate(found.to_rdflib(), shacl_graph=str(ROOT / "ontology/shapes.ttl"))[0]
    for _ in range(2):
        graph = found.write_back(store := Store())
    assert graph == "urn:sparqlmine:predictions:audit"
    assert len(store) > 30
    assert not [quad for quad in store if quad.predicate.value.startswith(EX)]
