import io
import random

import pytest
import rdflib
from pyoxigraph import Store

import sparqlmine
from tests.support.literals import EXPECTED, PEOPLE, plain
from tests.support.servers import as_n_triples
from tests.support.sources import HEADER

EX = "http://example.org/"


def graph_of(tmp_path, turtle, **options):
    (tmp_path / "g.ttl").write_text(HEADER + turtle, encoding="utf-8")
    return sparqlmine.open_graph(tmp_path / "g.ttl", **options)


def kind_of(tmp_path, values):
    turtle = "".join(f":e{n} :r :o ; :p {value} .\n" for n, value in enumerate(values))
    use = graph_of(tmp_path, turtle).attributes.uses.get(EX + "p")
    return use and use.kind


@pytest.mark.parametrize(
    "kind", ["turtle", "shuffled", "table", "pipe", "store", "saved", "rdflib"]
)
def test_every_source_gives_the_same_attributes(kind, tmp_path, monkeypatch):
    lines = as_n_triples(HEADER + PEOPLE).splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    source = tmp_path / "g.nt"
    source.write_text("".join(lines + lines[:20]), encoding="utf-8")
    if kind == "turtle":
        (source := tmp_path / "g.ttl").write_text(HEADER + PEOPLE, encoding="utf-8")
    elif kind == "table":
        rows = ("\t".join(line[:-3].split(" ", 2)) + "\n" for line in lines)
        (source := tmp_path / "g.tsv").write_text("".join(rows), encoding="utf-8")
    elif kind == "pipe":
        stream = io.BufferedReader(io.BytesIO(source.read_bytes()))
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream))
        source = "-"
    elif kind == "store":
        path, source = source, Store()
        source.load(path=path)
    elif kind == "saved":
        sparqlmine.load(source, source := tmp_path / "store")
    elif kind == "rdflib":
        source = rdflib.Graph().parse(source)
    graph = sparqlmine.open_graph(source)
    assert plain(graph) == EXPECTED
    assert graph.literal_values(EX + "home", [EX + "ann", EX + "bob"]) == {
        EX + "bob": ['"Roma"@it']
    }


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1900 + 7 * n for n in range(12)] + [-44], "dates"),
        (['"1990-05-01"', '"1991"', '"1992-07"', '"2001-01-01T10:00:00Z"'], "dates"),
        (['"1990-13-45"^^xsd:date', '"soon"^^xsd:date', '"x"^^xsd:integer'], None),
        (['"3-1"', '"2-2"', '"10-4"'], None),
        ([int(1.7**n) + 500 for n in range(10, 30)], "numbers"),
        (['"1.5"', '"2.25"', '"NaN"^^xsd:double'], "numbers"),
        (range(1, 30), None),
        (random.Random(1).sample(range(10**7), 40), None),
        (['"01067"', '"04109"', '"09111"'], None),
        (['"tt0111161"', '"tt0068646"'], None),
        (['"Ann Marie Ash"', '"Ludwig van Beethoven"', '"Bob Lee"'], None),
        (['"Dutch painter"', '"village in Kent"', '"1999 film by Ann Ash"'], "texts"),
        (['"日本の映画監督、脚本家"'], "texts"),
        (['"ein Dorf in Kent"@de'], None),
    ],
)
def test_a_property_s_values_decide_its_kind(tmp_path, values, kind):
    assert kind_of(tmp_path, values) == kind


def test_the_scope_applies_to_literals(tmp_path):
    turtle = """dbr:A dbo:director dbr:B ; dbo:writer dbr:C ; dbo:wikiPageLength 900 ;
        dbo:abstract "a long story"@en, "eine lange Geschichte"@de ; rdfs:comment "short film"@en ;
        dct:description "old film" ; dbo:runtime 90.5 ; skos:altLabel "the other name" ."""

    def used(**options):
        graph = graph_of(tmp_path, turtle, **options)
        assert graph.scope.preset == "dbpedia"
        return {graph.names.label(predicate) for predicate in graph.attributes.uses}

    everything = {"abstract", "comment", "description", "runtime"}
    assert used() == used(include=["dbo:director"]) == everything
    assert used(exclude=["dbo:abstract", "rdfs:comment"]) == {"description", "runtime"}
    texts = graph_of(tmp_path, turtle, language="de").attributes.texts
    assert list(texts.values()) == ["eine lange Geschichte\nold film"]


def test_mining_reads_no_literals_and_the_profile_says_how_they_are_used(tmp_path, monkeypatch):
    graph = graph_of(tmp_path, PEOPLE)
    with monkeypatch.context() as patch:
        patch.delattr("sparqlmine.graph.literals.literals.Literals.read")
        assert sparqlmine.mine(graph).summary.contents.literals == {}
    found = sparqlmine.profile(graph)
    assert {(graph.names.label(one.predicate), one.used_as) for one in found.literals} == {
        ("born", "dates"),
        ("height", "numbers"),
        ("about", "texts"),
        ("comment", "texts"),
    }
    assert EX + "height" not in {one.predicate for one in found.set_aside}


def test_a_slice_of_dumps_takes_the_literals_of_its_entities(tmp_path):
    graph_of(tmp_path, PEOPLE + ':stray :r :other ; :born "1700"^^xsd:gYear .')
    sparqlmine.load(tmp_path / "g.ttl", tmp_path / "store", of_class=EX + "Person")
    found = plain(sparqlmine.open_graph(tmp_path / "store"))
    assert [found[key] for key in ("born", "height", "texts")] == [
        EXPECTED[key] for key in ("born", "height", "texts")
    ]


def test_a_piped_subject_with_an_invalid_iri_keeps_its_literals(monkeypatch):
    text = HEADER + "<http://example.org/a\\u003Eb> :r :c ; :year 1999 ."
    stream = io.BufferedReader(io.BytesIO(text.encode()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream))
    assert plain(sparqlmine.open_graph("-"))["year"] == {"a>b": 1999.5}
