"""Exports mean to rdflib and to Virtuoso what the user accepted."""

import csv
import json
import subprocess
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
import rdflib
from pyoxigraph import RdfFormat, Store, parse
from rdflib.compare import isomorphic

import sparqlmine
from sparqlmine import SparqlmineError
from sparqlmine.formats.predictions.reading import read_predictions
from sparqlmine.rules.rule import Atom
from sparqlmine.terms.names import PREFIXES
from tests.support.graphs import EX
from tests.support.servers import Virtuoso, virtuoso_programs
from tests.support.verdicts import record

DBR = PREFIXES["dbr"]
NAMES = [
    "Downey,_Jr.",
    "Amélie",
    "M*A*S*H_(film)",
    "AC/DC",
    "a%22b",
    "9",
    "a.b",
    "東京",
    "-x",
    "R&B",
]
FACTS = {Atom(DBR + name, PREFIXES["dbo"] + "knows", EX + name) for name in NAMES}
RDF_ENDINGS = ["ttl", "nt", "nq", "trig", "n3", "rdf", "jsonld"]
MAKER = {"maker": "ex:producedBy/ex:carriedOutBy"}
LENIENT = {"scorer": "max", "min_support": 5, "min_head_size": 5, "min_confidence": 0}


@pytest.fixture(scope="module")
def virtuoso(tmp_path_factory):
    if not virtuoso_programs():
        pytest.skip("Virtuoso is not installed: apt-get install virtuoso-opensource-7-bin")
    with Virtuoso(tmp_path_factory.mktemp("virtuoso")) as server:
        yield server


def sql(server, text):
    (script := server.folder / "script.sql").write_text(text, encoding="utf-8")
    command = [virtuoso_programs()[1], f"127.0.0.1:{server._sql}", "dba", "dba", script]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Error" not in done.stdout + done.stderr


def in_virtuoso(server, path):
    """The triples that it makes of a file, with its strict loaders."""
    graph, text = f"urn:test:{path.parent.name}:{path.name}", path.read_text("utf-8")
    (server.folder / "export").write_text(text.replace(EX + "graph", graph), encoding="utf-8")
    content = "file_to_string_output('export')"
    flags = {".trig": 256, ".nq": 512}.get(path.suffix, 0)
    load = {
        ".rdf": f"DB.DBA.RDF_LOAD_RDFXML({content}, '', '{graph}');",
        ".ru": "exec('SPARQL ' || file_to_string('export'));",
    }
    sql(server, load.get(path.suffix, f"DB.DBA.TTLP({content}, '', '{graph}', {flags});"))
    return {tuple(row) for row in server.select(f"SELECT ?s ?p ?o FROM <{graph}> {{ ?s ?p ?o }}")}


def in_rdflib(path):
    graph = rdflib.Graph()
    if path.suffix == ".ru":
        graph.update(path.read_text("utf-8"))
        return graph
    # Our N-Quads and TriG have no named graphs, so the parsers of triples have to take them.
    syntax = {".nq": "nt", ".trig": "turtle"}.get(path.suffix)
    return graph.parse(path, format=syntax)


def values(graph):
    return {tuple(map(str, triple)) for triple in graph}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # rdflib's, about its own parser
@pytest.mark.parametrize("ending", [*RDF_ENDINGS, "ru"])
def test_odd_names_arrive_as_they_are(tmp_path, ending, virtuoso):
    record(path := tmp_path / "v.ttl", dict.fromkeys(FACTS, "accepted"), "me")
    target, is_update = tmp_path / f"facts.{ending}", ending == "ru"
    sparqlmine.export(path, target, graph="DEFAULT" if is_update else None)
    assert values(in_rdflib(target)) == FACTS
    if is_update:
        sparqlmine.export(path, target, graph="ex:graph")
    if ending != "jsonld":  # which Virtuoso 7.2 cannot load
        assert in_virtuoso(virtuoso, target) == FACTS


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("ending", RDF_ENDINGS)
def test_predictions_and_rules_load_whole(tmp_path, ending, virtuoso):
    lines = [f"<{s}> <{EX}likes> <{o}> ." for s, _, o in FACTS]
    lines += [f"<{s}> <{p}> <{o}> ." for s, p, o in sorted(FACTS)[4:]]
    (source := tmp_path / "kb.ttl").write_text("\n".join(lines), encoding="utf-8")
    found = sparqlmine.predict(source, **LENIENT)
    found.save(saved := tmp_path / "p.ttl")
    sparqlmine.export(saved, exported := tmp_path / f"chosen.{ending}")
    assert isomorphic(in_rdflib(exported), in_rdflib(saved))
    files = [exported] * (ending != "jsonld")
    if ending == "ttl":
        found.rules.save(tmp_path / "rules.ttl")
        sparqlmine.export(saved, tmp_path / "shacl.ttl", rules=True)
        files += [saved, tmp_path / "rules.ttl", tmp_path / "shacl.ttl"]
    for path in files:
        loaded, expected = in_virtuoso(virtuoso, path), in_rdflib(path)
        assert len(loaded) == len(expected) > 0
        assert loaded >= values(t for t in expected if isinstance(t[2], rdflib.URIRef))


@pytest.mark.parametrize("graph", ["dbpedia.org", "data"])
def test_an_update_for_an_invented_graph_is_refused(tmp_path, graph):
    record(path := tmp_path / "v.ttl", dict.fromkeys(FACTS, "accepted"), "me")
    with pytest.raises(SparqlmineError, match="is not an IRI"):
        sparqlmine.export(path, tmp_path / "a.ru", graph=graph)


def test_names_without_a_base_are_pointed_out_and_xml_refuses_what_it_cannot_hold(tmp_path):
    fact = Atom(*(f"urn:sparqlmine:name:{name}" for name in ("a", "spouse(s)", "b")))
    record(path := tmp_path / "v.ttl", {fact: "accepted"}, "me")
    assert "`base`" in sparqlmine.export(path, tmp_path / "a.nt").notes[0]
    with pytest.raises(SparqlmineError, match="RDF/XML cannot"):
        sparqlmine.export(path, tmp_path / "a.rdf")


def works(folder, middle, more=""):
    """Twenty signed works, of which all but the first have a maker."""
    lines = [f"ex:w{n} ex:signedBy ex:a{n % 4} ." for n in range(20)]
    for n in range(1, 20):
        node = middle.format(n=n, shared=n % 4)
        lines.append(f"ex:w{n} ex:producedBy {node} . {node} ex:carriedOutBy ex:a{n % 4} .")
    (path := folder / "works.ttl").write_text(f"@prefix ex: <{EX}> .\n" + "\n".join(lines) + more)
    return path


def accepted_in_a_sheet(source):
    sparqlmine.predict(source, paths=MAKER, **LENIENT).save(sheet := source.with_name("p.csv"))
    with sheet.open(encoding="utf-8-sig", newline="") as lines:
        header, *rows = csv.reader(lines)
    with sheet.open("w", encoding="utf-8", newline="") as lines:
        csv.writer(lines).writerows([header, *([*row[:-1], "yes"] for row in rows)])
    return sheet


@pytest.mark.parametrize(
    ("middle", "more", "node"),
    [
        ("_:p{n}", "", "_:new"),
        ("ex:p{n}", "", "_:new"),
        ("ex:p{n}", "ex:w0 ex:producedBy ex:p0 .", "ex:p0"),
    ],
)
def test_a_fact_of_a_path_becomes_its_real_triples(tmp_path, middle, more, node, virtuoso):
    source = works(tmp_path, middle, more)
    text = f"@prefix ex: <{EX}> . ex:w0 ex:producedBy {node} . {node} ex:carriedOutBy ex:a0 ."
    expected = rdflib.Graph().parse(data=text, format="turtle")
    sheet = accepted_in_a_sheet(source)
    sparqlmine.export(sheet, merged := tmp_path / "alone.verdicts.ttl")
    sparqlmine.predict(source, paths=MAKER, **LENIENT).save(turtle := tmp_path / "q.ttl")
    fact = Atom(EX + "w0", "urn:sparqlmine:name:maker", EX + "a0")
    record(beside := tmp_path / "q.verdicts.ttl", {fact: "accepted"}, "me")
    for given in (sheet, merged, turtle, beside):
        assert sparqlmine.export(given, tmp_path / "a.ttl", accepted=True).count == 1
        assert isomorphic(in_rdflib(tmp_path / "a.ttl"), expected)
    sparqlmine.export(sheet, update := tmp_path / "a.ru", graph="default")
    (store := Store()).load(f"@prefix ex: <{EX}> . {more}", RdfFormat.TURTLE)
    store.update(update.read_text())
    assert isomorphic(
        rdflib.Graph().parse(data="".join(f"{q} ." for q in store), format="turtle"), expected
    )
    sparqlmine.export(sheet, update, graph="ex:graph")
    if more:  # the stated step is no part of the update, or its undo would delete it
        assert in_virtuoso(virtuoso, update) == {(EX + "p0", EX + "carriedOutBy", EX + "a0")}
    for path in [tmp_path / "a.ttl"] if more else [tmp_path / "a.ttl", update]:
        first, second = sorted(in_virtuoso(virtuoso, path), key=lambda row: row[1], reverse=True)
        assert (first[0], first[2], second[2]) == (EX + "w0", second[0], EX + "a0")


def test_verdicts_from_the_page_keep_the_path_without_the_predictions(tmp_path):
    sparqlmine.predict(works(tmp_path, "_:p{n}"), paths=MAKER, **LENIENT).save(tmp_path / "p.ttl")
    server = sparqlmine.review(tmp_path / "p.ttl", browser=False, reviewer="me")
    try:
        verdict = {
            "claim": [EX + "w0", "urn:sparqlmine:name:maker", EX + "a0"],
            "outcome": "accepted",
        }
        headers = {"Content-Type": "application/json"}
        urlopen(Request(server.url + "api/judge", json.dumps(verdict).encode(), headers)).close()
    finally:
        server.close()
    (tmp_path / "p.ttl").unlink()
    sparqlmine.export(tmp_path / "p.verdicts.ttl", tmp_path / "a.nt")
    predicates = set(map(str, in_rdflib(tmp_path / "a.nt").predicates()))
    assert predicates == {EX + "producedBy", EX + "carriedOutBy"}


def test_a_path_through_shared_nodes_is_refused(tmp_path):
    sheet = accepted_in_a_sheet(works(tmp_path, "ex:workshop{shared}"))
    with pytest.raises(SparqlmineError, match="maker stands for a path"):
        sparqlmine.export(sheet, tmp_path / "a.ttl")
    assert not (tmp_path / "a.ttl").exists()


def judged_changes(folder):
    """A graph, and verdicts that add a plain fact and two of a path, and delete three."""
    values = ['"1985"^^<http://www.w3.org/2001/XMLSchema#gYear>', '"say \\"hi\\""@en', f"<{EX}a1>"]
    more = "".join(f" ex:w3 ex:note {value} . " for value in values)
    source = works(
        folder, "ex:p{n}", more + "ex:w0 ex:producedBy ex:p0 . ex:w20 ex:signedBy ex:a1 ."
    )
    sheet = accepted_in_a_sheet(source)
    sparqlmine.export(sheet, path := folder / "alone.verdicts.ttl")
    wrong = [
        (EX + "w3", EX + "note", value.strip("<>") if value[0] == "<" else value, "wrong")
        for value in values
    ]
    record(
        path, dict.fromkeys([*wrong, min(FACTS)], "accepted"), cards=read_predictions(sheet).digest
    )
    return source, path


def test_a_change_set_and_its_undo_restore_the_graph_in_oxigraph(tmp_path):
    source, verdicts = judged_changes(tmp_path)
    (store := Store()).load(path=source)
    before = set(store)
    assert sparqlmine.export(verdicts, tmp_path / "do.ru", graph="default").count == 6
    sparqlmine.export(verdicts, tmp_path / "undo.ru", graph="default", undo=True)
    store.update((tmp_path / "do.ru").read_text("utf-8"))
    assert {quad.predicate.value for quad in before - set(store)} == {EX + "note"}
    assert (len(before - set(store)), len(set(store) - before)) == (3, 4)
    store.update((tmp_path / "undo.ru").read_text("utf-8"))
    assert set(store) == before


def test_a_change_set_and_its_undo_restore_the_graph_in_virtuoso(tmp_path, virtuoso):
    source, verdicts = judged_changes(tmp_path)
    before, graph = in_virtuoso(virtuoso, source), f"urn:test:{tmp_path.name}:{source.name}"

    def after(**options):
        sparqlmine.export(verdicts, tmp_path / "a.ru", graph=f"<{graph}>", **options)
        form = urlencode({"update": (tmp_path / "a.ru").read_text("utf-8")})
        urlopen(virtuoso.url, form.encode()).close()
        return set(map(tuple, virtuoso.select(f"SELECT ?s ?p ?o FROM <{graph}> {{ ?s ?p ?o }}")))

    sql(virtuoso, 'GRANT SPARQL_UPDATE TO "SPARQL";')
    changed = after()
    assert (len(before - changed), len(changed - before)) == (3, 4)
    assert after(undo=True) == before


def concluded(source, rules):
    done = sparqlmine.export(rules, query := rules.with_name("rules.rq"))
    (store := Store()).extend(parse(path=source, format=RdfFormat.TURTLE))
    return {tuple(term.value for term in triple) for triple in store.query(query.read_text())}, done


@pytest.mark.parametrize("name", ["rules.tsv", "rules.ttl"])
def test_exported_rules_keep_their_paths(tmp_path, name):
    source = works(tmp_path, "_:p{n}", "ex:w20 ex:producedBy [ ex:carriedOutBy ex:a1 ] .")
    sparqlmine.mine(source, paths=MAKER, min_head_size=5).save(tmp_path / name)
    found, done = concluded(source, tmp_path / name)
    assert found == {(EX + "w20", EX + "signedBy", EX + "a1")}
    assert "conclude a named path were left out: 1" in done.notes[0]


def test_a_table_of_rules_records_the_base_and_the_predicates(tmp_path):
    lines = [f":p{n} :mentions :t{n} ; :is :Person . :t{n} :is :Town ." for n in range(12)]
    lines += [f":p{n} :born :t{n} ." for n in range(1, 12)]
    (source := tmp_path / "kb.ttl").write_text(
        "@prefix : <http://kb.example/> . " + " ".join(lines)
    )
    roles = {"link_predicate": ":mentions", "type_predicate": ":is"}
    found = sparqlmine.semantify(source, base="http://kb.example/", **roles, **LENIENT)
    found.rules.save(rules := tmp_path / "rules.tsv")
    expected = {tuple(f"http://kb.example/{name}" for name in ("p0", "born", "t0"))}
    assert concluded(source, rules)[0] == expected
    assert sparqlmine.export(rules, tmp_path / "born.rq", relations="born").count == len(
        found.rules
    )
    assert sparqlmine.verify(rules, source, **roles).differences == []
