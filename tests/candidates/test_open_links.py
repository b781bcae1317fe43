import numpy as np
import pytest

import sparqlmine
from sparqlmine.candidates import open_links
from sparqlmine.candidates.open_links import Cells, OpenLinks
from sparqlmine.features.evidence import Evidence
from sparqlmine.runtime import building
from sparqlmine.runtime.arrays import joined, swapped
from tests.support.graphs import EX, LINK, TYPE, hide, store_of, studio

GRAPH, _ = hide(studio(60), ("composer", "director", "actor"))


@pytest.mark.parametrize("end", [0, 1])
@pytest.mark.parametrize("links_per_visit", [0, 10**6], ids=["by entity", "by cell"])
def test_both_routes_find_the_open_links_in_a_cell_or_to_an_object(
    end, links_per_visit, monkeypatch
):
    monkeypatch.setattr(open_links, "_LINKS_PER_VISIT", links_per_visit)
    monkeypatch.setattr(building, "_LEAST_PART", 50)
    graph = sparqlmine.open_graph(store_of(GRAPH))
    links, id_of = {(s, o) for s, p, o in GRAPH if p == LINK}, graph.index.id_of
    objects, asked = [EX + "actor1", EX + "actor2"], np.arange(0, graph.index.size, 2)
    expected = [
        id_of(s) << 32 | id_of(o)
        for s, o in links - {(s, o) for s, p, o in GRAPH if p != LINK}
        if o in objects or ((s, TYPE, EX + "Person") in GRAPH and (o, s) in links)
        if id_of((s, o)[end]) in asked
    ]
    cells = [Cells((EX + "Person",), (EX + "Film",), returned=True)]
    batches = OpenLinks(Evidence.of_graph(graph)).around(
        asked, end, cells, np.array(list(map(id_of, objects)))
    )
    keys = joined([keys for _, keys in batches])
    assert len(expected) > 20
    assert keys.tolist() == sorted(swapped(np.array(expected)) if end else expected)
