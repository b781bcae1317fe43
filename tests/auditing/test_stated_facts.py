"""The chance that a stated fact is wrong."""

import sparqlmine
from sparqlmine.auditing.stated_facts import suspect_facts
from sparqlmine.features.evidence import Evidence
from sparqlmine.runtime.workers import ONE_THREAD
from tests.support.graphs import EX, store_of, studio, triples


def suspects(graph):
    found = suspect_facts(
        Evidence.of_graph(sparqlmine.open_graph(store_of(graph))), 0, ONE_THREAD, least=0.2
    )
    return {one.fact: one for one in found}


def test_a_value_in_a_role_that_is_not_its_own_is_suspected_and_corrected():
    graph = studio(300)
    errors = {
        (s, EX + "director", o) for s, p, o in graph if p == EX + "composer" and s.endswith("77")
    }
    errors |= triples("film5 composer actor3")
    misfiled = {(s, EX + "composer", o) for s, _, o in errors}
    found = suspects(graph - misfiled | errors)
    assert found.keys() == errors
    for fact in errors - misfiled:
        assert found[fact].correction == (fact[0], EX + "composer", fact[2])


def test_a_graph_without_errors_has_no_suspects():
    assert not suspects(studio(300))
