"""A server may label its blank nodes afresh in each answer, as Fuseki does."""

import json

import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.graphs import EX
from tests.support.real_shapes import museum, write_turtle
from tests.support.relay import Relay, Reply
from tests.support.servers import as_n_triples
from tests.support.sources import HEADER, sentences

MAKER = {"paths": "maker=crm:P108i_was_produced_by/crm:P14_carried_out_by", "min_head_size": 1}
ALL = {"scorer": "max", "min_confidence": 0, "rules": "?x ex:hint ?y => ?x ex:r ?y"}
ENGINES = pytest.mark.parametrize("engine", ["index", "sparql"])


def relabelling(most_rows=None):
    def interfere(request):
        results, labels = json.loads(request.forward().body), {}
        rows = results["results"]["bindings"] = results["results"]["bindings"][:most_rows]
        for term in (term for row in rows for term in row.values() if term["type"] == "bnode"):
            term["value"] = labels.setdefault(term["value"], f"b{len(labels)}")
        return Reply(body=json.dumps(results).encode())

    return interfere


@pytest.fixture
def both(empty_oxigraph, tmp_path):
    """Gives some Turtle as a file, and as the URL of a server that relabels."""
    with Relay(empty_oxigraph) as relay:

        def sources(turtle, most_rows=None):
            empty_oxigraph.load(as_n_triples(HEADER + turtle), None)
            relay.interfere = relabelling(most_rows)
            return write_turtle(tmp_path / "graph.ttl", turtle), relay.url

        yield sources


@ENGINES
@pytest.mark.parametrize("most_rows", [None, 25])
def test_a_path_leads_through_blank_nodes(both, monkeypatch, engine, most_rows):
    monkeypatch.setattr("sparqlmine.sources.endpoint.paging.PAGE_ROWS", 40)
    file, url = both(museum()[0] + "crm:E21_Person rdfs:subClassOf [] .", most_rows)
    expected, found = sparqlmine.mine(file, **MAKER), sparqlmine.mine(url, engine=engine, **MAKER)
    assert 57 in [rule.support for rule in expected]
    assert list(found) == list(expected)
    assert found.summary.contents == expected.summary.contents


def test_a_path_with_blank_nodes_in_a_row_and_iris_between_them(both):
    turtle = "".join(
        f":s{n} :a [ :b [ :c :m{n % 5} ] ] ; :a :i{n} . :i{n} :b [ :c :m{n % 3} ] ."
        for n in range(9)
    )
    turtle += "".join(f"[ :d :m{n} ; :e :o{n}, 'text' ] ." for n in range(5))
    file, url = both(turtle, most_rows=7)
    expected, found = (
        sparqlmine.open_graph(source, paths="p=ex:a/ex:b/ex:c/^ex:d/ex:e") for source in (file, url)
    )
    pairs = [
        graph.read().named(graph.edges.facts[graph.names.iri("p")]) for graph in (expected, found)
    ]
    assert pairs[0] == pairs[1]
    assert len(pairs[0]) == 15


def test_the_profile_suggests_the_same_paths(both):
    file, url = both(museum()[0])
    assert sparqlmine.profile(url).paths == sparqlmine.profile(file).paths != []


@ENGINES
@pytest.mark.parametrize(
    "axiom",
    [
        "[] a owl:AllDisjointClasses ; owl:members (:Event :Place :Person) .",
        ":Thing owl:disjointUnionOf (:Event :Place :Person) .",
    ],
)
def test_lists_and_class_hierarchies_lead_through_blank_nodes(both, engine, axiom):
    turtle = """:s :hint :o ; :r :o . :a :hint :b ; a :Hut . :c :hint :d ; a :Tent .
        :r rdfs:domain :Person . :Hut rdfs:subClassOf [ rdfs:subClassOf :Place ] .
        :Tent rdfs:subClassOf [ rdfs:subClassOf :Cloth ] .
        [] a owl:AllDisjointClasses ; owl:members (:Cloth :Event) ."""
    _, url = both(turtle + axiom)
    found = sparqlmine.predict(url, engine=engine, **ALL)
    assert sentences(found) == ["c → r → d"]
    assert found.graph.members(EX + "Place") == [EX + "a"]


def test_an_entity_may_have_a_blank_class(both):
    _, url = both(":a :r :b ; a [ rdfs:subClassOf :Place ] . :b a [ rdfs:subClassOf :Person ] .")
    graph = sparqlmine.open_graph(url)
    graph.read()
    assert [graph.members(EX + name) for name in ("Place", "Person")] == [[EX + "a"], [EX + "b"]]


def test_lists_that_fit_in_no_answer_are_an_error(both):
    members = " ".join(f":C{n}" for n in range(30))
    _, url = both(f":s :hint :o ; :r :o . :Thing owl:disjointUnionOf ({members}) .", most_rows=25)
    with pytest.raises(SparqlmineError, match="only 25 of 61 triples with blank nodes"):
        sparqlmine.predict(url, **ALL)
