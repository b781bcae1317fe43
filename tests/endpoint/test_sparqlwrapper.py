"""A user's own SPARQLWrapper as a source and as a target."""

import base64
import urllib.request

import pytest
from SPARQLWrapper import DIGEST, SPARQLWrapper

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.graphs import CITIES, n_triples, triples
from tests.support.relay import Relay, Reply
from tests.support.servers import as_n_triples

DATA = as_n_triples(CITIES.read_text("utf-8"))
SECRET = "s3cret-value"


def test_its_graph_credentials_headers_and_parameters_are_used(empty_oxigraph):
    empty_oxigraph.load(DATA, "urn:data")
    empty_oxigraph.load(n_triples(triples("a p b")), "urn:other")
    with Relay(empty_oxigraph) as relay:
        wrapper = SPARQLWrapper(relay.url, defaultGraph="urn:data", agent="museum/1.0")
        wrapper.setCredentials("curator", SECRET)
        wrapper.addCustomHttpHeader("X-Api-Key", "key-12345678")
        wrapper.addParameter("infer", "false")
        before = str(wrapper)
        found = sparqlmine.semantify(wrapper)
        relay.interfere = lambda request: Reply(500, f"bad {SECRET} key-12345678".encode())
        with pytest.raises(SparqlmineError, match=r"bad \*\*\* \*\*\*"):
            sparqlmine.mine(wrapper)
    expected = sparqlmine.semantify(CITIES)
    assert (list(found), found.summary.contents) == (list(expected), expected.summary.contents)
    assert str(wrapper) == before
    basic = "Basic " + base64.b64encode(f"curator:{SECRET}".encode()).decode()
    for request in relay.requests:
        sent = [request.headers[name] for name in ("Authorization", "User-Agent", "X-Api-Key")]
        assert sent == [basic, "museum/1.0", "key-12345678"]
        assert request.fields.keys() <= {"query", "infer", "default-graph-uri"}


def test_predictions_go_to_its_update_url_with_digest(empty_virtuoso, tmp_path):
    empty_virtuoso.load(DATA, "urn:data")
    wrapper = SPARQLWrapper(empty_virtuoso.url, empty_virtuoso.update_url)
    wrapper.setHTTPAuth(DIGEST)
    wrapper.setCredentials("dba", "dba")
    opener = urllib.request._opener
    found = sparqlmine.semantify(wrapper)
    found.save(tmp_path / "predictions.ttl")
    published = sparqlmine.publish(tmp_path / "predictions.ttl", wrapper, output_graph="ex:copy")
    for graph in (found.write_back(), published):
        text = f"SELECT ?s {{ GRAPH <{graph}> {{ ?s <urn:sparqlmine:vocab:confidence> ?c }} }}"
        assert len(empty_virtuoso.select(text)) == len(found) > 0
    assert urllib.request._opener is opener


def test_its_credentials_reach_no_other_server(empty_oxigraph):
    empty_oxigraph.load(DATA, None)
    with Relay(empty_oxigraph) as own, Relay(empty_oxigraph) as other:
        wrapper = SPARQLWrapper(own.url)
        wrapper.setCredentials("curator", SECRET)
        sparqlmine.semantify(wrapper).write_back(other.url)
        written = len(other.requests)
        own.interfere = lambda request: Reply(302, b"", {"Location": other.url})
        with pytest.raises(SparqlmineError, match="redirects to"):
            sparqlmine.mine(wrapper)
    assert len(other.requests) == written > 0
    assert not any("Authorization" in request.headers for request in other.requests)


def test_a_parameter_that_spoils_counts_is_refused(empty_oxigraph):
    wrapper = SPARQLWrapper(empty_oxigraph.url)
    wrapper.addParameter("timeout", "1000")
    with pytest.raises(SparqlmineError, match="timeout cannot be passed"):
        sparqlmine.mine(wrapper)
