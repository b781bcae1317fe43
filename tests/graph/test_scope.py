"""What takes part is the same from files and from a store, with either engine."""

from functools import partial

import pytest
from pyoxigraph import NamedNode
from rdflib import URIRef

import sparqlmine
from sparqlmine.rules.rule import Atom, Rule
from tests.support.graphs import EX
from tests.support.sources import call, every_way

TRIG = """
:a :p :b, "text", [ :p :b ] ; :q :b ; dbo:type :b ; rdfs:seeAlso :b ; dbo:wikiPageRedirects :b ;
    a :A, owl:Thing ; rdfs:label "A"@en, "Ah"@de ; dbo:wikiPageWikiLink :b, :nowhere .
:c :p "only text" ; :q :d .
:A rdfs:subClassOf :B .
:g1 { :e :p :f ; :q :f }
:g2 { :e :p :f }
"""


@pytest.fixture(params=every_way.args[1])
def mine(request, tmp_path):
    return partial(call, sparqlmine.mine, request.param, tmp_path, TRIG, min_head_size=1)


def test_literals_blank_nodes_and_bookkeeping_are_set_aside_and_counted(mine):
    rules = mine()
    contents = rules.summary.contents
    assert set(rules.graph.relations) == {EX + "p", EX + "q", "http://dbpedia.org/ontology/type"}
    assert (contents.facts, contents.links, contents.types, contents.classes) == (6, 2, 2, 2)
    assert contents.set_aside == {
        "with literals": 4,
        "with blank nodes": 2,
        "of schema or bookkeeping": 2,
    }
    rule = next(
        r for r in rules if r.rule == Rule.empty(EX + "p").extended(Atom("?x", EX + "q", "?y"))
    )
    assert (rule.support, rule.pca_body_size) == (2, 2)  # :c has only a literal, which is no value


def test_a_reserved_predicate_takes_part_when_asked_for(mine):
    see_also = "http://www.w3.org/2000/01/rdf-schema#seeAlso"
    assert {rule.rule.head.predicate for rule in mine(heads="rdfs:seeAlso")} == {see_also}
    assert set(mine(include=["rdfs:seeAlso", "dbo:"]).graph.relations) == {
        see_also,
        "http://dbpedia.org/ontology/type",
    }


def test_excluded_relations_and_entities_take_no_part(mine):
    relations = mine(exclude=["dbo:", f"<{EX}e>"]).graph.relations
    assert {relation: size.facts for relation, size in relations.items()} == {
        EX + "p": 1,
        EX + "q": 2,
    }


def test_named_graphs_can_be_picked_and_a_mistyped_one_is_an_error(mine):
    assert mine(graphs=["ex:g1", "ex:g2"]).summary.contents.facts == 2
    with pytest.raises(sparqlmine.SparqlmineError, match=r"no graph .*g3.*g1"):
        mine(graphs="ex:g3")


def test_the_papers_filter_drops_links_to_entities_without_a_fact(mine):
    assert mine(training_links="paper").summary.contents.links == 1


def test_labels_follow_the_language(mine):
    for language, label in (("de", "Ah"), ("de-CH", "Ah"), ("fr", "A")):
        assert mine(language=language).graph.labels([EX + "a", EX + "b"]) == {EX + "a": label}


def test_an_excluded_class_breaks_the_chain_to_its_superclasses(mine):
    assert mine(exclude="ex:A").graph.class_sizes == {}
    assert mine(exclude="ex:B").graph.class_sizes == {EX + "A": 1}


def test_what_is_excluded_is_not_held_in_memory(mine):
    held = mine(exclude="ex:d", include="ex:q").graph.read()
    assert EX + "d" not in held.terms
    assert EX + "p" not in held.by_predicate


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": "dbo:tpye"}, "Did you mean dbo:type"),
        ({"include": ["ex:p", "m:q"]}, "Did you mean"),
        ({"exclude": "m:"}, "no known prefix"),
    ],
)
def test_a_pattern_that_matches_nothing_is_an_error(mine, options, message):
    with pytest.raises(sparqlmine.SparqlmineError, match=message):
        mine(**options)


def test_terms_of_rdflib_and_pyoxigraph_serve_as_iris(mine):
    relations = mine(
        include=[URIRef(EX + "p"), NamedNode(EX + "q")], heads=NamedNode(EX + "p")
    ).graph.relations
    assert set(relations) == {EX + "p", EX + "q"}


def test_excluded_labels_are_not_shown(mine):
    assert mine(exclude="rdfs:label").graph.labels([EX + "a"]) == {}
