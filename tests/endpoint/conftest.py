from contextlib import ExitStack
from functools import cache

import pytest

from tests.support.servers import Oxigraph, Virtuoso, virtuoso_programs


@pytest.fixture(autouse=True)
def checkpoints(tmp_path, monkeypatch):
    """Each test has its own checkpoints, no credentials, and retries that hardly wait."""
    monkeypatch.setenv("SPARQLMINE_CACHE", str(tmp_path / "checkpoints"))
    for name in ("USER", "PASSWORD", "TOKEN"):
        monkeypatch.delenv(f"SPARQLMINE_{name}", raising=False)
    monkeypatch.setattr("sparqlmine.sources.endpoint.client.BACK_OFF", (0.01, 0.02))
    return tmp_path / "checkpoints"


@pytest.fixture(scope="session")
def virtuoso():
    if not virtuoso_programs():
        pytest.skip("Virtuoso is not installed: apt-get install virtuoso-opensource-7-bin")
    return Virtuoso


@pytest.fixture(scope="session")
def running(request, tmp_path_factory):
    """Gives the server of a kind and purpose, which is started once and shared by all tests."""

    @cache
    def server_of(kind, purpose="reading"):
        folder = tmp_path_factory.mktemp("server")
        if kind == "oxigraph":
            return stack.enter_context(Oxigraph(folder))
        rows = 100 if kind == "virtuoso-100-rows" else 10_000
        return stack.enter_context(request.getfixturevalue("virtuoso")(folder, rows=rows))

    with ExitStack() as stack:
        yield server_of


@pytest.fixture(scope="module", params=["oxigraph", "virtuoso-100-rows"])
def server(request, running):
    """Other tests have data on it too, so each names its own graphs."""
    return running(request.param)


@pytest.fixture(params=["oxigraph", "virtuoso"])
def empty_server(request, running, monkeypatch):
    """A server with no data, and the right to write."""
    monkeypatch.setenv("SPARQLMINE_USER", "dba")
    monkeypatch.setenv("SPARQLMINE_PASSWORD", "dba")
    return running(request.param, "writing").emptied()


@pytest.fixture
def empty_oxigraph(running):
    return running("oxigraph", "writing").emptied()


@pytest.fixture
def empty_virtuoso(running):
    return running("virtuoso", "writing").emptied()
