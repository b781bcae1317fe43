import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sparqlmine.terms.hierarchy import Hierarchy

NODES = st.integers(0, 7)


@given(st.lists(st.tuples(NODES, NODES), max_size=12), st.sets(NODES))
def test_a_node_gathers_what_all_below_it_hold_even_around_cycles(edges, holders):
    hierarchy = Hierarchy(edges)
    gathered = hierarchy.gathered({node: np.array([node]) for node in holders})
    below = {
        node: sorted(one for one in holders if node in hierarchy.above(one)) for node in range(8)
    }
    assert {node: held.tolist() for node, held in gathered.items()} == {
        node: held for node, held in below.items() if held
    }
