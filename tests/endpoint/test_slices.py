import re

import pytest
from pyoxigraph import Store

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.graphs import EX, LINK, SUBCLASS, TYPE, hide, n_triples, studio, triples, write
from tests.support.in_process import run
from tests.support.real_shapes import wikidata, write_turtle
from tests.support.relay import Relay, Reply
from tests.support.servers import as_n_triples
from tests.support.sources import HEADER, sentences

WHOLE, HIDDEN = hide(studio(400), ["composer"])
# People have facts too, and one of them is a hub.
WHOLE |= triples(
    "Film sub Work; Work sub Made;"
    + ";".join(f"actor0 knows fan{n}; composer{n % 50} born town{n % 7}" for n in range(600))
)


def held(folder):
    return {
        (q.subject.value, q.predicate.value, q.object.value) for q in Store.read_only(str(folder))
    }


def members(folder):
    return {s for s, _, o in held(folder) if o.endswith("CompleteSubject")}


@pytest.fixture(scope="module")
def source(server):
    server.load(
        n_triples(WHOLE)
        + f'<{EX}composer1> <http://www.w3.org/2000/01/rdf-schema#label> "Zoë"@en .\n',
        "urn:whole",
    )
    return server


def test_a_slice_is_complete_for_its_members_and_bounded_around_hubs(source, tmp_path):
    run(
        "load",
        source.url,
        "--graph",
        "urn:whole",
        "--class",
        "ex:Film",
        "--limit",
        150,
        "--store",
        tmp_path / "films",
    )
    part, films = held(tmp_path / "films"), members(tmp_path / "films")
    assert len(films) == 150
    assert {t for t in WHOLE if t[0] in films} <= part
    assert {t for t in WHOLE if t[1] == LINK and t[2] in films} <= part
    assert {t for t in WHOLE if t[1] in (EX + "born", SUBCLASS)} <= part
    assert {
        (EX + "actor0", TYPE, EX + "Person"),
        (EX + "composer1", "http://www.w3.org/2000/01/rdf-schema#label", "Zoë"),
    } <= part
    assert not any(p == EX + "knows" for _, p, _ in part)

    found = sparqlmine.semantify(tmp_path / "films", min_confidence=0)
    assert {p.subject for p in found} <= films
    assert not {p.triple for p in found} & WHOLE
    assert {p.triple for p in found if p.confidence > 0.5} & HIDDEN
    by_rule = sparqlmine.predict(
        tmp_path / "films", rules="?y ex:actor ?x => ?x ex:born ?y", scorer="max", min_confidence=0
    )
    assert not list(by_rule)
    assert by_rule.summary.left_out["predictions outside the slice"] > 0


def test_a_slice_is_seeded_and_resumes(source, tmp_path, checkpoints):
    def take(name, url=source.url, seed=1):
        sparqlmine.load(
            url, tmp_path / name, of_class="ex:Film", limit=20, seed=seed, graphs="urn:whole"
        )
        return held(tmp_path / name)

    with Relay(
        source, lambda request: Reply(500, b"no") if "?label" in request.text else None
    ) as relay:
        with pytest.raises(SparqlmineError):
            take("resumed", relay.url)
        assert not (tmp_path / "resumed").exists()
        relay.interfere, relay.requests[:] = lambda request: None, []
        assert take("resumed", relay.url) == take("straight") != take("other", seed=2)
        assert not any(
            "MD5" in request.text and "OFFSET" in request.text for request in relay.requests
        )
    assert not list(checkpoints.iterdir())


@pytest.mark.parametrize("left_out", ["nothing", "links", "texts"])
def test_load_says_when_a_slice_has_no_links_or_no_texts(tmp_path, left_out):
    parts = {
        "facts": n_triples(triples("f1 a Film; f2 a Film; f1 director ann; f2 director bo")),
        "links": f"<{EX}f1> <{LINK}> <{EX}bo> .",
        "texts": f'<{EX}f1> <{EX}abstract> "It is a film about a town that Ann made in May."@en .',
    }
    (tmp_path / "a.nt").write_text("\n".join(parts[name] for name in parts if name != left_out))
    notes = sparqlmine.load(tmp_path / "a.nt", tmp_path / "films", of_class="ex:Film").notes
    said = {"nothing": [], "links": ["dbo:wikiPageWikiLink"], "texts": ["texts,"]}
    assert [note.removeprefix("The slice has no ").split()[0] for note in notes] == said[left_out]


def test_the_class_chooses_the_preset(server, tmp_path):
    server.load(as_n_triples(HEADER + wikidata()[0]), "urn:wikidata")
    sparqlmine.load(server.url, tmp_path / "towns", of_class="wd:Q515", graphs="urn:wikidata")
    assert not any("statement" in term for triple in held(tmp_path / "towns") for term in triple)
    assert sorted(sentences(sparqlmine.predict(tmp_path / "towns"))) == sorted(wikidata()[1])


def test_a_slice_needs_a_class_that_has_members(source, tmp_path):
    assert "--class" in run("load", source.url, "--store", tmp_path / "all", status=2).stderr
    with pytest.raises(SparqlmineError, match="no members"):
        sparqlmine.load(source.url, tmp_path / "none", of_class="ex:Flim", graphs="urn:whole")
    assert [path.name for path in tmp_path.iterdir()] in ([], ["checkpoints"])


def test_files_give_the_same_slice_as_an_endpoint(source, tmp_path):
    label = f'<{EX}composer1> <http://www.w3.org/2000/01/rdf-schema#label> "Zoë"@en .\n'
    links = {triple for triple in WHOLE if triple[1] == LINK}
    files = {"links.ttl": n_triples(links), "rest.nt": n_triples(WHOLE - links), "labels.nt": label}
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    options = {"of_class": "ex:Film", "limit": 60, "seed": 4}
    sparqlmine.load([tmp_path / name for name in files], tmp_path / "sifted", **options)
    sparqlmine.load(source.url, tmp_path / "asked", graphs="urn:whole", **options)
    assert held(tmp_path / "sifted") == held(tmp_path / "asked")
    assert len(members(tmp_path / "sifted")) == 60


def test_members_of_subclasses_are_members(server, tmp_path):
    """Through a cycle, and with more subclasses than one query lists."""
    ontology = triples(
        "Artist sub Person; Painter sub Artist; Artist sub Painter; Person sub Agent; Firm sub Agent;"
        + ";".join(f"Kind{n} sub Painter" for n in range(210))
    )
    kinds = ["Person", "Artist", "Painter", "Kind0", "Kind209", "Firm"]
    data = triples(";".join(f"e{n} a {kind}; e{n} knows e0" for n, kind in enumerate(kinds)))
    files = [write(tmp_path / "data.nt", data), write(tmp_path / "ontology.nt", ontology)]
    server.load(n_triples(data | ontology), "urn:people")
    sparqlmine.load(files, tmp_path / "files", of_class="ex:Person")
    sparqlmine.load(server.url, tmp_path / "server", of_class="ex:Person", graphs="urn:people")
    assert members(tmp_path / "files") == {f"{EX}e{n}" for n in range(5)}
    assert held(tmp_path / "files") == held(tmp_path / "server")


def test_a_class_is_an_object_only_of_a_fixed_predicate(empty_oxigraph, tmp_path):
    """Otherwise Blazegraph reads all of the class's members before it applies the filter."""
    empty_oxigraph.load(as_n_triples(HEADER + wikidata()[0]), None)
    with Relay(empty_oxigraph) as relay:
        sparqlmine.load(relay.url, tmp_path / "towns", of_class="wd:Q486972")
    by_object = [r.text for r in relay.requests if re.search(r"VALUES \?o \{[^}]*/Q515>", r.text)]
    assert by_object
    assert not any("?s ?p ?o" in text for text in by_object)
    assert len(members(tmp_path / "towns")) == 48


@pytest.mark.parametrize(("edition", "category"), [("de", "Kategorie"), ("ru", "Категория")])
def test_a_language_edition_of_dbpedia(server, tmp_path, edition, category):
    site, graph = f"http://{edition}.dbpedia.org/", f"urn:edition:{edition}"
    turtle = f"@prefix r: <{site}resource/> . @prefix p: <{site}property/> ." + "".join(
        f"r:F{n} a dbo:Film ; dbo:director r:P{n} ; p:regie r:P{n} ; p:wikiPageUsesTemplate r:T ; "
        f"dbo:wikiPageWikiLink r:P{n}, <{site}resource/{category}:Film> ."
        for n in range(5)
    )
    file = write_turtle(tmp_path / "dump.ttl", turtle)
    server.load(as_n_triples(HEADER + turtle), graph)
    sparqlmine.load(server.url, tmp_path / "slice", of_class="dbo:Film", graphs=graph)
    assert not any(category in value for _, _, value in held(tmp_path / "slice"))
    for opened in (sparqlmine.open_graph(file), sparqlmine.open_graph(server.url, graphs=graph)):
        contents = opened.contents
        assert (contents.preset, contents.relations, contents.links) == ("dbpedia", 2, 5)
        assert len(opened.scope.unwanted_entities.namespaces) == 6  # its own and the English ones
