from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sparqlmine.graph.index.counts import Counts
from sparqlmine.graph.index.digraph import ALONG, BACK, Digraph
from sparqlmine.graph.index.postings import Postings

SIZE = 40
ENTITIES = st.integers(0, SIZE - 1)


@given(st.sets(st.tuples(ENTITIES, ENTITIES)), st.booleans())
def test_a_digraph_agrees_with_its_set_of_edges(edges, with_hub):
    edges |= {(n, 3) for n in range(SIZE) if with_hub}
    graph = Digraph(np.array(sorted(x << 32 | y for x, y in edges), np.int64), SIZE)
    every = [(x, y) for x in range(SIZE) for y in range(SIZE)]
    ways = [ALONG * ((x, y) in edges) + BACK * ((y, x) in edges) for x, y in every]
    assert graph.ways(np.array([x << 32 | y for x, y in every])).tolist() == ways
    back = [key for keys, _ in graph.around(np.arange(SIZE), BACK) for key in keys.tolist()]
    assert back == sorted(y << 32 | x for x, y in edges)
    near = [{y for y in range(SIZE) if ways[x * SIZE + y]} for x in range(SIZE)]
    common = graph.common_neighbours(*np.array(every, np.int32).T.copy())
    assert common.tolist() == [len(near[x] & near[y]) for x, y in every]


@given(st.lists(st.lists(st.integers(-5, 20))))
def test_counts_of_batches_are_those_of_a_counter(batches):
    counts = Counts.of_batches(np.array(batch, np.int64) for batch in batches)
    expected = Counter(key for batch in batches for key in batch)
    assert counts[np.arange(-8, 25)].tolist() == [expected[key] for key in range(-8, 25)]


def test_postings_come_in_small_batches_even_if_one_key_has_most_places(monkeypatch):
    monkeypatch.setattr("sparqlmine.graph.index.postings._PLACES_AT_A_TIME", 10)
    keys = np.array([2] * 45 + [0, 1, 3, 4] * 3)
    entries = keys << 32 | np.arange(len(keys))
    postings = Postings.joined([Postings.of(entries[:30]), Postings.of(entries[30:])])
    batches = list(postings.of_keys(np.arange(5) != 3))
    assert max(map(len, batches)) == 10
    assert sorted(np.concatenate(batches)) == np.flatnonzero(keys != 3).tolist()
    assert postings.of_key(3).tolist() == np.flatnonzero(keys == 3).tolist()
