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
        assert list(sparqlmine.mine(relay.url, engine=engine)) == list(
            sparqlmine.mine(store_of(GRAPH))
        )
        assert not was_asked(relay, first)
    assert not list(checkpoints.iterdir())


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
