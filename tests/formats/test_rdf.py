from importlib.resources import files

import pyshacl
import pytest
import rdflib
from pyoxigraph import NamedNode, Quad, RdfFormat, Store
from rdflib import RDF, RDFS

import sparqlmine
from tests.support.graphs import CITIES, EX, hide, store_of, studio

SM = rdflib.Namespace("urn:sparqlmine:vocab:")


def shipped(name):
    return rdflib.Graph().parse(data=files("sparqlmine.ontology").joinpath(name).read_text("utf-8"))


@pytest.fixture(scope="module")
def outputs():
    learned = sparqlmine.semantify(store_of(hide(studio(100), ["composer", "actor"])[0]))
    assert learned.run.scorer == "calibrated"
    results = [
        learned,
        sparqlmine.semantify(CITIES, scorer="noisy-or", min_support=3),
        sparqlmine.mine(CITIES, min_head_size=1, standard_confidence=True),
    ]
    assert all(map(len, results))
    return [result.to_rdflib() for result in results]


def test_output_conforms_to_the_shapes(outputs):
    for graph in outputs:
        conforms, _, report = pyshacl.validate(graph, shacl_graph=shipped("shapes.ttl"))
        assert conforms, report
        assert not any(isinstance(term, rdflib.BNode) for triple in graph for term in triple)


def test_the_shapes_reject_a_prediction_without_a_confidence():
    graph = sparqlmine.semantify(CITIES).to_rdflib()
    graph.remove((next(graph.subjects(RDF.type, SM.Prediction)), SM.confidence, None))
    assert not pyshacl.validate(graph, shacl_graph=shipped("shapes.ttl"))[0]


def test_the_ontology_defines_every_term(outputs):
    used = {term for graph in outputs for triple in graph for term in triple if term.startswith(SM)}
    assert len(used) > 30
    assert used <= set(shipped("sparqlmine.ttl").subjects(RDFS.comment))


def test_no_prediction_is_asserted(outputs):
    assert not any(
        predicate.startswith(EX) for graph in outputs for predicate in graph.predicates()
    )


def test_the_exported_queries_reproduce_the_counts_and_predictions():
    store = Store()
    store.load(path=CITIES)
    store.load(f'<{EX}Linz> <{EX}river> "a literal", [] .', RdfFormat.TURTLE)
    found = sparqlmine.semantify(store, min_confidence=0)
    graph, proposed = found.rules.to_rdflib(), set()
    for rule in graph.subjects(RDF.type, SM.Rule):
        for count in ("support", "pcaBodySize"):
            (row,) = store.query(str(graph.value(rule, SM[f"{count}Query"])))
            assert int(row[0].value) == graph.value(rule, SM[count]).toPython()
        for row in store.query(str(graph.value(rule, SM.predictionQuery))):
            proposed.add((row["x"].value, str(graph.value(rule, SM.headRelation)), row["y"].value))
    assert proposed == {prediction.triple for prediction in found}


def test_names_are_the_same_in_a_rerun_and_differ_between_runs():
    def names(**options):
        return set(
            sparqlmine.semantify(CITIES, **options).to_rdflib().subjects(RDF.type, SM.Prediction)
        )

    assert names() == names(engine="index")
    assert not names() & names(min_confidence=0.4)


class TestWriteBack:
    @pytest.fixture
    def store(self):
        store = Store()
        store.load(path=CITIES)
        return store

    def statements(self, store, graph):
        return len(
            list(
                store.quads_for_pattern(None, NamedNode(str(SM.confidence)), None, NamedNode(graph))
            )
        )

    def test_it_replaces_the_same_commands_output_and_no_other(self, store):
        other = sparqlmine.predict(store, min_confidence=0)
        other_graph = other.write_back(store)
        sparqlmine.semantify(store, min_confidence=0).write_back(store)
        fewer = sparqlmine.semantify(store)
        assert fewer.write_back(store) == "urn:sparqlmine:predictions:semantify"
        assert self.statements(store, "urn:sparqlmine:predictions:semantify") == len(fewer)
        assert self.statements(store, other_graph) == len(other) > 0

    @pytest.mark.parametrize("engine", ["index", "sparql"])
    def test_predictions_never_become_evidence(self, store, engine):
        first = sparqlmine.semantify(store, engine=engine)
        first.write_back(store, "ex:mine")
        second = sparqlmine.semantify(store, engine=engine)
        assert list(second.serialize()) == list(first.serialize())
        assert second.summary == first.summary
        assert second.write_back(store, "ex:mine") == EX + "mine"

    def test_a_graph_with_other_content_is_refused(self, store):
        theirs = Quad(*(NamedNode(EX + name) for name in ("a", "p", "b", "data")))
        store.add(theirs)
        with pytest.raises(sparqlmine.SparqlmineError, match="did not write"):
            sparqlmine.semantify(store).write_back(store, "ex:data")
        assert list(store.quads_for_pattern(None, None, None, theirs.graph_name)) == [theirs]
