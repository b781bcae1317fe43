"""Items, features and itemsets, against their definitions."""

import csv
import random
from collections import Counter
from itertools import combinations

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from scipy.stats import spearmanr

import sparqlmine
from sparqlmine.candidates.triads import centrality
from sparqlmine.candidates.triads.apriori import Itemsets
from sparqlmine.candidates.triads.centrality import Network
from sparqlmine.runtime.arrays import pack
from tests.support.brute_force import BruteForce
from tests.support.graphs import EX, random_graphs, store_of, towns, triples


def table(graph, folder, name, **options):
    sparqlmine.triads(store_of(graph), scorer="apriori", **options).save_sets(folder)
    with (folder / f"{name}.csv").open(encoding="utf-8-sig") as lines:
        return list(csv.DictReader(lines))


@settings(max_examples=15)
@given(random_graphs())
def test_items_and_local_features_follow_their_definitions(tmp_path_factory, graph):
    facts = {(s, p, o) for s, p, o in BruteForce(graph).facts if s != o}
    paths = [(a, p, b, q, c) for a, p, b in facts for m, q, c in facts if m == b and a != c]
    rows = table(graph, tmp_path_factory.mktemp("sets"), "dbp2")
    assert [(r["subject"], r["object"]) for r in rows] == sorted({(p[0], p[4]) for p in paths})
    for row in rows:
        a, c = row["subject"], row["object"]
        joining = [path for path in paths if (path[0], path[4]) == (a, c)]
        near = [
            {o for s, _, o in facts if s == e} | {s for s, _, o in facts if o == e} for e in (a, c)
        ]
        assert set(row["a_to_b"].split()) == {path[1] for path in joining}
        assert set(row["b_to_c"].split()) == {path[3] for path in joining}
        assert set(row["a_to_c"].split()) == {p for s, p, o in facts if (s, o) == (a, c)}
        assert row["closed"] == str(int(c in near[0]))
        assert int(row["paths"]) == len({path[2] for path in joining})
        assert int(row["degree_a"]) == len(near[0] - {c})
        jaccard = len(near[0] & near[1]) / len((near[0] | near[1]) - {a, c})
        assert float(row["jaccard"]) == pytest.approx(jaccard, rel=1e-5)


@pytest.mark.parametrize("people", [30, 400], ids=["networkx", "pivots"])
def test_a_pairs_own_fact_leaves_no_trace_in_its_features(tmp_path, people):
    graph = towns(people) | triples("ada born town0; ada knows person1")
    rows = [
        next(
            r
            for r in table(g, tmp_path, "dbp2")
            if (r["subject"], r["object"]) == (EX + "ada", EX + "country0")
        )
        for g in (graph, graph | triples("ada nationality country0"))
    ]
    assert [(row.pop("closed"), row.pop("a_to_c")) for row in rows] == [
        ("0", ""),
        ("1", EX + "nationality"),
    ]
    assert rows[0] == rows[1]


def test_the_sample_is_balanced_and_its_weights_undo_that(tmp_path, monkeypatch):
    monkeypatch.setattr("sparqlmine.candidates.triads.relation_rules.ITEMS_PER_CLASS", 20)
    lines = [f"a{n} p b{n}; b{n} q c{n}" for n in range(150)]
    lines += [f"a{n} {'common' if n < 100 else 'rare'} c{n}" for n in range(110)]
    rows = table(triples(";".join(lines)), tmp_path, "dbp3")
    assert Counter((row["class"], float(row["weight"])) for row in rows) == {
        (EX + "common", 5): 20,
        (EX + "rare", 1): 10,
        ("", 1): 40,
    }


def test_helper_nodes_and_loops_are_cleaned_away(tmp_path):
    page = "http://dbpedia.org/resource/"
    graph = {(page + "Pelé", EX + "p", page + name) for name in ("Pelé__1", "Pelé", "Santos")}
    assert [row["object"] for row in table(graph, tmp_path, "dbp0")] == [page + "Santos"]


@pytest.mark.parametrize("seed", range(5))
def test_apriori_finds_every_frequent_itemset(seed):
    rng = random.Random(seed)
    baskets = [sorted(rng.sample(range(9), rng.randint(1, 7))) for _ in range(40)]
    transactions = pack(
        *np.array([(n, item) for n, basket in enumerate(baskets) for item in basket]).T
    )
    counts = Counter(s for basket in baskets for k in range(1, 5) for s in combinations(basket, k))
    itemsets = Itemsets(transactions, 4)
    found = Counter(itemsets.items(n) for _, sets in itemsets.contained(transactions) for n in sets)
    assert found == {items: count for items, count in counts.items() if count >= 4}
    assert max(map(len, found)) == 4


def network_of(graph):
    return Network(pack(*np.array(graph.edges).T), len(graph))


def test_small_components_are_measured_exactly_from_pivots():
    graph = networkx.gnm_random_graph(90, 110, seed=1)
    network = network_of(graph)
    for ours, theirs in zip(
        network.estimated_centrality(0, 2), network.exact_centrality(), strict=True
    ):
        assert ours == pytest.approx(theirs, abs=1e-4)
    graph.remove_nodes_from(list(networkx.isolates(graph)))
    assert network.clustering() == pytest.approx(networkx.average_clustering(graph))
    lengths = [n for _, row in networkx.shortest_path_length(graph) for n in row.values() if n]
    assert network.mean_path_length(0, 1) == pytest.approx(np.mean(lengths))


def test_estimates_from_a_tenth_of_the_nodes_rank_like_networkx(monkeypatch):
    monkeypatch.setattr(centrality, "PIVOTS", 60)
    network = network_of(networkx.powerlaw_cluster_graph(600, 2, 0.3, seed=1))
    for ours, theirs in zip(
        network.estimated_centrality(0, 2), network.exact_centrality(), strict=True
    ):
        assert spearmanr(ours, theirs).statistic > 0.9
