"""Texts as evidence, in a language that the code knows nothing of."""

import pickle
import random
import tempfile
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

import sparqlmine
from sparqlmine.features.evidence import Evidence
from sparqlmine.features.text.contexts import BOUNDARY, NAME, Classifier
from sparqlmine.features.text.source import TextFeatures
from sparqlmine.runtime.arrays import unpack
from tests.support.evidence import source
from tests.support.graphs import EX, LINK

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


def test_the_screen_keeps_what_a_text_says_in_words_too_common_to_make_candidates(tmp_path):
    """Every film links to 30 others and names them alike. A word far from the name tells the one
    that it follows, so only a weak rule makes that a candidate."""
    rng, films, missing = random.Random(0), 600, set()
    lines = [f'ex:film{n} a ex:Film ; rdfs:label "Film{n}" .' for n in range(films)]
    for n in range(films):
        first, *others = rng.sample([other for other in range(films) if other != n], 31)
        sentences = [f"It recalls an old film Film{other} too." for other in others]
        sentences.insert(rng.randrange(30), f"It follows an old film Film{first} too.")
        lines.append(f'ex:film{n} rdfs:comment "{" ".join(sentences)}" .')
        lines += [f"ex:film{n} <{LINK}> ex:film{other} ." for other in (first, *others[:7])]
        if n % 3:
            lines.append(f"ex:film{n} ex:follows ex:film{first} .")
        else:
            missing.add((f"{EX}film{n}", EX + "follows", f"{EX}film{first}"))
    graph = sparqlmine.open_graph(source(tmp_path, lines))
    assert not len(TextFeatures(Evidence.of_graph(graph)).suggestions(EX + "follows"))
    found = {one.triple for one in sparqlmine.semantify(graph)}
    assert found <= missing
    assert len(found) > 0.9 * len(missing)


def test_profile_suggests_the_language_of_the_texts(albums):
    assert sparqlmine.profile(albums[0].paths).next_command == ["predict", "--lang", "fi"]
    assert sparqlmine.profile(albums[0]).next_command == ["predict"]


def test_the_classifier_knows_nothing_of_hidden_facts(albums):
    whole = Evidence.of_graph(albums[0])
    facts = whole.edges.facts[EX + "producer"]
    visible = whole.without({EX + "producer": facts[5:]})
    assert len(TextFeatures(whole).suggestions(EX + "producer")) >= len(facts)
    assert not len(TextFeatures(visible).suggestions(EX + "producer"))


def test_a_mention_knows_its_list_and_how_much_of_it_is_stated(albums):
    whole = Evidence.of_graph(albums[0])
    pairs = whole.edges.facts[EX + "player"]
    columns = TextFeatures(whole).columns(SimpleNamespace(relation=EX + "player", pairs=pairs))
    albums_of_pairs = unpack(pairs)[0]
    other_players = np.bincount(albums_of_pairs)[albums_of_pairs] - 1
    assert set(columns["text_list_size"]) == {3}
    assert set(columns["text_place_in_list"]) == {0, 1, 2}
    assert columns["rivals_stated_in_list"].tolist() == (other_players / 2).tolist()


def test_a_pickled_copy_gives_the_same_suggestions_without_the_texts(albums):
    whole = Evidence.of_graph(albums[0])
    attributes, mentions = pickle.loads(pickle.dumps((whole.attributes, whole.mentions)))
    copy = replace(whole, attributes=attributes, mentions=mentions)
    found = [TextFeatures(one).suggestions(EX + "player").tolist() for one in (whole, copy)]
    assert found[0] == found[1] != []


def test_small_batches_give_the_same_mentions(albums, monkeypatch):
    whole = Evidence.of_graph(albums[0]).mentions
    monkeypatch.setattr("sparqlmine.features.text.mentions._BATCH_BYTES", 500)
    parts = Evidence.of_graph(albums[0]).mentions
    assert len(whole.fields["target"]) == 250 * 5
    np.testing.assert_equal(parts.fields, whole.fields)
    assert parts.words.tolist() == whole.words.tolist()
    rows = range(len(whole.fields["target"]))
    assert list(map(parts.quotation, rows)) == list(map(whole.quotation, rows))


def test_a_sample_of_the_texts_teaches_enough_to_read_them_all(albums, monkeypatch):
    graph, missing = albums
    monkeypatch.setattr("sparqlmine.features.text.reader._MOST_EXAMPLES", 300)
    subjects, objects = unpack(TextFeatures(Evidence.of_graph(graph)).suggestions(EX + "producer"))
    terms = graph.edges.terms
    found = {(terms[x], EX + "producer", terms[y]) for x, y in zip(subjects, objects, strict=True)}
    assert found >= {triple for triple in missing if triple[1] == EX + "producer"} != set()


def test_the_classifier_gives_each_context_its_share_of_right_examples():
    cues, shares = np.repeat([10, 11], 1000), np.repeat([0.8, 0.1], 1000)
    words = np.array([[BOUNDARY, cue, NAME, BOUNDARY] for cue in cues], np.uint16).ravel()
    lists = np.flatnonzero(words == NAME).astype(np.int32)
    contexts = words, lists, np.zeros(len(lists), np.uint8)
    right = np.arange(len(lists)) % 10 < 10 * shares
    assert Classifier.trained(*contexts, right).scores(*contexts) == pytest.approx(shares, abs=0.02)


def quotations(folder, texts, labels, more=()):
    """Every mention in the texts, as its sentence in three parts."""
    lines = [f'ex:e{n} a ex:Thing ; rdfs:label "{label}" .' for n, label in enumerate(labels)]
    lines += [f'ex:t{n:03} ex:r ex:o ; rdfs:comment "{text}" .' for n, text in enumerate(texts)]
    lines += [f'ex:stray ex:r ex:o ; rdfs:comment "{"so that these are texts " * 20}" .', *more]
    mentions = Evidence.of_graph(sparqlmine.open_graph(source(folder, lines))).mentions
    return [mentions.quotation(row)[1:] for row in range(len(mentions.fields["target"]))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It stars Ann Lee (right).", [("It stars ", "Ann Lee", " (right).")]),
        ("Made in 1950. By J. R. Ewing, they say.", [("By ", "J. R. Ewing", ", they say.")]),
        ("A drama film about Ann Leeson.", [("A ", "drama film", " about Ann Leeson.")]),
        ("With Ann Lee Quarrie alone.", []),
        ("Über 😀 Ann Lee, said Ed.", [("Über 😀 ", "Ann Lee", ", said Ed.")]),
        ("With Sir Ann Lee", [("With Sir ", "Ann Lee", "")]),
        ("主演は山田花子です。", [("主演は", "山田花子", "です。")]),
    ],
)
def test_a_mention_is_a_whole_label_quoted_with_its_sentence(text, expected, tmp_path):
    names = ["Ann Lee (actress)", "J. R. Ewing", "Drama film", "山田花子"]
    assert quotations(tmp_path, [text], names) == expected


def test_a_common_word_is_a_mention_only_if_facts_point_to_its_entity(tmp_path):
    texts = [f"made by an actor in {year}" for year in range(1900, 1950)]
    facts = [f"ex:t{n:03} ex:job ex:e1 ." for n in range(5)]
    found = quotations(tmp_path, texts, ["By", "Actor"], facts)
    assert [mention for _, mention, _ in found] == ["actor"] * len(texts)


@pytest.mark.parametrize(("namesakes", "mentions"), [(10, 10), (11, 0), (40, 0)])
def test_a_label_of_many_entities_identifies_none(tmp_path, namesakes, mentions):
    assert len(quotations(tmp_path, ["It stars Ann Lee."], ["Ann Lee"] * namesakes)) == mentions


@pytest.mark.parametrize(
    ("written", "sentence"),
    [
        ("It stars [Ann Lee]({0}) today.", ("It stars ", "Ann Lee", " today.")),
        ('It stars [her](<{0}> "A title") today.', ("It stars ", "her", " today.")),
        ("[Zoë](http://else.org/a_(b)) cast [Ms Ann Lee]({0}).", ("Zoë cast ", "Ms Ann Lee", ".")),
        ("It stars [ ]({0}) and [Ann]({0}) Lee.", ("It stars   and ", "Ann", " Lee.")),
    ],
)
def test_a_markdown_link_settles_which_namesake_is_meant(tmp_path, written, sentence):
    lines = [f'ex:p{n} rdfs:label "Ann Lee" ; ex:knows ex:film .' for n in range(3)]
    lines.append(
        f"ex:film rdfs:comment '{written.format(EX + 'p1')} And so on, for eight words.' ."
    )
    graph = sparqlmine.open_graph(source(tmp_path, lines))
    mentions = Evidence.of_graph(graph).mentions
    assert [graph.edges.terms[entity] for entity in mentions.fields["target"]] == [EX + "p1"]
    assert mentions.quotation(0)[1:] == sentence


def test_linked_and_plain_names_keep_their_order_in_one_list(tmp_path):
    names = ["Ann Lee", "Bo Ray", "Cy Fox", "Ann Lee"]
    lines = [f'ex:p{n} rdfs:label "{name}" ; ex:knows ex:film .' for n, name in enumerate(names)]
    text = f"It was made long ago by Ann Lee, [Bo]({EX}p1), [Cy Fox](http://else.org/) in it."
    graph = sparqlmine.open_graph(source(tmp_path, [*lines, f'ex:film rdfs:comment "{text}" .']))
    fields = Evidence.of_graph(graph).mentions.fields
    entities = [graph.edges.terms[entity].removeprefix(EX) for entity in fields["target"]]
    places = dict(zip(entities, fields["place_in_list"].tolist(), strict=True))
    assert places == {"p0": 0, "p3": 0, "p1": 1, "p2": 2}


def test_a_temporary_folder_that_takes_no_files_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(sparqlmine.SparqlmineError, match=r"gone.*Set TMPDIR"):
        quotations(tmp_path, ["It stars Ann Lee."], ["Ann Lee"])
