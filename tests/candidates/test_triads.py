"""`triads` as its users meet it."""

import json
import subprocess
import sys

import pytest

import sparqlmine
from sparqlmine.candidates.triads.finder import Finder, Plan
from sparqlmine.evaluation.triads import judge_step_one
from tests.support.graphs import CITIES, EX, LINK, hide, store_of, towns, triples, write
from tests.support.in_process import run

GRAPH, HIDDEN = hide(towns(), ["nationality"])


@pytest.fixture(scope="module")
def found():
    return sparqlmine.triads(store_of(GRAPH))


def test_hidden_facts_come_first_with_their_middle_entity(found):
    best = [one for one in found if one.confidence >= 0.5]
    assert found.run.scorer == "calibrated"
    assert len(best) > 0.8 * len(HIDDEN)
    assert sum(one.triple in HIDDEN for one in best) > 0.9 * len(best)
    for one in best:
        (subject, _, town), (middle, _, country) = facts = one.reasons[0].facts
        assert (subject, town, country) == (one.subject, middle, one.object)
        assert set(facts) <= GRAPH


def test_other_commands_take_the_predictions(found, tmp_path):
    found.save(path := tmp_path / "triads.ttl")
    first = next(found.explanations())
    assert first in sparqlmine.explain(path, first.subject)
    assert not sparqlmine.verify(path, store_of(GRAPH)).differences
    assert sparqlmine.publish(path, store_of(GRAPH)) == "urn:sparqlmine:predictions:triads"
    assert sparqlmine.evaluate_release(path, store_of(GRAPH | HIDDEN)).confirmed.value > 0.8


@pytest.mark.parametrize("method", ["combined", "apriori", "kmeans"])
def test_links_threads_and_blocks_change_nothing_in_the_papers_method(
    method, tmp_path, monkeypatch
):
    graph = hide(towns(500), ["nationality"])[0]
    links = {(s, LINK, o) for s, _, o in towns(500)} | triples("aaa link person1")
    files = []
    for jobs, facts in enumerate((graph, graph | links), 1):
        options = {"method": method, "scorer": "apriori", "jobs": jobs, "min_confidence": 0}
        result = sparqlmine.triads(store_of(facts), **options)
        result.save_pairs(tmp_path / "pairs.csv")
        result.save_sets(tmp_path)
        tables = [path.read_bytes() for path in sorted(tmp_path.iterdir())]
        files.append(["".join(result.serialize()), *tables])
        monkeypatch.setattr("sparqlmine.candidates.triads.triad_graph._BLOCK_PATHS", 100)
    assert files[0] == files[1]
    assert len(result)


def confidences(predictions):
    return {one.triple: one.confidence for one in predictions}


@pytest.mark.parametrize(("people", "scorer"), [(600, "calibrated"), (40, "bound")])
def test_links_change_the_confidence_as_in_predict_but_not_the_choice_of_pairs(people, scorer):
    facts, hidden = hide(towns(people), ["nationality"], share=0.2)
    links = {(s, LINK, o) for s, _, o in facts | set(sorted(hidden)[::2])}
    graph = sparqlmine.open_graph(store_of(facts | links))
    result = sparqlmine.triads(graph, min_confidence=0)
    with_links = confidences(result)
    without_links = confidences(sparqlmine.triads(store_of(facts), min_confidence=0))
    predicted = confidences(sparqlmine.predict(graph, min_confidence=0))
    assert result.run.scorer == scorer
    assert len(with_links) > len(hidden) / 2
    assert with_links.items() <= predicted.items()
    assert with_links.keys() == without_links.keys()
    assert scorer == "bound" or with_links != without_links


def crowd():
    """Paths of two kinds, of which 150 of 200 and 20 of 100 are closed, and 30 that never are."""
    lines = [f"a{n} born b{n}; b{n} in c{n}" for n in range(200)]
    lines += [f"a{n} {'nationality' if n < 140 else 'visited'} c{n}" for n in range(150)]
    lines += [f"d{n} spouse e{n}; e{n} child f{n}" for n in range(100)]
    lines += [f"d{n} raised f{n}" for n in range(20)]
    lines += [f"g{n} likes h{n}; h{n} owns i{n}" for n in range(30)]
    return store_of(triples(";".join(lines)))


def test_aprioris_rules_name_and_score_the_relation_and_are_the_reason(tmp_path):
    result = sparqlmine.triads(crowd(), scorer="apriori", min_confidence=0)
    expected = {(f"a{n}", "nationality", f"c{n}"): 140 / (200 + 5) for n in range(150, 200)}
    expected |= {(f"d{n}", "raised", f"f{n}"): 20 / (100 + 5) for n in range(20, 100)}
    assert confidences(result) == {
        tuple(EX + name for name in fact): round(share, 6) for fact, share in expected.items()
    }
    first = next(iter(result))
    rule, path = first.reasons
    assert rule.text == (
        "Apriori's rule gives “nationality” to pairs whose paths start with “born” and end with "
        "“in” (right for 140 of 200 such pairs, and for 93% of those that are connected)"
    )
    assert set(path.facts) == triples("a150 born b150; b150 in c150")
    result.save(file := tmp_path / "paper.ttl")
    (read,) = sparqlmine.explain(file, first.subject)
    assert rule.text in str(read)
    assert "(apriori)" in str(read)


@pytest.mark.parametrize("scorer", ["calibrated", "apriori"])
def test_step_one_chooses_the_pairs_and_changes_no_confidence(scorer):
    graph = sparqlmine.open_graph(crowd())
    options = {"scorer": scorer, "method": "apriori", "min_confidence": 0}
    every = confidences(sparqlmine.triads(graph, min_pair_score=0, **options))
    strict = sparqlmine.triads(graph, min_pair_score=0.5, **options)
    assert confidences(strict) == {
        fact: share for fact, share in every.items() if fact[1] != EX + "raised"
    }
    assert "passed over 80 of the pairs" in strict.summary.notes[-1]


def test_by_default_step_one_drops_a_kind_of_pair_that_is_seldom_closed():
    """Of the closed pairs, 10 in 160 are of the second kind."""
    lines = [f"a{n} born b{n}; b{n} in c{n}" for n in range(200)]
    lines += [f"a{n} nationality c{n}" for n in range(150)]
    lines += [f"d{n} spouse e{n}; e{n} child f{n}" for n in range(60)]
    lines += [f"d{n} raised f{n}" for n in range(10)]
    graph = sparqlmine.open_graph(store_of(triples(";".join(lines))))

    def relations(**options):
        found = sparqlmine.triads(graph, scorer="apriori", **options)
        return {one.predicate.removeprefix(EX) for one in found}

    assert relations() == {"nationality"}
    assert relations(min_confidence=0) == relations(min_pair_score=0) == {"nationality", "raised"}


def test_aprioris_scorer_has_no_model(tmp_path):
    for flag in ("--model", "--save-model"):
        refused = run("triads", CITIES, "--scorer", "apriori", flag, tmp_path / "m.json", status=2)
        assert f"rop {flag}." in refused.stderr


@pytest.mark.parametrize(("command", "scorer"), [("triads", "max"), ("predict", "apriori")])
def test_a_settings_file_may_name_another_commands_scorer(tmp_path, command, scorer):
    (settings := tmp_path / "settings.toml").write_text(f'scorer = "{scorer}"')
    report = json.loads(run(command, CITIES, "--json", "--config", settings).stdout)
    assert report["scorer"] in ("calibrated", "bound")


def test_a_higher_threshold_only_cuts_the_list(found):
    everything = sparqlmine.triads(store_of(GRAPH), min_confidence=0)
    assert [(p.triple, p.confidence) for p in everything if p.confidence >= 0.1] == [
        (p.triple, p.confidence) for p in found
    ]


def test_a_taxonomy_is_found_from_the_data_and_can_be_overridden(tmp_path):
    lines = [
        f"level{low}_{n} rung{high} level{high}_{n // 3 ** (high - low)}"
        for high in range(1, 5)
        for low in range(high)
        for n in range(405 // 3**low)
        if (low, high) != (0, 3) or n % 10
    ]
    store = store_of(triples(";".join(lines)) | hide(towns(500), ["nationality"])[0])
    sparqlmine.triads(store).save_model(model := tmp_path / "model.json")

    def relations(**options):
        found = sparqlmine.triads(store, model=model, **options)
        return {one.predicate.removeprefix(EX) for one in found}

    assert relations() == {"nationality"}
    assert relations(hierarchical="none") == {"nationality", "rung3"}
    assert relations(hierarchical="ex:nationality") == relations(heads="ex:rung3") == {"rung3"}


@pytest.mark.parametrize("method", ["combined", "apriori", "kmeans"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a p b", "no path"),
        ("a p a", "no path"),
        ("a p b; b p c; a q c", "no path"),
        ("a p b; b p c", "no triad is closed"),
    ],
)
def test_an_empty_result_names_its_cause(text, cause, method):
    for scorer in ("calibrated", "apriori"):
        result = sparqlmine.triads(store_of(triples(text)), method=method, scorer=scorer)
        assert not len(result)
        assert cause in result.summary.notes[-1]
    assert (
        sparqlmine.evaluate_triads(store_of(triples(text + "; a link b")), method=method).step_one
        is None
    )


def test_too_many_paths_are_refused_before_the_work(monkeypatch):
    monkeypatch.setattr("sparqlmine.candidates.triads.triad_graph.MOST_PATHS", 100)
    with pytest.raises(sparqlmine.SparqlmineError, match=r"1,500 paths.*`exclude`"):
        sparqlmine.triads(store_of(GRAPH))


def test_the_commands_write_and_report(tmp_path):
    source = write(tmp_path / "graph.nt", GRAPH | {(s, LINK, o) for s, _, o in HIDDEN})
    report = json.loads(run("evaluate", "triads", source, "--json").stdout)
    assert report["step_one"]["base_rate"] > 0.5
    assert report["step_two"]["accuracy"]["value"] == 1
    assert set(report["graphs"]) == {"facts", "links"}
    same = ["-o", tmp_path / "a.csv", "--save-pairs", tmp_path / "a.csv"]
    assert "same file" in run("triads", CITIES, *same, status=2).stderr


def judged(shared, *words):
    return json.loads(subprocess.check_output([sys.executable, shared / "score.py", *words]))


def test_the_figures_on_famous_people(shared, tmp_path):
    data = shared / "data/dbpedia-people"
    sparqlmine.triads(data / "facts.nt.gz", scorer="apriori").save_pairs(tmp_path / "pairs.csv")
    figures = judged(shared, "triads", data, tmp_path / "pairs.csv")
    assert figures["not_an_open_triad"] == 0
    assert figures["ap"] >= 0.32
    assert figures["precision_at_100"] >= 0.65


def test_the_papers_two_methods_choose_different_pairs_and_name_them_well(shared, tmp_path):
    judged(shared, "split-pairs", shared / "data/dbpedia-people", tmp_path)
    graph = sparqlmine.open_graph(tmp_path / "facts.nt.gz")
    chosen = []
    for method in ("apriori", "kmeans"):
        result = sparqlmine.triads(graph, scorer="apriori", method=method, min_confidence=0)
        result.save(table := tmp_path / f"{method}.csv")
        assert judged(shared, "relations", tmp_path, table)["accuracy"] >= 0.74
        chosen.append({(one.subject, one.object) for one in result})
    assert chosen[0] != chosen[1]


def test_combined_ranks_the_pairs_of_congress_no_worse_than_apriori(shared):
    edges = sparqlmine.open_graph(shared / "data/congress/graph.nt.gz").edges
    finder = Finder(edges, None, Plan("combined", frozenset(), seed=0, jobs=1))
    methods = judge_step_one(finder, edges.links).methods
    assert methods["combined"].ap >= methods["apriori"].ap
    assert methods["combined"].precision_at_100 >= methods["apriori"].precision_at_100


def test_a_pair_whose_links_are_unknown_is_not_judged_as_unlinked():
    """Only films have links. Whether a person links to a country is not known."""
    lines = [f"town{n} in country{n % 3}" for n in range(30)]
    for n in range(90):
        lines += [f"film{n} by person{n}; film{n} link person{n}; person{n} born town{n % 30}"]
        lines += [f"film{n} link town{n % 30}"] * (n % 3 == 0)
    judged = sparqlmine.evaluate_triads(store_of(triples(";".join(lines)))).step_one
    assert (judged.open_triads, judged.base_rate) == (90, pytest.approx(1 / 3))
