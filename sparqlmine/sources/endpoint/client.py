"""Sends requests to an endpoint with a deadline and retries, and interprets its failures."""

import json
import re
import threading
import time
from collections.abc import Callable
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any, NamedTuple, TypeVar
from urllib.error import HTTPError, URLError
from urllib.parse import urljoin
from urllib.request import Request

from sparqlmine.errors import EndpointError, RefusedError, TooHeavyError
from sparqlmine.sources.endpoint.requests import Connection, Requests, shown

Result = TypeVar("Result")
BACK_OFF = (1.0, 2.0, 4.0, 8.0)
"""The seconds before each retry."""
RATE_LIMIT_WAIT = 60.0
LONGEST_WAIT = 600
MAX_ANSWER_BYTES = 1 << 30
_MAX_ERROR_BYTES = 1 << 20

# What Virtuoso, Oxigraph, Blazegraph, Fuseki and QLever say when they give up on a query.
_GAVE_UP = re.compile(
    r"S1TAT|S1T00|SR171|estimated execution time|time(d| )? ?(out|limit)|cancell?ed|memory|!!!!>>#",
    re.IGNORECASE,
)
# IRIs, HTML tags and the frames of a Java stack trace, whose words say nothing about a failure.
_NOISE = re.compile(r'<[^<>\s]*>|https?://[^\s"<>]*|^\s+at \S+\(.*', re.MULTILINE)


class Answer(NamedTuple):
    variables: list[str]
    rows: list[list[str]]
    """Each value starts with its kind: < for an IRI, _ for a blank node and " for a literal."""


class _PassingError(EndpointError):
    """A failure that is worth retrying, after at least `wait` seconds."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class Client:
    def __init__(self, url: str, connection: Connection) -> None:
        self.url, self.name, self.connection = url, shown(url), connection
        self._requests = Requests(url, connection)
        self.user = self._requests.user
        self.parameter_names = self._requests.parameter_names
        self.is_anonymous = self._requests.is_anonymous
        """Whether the User-Agent names nobody whom the server's operators could contact."""
        self._slots = threading.Semaphore(connection.connections)
        self._not_before = 0.0
        self.requests = 0
        self.server = ""
        """The Server header of the last answer."""

    @classmethod
    def of_wrapper(cls, wrapper: Any, connection: Connection) -> "Client":
        """A client with the URL and the settings of a user's SPARQLWrapper."""
        return cls(wrapper.endpoint, connection.with_wrapper(wrapper))

    def select(self, text: str, graphs: tuple[str, ...] = ()) -> Answer:
        def send() -> Answer:
            return self._parse(*self._send(self._requests.query(text, graphs), text))

        return self._retrying(send, BACK_OFF)

    def update(self, text: str, *, repeatable: bool = True) -> None:
        def send() -> None:
            headers, body = self._send(self._requests.update(text), text)
            if re.search(rb"<(form|input)\b", body[:20_000], re.IGNORECASE):
                raise self._not_results(headers)

        self._retrying(send, BACK_OFF if repeatable else ())

    def _retrying(self, attempt: Callable[[], Result], pauses: tuple[float, ...]) -> Result:
        for pause in (*pauses, None):
            try:
                with self._slots:
                    time.sleep(max(0.0, self._not_before - time.monotonic()))
                    self.requests += 1
                    return attempt()
            except _PassingError as error:
                if pause is None or error.wait > LONGEST_WAIT:
                    remedy = "Check the server, and run the command again."
                    raise EndpointError(f"{error} {remedy}") from None
                # A pause that the server asks for applies to all our threads.
                self._not_before = max(self._not_before, time.monotonic() + max(pause, error.wait))
        raise AssertionError("the last attempt returns or raises")

    def _send(self, request: Request, text: str) -> tuple[Message, bytes]:
        timeout = self.connection.timeout
        deadline, body = time.monotonic() + timeout, bytearray()
        try:
            with self._requests.opener().open(request, timeout=timeout) as response:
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
            with error:
                raise self._refusal(error, text) from None
        except ValueError:  # urllib's answer to a scheme of authentication that it lacks
            raise self._unauthorised(401) from None
        except TimeoutError:
            late = f"{self.name} did not finish within --timeout {timeout:g} s."
            raise TooHeavyError(late) from None
        except (OSError, HTTPException) as error:
            if _GAVE_UP.search(_complaint(body[-_MAX_ERROR_BYTES:]).rpartition("}")[2]):
                raise TooHeavyError(f"{self.name} gave up in mid-answer.") from None
            reason = self._quoted(str(error.reason if isinstance(error, URLError) else error))
            raise _PassingError(f"The connection to {self.name} failed: {reason}.") from None

    def _refusal(self, error: HTTPError, sent: str) -> EndpointError:
        status = error.code
        if 300 <= status < 400:
            target = self._quoted(shown(urljoin(self.url, error.headers.get("Location", ""))))
            return EndpointError(
                f"{self.name} redirects to {target}. If you trust that URL, give it."
            )
        if status in (401, 403):
            return self._unauthorised(status)
        try:
            text = _complaint(error.read(len(sent.encode()) + _MAX_ERROR_BYTES), sent)
        except (OSError, HTTPException):
            text = ""
        said = f"{self.name} answered {status}: {self._quoted(text) or error.reason}."
        wait = error.headers.get("Retry-After")
        if status == 504 or (status >= 429 and not wait and _GAVE_UP.search(text)):
            return TooHeavyError(said)  # QLever reports a timeout as 429
        if status in (408, 429, 502, 503) or "40001" in text:  # the last is Virtuoso's deadlock
            seconds = _seconds(wait) if wait else RATE_LIMIT_WAIT * (status == 429)
            pause = f" It asks for a pause of {seconds:.0f} s." if seconds else ""
            if status == 429 and self.is_anonymous:
                pause += " Public services allow more if SPARQLMINE_CONTACT holds your address."
            return _PassingError(said + pause, seconds)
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
            if _GAVE_UP.search(_complaint(body[-_MAX_ERROR_BYTES:])[-20_000:]):
                raise TooHeavyError(f"{self.name} gave up in mid-answer.") from None
            problem = f"{self.name} sent an answer that is cut short or damaged."
            raise _PassingError(problem) from None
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
        for secret in self._requests.secrets:
            text = text.replace(secret, "***")
        return " ".join(re.sub(r"<[^<>]*>|[\x00-\x1f\x7f]", " ", text).split())[:240].rstrip(".")


def _complaint(body: bytes | bytearray, sent: str = "") -> str:
    """A server's error message, without our query, which Blazegraph and Virtuoso echo."""
    text = body.decode(errors="replace").partition("SPARQL query:")[0]
    return _NOISE.sub(" ", text.replace(sent, ""))


def _seconds(retry_after: str) -> float:
    try:
        if retry_after.strip().isdigit():
            return float(retry_after)
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except ValueError:
        return RATE_LIMIT_WAIT
