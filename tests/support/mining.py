"""Mines with both engines, which must agree."""

import sparqlmine
from tests.support.graphs import store_of

OPEN = {"min_head_size": 1, "min_head_coverage": 0, "min_pca": 0.3}


def mined(graph, **options):
    index, sparql = (
        sparqlmine.mine(store_of(graph), engine=engine, standard_confidence=True, **OPEN, **options)
        for engine in ("index", "sparql")
    )
    assert list(index) == list(sparql)
    return {m.rule: (m.support, m.pca_body_size, m.body_size) for m in index}
