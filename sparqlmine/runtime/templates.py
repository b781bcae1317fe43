"""Fills the SPARQL templates of queries/."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from string import Template


@cache
def _template(name: str) -> Template:
    text = files("sparqlmine.queries").joinpath(f"{name}.rq").read_text(encoding="utf-8")
    return Template("\n".join(line for line in text.splitlines() if not line.startswith("#")))


def query(name: str, /, **parts: str) -> str:
    """The template `name` with its $placeholders filled and its comments dropped."""
    lines = _template(name).substitute(parts).split("\n")
    return "\n".join(line.rstrip(" ") for line in lines if line.strip())


def iri_list(iris: Iterable[str], separator: str = " ") -> str:
    """IRIs as query text. Each was validated when it was read, so none can close its bracket."""
    return separator.join(f"<{iri}>" for iri in iris)
