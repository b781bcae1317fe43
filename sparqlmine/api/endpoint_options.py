"""The options for reaching an endpoint."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from sparqlmine.errors import UsageError
from sparqlmine.sources.endpoint.client import Connection


class ConnectionOptions(TypedDict, total=False):
    parameters: Mapping[str, str] | Iterable[str] | None
    """Sent with every request: a mapping, or texts such as `infer=false`."""
    timeout: float | None
    connections: int | None


def check_keywords(options: Mapping[str, Any], allowed: type) -> None:
    """Refuse a mistyped keyword, as Python would if the function listed each one."""
    if unknown := options.keys() - allowed.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def connection_of(options: Mapping[str, Any]) -> Connection:
    given = options.get("parameters") or ()
    if isinstance(given, Mapping):
        pairs = [(str(name), str(value)) for name, value in given.items()]
    else:
        texts = [given] if isinstance(given, str) else list(given)
        if not all("=" in text for text in texts):
            raise UsageError("--param takes NAME=VALUE, such as infer=false.")
        pairs = [text.partition("=")[::2] for text in texts]
    limits = {
        name: options[name] for name in ("timeout", "connections") if options.get(name) is not None
    }
    return Connection(tuple(pairs), **limits)
