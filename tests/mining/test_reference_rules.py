"""The rules and counts of AMIE 3.5, on real data."""

import csv
import gzip

import pyoxigraph
import pytest

import sparqlmine

SETS = ["umls", "wn18rr", "codex-s", "dbpedia-films", "fb15k-237", "yago2-sample", "dbpedia-pool"]


def expected(shared, name):
    with gzip.open(shared / f"expected/{name}.tsv.gz", "rt", encoding="utf-8") as lines:
        return {
            (row["head"], frozenset(row["body"].split(" & "))): row
            for row in csv.DictReader(lines, delimiter="\t")
        }


def assert_same(rules, reference):
    def text(atom):
        return " ".join(atom)

    found = {(text(m.rule.head), frozenset(map(text, m.rule.body))): m for m in rules}
    assert len(rules) == len(reference)
    assert found.keys() == reference.keys()
    for key, row in reference.items():
        rule = found[key]
        assert (rule.support, rule.pca_body_size) == (
            int(row["support"]),
            int(row["pca_body_size"]),
        )
        assert rule.functional_variable == row["functional_variable"]
        if row["body_size"] and rule.body_size is not None:
            assert rule.body_size == int(row["body_size"])


def facts(shared, name):
    folder = shared / "data" / name
    return [*folder.glob("train.*"), *folder.glob("facts.*")]


@pytest.mark.parametrize("name", SETS)
def test_mine_finds_the_reference_rules(shared, name):
    rules = sparqlmine.mine(facts(shared, name), standard_confidence=name in SETS[:3])
    assert_same(rules, expected(shared, name))


def test_narrowed_rules_are_those_among_the_reference_rules(shared):
    reference = {
        (head, body): row
        for (head, body), row in expected(shared, "codex-s").items()
        if 20 * int(row["support"]) >= int(row["body_size"])
        and not any(atom.split()[1] in ("P106", "P27") for atom in body)
    }
    options = {"min_standard_confidence": 0.05, "exclude_body": ["P106", "P27"]}
    assert_same(sparqlmine.mine(facts(shared, "codex-s"), **options), reference)


@pytest.mark.parametrize(("name", "step"), [("umls", 3), ("wn18rr", 1), ("dbpedia-films", 1)])
def test_both_engines_write_the_same_files(shared, name, step):
    """UMLS has so many rules that every third head will do. CoDEx is compared on real servers."""
    graph = sparqlmine.open_graph(facts(shared, name))
    heads = sorted(graph.relations)[::step] if step > 1 else None
    index, sparql = (sparqlmine.mine(graph, heads=heads, engine=e) for e in ("index", "sparql"))
    assert len(index) > 0
    for format in ("tsv", "ttl"):
        assert list(index.serialize(format)) == list(sparql.serialize(format))


def test_the_papers_method_on_films(shared, films):
    graph, options = sparqlmine.open_graph(films), {"scorer": "noisy-or", "min_confidence": 0}
    found = sparqlmine.semantify(graph, engine="index", **options)
    assert_same(found.rules, expected(shared, "dbpedia-films-semantification"))
    assert (len(found), found.questions) == (30_679, 22_832)

    # The SPARQL engine's search takes half a minute for all heads.
    index, sparql = (
        sparqlmine.semantify(graph, engine=engine, heads="dbo:musicComposer", **options)
        for engine in ("index", "sparql")
    )
    turtle = "".join(index.serialize("ttl"))
    assert len(index) > 0
    assert turtle == "".join(sparql.serialize("ttl"))
    written = {
        quad.predicate.value for quad in pyoxigraph.parse(turtle, pyoxigraph.RdfFormat.TURTLE)
    }
    assert not written & {prediction.predicate for prediction in index}


def test_the_papers_filter_on_links(films):
    assert sparqlmine.open_graph(films, training_links="paper").contents.links == 106_309
