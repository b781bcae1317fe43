"""Dates as evidence."""

import random

import sparqlmine
from tests.support.evidence import source
from tests.support.graphs import EX

YEAR = "<http://www.w3.org/2001/XMLSchema#gYear>"


def test_dates_say_which_way_round_a_fact_goes(tmp_path):
    """Relatives are listed both ways, so only the years of birth tell the parent from the child."""
    rng, lines = random.Random(0), []
    for n in range(400):
        born = rng.randrange(1500, 1900)
        lines += [f'ex:old{n} ex:born "{born}"^^{YEAR} ; ex:relative ex:young{n} .']
        lines += [f'ex:young{n} ex:born "{born + 31}"^^{YEAR} ; ex:relative ex:old{n} .']
        lines += [f"ex:young{n} ex:parent ex:old{n} ."] * (n >= 40)
    found = list(sparqlmine.predict(source(tmp_path, lines), heads="ex:parent", min_confidence=0))
    forward = [one for one in found if one.subject.startswith(EX + "young")]
    backward = [one for one in found if one.subject.startswith(EX + "old")]
    assert len(forward) == 40
    assert min(one.confidence for one in forward) > 0.8
    assert max(one.confidence for one in backward) < 0.05
    assert any("is 31 years before 'born' of young" in said for said in backward[0].evidence)
