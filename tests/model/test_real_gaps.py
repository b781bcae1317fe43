"""What a nearly perfect rule proposes is often its exception, and not a missing fact."""

import pytest

import sparqlmine
from tests.support.evidence import described_books
from tests.support.graphs import EX, hide, store_of, triples


def test_an_inverse_is_restored_only_for_entities_that_can_have_the_role():
    """Reviews and invoices are both about a shop, but a shop lists only its reviews."""
    lines = [f"review{n} about shop{n}; review{n} a Review" for n in range(800)]
    lines += [f"shop{n} hasReview review{n}" for n in range(8, 800)]
    lines += [f"invoice{n} about shop{n}; invoice{n} a Invoice" for n in range(100, 120)]
    found = sparqlmine.predict(store_of(triples(";".join(lines))))
    assert {one.triple for one in found} == triples(
        ";".join(f"shop{n} hasReview review{n}" for n in range(8))
    )


def test_a_relation_with_one_value_gets_no_second_one():
    lines = [f"land{n % 250} hasTown town{n}" for n in range(750)]
    lines += [f"town{n} in land{n}" for n in range(250)]
    lines += [f"land{n} capital town{n}" for n in range(10, 250)]
    found = sparqlmine.predict(store_of(triples(";".join(lines))), min_confidence=0)
    capitals = {one.triple: one.confidence for one in found if one.predicate == EX + "capital"}
    first = triples(";".join(f"land{n} capital town{n}" for n in range(10)))
    second = triples(";".join(f"land{n} capital town{n + 250}" for n in range(10, 250)))
    assert min(capitals[fact] for fact in first) > 0.5
    assert max(capitals[fact] for fact in second) < 0.2


def test_a_weak_rule_through_a_hub_does_not_pair_all_its_neighbours():
    lines = [f"member{n} in club" for n in range(1500)]
    lines += [f"member{a} knows member{(a + b) % 50}" for a in range(50) for b in range(1, 16)]
    assert len(sparqlmine.predict(store_of(triples(";".join(lines))), min_confidence=0)) < 100_000


@pytest.mark.parametrize("name", ["near-inverse", "pca-blind"])
def test_the_reported_graphs_give_nothing(shared, name):
    assert not len(sparqlmine.predict(shared / f"inputs/graphs/{name}.ttl"))


def test_a_fact_that_rests_on_an_exception_loses_confidence():
    """One college IRI stands for two colleges, so it lies in two countries."""
    lines = [f"college{n} town town{n}; college{n} land land{n % 9}" for n in range(500)]
    lines += [f"town{n} in land{n % 9}" for n in range(50, 500)]
    found = sparqlmine.predict(
        store_of(triples(";".join([*lines, "college0 land land5"]))), min_confidence=0
    )
    confidence = {
        (one.subject, one.object): one.confidence for one in found if one.predicate == EX + "in"
    }
    assert confidence[EX + "town1", EX + "land1"] > 0.9
    assert confidence[EX + "town0", EX + "land5"] < 0.5


def test_a_text_does_not_overrule_a_strong_constraint(tmp_path):
    """Every book has one author, so a second one is doubted however plainly a text names it."""
    books = described_books(tmp_path)
    books.write_text(books.read_text() + "\nex:book0 ex:author ex:writer77 .")
    (second,) = [
        one
        for one in sparqlmine.predict(books, min_confidence=0)
        if one.triple == (EX + "book0", EX + "author", EX + "writer0")
    ]
    assert second.confidence < 0.5
    assert any("hardly any is in two" in remark for remark in second.evidence)


def test_a_missing_inverse_is_restored_also_beside_other_values():
    lines = [
        f"person{n} knows person{(n + step) % 300}" for n in range(300) for step in (-2, -1, 1, 2)
    ]
    visible, hidden = hide(triples(";".join(lines)), ["knows"], share=0.02)
    repairs = {one.triple for one in sparqlmine.predict(store_of(visible)) if one.repair}
    assert repairs == {fact for fact in hidden if fact[::-1] in visible}


def test_a_bound_also_gives_way_to_a_strong_constraint():
    lines = [f"part{n} of whole{n % 5}; part{n} at site{n % 5}" for n in range(70)]
    lines += [f"whole{n} stands site{n}" for n in range(5)] + [
        "odd of whole0; odd at site1; new of whole0"
    ]
    found = sparqlmine.predict(store_of(triples(";".join(lines))), heads="ex:at", min_confidence=0)
    confidence = {one.subject: one.confidence for one in found if one.object == EX + "site0"}
    assert found.run.scorer == "bound"
    assert confidence[EX + "odd"] < 0.8 * confidence[EX + "new"]
