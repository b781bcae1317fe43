"""Texts in NIF, whose annotations settle which entity some words mean."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sparqlmine
from sparqlmine.graph.literals.markup import LINK, Span, with_markup, without_markup
from tests.support.evidence import source
from tests.support.graphs import EX
from tests.support.nif import NAMESAKES, NIF, TEXT, annotated, mentioned


@pytest.mark.parametrize(
    "context",
    ["film", "film#char=0,63", "film/abstract#offset_0_63", "film?dbpv=2016-10&nif=context"],
)
def test_an_annotation_settles_which_namesake_is_meant(tmp_path, context):
    graph = sparqlmine.open_graph(source(tmp_path, [*NAMESAKES, *annotated(EX + context)]))
    assert mentioned(graph) == [("film", "Ann Lee", "p1"), ("film", "her rival", "p2")]


def test_a_context_with_an_iri_of_its_own_belongs_to_its_source(tmp_path):
    lines = [*NAMESAKES, *annotated("urn:text:1")]
    assert sparqlmine.open_graph(source(tmp_path, lines)).attributes.texts is None
    graph = sparqlmine.open_graph(
        source(tmp_path, [*lines, f"<urn:text:1> <{NIF}sourceUrl> ex:film ."])
    )
    assert mentioned(graph) == [("film", "Ann Lee", "p1"), ("film", "her rival", "p2")]


@pytest.mark.parametrize("shift", [1, -40, 1000, 10**12])
def test_offsets_that_miss_their_words_leave_the_names_to_be_found(tmp_path, shift):
    lines = [*NAMESAKES, *annotated(EX + "film#text", shift=shift)]
    found = mentioned(sparqlmine.open_graph(source(tmp_path, lines)))
    assert found == [("film", "Ann Lee", f"p{n}") for n in range(3)]


def test_an_abstract_that_repeats_the_context_brings_no_namesakes_back(tmp_path):
    lines = [*NAMESAKES, *annotated(EX + "film#text"), f'ex:film rdfs:comment "{TEXT}" .']
    found = mentioned(sparqlmine.open_graph(source(tmp_path, lines)))
    assert [target for _, _, target in found] == ["p1", "p2"]


def test_annotations_are_no_facts_and_can_be_excluded(tmp_path):
    path = source(tmp_path, [*NAMESAKES, *annotated(EX + "film#text")])
    graph = sparqlmine.open_graph(path)
    assert list(graph.relations) == [EX + "knows"]
    assert not graph.class_sizes
    assert sparqlmine.open_graph(path, exclude=NIF).attributes.texts is None


@given(
    st.text("ab []é\n", max_size=20),
    st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=4),
    st.sampled_from(["urn:a", "urn:a_(b)", "urn:1)_a", "urn:(a"]),
)
def test_markup_changes_no_word_and_keeps_its_target(text, ranges, target):
    spans = [Span(start, end, target) for start, end in ranges]
    marked = with_markup(text, spans).replace("\n", " ").encode()
    assert without_markup(marked).decode() == text.replace("\n", " ")
    assert {link["target"].decode() for link in LINK.finditer(marked)} <= {target}
