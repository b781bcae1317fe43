"""Serves the page on loopback, only under a secret address and to no other origin or host name."""

import secrets
import socket
import threading
import zlib
from contextlib import suppress
from typing import Any, Self

from flask import Flask, Response, abort, request
from werkzeug.serving import WSGIRequestHandler, make_server

from sparqlmine.curation.page.desk import Desk
from sparqlmine.curation.page.listing import Json
from sparqlmine.errors import SparqlmineError, UsageError

_CALLS = {name for name in vars(Desk) if not name.startswith("_")}
_USUAL_PORTS = range(20_000, 30_000)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _application(desk: Desk, secret: str, closed: threading.Event) -> Flask:
    app, lock = (
        Flask(__name__, static_folder="page", static_url_path=f"/{secret}"),
        threading.Lock(),
    )
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=1 << 24)

    @app.before_request
    def require_secret() -> tuple[Json, int] | None:
        if secrets.compare_digest(request.path.split("/")[1].encode(), secret.encode()):
            return None
        return {"error": "Open the whole address that `sparqlmine review` printed last."}, 403

    @app.get(f"/{secret}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post(f"/{secret}/api/<any({', '.join(_CALLS)}):name>")
    def call(name: str) -> tuple[Json, int]:
        # Flask takes only a body marked as JSON, which no form of another site can send.
        if request.origin not in (None, f"http://{request.host}"):
            abort(403)
        if closed.is_set():  # a connection that the browser opened in advance outlives the listener
            return {"error": "The review has been closed."}, 503
        arguments = request.get_json()
        try:
            with lock:
                desk.status()
                return getattr(desk, name)(**arguments) | desk.status(), 200
        except UsageError as error:
            return {"error": str(error)}, 400
        except SparqlmineError as error:  # such as a full disk, so the page tries again
            return {"error": str(error)}, 503
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            return {"error": "That request makes no sense. Reload the page."}, 400

    @app.after_request
    def guarded(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if response.mimetype == "image/svg+xml":  # a browser wants the icon at each new address
            response.headers["Cache-Control"] = "max-age=86400"
        return response

    return app


class _Silent(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """The terminal belongs to the command."""


def _listener(port: int, owner: str) -> socket.socket:
    """A review that is started again gets the same port if it can.

    The browser keeps unsaved verdicts by port, and can then hand them over.
    """
    if not port:
        usual = _USUAL_PORTS[zlib.crc32(owner.encode(errors="replace")) % len(_USUAL_PORTS)]
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", usual))
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise UsageError(f"Port {port} cannot be used ({error}). Choose another --port.") from None


class ReviewServer:
    """Runs in the background until it is closed. `notes` say which files it reads and writes."""

    def __init__(self, desk: Desk, port: int, notes: list[str]) -> None:
        self.notes, secret = notes, secrets.token_hex(16)
        self._closed = threading.Event()
        with _listener(port, desk.owner) as listener:
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}/"
            self._http = make_server(
                "127.0.0.1",
                port,
                _application(desk, secret, self._closed),
                True,
                request_handler=_Silent,
                fd=listener.fileno(),
            )
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        self._thread.join()

    def close(self) -> None:
        self._closed.set()
        self._http.shutdown()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
