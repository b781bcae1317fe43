"""A loopback relay before a real server, for the failures that no server here can be made to show."""

import threading
import urllib.request
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import parse_qs

RESULTS = {"Content-Type": "application/sparql-results+json"}


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=RESULTS.copy)


@dataclass
class Request:
    text: str
    fields: dict
    headers: dict
    path: str
    forward: object
    """Call it for the real server's reply."""


class Relay:
    """`interfere(request)` returns a Reply, or None to pass the request on."""

    def __init__(self, server, interfere=lambda request: None):
        self.requests, self.interfere = [], interfere
        relay = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                data = self.rfile.read(int(self.headers["Content-Length"]))
                fields = parse_qs(data.decode())

                def forward():
                    url = server.update_url if "update" in fields else server.url
                    try:
                        answer = urllib.request.urlopen(
                            urllib.request.Request(url, data, {"Accept": RESULTS["Content-Type"]})
                        )
                    except HTTPError as error:
                        answer = error
                    with answer:
                        return Reply(answer.status, answer.read())

                text = (fields.get("query") or fields["update"])[0]
                request = Request(text, fields, dict(self.headers), self.path, forward)
                relay.requests.append(request)
                reply = relay.interfere(request) or forward()
                with suppress(OSError):  # the client may have given up
                    self.send_response(reply.status)
                    for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(reply.body)

            def log_message(self, *arguments):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}/sparql"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._http.shutdown()
        self._http.server_close()
