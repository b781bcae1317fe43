"""Files as they are downloaded give what their clean form gives, or an error that says why."""

import bz2
import gzip
import lzma
import socket
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, Store, parse, serialize

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.terms.names import Names
from tests.support.commands import run
from tests.support.graphs import EX, n_triples, towns

GRAPH = towns(40)
CLEAN = n_triples(GRAPH).encode()
ROWS = [[term.removeprefix(EX) for term in triple] for triple in sorted(GRAPH)]
XML = serialize(
    (quad.triple for quad in parse(CLEAN, RdfFormat.N_TRIPLES)), format=RdfFormat.RDF_XML
)
RDF_OPENING = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e/">'
)


@pytest.fixture(params=["one block", "many blocks"], autouse=True)
def block_size(request, monkeypatch):
    """Only a file of several blocks meets the kernel."""
    if request.param == "many blocks":
        for module in ("files.table", "files.rdf", "files.data_file"):
            monkeypatch.setattr(f"sparqlmine.sources.{module}.BLOCK_BYTES", 300)


def facts(source, **options):
    triples = sparqlmine.open_graph(source, base=EX, **options).read()
    return {(s, p, o) for p in triples.by_predicate for s, o in triples.pairs(p)}


def saved(folder, name, content):
    (path := folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def table(template, header=""):
    return header + "".join(template.format(*row, n=n) + "\n" for n, row in enumerate(ROWS))


FORMS = {
    "streams.nt.bz2": bz2.compress(CLEAN[:1001]) + bz2.compress(CLEAN[1001:]),
    "LOUD.TTL.GZ": gzip.compress(CLEAN),
    "é b.nt.xz": lzma.compress(CLEAN),
    "windows.ttl": b"\xef\xbb\xbf# started\r\n\r\n" + (CLEAN * 2).replace(b"\n", b"\r\n")[:-2],
    "spaced.nt": CLEAN.replace(b"> <", b">\t <").replace(b" .\n", b". # why\n", 30),
    "escaped.nt": CLEAN.replace(b"town", rb"t\u006Fwn"),
    "graphs.nq": CLEAN.replace(b" .\n", b" <urn:g> .\n"),
    "graphs.trig": b"<urn:g> {\n" + CLEAN + b"}",
    "turns.ttl": CLEAN + b"@prefix e: <http://example.org/> .\ne:town0 e:in e:country0 .",
    "wrapped.ttl": CLEAN[:2000] + CLEAN[2000:].replace(b"> <", b">\n<"),
    "string.ttl": CLEAN + b'<a:a> <a:p> """\n' + b"<a:no> <a:no> <a:no> .\n" * 50 + b'""" .',
    "brackets.ttl": b'@prefix e: <urn:e:> . \ne:a e:p "' + b"x < (y " * 600 + b'" . \n' + CLEAN,
    "xml.owl": XML,
    "turtle.owl": b"@prefix e: <urn:e:> .\n" + CLEAN,
    "plain.csv": table("{},{},{}"),
    "pandas.csv": table("{n},{},{},{}", ",subject,predicate,object\n"),
    "commented.tsv": table("{}\t{}\t{}\n# a\tb\tc\n#<a>\t<b>\t<c>\n#http://a\tb\tc"),
    "excel.CSV": table('"{2}";"{0}";"{1}";0,5\r', "\ufeffObject;Subject;Predicate;Weight\r\n"),
    "yago.tsv": table("<id_{n}>\t<{}>\t<{}>\t<{}>\t", '\t<theme>\thasGloss\t"About this file"\n'),
    "dotted.tsv": table("<{}>\t<{}>\t<{}>.", "# A comment\n\nsubject\tpredicate\tobject\n"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_facts_read_or_loaded(tmp_path, name):
    path = saved(tmp_path, name, FORMS[name])
    sparqlmine.load(path, tmp_path / "store", base=EX)
    assert facts(path) == facts(tmp_path / "store") == GRAPH


@pytest.mark.parametrize(
    "text",
    [CLEAN.decode(), FORMS["graphs.nq"].decode(), table("{}\t{}\t{}")],
    ids=["nt", "nq", "tsv"],
)
def test_standard_input(text, tmp_path):
    options = ["--min-head-size", 5, "--base", EX]
    assert (
        run("mine", "-", *options, input=text).stdout
        == run("mine", saved(tmp_path, "a.nt", CLEAN), *options).stdout
    )


ODD = {" ": "%20", '"': "%22", "^": "%5E", "`": "%60", "{": "%7B", "#a#": "#a%23"}


@pytest.mark.parametrize("name", ["odd.nt", "odd.ttl", "prefixed.ttl"])
def test_invalid_iris_are_mended_and_odd_literals_pass(tmp_path, name):
    label = "<http://www.w3.org/2000/01/rdf-schema#label>"
    lines = [
        f'<{EX}a{odd}b> <{EX}p> <{EX}c> .\n<{EX}a{odd}b> {label} "x"@zh-classical .\n'
        for odd in ODD
    ]
    lines += [f'<{EX}c> {label} "y"^^<http://www.w3.org/1999/02/22-rdf-syntax-ns#langString> .\n']
    lines += [f'<{EX}c> <{EX}year> "-0044"^^<http://www.w3.org/2001/XMLSchema#gYear> .\n']
    path = saved(
        tmp_path,
        name,
        "@prefix e: <urn:e:> .\n" * (name == "prefixed.ttl") + CLEAN.decode() + "".join(lines),
    )
    expected = {(f"{EX}a{mended}b", EX + "p", EX + "c") for mended in ODD.values()}
    assert "percent-encoded: 6" in sparqlmine.load(path, tmp_path / "store").notes[0]
    assert facts(path) == facts(tmp_path / "store") == GRAPH | expected
    assert "percent-encoded: 6" in sparqlmine.mine(path).summary.notes[-1]
    assert len(sparqlmine.open_graph(path).labels(s for s, _, _ in expected)) == 6


BAD = [
    b"<a:a> <a:p> <a:c",
    b'<a:a> <a:p> "open .',
    b"<a:a> <a:p> .",
    b"<a:\xff> <a:p> <a:c> .",
    b"words",
]


@pytest.mark.parametrize("name", ["bad.nt", "bad.ttl", "bad.nq"])
@pytest.mark.parametrize("line", BAD)
def test_a_bad_line_stops_the_run_unless_it_is_kept(tmp_path, name, line):
    lines = CLEAN.splitlines()
    path = saved(tmp_path, name, b"\n".join([*lines[:70], line, *lines[70:]]))
    remedy = "--skip-bad-lines" if line.isascii() else r"as UTF-8\.[^-]*(N-\w+)?\.$"
    with pytest.raises(SparqlmineError, match=f"{name}, line 71: .*{remedy}"):
        facts(path)
    assert facts(path, skip_bad_lines=tmp_path / "kept.txt") == GRAPH
    assert (tmp_path / "kept.txt").read_bytes().splitlines()[2:] == [line]


def test_bad_rows_are_counted_and_no_other_file_is_overwritten(tmp_path):
    path = saved(tmp_path, "a.tsv", table("{}\t{}\t{}") + "two\tcells\n\tno\tsubject\n")
    kept = tmp_path / "kept.txt"
    assert (
        "skipped: 2"
        in run("load", path, "--store", tmp_path / "s", "--skip-bad-lines", kept).stderr
    )
    assert "would be lost" in run("mine", path, "--skip-bad-lines", path, status=2).stderr


def test_names_keep_their_odd_characters(tmp_path):
    names = ["?what", "#metoo", "Apple_Inc.", "00260881", "spouse(s)", "Paris, Texas"]
    text = "".join(f'"{name}","{name}","{name}"\n' for name in names)
    assert {
        tuple(map(Names(EX).label, fact)) for fact in facts(saved(tmp_path, "a.csv", text))
    } == {(name,) * 3 for name in names}


def laughs(levels):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(levels))
    return f'<!DOCTYPE r [<!ENTITY e0 "ha">{entities}]>{RDF_OPENING}<e:a><e:p>&e{levels};</e:p></e:a></rdf:RDF>'


REFUSED = {
    "cut.nt.gz": (gzip.compress(CLEAN)[:-40], "cut short"),
    "cut.nt.bz2": (bz2.compress(CLEAN)[:-40], "cut short"),
    "empty.nt": ("", "is empty"),
    "page.nt": ("<!DOCTYPE html>\n<html><body>404</body></html>", "web page"),
    "packed.nt": (gzip.compress(CLEAN), "is compressed"),
    "order.tsv": (table("{0}\t{2}\t{1}"), "order of the columns"),
    "wide.csv": (table("{n},{},{},{}"), "4 columns.*--columns"),
    "predictions.csv": ("subject,predicate,object,confidence,scorer\na,b,c,1,max", "are no facts"),
    "long.nt": (b"<a:" + b"a" * 10_000_000, "longer than 8 MB"),
    "deep.ttl": ("<a:a> <a:p> " + "[ <a:p>\n" * 100_000, "nested"),
    "deep.nt": ("<a:a> <a:p> " + "<<( <a:a> <a:p> " * 100_000, "nested"),
    "deep.jsonld": ('{"a:p": "]}", "a:q":\n' * 100_000, "nested"),
    "deep.rdf": (RDF_OPENING + "<e:a><e:p>\n" * 100_000, "nested"),
    "laughs.rdf": (laughs(9), "entity expands"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_is_no_data_or_past_a_limit_is_refused(tmp_path, name, monkeypatch):
    content, cause = REFUSED[name]
    if name == "order.tsv":  # which is judged by the first block
        monkeypatch.undo()
    with pytest.raises(SparqlmineError, match=f"{name}.*{cause}"):
        facts(saved(tmp_path, name, content))


def test_reading_never_touches_the_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/x"
        files = {
            "a.jsonld": f'{{"@context": "{url}", "@id": "a:a"}}',
            "a.rdf": f'<!DOCTYPE r [<!ENTITY e SYSTEM "{url}">]>{RDF_OPENING}<e:a><e:p>&e;</e:p></e:a></rdf:RDF>',
        }
        for name, text in files.items():
            with pytest.raises(SparqlmineError):
                facts(saved(tmp_path, name, text))
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_files_that_cannot_fit_are_refused_before_they_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr("sparqlmine.graph.reading.most_triples", lambda: 50)
    with pytest.raises(SparqlmineError, match=r"would not fit.*load --class"):
        sparqlmine.mine(
            saved(tmp_path, "a.nt.gz", gzip.compress(CLEAN + b"a bad line that is never met"))
        )


@pytest.mark.parametrize("loaded", [False, True])
def test_links_take_less_room_than_facts(tmp_path, monkeypatch, loaded):
    source = saved(tmp_path, "a.nt", "".join(f"<{EX}{n}> <{EX}p> <{EX}o> .\n" for n in range(200)))
    if loaded:
        (source := Store()).load(path=tmp_path / "a.nt")
    for module in ("graph.reading", "sources.triple_reader"):
        monkeypatch.setattr(f"sparqlmine.{module}.most_triples", lambda: 100)
    assert not sparqlmine.open_graph(source).fits_in_memory()
    with pytest.raises(SparqlmineError, match="would not fit"):
        facts(source, exclude=EX + "other/")
    graph = sparqlmine.open_graph(source, link_predicate=EX + "p")
    assert graph.fits_in_memory(learning=True)
    assert len(graph.read().of(EX + "p")) == 200
    assert graph.fits_in_memory(learning=True)


PIECES = [
    "<a:a>",
    "<a:b c>",
    "<a:",
    "_:b",
    '"x"',
    '"',
    " ",
    " ",
    "\t",
    ",",
    ";",
    " .",
    "\n",
    "\n",
    "\r\n",
    "#",
    "\\",
    "é",
    "subject",
    "\0",
]


@settings(max_examples=60)
@given(st.sampled_from(["nt", "ttl", "tsv", "csv"]), st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_is_read_or_refused_and_loses_no_good_line(tmp_path_factory, ending, pieces):
    folder = tmp_path_factory.mktemp("any")
    good = {"tsv": table("{}\t{}\t{}"), "csv": table("{},{},{}")}.get(ending, CLEAN.decode())
    path = saved(folder, f"a.{ending}", good + "".join(pieces) + "\n")
    with suppress(SparqlmineError):
        assert facts(path, skip_bad_lines=folder / "kept") >= GRAPH
