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


@pytest.fixture(scope="module", params=["oxigraph", "virtuoso", "virtuoso-100-rows"])
def server(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    if request.param == "oxigraph":
        chosen = Oxigraph(folder)
    else:
        chosen = request.getfixturevalue("virtuoso")(
            folder, rows=100 if "100" in request.param else 10_000
        )
    with chosen:
        yield chosen


@pytest.fixture(params=["oxigraph", "virtuoso"])
def empty_server(request, tmp_path, monkeypatch):
    """A server of the test's own, with the right to write."""
    kind = Oxigraph if request.param == "oxigraph" else request.getfixturevalue("virtuoso")
    monkeypatch.setenv("SPARQLMINE_USER", "dba")
    monkeypatch.setenv("SPARQLMINE_PASSWORD", "dba")
    with kind(tmp_path / "server") as chosen:
        yield chosen
