import pytest

import sparqlmine
from sparqlmine.errors import UsageError
from tests.support.graphs import EX, store_of, triples


def graph():
    """h has 100 facts. `b ⇒ h` holds for 7 of them, and fails for 63 other pairs: PCA 0.1."""
    lines = [f"s{n} h o{n}" for n in range(100)] + [f"s{n} b o{n}" for n in range(7)]
    return store_of(triples(";".join(lines + [f"s{n} b other{n}" for n in range(63)])))


def test_thresholds_are_inclusive_and_exact():
    (rule,) = sparqlmine.mine(graph(), min_head_coverage=0.07, min_support=7)
    assert (rule.support, rule.pca_body_size, rule.rule.head.predicate) == (7, 70, EX + "h")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_head_size": 101}, "has 100 facts and `min_head_size` is 101"),
        ({"min_support": 101}, "has 100 facts and `min_support` is 101"),
        ({"min_support": 8}, "best support is 7 and `min_support` is 8"),
        ({"min_head_coverage": 0.08}, "best head coverage is 0.07 and `min_head_coverage` is 0.08"),
        ({"min_pca": 0.11}, "best PCA confidence is 0.1 and `min_pca` is 0.11"),
        ({"max_atoms": 1}, "`max_atoms`"),
    ],
)
def test_an_empty_result_names_the_threshold(options, message):
    rules = sparqlmine.mine(graph(), **options)
    assert not rules
    assert message in rules.summary.notes[0]


@pytest.mark.parametrize(
    "options",
    [
        {"min_pca": 1.5},
        {"min_pca": float("nan")},
        {"min_support": -1},
        {"max_atoms": 5},
        {"jobs": 0},
        {"engine": "fast"},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(UsageError):
        sparqlmine.mine(graph(), **options)


def test_a_mistyped_option_is_not_ignored():
    with pytest.raises(TypeError, match="min_suport"):
        sparqlmine.mine(graph(), min_suport=3)


def test_heads_narrow_the_search_and_an_unknown_one_gets_a_hint():
    rules = sparqlmine.mine(graph(), heads="ex:b", min_head_size=1)
    assert {rule.rule.head.predicate for rule in rules} == {EX + "b"}
    with pytest.raises(sparqlmine.SparqlmineError, match=r"no relation dbo:h\. Did you mean ex:h"):
        sparqlmine.mine(graph(), heads="dbo:h")
