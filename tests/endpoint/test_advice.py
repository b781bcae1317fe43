"""What the summary says about well-known services. No request goes to any of them."""

import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.sources.endpoint.advice import notes_on
from sparqlmine.sources.endpoint.client import Client
from sparqlmine.sources.endpoint.requests import Connection
from tests.support.graphs import n_triples, towns
from tests.support.relay import Relay, Reply


def said(url):
    return " ".join(notes_on(Client(url, Connection())))


def test_wikidata_wants_a_contact_and_keeps_its_articles_elsewhere(monkeypatch):
    monkeypatch.delenv("SPARQLMINE_CONTACT", raising=False)
    assert "SPARQLMINE_CONTACT" in said("https://query.wikidata.org/sparql")
    assert not said("https://kb.example.org/sparql")
    monkeypatch.setenv("SPARQLMINE_CONTACT", "curator@example.org")
    assert said("https://query.wikidata.org/sparql").startswith("Wikidata's scholarly articles")
    assert not said("https://query-scholarly.wikidata.org/sparql")


def test_a_repository_may_serve_inferred_triples_unless_it_is_asked_not_to(empty_oxigraph):
    empty_oxigraph.load(n_triples(towns(20)), None)
    with Relay(empty_oxigraph) as relay:
        url = relay.url.replace("/sparql", "/repositories/kb")
        for parameters, is_told in [(None, True), ("infer=false", False)]:
            notes = sparqlmine.mine(url, parameters=parameters).summary.notes
            assert any("infer=false" in note for note in notes) == is_told


def test_a_throttled_client_is_told_to_give_a_contact(empty_oxigraph, monkeypatch):
    monkeypatch.delenv("SPARQLMINE_CONTACT", raising=False)
    throttled = Reply(429, b"", {"Retry-After": "3600"})
    with (
        Relay(empty_oxigraph, lambda request: throttled) as relay,
        pytest.raises(SparqlmineError, match="SPARQLMINE_CONTACT"),
    ):
        sparqlmine.mine(relay.url)
