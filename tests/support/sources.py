"""One piece of Turtle as each kind of source, with each engine."""

import pytest
from pyoxigraph import Store

from sparqlmine.terms.names import PREFIXES

HEADER = "".join(f"@prefix {name}: <{space}> .\n" for name, space in PREFIXES.items())
HEADER += "@prefix : <http://example.org/> .\n"

every_way = pytest.mark.parametrize(
    "way", ["file-index", "file-sparql", "store-index", "store-sparql"]
)


def call(function, way, folder, turtle, **options):
    kind, engine = way.split("-")
    source = folder / "graph.trig"
    source.write_text(HEADER + turtle, encoding="utf-8")
    if kind == "store":
        path, source = source, Store()
        source.load(path=path)
    return function(source, engine=engine, **options)


def sentences(predictions):
    return [one.sentence for one in predictions.explanations()]
