"""A sentence proposes only the entity that it means, and only for the relation that it means."""

import random

import pytest

import sparqlmine
from tests.support.turtle import brief, turtle, words

NAMES = [
    f"{first.title()} {last.title()}" for first, last in zip(words(150), words(150, 1), strict=True)
]


@pytest.fixture(scope="module")
def confidence(tmp_path_factory):
    """Each band's text names its singer and its manager. The graph lacks the first few singers."""
    rng = random.Random(0)
    lines = [
        f'ex:p{n} a ex:Person ; rdfs:label "{name}" ; ex:born ex:town{n % 9} .'
        for n, name in enumerate(NAMES)
    ]
    lines += [
        f'ex:album{n} a ex:Album ; rdfs:label "{name} (album)" ; ex:year ex:y{n % 5} .'
        for n, name in enumerate(NAMES[:40])
    ]
    lines.append(
        f'ex:double a ex:Person ; rdfs:label "{NAMES[50].replace(" ", ", ")}" ; ex:born ex:town1 .'
    )
    lines.append('ex:p60 skos:altLabel "Zuzu Wawa" .')
    lines.append(f'ex:part a ex:Person ; rdfs:label "{NAMES[70].split()[0]}" ; ex:born ex:town1 .')
    special = {0: (0, NAMES[0]), 1: (60, "Zuzu Wawa"), 2: (70, NAMES[70].split()[0] + " Qoqo")}
    special[10] = 50, NAMES[50].replace(" ", ", ")
    for n in range(400):
        singer, manager = rng.sample(range(41, 150), 2)
        singer, name = special.get(n, (singer, NAMES[singer]))
        manager = 100 if n < 10 else manager
        text = f"It is a band with the singer {name}. Its affairs were run by {NAMES[manager]} for years."
        lines.append(f'ex:band{n} a ex:Band ; rdfs:comment "{text}" ; ex:manager ex:p{manager} .')
        lines += [f"ex:band{n} ex:singer ex:p{singer} ."] * (n >= 10)
    found = sparqlmine.predict(turtle(tmp_path_factory.mktemp("bands"), lines), min_confidence=0)
    known = {brief([one]).pop(): one.confidence for one in found}
    return lambda band, value: known.get((f"band{band}", "singer", value), 0)


def test_of_two_namesakes_the_one_that_suits_the_relation_is_meant(confidence):
    assert confidence(0, "p0") > 0.5
    assert confidence(0, "album0") < 0.1


def test_an_alternative_label_is_a_mention(confidence):
    assert confidence(1, "p60") > 0.7


def test_a_part_of_a_longer_name_is_no_mention(confidence):
    assert confidence(2, "part") < 0.1


def test_a_double_of_a_stated_value_is_no_new_fact(confidence):
    assert confidence(10, "double") < 0.2


def test_a_manager_does_not_become_the_singer(confidence):
    assert max(confidence(band, "p100") for band in range(10)) < 0.1
