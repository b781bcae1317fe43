"""The ranks of test triples."""

import json

import numpy as np
import pytest

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.model.trees import Trees
from tests.support.graphs import EX, hide, store_of, towns, triples, write
from tests.support.in_process import run

GRAPH, HIDDEN = hide(towns(600), ["nationality"])


def require_all_that_can_be_known(rows):
    """Whoever holds the nationality of their birthplace comes first, but for look-alikes.

    One person in twenty holds another. Nothing tells them from their neighbours, so it is chance
    whether they come before those, and a floor on hits at 1 would test that chance.
    """
    country_of = {s: o for s, p, o in GRAPH if p == EX + "in"}
    born_in = {s: country_of[o] for s, p, o in GRAPH if p == EX + "born"}
    exceptions = [born_in[person] for person, _, held in HIDDEN if born_in[person] != held]
    regular = [row for row in rows if born_in.get(row["triple"][0]) == row["triple"][2]]
    assert len(regular) > 0.8 * len(rows)
    for row in regular:
        look_alikes = exceptions.count(row["triple"][2]) if row["sought"] == "subject" else 0
        assert row["rank"] <= 1 + look_alikes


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
    assert report.unseen == 1
    assert report.hits_at_1 == pytest.approx(np.mean([row["rank"] == 1 for row in rows]))
    require_all_that_can_be_known(rows)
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


def couples(name, count):
    """Spouses who live in the same town. The names of the entities start with `name`."""
    return triples(
        ";".join(
            f"{name}{n}a spouse {name}{n}b; {name}{n}a home {name}{n}; {name}{n}b home {name}{n}"
            for n in range(count)
        )
    )


def test_chains_learned_on_one_graph_answer_on_another_with_new_entities(tmp_path):
    """No couple of the new graph shows the rule, and its relations get other numbers."""
    test = triples("new0b home new0; new1b home new1")
    new = couples("new", 2) - test | triples("new0 area north; new1 area south")
    splits = {"train": couples("old", 20), "inference": new, "test": test}
    flags = [f"--{n}={write(tmp_path / f'{n}.nt', own)}" for n, own in splits.items()]
    report = json.loads(run("evaluate", "ranking", "--json", *flags).stdout)
    assert (report["mrr"], report["entities"], report["unseen"]) == (1, 8, 0)
    assert sparqlmine.evaluate_ranking(store_of(new), None, store_of(test)).mrr < 0.7
    assert "2 of 2 test triples have an entity" in run("evaluate", "ranking", *flags[::2]).stdout


def test_a_subset_of_relations_gets_the_ranks_that_it_has_among_all(tmp_path):
    test = triples("c0b home c0; c1a spouse c1b; c2b home c3")
    splits = store_of(couples("c", 20) - test), None, store_of(test)

    def rows(**options):
        sparqlmine.evaluate_ranking(*splits, save_rankings=tmp_path / "ranks.jsonl", **options)
        return list(map(json.loads, (tmp_path / "ranks.jsonl").read_text().splitlines()))

    at_home = [row for row in rows() if row["triple"][1] == EX + "home"]
    assert len(at_home) == 4
    assert rows(relations=[EX + "home"]) == at_home
    with pytest.raises(SparqlmineError, match=r"no relation .*hme"):
        rows(relations=[EX + "hme"])


def test_the_ranker_can_be_kept_from_seeing_which_pairs_are_joined(monkeypatch):
    monkeypatch.setattr("sparqlmine.evaluation.ranking._EXAMPLE_FACTS", 0)
    train, valid = hide(towns(900), ["nationality"], share=0.3)
    splits = store_of(train), store_of(valid), store_of(triples("person0 born town0"))
    seen, fit = [], Trees.fit
    monkeypatch.setattr(
        Trees, "fit", lambda columns, *rest: seen.append(set(columns)) or fit(columns, *rest)
    )
    for joined_pairs in (True, False):
        sparqlmine.evaluate_ranking(*splits, joined_pairs=joined_pairs)
    dropped = seen[0] - seen[-1]
    assert {"fact_along", "fact_back", "connected", "direct_best"} <= dropped
    assert "path_best" in seen[-1]


def test_a_split_without_triples_is_named(tmp_path):
    (empty := tmp_path / "new.csv").write_text("head,relation,tail\n")
    facts = [("a", "likes", "b")]
    with pytest.raises(SparqlmineError, match=r"^`inference` cannot be used.*no triples"):
        sparqlmine.evaluate_ranking(facts, None, facts, inference=empty)
