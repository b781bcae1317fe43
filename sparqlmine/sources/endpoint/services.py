"""Finds a database's URL for updates from its URL for queries, and the other way round."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from sparqlmine.errors import RefusedError
from sparqlmine.sources.endpoint.client import Client
from sparqlmine.sources.endpoint.requests import Connection

Result = TypeVar("Result")


def update_urls(url: str) -> list[str]:
    """The URLs that may take the updates of the database at `url`, the likeliest first."""
    path = _path(url)
    if re.search("/repositories/[^/]+$", path):  # RDF4J and GraphDB
        return [_at(url, f"{path}/statements"), url]
    stem, _, last = path.rpartition("/")
    if last == "query":  # Oxigraph and Fuseki
        return [_at(url, f"{stem}/update"), url]
    if last == "sparql":  # Blazegraph takes updates there, but Fuseki and Virtuoso do not
        return [url, _at(url, f"{stem}/update"), _at(url, f"{stem}/sparql-auth")]
    return [url]


def query_urls(url: str) -> list[str]:
    """The URLs that may answer queries on the database at `url`, the likeliest first."""
    stem, _, last = _path(url).rpartition("/")
    if last == "statements":
        return [_at(url, stem), url]
    if last == "update":
        return [_at(url, f"{stem}/query"), _at(url, f"{stem}/sparql"), _at(url, stem), url]
    return [url]


def _path(url: str) -> str:
    """The URL up to its parameters. A host name alone is left with a slash, as an empty path."""
    path = url.partition("?")[0].rstrip("/")
    return path if path.count("/") > 2 else path + "/"


def _at(url: str, path: str) -> str:
    return path + "".join(url.partition("?")[1:])


class Service:
    """Sends the first request to several URLs in turn, and the rest to the one that took it."""

    def __init__(self, urls: Sequence[str], connection: Connection) -> None:
        self._clients = [Client(url, connection) for url in urls]

    def call(self, request: Callable[[Client], Result]) -> Result:
        refusals = []
        for client in self._clients:
            try:
                result = request(client)
            except RefusedError as error:
                refusals.append(error)
            else:
                self._clients = [client]
                return result
        raise refusals[0]
