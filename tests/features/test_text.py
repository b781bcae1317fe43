"""Texts as evidence, in a language that the code knows nothing of."""

import random
from itertools import product

import numpy as np
import pytest

import sparqlmine
from sparqlmine.api.learning import evidence_of
from sparqlmine.features.text import TextFeatures
from tests.support.evidence import source
from tests.support.graphs import EX

PEOPLE = [f"{a}ko {b}nen" for a, b in product("AEIJKLMNOPRSTU", "HKLMNPRSTV")]


@pytest.fixture(scope="module")
def albums(tmp_path_factory):
    """Each text lists three players, a producer and a critic. One fact in ten is left out."""
    rng, missing = random.Random(0), set()
    lines = [f'ex:person{n} rdfs:label "{name}"@fi .' for n, name in enumerate(PEOPLE)]
    for n in range(250):
        *players, producer, critic = rng.sample(range(len(PEOPLE)), 5)
        a, b, c = (PEOPLE[player] for player in players)
        text = f"Levyllä soittavat {a}, {b} ja {c}. Sen tuotti {PEOPLE[producer]}, ja sitä moitti {PEOPLE[critic]} lehdessä."
        lines.append(f'ex:album{n} rdfs:comment "{text}"@fi ; ex:year ex:y{n % 7} .')
        for relation, person in [*(("player", p) for p in players), ("producer", producer)]:
            if rng.random() < 0.1:
                missing.add((f"{EX}album{n}", EX + relation, f"{EX}person{person}"))
            else:
                lines.append(f"ex:album{n} ex:{relation} ex:person{person} .")
    return sparqlmine.open_graph(
        source(tmp_path_factory.mktemp("albums"), lines), language="fi"
    ), missing


def test_mentions_find_the_missing_facts_with_no_links_and_no_rule(albums):
    graph, missing = albums
    found = list(sparqlmine.predict(graph, min_confidence=0.7))
    assert {one.triple for one in found} <= missing
    assert len(found) > 0.9 * len(missing)
    assert all(one.reasons[0].mention == one.object_label for one in found)


def test_profile_suggests_the_language_of_the_texts(albums):
    assert sparqlmine.profile(albums[0].paths).next_command == ["predict", "--lang", "fi"]
    assert sparqlmine.profile(albums[0]).next_command == ["predict"]


def test_the_classifier_knows_nothing_of_hidden_facts(albums):
    whole = evidence_of(albums[0])
    facts = whole.edges.facts[EX + "producer"]
    visible = whole.without({EX + "producer": facts[5:]})
    assert len(TextFeatures(whole).suggestions(EX + "producer")) >= len(facts)
    assert not len(TextFeatures(visible).suggestions(EX + "producer"))


def quotations(folder, texts, labels, more=()):
    """Every mention in the texts, as its sentence in three parts."""
    lines = [f'ex:e{n} a ex:Thing ; rdfs:label "{label}" .' for n, label in enumerate(labels)]
    lines += [f'ex:t{n:03} ex:r ex:o ; rdfs:comment "{text}" .' for n, text in enumerate(texts)]
    lines += [f'ex:stray ex:r ex:o ; rdfs:comment "{"so that these are texts " * 20}" .', *more]
    mentions = evidence_of(sparqlmine.open_graph(source(folder, lines))).mentions
    owners = mentions.owners(np.arange(len(mentions.rows))).tolist()
    return [mentions.quotation(owner, row) for row, owner in enumerate(owners)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It stars Ann Lee (right).", [("It stars ", "Ann Lee", " (right).")]),
        ("Made in 1950. By J. R. Ewing, they say.", [("By ", "J. R. Ewing", ", they say.")]),
        ("A drama film about Ann Leeson.", [("A ", "drama film", " about Ann Leeson.")]),
        ("With Ann Lee Quarrie alone.", []),
        ("主演は山田花子です。", [("主演は", "山田花子", "です。")]),
    ],
)
def test_a_mention_is_a_whole_label_quoted_with_its_sentence(text, expected, tmp_path):
    names = ["Ann Lee (actress)", "J. R. Ewing", "Drama film", "山田花子"]
    assert quotations(tmp_path, [text], names) == expected
