"""One question at a time, and the ranks of test triples."""

import json
import random

import numpy as np
import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.counting.chains import chain_supports
from tests.support.graphs import CITIES, EX, hide, store_of, towns, triples, write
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


@pytest.mark.parametrize("seed", range(4))
def test_chains_of_up_to_five_steps_are_those_of_a_plain_search(seed):
    rng = random.Random(seed)
    graph = triples(
        ";".join(f"e{rng.randrange(8)} {rng.choice('pq')} e{rng.randrange(8)}" for _ in range(16))
    )
    index = sparqlmine.open_graph(store_of(graph)).index
    steps = [(index.id_of(s), index.relation_arrow[p], index.id_of(o)) for s, p, o in graph]
    steps += [(o, arrow + 1, s) for s, arrow, o in steps]
    walks, expected = [((node,), ()) for node in range(index.size)], {}
    for _ in range(5):
        walks = [
            ((*nodes, o), (*own, a))
            for nodes, own in walks
            for s, a, o in steps
            if s == nodes[-1] and o not in nodes
        ]
        for nodes, arrows in walks:
            expected.setdefault(arrows, set()).add((nodes[0], nodes[-1]))
    xs, ys = np.divmod(np.arange(index.size**2), index.size)
    chains, supports = chain_supports(index, xs, ys, range(1, 6), np.zeros(index.size, np.int32))
    found = {
        tuple(a for a in row if a >= 0): n
        for row, n in zip(chains.tolist(), supports.tolist(), strict=True)
    }
    assert found == {arrows: len(pairs) for arrows, pairs in expected.items()}


def test_ranks_are_filtered_with_ties_in_the_middle_and_the_test_split_teaches_nothing(tmp_path):
    hidden = sorted(HIDDEN)
    valid, test = (
        set(hidden[:20]),
        set(hidden[20:]) | triples("stranger nationality country1; person1 unknown person2"),
    )
    paths = [write(tmp_path / f"{n}.nt", split) for n, split in enumerate((GRAPH, valid, test))]
    report = sparqlmine.evaluate_ranking(*paths, save_rankings=tmp_path / "ranks.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "ranks.jsonl").read_text().splitlines()]
    everything = GRAPH | valid | test
    assert (report.queries, report.entities) == (
        2 * len(test),
        len({e for s, _, o in everything for e in (s, o)}),
    )
    assert report.mrr == pytest.approx(np.mean([1 / row["rank"] for row in rows]))
    assert report.hits_at_1 > 0.8
    for row in rows:
        end = 0 if row["sought"] == "subject" else 2
        others = {
            t[end]
            for t in everything
            if t[1] == row["triple"][1] and t[2 - end] == row["triple"][2 - end]
        } - {row["triple"][end]}
        scores = dict(row["candidates"])
        assert not others & scores.keys()
        if "unknown" in row["triple"][1]:
            assert row["rank"] == (report.entities + 1) / 2
        elif (own := scores.get(row["triple"][end])) is not None and own > min(scores.values()):
            places = [n for n, score in enumerate(scores.values(), 1) if score == own]
            assert row["rank"] == np.mean(places)
    write(paths[2], {hidden[20]} | triples("aaa nationality country1"))
    sparqlmine.evaluate_ranking(*paths, save_rankings=tmp_path / "ranks.jsonl", jobs=1)
    again = [json.loads(line) for line in (tmp_path / "ranks.jsonl").read_text().splitlines()]
    assert (
        next(
            row for row in again if row["triple"] == list(hidden[20]) and row["sought"] == "object"
        )
        in rows
    )


def test_rejected_answers_make_room_for_others(tmp_path):
    def answers(**options):
        question = {"object": min(HIDDEN)[2], "relation": "ex:nationality"}
        return [one.triple for one in sparqlmine.predict(store_of(GRAPH), **question, **options)]

    best = answers(top=45)
    record(path := tmp_path / "v.ttl", dict.fromkeys(best[:42], "rejected"), "me")
    assert len(answers(top=3, verdicts=path)) == 3
