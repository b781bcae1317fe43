from hypothesis import given

import sparqlmine
from sparqlmine.counting.index_engine import IndexEngine
from sparqlmine.rules.rule import Atom, Rule, X, Y, Z
from sparqlmine.rules.sparql import Measure
from tests.support.graphs import EX, LINK, TYPE, random_graphs, store_of, triples


@given(random_graphs())
def test_the_short_cuts_count_what_a_plain_search_counts(graph):
    graph = {triple for triple in graph if "subClass" not in triple[1]} | triples("e0 a A; e1 a B")
    opened = sparqlmine.open_graph(store_of(graph))
    engine, head = IndexEngine(opened.index, opened.scope), Atom(X, EX + "p", Y)

    def size(rule):
        return engine.count([rule], Measure.BODY_SIZE)[0]

    links = [(s, o) for s, p, o in graph if p == LINK]
    for link, pairs in ((Atom(X, LINK, Y), links), (Atom(Y, LINK, X), [(o, s) for s, o in links])):
        assert size(Rule.canonical(head, [link])) == len(links)
        typed = Rule.canonical(head, [link, Atom(X, TYPE, EX + "A"), Atom(Y, TYPE, EX + "B")])
        assert size(typed) == sum(
            {(x, TYPE, EX + "A"), (y, TYPE, EX + "B")} <= graph for x, y in pairs
        )
    known = Rule.canonical(head, [Atom(X, LINK, Y), Atom(Z, EX + "p", Y)], [(X, Z)])
    assert size(known) == sum(
        any(p == EX + "p" and o == y and s != x for s, p, o in graph) for x, y in links
    )
