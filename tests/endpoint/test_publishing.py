import signal
import subprocess
import sys

import pytest
from pyoxigraph import Store

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.sources.endpoint.client import Client
from tests.support.graphs import CITIES, EX, hide, n_triples, store_of, studio, triples
from tests.support.in_process import run
from tests.support.relay import Relay, Reply
from tests.support.servers import as_n_triples

GRAPH = "urn:sparqlmine:predictions:semantify"
LABEL = 'Zoë "} ; DROP ALL ; #\\u0022\n'
KILLED_BEFORE_THE_MOVE = """
import signal, sys, sparqlmine
from sparqlmine.sources.endpoint.client import Client

def update(client, text, send=Client.update, **options):
    if "MOVE" in text:
        signal.raise_signal(signal.SIGKILL)
    send(client, text, **options)

Client.update = update
sparqlmine.publish(*sys.argv[1:])
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """An old file of a few predictions, and a new one that needs many batches."""
    folder = tmp_path_factory.mktemp("files")
    (folder / "label.ttl").write_text(
        f'<{EX}Linz> <http://www.w3.org/2000/01/rdf-schema#label> """{LABEL.replace(chr(92), chr(92) * 2)}""" .',
        "utf-8",
    )
    old = sparqlmine.semantify([CITIES, folder / "label.ttl"])
    new = sparqlmine.semantify(
        store_of(hide(studio(300), ["actor"])[0]), scorer="max", min_confidence=0, top=60
    )
    old.save(folder / "old.ttl")
    new.save(folder / "new.ttl")
    return folder / "old.ttl", len(old), folder / "new.ttl", len(new)


def held(server, graph=GRAPH):
    text = f"SELECT (COUNT(*) AS ?n) {{ GRAPH <{graph}> {{ ?s <urn:sparqlmine:vocab:confidence> ?c }} }}"
    return int(server.select(text)[0][0])


def test_a_rerun_replaces_the_old_predictions(empty_server, files):
    old, old_count, new, new_count = files
    for path, count in ((new, new_count), (old, old_count), (old, old_count)):
        assert sparqlmine.publish(path, empty_server.update_url) == GRAPH
        assert held(empty_server) == count
    labels = empty_server.select(
        f"SELECT ?l {{ GRAPH ?g {{ <{EX}Linz> <urn:sparqlmine:vocab:label> ?l }} }}"
    )
    assert labels == [[LABEL]]


def test_write_back_from_the_command_line(empty_server):
    empty_server.load(as_n_triples(CITIES.read_text("utf-8")), "urn:data")
    run("semantify", empty_server.url, "--write-back", "--update-url", empty_server.update_url)
    assert held(empty_server) == len(sparqlmine.semantify(CITIES))
    refused = run(
        "semantify", empty_server.url, "--write-back", "--output-graph", "urn:data", status=1
    )
    assert "did not write" in refused.stderr


def test_a_note_on_one_of_our_predictions_is_not_cleared(empty_server, files):
    empty_server.load(f"<urn:sparqlmine:prediction:1> <{EX}checkedBy> <{EX}me> .\n", GRAPH)
    with pytest.raises(SparqlmineError, match="did not write"):
        sparqlmine.publish(files[0], empty_server.update_url)
    assert empty_server.select(f"SELECT ?o {{ GRAPH <{GRAPH}> {{ ?s ?p ?o }} }}") == [[EX + "me"]]


def test_a_server_killed_during_a_write_keeps_the_old_predictions(empty_server, files, monkeypatch):
    old, old_count, new, new_count = files
    sparqlmine.publish(old, empty_server.update_url)
    update, sent = Client.update, []

    def dying(client, text, **options):
        sent.append(text)
        if len(sent) == 3:
            empty_server.kill()
        update(client, text, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Client, "update", dying)
        with pytest.raises(SparqlmineError, match="connection"):
            sparqlmine.publish(new, empty_server.update_url)
    empty_server.start()
    assert held(empty_server) == old_count
    sparqlmine.publish(new, empty_server.update_url)
    assert held(empty_server) == new_count


def test_sparqlmine_killed_during_a_write_leaves_the_old_predictions(empty_server, files):
    old, old_count, new, new_count = files
    sparqlmine.publish(old, empty_server.update_url)
    staged = 'SELECT ?g { GRAPH ?g { ?s a <urn:sparqlmine:vocab:Run> } FILTER(CONTAINS(STR(?g), "staging")) }'
    command = [sys.executable, "-c", KILLED_BEFORE_THE_MOVE, new, empty_server.update_url]
    assert subprocess.call(command) == -signal.SIGKILL
    assert empty_server.select(staged)
    assert held(empty_server) == old_count
    sparqlmine.publish(new, empty_server.update_url)
    assert (held(empty_server), empty_server.select(staged)) == (new_count, [])


@pytest.mark.parametrize(
    ("step", "failure", "message", "survivor"),
    [
        ("INSERT", lambda request: Reply(204), "were sent, but", 1),
        (
            "MOVE",
            lambda request: Reply(500, b"SR325: transaction log is too large"),
            "raise --min-confidence",
            1,
        ),
        ("MOVE", lambda request: request.forward() and Reply(502), "old predictions or the new", 3),
    ],
)
def test_lost_batches_and_failed_moves(empty_oxigraph, files, step, failure, message, survivor):
    with Relay(empty_oxigraph) as relay:
        sparqlmine.publish(files[0], relay.url)
        relay.interfere = lambda request: (
            failure(request) if request.text.startswith(step) else None
        )
        with pytest.raises(SparqlmineError, match=message):
            sparqlmine.publish(files[2], relay.url)
        assert held(empty_oxigraph) == files[survivor]


def test_virtuoso_needs_the_right_password_but_not_its_update_url(
    empty_virtuoso, files, monkeypatch
):
    with pytest.raises(SparqlmineError, match="sparql-auth refused access"):
        sparqlmine.publish(files[0], empty_virtuoso.url)
    monkeypatch.setenv("SPARQLMINE_USER", "dba")
    monkeypatch.setenv("SPARQLMINE_PASSWORD", "mistyped")
    with pytest.raises(SparqlmineError, match="refused access"):
        sparqlmine.publish(files[0], empty_virtuoso.update_url)
    monkeypatch.setenv("SPARQLMINE_PASSWORD", "dba")
    sparqlmine.publish(files[0], empty_virtuoso.url)
    assert held(empty_virtuoso) == files[1]


def test_publishing_to_a_store_and_only_predictions(tmp_path, files):
    store = Store()
    sparqlmine.publish(files[0], store)
    assert [graph.value for graph in store.named_graphs()] == [GRAPH]
    (tmp_path / "mixed.ttl").write_text(
        files[0].read_text("utf-8") + n_triples(triples("a p b")), "utf-8"
    )
    with pytest.raises(SparqlmineError, match="which is no prediction"):
        sparqlmine.publish(tmp_path / "mixed.ttl", store)


def test_only_a_store_is_published_to(tmp_path, files):
    with pytest.raises(SparqlmineError, match="is not a store"):
        sparqlmine.publish(files[0], tmp_path / "mistyped/store")
    assert not (tmp_path / "mistyped").exists()


def test_a_move_that_fails_in_silence_is_noticed_though_the_sizes_agree(empty_oxigraph, files):
    with Relay(empty_oxigraph) as relay:
        sparqlmine.publish(files[0], relay.url)
        relay.interfere = lambda request: Reply(204) if request.text.startswith("MOVE") else None
        with pytest.raises(SparqlmineError, match="did not carry it out"):
            sparqlmine.publish(files[0], relay.url)
    assert not any("MOVE SILENT" in request.text for request in relay.requests)


@pytest.mark.parametrize(
    ("queries", "updates"),
    [
        ("/ds/sparql", "/ds/update"),
        ("/ds/query", "/ds/update"),
        ("/ds", "/ds"),
        ("/repositories/kb", "/repositories/kb/statements"),
        ("/blazegraph/sparql", "/blazegraph/sparql"),
    ],
)
def test_either_url_of_a_database_leads_to_the_other(empty_oxigraph, files, queries, updates):
    def interfere(request):
        right = updates if "update" in request.fields else queries
        return None if request.path == f"{right}?key=1" else Reply(400, b"Not for this service")

    with Relay(empty_oxigraph, interfere) as relay:
        for number, path in enumerate((queries, updates)):
            url = relay.url.replace("/sparql", f"{path}?key=1")
            graph = sparqlmine.publish(files[0], url, output_graph=f"ex:g{number}")
            assert held(empty_oxigraph, graph) == files[1]
