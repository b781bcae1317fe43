import pytest

import sparqlmine

EX = "http://example.org/"
LINK = "http://dbpedia.org/ontology/wikiPageWikiLink"


@pytest.fixture
def graph(tmp_path):
    path = tmp_path / "g.ttl"
    path.write_text(
        f"""@prefix : <{EX}> .
        :ann :knows :bob_lee ; :likes :bob_lee ; :hates :cy ; <{LINK}> :dee ; a :Person ;
            <http://www.w3.org/2000/01/rdf-schema#label> "Ann Ash" ; :age 30 ."""
    )
    return sparqlmine.open_graph(path, exclude=[EX + "hates"])


def test_networkx_gets_the_facts_in_scope_with_their_labels(graph):
    network = graph.to_networkx()
    assert dict(network.nodes("label")) == {EX + "ann": "Ann Ash", EX + "bob_lee": "bob lee"}
    assert list(network.edges(keys=True, data="label")) == [
        (EX + "ann", EX + "bob_lee", EX + name, name) for name in ("knows", "likes")
    ]
    assert graph.to_networkx(links=True).has_edge(EX + "ann", EX + "dee", LINK)


def test_only_the_outermost_block_finishes_and_only_without_an_error(graph, monkeypatch):
    finished = []
    monkeypatch.setattr(graph, "finish", lambda: finished.append(True))
    with pytest.raises(KeyError), graph:
        raise KeyError
    with graph:
        with graph:
            pass
        assert not finished
    assert finished == [True]
    assert len(graph.relations) == 2
