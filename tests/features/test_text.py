"""Texts as evidence, in a language that the code knows nothing of."""

import random
from itertools import product

import pytest

import sparqlmine
from sparqlmine.api.learning import evidence_of
from sparqlmine.features.mentions import Mentions
from sparqlmine.features.text import TextFeatures
from sparqlmine.graph.attributes import Attributes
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
def test_a_mention_is_a_whole_label_quoted_with_its_sentence(text, expected):
    names = dict(enumerate(["Owner", "Ann Lee (actress)", "J. R. Ewing", "Drama film", "山田花子"]))
    mentions = Mentions(Attributes(texts={0: text}, names=names))
    assert [mentions.quotation(row) for row in range(len(mentions.pairs))] == expected
