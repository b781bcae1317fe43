"""Triple classification."""

import json

from hypothesis import given
from hypothesis import strategies as st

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
