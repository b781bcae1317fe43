"""The votes of similar entities, against a plain count."""

import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest

import sparqlmine
from sparqlmine.features import similar
from sparqlmine.features.evidence import Evidence
from tests.support.graphs import EX, store_of, triples


def counted(graph, relation, end, most):
    """Each pair with its share, unless that depends on which of two equal entities is kept."""
    traits = defaultdict(set)
    for s, p, o in graph:
        traits[s].add((p, 0, o))
        traits[o].add((p, 1, s))
    sizes = Counter(trait for own in traits.values() for trait in own)
    shared = {e: kept for e, own in traits.items() if (kept := {t for t in own if sizes[t] > 1})}

    def weight(some):
        return sum(math.log((len(shared) + 1) / sizes[trait]) for trait in some)

    for owner, own in shared.items():
        cosines = sorted(
            (weight(own & theirs) / math.sqrt(weight(own) * weight(theirs)), other)
            for other, theirs in shared.items()
            if other != owner
        )[::-1]
        if len(cosines) > most and math.isclose(cosines[most - 1][0], cosines[most][0]):
            continue
        votes, total = Counter(), 0
        for cosine, other in cosines[:most]:
            values = [v for p, side, v in traits[other] if (p, side) == (relation, end)]
            votes.update(dict.fromkeys(values, cosine**4))
            total += cosine**4 * (1 if values else 0.05)
        yield from (((owner, value)[:: 1 - 2 * end], votes[value] / total) for value in traits)


@pytest.mark.parametrize("most", [4, 200])
@pytest.mark.parametrize(("relation", "end"), [("likes", 0), ("employs", 1)])
def test_the_share_is_that_of_a_plain_count(relation, end, most, monkeypatch):
    monkeypatch.setattr(similar, "_MOST_SIMILAR", most)
    draw = random.Random(most).randrange
    facts = (f"p{draw(25)} likes t{draw(8)}; f{draw(6)} employs p{draw(30)}" for _ in range(50))
    graph = triples(";".join(facts))
    evidence = Evidence.of_graph(sparqlmine.open_graph(store_of(graph)))
    expected, number = dict(counted(graph, EX + relation, end, most)), evidence.engine.index.id_of
    pairs = np.array([number(s) << 32 | number(o) for s, o in expected])
    shares = similar.SimilarityFeatures(evidence).shares(EX + relation, pairs)
    assert np.count_nonzero(shares) > 40
    assert shares.tolist() == pytest.approx(list(expected.values()), abs=1e-5)
