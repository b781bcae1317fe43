"""The headline figures: whole runs on DBpedia's films, judged by credits from outside DBpedia.

Each floor lies some way below the figure in docs/benchmarks.md, since that moves with the seed.
"""

import json
import subprocess
import sys

import pytest

import sparqlmine


@pytest.fixture
def folder(shared):
    return shared / "data/dbpedia-films"


@pytest.fixture
def judge(shared, folder, tmp_path):
    def figures(question, result):
        output = tmp_path / "result.csv"
        result.save(output)
        command = [sys.executable, shared / "truth.py", question, folder, output]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    return figures


def below(figures, **floors):
    return {name: figures[name] for name, floor in floors.items() if figures[name] < floor}


def test_semantify_finds_a_thousand_true_facts_and_its_confidence_holds(films, folder, judge):
    found = sparqlmine.semantify([*films, folder / "literals"], min_confidence=0.05)
    figures = judge("missing", found)
    assert not below(figures, true_at_95=1130, true_at_90=1200, precision_not_cast=0.78)
    assert not below(figures, **{"from_0.9": 400, "precision_from_0.9": 0.97})
    assert not below(figures, **{"precision_from_0.7": 0.9, "precision_from_0.5": 0.75})


def test_predict_finds_a_thousand_true_facts_without_links(films, folder, judge):
    sources = [path for path in films if path.name != "links.nt.gz"]
    found = sparqlmine.predict([*sources, folder / "literals"], min_confidence=0.05)
    figures = judge("missing", found)
    assert not below(figures, true_at_95=1050, true_at_90=1200, precision_not_cast=0.68)
    assert not below(figures, **{"from_0.9": 450, "precision_from_0.9": 0.96})
    assert not below(figures, **{"precision_from_0.7": 0.85, "precision_from_0.5": 0.7})


def test_the_audit_puts_wrong_credits_first(films, folder, judge):
    figures = judge("wrong", sparqlmine.audit([*films, folder / "literals"]))
    assert not below(figures, ap=0.6, precision_at_100=0.88, precision_at_300=0.79)
    assert not below(figures, **{"from_0.8": 130, "precision_from_0.8": 0.83})
