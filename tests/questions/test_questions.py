"""One question at a time."""

import json

import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.graphs import CITIES, EX, hide, store_of, towns
from tests.support.in_process import run
from tests.support.verdicts import record

GRAPH, HIDDEN = hide(towns(600), ["nationality"])


@pytest.mark.parametrize("given", ["subject", "object"])
def test_the_best_answers_are_hidden_facts_with_reasons_that_verify(given):
    subject, _, value = min(HIDDEN)
    found = sparqlmine.predict(
        store_of(GRAPH),
        relation="ex:nationality",
        **{given: subject if given == "subject" else value},
    )
    answers = list(found)
    assert found.run.scorer == "calibrated"
    assert [one.rank for one in answers] == list(range(1, len(answers) + 1))
    assert answers[0].triple in HIDDEN
    assert answers[0].confidence > 10 * answers[-1].confidence
    for one in answers:
        assert one.triple not in GRAPH
        assert one.reasons
        assert {fact for reason in one.reasons for fact in reason.facts} <= GRAPH
    assert not sparqlmine.verify(found.rules, store_of(GRAPH)).differences


def test_the_command_answers_in_words_and_takes_a_label():
    assert run("predict", CITIES, "--subject", "graz", "--relation", "ex:country").stdout.count(
        "because"
    )
    report = json.loads(
        run(
            "predict",
            CITIES,
            "--object",
            "ex:Danube",
            "--relation",
            "ex:river",
            "--top",
            2,
            "--json",
        ).stdout
    )
    assert [answer["object"] for answer in report["answers"]] == [EX + "Danube"] * 2


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"subject": "Linz"}, "names two of `subject`"),
        ({"subject": "Lin", "relation": "ex:river"}, "Did you mean ex:Linz"),
        ({"subject": "Linz", "relation": "ex:rivr"}, "Did you mean ex:river"),
        ({"subject": "Linz", "relation": "ex:river", "min_pca": 0.5}, "`min_pca` has no effect"),
    ],
)
def test_a_question_that_is_amiss_is_named(question, message):
    with pytest.raises(SparqlmineError, match=message):
        sparqlmine.predict(CITIES, **question)


def test_rejected_answers_make_room_for_others(tmp_path):
    def answers(**options):
        question = {"object": min(HIDDEN)[2], "relation": "ex:nationality"}
        return [one.triple for one in sparqlmine.predict(store_of(GRAPH), **question, **options)]

    best = answers(top=45)
    record(path := tmp_path / "v.ttl", dict.fromkeys(best[:42], "rejected"), "me")
    assert len(answers(top=3, verdicts=path)) == 3
