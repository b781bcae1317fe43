import pytest
from pyoxigraph import Store

import sparqlmine
from sparqlmine import SparqlmineError
from tests.support.commands import run
from tests.support.graphs import EX, LINK, SUBCLASS, TYPE, hide, n_triples, studio, triples
from tests.support.real_shapes import wikidata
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
