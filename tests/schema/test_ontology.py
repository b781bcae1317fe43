import pytest

import sparqlmine
from tests.support.graphs import EX, triples
from tests.support.sources import HEADER, call, every_way, sentences

ALL = {"scorer": "max", "min_confidence": 0}
RULE = "?x ex:hint ?y => ?x ex:r ?y"
# The rule proposes r(a, b), and r(c, d), to which no axiom applies.
BASE = ":s :hint :o ; :r :o . :a :hint :b . :c :hint :d . "


@every_way
@pytest.mark.parametrize(
    ("axioms", "why"),
    [
        (":b :back :a . :back owl:inverseOf :r .", "entailed"),
        (
            ":a :sub :b . :sub rdfs:subPropertyOf :mid . :r owl:equivalentProperty :mid .",
            "entailed",
        ),
        (":b :r :a . :r a owl:SymmetricProperty .", "entailed"),
        (":a :r :m . :m :r :n . :n :r :b . :r a owl:TransitiveProperty .", "entailed"),
        (":a :r :b2 . :b2 owl:sameAs :b3 . :b owl:sameAs :b3 .", "known under an alias"),
        (":a2 :r :b . :a dbo:wikiPageRedirects :a2 .", "known under an alias"),
        (":a :r :other . :r a owl:FunctionalProperty .", "against functionality"),
        (":other :r :b . :r a owl:InverseFunctionalProperty .", "against functionality"),
        (
            ":b :back :other . :back owl:inverseOf :r ; a owl:FunctionalProperty .",
            "against functionality",
        ),
        (
            ":b a :Hut . :Hut rdfs:subClassOf :Place . :r rdfs:range :Actor . :Actor rdfs:subClassOf :Person . :Place owl:disjointWith :Person .",
            "against disjointness",
        ),
        (
            ":a a :Place . :r rdfs:domain :Person . [] a owl:AllDisjointClasses ; owl:members (:Event :Place :Person) .",
            "against disjointness",
        ),
        (
            ":a a :Place . :r rdfs:domain :Person . :Thing owl:disjointUnionOf (:Event :Place :Person) .",
            "against disjointness",
        ),
        (
            ":a a :Place . :r rdfs:domain :Child . :Person owl:disjointUnionOf (:Child :Adult) ; owl:disjointWith :Place .",
            "against disjointness",
        ),
        (":a :hates :b . :hates owl:propertyDisjointWith :r .", "against disjointness"),
    ],
    ids=lambda value: value[:24],
)
def test_what_is_no_news_or_ruled_out_is_left_out_and_counted(way, tmp_path, axioms, why):
    found = call(sparqlmine.predict, way, tmp_path, BASE + axioms, rules=RULE, **ALL)
    assert sentences(found) == ["c → r → d"]
    assert found.summary.left_out == {f"predictions {why}": 1}


@every_way
def test_a_missing_or_unrelated_type_drops_nothing(way, tmp_path):
    axioms = ":r rdfs:range :Person . :d a :Place . :Person owl:disjointWith :Event ."
    assert len(call(sparqlmine.predict, way, tmp_path, BASE + axioms, rules=RULE, **ALL)) == 2


FAMILY = """
:parent owl:inverseOf :parentOf . :mother rdfs:subPropertyOf :parent . :older a owl:TransitiveProperty .
:a :parent :b ; :mother :b ; :livesWith :b . :b :parentOf :a . :c :mother :d .
:a :older :b, :c . :b :older :c .
"""


@every_way
def test_entailed_rules_are_left_out_or_else_marked(way, tmp_path):
    short = {"min_head_size": 1, "min_pca": 0.9}
    every = call(sparqlmine.mine, way, tmp_path, FAMILY, entailed=True, **short)
    marks = {every.text(rule).replace("ex:", ":"): rule.entailed for rule in every}
    assert marks["?x :mother ?y => ?x :parent ?y"]
    assert marks["?y :mother ?x => ?x :parentOf ?y"]
    assert marks["?x :older ?z & ?z :older ?y => ?x :older ?y"]
    assert not marks["?x :parent ?y => ?x :mother ?y"]
    assert next(every.serialize("tsv")).endswith("\tentailed\n")

    default = call(sparqlmine.mine, way, tmp_path, FAMILY, **short)
    assert list(default) == [
        r for r in every if not r.entailed and r.rule.head.predicate != EX + "parentOf"
    ]
    assert default.summary.left_out["heads that restate another"] == 1


def test_entailed_predictions_are_marked_in_every_format(tmp_path):
    found = call(
        sparqlmine.predict,
        "file-index",
        tmp_path,
        FAMILY,
        rules="?x ex:mother ?y => ?x ex:parent ?y",
        entailed=True,
        **ALL,
    )
    for ending in ("ttl", "csv"):
        found.save(tmp_path / f"out.{ending}")
        assert "by the ontology" in str(sparqlmine.explain(tmp_path / f"out.{ending}", "c")[0])


@every_way
def test_a_separate_ontology_gives_axioms_and_labels_but_no_facts(way, tmp_path):
    ontology = tmp_path / "ontology.ttl"
    axioms = ':r a owl:FunctionalProperty ; rdfs:label "reads" . :A rdfs:subClassOf :B . :e :hint :f ; a :A .'
    ontology.write_text(HEADER + axioms)
    found = call(
        sparqlmine.predict,
        way,
        tmp_path,
        BASE + ":a :r :z ; a :A .",
        rules=RULE,
        ontology=ontology,
        **ALL,
    )
    assert sentences(found) == ["c → reads → d"]
    assert found.graph.class_sizes == {EX + "A": 1, EX + "B": 1}


@pytest.mark.parametrize("ending", ["ttl", "csv"])
def test_a_release_confirms_under_an_alias_but_not_what_was_known_under_one(tmp_path, ending):
    old = BASE + ":c :r :d0 . :e :hint :f . :e0 :r :f ."
    call(sparqlmine.predict, "file-index", tmp_path, old, rules=RULE, **ALL).save(
        tmp_path / f"old.{ending}"
    )
    later = tmp_path / "later.ttl"
    later.write_text(
        HEADER
        + ":a :r :b2 . :b owl:sameAs :b2 . :c :r :d . :d0 dbo:wikiPageRedirects :d . :e :r :f ; owl:sameAs :e0 ."
    )
    alone = sparqlmine.evaluate_release(tmp_path / f"old.{ending}", later)
    assert (set(alone.confirmed_facts), alone.already_known) == (triples("a r b; e r f"), 1)
    both = sparqlmine.evaluate_release(
        tmp_path / f"old.{ending}", later, earlier=tmp_path / "graph.trig"
    )
    assert (set(both.confirmed_facts), both.already_known, both.confirmed.total) == (
        triples("a r b"),
        2,
        1,
    )


@every_way
@pytest.mark.parametrize(
    "options",
    [{"exclude": ["owl:sameAs", "ex:back"]}, {"exclude": "ex:b2", "include": ["ex:r", "ex:hint"]}],
)
def test_what_is_out_of_scope_says_nothing(way, tmp_path, options):
    axioms = ":a :r :b2 . :b owl:sameAs :b2 . :d :back :c . :back owl:inverseOf :r ."
    assert (
        len(call(sparqlmine.predict, way, tmp_path, BASE + axioms, rules=RULE, **ALL, **options))
        == 2
    )


@every_way
def test_a_rule_cannot_reach_an_excluded_constant_or_join_through_a_literal(way, tmp_path):
    turtle = BASE + ':a :in :zone ; :isbn "1", _:n . :b :code "1" . :d :code _:n . :c :in :other .'
    rule = "?x ex:hint ?y & ?x ex:in ex:zone => ?x ex:r ?y"
    assert not list(
        call(sparqlmine.predict, way, tmp_path, turtle, rules=rule, exclude="ex:zone", **ALL)
    )
    found = call(
        sparqlmine.predict,
        way,
        tmp_path,
        turtle,
        rules="?x same ?y => ?x ex:r ?y",
        paths="same=ex:isbn/^ex:code",
        **ALL,
    )
    assert sentences(found) == ["a → r → d"]


def test_the_ontology_file_is_never_overwritten(tmp_path):
    ontology = tmp_path / "ontology.ttl"
    ontology.write_text(HEADER + ":r a owl:FunctionalProperty . :x wdt:P31 :y .")
    found = call(sparqlmine.predict, "file-index", tmp_path, BASE, ontology=ontology)
    assert found.summary.contents.relations == 2
    with pytest.raises(sparqlmine.SparqlmineError, match="also an input"):
        found.save(ontology)
