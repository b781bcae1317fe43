"""Each way in which a server fails ends in the right answer or a clear error."""

import base64
import json
import random
import re
import threading
import time
from types import SimpleNamespace

import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.errors import RefusedError, TooHeavyError
from sparqlmine.sources.endpoint.client import Client
from sparqlmine.sources.endpoint.paging import Pager
from sparqlmine.sources.endpoint.requests import Connection
from tests.support.graphs import EX, hide, n_triples, store_of, towns, triples
from tests.support.in_process import run
from tests.support.relay import RESULTS, Relay, Reply
from tests.support.servers import Oxigraph

GRAPH = hide(towns(150), ["nationality"])[0]
EXPECTED = list(sparqlmine.mine(store_of(GRAPH)))
HUB = n_triples(triples(";".join(f"s{n} p o{n % 2}" for n in range(7000))))
HEAVY = f"SELECT (COUNT(*) AS ?n) {{ SELECT DISTINCT ?x ?y {{ ?x <{EX}p> ?z . ?y <{EX}p> ?z }} }}"
TEXT = {"Content-Type": "text/plain"}


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    with Oxigraph(tmp_path_factory.mktemp("real")) as server:
        server.load(n_triples(GRAPH), None)
        yield server


def rows_changed(request, change):
    results = json.loads(request.forward().body)
    results["results"]["bindings"] = change(results["results"]["bindings"])
    return Reply(body=json.dumps(results).encode())


def cut(ending):
    return lambda request: Reply(body=request.forward().body[:-30] + ending)


GIVING_UP = {
    "wikidata": cut(b"SPARQL-QUERY: queryStr=...\njava.util.concurrent.TimeoutException\n\tat x.y"),
    "blazegraph": lambda request: Reply(
        500,
        f"SPARQL-QUERY: queryStr={request.text}{' ' * 12_000}\nTimeoutException".encode(),
        TEXT,
    ),
    "fuseki": cut(b"##  Query cancelled due to timeout during execution   ##"),
    "qlever-in-mid-stream": cut(b"\n!!!!>># An error has occurred"),
    "qlever-429": lambda request: Reply(429, b"Operation timed out", TEXT),
    "neptune": lambda request: Reply(
        body=request.forward().body + b'{"code":"TimeLimitExceededException"}'
    ),
    "virtuoso-206": lambda request: Reply(206, rows_changed(request, lambda rows: rows[:1]).body),
    "virtuoso-flag": lambda request: Reply(
        200, rows_changed(request, lambda rows: []).body, RESULTS | {"X-SQL-State": "S1TAT"}
    ),
    "graphdb-empty": lambda request: rows_changed(request, lambda rows: []),
    "gateway": lambda request: Reply(504, b"<html>Gateway Time-out</html>", TEXT),
}


@pytest.fixture(scope="module")
def undisturbed():
    store = store_of(GRAPH)
    rules = sparqlmine.mine(store, standard_confidence=True, engine="index")
    return list(rules), list(sparqlmine.predict(store, scorer="max", engine="index"))


@pytest.mark.parametrize("failure", GIVING_UP)
def test_a_query_that_is_too_heavy_is_split(real, undisturbed, failure):
    def interfere(request):
        listed = re.search(r"VALUES \S+ \{([^}]*)\}", request.text)
        joins = request.text.count("?z") > 1 or "?kind" in request.text or "?loops" in request.text
        heavy = joins and (not listed or listed[1].count("<") > 60)
        return GIVING_UP[failure](request) if heavy else None

    with Relay(real, interfere) as relay:
        graph = sparqlmine.open_graph(relay.url)
        with graph:  # one checkpoint, so that the second run reuses the answers of the first
            found = sparqlmine.mine(graph, engine="sparql", standard_confidence=True)
            predicted = sparqlmine.predict(graph, engine="sparql", scorer="max")
    assert (list(found), list(predicted)) == undisturbed
    assert all(undisturbed)


def test_what_cannot_be_counted_is_named(real):
    def interfere(request):
        return (
            GIVING_UP["fuseki"](request)
            if "?_value" in request.text and "?z" in request.text
            else None
        )

    message = (
        r"Could not count the PCA body size of `.*=> \?x ex:nationality \?y`: even for <.*> alone"
    )
    with Relay(real, interfere) as relay, pytest.raises(SparqlmineError, match=message):
        sparqlmine.mine(relay.url, engine="sparql", heads="ex:nationality")


@pytest.mark.parametrize("kind", ["oxigraph", "virtuoso-timeout", "virtuoso-estimate"])
def test_real_servers_that_give_up_are_understood(request, tmp_path, kind):
    if kind == "oxigraph":
        server = Oxigraph(tmp_path / "server", seconds=1)
    else:
        limit = {"seconds": 2} if "timeout" in kind else {"cost": 1}
        server = request.getfixturevalue("virtuoso")(tmp_path / "server", **limit)
    with server:
        server.load(HUB, "urn:hub")
        with pytest.raises(TooHeavyError):
            Pager(Client(server.url, Connection()), ("urn:hub",)).count(HEAVY)


@pytest.mark.parametrize("engine", ["index", "sparql"])
@pytest.mark.parametrize("fault", ["cap", "unstable-order", "no-offset"])
def test_silently_cut_answers_are_paged_to_the_end(real, engine, fault):
    def interfere(request):
        page = re.search(r"OFFSET (\d+)$", request.text)
        if not page:
            return None
        if fault == "unstable-order" and "ORDER BY" not in request.text:
            return rows_changed(
                request, lambda rows: random.Random(page[1]).sample(rows, len(rows))[:40]
            )
        if fault == "no-offset" and page[1] != "0":
            return rows_changed(request, lambda rows: [])
        return rows_changed(request, lambda rows: rows[:40])

    with Relay(real, interfere) as relay:
        assert list(sparqlmine.mine(relay.url, engine=engine)) == EXPECTED != []


def test_rows_that_never_arrive_are_an_error(real):
    def interfere(request):
        return rows_changed(
            request, lambda rows: [row for row in rows if "person7" not in str(row)]
        )

    with (
        Relay(real, interfere) as relay,
        pytest.raises(
            SparqlmineError, match=r"Could not read the triples of .* counts \d+ rows but sends"
        ),
    ):
        sparqlmine.mine(relay.url, engine="index")


def test_data_that_changes_during_a_read_is_an_error(empty_oxigraph):
    def interfere(request):
        if f"?s <{EX}born> ?o" in request.text:
            empty_oxigraph.load(n_triples(triples("late born town1")), None)

    empty_oxigraph.load(n_triples(GRAPH), None)
    with (
        Relay(empty_oxigraph, interfere) as relay,
        pytest.raises(SparqlmineError, match="changed on"),
    ):
        sparqlmine.mine(relay.url, engine="index")


@pytest.mark.parametrize(
    "failure",
    [
        lambda request: Reply(503, b"busy", TEXT),
        lambda request: Reply(500, b"Virtuoso 40001 Error SR172: Transaction deadlocked", TEXT),
        lambda request: Reply(200, b'{"head":', RESULTS | {"Content-Length": 999}),
        cut(b""),
    ],
)
def test_passing_failures_are_retried_but_not_for_ever(real, failure):
    with Relay(real) as relay:
        relay.interfere = lambda request: failure(request) if len(relay.requests) % 7 == 1 else None
        assert list(sparqlmine.mine(relay.url, connections=1)) == EXPECTED
    with Relay(real, failure) as relay:
        with pytest.raises(SparqlmineError, match=re.escape(relay.url)):
            sparqlmine.mine(relay.url)
        assert len(relay.requests) == 3


@pytest.mark.parametrize(
    ("header", "wait"),
    [({"Retry-After": 7}, 7), ({}, 60), ({"Retry-After": "Thu, 01 Jan 2015 00:00:00 GMT"}, 0)],
)
def test_a_rate_limit_is_waited_out(real, monkeypatch, header, wait):
    pauses = []
    stopped = SimpleNamespace(sleep=pauses.append, monotonic=lambda: 0, time=time.time)
    monkeypatch.setattr("sparqlmine.sources.endpoint.client.time", stopped)
    with Relay(real) as relay:
        relay.interfere = lambda request: (
            Reply(429, b"slow down", TEXT | header) if len(relay.requests) == 1 else None
        )
        assert (
            len(Client(relay.url, Connection()).select("SELECT * { ?s ?p ?o } LIMIT 1").rows) == 1
        )
    assert max(pauses) == pytest.approx(wait, abs=0.1)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (
            Reply(200, b"<html>Please log in</html>", {"Content-Type": "text/html"}),
            "sent text/html, not SPARQL results",
        ),
        (Reply(200, b'{"error": "no"}'), "not SPARQL results"),
        (Reply(404, b"<h1>Not here</h1>", TEXT), "answered 404: Not here"),
        (Reply(403, b"", TEXT), "SPARQLMINE_CONTACT"),
        (Reply(401, b"", {"WWW-Authenticate": "Bearer"}), "SPARQLMINE_TOKEN"),
        (Reply(429, b"banned", TEXT | {"Retry-After": 86400}), "pause of 86400 s"),
    ],
)
def test_refusals_are_explained_and_not_repeated(real, reply, message):
    with Relay(real, lambda request: reply) as relay:
        assert message in run("mine", relay.url, status=1).stderr
        assert len(relay.requests) == 1


def test_a_server_that_never_answers_meets_a_deadline(real):
    done = threading.Event()
    with Relay(real, lambda request: done.wait() and None) as relay:
        with pytest.raises(SparqlmineError, match=r"within `timeout` 0\.2"):
            sparqlmine.mine(relay.url, timeout=0.2)
        done.set()


def test_a_good_guest(real, monkeypatch):
    monkeypatch.setenv("SPARQLMINE_CONTACT", "curator@example.org")
    lock, busy = threading.Lock(), [0, 0]

    def interfere(request):
        with lock:
            busy[0] += 1
            busy[1] = max(busy)
        time.sleep(0.005)
        with lock:
            busy[0] -= 1

    with Relay(real, interfere) as relay:
        sparqlmine.mine(relay.url, engine="sparql", jobs=8, parameters={"infer": "false"})
    assert busy[1] <= 2
    for request in relay.requests:
        assert re.fullmatch(
            r"sparqlmine/[\d.]+ \(curator@example.org\)", request.headers["User-Agent"]
        )
        assert request.fields["infer"] == ["false"]
        assert "timeout" not in request.fields
    with pytest.raises(SparqlmineError, match="timeout cannot be passed"):
        sparqlmine.mine(real.url, parameters="timeout=1000")


class TestCredentials:
    SECRET = "s3cret-value"

    @pytest.fixture(params=["basic", "bearer"])
    def authorization(self, request, monkeypatch):
        if request.param == "bearer":
            monkeypatch.setenv("SPARQLMINE_TOKEN", self.SECRET)
            return f"Bearer {self.SECRET}"
        monkeypatch.setenv("SPARQLMINE_USER", "curator")
        monkeypatch.setenv("SPARQLMINE_PASSWORD", self.SECRET)
        return "Basic " + base64.b64encode(f"curator:{self.SECRET}".encode()).decode()

    def guarded(self, authorization, then=lambda request: None):
        def interfere(request):
            if request.headers.get("Authorization") != authorization:
                return Reply(401, b"", {"WWW-Authenticate": 'Basic realm="any"'})
            return then(request)

        return interfere

    def test_they_are_sent_and_appear_nowhere(self, real, authorization, checkpoints):
        with Relay(real, self.guarded(authorization)) as relay:
            url = f"{relay.url}?key={self.SECRET}"
            shown = [
                run("predict", url, "--scorer", "max"),
                run("profile", url, "--param", f"k={self.SECRET}"),
            ]
            echo = Reply(500, f"bad {authorization} {self.SECRET}".encode(), TEXT)
            relay.interfere = self.guarded(
                authorization, lambda request: echo if "?a_back" in request.text else None
            )
            shown.append(run("mine", url, "--engine", "sparql", status=1))
        (kept,) = checkpoints.iterdir()
        text = (
            "".join(done.stdout + done.stderr for done in shown)
            + kept.name
            + kept.read_text("latin-1")
        )
        assert relay.url in shown[0].stdout
        assert self.SECRET not in text
        assert authorization.split()[1] not in text

    @pytest.mark.parametrize("status", [301, 302, 307, 308])
    def test_they_never_follow_a_redirect(self, real, authorization, status):
        with Relay(real) as elsewhere:
            moved = Reply(status, b"", {"Location": elsewhere.url})
            with (
                Relay(real, self.guarded(authorization, lambda request: moved)) as relay,
                pytest.raises(SparqlmineError, match=f"redirects to {elsewhere.url}"),
            ):
                sparqlmine.mine(relay.url)
        assert not elsewhere.requests

    def test_they_are_refused_in_a_url(self, real):
        done = run("mine", real.url.replace("//", f"//curator:{self.SECRET}@"), status=2)
        assert "SPARQLMINE_PASSWORD" in done.stderr
        assert self.SECRET not in done.stderr


@pytest.mark.parametrize("fault", ["refused", "row-lost", "cell-cut"])
def test_a_packed_answer_that_is_not_whole_is_paged(real, fault):
    def spoil(rows):
        cell = rows[0]["_all"]["value"]
        rows[0]["_all"]["value"] = cell.rpartition("|" if fault == "row-lost" else " ")[0]
        return rows

    def interfere(request):
        if "GROUP_CONCAT" not in request.text:
            return None
        return Reply(400, b"no", TEXT) if fault == "refused" else rows_changed(request, spoil)

    with Relay(real, interfere) as relay:
        assert list(sparqlmine.mine(relay.url, engine="sparql")) == EXPECTED != []
        assert any("?a_back" in r.text and "OFFSET" in r.text for r in relay.requests)


def test_a_word_in_an_echoed_query_is_not_taken_for_a_timeout(real):
    def interfere(request):
        return Reply(500, f"SPARQL-QUERY: queryStr={request.text}\nIllegalStateException".encode())

    with Relay(real, interfere) as relay, pytest.raises(RefusedError, match="IllegalState"):
        Client(relay.url, Connection()).select(f"SELECT ?timeout {{ <{EX}Memory_40001> ?p ?o }}")


@pytest.mark.parametrize("form", ["?_value", "?a_back", "?loops"])
def test_an_untested_server_that_counts_wrongly_is_caught(real, form):
    def one_more(rows):
        for row in rows:
            for name in row.keys() & {"n", "facts", "_all"}:
                row[name]["value"] = re.sub(
                    r"\d+$", lambda n: str(int(n[0]) + 1), row[name]["value"]
                )
        return rows

    def interfere(request):
        return rows_changed(request, one_more) if form in request.text else None

    with Relay(real, interfere) as relay:
        with pytest.raises(SparqlmineError, match=r'counts wrongly: .* `engine="index"'):
            sparqlmine.mine(relay.url, engine="sparql")
        assert list(sparqlmine.mine(relay.url)) == EXPECTED


def test_a_tested_server_is_not_compared(server, monkeypatch):
    monkeypatch.setattr("sparqlmine.counting.choice.cross_check", lambda *given: pytest.fail())
    server.load(n_triples(GRAPH), "urn:tested")
    assert list(sparqlmine.mine(server.url, graphs="urn:tested", engine="sparql")) == EXPECTED
