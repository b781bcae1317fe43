"""Verdicts correct the confidences of the predictions that nobody has judged."""

import numpy as np
import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.curation.teaching import Teaching
from sparqlmine.model.verdicts import Correction, groups_of
from tests.support.findings import faults
from tests.support.graphs import CITIES, EX
from tests.support.verdicts import record


def test_the_correction_finds_each_relation_s_real_precision():
    random = np.random.default_rng(0)
    relation, stated = random.integers(0, 3, 3000), random.uniform(0.1, 0.95, 3000)
    real = np.choose(relation, [stated, stated / 5, stated**0.3])
    right = random.random(3000) < real
    correction = Correction(4, relation[:300], stated[:300], right[:300].tolist())
    assert np.abs(stated - real).mean() > 0.2
    assert np.abs(correction(relation, stated) - real).mean() < 0.07


def test_a_few_verdicts_at_the_top_hardly_lift_what_is_unlike_them():
    correction = Correction(2, groups_of(0, np.zeros(4, bool)), np.full(4, 0.75), [True] * 4)
    groups, stated = groups_of(0, np.array([False, False, True])), np.array([0.75, 0.2, 0.45])
    alike, weak, beside_a_value = correction(groups, stated) - stated
    assert alike > 0.08
    assert max(weak, beside_a_value) < 0.05


def test_the_cards_that_teach_most_are_doubtful_ones_of_a_relation_not_yet_judged():
    correction = Correction(2, np.zeros(40, int), np.full(40, 0.5), [True, False] * 20)
    order = correction.most_telling(np.array([0, 0, 1, 1]), np.array([0.5, 0.99, 0.99, 0.5]))
    assert order[0] == 3


@pytest.mark.parametrize("command", ["semantify", "predict", "triads"])
def test_a_later_run_drops_the_rejected_and_is_sure_of_the_accepted(tmp_path, command):
    def confidences(**options):
        found = getattr(sparqlmine, command)(CITIES, min_confidence=0.05, **options)
        return {one.triple: one.confidence for one in found}

    a, b, *rest = before = confidences()
    record(path := tmp_path / "v.ttl", {a: "rejected", b: "accepted"})
    after = confidences(verdicts=path)
    assert (a in after, after[b]) == (False, 1)
    assert after[rest[0]] != before[rest[0]]
    with pytest.raises(SparqlmineError, match="no such file"):
        confidences(verdicts=tmp_path / "absent.ttl")


@pytest.mark.parametrize("unread", [False, True])
def test_only_verdicts_that_were_read_teach(predictions, unread):
    def actors(**options):
        limits = {"scorer": "max", "min_support": 5, "min_confidence": 0, "engine": "index"}
        found = sparqlmine.semantify(predictions.with_name("graph.ttl"), **limits, **options)
        return {one.triple: one.confidence for one in found if one.predicate == EX + "actor"}

    before, path = actors(), predictions.with_name("v.ttl")
    record(path, dict.fromkeys(list(before)[::2], "rejected"), unread=unread)
    after = actors(verdicts=path)
    assert set(after) == set(list(before)[1::2])
    assert all(
        (own == before[fact]) if unread else (own < before[fact]) for fact, own in after.items()
    )


def test_verdicts_on_findings_teach_an_audit_and_keep_a_wrong_fact_from_returning(tmp_path):
    first, second, *rest = found = list(faults(tmp_path))
    record(path := tmp_path / "v.ttl", {first.claim: "rejected", second.claim: "accepted"})
    teaching = Teaching(path)
    sure, *others = teaching.corrected_findings(found)
    assert (sure.claim, sure.confidence) == (second.claim, 1)
    assert all(new.confidence < old.confidence for new, old in zip(others, rest, strict=True))
    assert teaching.refused == [second.triple]
