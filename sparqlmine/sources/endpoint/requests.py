"""Builds an endpoint's HTTP requests with SPARQLWrapper, and holds the credentials for them.

SPARQLWrapper does not send them: it follows redirects with the credentials, takes a partial answer
for a whole one, and installs its Digest handler for the whole process.
"""

from __future__ import annotations

import base64
import copy
import os
import re
import sys
import urllib.request
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from sparqlmine.errors import UsageError
from sparqlmine.terms.names import is_iri
from sparqlmine.version import VERSION

if TYPE_CHECKING:
    from SPARQLWrapper import SPARQLWrapper
    from typing_extensions import TypeIs

_GRAPH = "default-graph-uri"
_RESERVED = ("query", "update", "timeout", _GRAPH, "named-graph-uri")
_NO_CONTACT = "a rule miner for RDF"
_SHORTEST_SECRET = 8  # of parameters and headers, most of which are short and no secret


@dataclass(frozen=True)
class Connection:
    parameters: tuple[tuple[str, str], ...] = ()
    timeout: float = 300
    connections: int = 2
    graphs: tuple[str, ...] = ()
    """The default graphs of the user's SPARQLWrapper."""
    wrapper: SPARQLWrapper | None = field(default=None, repr=False)

    def with_wrapper(self, wrapper: SPARQLWrapper) -> Connection:
        """Take over a copy of a user's SPARQLWrapper. A timeout that was given here is kept."""
        copied = _copied(wrapper)
        graphs = tuple(map(str, copied.parameters.pop(_GRAPH, ())))
        if not all(map(is_iri, graphs)):
            raise UsageError("A default graph of the SPARQLWrapper is no IRI. Write it in full.")
        timeout = copied.timeout if copied.timeout and self.timeout == Connection.timeout else None
        return replace(self, timeout=timeout or self.timeout, graphs=graphs, wrapper=copied)


def is_url(text: object) -> bool:
    return isinstance(text, str) and text.lower().startswith(("http://", "https://"))


def is_wrapper(source: object) -> TypeIs[SPARQLWrapper]:
    """Avoids the slow import: if the package is not loaded, the source cannot be one."""
    package = sys.modules.get("SPARQLWrapper")
    return package is not None and isinstance(source, package.SPARQLWrapper)


def shown(url: str) -> str:
    """The URL without the parts that may hold a secret."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "an invalid URL"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn a POST into a GET without the query, and take credentials elsewhere."""

    def redirect_request(self, *arguments: Any, **keywords: Any) -> None:
        return None


class Requests:
    """Makes the requests for one URL: form-encoded POSTs that ask for JSON."""

    def __init__(self, url: str, connection: Connection) -> None:
        from SPARQLWrapper import DIGEST, POST, URLENCODED

        _check_url(url)
        self._url = url
        self._wrapper = wrapper = _wrapper_for(url, connection.wrapper)
        for name, value in connection.parameters:
            wrapper.parameters.setdefault(name, []).append(value)
        given = parse_qsl(urlsplit(url).query)
        given += [(name, value) for name, values in wrapper.parameters.items() for value in values]
        self.parameter_names = [name for name, _ in given]
        self.is_anonymous = wrapper.agent.endswith(f"({_NO_CONTACT})")
        if taken := [name for name in self.parameter_names if name in _RESERVED]:
            # With timeout=, Virtuoso answers a slow COUNT with a number that is too small.
            raise UsageError(
                f"The parameter {taken[0]} cannot be passed. Use --graph or --timeout."
            )
        self.user = wrapper.user or _setting("USER")
        self._password = (wrapper.passwd or "") if wrapper.user else _setting("PASSWORD")
        if not re.fullmatch("[!-~]*", token := _setting("TOKEN")):
            raise UsageError(
                "SPARQLMINE_TOKEN has a space or an odd character. Set it to the token alone."
            )
        headers = {name.title(): value for name, value in wrapper.customHttpHeaders.items()}
        words = [value for _, value in given] + " ".join(headers.values()).split()
        basic = base64.b64encode(f"{self.user}:{self._password}".encode()).decode()
        self.secrets = [secret for secret in (self._password, token, basic) if secret]
        self.secrets += [word for word in words if len(word) >= _SHORTEST_SECRET]
        if token and not wrapper.user:
            headers.setdefault("Authorization", f"Bearer {token}")
        headers.pop("Content-Type", None)
        wrapper.customHttpHeaders = headers | {"Accept": "application/sparql-results+json"}
        if wrapper.http_auth == DIGEST:  # left to `opener`
            wrapper.setCredentials(None, None)
        wrapper.setMethod(POST)
        wrapper.setRequestMethod(URLENCODED)
        wrapper.setOnlyConneg(True)
        wrapper.setReturnFormat("json")

    def query(self, text: str, graphs: tuple[str, ...]) -> urllib.request.Request:
        return self._built(text, "SELECT", graphs)

    def update(self, text: str) -> urllib.request.Request:
        return self._built(text, "INSERT", ())

    def opener(self) -> urllib.request.OpenerDirector:
        """One for each request, since the handlers keep state."""
        if not self.user:
            return urllib.request.build_opener(_NoRedirects)
        passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
        passwords.add_password(None, self._url, self.user, self._password)
        schemes = urllib.request.HTTPDigestAuthHandler, urllib.request.HTTPBasicAuthHandler
        return urllib.request.build_opener(_NoRedirects, *(scheme(passwords) for scheme in schemes))

    def _built(self, text: str, form: str, graphs: tuple[str, ...]) -> urllib.request.Request:
        wrapper = _copied(self._wrapper)  # it keeps the request's state, and threads share ours
        # `setQuery` would guess the form from the text, and can take a query for an update.
        wrapper.queryString, wrapper.queryType = text, form
        for graph in graphs:
            wrapper.addDefaultGraph(graph)
        return wrapper._createRequest()


def _wrapper_for(url: str, configured: SPARQLWrapper | None) -> SPARQLWrapper:
    """A user's credentials, headers and parameters go only to the servers they were set for."""
    from SPARQLWrapper import SPARQLWrapper, __agent__

    own_urls = (configured.endpoint, configured.updateEndpoint) if configured else ()
    is_own = urlsplit(url)[:2] in [urlsplit(own_url)[:2] for own_url in own_urls]
    wrapper = _copied(configured) if configured and is_own else SPARQLWrapper(url)
    wrapper.endpoint = wrapper.updateEndpoint = url
    if wrapper.agent == __agent__:  # which Wikidata has been known to refuse
        contact = re.sub("[^ -~]", "", _setting("CONTACT")) or _NO_CONTACT
        wrapper.agent = f"sparqlmine/{VERSION} ({contact})"
    return wrapper


def _copied(wrapper: SPARQLWrapper) -> SPARQLWrapper:
    copied = copy.copy(wrapper)
    copied.parameters = {name: list(values) for name, values in wrapper.parameters.items()}
    copied.customHttpHeaders = dict(wrapper.customHttpHeaders)
    return copied


def _setting(name: str) -> str:
    return os.environ.get(f"SPARQLMINE_{name}", "").strip("\r\n")


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = is_url(url) and parts.hostname and parts.port != 0 and re.fullmatch("[!-~]+", url)
    except ValueError:
        valid = False
    if not valid:
        raise UsageError("That is not a valid URL. Write one like https://example.org/sparql")
    if "@" in parts.netloc:
        raise UsageError(
            "A URL must not hold credentials. Set SPARQLMINE_USER and SPARQLMINE_PASSWORD."
        )
