"""Names as people type them, and the label of an IRI that the graph gives none."""

import pytest

import sparqlmine
from sparqlmine.terms.names import Names
from tests.support.graphs import EX


@pytest.mark.parametrize(
    ("iri", "label"),
    [
        ("http://dbpedia.org/resource/AC/DC", "AC/DC"),
        ("http://de.dbpedia.org/resource/Frankfurt_(Oder)/S%C3%BCd", "Frankfurt (Oder)/Süd"),
        ("http://yago-knowledge.org/resource/Face/Off", "Face/Off"),
        ("https://fr.wikipedia.org/wiki/OS/2", "OS/2"),
        ("http://example.org/resource/towns/Linz", "Linz"),
    ],
)
def test_only_a_wikipedia_title_keeps_its_slashes(iri, label):
    assert Names().label(iri) == label


SPELLINGS = [
    "ne\u0301 a\u0300",
    "né\xa0à",
    "né\u202fà\xa0",
    "\u200bné à\u200e",
]


@pytest.mark.parametrize("typed", SPELLINGS, ids=ascii)
def test_a_name_is_the_same_in_tables_candidates_flags_and_rules(tmp_path, typed):
    path = tmp_path / "a.tsv"
    rows = ["ann\tné à\tNice", f"bo\t{typed}\tLyon", "ann\tvit\tNice", "cy\tvit\tLyon"]
    path.write_text("\n".join(rows), encoding="utf-8")
    assert sparqlmine.open_graph(path).contents.relations == 2
    assert sparqlmine.open_graph(path, exclude=typed).contents.facts == 2
    rule = f"?x vit ?y => ?x <{typed}> ?y"
    found = sparqlmine.predict(path, rules=[rule], heads=typed, scorer="max")
    assert [one.triple for one in found] == [("cy", "né à", "Lyon")]
    asked = sparqlmine.predict(path, candidates=[("ann", typed, "Nice")], scorer="max")
    assert [one.status for one in asked] == ["stated"]


@pytest.mark.parametrize("typed", ["ex:Ko\u0308ln", f"{EX}Ko\u0308ln", "ex:Köln\xa0"], ids=ascii)
def test_a_decomposed_accent_among_candidates_names_the_graphs_iri(tmp_path, typed):
    path = tmp_path / "a.nt"
    path.write_text(f"<{EX}Köln> <{EX}in> <{EX}Germany> .", encoding="utf-8")
    asked = sparqlmine.predict(path, candidates=[(typed, "ex:in", "ex:Germany")], scorer="max")
    assert [one.status for one in asked] == ["stated"]


@pytest.mark.parametrize("local", ["Ko\u0308ln", "a\xa0b", "\uff21"], ids=ascii)
def test_an_iri_that_is_not_in_normal_form_is_written_so_that_it_reads_back(local):
    names = Names()
    for iri in (EX + local, "http://dbpedia.org/resource/" + local):
        assert names.iri(names.short(iri)) == iri
        assert names.expand(names.shortener()(iri)) == iri
