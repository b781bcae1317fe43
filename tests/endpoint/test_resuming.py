import subprocess
import time

import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.commands import COMMAND
from tests.support.graphs import n_triples, store_of, towns, triples
from tests.support.relay import Relay, Reply

GRAPH = towns(300)
LAST_STEP = "?place"


def was_asked(relay, text):
    return any(text in request.text for request in relay.requests)


def says_resumed(result):
    return any(note.startswith("Resumed") for note in result.summary.notes)


@pytest.mark.parametrize("engine", ["index", "sparql"])
@pytest.mark.parametrize("victim", ["server", "sparqlmine"])
def test_a_read_that_is_killed_resumes(empty_server, checkpoints, tmp_path, engine, victim):
    empty_server.load(n_triples(GRAPH), "urn:data")
    first, fatal = ("born> ?o", "/in> ?o") if engine == "index" else ("?loops", LAST_STEP)

    def interfere(request):
        if fatal not in request.text:
            return None
        (empty_server if victim == "server" else process).kill()
        return Reply(500, b"gone")

    with Relay(empty_server, interfere) as relay:
        command = [
            *COMMAND,
            "mine",
            relay.url,
            "--engine",
            engine,
            "--connections",
            "1",
            "-o",
            tmp_path / "rules.tsv",
        ]
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        assert process.wait() != 0
        assert not (tmp_path / "rules.tsv").exists()
        assert was_asked(relay, first)
        if victim == "server":
            with pytest.raises(SparqlmineError, match=r"connection to .* failed"):
                sparqlmine.mine(empty_server.url)
            empty_server.start()
        relay.interfere, relay.requests[:] = lambda request: None, []
        resumed = sparqlmine.mine(relay.url, engine=engine)
        assert list(resumed) == list(sparqlmine.mine(store_of(GRAPH)))
        assert says_resumed(resumed)
        assert not was_asked(relay, first)
    assert not list(checkpoints.iterdir())


def test_a_run_that_ends_on_a_typo_leaves_no_checkpoint(empty_oxigraph, checkpoints):
    empty_oxigraph.load(n_triples(GRAPH), None)
    with pytest.raises(SparqlmineError, match="no relation"):
        sparqlmine.mine(empty_oxigraph.url, heads="ex:nationalty")
    assert not list(checkpoints.iterdir())


def test_another_command_sees_data_that_was_corrected_after_an_interruption(empty_oxigraph):
    """The correction leaves the number of each predicate's triples as it was."""
    server = empty_oxigraph
    wrong = triples("late born town1; late nationality country2")
    right = triples("late born town2; late nationality country2")
    server.load(n_triples(GRAPH | wrong), None)
    with Relay(server) as relay:
        relay.interfere = lambda request: Reply(500, b"no") if "/in> ?o" in request.text else None
        with pytest.raises(SparqlmineError):
            sparqlmine.mine(relay.url, engine="index", connections=1)
        assert was_asked(relay, "born> ?o")
        server.clear()
        server.load(n_triples(GRAPH | right), None)
        relay.interfere = lambda request: None
        found = sparqlmine.mine(relay.url, engine="index", min_pca=0.2)
    assert list(found) == list(sparqlmine.mine(store_of(GRAPH | right), min_pca=0.2))
    assert list(found) != list(sparqlmine.mine(store_of(GRAPH | wrong), min_pca=0.2))
    assert not says_resumed(found)


@pytest.mark.parametrize("cause", ["a-count-changes", "a-day-passes"])
def test_a_stale_checkpoint_is_discarded(empty_oxigraph, monkeypatch, cause):
    server = empty_oxigraph
    with Relay(server) as relay:
        server.load(n_triples(GRAPH), None)
        relay.interfere = lambda request: Reply(500, b"no") if LAST_STEP in request.text else None
        with pytest.raises(SparqlmineError):
            sparqlmine.mine(relay.url, engine="sparql", jobs=1)
        more = (
            triples("late born town1; late nationality country1")
            if cause == "a-count-changes"
            else set()
        )
        server.load(n_triples(more), None)
        later = time.time() + 86_401 * (not more)
        monkeypatch.setattr("sparqlmine.sources.endpoint.checkpoint.time.time", lambda: later)
        relay.interfere, relay.requests[:] = lambda request: None, []
        assert list(sparqlmine.mine(relay.url, engine="sparql")) == list(
            sparqlmine.mine(store_of(GRAPH | more))
        )
        assert was_asked(relay, "?loops")
