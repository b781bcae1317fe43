"""Servers have bugs of their own, so the forms of our queries are tried on random, untidy graphs."""

import os
import random

import pytest

import sparqlmine
from tests.support.graphs import EX, n_triples, triples

OPEN = {"min_head_size": 1, "min_head_coverage": 0, "min_support": 2, "min_pca": 0.2}
SCOPES = [
    {},
    {"subject_class": "ex:B"},
    {"paths": "via=ex:s/^ex:t"},
    {"paths": "via=ex:s/ex:t", "training_links": "paper"},
    {"exclude": ["ex:e1", "ex:r"]},
    {"include": ["ex:p", "ex:q"]},
]


def untidy(seed):
    rng = random.Random(seed)
    lines = ["e0 s e1; e1 t e2; e2 t e1; e0 a B; e0 r e1"]
    for predicate, count in (("p", 16), ("q", 12), ("r", 5), ("s", 6), ("t", 6), ("link", 35)):
        lines += [f"e{rng.randrange(8)} {predicate} e{rng.randrange(9)}" for _ in range(count)]
    lines += [f"e{n} a {name}" for n in range(9) for name in "ABC" if rng.random() < 0.4]
    text = n_triples(triples(";".join(lines + ["A sub B; B sub D"] * (seed % 5 == 1))))
    text = text.replace(f"<{EX}e7>", "_:seven").replace(f"<{EX}e6>", f"<{EX}é6>")
    return text.replace(f"<{EX}e8> .", '"eight" .').replace(f"<{EX}e8>", f"<{EX}e5>")


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_GRAPHS", 7))))
def test_a_server_counts_as_the_index_does(server, tmp_path, seed):
    path, graph = tmp_path / "graph.nt", f"urn:random:{seed}"
    path.write_text(untidy(seed), encoding="utf-8")
    server.load(untidy(seed), graph)
    options = {**OPEN, **SCOPES[seed % len(SCOPES)]}
    scoring = {"scorer": "noisy-or", "min_confidence": 0}
    for function, own in (
        (sparqlmine.mine, {"standard_confidence": True}),
        (sparqlmine.predict, scoring),
        (sparqlmine.semantify, {"heads": "ex:p", **scoring}),
    ):
        expected = function(path, engine="index", **options, **own)
        for engine in ("index", "sparql"):
            found = function(server.url, graphs=graph, engine=engine, **options, **own)
            assert list(found) == list(expected), (function.__name__, engine)
