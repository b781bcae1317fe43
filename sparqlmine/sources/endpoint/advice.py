"""What a user should know about the service behind an endpoint's URL."""

import re
from urllib.parse import urlsplit

from sparqlmine.sources.endpoint.client import Client

_WIKIMEDIA = re.compile(r"(.*\.)?(wikidata|wikimedia)\.org")
_WIKIDATA_MAIN_GRAPH = ("query.wikidata.org", "query-main.wikidata.org")


def notes_on(client: Client) -> list[str]:
    """The notes for the summary of a run on this endpoint."""
    return [*_contact(client), *missing_parts(client), *_inference(client)]


def missing_parts(client: Client) -> list[str]:
    """What users expect at this endpoint, although it is at another."""
    if urlsplit(client.url).hostname not in _WIKIDATA_MAIN_GRAPH:
        return []
    return [
        "Wikidata's scholarly articles are not at this endpoint, but at "
        "https://query-scholarly.wikidata.org/sparql."
    ]


def _contact(client: Client) -> list[str]:
    if not (client.is_anonymous and _WIKIMEDIA.fullmatch(urlsplit(client.url).hostname or "")):
        return []
    return [
        "Wikimedia throttles clients that give no contact. "
        "Set SPARQLMINE_CONTACT to your email address."
    ]


def _inference(client: Client) -> list[str]:
    """GraphDB and RDF4J are known by the form of their URLs, which a proxy seldom changes."""
    is_repository = re.search("/repositories/[^/]+/?$", urlsplit(client.url).path)
    if "infer" in client.parameter_names or not (is_repository or "GraphDB" in client.server):
        return []
    return [
        "GraphDB and RDF4J serve inferred triples as facts, so rules may only restate the "
        "ontology. To read what was stated, give --param infer=false."
    ]
