"""The compact forms that let a result hold millions of predictions."""

from contextlib import nullcontext
from itertools import product

import numpy as np
import pytest

import sparqlmine
from sparqlmine.results import label_table, wording
from sparqlmine.results.ties import Ties
from sparqlmine.runtime.progress import listening
from sparqlmine.terms.names import PREFIXES, Names
from sparqlmine.terms.paths import Step

EX = "http://example.org/"


def test_namesakes_are_told_apart_across_chunks(tmp_path, monkeypatch):
    path = tmp_path / "people.ttl"
    path.write_text(
        f"@prefix : <{EX}> . @prefix rdfs: <{PREFIXES['rdfs']}> .\n"
        ':a :knows :b, :c, :d, :Zoe . :a rdfs:label "Zoe" . :b rdfs:label "Bo" .\n'
        ':c rdfs:label "Cy" . :unasked rdfs:label "Cy" .'
    )
    monkeypatch.setattr(wording, "_CHUNK", 2)
    terms = [*(EX + name for name in ("d", "c", "b", "a", "Zoe")), "", '"Bo"', "_:Bo"]
    assert list(wording.labels_for(sparqlmine.open_graph(path), terms).items()) == [
        (EX + "Zoe", "Zoe (ex:Zoe)"),
        (EX + "a", "Zoe (ex:a)"),
        (EX + "b", "Bo"),
        (EX + "c", "Cy (ex:c)"),
    ]


@pytest.mark.parametrize("hash_of", [hash, len])
def test_a_label_table_acts_as_a_dict_even_if_hashes_collide(monkeypatch, hash_of):
    monkeypatch.setattr(label_table, "hash", hash_of, raising=False)
    labels = {"b": "two\nlines", "a": "é", "ab": "b"}
    table = label_table.LabelTable(labels.items())
    assert list(table.items()) == list(labels.items())
    assert "c" not in table
    assert label_table.LabelTable([]).get("a") is None


def test_a_tie_holds_the_twins_of_twins_that_are_proposed():
    proposed = {"parent": [(1, 2), (3, 4)], "child": [(2, 1)], "kid": [(2, 1), (4, 3)]}
    ties = Ties(
        {name: np.array([x << 32 | y for x, y in own]) for name, own in proposed.items()},
        {"parent": [Step("child", True)], "child": [Step("kid", False)], "kid": []},
    )
    assert set(ties.group("kid", 2, 1)) == {(1, "parent", 2), (2, "child", 1), (2, "kid", 1)}
    assert ties.group("parent", 3, 4) == []
    assert ties.group("child", 4, 3) == []


def test_the_cached_shortener_agrees_with_the_plain_one():
    own = {"in": EX + "in/", "part": "http://b.org/P", "b": "http://b.org/", "tag": "http://t.org/"}
    spaces = [*own.values(), EX, PREFIXES["dbr"], PREFIXES["rdf"], "http://c.org/", '"a/']
    locals_ = ["a", "P1", "", "a/b", "a#b", "x:", "é", "a\u00a0b", "%20", "?a", 'b"', "."]
    for names in (Names(prefixes=PREFIXES | own), Names("http://c.org/"), Names(EX)):
        iris = list(map("".join, product(spaces, locals_)))
        assert list(map(names.shortener(), iris)) == list(map(names.short, iris))


def test_saving_announces_how_many_predictions_it_writes(tmp_path):
    facts = [(f"p{n}", "bornIn", f"t{n}") for n in range(30)]
    facts += [(f"p{n}", "livesIn", f"t{n}") for n in range(20)]
    found = sparqlmine.predict(facts, scorer="max", min_head_size=1)
    stages = {}

    def listener(description, total):
        stages[description] = total
        return nullcontext(lambda steps: None)

    with listening(listener):
        found.save(tmp_path / "out.ttl")
    assert stages["Writing predictions"] == 10
