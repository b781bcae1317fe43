import json
import random
import statistics
import subprocess
import sys

import pytest

import sparqlmine
from sparqlmine.model.estimator import Estimator
from tests.support.graphs import EX, hide, n_triples, store_of, studio, towns, triples

ROLES = ("composer", "director", "actor")


def mean_confidence(predictions, facts):
    scores = {prediction.triple: prediction.confidence for prediction in predictions}
    return sum(scores.get(fact, 0) for fact in facts) / len(facts)


def test_confidence_is_borne_out_by_hidden_facts():
    visible, hidden = hide(studio(1500), ROLES)
    found = sparqlmine.semantify(store_of(visible), min_confidence=0)
    assert found.run.scorer == "calibrated"
    likely = [p for p in found if p.confidence >= 0.5]
    right = sum(p.triple in hidden for p in likely)
    assert right >= 0.75 * len(hidden)
    assert right >= 0.95 * sum(p.confidence for p in likely)
    assert sum(p.confidence for p in found) == pytest.approx(len(hidden), rel=0.35)
    assert all(
        reason.rule.rule.head.predicate == p.predicate for p in found for reason in p.reasons
    )
    assert all(p.reasons for p in found)


def test_the_screen_skips_most_candidates_and_changes_no_prediction(monkeypatch):
    visible, hidden = hide(studio(800), ROLES)
    links = sorted(triple for triple in visible if triple[1].endswith("Link"))
    visible |= {(s, EX + "rare", o) for s, _, o in links[::200]}
    graph, scored, signals = sparqlmine.open_graph(store_of(visible)), [], Estimator.signals
    every = {p.triple: p.confidence for p in sparqlmine.semantify(graph, min_confidence=0)}

    def counted(model, relation, columns, facts, is_candidate):
        scored.append(len(is_candidate))
        return signals(model, relation, columns, facts, is_candidate)

    monkeypatch.setattr(Estimator, "signals", counted)
    found = {p.triple: p.confidence for p in sparqlmine.semantify(graph)}
    assert found == {triple: value for triple, value in every.items() if value >= 0.5}
    assert len(found.keys() & hidden) >= 0.75 * len(hidden)
    assert sum(scored) < len(every) / 2


def test_a_complete_graph_yields_next_to_nothing():
    assert len(sparqlmine.semantify(store_of(studio()))) <= 5


def test_a_relation_that_few_subjects_have_is_not_offered_to_all_the_others():
    """Each of a few composers has every film that they link to as a notable work."""
    graph = studio()
    famous = {EX + f"composer{n}" for n in range(0, 62, 12)}
    graph |= {(s, EX + "notable", o) for s, p, o in graph if s in famous and p.endswith("Link")}
    options = {"heads": ["ex:notable", *(f"ex:{role}" for role in ROLES)], "min_confidence": 0}
    found = sparqlmine.semantify(store_of(graph), **options)
    offered = [p.confidence for p in found if p.predicate == EX + "notable"]
    assert len(offered) > 100
    assert max(offered) < 0.5


@pytest.mark.parametrize("companion", ["twin", "inverse"])
def test_a_fact_that_is_missing_with_its_companion_is_still_found(companion):
    visible, hidden = hide(towns(), ["nationality"])
    alone = mean_confidence(sparqlmine.predict(store_of(visible), min_confidence=0), hidden)
    copies = {(s, EX + companion, o) for s, p, o in visible if p == EX + "nationality"}
    visible |= {triple[::-1] for triple in copies} if companion == "inverse" else copies
    beside = mean_confidence(sparqlmine.predict(store_of(visible), min_confidence=0), hidden)
    assert alone > 0.75
    assert beside == pytest.approx(alone, abs=0.1)


def test_a_stored_inverse_does_not_leak_into_the_meaning_of_links():
    visible, hidden = hide(studio(), ROLES[:2])
    visible |= {(o, p + "Of", s) for s, p, o in visible if p.removeprefix(EX) in ROLES}
    assert mean_confidence(sparqlmine.semantify(store_of(visible), min_confidence=0), hidden) > 0.8


def test_the_missing_half_of_a_pair_of_twins_is_believed():
    graph = towns()
    graph |= {(s, EX + "citizen", o) for s, p, o in graph if p == EX + "nationality"}
    visible, hidden = hide(graph, ["citizen"], share=0.01)
    assert mean_confidence(sparqlmine.predict(store_of(visible)), hidden) > 0.9


def test_a_rule_without_exceptions_is_believed_in_a_nearly_complete_graph():
    lines = [f"part{n} of whole{n % 50}; part{n} at site{n % 50}" for n in range(600)]
    graph = triples(";".join(lines + [f"whole{n} stands site{n}" for n in range(50)]))
    visible, hidden = hide(graph, ["at"], share=0.01)
    # Training meets the missing facts as its only wrong examples, so the trees partly learn to
    # single them out. How far depends on the seed, and gives confidences from 0.6 to 0.99. Only
    # odds from trees that never saw a candidate would let every seed reach 0.9.
    runs = [sparqlmine.predict(store_of(visible), seed=seed) for seed in range(5)]
    assert all({p.triple for p in found} == hidden for found in runs)
    assert statistics.median(mean_confidence(found, hidden) for found in runs) > 0.9


def test_threads_engine_and_order_of_lines_change_nothing(tmp_path):
    lines = n_triples(hide(studio(200), ROLES)[0]).splitlines(keepends=True)
    outputs = []
    for jobs, engine in ((1, "index"), (2, "index"), (2, "sparql")):
        random.Random(len(outputs)).shuffle(lines)
        (tmp_path / "graph.nt").write_text("".join(lines))
        found = sparqlmine.semantify(
            tmp_path / "graph.nt", jobs=jobs, engine=engine, min_confidence=0
        )
        outputs.append("".join(found.serialize("ttl")))
    assert '"calibrated"' in outputs[0]
    assert outputs[0] == outputs[1] == outputs[2]


@pytest.mark.parametrize(
    ("name", "floors", "ceilings"),
    [
        (
            "dbpedia-films",
            {
                "accuracy": 0.93,
                "ap_judged": 0.63,
                "ap_closed": 0.48,
                "confident": 300,
                "confident_precision": 0.93,
            },
            {"overconfidence": 0.05, "calibration_error": 0.2},
        ),
        (
            "dbpedia-people",
            {"accuracy": 0.62, "ap_judged": 0.28, "ap_closed": 0.11},
            {"overconfidence": 0.1, "calibration_error": 0.25},
        ),
    ],
)
def test_quality_on_real_data_by_an_independent_scorer(shared, tmp_path, name, floors, ceilings):
    def score(*arguments):
        command = [sys.executable, shared / "score.py", *arguments]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    data, output = shared / "data" / name, tmp_path / "predictions.csv"
    score("split", data, tmp_path)
    sources = [tmp_path / "facts.nt.gz", data / "links.nt.gz", *data.glob("types*.nt.gz")]
    sparqlmine.semantify(sources, min_confidence=0.0002).save(output)
    figures = score("links", data, tmp_path, output)
    assert figures["not_on_an_open_link"] == 0
    assert all(figures[figure] >= floor for figure, floor in floors.items()), figures
    assert all(figures[figure] <= ceiling for figure, ceiling in ceilings.items()), figures


def test_the_steps_of_a_path_do_not_give_its_hidden_facts_away():
    graph = towns(600)
    graph = {t for t in graph if t[1] != EX + "nationality"} | {
        step
        for s, p, o in graph
        if p == EX + "nationality"
        for step in ((s, EX + "holds", s + "-pass"), (s + "-pass", EX + "of", o))
    }
    found = sparqlmine.evaluate_facts(
        store_of(graph), paths="citizen=ex:holds/ex:of", heads="citizen", scorers="max"
    )
    assert 0.6 < found.scorers["max"].overall.accuracy < 0.95


def test_the_papers_filter_does_not_give_hidden_facts_away():
    """Each object has one fact. With that hidden, the filter must drop the link to it too."""
    graph = triples(";".join(f"s{n % 50} p o{n}; s{n % 50} link o{n}" for n in range(500)))
    found = sparqlmine.evaluate_links(store_of(graph), training_links="paper", scorers="calibrated")
    assert found.scorers["calibrated"].overall.proposals == 0
