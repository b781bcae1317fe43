import bz2
import gzip
import lzma
import re

import pyoxigraph
import pytest
import rdflib

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.graphs import CITIES, EX, n_triples, triples

# Long enough for several blocks, so that both the plain and the general reader are used.
GRAPH = triples(";".join(f"Zoë{n} p e{n * 7 % 1000}; e{n} q Zoë{n}" for n in range(3000)))
TEXT = n_triples(GRAPH)
NAME = "urn:sparqlmine:name:"


def read(source, **options):
    found = sparqlmine.open_graph(source, **options).read()
    return {(s, p, o) for p in found.by_predicate for s, o in found.pairs(p)}


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("ending", ["nt", "nq", "ttl", "trig", "n3", "rdf", "jsonld"])
def test_every_format_of_oxigraph(tmp_path, ending):
    quads = pyoxigraph.parse(TEXT, pyoxigraph.RdfFormat.N_TRIPLES)
    content = pyoxigraph.serialize(quads, format=pyoxigraph.RdfFormat.from_extension(ending))
    assert read(saved(tmp_path, f"graph.{ending}", content)) == GRAPH


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.nt.gz", gzip.compress(TEXT.encode())),
        ("a.NT.BZ2", bz2.compress(TEXT[:999].encode()) + bz2.compress(TEXT[999:].encode())),
        ("a.nt.xz", lzma.compress(TEXT.encode())),
        ("n-triples.ttl", TEXT),
        ("marked.nt", "\ufeff" + TEXT),
        ("marked.ttl.gz", gzip.compress(("\ufeff" + TEXT).encode())),
        ("windows.nt", TEXT.replace("\n", "\r\n")),
        ("a b é.nt", "# comment\n\n" + TEXT + TEXT.rstrip()),
        ("escaped.nt", TEXT.replace("ë", "\\u00EB")),
        ("tabs.tsv", TEXT.replace("> <", ">\t<")),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_files_as_they_are_saved(tmp_path, name, content):
    assert read(saved(tmp_path, name, content)) == GRAPH


@pytest.mark.parametrize(
    "text",
    [
        "Apple_Inc.\tspouse(s)\t00260881\n?what\tborn in\tApple_Inc.\n",
        "<Apple_Inc.>\t<spouse(s)>\t<00260881>.\r\n<?what>\t<born in>\t<Apple_Inc.> .\r\n\r\n",
        "# note\nhead\ttail\trelation\n"
        "Apple_Inc.\t00260881\tspouse(s)\n\t\t\n?what\tApple_Inc.\tborn in",
    ],
)
def test_a_tables_names_become_iris_and_are_shown_as_names(tmp_path, text):
    graph = sparqlmine.open_graph(saved(tmp_path, "a.tsv", text))
    shown = {tuple(map(graph.names.label, triple)) for triple in read(tmp_path / "a.tsv")}
    assert shown == {("Apple_Inc.", "spouse(s)", "00260881"), ("?what", "born in", "Apple_Inc.")}
    assert sorted(map(graph.names.short, graph.relations)) == ["<born in>", "spouse(s)"]


def test_a_table_can_have_a_base_types_and_labels(tmp_path):
    path = saved(tmp_path, "a.tsv", 'a\tp\tb\na\trdf:type\tC\na\trdfs:label\t"Ah"@en .\n')
    graph = sparqlmine.open_graph(path, base=EX)
    assert (list(graph.relations), graph.class_sizes) == ([EX + "p"], {EX + "C": 1})
    assert graph.labels([EX + "a"]) == {EX + "a": "Ah"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.nt", TEXT + "<http://a> <http://b> .\n" + TEXT, "a.nt, line 6001"),
        ("a.nt", TEXT + "<u:a> <u:b> <relative> .\n" + TEXT, "a.nt, line 6001"),
        ("a.nt", "<u:a> <u:b> .\n<u:a> <u:b> <u:c> <u:d> .\n", "a.nt, line 1"),
        ("a.ttl", TEXT + "\nnope:a <u:b> <u:c> .", "a.ttl, line 6002"),
        ("a.nt", "<!DOCTYPE html>\n<html>", "a.nt is a web page"),
        ("a.tsv", "a\tb\tc\n" * 20_000 + "a\tb\na\tb\tc\td\n", "a.tsv, line 20001"),
        ("a.tsv", "a\tb\tc\na\t\tc\n", "line 2: a cell is empty"),
        ("a.tsv", "ä\tb\tc\n".encode() + b"\xe9\tb\tc\n", "line 2: not UTF-8"),
        ("a.nt.gz", gzip.compress(TEXT.encode())[:-200], "cut short"),
        ("a.nt.bz2", TEXT, "not a .bz2 archive"),
        ("a.nt", "x" * (9 << 20), "longer than 8 MB"),
        ("a.docx", TEXT, "does not tell the format"),
        ("a.nt", "# Only a comment", "holds no triples"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_bad_files_are_named_with_the_cause(tmp_path, name, content, message):
    with pytest.raises(SparqlmineError, match=re.escape(message)):
        sparqlmine.mine(saved(tmp_path, name, content))


def test_paths_stores_and_rdflib_graphs_give_the_same_predictions():
    store = pyoxigraph.Store()
    store.load(path=CITIES)
    dataset = rdflib.Dataset()
    dataset.graph(rdflib.URIRef("urn:g")).parse(CITIES)
    expected = list(sparqlmine.semantify(CITIES))
    assert expected
    for source in (str(CITIES), [CITIES], store, rdflib.Graph().parse(CITIES), dataset):
        assert list(sparqlmine.semantify(source)) == expected


NAMED = """
@prefix : <http://own.example/terms#> . @prefix foaf: <http://xmlns.com/foaf/0.1/> .
@prefix dct: <http://purl.org/dc/terms/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:a :name "Own" ; :code "A1" ; :knows :b .
:b foaf:name "Ann" ; foaf:title "Dr" .
:c dct:title "Emma" .
:d rdfs:label "Label" ; :name "Name" ; :code "D4" .
:e foaf:title "Dr" .
"""


@pytest.mark.parametrize("engine", ["files", "store"])
def test_labels_come_from_common_properties_or_from_the_one_that_is_named(tmp_path, engine):
    source = saved(tmp_path, "a.n3", NAMED)
    if engine == "store":
        sparqlmine.load(source, source := tmp_path / "store")
    iris = [f"http://own.example/terms#{name}" for name in "abcde"]
    labels = sparqlmine.open_graph(source).labels(iris)
    assert list(map(labels.get, iris)) == ["Own", "Ann", "Emma", "Label", None]
    named = sparqlmine.open_graph(source, label_predicate="http://own.example/terms#code")
    assert list(map(named.labels(iris).get, iris)) == ["A1", "Ann", "Emma", "D4", None]


@pytest.mark.parametrize("name", ["a.n3", "a.ttl"])
def test_the_empty_prefix_is_shown_and_can_be_typed(tmp_path, name):
    graph = sparqlmine.open_graph(saved(tmp_path, name, NAMED), include=":knows")
    assert list(map(graph.names.short, graph.relations)) == [":knows"]


@pytest.mark.parametrize("block", [300, 1 << 20])
def test_what_is_set_aside_counts_each_triple_once(tmp_path, monkeypatch, block):
    for module in ("files.rdf", "files.data_file"):
        monkeypatch.setattr(f"sparqlmine.sources.{module}.BLOCK_BYTES", block)
    edges = n_triples(triples(";".join(f"a{n} p b; a{n} q b; b q a{n}" for n in range(20))))
    literals = f'<{EX}b> <{EX}p> "x" .\n<{EX}b> <{EX}p> "x"@en .\n'
    graph = sparqlmine.open_graph(saved(tmp_path, "a.nt", (edges + literals) * 3), exclude="ex:q")
    assert graph.contents.facts == 20
    assert graph.contents.set_aside == {"excluded": 40, "with literals": 2}


def test_relative_iris_become_names_and_are_reported(tmp_path):
    path = saved(tmp_path, "a.ttl", "@prefix : <terms/> . <a> :p <b> .")
    assert read(path) == {(NAME + "a", NAME + "terms/p", NAME + "b")}
    assert "`base`" in sparqlmine.mine(path).summary.notes[-1]
    assert read(path, base=EX) == {(EX + "a", EX + "terms/p", EX + "b")}
