import sparqlmine
from sparqlmine.rules.sparql import Measure, count_query
from sparqlmine.sources.endpoint.client import Client
from sparqlmine.sources.endpoint.requests import Connection
from tests.support.literals import EXPECTED, FAMILIES, PEOPLE, plain
from tests.support.nif import NAMESAKES, annotated, mentioned
from tests.support.servers import as_n_triples
from tests.support.sources import HEADER

EX = "http://example.org/"


def test_a_server_and_a_slice_of_it_give_the_attributes_of_a_file(server, tmp_path):
    server.load(as_n_triples(HEADER + PEOPLE), name := "urn:data:literals")
    graph = sparqlmine.open_graph(server.url, graphs=[name])
    assert graph.literal_values(EX + "home", [EX + "ann", EX + "bob"]) == {
        EX + "bob": ['"Roma"@it']
    }
    assert plain(graph) == EXPECTED
    sparqlmine.load(server.url, tmp_path / "store", of_class=EX + "Person", graphs=[name])
    assert plain(sparqlmine.open_graph(tmp_path / "store")) == EXPECTED | {"with literal": {}}


def test_a_server_and_a_store_give_the_annotations_of_nif(server, tmp_path):
    text = as_n_triples(HEADER + "\n".join([*NAMESAKES, *annotated(EX + "film#char=0,63")]))
    server.load(text, name := "urn:data:nif")
    expected = [("film", "Ann Lee", "p1"), ("film", "her rival", "p2")]
    assert mentioned(sparqlmine.open_graph(server.url, graphs=[name])) == expected
    (tmp_path / "g.nt").write_text(text, encoding="utf-8")
    sparqlmine.load(tmp_path / "g.nt", tmp_path / "store")
    assert mentioned(sparqlmine.open_graph(tmp_path / "store")) == expected


def test_literal_constants_are_counted_as_in_a_file_and_by_the_rules_own_queries(server, tmp_path):
    server.load(text := as_n_triples(HEADER + FAMILIES), name := "urn:data:families")
    (tmp_path / "g.nt").write_text(text, encoding="utf-8")
    options = {"constants": True, "min_head_size": 1, "min_support": 4, "max_atoms": 2}
    expected = sparqlmine.mine(tmp_path / "g.nt", **options)
    for engine in ("index", "sparql"):
        found = sparqlmine.mine(server.url, graphs=[name], engine=engine, **options)
        assert list(found) == list(expected)
    assert {one.rule.head.predicate for one in expected} >= {
        EX + relation for relation in ("gender", "rank", "adopted", "note")
    }
    client = Client(server.url, Connection())
    for one in expected:
        for measure in (Measure.SUPPORT, Measure.PCA_BODY_SIZE):
            query = count_query(one.rule, measure, one.functional_variable, expected.graph.dialect)
            ((count,),) = client.select(query, (name,)).rows
            assert int(count[1:]) == getattr(one, measure.value), query
