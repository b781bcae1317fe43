"""`triads` as its users meet it."""

import json
import subprocess
import sys

import pytest

import sparqlmine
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
def test_links_threads_and_blocks_change_nothing(method, tmp_path, monkeypatch):
    graph = hide(towns(500), ["nationality"])[0]
    links = {(s, LINK, o) for s, _, o in towns(500)} | triples("aaa link person1")
    files = []
    for number, own in enumerate((graph, graph | links)):
        result = sparqlmine.triads(store_of(own), method=method, jobs=number + 1, min_confidence=0)
        result.save_pairs(tmp_path / "pairs.csv")
        result.save_sets(tmp_path)
        files.append(
            [
                "".join(result.serialize()),
                *map(type(tmp_path).read_bytes, sorted(tmp_path.iterdir())),
            ]
        )
        monkeypatch.setattr("sparqlmine.tasks.triads.triad_graph._BLOCK_PATHS", 100)
    assert files[0] == files[1]
    assert len(result)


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
    result = sparqlmine.triads(store_of(triples(text)), method=method)
    assert not len(result)
    assert cause in result.summary.notes[-1]
    assert (
        sparqlmine.evaluate_triads(store_of(triples(text + "; a link b")), method=method).step_one
        is None
    )


def test_too_many_paths_are_refused_before_the_work(monkeypatch):
    monkeypatch.setattr("sparqlmine.tasks.triads.triad_graph.MOST_PATHS", 100)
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


def test_the_figures_on_famous_people(shared, tmp_path):
    data = shared / "data/dbpedia-people"
    sources = [data / "facts.nt.gz", *data.glob("types*")]
    sparqlmine.triads(sources).save_pairs(tmp_path / "pairs.csv")
    judge = [sys.executable, shared / "score.py", "triads", data, tmp_path / "pairs.csv"]
    figures = json.loads(subprocess.check_output(judge))
    assert figures["not_an_open_triad"] == 0
    assert figures["ap"] >= 0.32
    assert figures["precision_at_100"] >= 0.65


def test_a_pair_whose_links_are_unknown_is_not_judged_as_unlinked():
    """Only films have links. Whether a person links to a country is not known."""
    lines = [f"town{n} in country{n % 3}" for n in range(30)]
    for n in range(90):
        lines += [f"film{n} by person{n}; film{n} link person{n}; person{n} born town{n % 30}"]
        lines += [f"film{n} link town{n % 30}"] * (n % 3 == 0)
    judged = sparqlmine.evaluate_triads(store_of(triples(";".join(lines)))).step_one
    assert (judged.open_triads, judged.base_rate) == (90, pytest.approx(1 / 3))
