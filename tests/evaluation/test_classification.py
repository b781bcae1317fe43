"""Triple classification."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparqlmine
from sparqlmine.evaluation.classification import Example, best_threshold, classify
from tests.support.graphs import hide, towns, write
from tests.support.in_process import run


@given(st.lists(st.tuples(st.sampled_from([0, 1e-6, 0.2, 0.5, 1]), st.booleans()), min_size=1))
def test_no_threshold_classifies_more_examples_rightly(pairs):
    def right(threshold):
        return sum((confidence >= threshold) == is_true for confidence, is_true in pairs)

    chosen = best_threshold([Example("r", *pair) for pair in pairs])
    assert right(chosen) == max(map(right, (0, 1e-6, 0.2, 0.5, 1, 2)))


def test_thresholds_come_from_the_validation_split_alone():
    validation = [("a", 0.8, True), ("a", 0.6, False), ("b", 0.2, True), ("b", 0.3, True)]
    test = [("a", 0.65, True), ("a", 0.9, True), ("b", 0.1, False), ("c", 0.0, True)]
    report = classify(*([Example(*row) for row in own] for own in (validation, test)), "", [])
    thresholds = {name: own.threshold for name, own in report.by_relation.items()}
    assert thresholds == {"a": 0.7, "b": 0, "c": 0}
    assert (report.accuracy.value, report.f1) == (0.5, 2 / 3)


def test_the_command_tells_hidden_facts_from_false_ones(tmp_path):
    graph, hidden = hide(towns(200), ["nationality"], share=0.2)
    splits = {"train": graph, "valid": sorted(hidden)[::2], "test": sorted(hidden)[1::2]}
    for name in ("valid", "test"):
        splits[f"{name}-negatives"] = [
            (s, p, o[:-1] + str((int(o[-1]) + 1) % 5)) for s, p, o in splits[name]
        ]
    flags = [f"--{name}={write(tmp_path / f'{name}.nt', own)}" for name, own in splits.items()]
    report = json.loads(run("evaluate", "classification", *flags, "--json").stdout)
    assert report["accuracy"]["total"] == 2 * len(splits["test"])
    assert report["accuracy"]["value"] > 0.8 > report["baseline"]["value"]
    assert "By relation" in run("evaluate", "classification", *flags).stdout


FACTS = [("a", "likes", "b"), ("c", "likes", "d")]
TRUE, FALSE = [("a", "likes", "d")], [("b", "likes", "c")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,likes,d,1\nc,likes,b,-1\n", "column 4 seems to mark some rows as false"),
        ("head,relation,tail,label\na,likes,d,1\nc,likes,b,0\n", "mark some rows as false"),
        ("", r"is empty. Download or export it again\.$"),
        ("head,relation,tail\n", "holds no triple"),
        ("a,d\n", r"the relation and the object a column each \(.* between them\)\.$"),
        ("?,likes,?\n", "only whole triples"),
    ],
)
def test_a_split_that_cannot_be_used_is_named(tmp_path, text, message):
    (table := tmp_path / "split.csv").write_text(text)
    with pytest.raises(sparqlmine.SparqlmineError, match=f"^`test` .*{message}"):
        sparqlmine.evaluate_classification(FACTS, TRUE, FALSE, table, FALSE)


def test_triples_that_are_given_as_true_and_as_false_are_counted():
    report = sparqlmine.evaluate_classification(FACTS, TRUE, FALSE, TRUE, TRUE + FALSE)
    assert report.notes == ["1 test triples are given both as true and as false."]
