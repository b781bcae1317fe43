"""Serves the page on loopback, to no other origin or host name."""

import socket
import threading
from datetime import datetime
from typing import Any, Self

from flask import Flask, Response, abort, request
from werkzeug.serving import WSGIRequestHandler, make_server

from sparqlmine.errors import SparqlmineError, UsageError
from sparqlmine.review_page.desk import Desk, Filter, Json
from sparqlmine.rules.rule import Atom

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def _application(desk: Desk) -> Flask:
    app, lock = Flask(__name__, static_folder="page", static_url_path=""), threading.Lock()
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=1 << 24)

    def saved(time: datetime) -> Json:
        return {"time": time.isoformat(), "progress": desk.progress()}

    def undo(time: str) -> Json:
        desk.undo(datetime.fromisoformat(time))
        return {"progress": desk.progress()}

    calls: dict[str, Any] = {
        "overview": desk.overview,
        "page": lambda after, **wanted: desk.page(Filter(**wanted), after),
        "states": lambda facts: {
            "states": desk.states(Atom(*f) for f in facts),
            "progress": desk.progress(),
        },
        "judge": lambda fact, **verdict: saved(desk.judge(Atom(*fact), **verdict)),
        "left": lambda rule: {"left": len(desk.left_of(rule))},
        "reject-rule": lambda rule: saved(desk.reject_rule(rule)),
        "undo": undo,
    }

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post("/api/<name>")
    def call(name: str) -> tuple[Json, int]:
        # Flask takes only a body marked as JSON, which no form of another site can send.
        if request.origin not in (None, f"http://{request.host}"):
            abort(403)
        arguments = request.get_json()
        try:
            with lock:
                desk.catch_up()
                return calls[name](**arguments), 200
        except SparqlmineError as error:
            return {"error": str(error)}, 409
        except (AttributeError, LookupError, TypeError, ValueError):
            return {"error": "That request makes no sense. Reload the page."}, 400

    @app.after_request
    def guarded(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app


class _Silent(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: Any) -> None:
        """The terminal belongs to the command."""


class ReviewServer:
    """Runs in the background until it is closed."""

    def __init__(self, desk: Desk, port: int) -> None:
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except (OSError, OverflowError) as error:
            raise UsageError(
                f"Port {port} cannot be used ({error}). Choose another --port."
            ) from None
        with listener:
            self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
            self._http = make_server(
                "127.0.0.1",
                port,
                _application(desk),
                True,
                request_handler=_Silent,
                fd=listener.fileno(),
            )
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        self._thread.join()

    def close(self) -> None:
        self._http.shutdown()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
