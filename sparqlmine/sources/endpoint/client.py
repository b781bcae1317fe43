"""HTTP requests to an endpoint: polite, bounded in time, and careful with credentials."""

import base64
import json
import os
import re
import threading
import time
import urllib.request
from dataclasses import dataclass
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from sparqlmine.errors import EndpointError, RefusedError, TooHeavyError, UsageError
from sparqlmine.version import VERSION

Parameters = tuple[tuple[str, str], ...]

BACK_OFF = (1.0, 2.0, 4.0, 8.0)
"""The seconds before each retry."""
RATE_LIMIT_WAIT = 60.0
LONGEST_WAIT = 600
MAX_ANSWER_BYTES = 1 << 30

_RESULTS = "application/sparql-results+json"
# What Virtuoso, Oxigraph, Blazegraph, Fuseki and QLever say when they give up on a query.
_GAVE_UP = re.compile(
    r"S1TAT|S1T00|SR171|estimated execution time|time(d| )? ?(out|limit)|cancell?ed|memory|!!!!>>#",
    re.IGNORECASE,
)
_OURS = ("query", "update", "timeout", "default-graph-uri", "named-graph-uri")


class Answer(NamedTuple):
    variables: list[str]
    rows: list[list[str]]
    """Each value starts with its kind: < for an IRI, _ for a blank node and " for a literal."""


@dataclass(frozen=True)
class Connection:
    parameters: Parameters = ()
    timeout: float = 300
    connections: int = 2

    def __post_init__(self) -> None:
        if not 0 < self.timeout < 1e6 or self.connections < 1:
            raise UsageError("--timeout and --connections must be above 0.")


def is_url(text: object) -> bool:
    return isinstance(text, str) and text.lower().startswith(("http://", "https://"))


def shown(url: str) -> str:
    """The URL without the parts that may hold a secret."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


class _PassingError(EndpointError):
    """A failure that may be over in a moment."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn a POST into a GET without the query, and take credentials elsewhere."""

    def redirect_request(self, *arguments: Any, **keywords: Any) -> None:
        return None


class Client:
    def __init__(self, url: str, connection: Connection) -> None:
        try:
            parts = urlsplit(url)
            valid = parts.hostname and parts.port != 0 and re.fullmatch("[!-~]+", url)
        except ValueError:
            valid = False
        if not valid:
            raise UsageError("That is not a valid URL. Write one like https://example.org/sparql")
        if "@" in parts.netloc:
            raise UsageError(
                "A URL must not hold credentials. Set SPARQLMINE_USER and SPARQLMINE_PASSWORD."
            )
        given = [*parse_qsl(parts.query), *connection.parameters]
        if taken := [name for name, _ in given if name in _OURS]:
            # With timeout=, Virtuoso answers a slow COUNT with a number that is too small.
            raise UsageError(
                f"The parameter {taken[0]} cannot be passed. Use --graph or --timeout."
            )
        self.url, self.name, self.connection = url, shown(url), connection
        self.user, self._password, self._token = (
            os.environ.get(f"SPARQLMINE_{name}", "").strip("\r\n")
            for name in ("USER", "PASSWORD", "TOKEN")
        )
        if not re.fullmatch("[!-~]*", self._token):
            raise UsageError(
                "SPARQLMINE_TOKEN has a space or an odd character. Set it to the token alone."
            )
        basic = base64.b64encode(f"{self.user}:{self._password}".encode()).decode()
        self._secrets = [self._password, self._token, basic, *(v for _, v in given if len(v) > 7)]
        self._slots = threading.Semaphore(connection.connections)
        self._not_before = 0.0
        self.requests = 0
        self.server = ""
        """What the server calls itself."""

    def select(self, text: str, graphs: tuple[str, ...] = ()) -> Answer:
        fields = (("query", text), *(("default-graph-uri", graph) for graph in graphs))
        answer: Answer = self._retrying(lambda: self._parse(*self._post(fields)), BACK_OFF)
        return answer

    def update(self, text: str, *, repeatable: bool = True) -> None:
        def send() -> None:
            headers, body = self._post((("update", text),))
            if re.search(rb"<(form|input)\b", body[:20_000], re.IGNORECASE):
                raise self._not_results(headers)

        self._retrying(send, BACK_OFF if repeatable else ())

    def _retrying(self, attempt: Any, pauses: tuple[float, ...]) -> Any:
        for pause in (*pauses, None):
            try:
                with self._slots:
                    time.sleep(max(0.0, self._not_before - time.monotonic()))
                    self.requests += 1
                    return attempt()
            except _PassingError as error:
                if pause is None or error.wait > LONGEST_WAIT:
                    raise EndpointError(
                        f"{error} Check the server, and run the command again."
                    ) from None
                # Every thread waits: a server that asks for a pause means the whole client.
                self._not_before = max(self._not_before, time.monotonic() + max(pause, error.wait))
        raise AssertionError("the last attempt returns or raises")

    def _post(self, fields: Parameters) -> tuple[Message, bytes]:
        contact = re.sub("[^ -~]", "", os.environ.get("SPARQLMINE_CONTACT", "a rule miner for RDF"))
        headers = {"Accept": _RESULTS, "User-Agent": f"sparqlmine/{VERSION} ({contact})"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        data = urlencode([*fields, *self.connection.parameters]).encode()
        timeout = self.connection.timeout
        deadline, body = time.monotonic() + timeout, bytearray()
        try:
            with self._opener().open(
                urllib.request.Request(self.url, data, headers), timeout=timeout
            ) as response:
                while part := response.read1(1 << 20):
                    body += part
                    if time.monotonic() > deadline or len(body) > MAX_ANSWER_BYTES:
                        raise TimeoutError
                if response.length:
                    raise _PassingError(f"{self.name} cut its answer short.")
                if response.status == 206 or response.headers.get("X-SQL-State"):
                    raise TooHeavyError(f"{self.name} ran out of time and sent a partial answer.")
                self.server = response.headers.get("Server", "")
                return response.headers, bytes(body)
        except HTTPError as error:
            raise self._refusal(error) from None
        except ValueError:  # urllib's answer to a scheme of authentication that it lacks
            raise self._unauthorised(401) from None
        except TimeoutError:
            raise TooHeavyError(
                f"{self.name} did not finish within --timeout {timeout:g} s."
            ) from None
        except (OSError, HTTPException) as error:
            if _GAVE_UP.search(body[-300:].decode(errors="replace").rpartition("}")[2]):
                raise TooHeavyError(f"{self.name} gave up in mid-answer.") from None
            reason = error.reason if isinstance(error, URLError) else error
            raise _PassingError(
                f"The connection to {self.name} failed: {self._quoted(str(reason))}."
            ) from None

    def _opener(self) -> urllib.request.OpenerDirector:
        """One for each request, since the handlers keep state."""
        if not self.user:
            return urllib.request.build_opener(_NoRedirects)
        passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
        passwords.add_password(None, self.url, self.user, self._password)
        schemes = urllib.request.HTTPDigestAuthHandler, urllib.request.HTTPBasicAuthHandler
        return urllib.request.build_opener(_NoRedirects, *(scheme(passwords) for scheme in schemes))

    def _refusal(self, error: HTTPError) -> EndpointError:
        status = error.code
        if 300 <= status < 400:
            target = self._quoted(shown(urljoin(self.url, error.headers.get("Location", ""))))
            return EndpointError(
                f"{self.name} redirects to {target}. If you trust that URL, give it."
            )
        if status in (401, 403):
            return self._unauthorised(status)
        try:
            text = error.read(4000).decode(errors="replace").partition("SPARQL query:")[0]
        except (OSError, HTTPException):
            text = ""
        said = f"{self.name} answered {status}: {self._quoted(text) or error.reason}."
        wait = error.headers.get("Retry-After")
        if status == 504 or (status >= 429 and not wait and _GAVE_UP.search(text)):
            return TooHeavyError(said)  # QLever reports a timeout as 429
        if status in (408, 429, 502, 503) or "40001" in text:  # the last is Virtuoso's deadlock
            seconds = _seconds(wait) if wait else RATE_LIMIT_WAIT * (status == 429)
            return _PassingError(
                said + f" It asks for a pause of {seconds:.0f} s." * bool(seconds), seconds
            )
        return RefusedError(f"{said} Check the URL, and that it allows this request.")

    def _unauthorised(self, status: int) -> EndpointError:
        return EndpointError(
            f"{self.name} refused access ({status}). "
            "Check SPARQLMINE_USER and SPARQLMINE_PASSWORD, "
            "or SPARQLMINE_TOKEN. A public service may want an address in SPARQLMINE_CONTACT."
        )

    def _not_results(self, headers: Message) -> EndpointError:
        kind = self._quoted(headers.get_content_type())
        return EndpointError(
            f"{self.name} sent {kind}, not SPARQL results. Check the endpoint's URL."
        )

    def _parse(self, headers: Message, body: bytes) -> Answer:
        if "json" not in headers.get_content_type():
            raise self._not_results(headers)
        try:
            results = json.loads(body, strict=False)
        except ValueError:
            if _GAVE_UP.search(body[-20_000:].decode(errors="replace")):
                raise TooHeavyError(f"{self.name} gave up in mid-answer.") from None
            raise _PassingError(
                f"{self.name} sent an answer that is cut short or damaged."
            ) from None
        try:
            variables = results["head"]["vars"]
            kinds = {"uri": "<", "bnode": "_"}
            rows = [
                [
                    kinds.get(row[v]["type"], '"') + str(row[v]["value"]) if v in row else ""
                    for v in variables
                ]
                for row in results["results"]["bindings"]
            ]
        except (KeyError, TypeError):
            raise self._not_results(headers) from None
        return Answer(variables, rows)

    def _quoted(self, text: str) -> str:
        """A server's words, on one line and without any secret that it echoes."""
        for secret in filter(None, self._secrets):
            text = text.replace(secret, "***")
        return " ".join(re.sub(r"<[^<>]*>|[\x00-\x1f\x7f]", " ", text).split())[:240].rstrip(".")


def _seconds(retry_after: str) -> float:
    try:
        if retry_after.strip().isdigit():
            return float(retry_after)
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError:
        return RATE_LIMIT_WAIT
