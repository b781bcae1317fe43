"""Given triples, tables of questions, and what an opened graph keeps for them."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from pyoxigraph import NamedNode, Store

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.graphs import CITIES, EX, hide, store_of, studio, towns, triples
from tests.support.in_process import run
from tests.support.verdicts import record

GRAPH, HIDDEN = hide(towns(400), ["nationality"])
GRAPH |= triples("aaron born town3; aaron nationality country0")  # town3 lies in country3
GRAPH |= triples("dog chases cat")  # a relation that has no rule and no chain
NATIONALITY, MISSING = EX + "nationality", min(HIDDEN)
RIVER = "ex:Linz", "ex:river", "ex:Danube"
STATED = "ex:Vienna", "ex:river", "ex:Danube"


def confidences(found):
    return {one.triple: one.confidence for one in found}


def sheet(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


@pytest.fixture(scope="module")
def graph():
    return sparqlmine.open_graph(store_of(GRAPH))


@pytest.fixture(scope="module")
def cities():
    return sparqlmine.open_graph(CITIES)


@pytest.fixture
def no_training(monkeypatch):
    def forbid():
        for name in (
            "model.parts.train",
            "questions.ranker.Ranker.train",
            "candidates.method.Method.rules_of",
        ):
            monkeypatch.setattr("sparqlmine." + name, None)
        monkeypatch.setattr("sparqlmine.questions.shortlists.AnswerFinder.learn", None)

    return forbid


def test_every_row_gets_a_record_in_its_place_with_the_confidence_of_predict(graph):
    expected = confidences(sparqlmine.predict(graph, min_confidence=0))
    absurd = EX + "town1", NATIONALITY, EX + "person2"
    unknown = [(EX + "nobody", *MISSING[1:]), (MISSING[0], EX + "nothing", MISSING[2])]
    rows = [*sorted(expected, reverse=True), absurd, *unknown, MISSING]
    found = list(sparqlmine.predict(graph, candidates=iter(rows)))
    assert [(one.row, one.triple) for one in found] == list(enumerate(rows, 1))
    assert [one.confidence for one in found[:-4]] == [expected[row] for row in rows[:-4]]
    assert found[-1].confidence == expected[MISSING] > 0.5 > 0.01 > found[-4].confidence
    assert [(one.status, one.reasons[0].text) for one in found[-4:-1]] == [
        ("new", "no rule concludes it"),
        ("unknown term", "the graph has no entity ex:nobody"),
        ("unknown term", "the graph has no relation ex:nothing"),
    ]


def test_a_stated_triple_is_judged_by_the_rest_of_the_graph(graph):
    true = sorted(fact for fact in GRAPH if fact[1] == NATIONALITY and "person" in fact[0])[:20]
    false = EX + "aaron", NATIONALITY, EX + "country0"
    *right, wrong = found = sparqlmine.predict(graph, candidates=[*true, false])
    assert {one.status for one in found} == {"stated"}
    assert wrong.confidence < 0.05 < 0.5 < np.median([one.confidence for one in right])
    assert all(one.triple not in reason.facts for one in found for reason in one.reasons)
    assert not sparqlmine.verify(found.rules, graph).differences
    assert sparqlmine.predict(graph, candidates=true[7:8])[0].confidence == right[7].confidence


def test_a_table_of_questions_gives_the_answers_of_each_question_alone(graph):
    subject, relation, value = MISSING
    rows = [(subject, relation, "?"), MISSING, ("?", relation, value), (subject, "?", value)]
    found = sparqlmine.predict(graph, candidates=[*rows, rows[0]], top=3)
    questions = {
        1: {"subject": subject, "relation": relation},
        3: {"relation": relation, "object": value},
        4: {"subject": subject, "object": value},
        5: {"subject": subject, "relation": relation},
    }
    for row, question in questions.items():
        together, alone = (
            [(one.rank, one.triple, one.confidence, one.share) for one in own]
            for own in (
                (one for one in found if one.row == row),
                sparqlmine.predict(graph, top=3, **question),
            )
        )
        assert together == alone
        assert together[0][1] in HIDDEN
    assert [one.row for one in found] == sorted(one.row for one in found)
    assert len({one.confidence for one in found if one.triple == MISSING}) == 1


def test_a_triple_on_an_open_link_has_the_confidence_and_reasons_of_semantify(cities):
    films = sparqlmine.open_graph(store_of(hide(studio(160), ["director"])[0]))
    for own in (films, cities):
        proposed = confidences(sparqlmine.semantify(own, min_confidence=0))
        predicted = confidences(sparqlmine.predict(own, min_confidence=0))
        assert proposed | predicted == predicted | proposed
        found = sparqlmine.predict(own, candidates=list(proposed))
        assert confidences(found) == proposed
        assert all(one.rules for one in found)


def test_a_question_on_a_small_graph_has_the_bound_of_predict(cities):
    expected = confidences(sparqlmine.predict(cities, min_confidence=0))
    found = confidences(sparqlmine.predict(cities, object="ex:Danube", relation="ex:river"))
    assert (shared := found.keys() & expected.keys())
    assert all(found[fact] == expected[fact] for fact in shared)


@pytest.mark.parametrize("rules", [None, CITIES.with_suffix(".rules")], ids=["mined", "given"])
def test_a_formula_scores_given_triples_as_it_does_its_own(cities, rules):
    options = {"scorer": "max", "min_head_size": 3, "min_support": 2, "rules": rules}
    expected = sparqlmine.predict(cities, min_confidence=0, **options)
    found = sparqlmine.predict(cities, candidates=[one.triple for one in expected], **options)
    assert len(expected) > 1
    assert confidences(found) == confidences(expected)
    assert [one.reasons for one in found] == [one.reasons for one in expected]


def test_verdicts_on_other_triples_correct_a_given_one_as_in_predict(graph, tmp_path):
    *others, last = sorted(HIDDEN)
    before = sparqlmine.predict(graph, candidates=[last])[0].confidence
    for verdict in ("rejected", "accepted"):
        record(path := tmp_path / f"{verdict}.ttl", dict.fromkeys(others, verdict), "me")
        own, judged = sparqlmine.predict(graph, candidates=[last, others[0]], verdicts=path)
        expected = confidences(sparqlmine.predict(graph, min_confidence=0, verdicts=path))
        assert own.confidence == expected[last] != before
        assert judged.confidence == (verdict == "accepted")
    assert sparqlmine.predict(graph, candidates=[last])[0].confidence == before


def test_an_opened_graph_and_a_saved_model_serve_other_questions_without_a_search(
    graph, no_training, tmp_path
):
    sparqlmine.predict(graph, subject=MISSING[0], relation=NATIONALITY).save_model(
        model := tmp_path / "model.json"
    )
    no_training()
    rows = [MISSING, ("?", EX + "born", EX + "town3"), (EX + "cat", EX + "chases", "?")]
    kept = sparqlmine.predict(graph, candidates=rows)
    assert list(sparqlmine.predict(store_of(GRAPH), candidates=rows, model=model)) == list(kept)
    assert (kept[-1].row, kept[-1].status) == (3, "no answer")


@pytest.mark.parametrize("option", [{"seed": 1}, {"min_pca": 0.6}], ids=str)
def test_another_option_never_gets_the_model_of_the_first(graph, option, tmp_path):
    usual = sparqlmine.predict(graph, candidates=sorted(HIDDEN))
    usual.save_model(model := tmp_path / "model.json")
    fresh = confidences(sparqlmine.predict(store_of(GRAPH), candidates=sorted(HIDDEN), **option))
    assert fresh != confidences(usual)
    for saved in (None, model):
        found = sparqlmine.predict(graph, candidates=sorted(HIDDEN), model=saved, **option)
        assert confidences(found) == fresh
    assert any("lacks it: the model of facts with" in note for note in found.summary.notes)


def test_saved_rules_are_not_used_on_a_graph_that_has_changed(graph, tmp_path):
    sparqlmine.predict(graph, candidates=[MISSING]).save_model(model := tmp_path / "model.json")
    later = sparqlmine.open_graph(store_of(GRAPH | {max(HIDDEN)}))
    found = sparqlmine.predict(later, candidates=[MISSING], model=model)
    assert len(found.rules)
    assert not sparqlmine.verify(found.rules, later).differences


def test_a_data_frame_with_labels_comes_back_in_its_own_names():
    facts = np.array([(n, 0, n + 100) for n in range(30)] + [(n, 1, n + 100) for n in range(28)])
    frame = pd.DataFrame({"head": [29, 777], "relation": 1, "tail": [129, 100], "label": [1, 0]})
    found = sparqlmine.predict(facts, candidates=frame).to_pandas()
    assert found[["subject", "predicate", "object"]].values.tolist() == [
        [29, 1, 129],
        [777, 1, 100],
    ]
    assert found.confidence[0] > 0.5 > found.confidence[1]


def test_only_new_triples_are_reviewed_exported_or_written_back(cities, tmp_path):
    rows = [STATED, RIVER, ("ex:Atlantis", *RIVER[1:]), RIVER, ("ex:Danube", "ex:river", "?")]
    found = sparqlmine.predict(cities, candidates=rows)
    assert [one.status for one in found][:4] == ["stated", "new", "unknown term", "new"]
    new = {one.triple for one in found.with_iris() if one.status == "new"}

    def subjects(store):
        named = NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#subject")
        return {quad.object.value for quad in store.quads_for_pattern(None, named, None)}

    found.write_back(written := Store())
    found.save(turtle := tmp_path / "found.ttl")
    sparqlmine.publish(turtle, published := Store())
    assert subjects(written) == subjects(published) == {fact[0] for fact in new}
    assert turtle.read_text().count("sm:CheckedTriple") == 2
    assert sparqlmine.export(turtle, tmp_path / "again.csv").count == len(new)
    accepted = [row | {"verdict": "accept"} for row in sheet("".join(found.serialize("csv")))]
    pd.DataFrame(accepted).to_csv(tmp_path / "judged.csv", index=False)
    sparqlmine.export(tmp_path / "judged.csv", facts := tmp_path / "facts.csv", accepted=True)
    assert {tuple(row.values()) for row in sheet(facts.read_text())} == new


def test_the_command_reads_a_table_with_full_iris_and_prints_a_row_for_each(tmp_path):
    lines = [f"{EX}Linz,{EX}river,?", f"{EX}Vienna,{EX}river,{EX}Danube", f"{EX}X,{EX}river,?"]
    (table := tmp_path / "asked.csv").write_text("\n".join(["s,p,o", *lines]))
    done = run("predict", CITIES, "--candidates", table, "--top", 1)
    assert [(row["row"], row["object"], row["status"]) for row in sheet(done.stdout)] == [
        ("1", EX + "Danube", "new"),
        ("2", EX + "Danube", "stated"),
        ("3", "?", "unknown term"),
    ]
    assert "In row 3, the graph has no entity ex:X." in done.stderr
    report = json.loads(run("predict", CITIES, "--candidates", table, "--json").stdout)
    assert {answer["row"] for answer in report["answers"]} == {1, 2, 3}
    assert (
        "also an input"
        in run("predict", CITIES, "--candidates", table, "-o", table, status=2).stderr
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"candidates": [RIVER, ("?", "ex:river", "?")]}, "Row 2 .* more than one"),
        ({"candidates": [RIVER], "subject": "Linz"}, "either `candidates` or one question"),
        ({"candidates": [("ex:Linz", "ex:river", "?")], "min_pca": 0.5}, "has no effect"),
        ({"candidates": [RIVER], "candidate_columns": "a,b,c"}, "with `candidate_columns`"),
        ({"candidates": [RIVER, (*RIVER[:2], "")]}, r"empty cell.*`dropna\(\)` does\.$"),
        ({"candidates": "absent.tsv"}, "candidates cannot be read.*absent.tsv"),
    ],
)
def test_a_bad_request_is_named(cities, options, message):
    with pytest.raises(SparqlmineError, match=message):
        sparqlmine.predict(cities, **options)
