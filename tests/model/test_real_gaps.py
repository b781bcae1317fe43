"""What a nearly perfect rule proposes is often its exception, and not a missing fact."""

import pytest

import sparqlmine
from tests.support.graphs import EX, store_of, triples


def test_an_inverse_is_restored_only_for_entities_that_can_have_the_role():
    """Reviews and invoices are both about a shop, but a shop lists only its reviews."""
    lines = [f"review{n} about shop{n}; review{n} a Review" for n in range(800)]
    lines += [f"shop{n} hasReview review{n}" for n in range(8, 800)]
    lines += [f"invoice{n} about shop{n}; invoice{n} a Invoice" for n in range(20)]
    found = sparqlmine.predict(store_of(triples(";".join(lines))))
    assert {one.triple for one in found} == triples(
        ";".join(f"shop{n} hasReview review{n}" for n in range(8))
    )


def test_a_relation_with_one_value_gets_no_second_one():
    lines = [f"land{n % 250} hasTown town{n}" for n in range(750)]
    lines += [f"land{n} capital town{n}; town{n} in land{n}" for n in range(250)]
    found = sparqlmine.predict(store_of(triples(";".join(lines))), min_confidence=0.2)
    assert not [one for one in found if one.predicate == EX + "capital"]


def test_a_weak_rule_through_a_hub_does_not_pair_all_its_neighbours():
    lines = [f"member{n} in club" for n in range(1500)]
    lines += [f"member{a} knows member{(a + b) % 50}" for a in range(50) for b in range(1, 16)]
    assert len(sparqlmine.predict(store_of(triples(";".join(lines))), min_confidence=0)) < 100_000


@pytest.mark.parametrize("name", ["near-inverse", "pca-blind"])
def test_the_reported_graphs_give_nothing(shared, name):
    assert not len(sparqlmine.predict(shared / f"inputs/graphs/{name}.ttl"))
