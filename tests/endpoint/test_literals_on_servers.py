import sparqlmine
from tests.support.literals import EXPECTED, PEOPLE, plain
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
