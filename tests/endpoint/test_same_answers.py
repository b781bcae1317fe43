"""An endpoint gives what the files give."""

import gzip

import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.graphs import EX, hide, n_triples, studio, triples, write
from tests.support.real_shapes import museum, wikidata, write_turtle
from tests.support.relay import Relay, Reply
from tests.support.servers import Oxigraph, Virtuoso, as_n_triples
from tests.support.sources import HEADER

ENGINES = pytest.mark.parametrize("engine", ["index", "sparql"])
PAPER = {"scorer": "noisy-or", "min_confidence": 0}


def same(found, expected):
    assert list(found.rules) == list(expected.rules)
    assert list(found.explanations()) == list(expected.explanations())
    assert len(found) > 0


@pytest.fixture(scope="module")
def studios(server, tmp_path_factory):
    """Non-ASCII IRIs, in two graphs that overlap, with labels, literals and blank nodes beside them."""
    graph = hide(studio(120), ["composer", "actor"])[0]
    lines = n_triples(graph).replace("/film", "/Фильм-é").splitlines(keepends=True)
    extra = f'<{EX}actor1> <http://www.w3.org/2000/01/rdf-schema#label> "Zoë \\"Z\\""@en .\n'
    extra += f'<{EX}actor1> <{EX}actor> "text" .\n<{EX}actor1> <{EX}composer> _:b .\n'
    # A worker may come back to this module, and a second load would add a second blank node.
    if not server.select("SELECT ?s { GRAPH <urn:two> { ?s ?p ?o } } LIMIT 1"):
        server.load("".join(lines[: len(lines) * 2 // 3]), "urn:one")
        server.load("".join(lines[len(lines) // 3 :]) + extra, "urn:two")
    path = tmp_path_factory.mktemp("studios") / "graph.nt"
    path.write_text("".join(lines) + extra, encoding="utf-8")
    return path


@ENGINES
def test_rules_and_predictions(server, studios, engine, checkpoints):
    options = {"min_support": 20, **PAPER}
    found = sparqlmine.semantify(
        server.url, graphs=["<urn:one>", "<urn:two>"], engine=engine, **options
    )
    expected = sparqlmine.semantify(studios, **options)
    same(found, expected)
    assert found.summary.contents == expected.summary.contents
    assert not sparqlmine.verify(found.rules, server.url, graphs=["urn:one", "urn:two"]).differences
    assert not list(checkpoints.iterdir())


@ENGINES
@pytest.mark.parametrize(
    ("shape", "options"),
    [
        (museum, {"paths": "maker=crm:P108i_was_produced_by/crm:P14_carried_out_by"}),
        (wikidata, {"subject_class": "wd:Q486972"}),
    ],
)
def test_presets_paths_and_superclasses(server, tmp_path, engine, shape, options):
    graph = f"urn:{shape.__name__}:{engine}"
    server.load(as_n_triples(HEADER + shape()[0]), graph)
    options = {"min_head_size": 1, **options, **PAPER}
    found = sparqlmine.predict(server.url, graphs=graph, engine=engine, **options)
    same(found, sparqlmine.predict(write_turtle(tmp_path / "graph.ttl", shape()[0]), **options))


def test_classes_have_the_members_of_their_subclasses(server, tmp_path):
    """Through a cycle, a blank node, and more subclasses than one query can list."""
    text = """ex:a ex:knows ex:b . ex:a a ex:Cat, ex:Dog . ex:b a ex:Dog . ex:c a ex:Animal .
        ex:Cat rdfs:subClassOf [ rdfs:subClassOf ex:Pet ] . ex:Dog rdfs:subClassOf ex:Pet .
        ex:Pet rdfs:subClassOf ex:Animal . ex:Animal rdfs:subClassOf ex:Beast .
        ex:Beast rdfs:subClassOf ex:Animal ."""
    text += "".join(
        f" ex:e{n % 7} a ex:K{n} . ex:K{n} rdfs:subClassOf ex:Kind ." for n in range(510)
    )
    server.load(as_n_triples(HEADER + text), "urn:classes")
    graph = sparqlmine.open_graph(server.url, graphs="urn:classes")
    expected = sparqlmine.open_graph(write_turtle(tmp_path / "graph.ttl", text))
    assert not graph.in_memory
    assert graph.class_sizes == expected.class_sizes
    assert [graph.class_sizes[EX + name] for name in ("Pet", "Beast", "Kind")] == [2, 3, 7]
    assert graph.members(EX + "Pet") == [EX + "a", EX + "b"]


def test_the_reference_rules_of_codex(empty_server, shared):
    train = shared / "data/codex-s/train.tsv.gz"
    with gzip.open(train, "rt") as lines:
        facts = {tuple(f"urn:sparqlmine:name:{n}" for n in line.split()) for line in lines}
    empty_server.load(n_triples(facts), "urn:data")
    expected = list(sparqlmine.mine(train))
    for engine in ("index", "sparql"):
        found = sparqlmine.mine(empty_server.url, graphs="urn:data", engine=engine)
        assert list(found) == expected
        assert found.graph.sources.endpoint.requests < 500


def test_a_mistyped_graph_is_an_error(server):
    with pytest.raises(SparqlmineError, match="no graph <urn:typo>"):
        sparqlmine.mine(server.url, graphs="urn:typo")


def test_with_no_flags_neither_system_graphs_nor_our_predictions_are_read(empty_server, tmp_path):
    graph = hide(studio(120), ["composer"])[0]
    empty_server.load(n_triples(graph), "urn:data")
    expected = sparqlmine.semantify(write(tmp_path / "graph.nt", graph))
    expected.save(tmp_path / "predictions.ttl")
    sparqlmine.publish(
        tmp_path / "predictions.ttl", empty_server.update_url, output_graph="ex:ours"
    )
    found = sparqlmine.semantify(empty_server.url)
    same(found, expected)
    assert (found.run.scorer, found.summary.contents) == ("calibrated", expected.summary.contents)


def test_data_in_the_default_graph_beside_named_ones_needs_a_choice(empty_server):
    if isinstance(
        empty_server, Virtuoso
    ):  # its default graph is the union, and here holds only its own
        with pytest.raises(SparqlmineError, match="no triples but its own"):
            sparqlmine.mine(empty_server.url)
        return
    empty_server.load(n_triples(triples("a p b; b p a")), None)
    assert sparqlmine.open_graph(empty_server.url).contents.facts == 2
    empty_server.load(n_triples(triples("c p d")), "urn:named")
    with pytest.raises(SparqlmineError, match='`graphs="default"` or `graphs` IRI'):
        sparqlmine.mine(empty_server.url)
    assert sparqlmine.open_graph(empty_server.url, graphs="default").contents.facts == 2


def chain(relation, length):
    return n_triples(triples(";".join(f"{relation}{n} {relation} e{n}" for n in range(length))))


@pytest.mark.parametrize("named_first", [True, False])
def test_a_default_graph_that_is_the_union_is_read_whole_or_needs_a_choice(tmp_path, named_first):
    parts = [(chain("about", 300), "urn:data:meta"), (chain("spouse", 2), None)]
    with Oxigraph(tmp_path, union=True) as server:
        for part in parts if named_first else reversed(parts):
            server.load(*part)
        with pytest.raises(SparqlmineError, match='`graphs="default"`'):
            sparqlmine.open_graph(server.url)
        assert sparqlmine.open_graph(server.url, graphs="default").contents.facts == 302
        server.clear()
        server.load(chain("about", 30), "urn:data:meta")
        server.load(chain("spouse", 230), "urn:data:people")
        assert sparqlmine.open_graph(server.url).contents.facts == 260


def test_all_graphs_of_virtuoso_are_read_even_if_a_proxy_hides_its_name(empty_virtuoso):
    empty_virtuoso.load(chain("about", 30), "urn:data:meta")
    empty_virtuoso.load(chain("spouse", 230) + f'<{EX}e1> <{EX}age> "7" .', "urn:data:people")
    assert sparqlmine.open_graph(empty_virtuoso.url).contents.facts == 260
    with Relay(empty_virtuoso) as relay:
        assert sparqlmine.open_graph(relay.url).contents.facts == 260
        relay.interfere = lambda asked: Reply(504, b"") if "NOT EXISTS" in asked.text else None
        with pytest.raises(SparqlmineError, match=r"could not tell.*`graphs"):
            sparqlmine.open_graph(relay.url)


def test_an_invalid_iri_on_the_server_is_mended_and_never_enters_a_query(empty_virtuoso):
    text = n_triples(triples("s hint o; s r o; odd hint b; odd r c")).replace("odd", 'a"b^{c}')
    options = {"rules": "?x ex:hint ?y => ?x ex:r ?y", **PAPER}
    empty_virtuoso.load(text, "urn:data")
    (found,) = sparqlmine.predict(empty_virtuoso.url, engine="index", **options)
    assert (found.subject, found.known_values) == (EX + "a%22b%5E%7Bc%7D", (EX + "c",))
    with pytest.raises(SparqlmineError, match=r'invalid IRI.*engine="index"'):
        sparqlmine.predict(empty_virtuoso.url, engine="sparql", **options)


def test_under_a_low_cap_a_large_relation_takes_few_requests(running, monkeypatch):
    monkeypatch.setattr("sparqlmine.sources.endpoint.paging._BUCKET_ROWS", 2_000)
    graph = triples("; ".join(f"a{n} near b{n % 70}" for n in range(20_000)))
    server = running("virtuoso-100-rows")
    server.load(n_triples(graph), "urn:near")
    with sparqlmine.open_graph(server.url, graphs="urn:near") as opened:
        assert set(opened.read().pairs(EX + "near")) == {(s, o) for s, _, o in graph}
        assert opened.sources.endpoint.requests < 40
