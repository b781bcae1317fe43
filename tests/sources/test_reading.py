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
        ("a.tsv", "a\tb\tc\né\tb\tc\n".encode("latin-1"), "line 2: not UTF-8"),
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
