"""The evidence that the ranker weighs, against plain computations, and the effort that it takes."""

import random
from collections import Counter

import numpy as np
import pytest

import sparqlmine
from sparqlmine.counting.chains import chain_supports
from sparqlmine.features.evidence import Evidence
from sparqlmine.mining.budget import Budget
from sparqlmine.questions import chains as chain_search
from sparqlmine.questions import kernels
from sparqlmine.questions.ranker import Ranker
from sparqlmine.questions.regression import Regressions
from sparqlmine.questions.shortlists import AnswerFinder
from tests.support.graphs import EX, store_of, triples


def random_graph(seed, entities, relations, facts):
    rng = random.Random(seed)
    return triples(
        ";".join(
            f"e{rng.randrange(entities)} r{rng.randrange(relations)} e{rng.randrange(entities)}"
            for _ in range(facts)
        )
    )


def steps_of(graph, index):
    """Each fact in both directions, as an entity, an arrow and an entity."""
    steps = [(index.id_of(s), index.relation_arrow[p], index.id_of(o)) for s, p, o in graph]
    return steps + [(o, arrow + 1, s) for s, arrow, o in steps]


@pytest.mark.parametrize("seed", range(4))
def test_chains_of_up_to_five_steps_are_those_of_a_plain_search(seed):
    graph = random_graph(seed, 8, 2, 16)
    index = sparqlmine.open_graph(store_of(graph)).index
    steps = steps_of(graph, index)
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


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_has_the_confidence_and_hit_rate_of_a_plain_count(seed):
    graph = random_graph(seed, 20, 2, 60)
    finder = AnswerFinder(Evidence.of_graph(sparqlmine.open_graph(store_of(graph))), seed)
    leads_to = {}
    for entity, arrow, other in steps_of(graph, finder.index):
        leads_to.setdefault((entity, arrow), []).append(other)
    assert len(finder.chains(0).arrows) > 3
    for chain, confidence, hit_rate in zip(*finder.chains(0), strict=True):
        support = cases = hits = tries = 0
        for source in finder.index.sources(0).tolist():
            walks, known, ends = [((source,), 1)], set(leads_to[source, 0]), Counter()
            for arrow in chain[chain >= 0].tolist():
                walks = [
                    ((*nodes, other), chance / len(leads_to[nodes[-1], arrow]))
                    for nodes, chance in walks
                    for other in leads_to.get((nodes[-1], arrow), ())
                    if other not in nodes
                ]
            for nodes, chance in walks:
                ends[nodes[-1]] += chance
            support, cases = support + len(known & ends.keys()), cases + len(ends)
            for hidden in known:
                if left := sum(n for end, n in ends.items() if end == hidden or end not in known):
                    hits, tries = hits + ends[hidden] / left, tries + 1
        assert confidence == pytest.approx(support / (cases + 5))
        assert hit_rate == pytest.approx(hits / (tries + 5))


def test_the_regressions_are_those_of_a_dense_ridge_regression():
    graph = random_graph(0, 15, 3, 70)
    index = sparqlmine.open_graph(store_of(graph)).index
    table = np.zeros((index.size, index.arrows, index.size))
    table[tuple(np.array(steps_of(graph, index)).T)] = 1
    traits = table.reshape(index.size, -1)

    def predicted(arrow):
        own = table[:, arrow].any(axis=1)
        weighted = traits[own].T / traits[own].sum(axis=1)
        penalty = 2 * np.eye(traits.shape[1])
        return traits @ np.linalg.solve(
            weighted @ traits[own] + penalty, weighted @ table[own, arrow]
        )

    regressions, everyone = Regressions(index), np.arange(index.size, dtype=np.int32)
    scratch = np.zeros(len(index.slots.arrow), np.float32)
    for arrow in (0, 3):
        expected = np.stack([predicted(arrow), predicted(arrow ^ 1).T], axis=2)
        found = [
            regressions.scores(entity, arrow, everyone, scratch) for entity in range(index.size)
        ]
        assert np.array(found) == pytest.approx(expected, abs=1e-5)


def test_an_answer_that_only_the_walk_reaches_has_its_path_as_a_reason():
    """The chains are `p q` and `q r`, and only `p q r` leads from the question's subject."""
    lines = [f"a{n} p b{n}; b{n} q c{n}; a{n} goal c{n}" for n in range(30)]
    lines += [f"d{n} q e{n}; e{n} r f{n}; d{n} goal f{n}" for n in range(30)]
    path = triples("start p one; one q two; two r end")
    graph = store_of(triples(";".join(lines)) | path)
    answers = sparqlmine.predict(graph, subject=EX + "start", relation=EX + "goal")
    (answer,) = (one for one in answers if one.object == EX + "end")
    assert [set(reason.facts) for reason in answer.reasons] == [path]


def test_a_few_entities_joined_in_many_ways_take_little_work(monkeypatch):
    """The graph has the shape of the Nations benchmark: 14 entities and 55 relations."""
    graph = random_graph(0, 14, 54, 1_700)
    graph |= {(o, EX + "inverse", s) for s, p, o in graph if p == EX + "r0"}
    work, sample = Counter(), kernels.sample_chains

    def counted_search(*arguments):
        found = chain_supports(*arguments)
        work["chains"] += len(found[0])
        return found

    def counted_sample(*arguments):
        sample(*arguments)
        work["steps"] += arguments[-1][-1].sum()

    monkeypatch.setattr(chain_search, "chain_supports", counted_search)
    monkeypatch.setattr(kernels, "sample_chains", counted_sample)
    evidence = Evidence.of_graph(sparqlmine.open_graph(store_of(graph)))
    ranker = Ranker(evidence, list(evidence.edges.facts), Budget(), 0, 1)
    assert 0 < work["chains"] < 500 * len(graph)
    assert 0 < work["steps"] < 30_000 * len(graph)
    arrow_of = ranker.finder.index.relation_arrow
    chains = ranker.finder.chains(arrow_of[EX + "inverse"])
    assert chains.arrows[chains.confidence.argmax()].tolist()[:2] == [arrow_of[EX + "r0"] + 1, -1]
